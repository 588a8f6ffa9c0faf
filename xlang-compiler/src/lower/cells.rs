//! Keeps array elements in registers for as long as their addresses do not change.

use super::Lowerer;
use super::code::{Op, Reg};
use super::locals::{locals_in, places};
use super::loops::is_innermost;
use super::memory::{depends_on_data, mentions};
use super::tile::{Copy, Slot};
use crate::analysis::solver;
use crate::ir::{Access, Effect, Located, Loop, LoopId, Node, Place, Poly, Stmt, Sym, statements};

/// An access that lives in registers: one for each element, or vector, that the tile reaches by it.
pub struct Cell<'a> {
    access: &'a Access,
    /// The positions of the axes that it depends on.
    axes: Vec<usize>,
    regs: Vec<(Vec<u32>, Slot, Reg)>,
    /// Where one of these fails, the register is not written back, so it may hold anything.
    pub guard: Vec<Poly>,
    is_written: bool,
}

impl Cell<'_> {
    fn key(&self, copies: &[Copy]) -> Vec<u32> {
        copies.iter().flat_map(|copy| self.axes.iter().map(|&axis| copy[axis])).collect()
    }

    pub fn reg(&self, copies: &[Copy]) -> Option<Reg> {
        let key = self.key(copies);
        self.regs.iter().find(|(other, ..)| *other == key).map(|&(.., reg)| reg)
    }
}

/// One access of one statement.
struct Use<'a> {
    access: &'a Access,
    stmt: &'a Stmt,
    /// The loops around it, within the scope that is being looked at.
    loops: Vec<&'a Loop>,
    is_write: bool,
}

fn uses<'a>(stmts: Vec<Located<'a, Stmt>>, around: Option<&'a Loop>) -> Vec<Use<'a>> {
    let mut found = Vec::new();
    for Located { item: stmt, loops } in stmts {
        let loops: Vec<_> = around.into_iter().chain(loops).collect();
        for place in places(stmt) {
            if let Place::Element(access) = place {
                let is_write = stmt.target().is_some_and(|target| std::ptr::eq(target, place));
                found.push(Use { access, stmt, loops: loops.clone(), is_write });
            }
        }
    }
    found
}

