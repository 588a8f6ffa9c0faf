//! Cuts a loop's range into blocks: a guarded start, whole blocks, and a ragged end.

use super::bounds::Interval;
use super::code::{Bound, Inst, Kind, Op, Reg};
use super::locals::mentioned_by;
use super::tile::Axis;
use super::{Lowerer, Unsupported};
use crate::ir::{
    BinaryOp, ExprKind, Loop, Node, Place, Poly, Stmt, Tail, Ty, Unroll, loops, statements,
};
use crate::schedule::max_trips;
use std::rc::Rc;

/// The shape of a block: see [`Axis`].
#[derive(Clone, Copy)]
struct Block {
    copies: u32,
    lanes: u32,
    last: u32,
    /// How many of its first iterations are known to be in range.
    sure: u32,
}

impl Block {
    fn whole(copies: u32, lanes: u32) -> Block {
        Block { copies, lanes, last: lanes, sure: copies * lanes }
    }

    /// Only the first lane of its last vector need be in range.
    fn ragged(copies: u32, lanes: u32) -> Block {
        Block { sure: (copies - 1) * lanes + 1, ..Block::whole(copies, lanes) }
    }

    fn step(self) -> i128 {
        ((self.copies - 1) * self.lanes + self.last).into()
    }
}

/// A loop, and the part of its range that is being lowered.
#[derive(Clone, Copy)]
struct Stretch<'a, 'b> {
    target: &'a Loop,
    interval: &'b Interval,
    /// The value of `interval.end`.
    end: &'b Poly,
}

impl Stretch<'_, '_> {
    fn counter(&self) -> Poly {
        self.target.id.into()
    }

    /// At least zero where `count` more iterations are in range.
    fn has_room(&self, count: i128) -> Poly {
        self.end - self.counter() - count
    }
}

pub fn is_innermost(target: &Loop) -> bool {
    target.body.iter().all(|node| matches!(node, Node::Stmt(_)))
}

/// The powers of two below `size`, largest first. Any remainder is a sum of some of them.
fn halves(size: u32) -> impl Iterator<Item = u32> {
    (0..size.next_power_of_two().ilog2()).rev().map(|power| 1 << power)
}

/// The most instructions to spend on blocks that fit a remainder exactly. Past that, it is a loop.
const REMAINDER_CODE: usize = 600;

/// Scalar tails of a vector loop still run this many rows at once, to overlap their latencies.
const SCALAR_TAIL_JAM: u32 = 4;

impl<'a> Lowerer<'a> {
    /// Declares the locals that the loop shares with the body that it stands in.
    pub(super) fn declare_locals_around(&mut self, target: &Loop) {
        let inside = statements(&target.body);
        let tile = self.tile.clone();
        for id in inside.iter().flat_map(|stmt| mentioned_by(stmt.item)) {
            if self.locals[id].home.len() == tile.axes.len() {
                tile.slots.iter().for_each(|slot| _ = self.declared(id, &slot.copies[0]));
            }
        }
    }

    pub(super) fn lower_loop(&mut self, target: &'a Loop) {
        self.declare_locals_around(target);
        let range = self.range(target);
        let entry = self.pending(&range.entry);
        let entry: Vec<_> =
            entry.iter().filter_map(|c| self.lowest(&-c)).map(|negated| -negated).collect();
        let entry: Vec<_> =
            entry.into_iter().filter(|loosest| !self.code.proves(loosest)).collect();
        let mut condition = self.shared_condition(target);
        for constraint in &entry {
            let test = self.test(constraint.clone());
            condition = self.code.and(condition, Some(test));
        }
        let was_in_vector_loop = self.in_vector_loop;
        self.in_vector_loop |= target.form.lanes() > 1;
        let outer_prefetches = self.prefetches.len();
        self.prefetches
            .extend(target.form.prefetches.iter().map(|&prefetch| (target.id, prefetch)));
        self.provided(condition, |this| {
            entry.into_iter().for_each(|fact| this.code.assume(fact));
            let Some(hull) = this.hull(&range, target.id) else {
                return this.failure = Some(Unsupported::Unbounded);
            };
            // Splitting a loop copies its body, which pays only where guards would be paid per element.
            let is_worth_splitting = is_innermost(target) || target.form.block() > 1;
            let steady = is_worth_splitting.then(|| this.steady(&range, target.id)).flatten();
            this.with_cells_over(target, &[], |this| {
                this.with_partials(target, |this| {
                    this.stretches(target, &hull, steady.as_ref().unwrap_or(&hull))
                });
            });
        });
        self.prefetches.truncate(outer_prefetches);
        self.in_vector_loop = was_in_vector_loop;
    }

