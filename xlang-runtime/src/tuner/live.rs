//! Tunes through the caller's real calls, one candidate each. No work is done twice.

use super::clock::Stopwatch;
use super::race::{Effort, Race, Winner};
use crate::dispatch::{Candidates, Key};
use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

const EFFORT: Effort = Effort { rounds: 12, affordable: 1e5, tie: 1.02 };

/// Beyond this many, the race that has waited longest for a call starts over.
const MOST_RACES: usize = 256;

struct Trial {
    /// The kernel's address, and the key.
    owner: (usize, Key),
    race: Race,
    /// Calls of one key differ in size. Their times are scaled to the first, whose cost this is.
    first_cost: f64,
}

/// Locked only to take a trial out or to put it back, never while a kernel runs.
fn trials() -> MutexGuard<'static, VecDeque<Trial>> {
    static TRIALS: Mutex<VecDeque<Trial>> = Mutex::new(VecDeque::new());
    TRIALS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn abandon_all() {
    trials().clear();
}

/// Makes the call with the next candidate. Tells whether it ran, and the winner if there now is one.
pub fn step(candidates: Candidates, incumbent: usize) -> (bool, Option<Winner>) {
    let call = candidates.call;
    let cost = f64::from(call.cycles(incumbent));
    let owner = (std::ptr::from_ref(call.kernel).addr(), call.key);
    let earlier = {
        let mut trials = trials();
        trials.iter().rposition(|trial| trial.owner == owner).and_then(|at| trials.remove(at))
    };
    let mut trial = earlier.unwrap_or_else(|| Trial {
        owner,
        race: Race::new(candidates, incumbent, EFFORT),
        first_cost: cost,
    });
    // The settings may have changed since the race began.
    let Some(choice) = trial.race.next().filter(|&choice| candidates.contains(choice)) else {
        return (call.run(incumbent), None);
    };

    let stopwatch = Stopwatch::start();
    let ran = (call.invoke)(choice, call.operands, 1);
    // A call that is declined for its data says nothing about the candidate.
    if ran || !call.kernel.data_dependent {
        trial.race.record(ran.then(|| stopwatch.nanoseconds() * trial.first_cost / cost));
    }
    if trial.race.next().is_none() {
        return (ran, trial.race.scaled_winner(cost / trial.first_cost));
    }
    let mut trials = trials();
    if trials.len() == MOST_RACES {
        trials.pop_front();
    }
    trials.push_back(trial);
    (ran, None)
}
