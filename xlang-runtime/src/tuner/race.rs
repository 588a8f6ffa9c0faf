//! Finds the fastest candidate from noisy times. It says what to time next, and runs nothing itself.
//!
//! Candidates take turns, so that drift hits all alike. Noise only ever adds time, so each is judged
//! by its least time, and the margin by which it may trail narrows as its samples grow.

use crate::decision::Basis;
use crate::dispatch::{Candidates, ORIGINAL};

/// The clock rate that turns the model's cycles into rough times.
pub const CYCLES_PER_NANOSECOND: f64 = 3.0;

/// How thorough a race is.
#[derive(Clone, Copy)]
pub struct Effort {
    pub rounds: u32,
    /// A call that the model expects to take longer, in nanoseconds, is made only if it could win.
    pub affordable: f64,
    /// The incumbent stays unless it is slower than the best by more than this factor.
    pub tie: f64,
}

struct Runner {
    choice: usize,
    /// Nanoseconds for a call, by the model.
    expected: f64,
    least: f64,
    samples: u32,
    running: bool,
}

pub struct Race {
    /// The incumbent, the loop as written, and then the others, the model's favourites first.
    runners: Vec<Runner>,
    turn: usize,
    round: u32,
    effort: Effort,
}

/// A race's result.
pub struct Winner {
    pub choice: usize,
    pub basis: Basis,
}

impl Race {
    pub fn new(candidates: Candidates, incumbent: usize, effort: Effort) -> Race {
        let choices =
            candidates.variants().chain(candidates.contains(ORIGINAL).then_some(ORIGINAL));
        let priced = choices.map(|choice| (choice, candidates.call.cycles(choice)));
        // The highest price rules out threads for a call that is too small for them.
        let open = priced.filter(|&(choice, cycles)| {
            cycles < f32::MAX || [incumbent, ORIGINAL].contains(&choice)
        });
        let times =
            open.map(|(choice, cycles)| (choice, f64::from(cycles) / CYCLES_PER_NANOSECOND));
        Race::between(times.collect(), incumbent, effort)
    }

    /// `expected` holds each choice with the model's time for it.
    fn between(expected: Vec<(usize, f64)>, incumbent: usize, effort: Effort) -> Race {
        let mut runners: Vec<Runner> = Vec::new();
        let rank = |choice, time| (choice != incumbent, choice != ORIGINAL, time);
        for (choice, expected) in expected {
            let place =
                runners.partition_point(|r| rank(r.choice, r.expected) <= rank(choice, expected));
            let least = f64::INFINITY;
            runners.insert(place, Runner { choice, expected, least, samples: 0, running: true });
        }
        Race { runners, turn: 0, round: 0, effort }
    }

    /// The choice to time next, or `None` once the race is decided.
    pub fn next(&mut self) -> Option<usize> {
        loop {
            if self.turn == self.runners.len() {
                self.turn = 0;
                self.round += 1;
                self.drop_losers();
            }
            let running = self.runners.iter().filter(|runner| runner.running).count();
            if self.round >= self.effort.rounds || running == 0 || (running == 1 && self.round > 0)
            {
                return None;
            }
            if self.is_hopeless(&self.runners[self.turn]) {
                self.runners[self.turn].running = false;
            }
            if self.runners[self.turn].running {
                return Some(self.runners[self.turn].choice);
            }
            self.turn += 1;
        }
    }

    /// The time of one call of the choice that [`Race::next`] gave, or `None` if it declined to run.
    pub fn record(&mut self, nanoseconds: Option<f64>) {
        let runner = &mut self.runners[self.turn];
        runner.least = nanoseconds.map_or(f64::INFINITY, |time| runner.least.min(time));
        runner.running = nanoseconds.is_some();
        runner.samples += 1;
        self.turn += 1;
    }

    /// The least time so far of the choice that [`Race::next`] gave.
    pub fn time_of_next(&self) -> Option<f64> {
        Some(self.runners[self.turn].least).filter(|least| least.is_finite())
    }

    /// How many times every remaining candidate has been timed.
    pub fn rounds(&self) -> u32 {
        self.round
    }

    /// The best so far, if anything has run.
    pub fn winner(&self) -> Option<Winner> {
        self.scaled_winner(1.0)
    }

