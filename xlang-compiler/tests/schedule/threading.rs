//! The threaded plans that the planner finds, and the errors of a build that cannot have them.

use quote::format_ident;
use xlang_compiler::environment::Build;
use xlang_compiler::expand::expand_for;
use xlang_compiler::frontend::read_nests;
use xlang_compiler::kernel::Variant;
use xlang_compiler::pipeline::compile;
use xlang_compiler::request::Request;
use xlang_compiler::schedule::Definitions;
use xlang_compiler::target::Isa;

fn function(loops: &str) -> String {
    format!(
        "fn f(m: usize, k: usize, n: usize, x: &[f64], a: &mut [f64], b: &mut [f64]) {{ {loops} }}"
    )
}

fn variants(loops: &str, threads: bool) -> Vec<Variant> {
    let nest = read_nests(&function(loops)).unwrap().remove(0);
    let build = Build { only: vec![Isa::Avx2], ..Build::default() };
    compile(nest, &Request { threads, ..Request::default() }, &build).unwrap().variants
}

/// The loops that the first plan divides, and how many forks its code has.
fn division(loops: &str) -> (Vec<String>, usize) {
    let first = variants(loops, true).remove(0);
    let marks = first.schedule.0.iter().filter(|directive| directive.is_parallel());
    let names = marks.map(|directive| directive.loops()[0].to_string()).collect();
    (names, first.body.to_string().matches("threads :: run").count())
}

#[test]
fn threads_leave_the_serial_plans_as_they_are() {
    let loops = "for i in 0..m { for j in 0..n { a[i * n + j] += x[j]; } }";
    let schedules = |threads| {
        variants(loops, threads).into_iter().map(|variant| variant.schedule).collect::<Vec<_>>()
    };
    let (with, without) = (schedules(true), schedules(false));
    assert!(with.len() > without.len() && with.ends_with(&without), "{with:?}");
}

#[test]
fn an_inner_loop_is_divided_with_one_fork() {
    let loops = "for i in 1..m { for j in 0..n { a[i * n + j] += a[(i - 1) * n + j]; } }";
    assert_eq!(division(loops), (vec!["j".into()], 1));
}

#[test]
fn a_later_nest_divides_an_array_as_the_one_that_wrote_it() {
    let loops = "for i in 0..m { for j in 1..n { a[i * n + j] += a[i * n + j - 1]; } }
        for q in 0..n { for p in 0..m { for r in 0..k { b[q * m + p] += a[p * n + q].sin() * b[q * m + p]; } } }";
    assert_eq!(division(loops), (vec!["i".into(), "p".into()], 1));
}

#[test]
fn short_loops_are_coalesced() {
    let loops = "for c in 0..4 { for d in 0..8 { for t in 1..n { a[(c * 8 + d) * n + t] += a[(c * 8 + d) * n + t - 1].sin(); } } }";
    let schedule = variants(loops, true)[0].schedule.to_string();
    assert!(schedule.contains("coalesce(c, d)") && schedule.contains("parallel(c)"), "{schedule}");
}

#[test]
fn a_recurrence_gets_no_threads() {
    let all = variants("for i in 1..n { a[i] += a[i - 1]; }", true);
    assert!(all.iter().all(|variant| !variant.schedule.to_string().contains("parallel")));
}

#[test]
fn threads_need_the_feature_and_exclude_realtime() {
    let expanded = |rayon, name: &str, arguments: &str| {
        let item = function("for i in 0..n { a[i] += x[i]; }").parse().unwrap();
        let build = Build { rayon, ..Build::default() };
        let (name, arguments) = (format_ident!("{name}"), arguments.parse().unwrap());
        expand_for(&build, name, arguments, item, &Definitions::default()).to_string()
    };
    for (rayon, name, arguments, error) in [
        (false, "tune", "threads", "`threads` needs the feature `rayon`"),
        (false, "parallel", "i", "`parallel` needs the feature `rayon`"),
        (true, "tune", "threads, realtime", "`threads` cannot be used with `realtime`"),
        (true, "schedule", "realtime, parallel(i)", "`parallel` cannot be used with `realtime`"),
    ] {
        let code = expanded(rayon, name, arguments);
        assert!(code.contains(error) && code.matches("compile_error").count() == 1, "{code}");
        assert!(!code.contains("rt :: threads"));
    }
}
