//! When shapes are tuned, what that may cost, and what wins.

use crate::model::*;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier, Mutex};
use xlang_runtime::decision::Basis;
use xlang_runtime::dispatch::{Fp, ORIGINAL};
use xlang_runtime::settings::{self, Tune};
use xlang_runtime::tuner::warm_up;

#[test]
fn a_shape_starts_on_the_model_and_is_tuned_once_it_is_hot() {
    let _turn = alone(Tune::Auto);
    let adder = adder();
    assert!((0..1000).all(|_| adder.call(20) == 1));
    assert_eq!(lines(), ["app::add#0 n=20 -> a [scalar, model]"]);
    let (winner, longest) = adder.settle(20);
    assert_eq!(winner, 2);
    assert!(longest < 2e6, "{longest}");
    assert_eq!(lines(), ["app::add#0 n=20 -> b [scalar, tuned, 20.0 ns, 10.0x the plain loop]"]);
}

#[test]
fn eager_tuning_updates_the_callers_data_exactly_once() {
    let _turn = alone(Tune::Eager);
    let adder = adder();
    for n in [0, 1, 20, 100_000] {
        let choice = adder.call(n);
        assert!(choice == 2 || n == 0, "{n}: {choice}");
        assert!(adder.is_fast(n));
        assert_eq!(lines().len(), 1);
    }
}

#[test]
fn no_call_is_two_milliseconds_slower_than_the_plain_loop() {
    let _turn = alone(Tune::Auto);
    for (n, times) in [
        (100, [900.0, 29.0, 28.0, 800.0]),
        (100, [3e4, 2e4, 1e4, 2e4]),
        (100, [900.0, 1.5, 1.0, 1.2]),
        (5000, [10.0, 1.5, 1.0, 1.2]),
    ] {
        let adder = Adder { times, ..adder() };
        let (winner, longest) = adder.settle(n);
        assert_eq!(winner, 2, "{times:?}");
        assert!(longest < times[ORIGINAL] * n as f64 + 2e6, "{times:?}: {longest}");
    }
}

#[test]
fn long_calls_are_timed_as_they_come_and_never_stall() {
    let _turn = alone(Tune::Auto);
    let runs = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&runs);
    let mut adder = adder_with(|kernel| kernel.cost = |choice, _| [3e9, 3e8, 4e8, 5e8][choice]);
    adder.times = [1e7, 1.5e6, 1e6, 1.2e6];
    adder.hook = Box::new(move |_, _| counter.fetch_add(1, SeqCst) < usize::MAX);
    let before = SLOW_CALLS.get();
    let (winner, longest) = adder.settle(100);
    assert_eq!(winner, 2);
    assert!(longest <= 1.5e8, "the plain loop takes a second, and is not worth a call");
    let calls = SLOW_CALLS.get() - before;
    assert!(calls < 20);
    assert_eq!(runs.load(SeqCst) as u64, calls + 2, "no work is done twice");
}

#[test]
fn the_loop_as_written_wins_where_it_is_fastest() {
    let _turn = alone(Tune::Auto);
    let adder = Adder { times: [0.5, 1.5, 1.0, 1.2], ..adder() };
    assert_eq!(adder.settle(20).0, ORIGINAL);
    assert_eq!(lines()[1], "app::add#0 n=20 -> original (tuned, 10.0 ns)");
    assert_eq!(adder.settle(20_000).0, ORIGINAL);
    let start = now();
    adder.call(20);
    assert_eq!(now() - start, 10.0, "the copy that won runs, and not the loop with its checks");
}

#[test]
fn a_clock_that_spikes_does_not_pick_a_loser() {
    let _turn = alone(Tune::Auto);
    for seed in 0..20 {
        for (n, chance) in [(100, 0.005), (20_000, 0.2)] {
            let random = Mutex::new(fastrand::Rng::with_seed(seed));
            let spike = move |_, _: &mut [f64]| {
                let mut random = random.lock().unwrap();
                wait(if random.f64() < chance {
                    random.f64() * 2e5
                } else {
                    random.f64() * 0.02 * n as f64
                });
                true
            };
            let adder = Adder { times: [10.0, 1.08, 1.0, 1.06], hook: Box::new(spike), ..adder() };
            assert_eq!(adder.settle(n).0, 2, "seed {seed}, size {n}");
        }
    }
}

#[test]
fn a_storm_of_shapes_is_not_tuned_and_leaves_room_for_hot_ones() {
    let _turn = alone(Tune::Auto);
    let adder = adder_with(|kernel| kernel.table = &kernel.table[..64]);
    adder.settle(20);
    let (x, mut y) = ([0.5; 127], [0.0; 127]);
    let (start, mut untuned) = (now(), 0.0);
    for shape in 0..10_000 {
        let (n, conditions) = (shape % 127, (1 + shape / 127 % 63) as u8);
        adder.add(&x[..n], &mut y, conditions);
        untuned += 1.5 * n as f64;
    }
    assert_eq!(now() - start, untuned);
    assert!(adder.is_fast(20), "a winner outlasts shapes that came once");
    assert_eq!(adder.settle(21).0, 2);
}

