//! Tunes on copies of what a call writes, so that candidates can be run again and again.

use super::clock::Stopwatch;
use super::race::{Effort, Race, Winner};
use super::scratch::{Scratch, Which};
use crate::dispatch::{Call, Candidates};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How much a rehearsal may spend. Times are in nanoseconds.
pub struct Budget {
    effort: Effort,
    /// Calls are timed in batches that last about this long.
    batch: f64,
    /// Each pair is a time after which the race ends, and the rounds that it must have had by then.
    deadlines: &'static [(f64, u32)],
    /// With fewer rounds than this, there is no result.
    least_rounds: u32,
    /// The most that is copied.
    bytes: usize,
}

/// Fits within the two milliseconds that tuning may add to a call.
pub const UNNOTICED: Budget = Budget {
    effort: Effort { rounds: 20, affordable: 2e4, tie: 1.015 },
    batch: 3e3,
    deadlines: &[(1.2e6, 0)],
    least_rounds: 3,
    bytes: 128 << 10,
};

/// For `warm_up` and `XLANG_TUNE=eager`.
pub const THOROUGH: Budget = Budget {
    effort: Effort { rounds: 48, affordable: 2e8, tie: 1.005 },
    batch: 15e3,
    deadlines: &[(1e8, 6), (5e8, 3), (3e9, 1)],
    least_rounds: 1,
    bytes: 256 << 20,
};

/// Copies of a call's data, and the means to time candidates on them.
pub struct Rehearsal<'a> {
    candidates: Candidates<'a>,
    call: &'a Call<'a>,
    budget: &'static Budget,
    scratch: Scratch,
    /// How many calls may follow one another before the data must be restored.
    pub streak: u32,
}

impl<'a> Rehearsal<'a> {
    /// `None` if what the call writes is too large to copy.
    pub fn new(candidates: Candidates<'a>, budget: &'static Budget) -> Option<Rehearsal<'a>> {
        let call = candidates.call;
        let scratch = Scratch::new(call, Which::Written, budget.bytes)?;
        Some(Rehearsal { candidates, call, budget, scratch, streak: 1 })
    }

    /// `None` if time ran out, the data was refused, or a function of the user's panicked.
    pub fn run(mut self, incumbent: usize) -> Option<Winner> {
        catch_unwind(AssertUnwindSafe(|| self.race(incumbent))).ok()?
    }

    fn race(&mut self, incumbent: usize) -> Option<Winner> {
        let total = Stopwatch::start();
        let repeats = self.calibrate(incumbent)?;
        let mut race = Race::new(self.candidates, incumbent, self.budget.effort);
        while let Some(choice) = race.next() {
            let spent = total.nanoseconds();
            let is_over = |&(time, rounds): &(f64, u32)| spent > time && race.rounds() >= rounds;
            if self.budget.deadlines.iter().any(is_over) {
                return race.winner().filter(|_| race.rounds() >= self.budget.least_rounds);
            }
            // A slow candidate gets a batch of the same duration, not of the same number of calls.
            let each =
                race.time_of_next().or_else(|| (repeats > 1).then(|| self.time(choice, 1))?);
            let fitting = each.map_or(1.0, |each| 4.0 * self.budget.batch / each);
            let repeats = (fitting as u32).clamp(1, repeats);
            // Real calls find their code in the caches and their branches learnt.
            if repeats > 1 {
                self.time(choice, repeats.div_ceil(4));
            }
            race.record(self.time(choice, repeats));
        }
        race.winner()
    }

    /// Finds how many calls make a batch, and how many of them may build on each other's results.
    ///
    /// Repeating an update in place can drive values to zero, through subnormals, or to infinity,
    /// where arithmetic runs at another speed. The streak stays well short of that.
    pub fn calibrate(&mut self, incumbent: usize) -> Option<u32> {
        let first = self.time(incumbent, 1)?;
        if first > 100.0 * self.budget.batch && first > 1e6 {
            return Some(1);
        }
        let extreme = self.scratch.extreme_values();
        let mut drifts = self.call.kernel.data_dependent;
        let mut repeats = 1;
        while repeats < 1 << 14 {
            let each = self.time(incumbent, repeats)?.min(self.time(incumbent, repeats)?);
            if !drifts && self.scratch.extreme_values() > extreme {
                drifts = true;
                self.streak = (repeats / 4).max(1);
            }
            if each * f64::from(repeats) >= 0.75 * self.budget.batch {
                break;
            }
            repeats *= 2;
            self.streak = if drifts { self.streak } else { repeats };
        }
        Some(repeats)
    }

    /// Nanoseconds for each of `repeats` calls, or `None` if the choice declined.
    pub fn time(&mut self, choice: usize, repeats: u32) -> Option<f64> {
        self.scratch.restore();
        let stopwatch = Stopwatch::start();
        let mut left = repeats;
        loop {
            let streak = left.min(self.streak);
            (self.call.invoke)(choice, self.scratch.operands(), streak).then_some(())?;
            left -= streak;
            if left == 0 {
                return Some(stopwatch.nanoseconds() / f64::from(repeats));
            }
            self.scratch.restore();
        }
    }
}
