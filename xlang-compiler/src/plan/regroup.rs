//! Other groupings of a nest's statements into loops, from which planning can start as well.

use super::band::direct;
use super::choice::Draft;
use super::extent::Extent;
use crate::analysis::Legality;
use crate::ir::{ArrayId, Loop, LoopId, Node, Place, Poly, find_loop, loops, statements};
use crate::schedule::Directive;
use std::collections::BTreeSet;

/// Rows that the pieces of a split loop work through together, so that they share them in the cache.
const STRIP: u32 = 16;

/// The legal ones among: split apart, fused together, and flattened.
pub fn regroupings(start: &Draft, legality: &Legality) -> Vec<Draft> {
    let attempt = |draft: &mut Draft, change: &dyn Fn(&mut Draft) -> Option<()>| {
        let mut trial = draft.clone();
        let is_legal = change(&mut trial).is_some() && legality.check(&trial.tree).is_ok();
        if is_legal {
            *draft = trial;
        }
        is_legal
    };
    let passes: [fn(&mut Draft, &Attempt); 3] = [split, fuse, flatten];
    let regrouped = passes.map(|pass| {
        let mut draft = start.clone();
        pass(&mut draft, &attempt);
        draft
    });
    regrouped.into_iter().filter(|draft| draft.directives.len() > start.directives.len()).collect()
}

/// Makes a change to the draft if it is legal, and says whether it did.
type Attempt<'a> = dyn Fn(&mut Draft, &dyn Fn(&mut Draft) -> Option<()>) -> bool + 'a;

fn children(nodes: &[Node]) -> impl Iterator<Item = &Loop> {
    nodes.iter().filter_map(|node| if let Node::Loop(inner) = node { Some(inner) } else { None })
}

fn height(target: &Loop) -> usize {
    1 + children(&target.body).map(height).max().unwrap_or(0)
}

fn arrays(target: &Loop) -> BTreeSet<ArrayId> {
    statements(&target.body)
        .iter()
        .flat_map(|stmt| stmt.item.accesses())
        .map(|access| access.array)
        .collect()
}

/// Gives each of several equally deep loops, or of statements that want different vector loops, its
/// own copy of the loops around it.
fn split(draft: &mut Draft, attempt: &Attempt) {
    let ids: Vec<_> = loops(&draft.tree.body).iter().map(|found| found.item.id).collect();
    for id in ids.into_iter().rev() {
        let Some(target) = find_loop(&draft.tree.body, id) else { continue };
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
        attempt(draft, &|draft| {
            let rows = if shares_rows { draft.stripmine(id, STRIP, "in")? } else { id };
            draft.push(Directive::Fission(draft.name(rows)))
        });
    }
}

/// Joins neighbouring nests of one height that share an array, level by level.
fn fuse(draft: &mut Draft, attempt: &Attempt) {
    let mut refused = Vec::new();
    while let Some((a, b)) = fusable(&draft.tree.body, &refused) {
        if !attempt(draft, &|draft| draft.push(Directive::Fuse(draft.name(a), draft.name(b)))) {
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

/// Coalesces loops that together walk one run of memory, so that short rows fill whole vectors.
fn flatten(draft: &mut Draft, attempt: &Attempt) {
    // Storage cannot tell which copies of a temporary a coalesced loop has in flight.
    if !draft.tree.temporaries.is_empty() {
        return;
    }
    let ids: Vec<_> = loops(&draft.tree.body).iter().map(|found| found.item.id).collect();
    for id in ids.into_iter().rev() {
        let Some([Node::Loop(inner)]) =
            find_loop(&draft.tree.body, id).map(|outer| outer.body.as_slice())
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
            attempt(draft, &|draft| {
                draft.push(Directive::Coalesce(draft.name(id), draft.name(inner)))
            });
        }
    }
}
