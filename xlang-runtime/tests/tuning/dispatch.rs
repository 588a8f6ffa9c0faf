//! Which variants may run, pins, the lock's winners and the variables.

use crate::model::*;
use xlang_runtime::cpu::{CpuClass, Isa};
use xlang_runtime::dispatch::{Fp, Locked, ORIGINAL, Variant, variant};
use xlang_runtime::settings::{self, Pin, Tune};
use xlang_runtime::testing;

#[test]
fn a_variant_runs_only_where_its_shape_and_condition_hold() {
    static VARIANTS: [Variant; 4] = [
        Variant::ORIGINAL,
        variant("plain", Isa::Scalar, 0, 0, 0),
        variant("conditional", Isa::Scalar, 0, 0b10, 0),
        variant("specialised", Isa::Scalar, 1, 0, 1),
    ];
    let _turn = alone(Tune::Eager);
    let adder =
        Adder { times: [10.0, 2.0, 1.0, 0.5], ..adder_with(|kernel| kernel.variants = &VARIANTS) };
    // These sizes share a bucket.
    for (n, conditions, choice) in [(1000, 0b10, 2), (1001, 0b01, 1), (1001, 0b11, 2), (1000, 0, 1)]
    {
        assert_eq!(adder.add(&vec![0.0; n], &mut vec![0.0; n], conditions), choice);
    }
}

#[test]
fn under_fused_every_candidate_fuses_or_none_does() {
    let _turn = alone(Tune::Eager);
    let widest = Isa::best();
    let variants =
        [Variant::ORIGINAL, variant("a", Isa::Scalar, 0, 0, 0), variant("b", widest, 0, 0, 0)];
    let fused = adder_with(|kernel| {
        (kernel.fp, kernel.variants) = (Fp::Fused, Box::leak(Box::new(variants)))
    });
    let adder = Adder { times: [1.0, 2.0, 3.0, 0.0], ..fused };
    assert_eq!(adder.call(20), if widest > Isa::Sse2 { 2 } else { ORIGINAL });
    settings::set_isa(Isa::Scalar);
    assert_eq!(adder.call(20), ORIGINAL);
}

#[test]
fn a_failed_guard_is_logged_once() {
    let _turn = alone(Tune::Eager);
    let adder = adder();
    assert!((0..3).all(|_| adder.add(&[1.0; 9], &mut [0.0; 8], 0) == ORIGINAL));
    assert_eq!(lines(), ["app::add#0 n=9 -> original (y is shorter than n)"]);
}

#[test]
fn the_lock_of_the_nearest_class_gives_the_start_and_is_not_trusted_blindly() {
    let _turn = alone(Tune::Auto);
    let own = CpuClass::current(Isa::best()).to_string().leak();
    let locked = vec![
        Locked { cpu: "unheard of", shape: &[20], choice: 2 },
        Locked { cpu: "other-9-9 scalar 1K 1K 1K", shape: &[20], choice: ORIGINAL },
        Locked { cpu: own, shape: &[20], choice: 3 },
        Locked { cpu: "other-9-9 scalar 1K 1K 1K", shape: &[1000], choice: 3 },
        Locked { cpu: own, shape: &[30], choice: 99 },
    ];
    let adder = adder_with(|kernel| kernel.locked = locked.leak());
    assert_eq!([20, 1001, 21, 30].map(|n| adder.call(n)), [3, 3, 1, 1]);
    assert_eq!(lines()[0], "app::add#0 n=20 -> c [scalar, lock]");
    assert_eq!(adder.settle(20).0, 2);
}

#[test]
fn pins_hold_on_one_thread_and_leave_no_trace() {
    let _turn = alone(Tune::Eager);
    let adder = &adder();
    assert_eq!(adder.call(20), 2);
    std::thread::scope(|scope| {
        scope.spawn(|| assert!((0..2000).all(|_| adder.call(20) == 2)));
        for number in [0, 2] {
            scope.spawn(move || {
                for _ in 0..200 {
                    let (choice, _) =
                        testing::pinned(Pin::Variant(number), Isa::best(), || adder.call(20));
                    assert_eq!(choice, number as usize + 1);
                }
            });
        }
    });
    assert_eq!(adder.settle(20).0, 2);

    let runs = testing::for_each_variant(|| assert_ne!(adder.call(20), ORIGINAL));
    assert!(runs.iter().map(|run| run.variant.unwrap().0).eq(["a", "b", "c"]));
}

#[test]
#[should_panic = "no variant ran\n  app::add#0 -> original (y is shorter than n)"]
fn a_test_in_which_no_variant_ran_fails() {
    let _turn = alone(Tune::Auto);
    let adder = adder();
    testing::for_each_variant(|| assert_eq!(adder.add(&[1.0; 9], &mut [], 0), ORIGINAL));
}

#[test]
fn the_variables_steer_a_process() {
    if is_child() {
        let adder = adder();
        return assert_eq!(adder.call(20), adder.call(20));
    }
    assert_eq!(log(child(&[("XLANG_TUNE", "eager"), ("XLANG_LOG", "0")]).output()), "");
    for (name, value, expected) in [
        ("XLANG_TUNE", "off", "app::add#0 n=20 -> a [scalar, model]"),
        (
            "XLANG_TUNE",
            "eager",
            "app::add#0 n=20 -> b [scalar, tuned, 20.0 ns, 10.0x the plain loop]",
        ),
        ("XLANG_VARIANT", "5", "app::add#0 n=20 -> c [scalar, pinned]"),
        ("XLANG_VARIANT", "original", "app::add#0 n=20 -> original (pinned)"),
        (
            "XLANG_TUNE",
            "egaer",
            "XLANG_TUNE=egaer is ignored; it must be auto, eager or off\nxlang: app::add#0 n=20 -> a [scalar, model]",
        ),
    ] {
        assert_eq!(
            log(child(&[(name, value), ("XLANG_LOG", "1")]).output()),
            format!("xlang: {expected}\n")
        );
    }
}
