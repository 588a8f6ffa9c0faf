//! Chooses the schedules that are worth compiling.
//!
//! A nest is seen as bands: each innermost loop with the loops around it. For each band the planner
//! lists loop orders, vector loops, register tiles and buffers (`options`), prices them on a few
//! specimen sizes (`model`), and keeps the best that are legal (`search`). Whole schedules are built
//! from those (`candidates`), also after fission, fusion and coalescing (`regroup`). The portfolio is
//! the few that between them serve every specimen best.

mod band;
mod candidates;
mod choice;
mod extent;
mod formula;
mod latency;
mod layout;
mod memo;
mod model;
mod number;
mod options;
mod ragged;
mod regroup;
mod search;
mod specimen;
mod survey;
mod threads;
mod traffic;

pub use survey::expected_cycles;
pub use threads::add_pool_size;

use crate::analysis::Legality;
use crate::ir::{Nest, Node, loops};
use crate::request::Request;
use crate::schedule::{Directive, Schedule, Scheduled, Scheduler, Start};
use crate::target::Isa;
use candidates::{Builder, Candidate, Order, Sharing};
use choice::Draft;
use number::{Number, Unknown};
use proc_macro2::TokenStream;
use specimen::Specimen;

/// A candidate that is this much slower than the portfolio on every specimen is left out.
const REDUNDANT: f32 = 1.3;
/// Past half of the allowance, a candidate must gain this much, summed over the specimens.
const WORTHWHILE: f32 = 0.1;
/// A nest with more innermost loops than this is planned as it is grouped.
const MAX_REGROUPED_BANDS: usize = 8;

pub struct Plan {
    pub scheduled: Scheduled,
    /// A formula over the parameters: the cycles that the model expects.
    pub cost: Number,
    /// Those for the largest specimen, or infinity if it was not priced.
    pub at_large: f32,
}

/// What stays the same while one shape is planned for one instruction set.
pub struct Planner<'a> {
    pub legality: &'a Legality,
    pub scheduler: &'a Scheduler<'a>,
    pub isa: Isa,
    pub request: &'a Request,
}

/// The model's cost of the nest as written.
pub fn plain_cost(nest: &Nest) -> TokenStream {
    given_cost(nest, Isa::Scalar).emit()
}

fn given_cost(nest: &Nest, isa: Isa) -> Number {
    Candidate::given(nest, Vec::new(), isa).cycles(&Unknown)
}

impl Planner<'_> {
    pub fn as_given(&self, scheduled: Scheduled) -> Plan {
        Plan { cost: given_cost(&scheduled.nest, self.isa), scheduled, at_large: f32::INFINITY }
    }

    /// Up to `count` ways to order and mark the loops of `start`, the most useful first.
    fn arrange(&self, start: &Start, count: usize) -> Vec<Plan> {
        let directives = start.scheduled.schedule.0.clone();
        let given = Candidate::given(&start.tree, directives.clone(), self.isa);
        let specimens = Specimen::spread(&given.loop_sizes(), count, self.isa);
        let is_mark = |directive: &Directive| {
            matches!(
                directive,
                Directive::Unroll(..)
                    | Directive::Jam(..)
                    | Directive::Memoize(_)
                    | Directive::Ordered(_)
                    | Directive::Align(_)
                    | Directive::Distinct(_)
                    | Directive::Vectorize { .. }
            )
        };
        let order = if directives.iter().all(is_mark) { Order::Free } else { Order::Fixed };
        let builder = Builder {
            planner: self,
            specimens: &specimens,
            depth: count.div_ceil(specimens.len()) + usize::from(count > 1),
            order,
        };

        let base = Draft { directives, tree: start.tree.clone(), isa: self.isa };
        let mut candidates = builder.candidates(&base, Sharing::Nobody);
        if self.isa.machine().has_fma && given.parts.len() <= MAX_REGROUPED_BANDS {
            let holds_loops = |body: &[Node]| {
                body.iter().filter(|node| matches!(node, Node::Loop(_))).count() > 1
            };
            if loops(&base.tree.body).iter().any(|found| holds_loops(&found.item.body)) {
                candidates.extend(builder.candidates(&base, Sharing::First));
            }
            let leaves_loops =
                |it: &Directive| matches!(it, Directive::Memoize(_) | Directive::Distinct(_));
            if base.directives.iter().all(leaves_loops) {
                for regrouped in regroup::regroupings(&base, self.legality) {
                    candidates.extend(builder.candidates(&regrouped, Sharing::Nobody));
                }
            }
        }

        // LLVM knows idioms for mixed integers that lanes alone miss, so it gets a try at those.
        let leaves_room =
            usize::from(given.is_irregular() && count > 1 || start.is_wanted_among(count));
        let mut plans = self.portfolio(candidates, &specimens, count - leaves_room);
        if leaves_room > 0 || plans.is_empty() {
            plans.insert(plans.len().min(1), self.as_given(start.scheduled.clone()));
        }
        plans
    }

    /// Picks, again and again, the candidate that does most for the specimens that are served worst.
    fn portfolio(
        &self,
        candidates: Vec<Candidate>,
        specimens: &[Specimen],
        count: usize,
    ) -> Vec<Plan> {
        let price = |candidate: &Candidate| {
            specimens.iter().map(|specimen| candidate.cycles(specimen).value()).collect::<Vec<_>>()
        };
        let mut left: Vec<_> =
            candidates.into_iter().map(|candidate| (price(&candidate), candidate)).collect();
        let mut served = vec![f32::MAX; specimens.len()];
        let mut plans: Vec<Plan> = Vec::new();
        while plans.len() < count {
            let regret = |costs: &[f32]| -> f32 {
                let each = costs.iter().zip(&served).zip(specimens);
                each.map(|((cost, served), specimen)| specimen.weight * cost.min(*served).ln())
                    .sum()
            };
            let nearest = |costs: &[f32]| {
                costs
                    .iter()
                    .zip(&served)
                    .map(|(cost, served)| cost / served)
                    .fold(f32::MAX, f32::min)
            };
            left.retain(|(costs, _)| nearest(costs) <= REDUNDANT);
            // Of equals the first wins, and candidates come in the order of their ranks.
            let Some(at) =
                (0..left.len()).min_by(|&a, &b| regret(&left[a].0).total_cmp(&regret(&left[b].0)))
            else {
                break;
            };
            let (costs, candidate) = left.remove(at);
            if plans.len() >= (count / 2).max(3) && regret(&served) - regret(&costs) < WORTHWHILE {
                break;
            }
            if plans.iter().all(|plan| plan.scheduled.schedule.0 != candidate.directives)
                && let Some(scheduled) = self.scheduler.run(&Schedule(candidate.directives.clone()))
            {
                let at_large = costs.iter().copied().fold(0.0, f32::max);
                served.iter_mut().zip(costs).for_each(|(served, cost)| *served = served.min(cost));
                plans.push(Plan { cost: candidate.cycles(&Unknown), scheduled, at_large });
            }
        }
        plans
    }
}
