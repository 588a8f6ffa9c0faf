//! Plans a nest again with its costly values in tables.

use super::choice::Draft;
use super::{Plan, Planner};
use crate::ir::{Nest, loops};
use crate::request::Heap;
use crate::schedule::{Directive, Schedule, Start, may_memoize};

/// Without a heap, tables may take this much of the stack.
const STACK_BYTES: i128 = 16 << 10;

impl Planner<'_> {
    /// Up to `count` schedules that begin with the user's directives, the most useful first.
    pub fn complete(&self, start: &Start, count: usize) -> Vec<Plan> {
        let Some(memoized) = self.memoized(start) else { return self.arrange(start, count) };
        // Some calls are too large for tables, and some use each entry once.
        let without = if count > 1 { (count / 4).max(1) } else { 0 };
        let mut plans = self.arrange(&memoized, count - without);
        if without > 0 {
            plans.extend(self.arrange(start, without));
        }
        plans
    }

    fn memoized(&self, start: &Start) -> Option<Start> {
        if !start.tree.memos.is_empty() || !may_memoize(&start.tree) {
            return None;
        }
        let directives = start.scheduled.schedule.0.clone();
        let mut draft = Draft { directives, tree: start.tree.clone(), isa: self.isa };
        for around in loops(&start.tree.body) {
            let mut trial = draft.clone();
            if trial.push(Directive::Memoize(trial.name(around.item.id))).is_some()
                && (self.request.heap == Heap::Allowed || fits_the_stack(&trial.tree))
            {
                draft = trial;
            }
        }
        let Draft { directives, tree, .. } = Some(draft).filter(|it| !it.tree.memos.is_empty())?;
        let scheduled = self.scheduler.run(&Schedule(directives))?;
        let mut memoized = start.clone();
        (memoized.scheduled, memoized.tree) = (scheduled, tree);
        Some(memoized)
    }
}

fn fits_the_stack(tree: &Nest) -> bool {
    let tables = tree.memos.iter().map(|memo| &tree.arrays[memo.array]);
    let bytes = tables.map(|table| Some(table.len.as_constant()? * i128::from(table.ty.bytes())));
    bytes.sum::<Option<i128>>().is_some_and(|bytes| bytes <= STACK_BYTES)
}
