//! Searches the schedules of one nest at one shape. It says what to time, and runs nothing itself.
//!
//! A candidate is a structure (`affine`), which the planner completes or a strategy fills with marks
//! (`point`). `prune` leaves out what is not worth compiling.

mod affine;
mod decoupled;
mod exhaustive;
mod point;
mod prune;
#[cfg(test)]
mod tests;

use crate::cli::{Shard, Strategy};
use crate::target::Setting;
use crate::work::Values;
use anyhow::Result;
use point::Point;
use std::collections::HashSet;
use xlang_compiler::ir::{Nest, ParamSource};
use xlang_compiler::plan::{self, Planner};
use xlang_compiler::request::{Request, Shape};
use xlang_compiler::schedule::{Directive, Schedule, Start, apply};
use xlang_compiler::target::Isa;

/// Times schedules.
pub trait Judge {
    /// The nanoseconds of each, or `None` for one that was not run.
    fn judge(&mut self, schedules: &[Schedule]) -> Result<Vec<Option<f64>>>;

    /// How many more it will time. None, once the budget is spent.
    fn room(&self) -> usize;
}

/// The legal schedules of a nest, for calls with given parameters.
pub struct Space<'a> {
    /// With the sizes that are to be constants in the code.
    setting: Setting,
    /// With all sizes, so that the planner knows them.
    sized: Setting,
    request: &'a Request,
    values: &'a Values,
    /// Tests of the data that the calls are known to pass.
    tests: Vec<Directive>,
}

/// A legal schedule whose condition holds.
#[derive(Clone)]
struct Candidate {
    schedule: Schedule,
    point: Point,
    /// By the model.
    cycles: f32,
}

impl<'a> Space<'a> {
    pub fn new(
        prepared: &Nest,
        fixed: &Shape,
        isa: Isa,
        request: &'a Request,
        values: &'a Values,
    ) -> Space<'a> {
        let given = prepared.params.iter().filter(|(_, param)| param.source == ParamSource::Given);
        let all: Shape = given.map(|(id, _)| (id, values.get(id))).collect();
        let [setting, sized] =
            [fixed, &all].map(|shape| Setting::new(prepared, shape, request.fp, isa));
        Space { setting, sized, request, values, tests: Vec::new() }
    }

    /// Adds the schedules that first test that the indices in this array do not collide.
    pub fn may_test(&mut self, array: &str) {
        self.tests.push(Directive::Distinct(array.to_owned()));
    }

    /// The tree after the directives, legal or not.
    fn tree(&self, directives: &[Directive]) -> Option<Nest> {
        let mut tree = self.setting.source.clone();
        directives.iter().try_for_each(|one| apply(&mut tree, one, self.setting.isa)).ok()?;
        Some(tree)
    }

    fn is_legal(&self, directives: &[Directive]) -> bool {
        let scheduled = self.setting.scheduler().run(&Schedule(directives.to_vec()));
        scheduled.is_some_and(|scheduled| scheduled.condition.holds(&self.values.lookup()))
    }

    /// `None` if it is illegal, or if its test at run time would never pass for these calls.
    fn candidate(&self, point: Point) -> Option<Candidate> {
        let scheduled = self.setting.scheduler().run(&point.schedule())?;
        let cycles = plan::expected_cycles(&scheduled.nest, &self.values.0);
        let holds = scheduled.condition.holds(&self.values.lookup());
        holds.then_some(Candidate { schedule: scheduled.schedule, point, cycles })
    }

    /// Up to `count` of the planner's ways to go on from `begun`, of which `kept` are the user's.
    fn complete(&self, begun: &[Directive], kept: usize, count: usize) -> Vec<Candidate> {
        let plans = |setting: &Setting| {
            let (scheduler, isa, request) = (&setting.scheduler(), setting.isa, self.request);
            let planner = Planner { legality: &setting.legality, scheduler, isa, request };
            let start = &scheduler.start(begun.to_vec())?;
            Some(match self.values.threads(&setting.source) {
                1 => planner.complete(start, count),
                _ => planner.complete_with_threads(start, count),
            })
        };
        let mut found: Vec<Candidate> = Vec::new();
        // What suits all the sizes may need more of them to be constants than are.
        for plan in [&self.sized, &self.setting].into_iter().flat_map(plans).flatten() {
            let candidate = Point::new(self, &plan.scheduled.schedule.0, kept)
                .and_then(|one| self.candidate(one));
            found.extend(
                candidate.filter(|new| found.iter().all(|old| old.schedule != new.schedule)),
            );
            if found.len() == count {
                break;
            }
        }
        found
    }
}

