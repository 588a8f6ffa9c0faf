//! Tiling in time: several sweeps pass over a strip of a grid while it is in the cache.

use super::{Regrouping, children, height};
use crate::ir::{Loop, LoopId, Node, find_loop, statements};
use crate::schedule::Directive;

/// The sweeps that a strip gets at a time.
const STEPS: u32 = 8;
/// A strip's rows or planes, and its elements if the grid is a line.
const ROWS: u32 = 4;
const ELEMENTS: u32 = 1024;
/// How far a stencil may reach from its row.
const MAX_REACH: i64 = 3;
const MAX_SWEEPS: usize = 4;

/// Whether the loop only repeats a few sweeps over the same arrays.
fn is_time(target: &Loop) -> bool {
    let is_sweep = |node: &Node| matches!(node, Node::Loop(inner) if !repeats(inner));
    target.body.len() <= MAX_SWEEPS && target.body.iter().all(is_sweep) && repeats(target)
}

fn repeats(target: &Loop) -> bool {
    let inside = statements(&target.body);
    let mut accesses = inside.iter().flat_map(|stmt| stmt.item.accesses());
    accesses.all(|access| access.subscripts.iter().all(|subscript| !subscript.mentions(target.id)))
}

pub(super) fn tile(this: &mut Regrouping) {
    // A grid that each step fills afresh would get a copy for every step in flight.
    if !this.draft.tree.temporaries.is_empty() {
        return;
    }
    for id in this.loop_ids() {
        if let Some(time) = find_loop(&this.draft.tree.body, id).filter(|found| is_time(found))
            && let Some(tiled) = tiled(this, time)
        {
            *this = tiled;
        }
    }
}

fn tiled<'a>(this: &Regrouping<'a>, time: &Loop) -> Option<Regrouping<'a>> {
    let sweeps: Vec<LoopId> = children(&time.body).map(|sweep| sweep.id).collect();
    let (&rows, later) = sweeps.split_first()?;
    // Each sweep follows the one before it by as few rows as it must.
    let (mut fused, mut lag) = (this.clone(), 0);
    for &sweep in later {
        (lag, fused) = (lag..=lag + MAX_REACH)
            .find_map(|lag| Some((lag, fused.with(|draft| draft.fuse(rows, sweep, lag))?)))?;
    }
    let strip = if height(time) > 2 { ROWS } else { ELEMENTS };
    (lag + 1..=lag + MAX_REACH).find_map(|lag| {
        fused.with(|draft| {
            let steps = draft.stripmine(time.id, STEPS, "in")?;
            draft.skew(rows, steps, lag)?;
            let within = draft.stripmine(rows, strip, "in")?;
            draft.push(Directive::Interchange(draft.name(steps), draft.name(rows)))?;
            if later.is_empty() {
                Some(())
            } else {
                draft.push(Directive::Fission(draft.name(within)))
            }
        })
    })
}
