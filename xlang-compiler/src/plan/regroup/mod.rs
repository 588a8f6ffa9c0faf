//! Other groupings of a nest's iterations into loops, from which planning can start as well.
//!
//! Each pass looks for one pattern, and leaves the draft alone where it finds none.

mod skew;
mod statements;
mod time;
mod triangle;

use super::choice::Draft;
use crate::analysis::Legality;
use crate::ir::{Loop, LoopId, Node, loops};
use crate::schedule::Directive;

const PASSES: [fn(&mut Regrouping); 12] = [
    statements::split,
    statements::fuse,
    statements::share_rows,
    statements::flatten,
    skew::align_updates,
    skew::gather_updates,
    skew::hold_windows,
    skew::face_forwards,
    skew::free_rows,
    time::tile,
    triangle::block,
    triangle::block_rows,
];

/// What each pass makes of `start`, if anything.
pub fn regroupings(start: &Draft, legality: &Legality) -> Vec<Draft> {
    let regrouped = PASSES.map(|pass| {
        let mut regrouping = Regrouping { draft: start.clone(), legality };
        pass(&mut regrouping);
        regrouping.draft
    });
    regrouped.into_iter().filter(|draft| draft.directives.len() > start.directives.len()).collect()
}

/// A draft that stays legal.
#[derive(Clone)]
struct Regrouping<'a> {
    draft: Draft,
    legality: &'a Legality,
}

impl Regrouping<'_> {
    /// The draft after the change, if that is legal.
    fn with(&self, change: impl FnOnce(&mut Draft) -> Option<()>) -> Option<Self> {
        let mut draft = self.draft.clone();
        change(&mut draft)?;
        self.legality.check(&draft.tree).ok()?;
        Some(Regrouping { draft, ..*self })
    }

    /// Makes the change if it is legal, and says whether it did.
    fn attempt(&mut self, change: impl FnOnce(&mut Draft) -> Option<()>) -> bool {
        self.with(change).map(|changed| *self = changed).is_some()
    }

    /// Whether neighbouring iterations of the loop may run interleaved.
    fn may_jam(&self, id: LoopId) -> bool {
        self.with(|draft| draft.push(Directive::Jam(draft.name(id), 4))).is_some()
    }

    /// Inner loops come before those around them.
    fn loop_ids(&self) -> Vec<LoopId> {
        loops(&self.draft.tree.body).iter().rev().map(|found| found.item.id).collect()
    }
}

impl Draft {
    fn skew(&mut self, target: LoopId, outer: LoopId, factor: i64) -> Option<()> {
        self.push(Directive::Skew { target: self.name(target), outer: self.name(outer), factor })
    }

    fn fuse(&mut self, host: LoopId, guest: LoopId, shift: i64) -> Option<()> {
        if shift != 0 {
            self.push(Directive::Shift(self.name(guest), shift))?;
        }
        self.push(Directive::Fuse(self.name(host), self.name(guest)))
    }
}

fn children(nodes: &[Node]) -> impl Iterator<Item = &Loop> {
    nodes.iter().filter_map(|node| if let Node::Loop(inner) = node { Some(inner) } else { None })
}

fn height(target: &Loop) -> usize {
    1 + children(&target.body).map(height).max().unwrap_or(0)
}
