//! Every variant of every kernel, on every instruction set, against its plain loop.

use xlang::testing::try_each_variant;
use xlang_benches::{Build, Results, Workload, workloads};

/// Returns whether a variant ran.
fn check(workload: &Workload, sizes: &[usize]) -> bool {
    let output = |build| {
        let mut job = workload.job(build, sizes);
        job.time(1);
        job.output()
    };
    let expected = output(Build::Plain);
    let agree = |(found, expected): (&f64, &f64)| match workload.results {
        Results::Exact => {
            found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan()
        }
        // Terms are below 1, and no sum has enough of them to be off by this much.
        Results::Rounded => (found - expected).abs() < 1e-11,
    };
    let runs = try_each_variant(|| {
        let found = output(Build::Tuned);
        if let Some(at) = found.iter().zip(&expected).position(|pair| !agree(pair)) {
            let (name, found, expected) = (workload.name, found[at], expected[at]);
            panic!("{name} {sizes:?}: element {at} is {found}, not {expected}");
        }
    });
    runs.iter().any(|run| run.variant.is_ok())
}

#[test]
fn empty_and_ragged_sizes() {
    let mut random = fastrand::Rng::with_seed(1);
    for workload in workloads() {
        let largest = workload.sizes.last().unwrap();
        let mut variant_ran = false;
        for limit in [0, 1, 2, 3, 3, 5, 5, 9, 9, 9, 18, 18, 18, 35, 35, 70] {
            let mut size = |&largest: &usize| random.usize(limit / 3..=limit).min(largest);
            variant_ran |= check(&workload, &largest.iter().map(&mut size).collect::<Vec<_>>());
        }
        assert!(variant_ran, "no variant of {} ran", workload.name);
    }
}

/// These include each specialised shape.
#[test]
fn small_timed_sizes() {
    for workload in workloads() {
        for sizes in workload.sizes.split_last().unwrap().1 {
            assert!(check(&workload, sizes), "no variant of {} {sizes:?} ran", workload.name);
        }
    }
}

/// These span several cache tiles, and end within one.
#[test]
fn large_sizes() {
    for workload in workloads() {
        let sizes: Vec<_> = workload.sizes.last().unwrap().iter().map(|size| size - 1).collect();
        assert!(check(&workload, &sizes), "no variant of {} {sizes:?} ran", workload.name);
    }
}
