//! Adds threaded variants to a portfolio.
//!
//! They are the plans that suit large sizes best, with their outermost parallel loops marked
//! (`choose`). A nest that has none is tiled and run in `wavefront`s. `cost` says what threads gain.

mod choose;
mod cost;
mod wavefront;

pub use cost::add_pool_size;

use super::choice::Draft;
use super::{Plan, Planner};
use crate::ir::{Nest, loops};
use crate::schedule::{Directive, Schedule, Start};

/// How many of the serial plans are given threads, and the most threaded plans in all.
const BASES: usize = 2;
const MOST: usize = 4;
/// By the model, threads must cut the time of a large call to this share to be worth a variant.
const WORTHWHILE: f32 = 0.8;
/// If they cannot cut it to this, other shapes of the nest are tried too.
const GOOD: f32 = 0.3;

impl Planner<'_> {
    /// The plans of [`Planner::complete`], after some threaded ones if the user allows or asks for
    /// threads. The serial plans are those that the nest would have without.
    pub fn complete_with_threads(&self, start: &Start, count: usize) -> Vec<Plan> {
        let (asked, rest): (Vec<_>, Vec<_>) =
            start.scheduled.schedule.0.iter().cloned().partition(Directive::is_parallel);
        if asked.is_empty() && !cost::may_be_large(&start.tree) {
            return self.complete(start, count);
        }
        let serial_start = (!asked.is_empty()).then(|| self.scheduler.start(rest)).flatten();
        let serial = self.complete(serial_start.as_ref().unwrap_or(start), count);
        let mut bases: Vec<_> = serial.iter().collect();
        bases.sort_by(|a, b| a.at_large.total_cmp(&b.at_large));

        let mut plans = if asked.is_empty() {
            // The nest as written is among them where the model cannot judge it.
            let unpriced = bases.iter().skip(BASES).filter(|base| base.at_large.is_infinite());
            self.find_threads(
                start,
                &bases.iter().take(BASES).chain(unpriced).copied().collect::<Vec<_>>(),
            )
        } else {
            bases.iter().filter_map(|base| self.extended(base, &asked)).collect()
        };
        if !asked.is_empty() && plans.is_empty() {
            plans = self.complete(start, count.min(BASES));
        } else if !asked.is_empty() && start.is_wanted_among(count) {
            plans.insert(0, self.as_given(start.scheduled.clone()));
        }
        plans.truncate((count / 2 + 1).min(MOST));
        plans.extend(serial);
        plans
    }

    /// The threaded plans that are worth compiling, the most useful first.
    fn find_threads(&self, start: &Start, bases: &[&Plan]) -> Vec<Plan> {
        // Each with its rank among those of its kind, and the share of the time that it leaves.
        let mut found: Vec<(usize, f32, Plan)> = Vec::new();
        let mut add = |plans: Vec<Plan>| {
            let mut rated: Vec<_> = plans
                .into_iter()
                .map(|plan| (cost::share_left(&plan.scheduled.nest), plan))
                .collect();
            rated.retain(|(left, _)| *left < WORTHWHILE);
            rated.sort_by(|a, b| a.0.total_cmp(&b.0));
            found.extend(
                rated.into_iter().enumerate().map(|(rank, (left, plan))| (rank, left, plan)),
            );
            found.iter().any(|(_, left, _)| *left < GOOD)
        };
        let mut is_served = false;
        for base in bases {
            let Some(draft) = self.draft(base.scheduled.schedule.0.clone()) else { continue };
            let (marked, known) = (choose::markings(&draft, self.legality), draft.directives.len());
            is_served = add(marked
                .iter()
                .filter_map(|one| self.extended(base, &one.directives[known..]))
                .collect());
        }
        let directives = start.scheduled.schedule.0.clone();
        let source = Draft { directives, tree: start.tree.clone(), isa: self.isa };
        // The serial plans may have fused or blocked a parallel loop away.
        for draft in [Some(source.clone()), self.split_apart(&source)].into_iter().flatten() {
            if !is_served {
                let outermost = choose::markings(&draft, self.legality).into_iter().take(1);
                let plans = outermost.filter_map(|draft| self.completed(draft, |_| true));
                // What is left of the nest may have paid for the change.
                is_served = add(plans
                    .filter(|plan| cost::share_left(&plan.scheduled.nest) < GOOD)
                    .collect());
            }
        }
        if !is_served {
            // Lanes or copies across tiles would leave fewer of them to the threads.
            let keeps_tiles_apart = |tree: &Nest| {
                loops(&tree.body)
                    .iter()
                    .all(|found| found.item.form.parallel.is_none() || found.item.form.block() == 1)
            };
            let wavefronts = wavefront::wavefronts(&source, self.legality).into_iter();
            add(wavefronts.filter_map(|draft| self.completed(draft, keeps_tiles_apart)).collect());
        }
        found.sort_by_key(|&(rank, left, _)| (left >= GOOD, rank));
        found.into_iter().map(|(.., plan)| plan).collect()
    }

    /// The best completion of a threaded draft that `suits`, or else the draft as it is.
    fn completed(&self, draft: Draft, suits: impl Fn(&Nest) -> bool) -> Option<Plan> {
        let start = self.scheduler.start(draft.directives)?;
        if cost::share_left(&start.scheduled.nest) >= WORTHWHILE {
            return None;
        }
        let mut plans = self.complete(&start, BASES);
        plans.retain(|plan| suits(&plan.scheduled.nest));
        let best = plans.into_iter().min_by(|a, b| a.at_large.total_cmp(&b.at_large));
        Some(best.unwrap_or_else(|| self.as_given(start.scheduled)))
    }

    /// The draft after the fission of its outermost loops, if that is legal.
    fn split_apart(&self, source: &Draft) -> Option<Draft> {
        let mut draft = source.clone();
        for outermost in loops(&source.tree.body).iter().filter(|found| found.loops.is_empty()) {
            draft.push(Directive::Fission(draft.name(outermost.item.id)))?;
        }
        let has_changed = draft.tree.body.len() > source.tree.body.len();
        (has_changed && self.legality.check(&draft.tree).is_ok()).then_some(draft)
    }

    fn draft(&self, directives: Vec<Directive>) -> Option<Draft> {
        let tree = self.scheduler.tree_after(&directives)?;
        Some(Draft { directives, tree, isa: self.isa })
    }

    /// A serial plan with more directives, if that is legal.
    fn extended(&self, base: &Plan, more: &[Directive]) -> Option<Plan> {
        let scheduled =
            self.scheduler.run(&Schedule([&base.scheduled.schedule.0, more].concat()))?;
        Some(Plan { scheduled, cost: base.cost.clone(), at_large: base.at_large })
    }
}