    /// Where all of a loop stands under one `if` from outside it: whether that holds anywhere in the tile.
    fn shared_condition(&mut self, target: &Loop) -> Option<Reg> {
        let inside = statements(&target.body);
        let when = inside.first()?.item.when.as_ref()?;
        let ExprKind::Read(Place::Local(id)) = when.kind else { return None };
        let is_local_work = |stmt: &Stmt| matches!(stmt.target(), Some(Place::Local(own)) if self.locals[*own].home.contains(&target.id));
        let is_shared = inside
            .iter()
            .all(|stmt| stmt.item.when.as_ref() == Some(when) || is_local_work(stmt.item));
        let is_assigned_inside =
            inside.iter().any(|stmt| stmt.item.target() == Some(&Place::Local(id)));
        if !is_shared || is_assigned_inside {
            return None;
        }
        let tile = self.tile.clone();
        let flags: Vec<_> = tile
            .slots
            .iter()
            .flat_map(|slot| &slot.copies)
            .filter_map(|copy| self.binding(id, copy))
            .collect();
        let flags: Vec<_> = flags.into_iter().map(|flag| self.code.any(flag)).collect();
        flags.into_iter().reduce(|a, b| self.code.binary(BinaryOp::Or, a, b))
    }

    fn stretches(&mut self, target: &'a Loop, hull: &Interval, steady: &Interval) {
        let hull = &self.aligned(target, hull);
        let (has_prologue, has_epilogue) = (hull.start != steady.start, hull.end != steady.end);
        let (start, end) = (self.evaluate(&hull.start), self.evaluate(&hull.end));
        let whole = Stretch { target, interval: hull, end: &end };
        if !has_prologue
            && !has_epilogue
            && let Some(trips) = end.distance_from(&start)
        {
            return self.constant_trips(whole, start, trips);
        }
        self.code.push(Inst::Start(target.id, start));
        let edge = Block::ragged(1, target.form.lanes());
        if has_prologue {
            let interval = Interval {
                start: hull.start.clone(),
                end: Bound::Min(vec![steady.start.clone(), hull.end.clone()]),
            };
            let end = self.evaluate(&interval.end);
            self.repeat(Stretch { target, interval: &interval, end: &end }, edge, 1);
        }
        let steady_end = self.evaluate(&steady.end);
        let main = Stretch { target, interval: steady, end: &steady_end };
        let counter = main.counter();
        let mut within = Vec::new();
        if has_prologue || has_epilogue {
            within = [steady.start.facts_at_or_after(&counter), steady.end.facts_before(&counter)]
                .concat();
        }
        self.with_cells_over(target, &within, |this| {
            let before = this.code.weight();
            this.whole_blocks(main);
            if !has_epilogue {
                this.remainder(main, this.code.weight() - before);
            }
        });
        if has_epilogue {
            let interval = Interval { start: steady.start.clone(), end: hull.end.clone() };
            self.repeat(Stretch { target, interval: &interval, end: &end }, edge, 1);
        }
    }

    fn whole_blocks(&mut self, stretch: Stretch<'a, '_>) {
        let form = &stretch.target.form;
        let unroll = match form.unroll {
            Unroll::By(factor) => factor,
            Unroll::Full => {
                max_trips(stretch.target).map_or(1, |trips| (trips as u32 / form.block()).max(1))
            }
        };
        let block = Block::whole(form.jam, form.lanes());
        if unroll > 1 {
            self.repeat(stretch, block, unroll);
        }
        self.repeat(stretch, block, 1);
    }

