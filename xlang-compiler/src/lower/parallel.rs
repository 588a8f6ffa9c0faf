//! Lowers a region as a fork: one thread's share, between bounds that the runtime gives it.

use super::code::{Fork, Inst, Kind, LANE, Op, Reg, Sum};
use super::region::Region;
use super::{Lowerer, Unsupported};
use crate::ir::{Access, Loop, Node, Poly, Stmt, Ty};

impl<'a> Lowerer<'a> {
    /// Lowers the whole region that `target` is the first loop of, and nothing for its other loops.
    pub(super) fn lower_region(&mut self, target: &'a Loop) {
        let Some(region) = self.regions.get(&target.id) else { return };
        members(region).for_each(|member| self.declare_locals_around(member));
        if region.sums.is_empty() {
            self.fork(region);
        } else {
            self.with_cells_over(target, &[], |this| this.fork(region));
        }
    }

    fn fork(&mut self, region: &'a Region) {
        let (range, counter) = (self.range(&region.shadow), region.shadow.id);
        let Some(hull) = self.hull(&range, counter) else {
            return self.failure = Some(Unsupported::Unbounded);
        };
        let (start, stop) = (self.evaluate(&hull.start), self.evaluate(&hull.end));
        let written = region.written.as_ref().map(|(array, index, stride)| {
            let index = self
                .instantiate(index, &self.tile.slots[0].copies[0])
                .substitute(LANE, &Poly::ZERO);
            let pointer = self
                .code
                .value(Kind::scalar(Ty::I64), Op::Pointer { array: *array, row: None, index });
            (pointer, stride * i128::from(self.nest.arrays[*array].ty.bytes()))
        });
        let Some(sums) = self.sums(region) else { return self.failure = Some(Unsupported::Shared) };

        let outside = self.code.size();
        members(region).for_each(|member| self.forget_written(member));
        self.region = Some(region);
        let body = self.scoped(|this| {
            let (first, last) = (Poly::from(region.first), Poly::from(region.end) - 1);
            let within = [hull.start.facts_at_or_after(&first), hull.end.facts_before(&last)];
            within
                .concat()
                .into_iter()
                .chain([last - first])
                .for_each(|fact| this.code.assume(fact));
            members(region).for_each(|member| this.lower_loop(member));
        });
        self.region = None;
        // A thread has only copies of the registers outside.
        if sets(&body, &|reg| (reg.0 as usize) < outside && sums.iter().all(|sum| sum.total != reg))
        {
            self.failure = Some(Unsupported::Shared);
        }
        let Region { first, end, block, layout, .. } = *region;
        let (private, contended) = (region.private.clone(), region.contended.clone());
        let fork = Fork {
            start,
            stop,
            first,
            end,
            block,
            layout,
            written,
            private,
            contended,
            sums,
            body,
        };
        self.code.push(Inst::Fork(Box::new(fork)));
    }

    /// `None` if the target of one is not in a register.
    fn sums(&mut self, region: &Region) -> Option<Vec<Sum>> {
        let mut sums: Vec<Sum> = Vec::new();
        for stmt in &region.sums {
            for slot in &self.tile.clone().slots {
                let (total, op) = (self.variable_of(stmt.target()?, slot)?, stmt.reduction()?);
                if sums.iter().any(|sum| sum.total == total) {
                    continue;
                }
                let kind = self.code.kind(total);
                let neutral = self.neutral(op, total, kind.lanes);
                let part = self.code.fresh(kind, Op::Copy(neutral));
                let combine = self.scoped(|this| {
                    let (since, combined) = (this.code.size(), this.code.binary(op, total, part));
                    this.code.set(total, combined, since);
                });
                sums.push(Sum { total, part, combine });
            }
        }
        Some(sums)
    }

    /// Whether a use under `loops` must go to memory, since a register out here is not its thread's.
    pub(super) fn belongs_to_threads(
        &self,
        stmt: &Stmt,
        access: &Access,
        is_write: bool,
        loops: &[&Loop],
    ) -> bool {
        let is_sum = || self.regions.values().any(|region| region.sums.contains(stmt));
        loops.iter().any(|around| around.form.is_threaded())
            && (self.nest.per_thread.contains(&access.array) || is_write && !is_sum())
    }

    /// Whether another thread may be writing elements of its array that this one has no use for.
    pub(super) fn is_contended(&self, access: &Access) -> bool {
        self.region.is_some_and(|region| region.contended.contains(&access.array))
    }
}

fn members(region: &Region) -> impl Iterator<Item = &Loop> {
    region
        .share
        .iter()
        .filter_map(|node| if let Node::Loop(member) = node { Some(member) } else { None })
}

fn sets(block: &[Inst], is_foreign: &impl Fn(Reg) -> bool) -> bool {
    block.iter().any(|inst| match inst {
        Inst::Set(reg, _) => is_foreign(*reg),
        Inst::While(_, body) => sets(body, is_foreign),
        Inst::If(_, then, otherwise) => sets(then, is_foreign) || sets(otherwise, is_foreign),
        _ => false,
    })
}
