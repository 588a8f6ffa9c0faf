//! Turns the constraints that loop bounds leave open into branches and masks.

use super::Lowerer;
use super::code::{Bound, Kind, LANE, Op, Reg};
use super::locals::locals_in;
use super::tile::Slot;
use crate::ir::{Poly, Sym, Ty, UnaryOp};

/// When a slot is active. `None` is always.
#[derive(Clone, Copy, Default)]
pub struct Guard {
    pub scalar: Option<Reg>,
    pub mask: Option<Reg>,
}

impl Lowerer<'_> {
    /// The least value of `poly` in the iterations of the tile, if one corner gives it.
    pub(super) fn lowest(&self, poly: &Poly) -> Option<Poly> {
        if locals_in(poly).next().is_some() {
            let slot = &self.tile.slots[0];
            return (self.tile.slots.len() == 1 && self.tile.lanes == 1)
                .then(|| self.instantiate(poly, &slot.copies[0]));
        }
        let mut drop = 0;
        for axis in self.tile.axes.iter().filter(|axis| axis.span() > 1) {
            drop += poly.slope(axis.id)?.min(0) * i128::from(axis.span() - 1);
        }
        let first = |sym| {
            self.tile
                .axes
                .iter()
                .find(|axis| sym == Sym::Loop(axis.id))
                .map(|axis| axis.first.clone())
        };
        Some(poly.map_symbols(&first) + drop)
    }

    /// The constraints that may fail somewhere in the tile.
    pub(super) fn pending(&mut self, constraints: &[Poly]) -> Vec<Poly> {
        let mut holds =
            |constraint: &Poly| self.lowest(constraint).is_some_and(|low| self.code.proves(&low));
        constraints.iter().filter(|constraint| !holds(constraint)).cloned().collect()
    }

    pub(super) fn test(&mut self, poly: Poly) -> Reg {
        self.code.value(Kind::scalar(Ty::Bool), Op::NonNegative(poly))
    }

    pub(super) fn guard(&mut self, constraints: &[Poly], slot: &Slot) -> Guard {
        let mut guard = Guard::default();
        let kind = Kind { ty: Ty::Bool, lanes: self.tile.lanes };
        for constraint in constraints {
            let instance = self.instantiate(constraint, &slot.copies[0]);
            let has_vector =
                self.tile.lanes > 1 && locals_in(constraint).any(|id| self.locals[id].varies);
            let mask = match instance.slope(LANE).filter(|_| !has_vector) {
                None => self.code.value(kind, Op::NonNegative(instance)),
                Some(slope) => {
                    let at_first = instance.substitute(LANE, &Poly::ZERO);
                    if self
                        .code
                        .is_evident(&(&at_first + slope.min(0) * i128::from(slot.count - 1)))
                    {
                        continue;
                    } else if slope == 0 {
                        let test = self.test(at_first);
                        guard.scalar = self.code.and(guard.scalar, Some(test));
                        continue;
                    } else if slope < 0 {
                        self.code.value(kind, Op::FirstLanes(Bound::ceil(at_first + 1, -slope)))
                    } else {
                        let before =
                            self.code.value(kind, Op::FirstLanes(Bound::ceil(-at_first, slope)));
                        self.code.value(kind, Op::Unary(UnaryOp::Not, before))
                    }
                }
            };
            guard.mask = self.code.and(guard.mask, Some(mask));
        }
        guard
    }

    /// `mask`, less the lanes that the slot does not use.
    pub(super) fn within_slot(&mut self, mask: Option<Reg>, slot: &Slot) -> Option<Reg> {
        let used = (slot.count < self.tile.lanes)
            .then(|| self.code.mask(self.tile.lanes, (1 << slot.count) - 1));
        self.code.and(mask, used)
    }

    /// The guard as one condition for a value of `lanes` lanes. A scalar is active if any lane is.
    pub(super) fn condition(&mut self, guard: Guard, slot: &Slot, lanes: u32) -> Option<Reg> {
        let mut mask = guard.mask;
        if lanes == 1 && mask.is_some() {
            mask = self.within_slot(mask, slot).map(|mask| self.code.any(mask));
        }
        self.code.and(guard.scalar, mask).map(|condition| self.code.widen(condition, lanes))
    }
}
