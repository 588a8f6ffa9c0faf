//! The guard is sound, tight and short.

use crate::{prepared, read};
use fastrand::Rng;
use xlang_compiler::analysis::{Prepared, prepare};
use xlang_compiler::ir::{Effect, statements};
use xlang_fuzz::interpret::{lookup, parameters};
use xlang_fuzz::program::Numbers;
use xlang_fuzz::subject::{InputTally, Sizes, Subject};

const MULTIPLY: &str = "for i in 0..m { for j in 0..n { for p in 0..k { a[i * n + j] += x[i * k + p] * y[p * n + j]; } } }";

/// Whether the guard passes. Parameters that are not listed are the largest there is.
fn passes(body: &str, values: &[(&str, i64)]) -> bool {
    let Prepared { nest, guard, .. } = prepared(body);
    let value =
        |name: &str| values.iter().find(|(other, _)| *other == name).map_or(i64::MAX, |v| v.1);
    let given: Vec<_> = nest.params.iter().map(|(_, info)| value(&info.name)).collect();
    parameters(&nest, &given).is_some_and(|all| guard.holds(&lookup(&all)))
}

#[test]
fn a_multiply_tests_each_length_once() {
    let Prepared { nest, guard, .. } = prepared(MULTIPLY);
    let limit = (1u64 << 40) - 1;
    assert_eq!(
        guard.show(&nest),
        format!(
            "m <= {limit} and n <= {limit} and k <= {limit} and \
             n * m <= a.len() and k * m <= x.len() and k * n <= y.len()"
        )
    );
    let sizes = nest.params.iter().filter(|(_, info)| info.name.len() == 1);
    let special = guard.specialize(&nest, &sizes.map(|(id, _)| (id, 10)).collect());
    assert_eq!(special.show(&nest), "100 <= a.len() and 100 <= x.len() and 100 <= y.len()");
}

#[test]
fn it_passes_exactly_where_the_loop_does_not_panic() {
    let bodies = [
        MULTIPLY,
        "for i in 0..n { for j in 0..i { a[i] += x[i * n + j]; } }",
        "for i in 0..m { for j in i..n { a[j] += x[i * n + j]; } }",
        "for i in 0..m { a[i] = 0.0; for j in d..n { a[i] += x[j - d]; } }",
        "for i in 0..n { if i + 1 < n { a[i] = x[i + 1]; } }",
        "for i in (0..n).step_by(3) { a[i] = x[i + 2]; }",
        "for i in 1..n { for j in 0..m { a[j] += x[(i - 1) * m + j + 1]; } }",
        "for i in 0..n { for j in 0..m { a[j] += x[(n - 1 - i) * ld + j]; } }",
        "for i in 0..m { for j in 0..n { for p in 0..k { a[(i * n + j) * k + p] += 1.0; } } }",
        "for i in 0..m - 2 { for j in 0..n - 2 { for p in 0..3 { for q in 0..3 { \
         a[i * (n - 2) + j] += x[(i + p) * n + j + q]; } } } }",
        "for i in 0..n { a[i] = x[(d as isize + i as isize * step) as usize]; }",
        "for i in 0..n { a[i] = x[i * i] + y[i * (n - i)]; }",
        "for i in 0..n { a[i] = x[(i * i + 9) - 6 * i]; }",
        "for i in 0..m { for j in i * n..i * n + n { a[j] += x[i]; } }",
        "for p in (0..n).step_by(k) { for i in p..(p + k).min(n) { for j in 0..m { \
         a[i * m + j] += x[i]; } } }",
        "for i in 0..=n { a[i] += a[i + 1]; } for i in (0..n).step_by(k) { a[i] -= x[i]; }",
        "for i in 0..n { a[at[i] as usize] += x[i]; }",
        "for i in 0..m { a[i] = 0.0; for j in at[i] as usize..at[i + 1] as usize { a[i] += x[j]; } }",
    ];
    for body in bodies {
        let (mut rng, mut tally) = (Rng::with_seed(1), InputTally::default());
        for _ in 0..4 {
            Subject::new(read(body), Sizes::Small, Numbers::Any, &mut rng, &mut tally)
                .unwrap_or_else(|fault| panic!("{fault}: {body}"));
        }
        assert!(tally.admitted > 0 && tally.admitted == tally.safe, "{tally:?} for {body}");
    }
}