impl Use<'_> {
    /// The coordinates of its element. Those of coalesced loops have counters that are not ours.
    fn coordinates(&self, others: &Use) -> Vec<&Poly> {
        if self.stmt.quotients.is_empty() && others.stmt.quotients.is_empty() {
            self.access.subscripts.iter().collect()
        } else {
            self.access.row.iter().chain([&self.access.index]).collect()
        }
    }

    /// The iterations of the outer loops in which it happens at all.
    fn outer_domain(&self) -> Option<Vec<Poly>> {
        let is_affine =
            self.stmt.domain.iter().all(|constraint| locals_in(constraint).next().is_none());
        let mut inner = self.loops.iter().rev();
        inner
            .try_fold(self.stmt.domain.clone(), |domain, inner| {
                solver::project_exactly(&domain, inner.id)
            })
            .filter(|_| is_affine)
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn cell(&self, access: &Access) -> Option<&Cell<'a>> {
        self.cells.iter().find(|cell| cell.access == access)
    }

    /// Lowers a loop, or the part of it where the `within` facts hold, with its invariant elements
    /// in registers. One that is only read is worth a register only in an innermost loop.
    pub(super) fn with_cells_over(
        &mut self,
        target: &'a Loop,
        within: &[Poly],
        lower: impl FnOnce(&mut Self),
    ) {
        let uses = uses(statements(&target.body), Some(target));
        self.with_cells(&uses, within, |found| found.is_write || is_innermost(target), lower);
    }

    /// Lowers a body whose statements and loops pass elements on to each other.
    pub(super) fn with_cells_across(&mut self, nodes: &'a [Node], lower: impl FnOnce(&mut Self)) {
        if nodes.len() < 2 || nodes.iter().all(|node| matches!(node, Node::Stmt(_))) {
            return lower(self);
        }
        self.with_cells(
            &uses(statements(nodes), None),
            &[],
            |found| found.is_write && !found.loops.is_empty(),
            lower,
        );
    }

    fn with_cells(
        &mut self,
        uses: &[Use<'a>],
        within: &[Poly],
        is_wanted: impl Fn(&Use) -> bool,
        lower: impl FnOnce(&mut Self),
    ) {
        let outer = self.cells.len();
        // A check of data must stay ahead of the read that it protects.
        if !uses.iter().any(|found| matches!(found.stmt.effect, Effect::RequireData(_))) {
            for found in uses.iter().filter(|found| is_wanted(found)) {
                if self.cell(found.access).is_none()
                    && let Some(cell) = self.promote(found, uses, within)
                {
                    self.cells.push(cell);
                }
            }
        }
        lower(self);
        for mut cell in self.cells.split_off(outer).into_iter().filter(|cell| cell.is_written) {
            self.order_for_stores(cell.access, &mut cell.regs, |(_, slot, _)| slot);
            for (_, slot, reg) in &cell.regs {
                let guard = self.guard(&cell.guard, slot);
                let mask = self.condition(guard, slot, self.code.kind(*reg).lanes);
                self.store(cell.access, slot, *reg, mask);
            }
        }
    }

    fn promote(
        &mut self,
        candidate: &Use<'a>,
        uses: &[Use<'a>],
        within: &[Poly],
    ) -> Option<Cell<'a>> {
        let access = candidate.access;
        let (same, others): (Vec<_>, Vec<_>) = uses
            .iter()
            .filter(|other| other.access.array == access.array)
            .partition(|other| other.access == access);
        if depends_on_data(access)
            || same.iter().any(|u| self.belongs_to_threads(u.stmt, access, u.is_write, &u.loops))
            || same.iter().any(|found| found.loops.iter().any(|inner| mentions(access, inner.id)))
        {
            return None;
        }
        let kind = self.access_kind(access);
        // Lanes that overwrite one element take turns through memory.
        let lanes_collide = |found: &&Use| {
            let has_lanes =
                self.tile.lanes > 1 || found.loops.iter().any(|inner| inner.form.lanes() > 1);
            found.is_write && has_lanes && !kind.is_vector() && found.stmt.reduction().is_none()
        };
        // What is only overwritten may be uninitialised, as the room for a `push` is.
        let only_overwrites = same.iter().all(|found| found.is_write && found.stmt.when.is_none());
        if only_overwrites || same.iter().any(lanes_collide) {
            return None;
        }
        let is_written = same.iter().any(|found| found.is_write);
        // The registers stand for the elements of the use that reaches furthest.
        let domains: Vec<_> =
            same.iter().map(|found| found.outer_domain()).collect::<Option<_>>()?;
        let guards: Vec<_> = domains.iter().map(|domain| self.pending(domain)).collect();
        let widest = (0..same.len())
            .find(|&w| guards.iter().all(|other| guards[w].iter().all(|c| other.contains(c))))?;
        let (owner, domain) = (same[widest], &domains[widest]);
        let mut rivals = others.iter().filter(|other| is_written || other.is_write);
        if rivals.any(|other| self.may_meet(owner, domain, other, within))
            || is_written && !self.copies_differ(owner, domain)
        {
            return None;
        }

        let tile = self.tile.clone();
        let axes =
            (0..tile.axes.len()).filter(|&axis| mentions(access, tile.axes[axis].id)).collect();
        let mut guard = guards[widest].clone();
        if !guard.is_empty() {
            // One register may serve several iterations, so its guard must speak of the element.
            let region = self.safe_region(access, domain);
            let is_shared = |c: &Poly| {
                tile.axes.iter().any(|axis| {
                    axis.span() > 1 && !mentions(access, axis.id) && c.mentions(axis.id)
                })
            };
            if !is_written {
                guard = self.pending(&region);
            }
            if guard.iter().any(is_shared) {
                return None;
            }
        }
        let mut cell = Cell { access, axes, regs: Vec::new(), guard, is_written };
        let scalars = |slot: &Slot| {
            slot.copies
                .iter()
                .map(|copy| Slot { copies: vec![copy.clone()], parts: 1, count: slot.count })
                .collect()
        };
        for slot in tile
            .slots
            .iter()
            .flat_map(|slot| if kind.is_vector() { vec![slot.clone()] } else { scalars(slot) })
        {
            if cell.reg(&slot.copies).is_none() {
                let guard = self.guard(&cell.guard, &slot);
                let mask = self.condition(guard, &slot, kind.lanes);
                let mut reg = self.load(access, &slot, kind, mask);
                if is_written {
                    reg = self.code.variable(kind, Op::Copy(reg));
                }
                cell.regs.push((cell.key(&slot.copies), slot, reg));
            }
        }
        Some(cell)
    }

    /// `poly` in an unknown iteration of the tile. Each `side` has unknowns of its own.
    fn somewhere(&self, poly: &Poly, side: u32) -> Poly {
        poly.map_symbols(&|sym| {
            let position = self.tile.axes.iter().position(|axis| sym == Sym::Loop(axis.id))?;
            let axis = &self.tile.axes[position];
            Some(if axis.span() > 1 {
                &axis.first + offset(position, side)
            } else {
                axis.first.clone()
            })
        })
    }

    /// What is true when `ours` and `theirs`, in any two iterations of the tile, are one element.
    fn meeting(
        &self,
        ours: &Use,
        our_domain: &[Poly],
        theirs: &Use,
        their_domain: &[Poly],
    ) -> Vec<Poly> {
        // Registers and locals share symbols, so facts about registers stay out.
        let mut system: Vec<_> = self
            .code
            .facts()
            .iter()
            .filter(|fact| locals_in(fact).next().is_none())
            .cloned()
            .collect();
        for (position, axis) in
            self.tile.axes.iter().enumerate().filter(|(_, axis)| axis.span() > 1)
        {
            for side in 0..2 {
                system.extend([
                    offset(position, side),
                    -offset(position, side) + i128::from(axis.span() - 1),
                ]);
            }
        }
        system.extend(our_domain.iter().map(|constraint| self.somewhere(constraint, 0)));
        system.extend(their_domain.iter().map(|constraint| self.somewhere(constraint, 1)));
        for (a, b) in ours.coordinates(theirs).into_iter().zip(theirs.coordinates(ours)) {
            let difference = self.somewhere(a, 0) - self.somewhere(b, 1);
            system.extend([-&difference, difference]);
        }
        system
    }

    fn may_meet(&self, ours: &Use, domain: &[Poly], theirs: &Use, within: &[Poly]) -> bool {
        let mut system = self.meeting(ours, domain, theirs, &theirs.stmt.domain);
        system.extend(within.iter().filter(|fact| locals_in(fact).next().is_none()).cloned());
        solver::feasible(&system)
    }

    /// Whether the registers and lanes of one access all stand for different elements.
    fn copies_differ(&self, owner: &Use, domain: &[Poly]) -> bool {
        let blocked = || self.tile.axes.iter().enumerate().filter(|(_, axis)| axis.span() > 1);
        blocked().filter(|(_, axis)| mentions(owner.access, axis.id)).all(|(position, axis)| {
            let tells_apart = |coordinate: &&Poly| {
                blocked().all(|(_, other)| {
                    coordinate
                        .slope(other.id)
                        .is_some_and(|slope| (slope != 0) == (other.id == axis.id))
                })
            };
            owner.coordinates(owner).iter().any(tells_apart) || {
                let mut system = self.meeting(owner, domain, owner, domain);
                system.push(offset(position, 1) - offset(position, 0) - 1);
                !solver::feasible(&system)
            }
        })
    }
}

/// An unknown distance from the start of an axis's block.
fn offset(axis: usize, side: u32) -> Poly {
    LoopId(u32::MAX / 2 + 2 * axis as u32 + side).into()
}
