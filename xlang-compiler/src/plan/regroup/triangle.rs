//! Blocks a substitution, in which each result is a sum over the results before it.
//!
//! The terms that come from before a block are known when it starts, so all its sums can take them
//! together. Only a small triangle stays serial.

use super::{Regrouping, children, height};
use crate::ir::{Loop, LoopId, find_loop};
use crate::plan::band::direct;
use crate::schedule::Directive;

const BLOCK: u32 = 16;

/// Whether `inner` ends at the counter of `outer`, and holds a sum.
fn sums_up_to(inner: &Loop, outer: LoopId) -> bool {
    direct(inner).filter(|stmt| stmt.reduction().is_some()).any(|stmt| {
        stmt.domain.iter().any(|c| (c.slope(inner.id), c.slope(outer)) == (Some(-1), Some(1)))
    })
}

pub(super) fn block(this: &mut Regrouping) {
    for results in this.loop_ids() {
        let found = find_loop(&this.draft.tree.body, results).filter(|outer| height(outer) == 2);
        let Some(terms) = found.and_then(|outer| children(&outer.body).next()) else { continue };
        if !sums_up_to(terms, results) || this.may_jam(results) {
            continue;
        }
        let terms = terms.id;
        this.attempt(|draft| {
            let within = draft.stripmine(results, BLOCK, "in")?;
            let (target, outer) = (draft.name(terms), draft.name(results));
            draft.push(Directive::Split { target, outer, factor: BLOCK.into() })?;
            draft.push(Directive::Interchange(draft.name(within), draft.name(terms)))
        });
    }
}