    /// Fewer iterations than a block are left. The whole blocks took `size` instructions.
    fn remainder(&mut self, stretch: Stretch<'a, '_>, size: usize) {
        let form = &stretch.target.form;
        let (jam, lanes) = (form.jam, form.lanes());
        let tail = form.vector.map_or(Tail::Mask, |vector| vector.tail);
        let is_innermost = is_innermost(stretch.target);
        let is_masked = lanes > 1 && matches!(tail, Tail::Mask | Tail::Fold);
        let is_affordable = |copies: u32| size * copies as usize <= REMAINDER_CODE * jam as usize;
        // One ragged vector has little work per row, and a second block would stall on the first.
        let is_thin = self.tile.lanes > 1
            && self.tile.slots.len() == 1
            && self.tile.axes.iter().any(|axis| axis.is_ragged);
        if is_masked && !is_innermost {
            if !is_affordable(jam * (jam + 1) / 2) {
                return self.repeat(stretch, Block::ragged(1, lanes), 1);
            }
            // One block takes all that is left, so that the loops inside it run only once more.
            let blocks: Vec<_> =
                (1..=jam).rev().map(|copies| Block::ragged(copies, lanes)).collect();
            return self.first_that_fits(stretch, &blocks);
        } else if jam > 1 && (is_innermost || !is_affordable(halves(jam).sum())) {
            self.repeat(stretch, Block::whole(1, lanes), 1);
        } else if is_thin && is_affordable(jam * (jam - 1) / 2) {
            let blocks: Vec<_> = (1..jam).rev().map(|copies| Block::whole(copies, lanes)).collect();
            self.first_that_fits(stretch, &blocks);
        } else {
            halves(jam)
                .for_each(|copies| self.first_that_fits(stretch, &[Block::whole(copies, lanes)]));
        }
        match tail {
            _ if lanes == 1 => {}
            Tail::Mask | Tail::Fold => self.first_that_fits(stretch, &[Block::ragged(1, lanes)]),
            Tail::Split => {
                for count in halves(lanes) {
                    let lanes = if count == 1 { 1 } else { lanes };
                    self.first_that_fits(
                        stretch,
                        &[Block { copies: 1, lanes, last: count, sure: count }],
                    );
                }
            }
            Tail::Scalar => {
                if !is_innermost && lanes > SCALAR_TAIL_JAM && is_affordable(jam) {
                    self.repeat(stretch, Block::whole(SCALAR_TAIL_JAM, 1), 1);
                }
                self.repeat(stretch, Block::whole(1, 1), 1);
            }
        }
    }

    /// Runs `unroll` blocks at a time, for as long as they are in range.
    fn repeat(&mut self, stretch: Stretch<'a, '_>, block: Block, unroll: u32) {
        let target = stretch.target;
        self.forget_written(target);
        let body = self.scoped(|this| {
            if is_innermost(target) && (this.in_vector_loop || target.form.unroll != Unroll::By(1))
            {
                this.code.push(Inst::AsScheduled);
            }
            for copy in 0..i128::from(unroll) {
                this.block(stretch, stretch.counter() + copy * block.step(), block);
            }
            this.code
                .push(Inst::Advance(target.id, Poly::constant(block.step() * i128::from(unroll))));
        });
        let needed = block.step() * i128::from(unroll - 1) + i128::from(block.sure);
        self.code.push(Inst::While(stretch.has_room(needed), body));
    }

    fn first_that_fits(&mut self, stretch: Stretch<'a, '_>, blocks: &[Block]) {
        let Some((&block, smaller)) = blocks.split_first() else { return };
        // The counter changes, so its tests cannot be shared.
        let test = Op::NonNegative(stretch.has_room(block.sure.into()));
        let fits = self.code.fresh(Kind::scalar(Ty::Bool), test);
        let then = self.scoped(|this| {
            this.block(stretch, stretch.counter(), block);
            this.code.push(Inst::Advance(stretch.target.id, Poly::constant(block.step())));
        });
        let otherwise = self.scoped(|this| this.first_that_fits(stretch, smaller));
        self.code.push(Inst::If(fits, then, otherwise));
    }

