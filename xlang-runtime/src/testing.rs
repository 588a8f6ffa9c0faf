//! Runs code with every kernel pinned to one variant, and tells what ran.
//!
//! A pin holds on the calling thread alone, so tests that use these may run in parallel.

use crate::cpu::Isa;
use crate::decision::{Basis, Decision};
use crate::dispatch::{Call, Candidates, ORIGINAL};
use crate::settings::{self, Pin, Settings};
use crate::tuner::registry::Scopes;
use crate::tuner::{self, clock};
use std::cell::{Cell, RefCell};
use std::fmt;
use std::thread::LocalKey;
use std::time::Duration;

/// One way in which a kernel ran. Calls that ran alike are listed once.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Run {
    /// The function's path and the nest's number, as in `app::linalg::mxm#0`.
    pub kernel: String,
    /// The variant's schedule and instruction set, or why the loop as written ran.
    pub variant: Result<(&'static str, Isa), &'static str>,
}

impl fmt::Display for Run {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.variant {
            Ok((schedule, isa)) => write!(out, "{} -> {schedule} [{isa}]", self.kernel),
            Err(reason) => write!(out, "{} -> original ({reason})", self.kernel),
        }
    }
}

/// Runs `test` once for each variant, on each instruction set that this processor has.
///
/// `test` should set up its data, call kernels and check their results. If it panics, the variants
/// that ran are named on stderr. The result lists what ran.
///
/// # Panics
/// If no variant ran at all, since `test` would then have tested only the loop as written.
#[track_caller]
pub fn for_each_variant(test: impl FnMut()) -> Vec<Run> {
    let runs = try_each_variant(test);
    let reasons: String = runs.iter().map(|run| format!("\n  {run}")).collect();
    assert!(
        runs.iter().any(|run| run.variant.is_ok()),
        "xlang: no variant ran{}",
        if runs.is_empty() {
            "; no tuned nest was reached, or this build has no variants"
        } else {
            &reasons
        }
    );
    runs
}

/// As [`for_each_variant`], for input that may rightly be left to the loop as written.
pub fn try_each_variant(mut test: impl FnMut()) -> Vec<Run> {
    let mut all: Vec<Run> = Vec::new();
    for isa in Isa::supported() {
        let (mut number, mut count) = (0, 1);
        while number < count {
            let ((), seen) = watch(Order::AtWidest(isa, number), &mut test);
            all.extend(seen.runs.into_iter().filter(|run| !all.contains(run)).collect::<Vec<_>>());
            (number, count) = (number + 1, seen.most_variants);
        }
    }
    all
}

/// Runs `work` as if `XLANG_VARIANT` were `pin` and `XLANG_ISA` were `isa`, and lists what ran.
pub fn pinned<R>(pin: Pin, isa: Isa, work: impl FnOnce() -> R) -> (R, Vec<Run>) {
    let (result, seen) = watch(Order::AsVariables(pin, settings::usable(isa)), work);
    (result, seen.runs)
}

/// Runs `work` with the tuner reading `clock`, on this thread, in place of the real time.
pub fn with_clock<R>(clock: fn() -> Duration, work: impl FnOnce() -> R) -> R {
    with_value(&clock::REPLACEMENT, Some(clock), work)
}

/// Gives a thread's variable a value until `work` returns or panics.
pub(crate) fn with_value<T: Copy, R>(
    key: &'static LocalKey<Cell<T>>,
    value: T,
    work: impl FnOnce() -> R,
) -> R {
    struct Reset<T: Copy + 'static>(&'static LocalKey<Cell<T>>, T);
    impl<T: Copy> Drop for Reset<T> {
        fn drop(&mut self) {
            self.0.set(self.1);
        }
    }
    let _reset = Reset(key, key.replace(value));
    work()
}

/// Which variant each call must run. The processor has the instruction set.
#[derive(Clone, Copy)]
enum Order {
    AsVariables(Pin, Isa),
    /// Counts only the variants of the widest instruction set that the call has, up to this one.
    AtWidest(Isa, u32),
}

#[derive(Default)]
struct Seen {
    runs: Vec<Run>,
    /// The most that any call had for exactly the instruction set that was ordered.
    most_variants: u32,
}

pub(crate) static WATCHING: Scopes = Scopes::new();

thread_local! {
    static ORDER: Cell<Option<Order>> = const { Cell::new(None) };
    static SEEN: RefCell<Seen> = RefCell::default();
}

fn watch<R>(order: Order, work: impl FnOnce() -> R) -> (R, Seen) {
    /// Puts back what an enclosing watch had seen.
    struct Outer(Seen);
    impl Drop for Outer {
        fn drop(&mut self) {
            let inner = SEEN.replace(std::mem::take(&mut self.0));
            inner.runs.iter().for_each(|run| eprintln!("xlang: before the panic: {run}"));
        }
    }
    let _scope = WATCHING.open();
    let _outer = Outer(SEEN.take());
    (with_value(&ORDER, Some(order), work), SEEN.take())
}

/// Whether any thread needs to see every call.
pub(crate) fn is_watching() -> bool {
    WATCHING.any()
}

fn order() -> Option<Order> {
    is_watching().then(|| ORDER.get()).flatten()
}

fn note(decision: &Decision, variant: Result<(&'static str, Isa), &'static str>) {
    let run = Run { kernel: decision.kernel.to_string(), variant };
    SEEN.with_borrow_mut(|seen| {
        if !seen.runs.contains(&run) {
            seen.runs.push(run);
        }
    });
}

pub(crate) fn note_refusal(decision: &Decision) {
    if let (Some(_), Basis::Fallback(reason)) = (order(), decision.basis) {
        note(decision, Err(reason));
    }
}

/// Makes the call, if this thread has pinned it.
pub(crate) fn intercept(call: &Call, settings: Settings) -> Option<bool> {
    let (choice, basis) = match order()? {
        Order::AsVariables(pin, isa) => tuner::pinned(pin, Candidates::new(call, isa).variants()),
        Order::AtWidest(isa, number) => {
            let variants = Candidates::new(call, isa).variants();
            let isa_of = |choice: usize| call.kernel.variants[choice].isa;
            let widest = variants.clone().map(isa_of).max();
            let variants = variants.filter(|&choice| Some(isa_of(choice)) == widest);
            let count = if widest == Some(isa) { variants.clone().count() as u32 } else { 0 };
            SEEN.with_borrow_mut(|seen| seen.most_variants = seen.most_variants.max(count));
            tuner::pinned(Pin::Variant(number), variants)
        }
    };
    let decision = Decision::new(call, choice, basis);
    settings.announce(&decision);
    let ran = call.run(choice);
    let reason = match decision.basis {
        Basis::Fallback(reason) => reason,
        _ if choice == ORIGINAL => "pinned",
        _ => "the variant declined the data",
    };
    note(&decision, decision.variant.filter(|_| ran).ok_or(reason));
    Some(ran)
}
