//! Which threads do the work, and how that goes together with the user's own use of rayon.

use crate::{POOLS, is_threaded, on_each_pool, pool, values};
use rayon::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Barrier, Mutex};
use std::thread::{self, ThreadId};
use std::time::Duration;
use xlang::testing::for_each_variant;

#[xlang::schedule(parallel(i), vectorize(j))]
fn scale_rows(m: usize, n: usize, x: &[f64], y: &mut [f64]) {
    for i in 0..m {
        for j in 0..n {
            y[i * n + j] *= x[i];
        }
    }
}

/// Scales a matrix with every variant, and checks it.
fn scale_and_check() {
    let x = values(40, 0.0);
    let runs = for_each_variant(|| {
        let mut y = vec![2.0; 40 * 30];
        scale_rows(40, 30, &x, &mut y);
        assert!(y.iter().enumerate().all(|(at, &value)| value == 2.0 * x[at / 30]));
    });
    assert!(runs.iter().all(is_threaded));
}

#[test]
fn the_work_is_done_by_the_callers_pool() {
    static SEEN: Mutex<Vec<ThreadId>> = Mutex::new(Vec::new());

    /// Holds its thread up until a second one has come.
    fn meet(value: f64) -> f64 {
        SEEN.lock().unwrap().push(thread::current().id());
        let is_alone = || SEEN.lock().unwrap().iter().all(|&id| id == thread::current().id());
        for _ in (0..60_000).take_while(|_| is_alone()) {
            thread::sleep(Duration::from_millis(1));
        }
        value + 1.0
    }

    #[xlang::schedule(pure(meet), parallel(i))]
    fn apply(y: &mut [f64]) {
        for i in 0..y.len() {
            y[i] = meet(y[i]);
        }
    }

    let own = pool(3);
    own.install(|| for_each_variant(|| apply(&mut [0.0; 6])));
    let (members, seen) = (own.broadcast(|_| thread::current().id()), SEEN.lock().unwrap());
    assert!(seen.iter().all(|id| members.contains(id)));
    assert!(seen.iter().any(|&id| id != seen[0]));
}

#[test]
fn a_call_does_not_wait_for_a_busy_pool() {
    let (own, both) = (pool(2), Barrier::new(2));
    own.broadcast(|context| {
        both.wait();
        if context.index() == 0 {
            scale_and_check();
        }
        both.wait();
    });
}

#[test]
fn a_stream_of_calls_lets_other_jobs_run() {
    let (own, started, is_done) = (pool(2), Barrier::new(2), AtomicBool::new(false));
    thread::scope(|scope| {
        scope.spawn(|| {
            started.wait();
            own.install(|| is_done.store(true, Relaxed));
        });
        own.install(|| {
            scale_and_check();
            started.wait();
            while !is_done.load(Relaxed) {
                scale_and_check();
            }
        });
    });
}

#[test]
fn every_thread_of_a_pool_may_call_at_once_and_under_a_lock() {
    let lock = Mutex::new(());
    for pool in POOLS.iter() {
        pool.install(|| {
            (0..64).into_par_iter().for_each(|job| {
                let _held = (job % 2 == 0).then(|| lock.lock().unwrap());
                scale_and_check();
            });
        });
    }
}

#[test]
fn a_short_slice_panics_as_written_on_the_callers_thread() {
    let runs = on_each_pool(|| {
        let mut y = vec![1.0; 40 * 30 - 1];
        let panic = catch_unwind(AssertUnwindSafe(|| scale_rows(40, 30, &[3.0; 40], &mut y)));
        let message = panic.unwrap_err().downcast::<String>().unwrap();
        assert_eq!(*message, "index out of bounds: the len is 1199 but the index is 1199");
        assert!(y.iter().all(|&value| value == 3.0));
    });
    assert!(!runs.is_empty() && runs.iter().all(|run| run.variant.is_err()), "{runs:#?}");
}

#[test]
fn a_panic_in_a_pure_function_reaches_the_caller() {
    fn checked(value: f64) -> f64 {
        if value < 0.0 { std::panic::resume_unwind(Box::new(value)) } else { value }
    }

    #[xlang::schedule(pure(checked), parallel(i, cyclic))]
    fn apply(y: &mut [f64]) {
        for i in 0..y.len() {
            y[i] = checked(y[i]);
        }
    }

    let runs = on_each_pool(|| {
        let mut y = [1.0; 999];
        y[997] = -2.0;
        let panic = catch_unwind(AssertUnwindSafe(|| apply(&mut y))).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&-2.0));
        apply(&mut y[..990]);
    });
    assert!(runs.iter().any(is_threaded));
}

#[test]
fn a_nest_in_the_users_own_parallel_closure_is_tuned() {
    #[xlang::tune(variants = 2)]
    fn add_rows(n: usize, x: &[f64], y: &mut [f64]) {
        y.par_chunks_mut(n).enumerate().for_each(|(i, row)| {
            for j in 0..n {
                row[j] += x[i * n + j];
            }
        });
    }

    // Pins hold on one thread, which here is the whole pool.
    let x = values(5 * 21, 0.0);
    POOLS[0].install(|| {
        for_each_variant(|| {
            let mut y = vec![0.0; x.len()];
            add_rows(21, &x, &mut y);
            assert_eq!(y, x);
        })
    });
}

#[test]
fn each_size_of_pool_gets_a_decision_and_a_small_call_one_for_all() {
    static DECIDED: Mutex<Vec<String>> = Mutex::new(Vec::new());

    #[xlang::tune(threads, variants = 2)]
    fn halve(n: usize, y: &mut [f64]) {
        for i in 0..n {
            y[i] *= 0.5;
        }
    }

    xlang::on_decision(|decision| {
        if decision.to_string().contains("::halve#") {
            DECIDED.lock().unwrap().push(decision.to_string());
        }
    });
    let mut y = vec![1.0; 1 << 20];
    for n in [100, y.len()] {
        POOLS.iter().for_each(|pool| pool.install(|| halve(n, &mut y)));
    }
    let decided = DECIDED.lock().unwrap();
    let summary = |line: &String| {
        let (shape, variant) = line.split_once("#0 ").unwrap().1.split_once(" -> ").unwrap();
        format!("{shape} {}", if variant.contains("parallel") { "threaded" } else { "serial" })
    };
    let expected = [
        "n=100 threads=1 serial",
        "n=1048576 threads=1 serial",
        "n=1048576 threads=2 threaded",
        "n=1048576 threads=3 threaded",
        "n=1048576 threads=16 threaded",
    ];
    assert_eq!(decided.iter().map(summary).collect::<Vec<_>>(), expected);
}
