//! Compiled schedules against the plain loops: every variant, on every instruction set.
#![allow(clippy::needless_range_loop, clippy::manual_memcpy)]

/// Makes a module with one test for each set of attributes on the same body.
macro_rules! nest {
    ($module:ident |$m:ident, $n:ident, $x:ident, $y:ident, $z:ident| $body:tt
     $($(#[$($attribute:tt)*])+ $name:ident;)*) => {
        #[allow(unused_variables)]
        mod $module {
            #[allow(unused_labels)]
            fn plain($m: usize, $n: usize, $x: &[f64], $y: &mut [f64], $z: &mut [f64]) $body

            $(#[test]
            fn $name() {
                $(#[$($attribute)*])+
                fn scheduled($m: usize, $n: usize, $x: &[f64], $y: &mut [f64], $z: &mut [f64]) $body
                crate::compare(plain, scheduled);
            })*
        }
    };
}

mod attributes;
mod conditions;
mod directives;
mod distinct;
mod rules;

use std::collections::BTreeSet;
use xlang::testing::{Run, for_each_variant, try_each_variant};

type Kernel = fn(usize, usize, &[f64], &mut [f64], &mut [f64]);

/// The bits that a kernel leaves in its outputs. Sums of these inputs round differently in any
/// other order.
fn outputs(kernel: Kernel, m: usize, n: usize) -> Vec<u64> {
    let side = m.max(n) + 2;
    let values = |seed: f64| (0..side * side * 3).map(|i| (seed + i as f64).sin() + 1.5).collect();
    let [x, mut y, mut z]: [Vec<f64>; 3] = [0.1, 0.4, 0.7].map(values);
    kernel(m, n, &x, &mut y, &mut z);
    y.iter().chain(&z).map(|value| value.to_bits()).collect()
}

/// Returns the runs at one size for which a variant must run.
fn compare(plain: Kernel, scheduled: Kernel) -> Vec<Run> {
    let check = |m, n| {
        let expected = outputs(plain, m, n);
        move || assert!(outputs(scheduled, m, n) == expected, "differs at m = {m}, n = {n}")
    };
    for (m, n) in [(0, 0), (0, 5), (5, 0), (1, 1), (1, 9), (2, 3), (7, 1), (8, 16), (19, 10)] {
        try_each_variant(check(m, n));
    }
    let runs = for_each_variant(check(13, 21));
    let everywhere = for_each_variant(|| drop(outputs(baseline, 13, 21)));
    assert_eq!(instruction_sets(&runs), instruction_sets(&everywhere));
    runs
}

/// It has a variant for each instruction set.
#[xlang::schedule(identity)]
fn baseline(_: usize, n: usize, x: &[f64], y: &mut [f64], _: &mut [f64]) {
    for i in 0..n {
        y[i] += x[i];
    }
}

fn instruction_sets(runs: &[Run]) -> BTreeSet<String> {
    runs.iter().filter_map(|run| Some(run.variant.ok()?.1.to_string())).collect()
}

/// The schedules among the runs, sorted, each once.
fn schedules(runs: &[Run]) -> Vec<String> {
    let distinct: BTreeSet<_> = runs.iter().filter_map(|run| Some(run.variant.ok()?.0)).collect();
    distinct.into_iter().map(String::from).collect()
}
