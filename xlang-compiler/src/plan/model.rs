//! The cost model: the cycles that a band takes under a choice.
//!
//! A core is as slow as its busiest resource: loads, stores, arithmetic, the front end, a chain of
//! latencies, or a cache. The model has only to find good candidates. Measurement picks the winner.

use super::band::{Band, Loops, Reference, Stride, Work, has};
use super::choice::Choice;
use super::layout::{columns, folded_parts, is_across_rows, is_transposed};
use super::number::{Number, Sizes};
use super::traffic;
use crate::ir::{Tail, Unroll};
use crate::lower::MAX_FIELDS;
use crate::target::MAX_PACKED_BYTES;

const LOADS_PER_CYCLE: f32 = 2.0;
const STORES_PER_CYCLE: f32 = 1.0;
const MULTIPLIES_PER_CYCLE: f32 = 2.0;
const INSTRUCTIONS_PER_CYCLE: f32 = 5.5;
/// A shuffle or blend, in multiplications.
const SHUFFLE: f32 = 0.4;
/// Reversing a vector, in shuffles. Under a mask it is a gather.
const REVERSAL: f32 = 3.0;
/// From a store to a load of the same element.
const FORWARDING_CYCLES: f32 = 9.0;
/// From a masked store to a load that overlaps it.
const STALL_CYCLES: f32 = 24.0;
/// For each lane of a masked store, where masks are vectors.
const MASKED_LANE_CYCLES: f32 = 1.5;
/// How much of a chain out-of-order execution hides behind its neighbours.
const OVERLAPPED_CYCLES: f32 = 24.0;
/// Resources never overlap perfectly: this share of the others adds to the busiest.
const FRICTION: f32 = 0.12;
/// Fetching a buffer, and the wait for its first stores.
const PACK_CYCLES: f32 = 60.0;
/// Prices a copy out of reach.
const NEVER: f32 = 1e4;

/// Entering a loop of the finished nest, which steps the band's loop at `position` by `step`.
#[derive(Clone, Copy)]
pub struct Level {
    pub position: usize,
    pub step: u32,
}

pub struct Model<'a> {
    pub band: &'a Band,
    pub choice: &'a Choice,
    pub levels: Vec<Level>,
    pub trips: &'a [Number],
    /// By position: how many registers' worth, and how many blocks, the trips make.
    units: Vec<Number>,
    blocks: Vec<Number>,
}

/// Instructions of each kind. `multiplies` is time on the arithmetic pipes.
#[derive(Clone, Copy, Default)]
struct Price {
    loads: f32,
    stores: f32,
    multiplies: f32,
    instructions: f32,
}

/// `trips` holds the trip count of each loop, and `first_free` is where cache blocks would start.
pub fn cycles(
    band: &Band,
    choice: &Choice,
    first_free: usize,
    trips: &[Number],
    sizes: &dyn Sizes,
) -> Number {
    let mut levels: Vec<_> = choice
        .order
        .iter()
        .map(|&position| Level { position, step: choice.block(position) })
        .collect();
    if let (Some(blocking), Some(vector)) = (choice.blocking, choice.vector) {
        let columns = Level { position: vector, step: blocking.panels * choice.block(vector) };
        let depth = blocking.depth.map(|step| Level { position: choice.innermost(), step });
        levels.splice(first_free..first_free, [columns].into_iter().chain(depth));
    }
    let mut model = Model { band, choice, levels, trips, units: Vec::new(), blocks: Vec::new() };
    for position in 0..band.depth() {
        let (units, blocks) = model.divide(position);
        model.units.push(units);
        model.blocks.push(blocks);
    }
    let (core, memory) = (model.core() + model.edges(sizes), traffic::cycles(&model, sizes));
    core.max(&memory) + core.min(&memory) * (2.0 * FRICTION) + model.packing(first_free)
}

