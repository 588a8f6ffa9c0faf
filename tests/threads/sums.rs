//! Sums that threads keep in parts.

use crate::{POOLS, is_threaded, on_each_pool, values};
use std::collections::BTreeSet;
use xlang::testing::for_each_variant;

#[test]
fn an_exact_sum_keeps_its_order() {
    #[xlang::tune(threads, variants = 2)]
    fn total(x: &[f64]) -> f64 {
        let mut sum = 0.0;
        for value in x {
            sum += value;
        }
        sum
    }
    let x = [1e16, 1.0, -1e16, 1.0].repeat(50_000);
    let runs = on_each_pool(|| assert_eq!(total(&x), 1.0));
    assert!(runs.iter().any(|run| run.variant.is_ok()) && !runs.iter().any(is_threaded));
}

#[test]
fn a_fast_sum_rounds_alike_on_every_pool() {
    #[xlang::schedule(fp = fast, parallel(i), vectorize(i))]
    fn dot(x: &[f64], y: &[f64]) -> f64 {
        let mut sum = 0.5;
        for i in 0..x.len() {
            sum += x[i] * y[i];
        }
        sum
    }
    for len in [1, 7, 100, 30_001] {
        let (x, y) = (values(len + 3, 0.1), values(len, 0.2));
        let plain = y.iter().zip(&x).fold(0.5, |sum, (a, b)| sum + a * b);
        let of_each_variant = |pool: &rayon::ThreadPool, offset: usize| {
            let moved = [&x[..offset], &x[..len]].concat();
            let mut sums = Vec::new();
            pool.install(|| for_each_variant(|| sums.push(dot(&moved[offset..], &y))));
            assert!(sums.iter().all(|sum| (sum - plain).abs() < 1e-12 * plain), "{sums:?}");
            sums.into_iter().map(f64::to_bits).collect::<Vec<_>>()
        };
        let all: BTreeSet<_> =
            POOLS.iter().zip(0..).map(|(pool, at)| of_each_variant(pool, at)).collect();
        assert_eq!(all.len(), 1, "length {len}");
    }
}

#[test]
fn integers_are_summed_in_parts_without_leave() {
    #[xlang::schedule(parallel(i, block_cyclic(3)), jam(r, 2))]
    fn survey(rows: usize, n: usize, x: &[u32], totals: &mut [u32]) -> u32 {
        let mut most = 5;
        for r in 0..rows {
            for i in 0..n {
                totals[r] = totals[r].wrapping_add(x[r * n + i]);
                most = most.max(x[r * n + i]);
            }
        }
        most
    }
    let mut random = fastrand::Rng::with_seed(1);
    for n in [1, 2, 1000] {
        let x: Vec<_> = (0..3 * n).map(|_| random.u32(..)).collect();
        let sum = |row: &[u32]| row.iter().fold(7, |sum: u32, &value| sum.wrapping_add(value));
        let expected = (x.iter().copied().max(), x.chunks(n).map(sum).collect());
        let runs = on_each_pool(|| {
            let mut totals = vec![7; 3];
            assert_eq!((Some(survey(3, n, &x, &mut totals)), totals), expected);
        });
        assert!(runs.iter().all(is_threaded) && !runs.is_empty(), "{runs:#?}");
    }
}
