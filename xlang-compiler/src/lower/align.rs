//! Starts a vector loop early, at an aligned address. Masks switch off the lanes before its range.

use super::Lowerer;
use super::bounds::Interval;
use super::code::{Bound, Kind, Op};
use super::memory::depends_on_data;
use crate::ir::{Access, BinaryOp, Loop, Place, Poly, Ty, loops, statements};

/// The vectors from which a masked first one pays: where masks are cheap, and where they are not or
/// a load may have to wait for one.
const LONG_ENOUGH: [u32; 2] = [4, 32];

impl Lowerer<'_> {
    /// The range of an aligned loop, and any other as it is.
    pub(super) fn aligned(&mut self, target: &Loop, range: &Interval) -> Interval {
        let lanes = target.form.lanes();
        let Some(access) = streamed(target).filter(|_| target.form.aligned && lanes > 1) else {
            return range.clone();
        };
        let (start, end) = (self.evaluate(&range.start), self.evaluate(&range.end));
        let (array, number, tile) = (access.array, Kind::scalar(Ty::I64), self.tile.clone());
        let leads: Vec<_> = (tile.slots.iter().take(2))
            .map(|slot| {
                let index =
                    self.instantiate(&access.index, &slot.copies[0]).substitute(target.id, &start);
                let pointer = self.code.value(number, Op::Pointer { array, row: None, index });
                self.code.value(number, Op::Misalignment(pointer, lanes))
            })
            .collect();

        let is_read = statements(&target.body)
            .iter()
            .flat_map(|stmt| stmt.item.reads())
            .any(|place| matches!(place, Place::Element(read) if read.array == array));
        let is_dear = is_read || !self.isa.machine().has_mask_registers;
        let is_long =
            self.test(end - &start - i128::from(lanes * LONG_ENOUGH[usize::from(is_dear)]));
        // Jammed rows gain only if one cut suits them all.
        let same = Op::Binary(BinaryOp::Eq, [leads[0], leads[leads.len() - 1]]);
        let is_shared = self.code.value(Kind::scalar(Ty::Bool), same);
        let (pays, none) =
            (self.code.binary(BinaryOp::And, is_long, is_shared), self.code.constant(number, 0));
        let lead = self.code.value(number, Op::Select([pays, leads[0], none]));
        Interval { start: Bound::Ceil(start - Poly::from(lead), 1), end: range.end.clone() }
    }
}

/// The first run of adjacent elements that the loop writes, or else reads.
fn streamed(target: &Loop) -> Option<&Access> {
    let (inside, inner) = (statements(&target.body), loops(&target.body));
    let written = inside.iter().filter_map(|stmt| stmt.item.target());
    let places = written.chain(inside.iter().flat_map(|stmt| stmt.item.reads()));
    let mut accesses = places
        .filter_map(|place| if let Place::Element(access) = place { Some(access) } else { None });
    accesses.find(|access| {
        access.index.slope(target.id) == Some(1)
            && access.row.is_none()
            && !depends_on_data(access)
            && inner.iter().all(|inner| !access.index.mentions(inner.item.id))
    })
}