#[test]
fn huge_sizes_fail_it() {
    assert!(passes(MULTIPLY, &[("m", 1 << 20), ("n", 1 << 20), ("k", 1)]));
    assert!(!passes(MULTIPLY, &[("m", 1 << 32), ("n", 1 << 32), ("k", 1)]));
    let bounds_only = "for i in d..n { r += 1.0; }";
    assert!(passes(bounds_only, &[("d", 5), ("n", 1 << 39)]));
    assert!(!passes(bounds_only, &[("d", i64::MAX - 1), ("n", i64::MAX)]));
    let steep = "for i in 0..n { for j in 0..1_000_000 * i { r += 1.0; } }";
    assert!(passes(steep, &[("n", 1000)]) && !passes(steep, &[("n", 1 << 39)]));
}

#[test]
fn written_rows_must_not_overlap() {
    let rows = "for i in 0..m { for j in 0..n { a[i * ld + j] = x[j]; } }";
    let with = |ld| passes(rows, &[("m", 3), ("n", 4), ("ld", ld)]);
    assert_eq!([0, 3, 4, 9].map(with), [false, false, true, true]);
    let strided = "for i in 0..n { a[(d as isize + i as isize * step) as usize] = x[i]; }";
    let with = |step| passes(strided, &[("n", 4), ("d", 20), ("step", step)]);
    assert_eq!([-7, -2, 0, 1].map(with), [false, true, false, true]);
}

#[test]
fn either_of_two_strides_may_be_the_larger() {
    let body = "for i in 0..m { for j in 0..n { a[i * ld + j * d] *= 2.0; } }";
    let with = |(ld, d)| passes(body, &[("m", 3), ("n", 5), ("ld", ld), ("d", d)]);
    assert_eq!([(5, 1), (1, 3), (4, 1), (1, 2)].map(with), [true, true, false, false]);
}

#[test]
fn nothing_is_assumed_that_ordinary_inputs_break() {
    let next = "for i in 0..m { for j in 0..n { a[i * n + j] = a[i * n + j + 1]; } }";
    assert!(passes(next, &[("m", 5), ("n", 5)]));
    let halves = "for i in 0..m { for j in 0..n { a[i * ld + j] = a[d + i * ld + j]; } }";
    assert!(passes(halves, &[("m", 5), ("n", 5), ("ld", 5), ("d", 25)]));
}

#[test]
fn a_gathered_row_is_inspected_once() {
    let body = "for i in 0..m { let g = at[i] as usize; for j in 0..n { a[j] += x[g * n + j]; } }";
    let inspector = prepared(body).inspector.unwrap();
    let all = statements(&inspector.body);
    assert!(all.iter().any(|stmt| matches!(stmt.item.effect, Effect::RequireData(_))));
    assert!(all.iter().all(|stmt| stmt.loops.len() == 1), "{inspector}");
}

#[test]
fn data_that_the_nest_changes_cannot_be_inspected() {
    assert!(prepared("for i in 0..n { c[i] = 100 / c[i]; }").inspector.is_some());
    let error = prepare(read("for i in 0..n { c[i + 1] = 100 / c[i]; }")).err().unwrap();
    assert!(error.to_string().contains("depends on `c[i]`, which it also writes"), "{error}");
}

#[test]
fn a_huge_nest_is_refused() {
    let body = format!(
        "for i in 0..n {{ {} }}",
        "a[i] = a[i + 1] + a[i + 2] * a[i + 3] - a[i];".repeat(210)
    );
    let error = prepare(read(&body)).err().unwrap();
    assert_eq!(error.to_string(), "`a` passes the limit of 1024 uses in one nest");
}

#[test]
fn a_nest_that_always_panics_is_refused() {
    let error = prepare(read("for i in 0..n { a[i] = x[i - 1]; }")).err().unwrap();
    assert!(error.to_string().contains("out of range for every input"), "{error}");
}
