//! Loads and stores: how their lanes lie, when they are safe, and which can be left out.

use super::Lowerer;
use super::code::{Address, Inst, Kind, LANE, Lanes, Memory, Op, Reg, Row, Rows};
use super::locals::locals_in;
use super::tile::{Copy, Slot};
use crate::analysis::solver;
use crate::ir::{Access, ArrayId, Loop, Place, Poly, Storage, Ty, statements};
use crate::target::CACHE_LINE;

/// A register that holds what some memory holds.
pub struct Known {
    memory: Memory,
    kind: Kind,
    reg: Reg,
    /// The scope that it ends with.
    pub depth: usize,
    /// The store that put it there, while nothing can have read that.
    unread_store: Option<usize>,
}

pub fn depends_on_data(access: &Access) -> bool {
    access.row.iter().chain([&access.index]).any(|poly| locals_in(poly).next().is_some())
}

pub fn mentions(access: &Access, id: crate::ir::LoopId) -> bool {
    access.index.mentions(id) || access.row.as_ref().is_some_and(|row| row.mentions(id))
}

/// The runs of elements that it touches, if they are known.
fn runs(memory: &Memory, kind: Kind) -> Option<(&[Address], u32)> {
    match &memory.lanes {
        Lanes::Adjacent(address) | Lanes::Reversed(address) => {
            Some((std::slice::from_ref(address), kind.lanes))
        }
        Lanes::Parts { addresses, count, .. } => Some((addresses, *count)),
        Lanes::Strided { .. } | Lanes::Each { .. } => None,
    }
}

impl Known {
    fn may_overlap(&self, memory: &Memory, kind: Kind) -> bool {
        if self.memory.array != memory.array {
            return false;
        }
        let (Some((ours, our_len)), Some((theirs, their_len))) =
            (runs(&self.memory, self.kind), runs(memory, kind))
        else {
            return true;
        };
        let meet = |a: &Address, b: &Address| {
            a.base != b.base
                || a.offset < b.offset + i128::from(their_len)
                    && b.offset < a.offset + i128::from(our_len)
        };
        ours.iter().any(|a| theirs.iter().any(|b| meet(a, b)))
    }
}

