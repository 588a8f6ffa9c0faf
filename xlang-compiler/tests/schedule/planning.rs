//! The planner offers each of its methods to the nests that need it.

use xlang_compiler::environment::Build;
use xlang_compiler::frontend::read_nests;
use xlang_compiler::kernel::Variant;
use xlang_compiler::pipeline::compile;
use xlang_compiler::request::Request;
use xlang_compiler::target::Isa;

/// The variants of the loops, for AVX2 and for AVX-512.
fn plans(loops: &str) -> [Vec<Variant>; 2] {
    let signature =
        "fn f(m: usize, k: usize, n: usize, a: &[f64], b: &[f64], x: &mut [f64], y: &mut [f64])";
    let nest = read_nests(&format!("{signature} {{ {loops} }}")).unwrap().remove(0);
    [Isa::Avx2, Isa::Avx512].map(|isa| {
        let build = Build { only: vec![isa], ..Build::default() };
        compile(nest.clone(), &Request::default(), &build).unwrap().variants
    })
}

#[track_caller]
fn assert_offers(directives: &[&str], loops: &str) {
    for variants in plans(loops) {
        let schedules: Vec<_> = variants.iter().map(|it| it.schedule.to_string()).collect();
        let has_all = |schedule: &String| directives.iter().all(|part| schedule.contains(part));
        assert!(schedules.iter().any(has_all), "no {directives:?} in {schedules:#?}");
    }
}

const PRODUCT: &str = "for i in 0..m { for j in 0..n { for p in 0..k { y[i * n + j] += a[i * k + p] * b[p * n + j]; } } }";

#[test]
fn a_product_gets_cache_blocks_around_a_register_tile() {
    assert_offers(&["stripmine(p", "jam(i", "vectorize(j", "pack(b"], PRODUCT);
}

#[test]
fn a_copy_that_grows_with_the_input_has_a_limit() {
    let distances = "for i in 0..m { for j in 0..n { let mut s = 0.0;
        for p in 0..k { s += (a[i * k + p] - b[j * k + p]).abs(); } y[i * n + j] = s; } }";
    for variants in plans(distances) {
        let mut packed = variants.iter().filter(|it| it.schedule.to_string().contains("pack"));
        assert!(packed.clone().count() > 0 && packed.all(|it| !it.condition.is_true()));
    }
}

#[test]
fn repeated_sweeps_are_tiled_in_time() {
    let sweep = |to: &str, from: &str| {
        format!(
            "for i in 1..m - 1 {{ for j in 1..n - 1 {{
                {to}[i * n + j] = {from}[(i - 1) * n + j] + {from}[i * n + j + 1] + {from}[(i + 1) * n + j];
            }} }}"
        )
    };
    let loops = format!("for t in 0..k {{ {} {} }}", sweep("x", "y"), sweep("y", "x"));
    assert_offers(&["shift(i.2, 1)", "skew(i.1, t_in, 2)", "vectorize(j"], &loops);
}

#[test]
fn a_sweep_in_place_runs_as_a_wavefront() {
    assert_offers(
        &["skew(j, i, 1)", "jam("],
        "for i in 1..m { for j in 1..n - 1 {
            x[i * n + j] = x[i * n + j - 1] * 0.5 + x[(i - 1) * n + j + 1];
        } }",
    );
}

#[test]
fn a_substitution_is_blocked() {
    assert_offers(
        &["split(j, i, 16)", "vectorize(i_in"],
        "for i in 0..n { for j in 0..i { x[i] -= a[i * n + j] * x[j]; } x[i] /= a[i * n + i]; }",
    );
}

#[test]
fn a_factorisation_takes_several_rows_at_a_time() {
    assert_offers(
        &["split(j.1, i, 4)", "jam(i_in.1, 4)", "vectorize(j_in"],
        "for i in 0..n {
            for j in 0..i {
                for p in 0..j { x[i * n + j] -= x[i * n + p] * x[p * n + j]; }
                x[i * n + j] /= x[j * n + j];
            }
            for j in i..n { for p in 0..i { x[i * n + j] -= x[i * n + p] * x[p * n + j]; } }
        }",
    );
}

#[test]
fn two_walks_of_one_matrix_share_its_rows() {
    assert_offers(
        &["interchange(i.2, j.2)", "fuse(i.1, j.2)"],
        "for i in 0..m { for j in 0..n { x[i] += a[i * n + j] * b[j]; } }
        for i in 0..n { for j in 0..m { y[i] += a[j * n + i] * b[j]; } }",
    );
}

#[test]
fn scattered_updates_become_sums() {
    assert_offers(
        &["skew(j, i, 1)"],
        "for i in 0..m { for j in 0..n { y[i + j] += a[i] * b[j]; } }",
    );
}

#[test]
fn lags_are_counted_forwards() {
    assert_offers(
        &["reverse(lag)", "vectorize(lag"],
        "for lag in 0..m { for i in lag..n { y[lag] += a[i] * a[i - lag]; } }",
    );
}

#[test]
fn a_sliding_window_becomes_a_filter() {
    assert_offers(
        &["skew(j, i, -1)", "vectorize(i"],
        "for i in m..n { for j in i - m..i { y[i] += a[j] * b[i - j]; } }",
    );
}

#[test]
fn a_costly_term_of_an_exact_sum_gets_lanes() {
    assert_offers(&["ordered(i)"], "for i in 0..n { y[0] += a[i].sqrt() / b[i]; }");
}
