//! Threaded variants against the plain loops, on pools of several sizes.
#![allow(clippy::needless_range_loop)]

/// Makes a module with one test for each set of attributes on the same body.
macro_rules! nest {
    ($module:ident |$m:ident, $n:ident, $x:ident, $y:ident, $z:ident| $body:tt
     $($(#[$($attribute:tt)*])+ $name:ident;)*) => {
        #[allow(unused_variables)]
        mod $module {
            fn plain($m: usize, $n: usize, $x: &[f64], $y: &mut [f64], $z: &mut [f64]) $body

            $(#[test]
            fn $name() {
                $(#[$($attribute)*])+
                fn threaded($m: usize, $n: usize, $x: &[f64], $y: &mut [f64], $z: &mut [f64]) $body
                crate::compare(plain, threaded);
            })*
        }
    };
}

mod nests;
mod pools;
mod sums;

use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::LazyLock;
use xlang::testing::{Run, try_each_variant};

static POOLS: LazyLock<[ThreadPool; 4]> = LazyLock::new(|| [1, 2, 3, 16].map(pool));

fn pool(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

/// Sums of these round differently in any other order.
fn values(len: usize, seed: f64) -> Vec<f64> {
    (0..len).map(|at| (seed + at as f64).sin() + 1.5).collect()
}

type Kernel = fn(usize, usize, &[f64], &mut [f64], &mut [f64]);

fn compare(plain: Kernel, threaded: Kernel) {
    for (m, n) in [(0, 5), (5, 0), (1, 1), (2, 9), (19, 10), (67, 150)] {
        let len = (m.max(n) + 2) * (m.max(n) + 2);
        let [x, y, z] = [0.1, 0.4, 0.7].map(|seed| values(len, seed));
        let outputs = |kernel: Kernel| {
            let (mut y, mut z) = (y.clone(), z.clone());
            kernel(m, n, &x, &mut y, &mut z);
            (y, z)
        };
        let expected = outputs(plain);
        let runs = on_each_pool(|| assert!(outputs(threaded) == expected, "m = {m}, n = {n}"));
        assert!(m < 10 || runs.iter().any(is_threaded), "{runs:#?}");
    }
}

/// Runs `test` for each variant on each pool, and from outside any.
fn on_each_pool(test: impl Fn() + Sync) -> Vec<Run> {
    POOLS.iter().for_each(|pool| drop(pool.install(|| try_each_variant(&test))));
    try_each_variant(test)
}

fn is_threaded(run: &Run) -> bool {
    run.variant.is_ok_and(|(schedule, _)| schedule.contains("parallel("))
}
