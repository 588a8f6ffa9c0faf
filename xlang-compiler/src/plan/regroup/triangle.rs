//! Blocks a substitution, in which each result is a sum over the results before it.
//!
//! The terms that come from before a block are known when it starts, so all its sums can take them
//! together. Only a small triangle stays serial.

use super::{Regrouping, children, height};
use crate::ir::{Loop, LoopId, Node, find_loop, statements};
use crate::plan::band::direct;
use crate::plan::choice::Draft;
use crate::schedule::Directive;

const BLOCK: u32 = 16;
const ROWS: u32 = 4;

/// Whether `inner` ends at the counter of `outer`.
fn ends_at(inner: &Loop, outer: LoopId) -> bool {
    statements(&inner.body).iter().all(|stmt| {
        stmt.item.domain.iter().any(|c| (c.slope(inner.id), c.slope(outer)) == (Some(-1), Some(1)))
    })
}

fn holds_sum(inner: &Loop) -> bool {
    direct(inner).any(|stmt| stmt.reduction().is_some())
}

impl Draft {
    fn split(&mut self, target: LoopId, outer: LoopId, block: u32) -> Option<()> {
        let (target, outer) = (self.name(target), self.name(outer));
        self.push(Directive::Split { target, outer, factor: block.into() })
    }
}

/// Where the rows of a factorisation depend on each other in the same way, several go together.
pub(super) fn block_rows(this: &mut Regrouping) {
    let before = this.clone();
    for rows in before.loop_ids() {
        let found = find_loop(&before.draft.tree.body, rows).filter(|outer| height(outer) == 3);
        let Some(outer) = found
            .filter(|outer| children(&outer.body).next().is_some_and(|first| ends_at(first, rows)))
        else {
            continue;
        };
        let mut blocked = this.clone();
        let Some(known) =
            (!this.may_jam(rows)).then(|| part_rows(&mut blocked.draft, outer)).flatten()
        else {
            continue;
        };
        let inside = find_loops(&blocked.draft, known);
        block_within(&mut blocked, &inside);
        if blocked.attempt(|draft| draft.push(Directive::Jam(draft.name(known), ROWS))) {
            *this = blocked;
        }
    }
}

fn find_loops(draft: &Draft, within: LoopId) -> Vec<LoopId> {
    let found = find_loop(&draft.tree.body, within).into_iter();
    found.flat_map(|outer| children(&outer.body)).map(|inner| inner.id).collect()
}

/// Returns the loop over the rows of a block that has all the work on rows before the block.
fn part_rows(draft: &mut Draft, rows: &Loop) -> Option<LoopId> {
    let within = draft.stripmine(rows.id, ROWS, "in")?;
    let mut known = Vec::new();
    for child in children(&rows.body) {
        if ends_at(child, rows.id) && height(child) == 2 {
            draft.split(child.id, rows.id, ROWS)?;
            known.push(child.id);
        } else if let [Node::Loop(terms)] = &child.body[..]
            && ends_at(terms, rows.id)
        {
            draft.split(terms.id, rows.id, ROWS)?;
            draft.push(Directive::Fission(draft.name(child.id)))?;
            known.push(child.id);
        }
    }
    draft.push(Directive::Fission(draft.name(within)))?;
    let pieces = children(&find_loop(&draft.tree.body, rows.id)?.body);
    let holds_known = |piece: &&Loop| children(&piece.body).any(|inner| known.contains(&inner.id));
    let (early, late): (Vec<_>, Vec<_>) = pieces.partition(holds_known);
    for group in [early, late].map(|group| group.iter().map(|piece| piece.id).collect::<Vec<_>>()) {
        group.iter().skip(1).try_for_each(|&piece| draft.fuse(group[0], piece, 0))?;
    }
    Some(within)
}

pub(super) fn block(this: &mut Regrouping) {
    block_within(this, &this.loop_ids());
}

fn block_within(this: &mut Regrouping, loops: &[LoopId]) {
    for &results in loops {
        let found = find_loop(&this.draft.tree.body, results).filter(|outer| height(outer) == 2);
        let Some(terms) = found.and_then(|outer| children(&outer.body).next()) else { continue };
        if !holds_sum(terms) || !ends_at(terms, results) || this.may_jam(results) {
            continue;
        }
        let terms = terms.id;
        this.attempt(|draft| {
            let within = draft.stripmine(results, BLOCK, "in")?;
            draft.split(terms, results, BLOCK)?;
            draft.push(Directive::Interchange(draft.name(within), draft.name(terms)))
        });
    }
}
