//! The iterations that are in flight together, and how they are laid out in registers.

use super::code::LANE;
use crate::ir::{LoopId, Poly, Tail};

/// One block of an enclosing loop.
#[derive(Clone, Debug)]
pub struct Axis {
    pub id: LoopId,
    /// The first iteration of the block.
    pub first: Poly,
    pub copies: u32,
    /// Iterations in each copy.
    pub lanes: u32,
    /// Iterations in the last copy, at most. Guards may switch off more.
    pub last: u32,
    /// Whether the end of the loop cuts the last vector short, by a number that only the run knows.
    pub is_ragged: bool,
    /// Of a vector loop.
    pub tail: Option<Tail>,
    /// As [`crate::ir::LoopForm::ordered`].
    pub is_ordered: bool,
}

impl Axis {
    /// How many iterations the block spans.
    pub fn span(&self) -> u32 {
        (self.copies - 1) * self.lanes + self.last
    }

    /// The iteration of a copy, in each lane.
    pub fn iteration(&self, copy: u32) -> Poly {
        let start = &self.first + i128::from(copy * self.lanes);
        if self.lanes > 1 { start + Poly::from(LANE) } else { start }
    }
}

/// A copy of each axis.
pub type Copy = Vec<u32>;

/// The iterations that share one register.
#[derive(Clone, Debug)]
pub struct Slot {
    /// One, unless tails are folded.
    pub copies: Vec<Copy>,
    /// How many equal parts the register is cut into, one for each copy.
    pub parts: u32,
    /// The lanes of each part that are in use.
    pub count: u32,
}

#[derive(Clone, Debug)]
pub struct Tile {
    /// Outermost first.
    pub axes: Vec<Axis>,
    pub slots: Vec<Slot>,
    /// Of the vector axis, or one.
    pub lanes: u32,
}

impl Tile {
    pub fn single() -> Tile {
        Tile {
            axes: Vec::new(),
            slots: vec![Slot { copies: vec![Vec::new()], parts: 1, count: 1 }],
            lanes: 1,
        }
    }

    pub fn vector_axis(&self) -> Option<usize> {
        self.axes.iter().position(|axis| axis.lanes > 1)
    }

    /// This tile, times a block of a loop inside it.
    pub fn extended(&self, axis: Axis) -> Tile {
        let slot = |outer: &Slot, copy: u32| Slot {
            copies: outer
                .copies
                .iter()
                .map(|copies| [copies.as_slice(), &[copy]].concat())
                .collect(),
            parts: outer.parts,
            count: match axis.lanes {
                1 => outer.count,
                _ if copy + 1 == axis.copies => axis.last,
                lanes => lanes,
            },
        };
        // The longer side varies slowest, so only the shorter side's operands stay in registers.
        // Any such order is legal: within a block, no dependence runs backwards along any axis.
        let slots = if axis.copies as usize > self.slots.len() {
            (0..axis.copies)
                .flat_map(|copy| self.slots.iter().map(move |outer| (outer, copy)))
                .map(|(o, c)| slot(o, c))
                .collect()
        } else {
            self.slots
                .iter()
                .flat_map(|outer| (0..axis.copies).map(move |copy| (outer, copy)))
                .map(|(o, c)| slot(o, c))
                .collect()
        };
        let lanes = self.lanes.max(axis.lanes);
        Tile { axes: [self.axes.as_slice(), &[axis]].concat(), slots, lanes }
    }

    /// Lets short tails share registers. Each shared one follows the last row that it holds.
    pub fn fold_tails(&mut self) {
        let lanes = self.lanes;
        let is_tail = |slot: &Slot| slot.count * 2 <= lanes;
        let mut left = self.slots.iter().filter(|slot| is_tail(slot)).count();
        let mut waiting = Vec::new();
        for slot in std::mem::take(&mut self.slots) {
            if !is_tail(&slot) {
                self.slots.push(slot);
                continue;
            }
            let parts = (lanes / slot.count.next_power_of_two()).min(MAX_PARTS);
            waiting.extend(slot.copies);
            left -= 1;
            if waiting.len() == parts as usize || left == 0 {
                let parts = if waiting.len() == 1 { 1 } else { parts };
                self.slots.push(Slot {
                    copies: std::mem::take(&mut waiting),
                    parts,
                    count: slot.count,
                });
            }
        }
    }
}

/// Past this, assembling a folded vector costs more than it saves.
pub const MAX_PARTS: u32 = 4;
