//! Costly values that repeat come from tables, with the same bits.

use crate::harness::data;
use std::cell::Cell;
use xlang::testing::{for_each_variant, pinned};
use xlang::{Isa, Pin};

differential! { two_tables_from_locals: Tuned;
    [xlang::tune(variants = 4)]
    fn dct(n: usize, block: &[f32], out: &mut [f32]) {
        let step = std::f32::consts::PI / n as f32;
        for u in 0..n {
            for v in 0..n {
                let mut sum = 0.0;
                for y in 0..n {
                    let angle = step * (y as f32 + 0.5) * u as f32;
                    for x in 0..n {
                        let across = (step * (x as f32 + 0.5) * v as f32).cos();
                        sum += block[y * n + x] * angle.cos() * across;
                    }
                }
                out[u * n + v] = sum;
            }
        }
    }
    |n| { let (n, mut out) = (n % 20, data(n * n, 2)); dct(n, &data(n * n, 1), &mut out); out }
}

differential! { a_triangle_that_starts_late: Tuned;
    [xlang::schedule(memoize(b), vectorize(j))]
    fn scale(first: usize, n: usize, w: &[f64], y: &mut [f64]) {
        for b in 0..3 {
            for i in first..n {
                for j in first..i {
                    if y[(b * n + i) * n + j] > 0.0 {
                        y[(b * n + i) * n + j] *= (w[i - 1] / w[j]).abs().sqrt();
                    }
                }
            }
        }
    }
    |n| { let mut y = data(3 * n * n, 2); scale(2, n, &data(n.max(1) - 1, 1), &mut y); y }
}

thread_local!(static CALLS: Cell<usize> = const { Cell::new(0) });

fn weight(at: f64) -> f64 {
    CALLS.set(CALLS.get() + 1);
    at + 1.0
}

#[xlang::tune(pure(weight), variants = 4)]
fn weigh(m: usize, n: usize, y: &mut [f64]) {
    for i in 0..m {
        for j in 0..n {
            y[i * n + j] *= weight(j as f64);
        }
    }
}

/// The calls of `weight` that the planner's first variant makes.
fn calls(m: usize, n: usize) -> usize {
    let x = data::<f64>(m * n, 1);
    let mut y = x.clone();
    CALLS.set(0);
    pinned(Pin::Variant(0), Isa::best(), || weigh(m, n, &mut y));
    assert!((0..m * n).all(|at| y[at] == x[at] * ((at % n) as f64 + 1.0)));
    CALLS.get()
}

#[test]
fn the_planner_computes_each_value_once() {
    assert_eq!(calls(9, 13), 13);
    assert_eq!(calls(0, 13), 0);
}

#[test]
fn a_table_is_bounded() {
    let most = 1 << 20;
    assert_eq!(calls(2, most), most);
    let mut y = vec![1.0; most + 1];
    let (_, runs) = pinned(Pin::Variant(0), Isa::best(), || weigh(1, most + 1, &mut y));
    assert!(runs.iter().all(|run| !run.to_string().contains("memoize")), "{runs:?}");
    assert_eq!(y[most], (most + 1) as f64);
}

#[test]
fn a_call_runs_only_where_the_data_lets_it() {
    #[xlang::tune(pure(weight), variants = 1)]
    fn weigh_positive(m: usize, n: usize, y: &mut [f64]) {
        for i in 0..m {
            for j in 0..n {
                if y[i * n + j] > 0.0 {
                    y[i * n + j] = weight(j as f64);
                }
            }
        }
    }
    for_each_variant(|| {
        CALLS.set(0);
        weigh_positive(2, 2, &mut [0.0, 0.0, 0.0, 1.0]);
        assert_eq!(CALLS.get(), 1);
    });
}