impl Model<'_> {
    /// The registers and the blocks that a loop's trips make.
    fn divide(&self, position: usize) -> (Number, Number) {
        let (trips, choice) = (&self.trips[position], self.choice);
        let is_constant = self.band.loops[position].extent.constant().is_some();
        if choice.vector != Some(position) {
            let jam = choice.jams[position];
            let level = |at: usize| choice.order.iter().position(|&other| other == at);
            let blocks = match choice
                .vector
                .filter(|&at| level(at) < level(position) && choice.tail == Tail::Mask)
            {
                _ if is_constant => trips.blocks(jam),
                Some(at) => self.trips[at].if_at_most(
                    &Number::Known(choice.lanes as f32 - 1.0),
                    trips.blocks(jam),
                    trips.cascade(jam),
                ),
                None => trips.cascade(jam),
            };
            return (trips.clone(), blocks);
        }
        let (units, blocks) = (trips.blocks(choice.lanes), trips.blocks(choice.block(position)));
        if choice.tail == Tail::Split && !is_constant {
            let units = trips.cascade(choice.lanes);
            return (units.clone(), units.min(&trips.cascade(choice.block(position))));
        }
        if choice.tail == Tail::Scalar {
            // The last vector's lanes run one by one, and four at a time if there is a loop inside.
            let spare = units.clone() * choice.lanes as f32 - trips;
            let scalars = spare.if_at_most(
                &Number::ZERO,
                Number::ZERO,
                Number::Known(choice.lanes as f32 - 1.0) - &spare,
            );
            return (units + scalars.clone() * 0.4, blocks + scalars * 0.4);
        }
        match folded_parts(self.band, choice) {
            Some(parts) => {
                let rows: u32 = (0..choice.jams.len())
                    .filter(|&at| at != position)
                    .map(|at| choice.jams[at])
                    .product();
                // A blend for each row takes the place of an operation.
                let share = (rows.div_ceil(parts) as f32
                    + (rows - rows.div_ceil(parts)) as f32 * SHUFFLE * 0.5)
                    / rows as f32;
                (units - (1.0 - share), blocks)
            }
            None => (units, blocks),
        }
    }

    /// How often something runs that stands `within` some loops and `varies` with some. It moves out
    /// of the loops inside the last one that it varies with.
    fn count(&self, within: Loops, varies: Loops) -> Number {
        let last = self
            .levels
            .iter()
            .rposition(|level| has(varies, level.position))
            .map_or(0, |at| at + 1);
        let mut count = Number::ONE;
        for position in (0..self.band.depth()).filter(|&at| has(within, at)) {
            let entered = self.levels[..last].iter().rev().find(|level| level.position == position);
            count = match entered {
                _ if has(varies, position) => count * &self.units[position],
                Some(level) if level.step == self.choice.block(position) => {
                    count * &self.blocks[position]
                }
                Some(level) => count * self.trips[position].blocks(level.step),
                None => count,
            };
        }
        count
    }

    /// One load and one store of the reference.
    fn movement(&self, reference: &Reference) -> (f32, f32) {
        let choice = self.choice;
        let lanes = choice.lanes as f32;
        let Some(vector) = choice.vector.filter(|&at| has(reference.varies, at)) else {
            return (1.0, 0.0);
        };
        match reference.strides[vector] {
            _ if choice.is_packed(reference) => (1.0, 0.0),
            // A whole cache line that is not aligned is two.
            Stride::Unit => {
                let is_aligned = |stride: &Stride| {
                    matches!(stride, Stride::Zero | Stride::Unit)
                        || matches!(stride, Stride::Constant(size) if size % choice.lanes == 0)
                };
                let is_aligned = reference.strides.iter().all(is_aligned)
                    && reference.reads <= 1
                    && !reference.slides;
                (
                    if is_aligned {
                        1.0
                    } else {
                        1.0 + lanes * reference.ty.bytes() as f32 / 100.0
                    },
                    if reference.descends(vector) { REVERSAL } else { 0.0 },
                )
            }
            Stride::Constant(fields) if i128::from(fields) <= MAX_FIELDS => (
                fields as f32 / reference.reads.max(reference.writes).min(fields) as f32,
                // Only AVX-512 shuffles two whole registers in one step.
                (fields as f32 - 1.0)
                    * if self.band.machine.has_mask_registers { 1.0 } else { 3.0 },
            ),
            _ if is_transposed(self.band, choice, reference) => {
                let columns = columns(self.band, choice, reference);
                (lanes / columns as f32, lanes / columns as f32 - 1.0 + columns.ilog2() as f32)
            }
            _ => (lanes, 1.5 * lanes),
        }
    }

    fn prices(&self) -> Vec<(Loops, Loops, Price)> {
        let (choice, mut prices) = (self.choice, Vec::new());
        for reference in &self.band.references {
            let (moves, shuffles) = self.movement(reference);
            let mut reads = reference.reads as f32;
            for at in (0..self.band.depth()).filter(|&at| {
                has(reference.varies, at) && choice.vector != Some(at) && reference.reads > 0
            }) {
                let (jam, new) = (
                    choice.jams[at] as f32,
                    reference.new_reads[at] as f32 / reference.reads as f32,
                );
                reads *= (1.0 + (jam - 1.0) * new) / jam;
            }
            let writes = reference.writes.min(reference.reads.max(1)) as f32;
            let (loads, stores, shuffles) = (
                reads * moves,
                writes * moves.max(moves.min(2.0) * 2.0 - 1.0),
                (reads + writes) * shuffles,
            );
            // Stores in a row go to the cache together only if they share a line.
            let stores = if is_across_rows(choice, reference) { 2.0 * stores } else { stores };
            let instructions = (reads + writes) * moves.floor() + shuffles;
            prices.push((
                reference.within,
                reference.varies,
                Price { loads, stores, multiplies: shuffles * SHUFFLE, instructions },
            ));
        }
        let is_absorbed = |work: &&Work| {
            work.scales.is_some_and(|array| choice.packs.contains(&array))
                && choice.vector.is_none_or(|at| has(work.varies, at))
        };
        for work in self.band.work.iter().filter(|work| !is_absorbed(work)) {
            let lanes = choice
                .vector
                .filter(|&at| has(work.varies, at))
                .map_or(1.0, |_| choice.lanes as f32 * 1.1);
            let price = Price {
                multiplies: work.vector + work.scalar * lanes,
                instructions: work.count,
                ..Price::default()
            };
            prices.push((work.within, work.varies, price));
        }
        if choice.ordered {
            // Each lane of each sum is moved out and added.
            let (all, lanes) = ((1 << self.band.depth()) - 1, choice.lanes as f32);
            let is_sum = |r: &&Reference| r.writes > 0 && !has(r.varies, choice.innermost());
            let sums =
                self.band.accumulators.len() + self.band.references.iter().filter(is_sum).count();
            let instructions = 2.0 * lanes * sums as f32;
            prices.push((
                all,
                all,
                Price { multiplies: instructions * SHUFFLE, instructions, ..Price::default() },
            ));
        }
        prices
    }

    fn core(&self) -> Number {
        let mut busy = [Number::ZERO, Number::ZERO, Number::ZERO, self.control()];
        for (within, varies, price) in self.prices() {
            let count = self.count(within, varies);
            let cycles = [
                price.loads / LOADS_PER_CYCLE,
                price.stores / STORES_PER_CYCLE,
                price.multiplies / MULTIPLIES_PER_CYCLE,
                price.instructions / INSTRUCTIONS_PER_CYCLE,
            ];
            for (total, cycles) in busy.iter_mut().zip(cycles) {
                *total = count.clone() * cycles + &*total;
            }
        }
        let (mut most, mut all) = (self.latency(), self.latency());
        for resource in busy {
            (most, all) = (most.max(&resource), all + resource);
        }
        most * (1.0 - FRICTION) + all * FRICTION + self.masking()
    }

    /// The front end's cycles for counting, branching and setting up addresses.
    fn control(&self) -> Number {
        let (mut runs, mut instructions) = (Number::ONE, Number::ZERO);
        let rows: u32 = (0..self.band.depth())
            .filter(|&at| self.choice.vector != Some(at))
            .map(|at| self.choice.jams[at])
            .product();
        for &position in &self.choice.order {
            let is_constant = self.band.loops[position].extent.constant().is_some();
            let (to_enter, to_repeat) = match self.choice.unrolls[position] {
                Unroll::Full => (0.0, 0.0),
                Unroll::By(factor) if is_constant => (16.0, 6.0 / factor as f32),
                Unroll::By(factor) => (6.0 + 2.0 * rows as f32, 3.0 / factor as f32),
            };
            instructions = instructions + runs.clone() * to_enter;
            runs = runs * &self.blocks[position];
            instructions = instructions + runs.clone() * to_repeat;
        }
        instructions / INSTRUCTIONS_PER_CYCLE
    }

    /// A load that overlaps a masked store waits until that store is done. The next row's first load
    /// does, and so does the next update of the same element.
    fn stalls(&self, vector: usize) -> Number {
        let choice = self.choice;
        let Some(updated) =
            self.band.references.iter().find(|reference| reference.is_updated_along(vector))
        else {
            return Number::ZERO;
        };
        let last = choice.order.iter().rposition(|&at| has(updated.varies, at)).unwrap_or_default();
        let rows = choice.order[..last + 1]
            .iter()
            .filter(|&&at| at != vector)
            .fold(Number::ONE, |rows, &at| rows * &self.blocks[at]);
        let stall = Number::Known(STALL_CYCLES);
        // Beside a long row of a tile, most of it is hidden.
        let each = if choice.innermost() == vector {
            stall
        } else {
            self.trips[vector].if_at_most(
                &Number::Known(choice.lanes as f32),
                stall.clone(),
                stall * 0.2,
            )
        };
        rows * each
    }

    /// Where the innermost loop's bound differs within the tile, it runs under masks for as long.
    fn edges(&self, sizes: &dyn Sizes) -> Number {
        let (choice, innermost) = (self.choice, self.choice.innermost());
        let Some(vector) = choice.vector else { return Number::ZERO };
        let is_blocked =
            |at: usize| if vector == innermost { choice.jams[at] > 1 } else { at == vector };
        let ties = self.band.loops[innermost].ties.iter();
        let ties = ties
            .filter(|tie| (0..self.band.depth()).any(|at| has(tie.loops, at) && is_blocked(at)));
        ties.fold(Number::ZERO, |cycles, tie| {
            let others = (0..self.band.depth()).filter(|&at| at != innermost && at != vector);
            let rows = others.fold(Number::ONE, |rows, at| rows * &self.units[at]);
            let trips = &self.trips[innermost];
            if vector == innermost {
                // Jammed rows start apart, and each updates its first vector in memory.
                return cycles
                    + rows * tie.choose(trips, sizes, Number::ONE, Number::ZERO) * STALL_CYCLES;
            }
            let (block, vectors) = (choice.block(vector) as f32, self.units[vector].clone());
            let near_an_end = ((trips.clone() + block) / choice.lanes as f32).min(&vectors);
            let each = if self.band.machine.has_mask_registers { 1.0 } else { 2.5 };
            cycles + rows * tie.choose(trips, sizes, vectors, near_an_end) * (block * each)
        })
    }

    /// What the masks of a loop's last vector cost.
    fn masking(&self) -> Number {
        let choice = self.choice;
        let Some(vector) = choice.vector.filter(|_| matches!(choice.tail, Tail::Mask | Tail::Fold))
        else {
            return Number::ZERO;
        };
        if self.band.loops[vector].extent.constant().is_some() {
            return Number::ZERO;
        }
        let mut cycles = self.stalls(vector);
        let lanes = choice.lanes as f32;
        for written in self.band.references.iter().filter(|reference| {
            reference.writes > 0
                && has(reference.varies, vector)
                && !self.band.machine.has_mask_registers
        }) {
            let stores = self.count(written.within, written.varies) / &self.units[vector];
            cycles = cycles + stores * (lanes * MASKED_LANE_CYCLES);
        }
        // An outer loop's last block is masked even if its vectors are full.
        let whole = if choice.innermost() == vector { choice.lanes } else { choice.block(vector) };
        let trips = &self.trips[vector];
        (trips.blocks(whole) * whole as f32).if_at_most(trips, Number::ZERO, cycles)
    }

    fn latency(&self) -> Number {
        let mut runs = Number::ONE;
        let mut longest = Number::ZERO;
        let depth = self.band.depth();
        for (level, &position) in self.choice.order.iter().enumerate() {
            let recurrence = self.band.loops[position].recurrence;
            if recurrence > 0.0 && level + 2 >= depth {
                // Jammed copies follow each other down the chain, but jammed vectors have their own.
                let links = if self.choice.vector == Some(position) && !self.choice.ordered {
                    &self.blocks[position]
                } else {
                    &self.trips[position]
                };
                let mut chain = links.clone() * recurrence;
                if level + 1 < depth {
                    chain = chain + self.blocks[position].clone() * FORWARDING_CYCLES;
                }
                longest = longest.max(&(runs.clone() * (chain - OVERLAPPED_CYCLES)));
            }
            runs = runs * &self.blocks[position];
        }
        longest.max(&Number::ZERO)
    }

    fn packing(&self, first_free: usize) -> Number {
        let mut cycles = Number::ZERO;
        let outer = self.choice.order[..first_free].iter().fold(0, |set, at| set | 1 << at);
        for reference in
            self.band.references.iter().filter(|reference| self.choice.is_packed(reference))
        {
            let copied = (0..self.band.depth()).filter(|&at| has(reference.varies | outer, at));
            let is_transposed =
                self.choice.vector.is_some_and(|at| reference.strides[at] != Stride::Unit);
            let per_vector = if is_transposed { 5.0 } else { 3.0 } * reference.reads as f32;
            let vectors = copied.fold(Number::ONE, |count, at| count * &self.units[at]);
            cycles = cycles + vectors * per_vector + PACK_CYCLES;
            if self.choice.blocking.is_none() {
                let (mut within, mut size) =
                    (&self.choice.order[first_free..], reference.ty.bytes());
                if let Some(vector) =
                    self.choice.vector.filter(|_| self.choice.packs_panels(self.band, first_free))
                {
                    within = &within
                        [within.iter().position(|&at| at == vector).map_or(0, |at| at + 1)..];
                    size *= self.choice.block(vector);
                }
                let own = within.iter().copied().filter(|&at| has(reference.varies, at));
                let size = Number::Known(size as f32);
                let bytes = own.fold(size, |bytes, at| bytes * &self.trips[at]);
                cycles = bytes.if_at_most(
                    &Number::Known(MAX_PACKED_BYTES as f32),
                    cycles.clone(),
                    cycles * NEVER,
                );
            }
        }
        cycles
    }
}
