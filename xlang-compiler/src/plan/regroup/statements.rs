//! Splits loops by statement, joins them, and flattens them.

use super::{Regrouping, children, height};
use crate::ir::{ArrayId, Loop, LoopId, Node, Place, Poly, find_loop, statements};
use crate::plan::band::direct;
use crate::plan::extent::Extent;
use crate::schedule::Directive;
use std::collections::BTreeSet;

/// Rows that the pieces of a split loop work through together, so that they share them in the cache.
const STRIP: u32 = 16;

fn arrays(target: &Loop) -> BTreeSet<ArrayId> {
    statements(&target.body)
        .iter()
        .flat_map(|stmt| stmt.item.accesses())
        .map(|access| access.array)
        .collect()
}

/// Gives each of several equally deep loops, or of statements that want different vector loops, its
/// own copy of the loops around it.
pub(super) fn split(this: &mut Regrouping) {
    for id in this.loop_ids() {
        let Some(target) = find_loop(&this.draft.tree.body, id) else { continue };
        let tallest: Vec<_> =
            children(&target.body).filter(|inner| height(inner) + 1 == height(target)).collect();
        let is_carried = |place: &Place| match place {
            Place::Element(access) => {
                !access.index.mentions(id) && access.row.iter().all(|row| !row.mentions(id))
            }
            Place::Local(_) => true,
        };
        let targets = || direct(target).filter_map(|stmt| stmt.target());
        let has_temporary = direct(target).any(|stmt| {
            matches!(stmt.target(), Some(Place::Local(_))) && stmt.reduction().is_none()
        });
        let is_mixed = tallest.is_empty()
            && targets().any(is_carried)
            && !targets().all(is_carried)
            && !has_temporary;
        if tallest.len() < 2 && !is_mixed {
            continue;
        }
        let shares_rows = height(target) == 2
            && tallest.len() > 1
            && !arrays(tallest[0]).is_disjoint(&arrays(tallest[1]));
        this.attempt(|draft| {
            let rows = if shares_rows { draft.stripmine(id, STRIP, "in")? } else { id };
            draft.push(Directive::Fission(draft.name(rows)))
        });
    }
}

/// Joins neighbouring nests of one height that share an array, level by level.
pub(super) fn fuse(this: &mut Regrouping) {
    let mut refused = Vec::new();
    while let Some((a, b)) = fusable(&this.draft.tree.body, &refused) {
        if !this.attempt(|draft| draft.fuse(a, b, 0)) {
            refused.push((a, b));
        }
    }
}

fn fusable(nodes: &[Node], refused: &[(LoopId, LoopId)]) -> Option<(LoopId, LoopId)> {
    let here = nodes.windows(2).find_map(|pair| {
        let [Node::Loop(a), Node::Loop(b)] = pair else { return None };
        let is_worthwhile =
            height(a) == height(b) && height(a) <= 2 && !arrays(a).is_disjoint(&arrays(b));
        (is_worthwhile && !refused.contains(&(a.id, b.id))).then_some((a.id, b.id))
    });
    here.or_else(|| children(nodes).find_map(|inner| fusable(&inner.body, refused)))
}

/// Where two nests walk one matrix, by rows and by columns, has both work through a strip of its rows
/// at a time.
pub(super) fn share_rows(this: &mut Regrouping) {
    let mut refused = Vec::new();
    while let Some((a, b)) = fusable(&this.draft.tree.body, &refused) {
        refused.push((a, b));
        let nests = [a, b].map(|id| find_loop(&this.draft.tree.body, id));
        let [Some(first), Some(second)] = nests else { continue };
        let shared = arrays(first).intersection(&arrays(second)).copied().collect();
        let [Some(rows), Some(others)] = [first, second].map(|nest| row_loop(nest, &shared)) else {
            continue;
        };
        if (rows, others) == (a, b) {
            continue;
        }
        this.attempt(|draft| {
            for (outer, rows) in [(a, rows), (b, others)].into_iter().filter(|(x, y)| x != y) {
                draft.push(Directive::Interchange(draft.name(outer), draft.name(rows)))?;
            }
            draft.fuse(rows, others, 0)?;
            let within = draft.stripmine(rows, STRIP, "in")?;
            draft.push(Directive::Fission(draft.name(within)))
        });
    }
}

/// Which of the two loops of a nest steps from row to row of one of the arrays.
fn row_loop(nest: &Loop, among: &BTreeSet<ArrayId>) -> Option<LoopId> {
    let inner = children(&nest.body).next()?;
    let accesses = direct(inner).flat_map(|stmt| stmt.accesses());
    accesses.filter(|access| among.contains(&access.array)).find_map(|access| {
        let steps =
            |id: LoopId| access.index.mentions(id) || access.row.iter().any(|row| row.mentions(id));
        let mut orders = [(nest.id, inner.id), (inner.id, nest.id)].into_iter();
        orders
            .find(|&(rows, columns)| steps(rows) && access.index.slope(columns) == Some(1))
            .map(|it| it.0)
    })
}

/// Coalesces loops that together walk one run of memory, so that short rows fill whole vectors.
pub(super) fn flatten(this: &mut Regrouping) {
    // Storage cannot tell which copies of a temporary a coalesced loop has in flight.
    if !this.draft.tree.temporaries.is_empty() {
        return;
    }
    for id in this.loop_ids() {
        let Some([Node::Loop(inner)]) =
            find_loop(&this.draft.tree.body, id).map(|outer| outer.body.as_slice())
        else {
            continue;
        };
        let is_one_run = statements(&inner.body).iter().all(|stmt| {
            let length = Extent::of(inner.id, &stmt.item.domain, &[id, inner.id]);
            let steps = |index: &Poly| {
                index.coefficient(inner.id).map(|step| step * length.size())
                    == index.coefficient(id)
            };
            stmt.item.accesses().all(|access| access.row.is_none() && steps(&access.index))
        });
        let inner = inner.id;
        if is_one_run {
            this.attempt(|draft| {
                draft.push(Directive::Coalesce(draft.name(id), draft.name(inner)))
            });
        }
    }
}
