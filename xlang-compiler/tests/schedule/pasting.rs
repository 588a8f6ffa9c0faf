//! Each plan prints as a schedule, and pasting that into `#[schedule(..)]` gives the same code.

use quote::format_ident;
use xlang_compiler::environment::Build;
use xlang_compiler::frontend::read_nests;
use xlang_compiler::ir::Nest;
use xlang_compiler::pipeline::compile;
use xlang_compiler::request::{Fp, Heap, Request};
use xlang_compiler::schedule::{Attribute, Definitions, Site, Space, spaces};

fn space(text: &str, nest: &Nest) -> Space {
    let attribute = Attribute { name: format_ident!("schedule"), arguments: text.parse().unwrap() };
    let site = Site { nest, on_loops: Vec::new() };
    spaces(&[attribute], &[site], &Definitions::default()).unwrap().remove(0)
}

/// Plans the loops in general and for `m = n = 10`.
fn assert_plans_paste(loops: &str) {
    let signature = "fn f(m: usize, n: usize, a: &[f64], b: &[f32], x: &mut [f64], y: &mut [f64])";
    let nest = read_nests(&format!("{signature} {{ {loops} }}")).unwrap().remove(0);
    let sizes = nest.params.iter().filter(|(_, info)| ["m", "n"].contains(&info.name.as_str()));
    let shapes = vec![sizes.map(|(id, _)| (id, 10)).collect()];
    let request = Request { fp: Fp::Fused, shapes, ..Request::default() };
    let planned = compile(nest.clone(), &request, &Build::default()).unwrap().variants;
    assert!(planned.iter().any(|plan| !plan.shape.is_empty() && !plan.schedule.0.is_empty()));

    let mut schedules = Vec::new();
    for plan in &planned {
        if schedules.contains(&&plan.schedule) {
            continue;
        }
        schedules.push(&plan.schedule);
        let text = plan.schedule.to_string();
        assert_eq!(text.parse().ok(), Some(plan.schedule.clone()));
        let space = space(&text, &nest);
        let pasted =
            compile(nest.clone(), &Request { space, ..request.clone() }, &Build::default());
        let pasted = pasted.unwrap_or_else(|error| panic!("{text}: {error}")).variants;
        for plan in planned.iter().filter(|other| other.schedule == plan.schedule) {
            let twin = pasted.iter().find(|it| (it.isa, &it.shape) == (plan.isa, &plan.shape));
            let twin = twin.unwrap_or_else(|| panic!("{text} gives no variant for {:?}", plan.isa));
            assert_eq!(twin.schedule, plan.schedule);
            // Only the planner limits the size of a copy.
            assert!(twin.condition == plan.condition || text.contains("pack"), "{text}");
            assert!(twin.body.to_string() == plan.body.to_string(), "{text} gives other code");
        }
    }
}

#[test]
fn product_with_an_accumulator() {
    assert_plans_paste(
        "for i in 0..m { for j in 0..n {
            let mut s = 0.0;
            for p in 0..m { s += a[i * m + p] * x[p * n + j]; }
            y[i * n + j] = s;
        } }",
    );
}

#[test]
fn contraction_along_the_first_axis() {
    assert_plans_paste(
        "for i in 0..m { for j in 0..n { for k in 0..n { for l in 0..m {
            y[(i * n + j) * n + k] += a[i * m + l] * x[(l * n + j) * n + k];
        } } } }",
    );
}

#[test]
fn triangle_of_mixed_types() {
    assert_plans_paste(
        "'rows: for i in 0..m {
            for j in 0..=i { y[i * m + j] += a[i] * b[j] as f64; }
            for j in 0..n { x[j] *= a[i]; }
        }",
    );
}

#[test]
fn sequence_with_unnamed_loops() {
    assert_plans_paste(
        "for _ in 0..m {
            for (r#in, v) in x.iter_mut().enumerate() { *v += a[r#in]; }
            for (u, v) in y[..n].iter_mut().zip(x.iter()) { *u += v; }
        }",
    );
}

#[test]
fn a_schedule_that_gives_no_code_is_an_error() {
    let source = "fn f(n: usize, x: &[f64], y: &mut [f64]) { for i in 0..n { y[i] = x[2 * i]; } }";
    let nest = read_nests(source).unwrap().remove(0);
    let request = Request { space: space("pack(x, i)", &nest), ..Request::default() };
    assert!(compile(nest.clone(), &request, &Build::default()).is_ok());
    let error = compile(nest, &Request { heap: Heap::Forbidden, ..request }, &Build::default());
    assert!(error.is_err_and(|error| error.to_string().contains("no heap")));
}