impl Lowerer<'_> {
    /// The kind of register that an access fills.
    pub(super) fn access_kind(&self, access: &Access) -> Kind {
        let polys = || access.row.iter().chain([&access.index]);
        let varies = self
            .vector_loop()
            .is_some_and(|id| polys().any(|poly| self.locals.poly_varies(poly, id)));
        Kind {
            ty: self.nest.arrays[access.array].ty,
            lanes: if varies { self.tile.lanes } else { 1 },
        }
    }

    /// Where an access is in bounds: wherever its statement runs for some value of each loop that it
    /// does not depend on. That is often the whole tile, even at an edge.
    pub(super) fn safe_region(&self, access: &Access, domain: &[Poly]) -> Vec<Poly> {
        if self.is_contended(access) {
            return domain.to_vec();
        }
        let unused = self.tile.axes.iter().rev().filter(|axis| !mentions(access, axis.id));
        unused.fold(domain.to_vec(), |region, axis| {
            solver::project_exactly(&region, axis.id).unwrap_or(region)
        })
    }

    fn address(&mut self, array: ArrayId, row: Option<Row>, index: &Poly) -> Address {
        let pointer = Op::Pointer { array, row, index: index.without_constant() };
        Address {
            base: self.code.value(Kind::scalar(Ty::I64), pointer),
            offset: index.constant_term(),
        }
    }

    fn locate(
        &mut self,
        access: &Access,
        slot: &Slot,
        kind: Kind,
        mut mask: Option<Reg>,
    ) -> Memory {
        let array = access.array;
        let spot = |this: &Self, copy: &Copy| {
            (
                access.row.as_ref().map(|row| this.instantiate(row, copy)),
                this.instantiate(&access.index, copy),
            )
        };
        let (row, index) = spot(self, &slot.copies[0]);
        let vector = self.vector_loop().filter(|_| kind.is_vector());
        let row_varies = vector.is_some_and(|id| {
            access.row.as_ref().is_some_and(|row| self.locals.poly_varies(row, id))
        });
        let is_gather =
            vector.is_some() && locals_in(&access.index).any(|id| self.locals[id].varies);
        let stride = index.coefficient(LANE).filter(|_| !is_gather && !row_varies);
        let Some(stride) = stride else {
            let mask = if kind.is_vector() { self.within_slot(mask, slot) } else { mask };
            return Memory { array, lanes: Lanes::Each { row, index }, mask };
        };
        // Finding a row reads memory, so it stands under the mask too.
        let found_if = match mask.filter(|_| row.is_some()) {
            Some(mask) if kind.is_vector() => self.within_slot(Some(mask), slot),
            other => other,
        };
        let found_if = found_if.map(|mask| self.code.any(mask));
        let guarded = |row: Option<Poly>| row.map(|index| Row { index, found_if });
        let row = guarded(row);
        let at_lane =
            |index: &Poly, lane: u32| index.substitute(LANE, &Poly::constant(lane.into()));
        let is_partial = slot.count < kind.lanes;
        let lanes = match stride.as_constant() {
            _ if !kind.is_vector() => Lanes::Adjacent(self.address(array, row, &index)),
            Some(1)
                if is_partial
                    && mask.is_none()
                    && (slot.parts > 1 || self.prefers_pieces(access, slot.count)) =>
            {
                let spots: Vec<_> = slot.copies.iter().map(|copy| spot(self, copy)).collect();
                let mut addresses: Vec<_> = spots
                    .into_iter()
                    .map(|(row, index)| self.address(array, guarded(row), &at_lane(&index, 0)))
                    .collect();
                if addresses.len() > 1 && addresses.iter().all(|&other| other == addresses[0]) {
                    addresses.resize(slot.parts as usize, addresses[0]);
                }
                return Memory {
                    array,
                    lanes: Lanes::Parts { parts: slot.parts, count: slot.count, addresses },
                    mask,
                };
            }
            Some(1) => Lanes::Adjacent(self.address(array, row, &at_lane(&index, 0))),
            Some(-1) if !is_partial && mask.is_none() => {
                Lanes::Reversed(self.address(array, row, &at_lane(&index, kind.lanes - 1)))
            }
            _ => {
                let is_column = |last: &Poly| {
                    access.subscripts.len() > 1 && vector.is_some_and(|id| !last.mentions(id))
                };
                let rows = if access.subscripts.last().is_some_and(is_column) {
                    Rows::Apart
                } else {
                    Rows::MayOverlap
                };
                Lanes::Strided {
                    first: self.address(array, row, &at_lane(&index, 0)),
                    stride,
                    rows,
                }
            }
        };
        if kind.is_vector() {
            mask = self.within_slot(mask, slot);
        }
        Memory { array, lanes, mask }
    }

    /// Stores across rows are transposed together only if those of one vector follow each other.
    pub(super) fn order_for_stores<T>(
        &self,
        access: &Access,
        items: &mut [T],
        slot: fn(&T) -> &Slot,
    ) {
        if let Some(axis) = self.tile.vector_axis()
            && access.index.slope(self.tile.axes[axis].id).is_none_or(|slope| slope.abs() > 1)
            && self.tile.slots.iter().all(|slot| slot.parts == 1)
        {
            items.sort_by_key(|item| slot(item).copies[0][axis]);
        }
    }

    /// A folded vector moves in parts, which take no mask. Tails are folded only where all their lanes
    /// run or none does, so a branch serves.
    fn folded_guard(&mut self, slot: &Slot, mask: Option<Reg>) -> Option<Reg> {
        mask.filter(|_| slot.parts > 1).map(|mask| self.code.any(mask))
    }

    /// Whether a partial vector is better moved in plain pieces than under a mask.
    fn prefers_pieces(&self, access: &Access, count: u32) -> bool {
        let array = &self.nest.arrays[access.array];
        let most = if array.storage == Storage::Shared { 1 } else { 3 };
        count.count_ones() <= most || !self.isa.machine().masks(array.ty)
    }

    pub(super) fn load(
        &mut self,
        access: &Access,
        slot: &Slot,
        kind: Kind,
        mask: Option<Reg>,
    ) -> Reg {
        if let Some(runs) = self.folded_guard(slot, mask) {
            let zero = self.code.constant(kind, 0);
            let loaded = self.code.variable(kind, Op::Copy(zero));
            self.provided(Some(runs), |this| {
                let (since, value) = (this.code.size(), this.load(access, slot, kind, None));
                this.code.set(loaded, value, since);
            });
            return self.code.snapshot(loaded);
        }
        let memory = self.locate(access, slot, kind, mask);
        if let Some(known) =
            self.known.iter().find(|known| known.kind == kind && known.memory == memory)
        {
            return known.reg;
        }
        for known in self.known.iter_mut().filter(|known| known.unread_store.is_some()) {
            if known.may_overlap(&memory, kind) {
                known.unread_store = None;
            }
        }
        self.prefetch(access, slot);
        let reg = self.code.fresh(kind, Op::Load(memory.clone()));
        self.known.push(Known { memory, kind, reg, depth: self.code.depth(), unread_store: None });
        reg
    }

    pub(super) fn store(&mut self, access: &Access, slot: &Slot, value: Reg, mask: Option<Reg>) {
        if let Some(runs) = self.folded_guard(slot, mask) {
            return self.provided(Some(runs), |this| this.store(access, slot, value, None));
        }
        let kind = self.code.kind(value);
        let memory = self.locate(access, slot, kind, mask);
        let value = self.code.snapshot(value);
        let same = self.known.iter().find(|known| known.kind == kind && known.memory == memory);
        if let Some(dead) = same.and_then(|known| known.unread_store) {
            self.code.remove(dead);
        }
        self.known.retain(|known| !known.may_overlap(&memory, kind));
        self.prefetch(access, slot);
        let position = self.code.push(Inst::Store(memory.clone(), value));
        // Lanes that may coincide do not all read back what they stored.
        if runs(&memory, kind).is_some() {
            self.known.push(Known {
                memory,
                kind,
                reg: value,
                depth: self.code.depth(),
                unread_store: Some(position),
            });
        }
    }

    /// Control flow follows, so the stores so far stay.
    pub(super) fn keep_stores(&mut self) {
        self.known.iter_mut().for_each(|known| known.unread_store = None);
    }

    /// A loop follows, in whose later iterations these arrays have changed.
    pub(super) fn forget_written(&mut self, target: &Loop) {
        if self.known.is_empty() {
            return;
        }
        for stmt in statements(&target.body) {
            if let Some(Place::Element(access)) = stmt.item.target() {
                self.known.retain(|known| known.memory.array != access.array);
            }
        }
    }

    fn prefetch(&mut self, access: &Access, slot: &Slot) {
        let wanted = self
            .prefetches
            .iter()
            .filter(|(_, prefetch)| prefetch.array == access.array && access.row.is_none());
        for (id, prefetch) in wanted.copied().collect::<Vec<_>>() {
            let ahead =
                access.index.substitute(id, &(Poly::from(id) + i128::from(prefetch.distance)));
            if ahead == access.index || depends_on_data(access) {
                continue;
            }
            let index = self.instantiate(&ahead, &slot.copies[0]).substitute(LANE, &Poly::ZERO);
            let mut address = self.address(access.array, None, &index);
            let line = i128::from(CACHE_LINE / self.nest.arrays[access.array].ty.bytes());
            address.offset = address.offset.div_euclid(line) * line;
            // As a value, it is asked for once in a scope.
            self.code.value(Kind::scalar(Ty::Bool), Op::Prefetch(address));
        }
    }
}
