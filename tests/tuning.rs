//! The tuner on generated code. Its policy is tested in the runtime, on a virtual clock.
#![cfg(all(feature = "std", not(feature = "frozen")))]

#[path = "../xlang-runtime/tests/tuning/strict.rs"]
mod strict;

use std::collections::BTreeSet;
use std::sync::{Barrier, Mutex};
use strict::without_allocating;
use xlang::{Basis, Pin};

macro_rules! product {
    ($(#[$attribute:meta])* $name:ident) => {
        $(#[$attribute])*
        fn $name(n: usize, k: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
            for i in 0..n {
                for j in 0..n {
                    for p in 0..k {
                        c[i * n + j] += a[i * k + p] * b[j * k + p];
                    }
                }
            }
        }
    };
}

product!(plain);
product!(
    #[xlang::tune(variants = 4)]
    tuned
);
product!(
    #[xlang::tune(realtime, variants = 4)]
    realtime
);

type Product = fn(usize, usize, &[f64], &[f64], &mut [f64]);

/// What so many calls leave in one matrix.
fn repeat(calls: usize, n: usize, k: usize, product: Product) -> Vec<f64> {
    let a: Vec<_> = (0..n * k).map(|at| 1.0 / (at + 1) as f64).collect();
    let mut c = vec![0.5; n * n];
    (0..calls).for_each(|_| product(n, k, &a, &a, &mut c));
    c
}

/// One test, because the settings and the listener belong to the whole process.
#[test]
fn generated_code_is_tuned_unnoticed() {
    static TUNED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    xlang::on_decision(|decision| {
        if let Basis::Tuned { .. } = decision.basis() {
            let (_, n) = decision.shape().next().unwrap();
            TUNED.lock().unwrap().insert(format!("{} {n}", decision.kernel()));
        }
    });
    let newly_tuned = || Vec::from_iter(std::mem::take(&mut *TUNED.lock().unwrap()));

    assert_eq!(repeat(3, 5, 3, tuned), repeat(3, 5, 3, plain));
    assert_eq!(newly_tuned(), [""; 0]);
    for (calls, n, k) in [(11_000, 3, 2), (2000, 40, 40)] {
        assert_eq!(repeat(calls, n, k, tuned), repeat(calls, n, k, plain));
        assert_eq!(newly_tuned(), [format!("tuning::tuned#0 {n}")]);
    }

    xlang::warm_up(threads_race_on_first_calls);
    assert_eq!(newly_tuned().len(), 1 + 4);

    realtime_calls_need_no_heap_and_little_stack();
    assert_eq!(newly_tuned(), [""; 0]);
    assert_eq!(xlang::warm_up(|| repeat(1, 9, 4, realtime)), repeat(1, 9, 4, plain));
    assert_eq!(newly_tuned(), ["tuning::realtime#0 9"]);
}

fn threads_race_on_first_calls() {
    let start = &Barrier::new(16);
    std::thread::scope(|scope| {
        for thread in 0..16 {
            scope.spawn(move || {
                start.wait();
                for n in [7, 8 + thread % 4] {
                    assert_eq!(repeat(2, n, 6, tuned), repeat(2, n, 6, plain));
                }
            });
        }
    });
}

fn realtime_calls_need_no_heap_and_little_stack() {
    let strictly: Product = |n, k, a, b, c| without_allocating(|| realtime(n, k, a, b, c));
    let variants = xlang::testing::for_each_variant(|| _ = repeat(1, 9, 4, realtime)).len() as u32;
    let calls = move || {
        for pin in (0..variants).map(|number| Some(Pin::Variant(number))).chain([None]) {
            xlang::set_variant(pin);
            for (calls, n, k) in [(11_000, 3, 2), (2, 33, 3000)] {
                assert_eq!(repeat(calls, n, k, strictly), repeat(calls, n, k, plain));
            }
        }
    };
    std::thread::Builder::new().stack_size(64 << 10).spawn(calls).unwrap().join().unwrap();
}
