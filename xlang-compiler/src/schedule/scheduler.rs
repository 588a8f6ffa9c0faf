//! Carrying out whole schedules on one nest, and keeping those that are legal.

use super::apply::{self, ApplyError, apply, max_trips, verify};
use super::space::{Asked, Candidate};
use super::{Directive, LoopName, Schedule, Space};
use crate::analysis::{Condition, Legality, Mismatch, Violation};
use crate::ir::{Nest, Node, Unroll, loops};
use crate::target::Isa;

/// A nest after a legal schedule.
#[derive(Clone, Debug)]
pub struct Scheduled {
    pub schedule: Schedule,
    pub nest: Nest,
    /// Where it computes what the source does.
    pub condition: Condition,
}

/// A legal point of a [`Space`]: a variant, or where the planner starts from.
#[derive(Clone, Debug)]
pub struct Start {
    pub scheduled: Scheduled,
    /// The tree that further directives apply to: as scheduled, but with no index set split.
    pub tree: Nest,
    /// Unless this is empty, each finished variant is wanted once for each of these, through
    /// [`Scheduler::unroll_innermost`].
    pub innermost: Vec<Unroll>,
    /// Whether the user has written it out in `schedule`, so that it may be a pasted winner.
    is_written_out: bool,
}

impl Start {
    /// Whether it is itself to be one of its `count` completions.
    pub fn is_wanted_among(&self, count: usize) -> bool {
        let has_lanes = |directive: &Directive| matches!(directive, Directive::Vectorize { .. });
        self.is_written_out && (count > 1 || self.scheduled.schedule.0.iter().any(has_lanes))
    }
}

/// Why a schedule gives no variant.
pub(super) enum Refusal {
    /// The directive at this index does not fit the tree.
    Directive(usize, ApplyError),
    /// The finished tree cannot be compiled.
    Tree(ApplyError),
    /// The rule at this index drops or repeats work.
    Work(usize, Mismatch),
    Order(Violation),
}

pub struct Scheduler<'a> {
    pub(super) source: &'a Nest,
    legality: &'a Legality,
    isa: Isa,
}

impl<'a> Scheduler<'a> {
    /// `legality` is that of `source`.
    pub fn new(source: &'a Nest, legality: &'a Legality, isa: Isa) -> Scheduler<'a> {
        Scheduler { source, legality, isa }
    }

    /// The nest after the schedule, if that is legal. Only the finished tree has to be.
    pub fn run(&self, schedule: &Schedule) -> Option<Scheduled> {
        self.attempt(&schedule.0).ok()
    }

    /// Where the planner may go on from, after these directives.
    pub fn start(&self, directives: Vec<Directive>) -> Option<Start> {
        let tree = self.tree_after(&directives)?;
        let scheduled = self.check(&directives, tree.clone()).ok()?;
        Some(Start { scheduled, tree, innermost: Vec::new(), is_written_out: false })
    }

    /// The tree that further directives would apply to, legal or not.
    pub fn tree_after(&self, directives: &[Directive]) -> Option<Nest> {
        self.rewrite(directives).ok()
    }

    /// The same variant with each innermost loop unrolled as given, and in no other way. A full
    /// unrolling passes over loops whose trip count is not constant.
    pub fn unroll_innermost(&self, variant: &Scheduled, by: Unroll) -> Option<Scheduled> {
        self.attempt(&self.with_innermost(&variant.schedule.0, by).ok()?).ok()
    }

    pub(super) fn with_innermost(
        &self,
        directives: &[Directive],
        by: Unroll,
    ) -> Result<Vec<Directive>, Refusal> {
        let tree = self.rewrite(directives)?;
        let mut innermost = loops(&tree.body);
        innermost.retain(|found| found.item.body.iter().all(|node| matches!(node, Node::Stmt(_))));
        // A name that also means an outer loop stays, and the two factors multiply.
        let is_replaced = |directive: &Directive| {
            let Directive::Unroll(name, _) = directive else { return false };
            name.matches(&tree).iter().all(|&id| innermost.iter().any(|found| found.item.id == id))
        };
        let kept = directives.iter().filter(|directive| !is_replaced(directive)).cloned();
        let fitting =
            innermost.iter().filter(|found| by != Unroll::Full || max_trips(found.item).is_some());
        let added = fitting.map(|found| Directive::Unroll(LoopName::of(&tree, found.item.id), by));
        Ok(kept.chain(added).collect())
    }

    pub(super) fn rewrite(&self, directives: &[Directive]) -> Result<Nest, Refusal> {
        let mut tree = self.source.clone();
        for (index, directive) in directives.iter().enumerate() {
            apply(&mut tree, directive, self.isa)
                .map_err(|error| Refusal::Directive(index, error))?;
            if !directive.rules().is_empty() {
                self.legality
                    .runs_once(&tree)
                    .map_err(|mismatch| Refusal::Work(index, mismatch))?;
            }
        }
        Ok(tree)
    }

    pub(super) fn attempt(&self, directives: &[Directive]) -> Result<Scheduled, Refusal> {
        self.check(directives, self.rewrite(directives)?)
    }

    fn check(&self, directives: &[Directive], tree: Nest) -> Result<Scheduled, Refusal> {
        verify(&tree).map_err(Refusal::Tree)?;
        let stretches = |d: &Directive| {
            matches!(d, Directive::Skew { .. } | Directive::Split { .. }) || !d.rules().is_empty()
        };
        if directives.iter().any(stretches) {
            apply::require_headroom(self.source, &tree).map_err(Refusal::Tree)?;
        }
        let fit = apply::new_products_fit(self.source, &tree);
        let (mut nest, independent) = self.legality.legalize(tree).map_err(Refusal::Order)?;
        if directives.iter().any(Directive::is_parallel) {
            self.legality.mark_regions(&mut nest);
        }
        let condition =
            Condition::all(fit.into_iter().chain([independent, apply::tables_fit(&nest)]));
        Ok(Scheduled { schedule: Schedule(directives.to_vec()), nest, condition })
    }

    /// The candidate's directives but for those that unroll fully what has no constant trip count,
    /// and the tree after them. Such a directive is meant for the specialised shapes.
    fn fitting(&self, candidate: &Candidate) -> Option<(Vec<Directive>, Nest)> {
        let mut directives = candidate.directives();
        loop {
            match self.rewrite(&directives) {
                Ok(tree) => return Some((directives, tree)),
                Err(Refusal::Directive(at, ApplyError::VariableTripCount(_))) => {
                    directives.remove(at)
                }
                Err(_) => return None,
            };
        }
    }
}

impl Space {
    /// The points of the space that are legal for the scheduler's nest and instruction set.
    pub fn expand(&self, scheduler: &Scheduler) -> Vec<Start> {
        let mut starts: Vec<Start> = Vec::new();
        for candidate in &self.candidates {
            let Some((directives, tree)) = scheduler.fitting(candidate) else { continue };
            let innermost = candidate.innermost.as_ref().map(|step| step.action);
            if let Some(same) = starts.iter_mut().find(|old| old.scheduled.schedule.0 == directives)
            {
                same.innermost.extend(innermost.filter(|by| !same.innermost.contains(by)));
            } else if let Ok(scheduled) = scheduler.check(&directives, tree.clone()) {
                let is_written_out = self.asked == Asked::Both && !directives.is_empty();
                let innermost = innermost.into_iter().collect();
                starts.push(Start { scheduled, tree, innermost, is_written_out });
            }
        }
        starts
    }
}
