//! Quick timing that holds up on a noisy machine.

use crate::Job;
use std::time::{Duration, Instant};

/// A sample is this long, so that reading the clock does not count.
const SAMPLE: Duration = Duration::from_micros(50);

/// Each job's least seconds for a call. They take turns, for `budget` or for two rounds.
pub fn least_times<const N: usize>(mut jobs: [&mut dyn Job; N], budget: Duration) -> [f64; N] {
    let mut calls = [1; N];
    let mut least = [f64::INFINITY; N];
    let (start, mut rounds) = (Instant::now(), 0);
    while rounds < 2 || start.elapsed() < budget {
        for ((job, calls), least) in jobs.iter_mut().zip(&mut calls).zip(&mut least) {
            let elapsed = job.time(*calls);
            *least = least.min(elapsed.as_secs_f64() / *calls as f64);
            if elapsed < SAMPLE {
                *calls *= 2;
            }
        }
        rounds += 1;
    }
    least
}

/// Seconds, in a unit that suits them.
pub fn show(seconds: f64) -> String {
    match seconds {
        ..1e-6 => format!("{:.1} ns", seconds * 1e9),
        ..1e-3 => format!("{:.2} µs", seconds * 1e6),
        _ => format!("{:.2} ms", seconds * 1e3),
    }
}
