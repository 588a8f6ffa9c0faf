//! One way to compile a band, and the directives that say so.

use super::band::{Band, Reference, has};
use crate::ir::{ArrayId, LoopId, Nest, Tail, Unroll, loops};
use crate::schedule::{Directive, LoopName, apply};
use crate::target::Isa;

#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    /// Positions of the band's loops, outermost first.
    pub order: Vec<usize>,
    pub vector: Option<usize>,
    pub lanes: u32,
    pub tail: Tail,
    /// Whether sums along the vector loop take the lanes in turn.
    pub ordered: bool,
    pub aligned: bool,
    /// By position.
    pub jams: Vec<u32>,
    pub unrolls: Vec<Unroll>,
    /// Copied, before the first loop that is ours or for each cache block.
    pub packs: Vec<ArrayId>,
    pub blocking: Option<Blocking>,
}

/// Cache blocks around the register tile. A block of the packed operands stays in the second-level
/// cache while every row passes over it, and a row's own operands stay in the first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Blocking {
    /// Iterations of the vector loop, in register tiles.
    pub panels: u32,
    /// Iterations of the innermost loop, unless it is left whole.
    pub depth: Option<u32>,
}

impl Choice {
    /// The band as it stands.
    pub fn given(band: &Band) -> Choice {
        let vector = band.loops.iter().position(|inner| inner.form.lanes() > 1);
        let form = vector.and_then(|at| band.loops[at].form.vector);
        Choice {
            order: (0..band.depth()).collect(),
            vector,
            lanes: form.map_or(1, |form| form.lanes),
            tail: form.map_or(Tail::Mask, |form| form.tail),
            ordered: vector.is_some_and(|at| band.loops[at].form.ordered),
            aligned: vector.is_some_and(|at| band.loops[at].form.aligned),
            jams: band.loops.iter().map(|inner| inner.form.jam).collect(),
            unrolls: band.loops.iter().map(|inner| inner.form.unroll).collect(),
            packs: band.loops.iter().flat_map(|inner| inner.form.packs.clone()).collect(),
            blocking: None,
        }
    }

    pub fn innermost(&self) -> usize {
        self.order[self.order.len() - 1]
    }

    pub fn lanes_of(&self, position: usize) -> u32 {
        if self.vector == Some(position) { self.lanes } else { 1 }
    }

    pub fn block(&self, position: usize) -> u32 {
        self.jams[position] * self.lanes_of(position)
    }

    pub fn is_packed(&self, reference: &Reference) -> bool {
        self.packs.contains(&reference.array)
            && self.vector.is_none_or(|at| has(reference.varies, at))
    }

    /// Whether each block of the vector loop packs its own panel, which no other block would use.
    pub fn packs_panels(&self, band: &Band, first_free: usize) -> bool {
        let Some(vector) = self
            .vector
            .filter(|&at| self.blocking.is_none() && band.loops[at].form.vector.is_none())
        else {
            return false;
        };
        let outside = || self.order[first_free..].iter().take_while(|&&at| at != vector);
        let mut packed = band.references.iter().filter(|reference| self.is_packed(reference));
        !self.packs.is_empty()
            && band.loops[vector].extent.limit().is_none_or(|trips| trips > 4 * self.block(vector))
            && packed.all(|reference| outside().all(|&at| has(reference.varies, at)))
    }

    /// Whether they differ only in where they put loops that run one block.
    pub fn is_same_code(&self, other: &Choice, band: &Band) -> bool {
        let repeats = |&&at: &&usize| {
            band.loops[at].extent.constant().is_none_or(|trips| trips > self.block(at))
        };
        self.order.iter().filter(repeats).eq(other.order.iter().filter(repeats))
            && *self == Choice { order: self.order.clone(), ..other.clone() }
    }

