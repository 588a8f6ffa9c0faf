//! Reductions along a vector loop: each lane keeps a partial result, and they meet at the end.

use super::Lowerer;
use super::code::{Kind, Op, Reg};
use super::locals::places;
use super::tile::Slot;
use crate::ir::{BinaryOp, Loop, Place, Ty, statements};

pub struct Partial {
    /// The scalar variable that the source accumulates in.
    total: Reg,
    op: BinaryOp,
    /// One for each jammed vector.
    vectors: Vec<Reg>,
}

impl<'a> Lowerer<'a> {
    /// The variable that holds a place, for one slot, if it is not in memory.
    pub(super) fn variable_of(&self, place: &Place, slot: &Slot) -> Option<Reg> {
        match place {
            Place::Local(id) => self.binding(*id, &slot.copies[0]),
            Place::Element(access) => self.cell(access)?.reg(&slot.copies),
        }
    }

    pub(super) fn partial_of(&self, total: Reg, slot: &Slot) -> Option<Reg> {
        let partial = self.partials.iter().find(|partial| partial.total == total)?;
        Some(partial.vectors[slot.copies[0][self.tile.vector_axis()?] as usize])
    }

    /// A vector that changes nothing when it is combined with `current`, in whole or in part.
    pub(super) fn neutral(&mut self, op: BinaryOp, current: Reg, lanes: u32) -> Reg {
        let kind = Kind { lanes, ..self.code.kind(current) };
        let bits = match (op, kind.ty) {
            (BinaryOp::Add, Ty::F32) => (-0.0_f32).to_bits().into(),
            (BinaryOp::Add, Ty::F64) => (-0.0_f64).to_bits(),
            (BinaryOp::Add | BinaryOp::Xor, _) => 0,
            (BinaryOp::Mul, Ty::F32) => 1.0_f32.to_bits().into(),
            (BinaryOp::Mul, Ty::F64) => 1.0_f64.to_bits(),
            (BinaryOp::Mul, _) => 1,
            _ => return self.code.widen(current, lanes),
        };
        self.code.constant(kind, bits)
    }

    pub(super) fn with_partials(&mut self, target: &'a Loop, lower: impl FnOnce(&mut Self)) {
        let lanes = target.form.lanes();
        if lanes == 1 || target.form.ordered {
            return lower(self);
        }
        let (inside, tile) = (statements(&target.body), self.tile.clone());
        for stmt in &inside {
            let (Some(place), Some(op)) = (stmt.item.target(), stmt.item.reduction()) else {
                continue;
            };
            let mut users = inside.iter().filter(|other| places(other.item).contains(&place));
            let is_private =
                matches!(place, Place::Local(id) if self.locals[*id].home.contains(&target.id));
            if is_private
                || !users.all(|other| {
                    other.item.target() == Some(place) && other.item.reduction() == Some(op)
                })
            {
                continue;
            }
            for slot in &tile.slots {
                let Some(total) = self.variable_of(place, slot) else { continue };
                if self.partials.iter().all(|partial| partial.total != total) {
                    let neutral = self.neutral(op, total, lanes);
                    let kind = self.code.kind(neutral);
                    let vectors = (0..target.form.jam)
                        .map(|_| self.code.variable(kind, Op::Copy(neutral)))
                        .collect();
                    self.partials.push(Partial { total, op, vectors });
                }
            }
        }
        lower(self);
        for Partial { total, op, mut vectors } in std::mem::take(&mut self.partials) {
            while vectors.len() > 1 {
                vectors = vectors
                    .chunks(2)
                    .map(|pair| pair.get(1).map_or(pair[0], |&b| self.code.binary(op, pair[0], b)))
                    .collect();
            }
            let since = self.code.size();
            let lanes_together = self.code.fresh(self.code.kind(total), Op::Reduce(op, vectors[0]));
            let combined = self.code.binary(op, total, lanes_together);
            self.code.set(total, combined, since);
        }
    }
}
