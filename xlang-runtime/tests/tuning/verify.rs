//! `XLANG_VERIFY` catches a wrong variant, and lets rounding pass where `fp` allows it.

use crate::model::*;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;
use xlang_runtime::dispatch::Fp;
use xlang_runtime::settings::{self, Tune};

/// The report, if verification fails when variant `c` first applies `fault` to its output.
fn report(fp: Fp, n: usize, fault: fn(&mut [f64])) -> Option<String> {
    let hook = move |choice, y: &mut [f64]| {
        if choice == 3 {
            fault(y);
        }
        true
    };
    let adder = Adder { hook: Box::new(hook), ..adder_with(|kernel| kernel.fp = fp) };
    let calls = || (1000..=n).for_each(|n| assert_eq!(adder.call(n), 1));
    Some(*catch_unwind(AssertUnwindSafe(calls)).err()?.downcast::<String>().unwrap())
}

#[test]
fn a_missed_write_is_not_hidden_by_an_earlier_variant() {
    let _turn = alone(Tune::Off);
    settings::set_verify(true);
    assert_eq!(report(Fp::Exact, 1001, |_| {}), None);
    // It shows only at the second size of a bucket.
    let missed = report(Fp::Exact, 1001, |y| y.iter_mut().skip(1000).for_each(|y| *y -= 0.5));
    assert_eq!(
        missed.unwrap(),
        "xlang: a variant disagrees with the plain loop\n  app::add#0 n=1001 -> c [scalar, pinned]\n  \
         y[1000] is 0.0 and should be 0.5; 1 of its elements differ"
    );
}

#[test]
fn rounding_passes_only_where_fp_allows_it() {
    let _turn = alone(Tune::Off);
    settings::set_verify(true);
    assert!(report(Fp::Exact, 1000, |y| y[7] += 2e-16).is_some());
    assert!(report(Fp::Fast, 1000, |y| y[7] += 2e-16).is_none());
    assert!(report(Fp::Fast, 1000, |y| y[7] += 1e-9).is_some());
    assert!(report(Fp::Fast, 1000, |y| y[7] = f64::NAN).is_some());
}

#[test]
#[should_panic = "app::add#0 cannot be verified, because this build has no variants"]
fn a_build_without_variants_does_not_pass() {
    let _turn = alone(Tune::Off);
    settings::set_verify(true);
    xlang_runtime::tuner::absent(adder().kernel.name, false, &AtomicBool::new(false));
}