#[test]
fn no_thread_waits_for_anothers_tuning() {
    let _turn = alone(Tune::Eager);
    // The first thread to time a rival stays in it until all the others have finished.
    let (stuck, done) = (AtomicBool::new(false), Arc::new(Barrier::new(2)));
    let (gate, started) = (Arc::clone(&done), Arc::new(Barrier::new(2)));
    let start = Arc::clone(&started);
    let hook = move |choice, _: &mut [f64]| {
        if choice == 3 && !stuck.swap(true, SeqCst) {
            start.wait();
            gate.wait();
        }
        true
    };
    let adder = &Adder { hook: Box::new(hook), ..adder() };
    std::thread::scope(|scope| {
        let tuner = scope.spawn(|| adder.call(20));
        started.wait();
        let others: Vec<_> = (0..16)
            .map(|id| scope.spawn(move || (adder.call(20), adder.call(30 + id % 4))))
            .collect();
        assert!(others.into_iter().all(|other| other.join().unwrap().0 == 1));
        done.wait();
        assert_eq!(tuner.join().unwrap(), 2);
    });
    assert!((30..34).all(|n| adder.call(n) == 2));
}

#[test]
fn timing_sees_the_callers_alignment_and_no_drift() {
    let _turn = alone(Tune::Eager);
    let mut y = vec![1.0; 1 << 20];
    let offset = y[3..].as_ptr().addr() % 4096;
    let shrink = move |_, y: &mut [f64]| {
        assert_eq!(y.as_ptr().addr() % 4096, offset);
        // Subnormals are slow, for all alike, and would hide the differences.
        y.iter_mut().for_each(|y| *y *= 1e-9);
        wait(if y[0].is_normal() { 0.0 } else { 1e4 });
        true
    };
    let adder = Adder { hook: Box::new(shrink), ..adder() };
    assert_eq!(adder.add(&[0.0; 10], &mut y[3..], 0), 2);
    assert!(lines()[0].contains("tuned, 10.0 ns"));
    assert_eq!((y[2], y[3], y[12], y[13]), (1.0, 1e-9, 1e-9, 1.0));
}

#[test]
fn a_small_part_of_a_large_array_is_still_timed_on_copies() {
    let _turn = alone(Tune::Auto);
    let (adder, mut y) = (adder(), vec![0.0; 1 << 20]);
    let choices: Vec<_> = (0..10_100).map(|_| adder.add(&[1.0; 10], &mut y, 0)).collect();
    assert!(choices.is_sorted() && choices.ends_with(&[2]), "no real call tried a rival");
    assert_eq!(y[9..11], [10_100.0, 0.0]);
}

#[test]
fn a_variant_that_declines_or_panics_does_no_harm() {
    let _turn = alone(Tune::Eager);
    let declines = Adder { hook: Box::new(|choice, _| choice != 2), ..adder() };
    assert_eq!(declines.call(20), 3);

    let armed = AtomicBool::new(true);
    let panics_once = move |choice, _: &mut [f64]| {
        choice != 3 || !armed.swap(false, SeqCst) || panic!("in a user's function")
    };
    let panics = Adder { hook: Box::new(panics_once), ..adder() };
    assert_eq!((panics.call(20), panics.call(20)), (1, 2));
}

#[test]
fn warm_up_tunes_what_it_reaches_on_any_thread() {
    let _turn = alone(Tune::Auto);
    let adder = adder();
    assert_eq!(adder.call(20), 1);
    let elsewhere = || std::thread::scope(|scope| scope.spawn(|| adder.call(30)).join().unwrap());
    assert_eq!(warm_up(|| (adder.call(20), elsewhere())), (2, 2));
    assert!(adder.is_fast(20) && adder.is_fast(30));
    assert_eq!(adder.call(40), 1);
}

#[test]
fn freeze_ends_tuning_for_good() {
    if !is_child() {
        return drop(log(child(&[]).output()));
    }
    let _turn = alone(Tune::Auto);
    let adder = adder();
    warm_up(|| adder.call(20));
    adder.call(30);
    settings::freeze();
    settings::set_tune(Tune::Eager);
    assert_eq!(warm_up(|| [20, 30, 40].map(|n| adder.call(n))), [2, 1, 1]);
    assert_eq!([20, 30, 40].map(|n| adder.settle(n).0), [2, 1, 1]);
    let tuned =
        DECISIONS.take().iter().filter(|(_, basis)| matches!(basis, Basis::Tuned { .. })).count();
    assert_eq!(tuned, 1);
}

#[test]
fn a_winner_survives_another_warm_up_starting_meanwhile() {
    let _turn = alone(Tune::Auto);
    let adder = Adder { hook: Box::new(|choice, _| choice != 3 || warm_up(|| true)), ..adder() };
    assert_eq!(warm_up(|| adder.call(2000)), 2);
    assert_eq!(adder.settle(2000).0, 2);
}

#[test]
fn in_a_storm_similar_shapes_share_the_model_but_not_for_good() {
    static EVALUATIONS: AtomicUsize = AtomicUsize::new(0);
    // A listener would have to hear of every shape, and none can be taken back.
    if !is_child() {
        return drop(log(child(&[]).output()));
    }
    let storm = |tune, fp| {
        settings::set_tune(tune);
        let adder = adder_with(|kernel| {
            kernel.fp = fp;
            kernel.cost = |choice, parameters| {
                EVALUATIONS.fetch_add(usize::from(choice == 1), SeqCst);
                [30.0, 3.0, 4.0, if parameters[0] == 110 { 1.0 } else { 5.0 }][choice]
            }
        });
        for (n, conditions) in (0..100).flat_map(|n| (0..20).map(move |bits| (n, bits))) {
            assert_eq!(adder.add(&[0.0; 100][..n], &mut [0.0; 100], conditions), 1);
        }
        (EVALUATIONS.swap(0, SeqCst), adder)
    };
    assert!(storm(Tune::Auto, Fp::Exact).0 < 400);
    assert_eq!(storm(Tune::Off, Fp::Fast).0, 2000, "here the choice changes results");
    let (evaluations, adder) = storm(Tune::Off, Fp::Exact);
    assert!(evaluations < 500);
    assert_eq!(adder.settle(110).0, 3);
}
