//! The caller's own loop against a winner that beat only a slower copy of it.

use crate::model::*;
use xlang_runtime::dispatch::ORIGINAL;
use xlang_runtime::settings::{self, Tune};
use xlang_runtime::tuner::warm_up;

/// The best variant takes 1 for an element, the copy 2, and the caller's loop `own`.
fn narrow(own: f64, data_dependent: bool) -> Adder {
    let adder = adder_with(|kernel| kernel.data_dependent = data_dependent);
    Adder { times: [2.0, 1.5, 1.0, 1.2], checks: own - 2.0, ..adder }
}

fn time(adder: &Adder, n: usize) -> f64 {
    let start = now();
    adder.call(n);
    now() - start
}

#[test]
fn the_faster_of_the_two_runs_in_the_end() {
    for tune in [Tune::Auto, Tune::Eager] {
        let _turn = alone(tune);
        for (n, data_dependent) in [(100, false), (100, true), (50_000, false), (50_000, true)] {
            for own in [0.5, 1.1, 3.0] {
                let adder = narrow(own, data_dependent);
                assert_eq!(adder.settle(n).0, if own < 1.0 { ORIGINAL } else { 2 });
                assert!((time(&adder, n) - own.min(1.0) * n as f64).abs() < 1e-3);
                assert_eq!(lines().last().unwrap().contains("-> original (tuned"), own < 1.0);
            }
        }
    }
}

#[test]
fn one_call_in_warm_up_is_enough() {
    let _turn = alone(Tune::Auto);
    let (faster, slower) = (narrow(0.5, true), narrow(3.0, true));
    warm_up(|| (faster.call(50_000), slower.call(50_000)));
    assert_eq!(slower.call(50_000), 2, "a long call that clearly lost is not made twice");
    settings::set_tune(Tune::Off);
    assert_eq!(time(&faster, 50_000), 25_000.0);
}

#[test]
fn a_smaller_call_of_the_bucket_or_one_with_easy_data_decides_nothing() {
    let _turn = alone(Tune::Eager);
    let adder = narrow(1.1, false);
    adder.call(1500);
    assert_eq!(adder.settle(1030).0, 2);

    let mut adder = narrow(1.1, true);
    adder.call(100);
    adder.checks = -1.9;
    adder.call(100);
    adder.checks = 1.0;
    assert_eq!(adder.settle(100).0, 2);
}