pub struct Options {
    pub strategy: Strategy,
    pub seed: u64,
    pub prunes: bool,
    pub shard: Shard,
}

struct Search<'a> {
    space: &'a Space<'a>,
    options: &'a Options,
    judge: &'a mut dyn Judge,
    random: fastrand::Rng,
    offered: HashSet<Schedule>,
    /// The fastest first.
    timed: Vec<(f64, Candidate)>,
}

/// Offers schedules to the judge until it has no room or the strategy has no more.
pub fn search(space: &Space, options: &Options, judge: &mut dyn Judge) -> Result<()> {
    let scheduler = space.setting.scheduler();
    let starts = space.request.space.expand(&scheduler);
    let random = fastrand::Rng::with_seed(options.seed);
    let mut search =
        Search { space, options, judge, random, offered: HashSet::new(), timed: Vec::new() };
    let is_exact = space.request.space.is_exact();
    if !is_exact && starts.iter().all(|start| start.innermost.is_empty()) {
        let mut starts: Vec<_> =
            starts.into_iter().map(|start| start.scheduled.schedule.0).collect();
        let untested =
            starts.iter().filter(|start| space.tests.iter().any(|test| !start.contains(test)));
        starts.extend(untested.map(|start| [&space.tests[..], start].concat()).collect::<Vec<_>>());
        return match options.strategy {
            Strategy::Decoupled => search.decoupled(&starts),
            Strategy::Exhaustive => search.exhaustive(&starts),
        };
    }
    // The user has listed the schedules, or their factors.
    for Start { scheduled, innermost, .. } in starts {
        let begun = &scheduled.schedule.0;
        let plans = space.complete(begun, begun.len(), if is_exact { 0 } else { decoupled::SEEDS });
        let mut finished: Vec<_> =
            plans.iter().filter_map(|one| scheduler.run(&one.schedule)).collect();
        if is_exact {
            finished = vec![scheduled];
        }
        if !innermost.is_empty() {
            let each = |one| innermost.iter().map(move |&by| (one, by));
            let pairs = finished.iter().flat_map(each);
            finished = pairs.filter_map(|(one, by)| scheduler.unroll_innermost(one, by)).collect();
        }
        finished.retain(|one| {
            one.condition.holds(&space.values.lookup())
                && options.shard.owns(&one.schedule.to_string())
        });
        search.judge.judge(&finished.into_iter().map(|one| one.schedule).collect::<Vec<_>>())?;
    }
    Ok(())
}

impl Search<'_> {
    fn is_over(&self) -> bool {
        self.judge.room() == 0
    }

    fn owns(&self, candidate: &Candidate) -> bool {
        self.options.shard.owns(&candidate.schedule.to_string())
    }

    /// Times the first `most` that are new.
    fn offer(
        &mut self,
        candidates: impl IntoIterator<Item = Candidate>,
        most: usize,
    ) -> Result<()> {
        let new = candidates.into_iter().filter(|one| self.offered.insert(one.schedule.clone()));
        let new: Vec<_> = new.take(most).collect();
        let schedules: Vec<_> = new.iter().map(|one| one.schedule.clone()).collect();
        let times = self.judge.judge(&schedules)?;
        self.timed.extend(times.into_iter().zip(new).filter_map(|(time, one)| Some((time?, one))));
        self.timed.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(())
    }

    /// The model's favourites first. The seed decides between those that it can hardly tell apart.
    fn rank<T>(&mut self, items: Vec<T>, cycles: impl Fn(&T) -> f32) -> Vec<T> {
        let blur = |item: T| (cycles(&item) * (1.0 + 0.05 * self.random.f32()), item);
        let mut priced: Vec<_> = items.into_iter().map(blur).collect();
        priced.sort_by(|a, b| a.0.total_cmp(&b.0));
        priced.into_iter().map(|(_, item)| item).collect()
    }
}
