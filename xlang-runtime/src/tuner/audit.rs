//! Checks a narrow winner against the caller's own loop, on a few real calls.
//!
//! A race can time only a copy of that loop, which may be the slower of the two. So the tuner starts a
//! stopwatch and leaves the call to the caller, whose [`Watch`] stops it. Noise and cold caches only add
//! time, so they favour the winner.

use super::clock::Stopwatch;
use super::registry::{Epoch, Link};
use super::{Claim, Phase, Shape, settings_for};
use crate::decision::Basis;
use crate::dispatch::{Call, Candidates, Kernel, Key, ORIGINAL};
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::atomic::Ordering::Relaxed;

/// A winner that is this many times as fast as the copy is not in doubt.
const CLEAR_GAIN: f64 = 4.0;
/// One call of fewer nanoseconds cannot be timed.
const SHORTEST: f64 = 30.0;
/// The most calls that an audit takes.
const CALLS: u8 = 6;
/// Where other data may mean less work, the caller's loop must win so many of them.
const WINS: u16 = 4;
/// The caller's loop wins below the winner's time by this factor, less a coarse clock's tick.
const TIE: (f64, f64) = (0.97, -10.0);
/// One call ends the audit if it trails by this factor and so many nanoseconds more.
const HOPELESS: (f64, f64) = (1.15, 2e4);

/// A call's data, beside that on which the winner was timed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Data {
    Same,
    Other,
}

struct Audit {
    kernel: &'static Kernel,
    key: Key,
    parameters: Vec<i64>,
    data: Data,
    epoch: Epoch,
    stopwatch: Stopwatch,
}

thread_local! {
    /// Without a destructor, a real-time thread can look here and not allocate.
    static OPEN: Cell<Option<ManuallyDrop<Audit>>> = const { Cell::new(None) };
}

/// Lives while the caller's own loop runs.
pub struct Watch(&'static Link);

impl Link {
    #[inline]
    pub fn watch(&'static self) -> Watch {
        Watch(self)
    }
}

impl Drop for Watch {
    #[inline]
    fn drop(&mut self) {
        if self.0.audits.load(Relaxed) != 0 {
            finish(self.0);
        }
    }
}

#[cold]
fn finish(link: &Link) {
    match OPEN.take() {
        Some(audit) if std::ptr::eq(audit.kernel.link, link) => {
            let nanoseconds = audit.stopwatch.nanoseconds();
            let audit = ManuallyDrop::into_inner(audit);
            if !std::thread::panicking() {
                audit.judge(nanoseconds);
            }
        }
        other => OPEN.set(other),
    }
}

impl Drop for Audit {
    fn drop(&mut self) {
        self.kernel.link.audits.fetch_sub(1, Relaxed);
    }
}

impl Audit {
    fn judge(&self, nanoseconds: f64) {
        let Audit { kernel, key, ref parameters, epoch, .. } = *self;
        let call = &Call { kernel, key, parameters, operands: &[], invoke: &|_, _, _| false };
        let ((entry, known), settings) = (kernel.find(key), settings_for(kernel));
        let claim = Claim::take(entry).filter(|claim| claim.leaves == Phase::Audited);
        let Some(claim) = claim.filter(|_| known.is_some() && entry.choice(key) == known) else {
            return;
        };
        let pace = f32::from_bits(u32::from(entry.pace.load(Relaxed)) << 15);
        let limit = |(factor, more)| f64::from(pace * call.cycles(ORIGINAL)) * factor + more;
        if nanoseconds > limit(HOPELESS) {
            entry.attempts.store(0, Relaxed);
        } else if nanoseconds < limit(TIE) {
            let is_decisive = self.data == Data::Same || !kernel.data_dependent;
            if is_decisive || entry.calls.fetch_add(1, Relaxed) + 1 >= WINS {
                let candidates = Candidates::new(call, settings.isa);
                let basis = Basis::Tuned { nanoseconds, original: Some(nanoseconds) };
                Shape { call, candidates, entry, settings, epoch }.crown(claim, ORIGINAL, basis);
            }
        }
    }
}

impl Shape<'_> {
    /// The phase that follows a race. The claim is held.
    pub(super) fn prepare_audit(&self, winner: usize, basis: Basis) -> Phase {
        let Basis::Tuned { nanoseconds, original: Some(copy) } = basis else {
            return Phase::Settled;
        };
        if winner == ORIGINAL || nanoseconds < SHORTEST || copy > CLEAR_GAIN * nanoseconds {
            return Phase::Settled;
        }
        let pace = nanoseconds as f32 / self.call.cycles(ORIGINAL);
        self.entry.pace.store((pace.to_bits() >> 15) as u16, Relaxed);
        self.entry.attempts.store(CALLS, Relaxed);
        self.entry.calls.store(0, Relaxed);
        Phase::Audited
    }

    /// Makes a call of a shape whose winner may be under audit.
    pub(super) fn audit(&self, winner: usize, data: Data) -> bool {
        let (entry, &Call { kernel, key, parameters, .. }) = (self.entry, self.call);
        let is_open =
            |claim: &Claim| claim.leaves == Phase::Audited && entry.choice(key) == Some(winner);
        let Some(mut claim) = Claim::take(entry).filter(is_open) else {
            return self.call.run(winner);
        };
        let Some(left) = entry.attempts.load(Relaxed).checked_sub(1) else {
            claim.leaves = Phase::Settled;
            self.remember(winner, Phase::Settled);
            drop(claim);
            return self.call.run(winner);
        };
        entry.attempts.store(left, Relaxed);
        drop((claim, OPEN.take().map(ManuallyDrop::into_inner)));
        kernel.link.audits.fetch_add(1, Relaxed);
        let (parameters, epoch, stopwatch) = (parameters.to_vec(), self.epoch, Stopwatch::start());
        let audit = Audit { kernel, key, parameters, data, epoch, stopwatch };
        OPEN.set(Some(ManuallyDrop::new(audit)));
        false
    }
}
