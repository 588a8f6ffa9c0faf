//! Schedules that are legal only behind a test, with private copies, or with a loop cut in pieces.

use xlang::testing::try_each_variant;

/// Whether variants ran. Each must leave what `plain` does.
fn has_variants(scheduled: impl Fn(&mut [f64]), plain: impl Fn(&mut [f64])) -> bool {
    let after = |kernel: &dyn Fn(&mut [f64])| {
        let mut data: Vec<_> = (0..400).map(|at| f64::from(at).sin()).collect();
        kernel(&mut data);
        data
    };
    let expected = after(&plain);
    try_each_variant(|| assert_eq!(after(&scheduled), expected))
        .iter()
        .any(|run| run.variant.is_ok())
}

macro_rules! pair {
    (#[$($attribute:tt)*] fn $arguments:tt $body:tt) => {
        #[$($attribute)*]
        fn scheduled $arguments $body
        fn plain $arguments $body
    };
}

#[test]
fn a_parametric_stride_is_interchanged_where_rows_do_not_overlap() {
    pair! {
        #[xlang::schedule(interchange(j, i))]
        fn (n: usize, m: usize, h: usize, t: &mut [f64]) {
            for j in 1..m {
                for i in 1..n {
                    t[h * i + j] = t[h * i - h + j] + t[h * i + j - 1];
                }
            }
        }
    }
    let runs = |h| has_variants(|t| scheduled(9, 12, h, t), |t| plain(9, 12, h, t));
    assert_eq!([1, 5, 12, 13, 30].map(runs), [false, false, true, true, true]);
}

#[test]
fn a_recurrence_is_vectorised_where_its_distance_allows() {
    pair! {
        #[xlang::schedule(vectorize(i, width = 2))]
        fn (d: usize, a: &mut [f64]) {
            for i in d..a.len() {
                a[i] += a[i - d];
            }
        }
    }
    for d in [0, 1, 2, 3, 50] {
        let ran = has_variants(|a| scheduled(d, a), |a| plain(d, a));
        assert!(ran || d == 1, "d = {d}");
    }
}

#[test]
fn a_scalar_from_outside_is_expanded_and_keeps_its_last_value() {
    pair! {
        #[xlang::schedule(fission(i), vectorize(i.1))]
        fn (n: usize, a: &mut [f64]) {
            let (x, y) = a.split_at_mut(200);
            let mut square = -1.0;
            for i in 1..n {
                square = x[i] * x[i];
                y[i] = y[i - 1] + square;
            }
            x[0] = square;
        }
    }
    let runs = |n| has_variants(|a| scheduled(n, a), |a| plain(n, a));
    assert_eq!([0, 1, 2, 37].map(runs)[2..], [true, true]);
}

#[test]
fn a_loop_is_cut_where_two_accesses_cross() {
    pair! {
        #[xlang::schedule(vectorize(j))]
        fn (n: usize, d: &mut [f64]) {
            for k in 0..n {
                for i in 0..n {
                    for j in 0..n {
                        d[i * n + j] = d[i * n + j].min(d[i * n + k] + d[k * n + j]);
                    }
                }
            }
        }
    }
    assert!(has_variants(|d| scheduled(19, d), |d| plain(19, d)));
}
