//! Finds the loops of a tree that threads should divide.
//!
//! Nests that follow one another divide an array in the same way where they can, after Anderson and
//! Lam. A thread then returns to the data that it wrote, and often needs no join before it does.

use crate::analysis::Legality;
use crate::ir::{ArrayId, Distribution, Loop, LoopId, Node, Place, find_loop, loops, statements};
use crate::plan::choice::Draft;
use crate::schedule::{Directive, max_trips};

/// A loop that never runs more blocks than this cannot keep a pool busy.
const FEW_BLOCKS: u64 = 12;
/// Each loop that is tried costs a legality check.
const MAX_TRIED: usize = 24;

/// The draft with its outermost parallel loops marked, and then with the next ones inside those.
/// Which has more iterations is often known only at run time.
pub fn markings(draft: &Draft, legality: &Legality) -> Vec<Draft> {
    let mut search = Search { draft, legality, verdicts: Vec::new() };
    let mut choices =
        vec![search.choose(&draft.tree.body, false), search.choose(&draft.tree.body, true)];
    choices.dedup();
    choices.retain(|chosen| !chosen.is_empty());
    choices.iter().filter_map(|chosen| search.mark(&search.without_light_ones(chosen))).collect()
}

/// A loop to divide, after coalescing it with the loop inside it, if one is given.
type Chosen = (LoopId, Option<LoopId>);

struct Search<'a> {
    draft: &'a Draft,
    legality: &'a Legality,
    verdicts: Vec<(Chosen, bool)>,
}

impl Search<'_> {
    /// For each nest in turn, loops that divide arrays as those before it did, if it has such.
    fn choose(&mut self, nodes: &[Node], skips_one: bool) -> Vec<Chosen> {
        let (mut chosen, mut written) = (Vec::new(), Vec::new());
        for node in nodes {
            let Node::Loop(target) = node else { continue };
            let agrees = |own: &[Chosen]| {
                let clashes = |(cut, _): &(Cut, bool)| {
                    written.iter().any(|old: &Cut| old.array == cut.array) && !written.contains(cut)
                };
                !cuts(target, own).iter().any(clashes)
            };
            let mut own = self.choose_in(target, skips_one);
            if !agrees(&own) {
                own = Some(self.choose_in(target, !skips_one))
                    .filter(|other| agrees(other))
                    .unwrap_or(own);
            }
            written.extend(
                cuts(target, &own)
                    .into_iter()
                    .filter_map(|(cut, is_write)| is_write.then_some(cut)),
            );
            chosen.extend(own);
        }
        chosen
    }

    fn choose_in(&mut self, target: &Loop, skips_one: bool) -> Vec<Chosen> {
        let itself = (target.id, None);
        if !self.allows(itself) {
            return self.choose(&target.body, skips_one);
        }
        match &target.body[..] {
            _ if !skips_one && !is_short(target) => return vec![itself],
            [Node::Loop(only)] if is_short(target) && self.allows((target.id, Some(only.id))) => {
                return vec![(target.id, Some(only.id))];
            }
            _ => {}
        }
        let inside = self.choose(&target.body, false);
        let is_long = |&(id, with): &Chosen| {
            with.is_some() || find_loop(&target.body, id).is_some_and(|inner| !is_short(inner))
        };
        if inside.iter().any(is_long) { inside } else { vec![itself] }
    }

    fn allows(&mut self, chosen: Chosen) -> bool {
        if let Some(&(_, verdict)) = self.verdicts.iter().find(|(tried, _)| *tried == chosen) {
            return verdict;
        }
        let verdict = self.verdicts.len() < MAX_TRIED
            && self
                .mark(&[chosen])
                .is_some_and(|marked| self.legality.legalize(marked.tree).is_ok());
        self.verdicts.push((chosen, verdict));
        verdict
    }

    fn mark(&self, chosen: &[Chosen]) -> Option<Draft> {
        let mut draft = self.draft.clone();
        for &(id, with) in chosen {
            if let Some(inner) = with {
                draft.push(Directive::Coalesce(draft.name(id), draft.name(inner)))?;
                find_loop(&draft.tree.body, inner).is_none().then_some(())?;
            }
            draft.push(Directive::Parallel(draft.name(id), Distribution::Block))?;
        }
        Some(draft)
    }

    /// Drops the loops that would cost a join of their own, in each iteration of a loop around
    /// them, for work that is small beside that of the others.
    fn without_light_ones(&self, chosen: &[Chosen]) -> Vec<Chosen> {
        let Some(Draft { mut tree, .. }) = self.mark(chosen) else { return chosen.to_vec() };
        self.legality.mark_regions(&mut tree);
        let all = loops(&tree.body);
        let is_light = |id: LoopId| {
            all.iter().filter(|found| found.item.id == id).any(|found| {
                let is_alone =
                    all.iter().filter(|other| other.item.form.region == Some(id)).count() == 1;
                is_alone
                    && found
                        .loops
                        .last()
                        .is_some_and(|parent| height(found.item) + 1 < height(parent))
            })
        };
        chosen.iter().copied().filter(|&(id, _)| !is_light(id)).collect()
    }
}

/// How threads divide an array.
#[derive(PartialEq)]
struct Cut {
    array: ArrayId,
    /// For each subscript, whether it moves with the divided loop.
    along: Vec<bool>,
}

/// The cut of each access under the chosen loops of a nest, and whether that is a write.
fn cuts(nest: &Loop, chosen: &[Chosen]) -> Vec<(Cut, bool)> {
    let mut cuts = Vec::new();
    for &(id, _) in chosen {
        let divided = find_loop(&nest.body, id).unwrap_or(nest);
        for stmt in statements(&divided.body) {
            for access in stmt.item.accesses() {
                let along =
                    access.subscripts.iter().map(|subscript| subscript.mentions(id)).collect();
                let is_write =
                    matches!(stmt.item.target(), Some(Place::Element(target)) if target == access);
                cuts.push((Cut { array: access.array, along }, is_write));
            }
        }
    }
    cuts
}

fn is_short(target: &Loop) -> bool {
    max_trips(target).is_some_and(|trips| trips <= FEW_BLOCKS * u64::from(target.form.block()))
}

/// The most loops from this one down to a statement.
fn height(target: &Loop) -> usize {
    1 + loops(&target.body).iter().map(|inner| inner.loops.len() + 1).max().unwrap_or(0)
}
