//! Verdicts, run-time tests and index-set splitting.

use crate::{illegal, legal, prepared, verdict};
use xlang_compiler::analysis::{Kind, Legality, Violation};
use xlang_compiler::ir::{Node, loops};
use xlang_compiler::request::Fp;

const LAG: &str = "for i in d..n { a[i] += a[i - d]; }";
const DOT: &str = "for i in 0..n { r += x[i] * y[i]; }";
const SHORTEST_PATHS: &str = "for p in 0..n { for i in 0..n { for j in 0..n { \
    a[i * n + j] = a[i * n + j].min(a[i * n + p] + a[p * n + j]); } } }";

#[test]
fn parallel_loops_may_be_jammed_and_vectorised() {
    let bodies = [
        "for i in 0..m { for j in 0..n { a[i * n + j] = 0.0; for p in 0..k { a[i * n + j] += x[i * k + p] * y[p * n + j]; } } }",
        "for i in 0..n { for j in 0..=i { for p in 0..k { a[i * n + j] += x[i * k + p] * x[j * k + p]; } } }",
        "for i in 0..m { for j in 0..n { for p in i + 1..m { a[i * n + j] += x[p] * a[p * n + j]; } } }",
        "for i in 0..n { for j in i..n { a[i * n + j] = x[i] * x[j]; a[j * n + i] = a[i * n + j]; } }",
        "for _ in 0..2 { for i in 1..m - 1 { for j in 1..n - 1 { b[i * n + j] = a[(i - 1) * n + j] + a[i * n + j + 1]; } } \
         for i in 1..m - 1 { for j in 1..n - 1 { a[i * n + j] = b[(i + 1) * n + j] + b[i * n + j - 1]; } } }",
        "for p in 1..n { for i in 1..n { for j in 0..n { a[(p * n + i) * n + j] += a[((p - 1) * n + i - 1) * n + j]; } } }",
        "for i in 0..m { for j in 0..n { let mut s = 0.0; for p in 0..k { let e = x[i * k + p] - y[j * k + p]; s += e * e; } a[i * n + j] = s; } }",
        "for i in 0..m { for j in 0..n { a[2 * (i * ld + j)] = x[j]; a[2 * (i * ld + j) + 1] = y[i]; } }",
    ];
    for body in bodies {
        assert_eq!(legal(body, "jam(i, 3), vectorize(j)").1, "", "{body}");
    }
}

#[test]
fn a_violation_names_two_accesses_and_a_pair_of_iterations() {
    let body = "for p in 0..3 { for i in 0..4 { a[i] += a[i + 1]; } }";
    let Err(Violation::Dependence(swap)) =
        verdict(&prepared(body).nest, Fp::Exact, "interchange(p, i)")
    else {
        panic!("the interchange passes");
    };
    let example = swap.example().unwrap();
    assert_eq!(
        (swap.kind, &*swap.earlier.text, &*swap.later.text),
        (Kind::Flow, "a[i]", "a[i + 1]")
    );
    assert_eq!((example.earlier, example.later), (vec![0, 1], vec![1, 0]));
    assert!(swap.is_certain && !swap.fast_would_allow);
}

#[test]
fn lanes_read_before_they_write_and_copies_run_in_order() {
    legal("for i in 0..n { a[i] = a[i + 1]; }", "vectorize(i)");
    let forwards = "for i in 0..n { a[i + 1] = a[i] * x[i]; }";
    illegal(forwards, "vectorize(i)");
    legal(forwards, "jam(i, 4)");
    illegal("for i in 0..n { b[i] = a[i]; a[i + 1] = x[i]; }", "jam(i, 4)");
    illegal(
        "for i in 1..m { for j in 0..n { a[i * ld + j] = a[(i - 1) * ld + j + 1]; } }",
        "jam(i, 2)",
    );
}

#[test]
fn the_rows_of_a_folded_tail_run_at_once() {
    let body = "for i in 0..m { for j in 0..n { a[j] = a[j] * x[i] + 1.0; } }";
    legal(body, "jam(i, 2), vectorize(j)");
    illegal(body, "jam(i, 2), vectorize(j, tail = fold)");
}