    /// With the trip count known, every block has an exact size, and sizes are balanced: 13 is 5 + 4 + 4.
    fn constant_trips(&mut self, stretch: Stretch<'a, '_>, mut first: Poly, trips: i128) {
        let form = &stretch.target.form;
        let (jam, lanes) = (i128::from(form.jam), i128::from(form.lanes()));
        let trips = trips.max(0);
        let scalars = if form.vector.is_some_and(|vector| vector.tail == Tail::Scalar) {
            trips % lanes
        } else {
            0
        };
        let copies = (trips - scalars + lanes - 1) / lanes;
        let count = (copies + jam - 1) / jam;
        let mut runs = Vec::new();
        if count > 0 {
            // Folding wants the rows that the schedule names.
            let folds =
                |inner: &Loop| inner.form.vector.is_some_and(|vector| vector.tail == Tail::Fold);
            let sizes = if loops(&stretch.target.body).iter().any(|inner| folds(inner.item))
                || self.is_folding()
            {
                [(jam, copies / jam), (copies % jam, i128::from(copies % jam != 0))]
            } else {
                [(copies / count + 1, copies % count), (copies / count, count - copies % count)]
            };
            let used = sizes.into_iter().filter(|&(_, times)| times > 0);
            runs.extend(used.map(|(size, times)| (Block::whole(size as u32, lanes as u32), times)));
        }
        let short = (copies * lanes - (trips - scalars)) as u32;
        if short > 0
            && let Some((block, times)) = runs.last_mut()
        {
            *times -= 1;
            let ragged = Block { last: block.last - short, sure: block.sure - short, ..*block };
            runs.push((ragged, 1));
        }
        if scalars > 0 {
            runs.push((Block::whole(scalars as u32, 1), 1));
        }
        for (block, times) in runs {
            let unroll = match form.unroll {
                Unroll::By(factor) => i128::from(factor),
                Unroll::Full => times.max(1),
            };
            let looped = if times / unroll > 1 { times / unroll * unroll } else { 0 };
            if looped > 0 {
                let end = &first + looped * block.step();
                let interval = Interval {
                    start: Bound::Ceil(first.clone(), 1),
                    end: Bound::Ceil(end.clone(), 1),
                };
                let stays_rolled = self.in_vector_loop && is_innermost(stretch.target);
                let start = if stays_rolled {
                    first
                        + Poly::from(
                            self.code.global(Kind::scalar(Ty::I64), Op::Opaque(Poly::ZERO)),
                        )
                } else {
                    first
                };
                self.code.push(Inst::Start(stretch.target.id, start));
                self.repeat(
                    Stretch { interval: &interval, end: &end, ..stretch },
                    block,
                    unroll as u32,
                );
                first = end;
            }
            for copy in looped..times {
                if copy > looped && is_innermost(stretch.target) {
                    self.code.settle();
                }
                self.block(stretch, first.clone(), block);
                first = first + block.step();
            }
        }
    }

    /// The loop's body, for the block that starts at `first`.
    fn block(&mut self, stretch: Stretch<'a, '_>, first: Poly, block: Block) {
        if self.failure.is_some() {
            return;
        }
        let Interval { start, end } = stretch.interval;
        let last = &first + i128::from(block.sure - 1);
        for fact in [start.facts_at_or_after(&first), end.facts_before(&last)].concat() {
            self.code.assume(fact);
        }
        let target = stretch.target;
        let axis = Axis {
            id: target.id,
            first,
            copies: block.copies,
            lanes: block.lanes,
            last: block.last,
            is_ragged: i128::from(block.sure) < block.step(),
            tail: target.form.vector.map(|vector| vector.tail),
            is_ordered: target.form.ordered,
        };
        let extended = Rc::new(self.tile.extended(axis));
        let outer = std::mem::replace(&mut self.tile, extended);
        if self.can_fold(target) {
            Rc::make_mut(&mut self.tile).fold_tails();
        }
        self.with_cells_across(&target.body, |this| this.body(&target.body));
        self.tile = outer;
    }
}
