//! Reductions along a vector loop. Each lane keeps a partial result and they meet at the end, or the
//! lanes take turns.

use super::Lowerer;
use super::code::{Kind, Op, Reg};
use super::locals::places;
use super::statement::Run;
use super::tile::Slot;
use crate::ir::{BinaryOp, Expr, ExprKind, Loop, Place, Ty, statements};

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

    /// Adds all lanes of a reduction into its scalar target.
    pub(super) fn accumulate_lanes(
        &mut self,
        op: BinaryOp,
        place: &'a Place,
        value: &'a Expr,
        run: &mut Run<'a>,
        slot: &Slot,
        mask: Option<Reg>,
    ) {
        let since = self.code.size();
        let current = self.read(place, run, slot, 1);
        let (guard, mask) = (mask, self.within_slot(mask, slot));
        let total = if self.tile.vector_axis().is_some_and(|at| self.tile.axes[at].is_ordered) {
            self.accumulate_in_turn(current, value, run, slot, guard)
        } else {
            let neutral = self.neutral(op, current, self.tile.lanes);
            run.accumulator = Some(neutral);
            let mut terms = self.eval(value, run, slot, self.tile.lanes);
            if let Some(mask) = mask {
                terms = self.code.value(self.code.kind(terms), Op::Select([mask, terms, neutral]));
            }
            let together = self.code.fresh(Kind::scalar(value.ty), Op::Reduce(op, terms));
            self.code.binary(op, current, together)
        };
        match (self.variable_of(place, slot), place) {
            (None, Place::Element(access)) => {
                let any = mask.map(|mask| self.code.any(mask));
                self.store(access, slot, total, any);
            }
            (variable, _) => {
                variable.into_iter().for_each(|variable| self.code.set(variable, total, since))
            }
        }
    }

    /// Computes a reduction's other operands in vectors, and applies them to `total` lane by lane.
    fn accumulate_in_turn(
        &mut self,
        mut total: Reg,
        value: &'a Expr,
        run: &mut Run<'a>,
        slot: &Slot,
        mask: Option<Reg>,
    ) -> Reg {
        let (kind, target) = (Kind::scalar(value.ty), run.stmt.target());
        let is_total = |operand: &Expr| matches!(&operand.kind, ExprKind::Read(place) if Some(place) == target);
        let vectors: Vec<_> = (value.operands().iter())
            .map(|operand| {
                (!is_total(operand)).then(|| self.eval(operand, run, slot, self.tile.lanes))
            })
            .collect();
        for lane in 0..slot.count {
            let operands: Vec<_> = (vectors.iter())
                .map(|vector| {
                    vector.map_or(total, |vector| self.code.value(kind, Op::Lane(vector, lane)))
                })
                .collect();
            let step = match value.kind {
                ExprKind::Binary(op, _) => Op::Binary(op, [operands[0], operands[1]]),
                _ => Op::MulAdd([operands[0], operands[1], operands[2]]),
            };
            let mut next = self.code.value(kind, step);
            if let Some(mask) = mask {
                let is_active = self.code.value(Kind::scalar(Ty::Bool), Op::Lane(mask, lane));
                next = self.code.value(kind, Op::Select([is_active, next, total]));
            }
            total = next;
        }
        total
    }
}
