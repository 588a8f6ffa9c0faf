//! Lowers statements for each slot of the tile.

use super::Lowerer;
use super::code::{Inst, Kind, LANE, Op, Reg};
use super::guards::Guard;
use super::locals::locals_in;
use super::memory::{depends_on_data, mentions};
use super::tile::{Copy, Slot};
use crate::ir::{
    Access, ArrayId, BinaryOp, Effect, Expr, ExprKind, Place, Poly, Stmt, Ty, UnaryOp,
};
use std::rc::Rc;

/// A statement, as it is lowered for one slot after another.
pub struct Run<'a> {
    pub stmt: &'a Stmt,
    /// The part of its domain that may fail in this tile.
    pending: Vec<Poly>,
    /// The like for each read, which is safe in more places.
    regions: Vec<(&'a Access, Rc<Vec<Poly>>)>,
    /// Reads that earlier slots made, by the copies that they depend on. It saves compile time alone.
    reads: Vec<(&'a Access, Vec<u32>, Reg)>,
    /// The arrays that may change from one slot to the next.
    written: Vec<ArrayId>,
    /// The value of `when` in this slot.
    condition: Option<Reg>,
    /// What a read of the target gives, where lanes accumulate apart.
    pub accumulator: Option<Reg>,
}

impl<'a> Lowerer<'a> {
    /// Runs all the statements for one slot, then for the next.
    pub(super) fn statements(&mut self, stmts: &[&'a Stmt]) {
        let element = |stmt: &'a Stmt| match stmt.target() {
            Some(Place::Element(access)) => Some(access),
            _ => None,
        };
        let written: Vec<_> = stmts.iter().filter_map(|stmt| element(stmt)).collect();
        let mut runs: Vec<_> = stmts.iter().filter_map(|stmt| self.start(stmt, &written)).collect();
        let mut slots = self.tile.slots.clone();
        if let Some(access) = written.iter().find(|access| self.cell(access).is_none()) {
            self.order_for_stores(access, &mut slots, |slot| slot);
        }
        for slot in &slots {
            runs.iter_mut().for_each(|run| self.run(run, slot));
        }
    }

    /// `None` if the statement runs nowhere in the tile.
    fn start(&mut self, stmt: &'a Stmt, written: &[&Access]) -> Option<Run<'a>> {
        let pending = self.pending(&stmt.domain);
        if pending.iter().any(|c| self.lowest(&-c).is_some_and(|low| self.code.proves(&(low - 1))))
        {
            return None;
        }
        Some(Run {
            stmt,
            pending,
            regions: Vec::new(),
            reads: Vec::new(),
            written: written.iter().map(|access| access.array).collect(),
            condition: None,
            accumulator: None,
        })
    }

    fn run(&mut self, run: &mut Run<'a>, slot: &Slot) {
        (run.condition, run.accumulator) = (None, None);
        let stmt = run.stmt;
        if let Some(when) = &stmt.when {
            let lanes = if self.is_uniform(when, slot) { 1 } else { self.tile.lanes };
            let condition = self.eval(when, run, slot, lanes);
            run.condition = Some(self.code.snapshot(condition));
        }
        match &stmt.effect {
            Effect::Assign(place, value) => self.assign(place, value, run, slot),
            Effect::RequireData(claim) => {
                let guard = self.guard_of(&run.pending, run.condition, slot);
                self.branch(guard, run, |this, run| {
                    let holds = this.eval(claim, run, slot, 1);
                    this.code.push(Inst::If(holds, Vec::new(), vec![Inst::Decline]));
                });
            }
            Effect::Require(_) => {}
        }
    }

    /// Whether an innermost body should be done with each slot before it starts the next, so that
    /// its locals take one register each. No dependence runs from a later slot to an earlier one,
    /// but a folded slot runs late.
    pub(super) fn runs_by_slot(&self, stmts: &[&Stmt]) -> bool {
        let is_own = |stmt: &&Stmt| matches!(stmt.target(), Some(Place::Local(id)) if self.locals[*id].home.len() == self.tile.axes.len());
        let Some((last, earlier)) = stmts.split_last() else { return false };
        let is_target = |place: &&Place| match (place, last.target()) {
            (Place::Element(read), Some(Place::Element(target))) => read.array == target.array,
            (place, target) => Some(*place) == target,
        };
        let only_prepares = |stmt: &&Stmt| is_own(stmt) && !stmt.reads().iter().any(is_target);
        earlier.iter().any(is_own)
            && (self.tile.slots.iter().all(|slot| slot.parts == 1)
                || earlier.iter().all(only_prepares))
    }

    fn is_uniform(&self, expr: &Expr, slot: &Slot) -> bool {
        slot.parts == 1 && self.vector_loop().is_none_or(|id| !self.locals.expr_varies(expr, id))
    }

    fn guard_of(&mut self, constraints: &[Poly], condition: Option<Reg>, slot: &Slot) -> Guard {
        let mut guard = self.guard(constraints, slot);
        let is_mask = condition.is_some_and(|reg| self.code.kind(reg).is_vector());
        let part = if is_mask { &mut guard.mask } else { &mut guard.scalar };
        *part = self.code.and(*part, condition);
        guard
    }

    fn branch(
        &mut self,
        guard: Guard,
        run: &mut Run<'a>,
        then: impl FnOnce(&mut Self, &mut Run<'a>),
    ) {
        let reads = run.reads.len();
        self.provided(guard.scalar, |this| then(this, run));
        if guard.scalar.is_some() {
            run.reads.truncate(reads);
        }
    }

    fn assign(&mut self, place: &'a Place, value: &'a Expr, run: &mut Run<'a>, slot: &Slot) {
        let variable = self.variable_of(place, slot);
        if let (Place::Local(id), None) = (place, variable) {
            // It held nothing before, so no guard has anything to protect.
            let kind = self.local_kind(*id);
            let reg = self.eval(value, run, slot, kind.lanes);
            let is_final = self.locals[*id].assignments == 1;
            let reg = if is_final {
                self.code.snapshot(reg)
            } else {
                self.code.variable(kind, Op::Copy(reg))
            };
            self.bindings.insert(self.binding_key(*id, &slot.copies[0]), reg);
            return;
        }
        let harmless: &[Poly] = match place {
            Place::Local(id) => &self.locals[*id].alive,
            Place::Element(access) => self.cell(access).map_or(&[], |cell| &cell.guard),
        };
        let needed: Vec<_> = run
            .pending
            .iter()
            .filter(|constraint| !harmless.contains(constraint))
            .cloned()
            .collect();
        let lanes = self.tile.lanes;
        let blended_by =
            run.condition.filter(|&reg| variable.is_none() && self.stores_by_blending(place, reg));
        let guard = self.guard_of(&needed, run.condition.filter(|_| blended_by.is_none()), slot);
        self.branch(guard, run, |this, run| {
            let since = this.code.size();
            let partial = variable.and_then(|total| this.partial_of(total, slot));
            let lanes_share_target = lanes > 1
                && partial.is_none()
                && this.vector_loop().is_some_and(|id| !this.locals.place_varies(place, id));
            if lanes_share_target && let Some(op) = run.stmt.reduction() {
                return this.accumulate_lanes(op, place, value, run, slot, guard.mask);
            }
            run.accumulator = partial;
            let mut result = this.eval(value, run, slot, lanes);
            match (partial.or(variable), place) {
                (Some(variable), _) => {
                    let mask = if partial.is_some() {
                        this.within_slot(guard.mask, slot)
                    } else {
                        guard.mask
                    };
                    if let Some(mask) = mask {
                        result = this
                            .code
                            .value(this.code.kind(result), Op::Select([mask, result, variable]));
                    }
                    this.code.set(variable, result, since);
                }
                (None, Place::Element(access)) => {
                    if let Some(condition) = blended_by {
                        let kind = this.code.kind(result);
                        let old = this.load(access, slot, kind, guard.mask);
                        result = this.code.value(kind, Op::Select([condition, result, old]));
                    }
                    this.store(access, slot, result, guard.mask);
                }
                (None, Place::Local(_)) => {
                    unreachable!("a local without a register was bound above")
                }
            }
        });
    }

    /// Whether a store under a condition on data had better write the old value back where that
    /// fails. The guard proves an affine access in bounds whatever the data says.
    fn stores_by_blending(&self, place: &Place, condition: Reg) -> bool {
        let (Place::Element(access), Some(vector)) = (place, self.vector_loop()) else {
            return false;
        };
        let stride = access.index.slope(vector).filter(|&stride| stride != 0);
        self.code.kind(condition).is_vector()
            && !depends_on_data(access)
            && !access.row.iter().any(|row| row.mentions(vector))
            && stride.is_some_and(|stride| stride != 1 || !self.isa.machine().has_mask_registers)
    }

    /// The value of `expr` in a register of `lanes` lanes.
    pub(super) fn eval(
        &mut self,
        expr: &'a Expr,
        run: &mut Run<'a>,
        slot: &Slot,
        lanes: u32,
    ) -> Reg {
        // Float arithmetic on loads is as cheap in every lane as in one, and saves a shuffle.
        let is_costly = match &expr.kind {
            ExprKind::Unary(UnaryOp::Method(_) | UnaryOp::Approximate(_), _)
            | ExprKind::Binary(BinaryOp::Method(_) | BinaryOp::Approximate(_), _) => true,
            ExprKind::Call(..) | ExprKind::Index(_) | ExprKind::Cast(_) => true,
            ExprKind::Read(_) => false,
            _ => !expr.ty.is_float() && run.accumulator.is_none(),
        };
        if lanes > 1 && is_costly && self.is_uniform(expr, slot) {
            let scalar = self.eval(expr, run, slot, 1);
            return self.code.widen(scalar, lanes);
        }
        let kind = Kind { ty: expr.ty, lanes };
        let operands: Vec<_> =
            expr.operands().iter().map(|operand| self.eval(operand, run, slot, lanes)).collect();
        let op = match &expr.kind {
            ExprKind::Const(bits) => return self.code.constant(kind, *bits),
            ExprKind::Input(id) => {
                let scalar = self.code.value(Kind::scalar(expr.ty), Op::Input(*id));
                return self.code.widen(scalar, lanes);
            }
            ExprKind::Read(place) => return self.read(place, run, slot, lanes),
            ExprKind::Index(poly) => Op::Index(self.instantiate(poly, &slot.copies[0])),
            ExprKind::Unary(op, _) => Op::Unary(*op, operands[0]),
            ExprKind::Binary(op, _) => Op::Binary(*op, [operands[0], operands[1]]),
            ExprKind::Cast(_) => Op::Cast(operands[0]),
            ExprKind::MulAdd(_) => Op::MulAdd([operands[0], operands[1], operands[2]]),
            ExprKind::Select(_) => Op::Select([operands[0], operands[1], operands[2]]),
            ExprKind::Call(function, _) => {
                let mut mask = self.active(run, slot, lanes);
                if lanes > 1 {
                    mask = self.within_slot(mask, slot);
                }
                Op::Call { function: *function, arguments: operands, mask }
            }
        };
        debug_assert!(lanes > 1 || !matches!(&op, Op::Index(poly) if poly.mentions(LANE)));
        self.code.value(kind, op)
    }

    /// Where the statement takes effect.
    fn active(&mut self, run: &Run, slot: &Slot, lanes: u32) -> Option<Reg> {
        let guard = self.guard_of(&run.pending, run.condition, slot);
        self.condition(guard, slot, lanes)
    }

    pub(super) fn read(
        &mut self,
        place: &'a Place,
        run: &mut Run<'a>,
        slot: &Slot,
        lanes: u32,
    ) -> Reg {
        if let Some(accumulator) = run.accumulator.filter(|_| run.stmt.target() == Some(place)) {
            return accumulator;
        }
        if lanes > 1 && self.vector_loop().is_some_and(|id| self.locals.place_varies(place, id)) {
            return self.read_register(place, run, slot, lanes);
        }
        // Each part of a folded vector repeats the scalar of its own row.
        let mut vector = None;
        for (part, copy) in slot.copies.iter().enumerate() {
            let row = Slot { copies: vec![copy.clone()], parts: 1, count: slot.count };
            let scalar = self.read_register(place, run, &row, 1);
            let repeated = self.code.widen(scalar, lanes);
            vector = Some(match vector {
                Some(earlier) if earlier != repeated => {
                    let later_parts = Poly::constant(-1 << (part as u32 * lanes / slot.parts));
                    let later_parts =
                        self.code.global(Kind { ty: Ty::Bool, lanes }, Op::Opaque(later_parts));
                    self.code.value(
                        self.code.kind(repeated),
                        Op::Select([later_parts, repeated, earlier]),
                    )
                }
                _ => repeated,
            });
        }
        vector.expect("a slot has a copy")
    }

    fn read_register(
        &mut self,
        place: &'a Place,
        run: &mut Run<'a>,
        slot: &Slot,
        lanes: u32,
    ) -> Reg {
        let kind = Kind { ty: self.nest.type_of(place), lanes };
        if let Some(reg) = self.variable_of(place, slot) {
            return reg;
        }
        // A local that was never assigned is read only by iterations that do not run.
        let Place::Element(access) = place else { return self.code.constant(kind, 0) };
        let is_affine = !depends_on_data(access)
            && run.stmt.domain.iter().all(|c| locals_in(c).next().is_none());
        if !is_affine {
            let mask = self.active(run, slot, lanes);
            return self.load(access, slot, kind, mask);
        }
        let is_stable = !run.written.contains(&access.array);
        let key = self.copies_that_matter(access, &slot.copies);
        if let Some((.., reg)) = run
            .reads
            .iter()
            .find(|(other, copies, _)| std::ptr::eq(*other, access) && *copies == key)
        {
            return *reg;
        }
        let region = self.pending_region(access, run);
        let guard = self.guard(&region, slot);
        let mask = self.condition(guard, slot, lanes);
        let reg = self.load(access, slot, kind, mask);
        if is_stable && region.is_empty() {
            run.reads.push((access, key, reg));
        }
        debug_assert!(kind.ty != Ty::Bool || lanes == 1);
        reg
    }

    fn copies_that_matter(&self, access: &Access, copies: &[Copy]) -> Vec<u32> {
        let matters = |&position: &usize| {
            self.tile.axes[position].copies > 1 && mentions(access, self.tile.axes[position].id)
        };
        copies
            .iter()
            .flat_map(|copy| {
                (0..copy.len()).filter(matters).map(|position| copy[position]).chain([u32::MAX])
            })
            .collect()
    }

    fn pending_region(&mut self, access: &'a Access, run: &mut Run<'a>) -> Rc<Vec<Poly>> {
        if let Some((_, region)) =
            run.regions.iter().find(|(other, _)| std::ptr::eq(*other, access))
        {
            return region.clone();
        }
        let region = if run.pending.is_empty() {
            Vec::new()
        } else {
            self.safe_region(access, &run.stmt.domain)
        };
        let region = Rc::new(self.pending(&region));
        run.regions.push((access, region.clone()));
        region
    }
}