#[test]
fn sums_are_reordered_only_where_that_is_allowed() {
    let source = prepared(DOT).nest;
    let Err(Violation::Dependence(swap)) = verdict(&source, Fp::Fused, "vectorize(i)") else {
        panic!("a float sum is reordered");
    };
    assert!(swap.fast_would_allow && verdict(&source, Fp::Fast, "vectorize(i)").is_ok());
    legal("for i in 0..n { c[0] = c[0].wrapping_add(at[i] as i32); }", "reverse(i), vectorize(i)");
    for not_a_sum in [
        "for i in 0..n { r = r * y[0] + x[i]; }",
        "for i in 0..n { r += x[i]; a[i] = r; }",
        "for i in 0..n { r += x[i]; r *= y[i]; }",
        "for i in 0..n { a[at[i] as usize] += x[i]; }",
    ] {
        let source = prepared(not_a_sum).nest;
        assert!(verdict(&source, Fp::Fast, "vectorize(i)").is_err(), "{not_a_sum}");
        let exact = verdict(&source, Fp::Exact, "vectorize(i)");
        assert!(matches!(exact, Err(Violation::Dependence(swap)) if !swap.fast_would_allow));
    }
}

#[test]
fn a_distance_that_is_a_parameter_is_tested_at_run_time() {
    assert_eq!(legal(LAG, "vectorize(i, width = 4)").1, "d <= 0 or 4 <= d");
    assert_eq!(legal(LAG, "reverse(i)").1, "d <= 0 or n <= 2 * d");
    assert_eq!(legal("for i in 0..n { a[i] += a[i + d]; }", "vectorize(i)").1, "");
}

#[test]
fn a_stencil_is_interchanged_where_its_rows_are_apart() {
    let stencil = |h| {
        format!(
            "for j in 1..m {{ for i in 1..n {{ t[{h} * i + j] = t[{h} * i - {h} + j] + t[{h} * i + j - 1]; }} }}"
        )
    };
    assert_eq!(legal(&stencil("8"), "interchange(j, i)").1, "m <= 8");
    legal(&stencil("ld"), "interchange(j, i)");
    let guarded = prepared(&stencil("ld"));
    assert!(guarded.guard.show(&guarded.nest).ends_with("m <= ld"));
}

#[test]
fn what_is_legal_only_for_short_loops_is_illegal() {
    illegal("for i in 1..n { a[i] += a[i - 1]; }", "reverse(i)");
    illegal("for i in 3..n { a[i] += a[i - 3]; }", "vectorize(i, width = 4)");
    illegal("for i in 0..m { for j in 0..n { r = r * 0.5 + x[i * n + j]; } }", "interchange(i, j)");
    legal("for i in 3..n { a[i] += a[i - 3]; }", "vectorize(i, width = 2)");
    illegal("for i in 0..n { for j in i + 1..m.min(i + 3) { r = r * x[j]; } }", "reverse(i)");
    illegal("for i in 0..n { for j in 0..m { if i < 2 { a[j] = x[i]; } } }", "reverse(i)");
    illegal("for i in 0..n { for j in 0..m { r += x[i * m + j]; } }", "coalesce(i, j), reverse(i)");
}

#[test]
fn loops_are_cut_where_two_accesses_cross() {
    for (body, schedule, pieces) in [
        (SHORTEST_PATHS, "jam(i, 2), vectorize(j)", 3),
        ("for j in 0..n { a[j] /= a[d]; }", "vectorize(j)", 3),
        ("for j in 0..n { a[j] += a[n - 1 - j]; }", "vectorize(j)", 3),
        ("for i in 0..n { for j in 0..n { a[i * n + j] -= a[i * n + i]; } }", "vectorize(j)", 3),
    ] {
        let (tree, _) = legal(body, schedule);
        let all = loops(&tree.body);
        let cut: Vec<_> = all.iter().filter(|l| tree.loops[l.item.id].name == "j").collect();
        assert_eq!(cut.len(), pieces, "{tree}");
        assert_eq!(cut.iter().filter(|l| l.item.form.vector.is_some()).count(), 2, "{tree}");
    }
    illegal(SHORTEST_PATHS, "interchange(p, i)");
}

#[test]
fn a_suspected_dependence_says_so() {
    let message = illegal("for i in 0..n { a[at[i] as usize] = x[i]; }", "reverse(i)");
    assert!(message.ends_with("which may be the same element"), "{message}");
}

#[test]
fn an_array_is_not_packed_before_a_loop_that_writes_it() {
    let source = prepared("for i in 0..n { a[i] += x[i]; }").nest;
    let mut tree = source.clone();
    let Node::Loop(only) = &mut tree.body[0] else { panic!("no loop in {source}") };
    only.form.packs.extend(source.arrays.ids());
    let verdict = Legality::new(&source, Fp::Exact).check(&tree);
    assert!(
        matches!(verdict, Err(Violation::Pack { array, .. }) if source.arrays[array].name == "a")
    );
}