    /// The same, with its times for a call of `scale` times the size.
    pub fn scaled_winner(&self, scale: f64) -> Option<Winner> {
        let bar = self.leading_time() * self.effort.tie;
        let incumbent = self.runners.first().filter(|runner| runner.least <= bar);
        let best = incumbent.or(self.runners.iter().min_by(|a, b| a.least.total_cmp(&b.least)));
        let best = best.filter(|runner| runner.least.is_finite())?;
        let original = self.original_time().map(|time| time * scale);
        let basis = Basis::Tuned { nanoseconds: best.least * scale, original };
        Some(Winner { choice: best.choice, basis })
    }

    fn leading_time(&self) -> f64 {
        self.runners.iter().map(|runner| runner.least).fold(f64::INFINITY, f64::min)
    }

    fn original_time(&self) -> Option<f64> {
        let original = self.runners.iter().find(|runner| runner.choice == ORIGINAL)?;
        original.least.is_finite().then_some(original.least)
    }

    /// Whether a candidate would cost too much to time, for the chance that it has.
    fn is_hopeless(&self, runner: &Runner) -> bool {
        let (incumbent, lead) = (&self.runners[0], self.leading_time());
        if !lead.is_finite() || runner.least <= lead {
            return false;
        }
        let ratio = runner.expected / incumbent.expected;
        if runner.samples > 0 {
            // One slow sample is believed if the model foresaw it.
            return runner.expected > self.effort.affordable
                && ratio > 2.0
                && runner.least > 2.0 * lead;
        }
        let scaled = ratio * incumbent.least;
        let loses_to_original = self.original_time().is_some_and(|time| scaled > time + 1e6);
        let far_behind = runner.expected > 3.0 * lead.max(incumbent.expected);
        // The model may be wrong about the loop as written, which must never be the faster way.
        let affordable =
            self.effort.affordable.max(if runner.choice == ORIGINAL { 5e6 } else { 0.0 });
        runner.expected > affordable && (far_behind || loses_to_original)
    }

    fn drop_losers(&mut self) {
        let lead = self.leading_time();
        // A spike is small beside a long call, and each sample of one is dear.
        let long = lead > 1e6;
        for runner in &mut self.runners {
            let margin = match runner.samples {
                10.. => 1.04,
                6.. => 1.10,
                4.. => 1.25,
                2.. if long => 1.3,
                1.. if long => 3.0,
                _ => f64::INFINITY,
            };
            runner.running &= runner.samples == 0 || runner.least.is_finite();
            runner.running &= margin == f64::INFINITY || runner.least <= margin * lead;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EFFORT: Effort = Effort { rounds: 16, affordable: 5e4, tie: 1.02 };

    /// The winner, and every choice that was timed. `times` holds the model's and the true time.
    fn race(times: &[(f64, f64)], incumbent: usize) -> (usize, Vec<usize>) {
        let expected = times.iter().map(|&(model, _)| model).enumerate().collect();
        let mut race = Race::between(expected, incumbent, EFFORT);
        let mut timed = Vec::new();
        while let Some(choice) = race.next() {
            timed.push(choice);
            race.record(Some(times[choice].1));
        }
        (race.winner().unwrap().choice, timed)
    }

    #[test]
    fn a_tie_goes_to_the_incumbent() {
        assert_eq!(race(&[(900.0, 900.0), (10.0, 100.0), (20.0, 101.0)], 2).0, 2);
        assert_eq!(race(&[(900.0, 900.0), (10.0, 100.0), (20.0, 104.0)], 2).0, 1);
    }

    #[test]
    fn the_loop_as_written_can_win_against_the_model() {
        assert_eq!(race(&[(900.0, 50.0), (10.0, 100.0)], 1).0, ORIGINAL);
        assert_eq!(race(&[(9e8, 5e8), (1e7, 9e8)], 1).0, ORIGINAL);
    }

    #[test]
    fn losers_leave_early() {
        let (_, timed) = race(&[(900.0, 900.0), (10.0, 100.0), (20.0, 101.0)], 1);
        let count = |choice| timed.iter().filter(|&&other| other == choice).count();
        assert_eq!([0, 1, 2].map(count), [4, 16, 16]);
    }

    #[test]
    fn long_calls_are_not_spent_on_hopeless_candidates() {
        let (winner, timed) = race(&[(3e8, 3e8), (1e7, 1e7), (2e7, 8e6), (9e7, 9e7)], 1);
        assert_eq!(winner, 2);
        assert!(!timed.contains(&ORIGINAL) && !timed.contains(&3), "{timed:?}");
        // Choice 2 is expected to be slower than the loop as written turned out to be.
        let (_, timed) = race(&[(2e7, 1.1e7), (1e7, 1e7), (2e7, 2e7)], 1);
        assert!(timed.contains(&ORIGINAL) && !timed.contains(&2), "{timed:?}");
    }
}