    /// Adds to `draft` what turns the band into this choice. `ids` are its loops in the draft, and
    /// those from `first_free` on are ours.
    pub fn write(
        &self,
        band: &Band,
        ids: &[LoopId],
        first_free: usize,
        draft: &mut Draft,
    ) -> Option<()> {
        let mut ids = ids.to_vec();
        let mut order: Vec<_> = self.order.iter().map(|&at| ids[at]).collect();
        let mut pack_before = order.get(first_free).copied();
        if let (Some(blocking), Some(vector)) = (self.blocking, self.vector) {
            let (columns, innermost) = (ids[vector], self.innermost());
            let mut blocks = vec![columns];
            let within = draft.stripmine(columns, blocking.panels * self.block(vector), "block")?;
            ids[vector] = draft.stripmine(within, self.block(vector), "in")?;
            if let Some(depth) = blocking.depth {
                blocks.push(ids[innermost]);
                ids[innermost] = draft.stripmine(ids[innermost], depth, "in")?;
            }
            let inside =
                |&at: &usize| if at == vector { vec![within, ids[at]] } else { vec![ids[at]] };
            let inner: Vec<_> = self.order[first_free..].iter().flat_map(inside).collect();
            pack_before = inner.first().copied();
            order = [&order[..first_free], &blocks, &inner].concat();
        }
        draft.order(&order)?;
        if let Some(vector) = self.vector.filter(|_| self.packs_panels(band, first_free)) {
            ids[vector] = draft.stripmine(ids[vector], self.block(vector), "in")?;
            pack_before = Some(ids[vector]);
        }
        for &at in &self.order {
            let (name, given) = (draft.name(ids[at]), &band.loops[at].form);
            if self.vector == Some(at) && given.vector.is_none() {
                draft.push(Directive::Vectorize {
                    target: name.clone(),
                    width: None,
                    tail: self.tail,
                })?;
            }
            if self.vector == Some(at) && self.ordered && !given.ordered {
                draft.push(Directive::Ordered(name.clone()))?;
            }
            if self.vector == Some(at) && self.aligned && !given.aligned {
                draft.push(Directive::Align(name.clone()))?;
            }
            if self.jams[at] != given.jam {
                draft.push(Directive::Jam(name.clone(), self.jams[at]))?;
            }
            if self.unrolls[at] != given.unroll {
                draft.push(Directive::Unroll(name, self.unrolls[at]))?;
            }
        }
        for array in self
            .packs
            .iter()
            .filter(|array| band.loops.iter().all(|inner| !inner.form.packs.contains(array)))
        {
            let (array, before) =
                (draft.tree.arrays[*array].name.clone(), draft.name(pack_before?));
            draft.push(Directive::Pack { array, before })?;
        }
        Some(())
    }
}

/// A schedule in the making, and the tree after it.
#[derive(Clone)]
pub struct Draft {
    pub directives: Vec<Directive>,
    pub tree: Nest,
    pub isa: Isa,
}

impl Draft {
    /// After `None` the draft is of no use.
    pub fn push(&mut self, directive: Directive) -> Option<()> {
        apply(&mut self.tree, &directive, self.isa).ok()?;
        self.directives.push(directive);
        Some(())
    }

    pub fn name(&self, id: LoopId) -> LoopName {
        LoopName::of(&self.tree, id)
    }

    /// Returns the new inner loop, whose name is that of the source loop with `suffix`.
    pub fn stripmine(&mut self, id: LoopId, size: u32, suffix: &str) -> Option<LoopId> {
        let stem = self.tree.loops[id]
            .name
            .trim_start_matches("r#")
            .split('_')
            .find(|word| !word.is_empty())
            .unwrap_or("loop");
        let mut names = (1..).map(|n| {
            if n == 1 { format!("{stem}_{suffix}") } else { format!("{stem}_{suffix}{n}") }
        });
        let name = names.find(|name| self.tree.loops.iter().all(|(_, info)| info.name != *name))?;
        self.push(Directive::Stripmine(self.name(id), size, name.clone()))?;
        self.tree.loops.iter().find(|(_, info)| info.name == name).map(|(inner, _)| inner)
    }

    /// Puts the loops of one band in this order, naming those from the first that moves.
    fn order(&mut self, wanted: &[LoopId]) -> Option<()> {
        let all = loops(&self.tree.body);
        let present: Vec<_> =
            all.iter().map(|found| found.item.id).filter(|id| wanted.contains(id)).collect();
        let settled = wanted.iter().zip(&present).take_while(|(a, b)| a == b).count();
        if settled == wanted.len() {
            return Some(());
        }
        self.push(Directive::Order(wanted[settled..].iter().map(|&id| self.name(id)).collect()))
    }
}
