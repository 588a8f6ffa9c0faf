//! The tuner's clock, which a test can replace.

use std::cell::Cell;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// On this target, asking for the time panics.
pub const EXISTS: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

thread_local! {
    pub static REPLACEMENT: Cell<Option<fn() -> Duration>> = const { Cell::new(None) };
}

fn now() -> Duration {
    static START: OnceLock<Instant> = OnceLock::new();
    REPLACEMENT.get().map_or_else(|| START.get_or_init(Instant::now).elapsed(), |clock| clock())
}

pub struct Stopwatch(Duration);

impl Stopwatch {
    pub fn start() -> Stopwatch {
        Stopwatch(now())
    }

    pub fn nanoseconds(&self) -> f64 {
        now().saturating_sub(self.0).as_secs_f64() * 1e9
    }
}
