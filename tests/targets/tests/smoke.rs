//! One nest for each kind of vector code, against its plain loop.

#[macro_use]
#[path = "../../harness/mod.rs"]
mod harness;

use harness::data;
use xlang::Isa;
use xlang::testing::for_each_variant;

differential! { register_tiles_and_tails: Tuned;
    [xlang::tune(variants = 4), xlang::specialize(m = 5, k = 5, n = 5)]
    fn mxm(m: usize, k: usize, n: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
        for i in 0..m {
            for j in 0..n {
                for p in 0..k {
                    c[i * n + j] += a[i * k + p] * b[p * n + j];
                }
            }
        }
    }
    |n| { let mut c = data(n * n, 3); mxm(n, n, n, &data(n * n, 1), &data(n * n, 2), &mut c); c }
}

differential! { transposed_loads: Tuned;
    [xlang::schedule(vectorize(i), unroll(j, 4))]
    fn times_vector(n: usize, a: &[f32], x: &[f32], y: &mut [f32]) {
        for i in 0..n {
            y[i] = (0..n).map(|j| a[i * n + j] * x[j]).sum::<f32>();
        }
    }
    |n| { let mut y = data(n, 3); times_vector(n, &data(n * n, 1), &data(n, 2), &mut y); y }
}

differential! { integers_and_conditions: Tuned;
    [xlang::schedule(vectorize(i))]
    fn brighten(x: &[u8], y: &mut [i16]) {
        for i in 0..x.len() {
            if x[i] > 100 {
                y[i] = y[i].saturating_add(i16::from(x[i])).max(-7);
            }
        }
    }
    |n| { let mut y = data(n, 2); brighten(&data(n, 1), &mut y); y }
}

differential! { fields_gathers_and_nans: Tuned;
    [xlang::schedule(vectorize(i))]
    fn lengths(points: &[[f32; 3]], limits: &[f32], at: &[usize], y: &mut [f32]) {
        for i in 0..y.len() {
            let length = (points[i][0] * points[i][1] - points[i][2]).sqrt();
            y[i] = if length < 0.5 { -length } else { length.min(limits[at[i]].abs()) };
        }
    }
    |n| { let mut y = data(n, 4); lengths(&data(n, 1), &data(n, 2), &positions(n, n, 3), &mut y); y }
}

#[xlang::schedule(fp = fast, vectorize(i))]
fn weighted_exponentials(x: &[f64], weights: &[f64]) -> f64 {
    let mut sum = 0.0;
    for i in 0..x.len() {
        sum += weights[i] * (-x[i].abs()).exp();
    }
    sum
}

#[test]
fn fast_maths_on_the_widest_vectors() {
    let (x, weights) = (data::<f64>(37, 1), data::<f64>(37, 2));
    let expected: f64 = x.iter().zip(&weights).map(|(x, weight)| weight * (-x.abs()).exp()).sum();
    let runs = for_each_variant(|| {
        assert!((weighted_exponentials(&x, &weights) - expected).abs() < 1e-12)
    });
    let widest = runs.iter().filter_map(|run| run.variant.ok()).map(|(_, isa)| isa).max();
    assert_eq!(widest, Some(Isa::best()));
}

/// `.ci/targets` names the instruction set of each processor that it emulates.
#[test]
fn the_instruction_set_is_detected() {
    let best = Isa::best();
    assert_eq!(
        best == Isa::Scalar,
        cfg!(not(any(target_arch = "x86_64", target_arch = "aarch64")))
    );
    if let Ok(expected) = std::env::var("EXPECTED_ISA") {
        assert_eq!(best.to_string(), expected);
    }
}

/// WebAssembly has no clock to tune by.
#[test]
fn the_tuner_runs() {
    let outcome = xlang::warm_up(|| xlang_targets::check());
    assert!([0, xlang_targets::RAN_AS_WRITTEN].contains(&outcome), "{outcome}");
}
