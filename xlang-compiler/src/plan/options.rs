//! Lists the choices for a band: first its structures, then the register tiles of one structure.

use super::band::{Band, Reference, Stride, has};
use super::choice::{Blocking, Choice};
use super::layout;
use crate::ir::{ArrayId, Tail, Unroll};
use crate::target::Isa;

/// Only this many innermost loops are put in every order; any other may still go innermost.
const PERMUTED: usize = 3;
/// The share of the second-level cache that a packed block takes.
const BLOCK_SHARE: f32 = 0.45;
/// The bytes that a cache block takes from each row.
const ROW_BYTES: u32 = 2 << 10;
/// The most operations that unrolling may put in one body.
const UNROLLED_OPERATIONS: f32 = 450.0;

/// What counting and branching add to the code of a body.
const LOOP_OPERATIONS: f32 = 8.0;

/// How far the planner may go with a band.
pub struct Freedom {
    /// Loops from this position on may be marked.
    pub first_free: usize,
    /// Loops from this position on may be moved and cut into blocks.
    pub first_movable: usize,
    /// For each loop, the lanes that can run along it.
    pub lanes: Vec<u32>,
    /// Whether the innermost loop has its lanes only if its sums take them in turn.
    pub must_order: bool,
    pub may_pack: bool,
    pub may_align: bool,
    /// So many operations of code are as bad as doubling the time.
    pub code_worth: f32,
    pub isa: Isa,
}

fn orders(band: &Band, first: usize) -> Vec<Vec<usize>> {
    let depth = band.depth();
    let mut orders = vec![(0..depth).collect::<Vec<_>>()];
    for position in first..depth.saturating_sub(PERMUTED) {
        orders.push((0..depth).filter(|&at| at != position).chain([position]).collect());
    }
    // Inserting each loop before each of those ahead of it gives every permutation.
    let start = first.max(depth.saturating_sub(PERMUTED));
    let mut permutations = vec![(0..start).collect::<Vec<_>>()];
    for position in start..depth {
        let insert =
            |order: &Vec<usize>, at: usize| [&order[..at], &[position], &order[at..]].concat();
        permutations = permutations
            .iter()
            .flat_map(|order| (start..=position).rev().map(|at| insert(order, at)))
            .collect();
    }
    orders.extend(permutations.into_iter().skip(1));
    orders.retain(|order| {
        band.scopes.iter().all(|&scope| order[..scope].iter().all(|&at| at < scope))
    });
    orders
}

/// Every order, vector loop and use of buffers, with no loop jammed.
pub fn structures(band: &Band, freedom: &Freedom) -> Vec<Choice> {
    let given = Choice::given(band);
    let is_decided = band.loops.iter().any(|inner| inner.form.vector.is_some());
    let candidates =
        (freedom.first_free..band.depth()).filter(|&at| freedom.lanes[at] > 1 && !is_decided);
    let vectors: Vec<_> = candidates.map(Some).chain([given.vector]).collect();
    let mut structures = Vec::new();
    for order in orders(band, freedom.first_movable) {
        for &vector in &vectors {
            let mut choice = Choice { order: order.clone(), vector, ..given.clone() };
            let Some(at) = vector.filter(|_| !is_decided) else {
                structures.push(choice);
                continue;
            };
            choice.lanes = freedom.lanes[at];
            choice.ordered = freedom.must_order && at + 1 == band.depth();
            if choice.ordered && choice.innermost() != at {
                continue;
            }
            let level = order.iter().position(|&other| other == at).unwrap_or_default();
            let packs = packable(band, &choice, freedom);
            if !packs.is_empty() {
                let packed = Choice { packs, ..choice.clone() };
                if level + 2 == order.len()
                    && freedom.first_movable == freedom.first_free
                    && level > freedom.first_free
                {
                    let blocking = Some(Blocking { panels: 1, depth: None });
                    structures.push(Choice { blocking, ..packed.clone() });
                }
                let mut gathered = packed;
                gathered.packs.retain(|&array| {
                    // A panel pays for rows too: it is read from the first-level cache.
                    let is_strided = |r: &Reference| {
                        has(r.varies, at)
                            && (r.strides[at] != Stride::Unit || level == freedom.first_free)
                    };
                    band.references.iter().any(|r| r.array == array && is_strided(r))
                });
                structures.extend((!gathered.packs.is_empty()).then_some(gathered));
            }
            structures.push(choice);
        }
    }
    for choice in structures.iter_mut().filter(|_| !is_decided) {
        let is_strided = |r: &Reference| {
            r.within.count_ones() as usize == band.depth() && layout::is_across_rows(choice, r)
        };
        if choice.ordered || band.references.iter().any(is_strided) {
            choice.tail = Tail::Scalar;
        } else if band.references.iter().any(|r| !freedom.isa.machine().masks(r.ty)) {
            choice.tail = Tail::Split;
        } else if choice.vector == Some(choice.innermost()) {
            let is_long =
                band.loops[choice.innermost()].extent.limit().is_none_or(|trips| trips >= 256);
            let is_streamed = |r: &Reference| r.strides[choice.innermost()] == Stride::Unit;
            // Where masks are dear, a row is seldom long enough to repay its masked start.
            let pays = band.depth() == 1 || band.machine.has_mask_registers;
            choice.aligned =
                freedom.may_align && is_long && pays && band.references.iter().any(is_streamed);
        }
    }
    structures
}

/// The arrays whose vectors are read again and again, and never written.
fn packable(band: &Band, choice: &Choice, freedom: &Freedom) -> Vec<ArrayId> {
    let Some(vector) = choice.vector.filter(|_| freedom.may_pack) else { return Vec::new() };
    let is_reused = |reference: &&Reference| {
        let outer = &choice.order[freedom.first_free..choice.order.len() - 1];
        has(reference.varies, vector)
            && has(reference.varies, choice.innermost())
            && !reference.slides
            && reference.reads <= 4
            && outer.iter().any(|&at| !has(reference.varies, at))
            && band
                .references
                .iter()
                .all(|other| other.array != reference.array || other.writes == 0)
    };
    let mut arrays: Vec<_> =
        band.references.iter().filter(is_reused).map(|reference| reference.array).collect();
    arrays.sort_unstable();
    arrays.dedup();
    arrays
}

/// The factors worth trying for a loop. With a constant trip count, those that split it evenly.
fn factors(band: &Band, choice: &Choice, freedom: &Freedom, at: usize, wanted: &[u32]) -> Vec<u32> {
    let form = &band.loops[at].form;
    if at < freedom.first_free || form.jam > 1 || form.unroll != Unroll::By(1) {
        return vec![form.jam];
    }
    let extent = &band.loops[at].extent;
    let most = wanted.iter().copied().max().unwrap_or(1);
    let Some(units) = extent.limit().map(|trips| trips.div_ceil(choice.lanes_of(at))) else {
        return wanted.to_vec();
    };
    if extent.constant().is_none() || wanted.len() <= 2 {
        let mut fitted: Vec<_> = wanted.iter().map(|&factor| factor.min(units)).collect();
        fitted.dedup();
        return fitted;
    }
    let is_even = |&factor: &u32| {
        units.div_ceil(units.div_ceil(factor)) == factor
            || factor % 4 == 0 && choice.vector != Some(at)
    };
    (1..=(most + most / 2).min(units)).filter(is_even).collect()
}

/// How many tiles to list.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// Enough to tell whether the structure is any good.
    Probe,
    Full,
}

/// The structure with each register tile that fits. Only loops that pass `may_jam` are jammed.
pub fn tiles(
    band: &Band,
    structure: &Choice,
    freedom: &Freedom,
    effort: Effort,
    may_jam: &dyn Fn(usize) -> bool,
) -> Vec<Choice> {
    let machine = freedom.isa.machine();
    let innermost = structure.innermost();
    let is_streaming = structure.vector == Some(innermost);
    let (counts, rows): (&[u32], &[u32]) = match effort {
        // These get little build time.
        _ if !machine.has_fma => (&[1, 2], &[1, 4]),
        _ if structure.ordered => (&[1], &[1, 2, 4]),
        Effort::Probe if is_streaming => (&[2], &[1, 4]),
        Effort::Probe => (&[1, 3], &[1, machine.registers / 4]),
        Effort::Full if is_streaming => (&[1, 2, 4], &[1, 2, 4, 8]),
        Effort::Full if structure.vector.is_none() => (&[1], &[1, 2, 4, 8]),
        Effort::Full => (&[1, 2, 3, 4, 6, 8], &[1, 2, 4, 6, 8]),
    };
    let options = |at: usize, wanted: &[u32]| {
        factors(band, structure, freedom, at, if may_jam(at) { wanted } else { &[1] })
    };
    let others = structure
        .order
        .iter()
        .rev()
        .copied()
        .filter(|&at| at != innermost && structure.vector != Some(at));
    let others: Vec<_> = others.take(2).collect();
    let mut tiles = vec![structure.clone()];
    let mut vary = |at: usize, factors: Vec<u32>, allows: &dyn Fn(&Choice, u32) -> bool| {
        for tile in std::mem::take(&mut tiles) {
            for &factor in factors.iter().filter(|&&factor| allows(&tile, factor)) {
                let mut tile = tile.clone();
                tile.jams[at] = factor;
                tiles.push(tile);
            }
        }
    };
    if let Some(vector) = structure.vector {
        vary(vector, options(vector, counts), &|_, _| true);
    }
    for (nearness, &at) in others.iter().enumerate() {
        // Two outer loops are jammed only around a streaming one; their remainders multiply the code.
        let is_alone = |tile: &Choice, factor: u32| {
            nearness == 0
                || factor == band.loops[at].form.jam
                || tile.jams[others[0]] == 1
                || is_streaming && factor <= 4
        };
        vary(at, options(at, rows), &is_alone);
    }
    let mut finished = Vec::new();
    for tile in tiles {
        let is_untouched = (0..band.depth()).all(|at| tile.jams[at] == band.loops[at].form.jam);
        let fits =
            |choice: &Choice| is_untouched || layout::registers(band, choice) <= machine.registers;
        finished.extend(finishes(band, tile, freedom).into_iter().filter(fits));
    }
    finished
}

/// Instructions in one run of the innermost body.
fn operations(band: &Band, choice: &Choice) -> f32 {
    let (all, innermost) = ((1 << band.depth()) - 1, choice.innermost());
    let copies = |varies| {
        (0..band.depth())
            .filter(|&at| has(varies, at))
            .map(|at| choice.jams[at] as f32)
            .product::<f32>()
    };
    let moves = band
        .references
        .iter()
        .filter(|reference| reference.within == all && has(reference.varies, innermost));
    let moves: f32 = moves
        .map(|reference| (reference.reads + reference.writes) as f32 * copies(reference.varies))
        .sum();
    moves
        + band
            .work
            .iter()
            .filter(|work| work.within == all)
            .map(|work| work.count * copies(work.varies))
            .sum::<f32>()
}

/// Operations in all the copies of the innermost body, for whole and ragged blocks.
pub fn code_size(band: &Band, choice: &Choice) -> f32 {
    let copies = |at: usize| {
        let (jam, extent) = (choice.jams[at] as f32, &band.loops[at].extent);
        let unrolled = match choice.unrolls[at] {
            Unroll::By(factor) => factor as f32,
            Unroll::Full => (extent.limit().unwrap_or(1) as f32 / choice.block(at) as f32).max(1.0),
        };
        let ragged = match extent.constant() {
            Some(trips)
                if trips % choice.block(at) == 0 || trips <= choice.block(at) || unrolled > 1.0 =>
            {
                0.0
            }
            Some(_) => 1.0,
            None if choice.vector == Some(at) && choice.tail == Tail::Scalar => 1.0 + 4.0 / jam,
            None if choice.vector == Some(at) && choice.tail == Tail::Split => {
                1.0 + (choice.lanes.ilog2() as f32 - 1.0) / jam
            }
            None if choice.vector == Some(at) && at != choice.innermost() => (jam + 1.0) / 2.0,
            None if choice.vector == Some(at) => 2.0 / jam,
            None => (jam - 1.0) / jam,
        };
        unrolled + ragged
    };
    (0..band.depth()).map(copies).product::<f32>() * (operations(band, choice) + LOOP_OPERATIONS)
}

/// Settles the tail, the unrolling and the cache blocks of a tile.
fn finishes(band: &Band, mut choice: Choice, freedom: &Freedom) -> Vec<Choice> {
    let innermost = choice.innermost();
    let is_ours =
        |at: usize| at >= freedom.first_free && band.loops[at].form.unroll == Unroll::By(1);
    let across_rows =
        || band.references.iter().filter(|reference| layout::is_across_rows(&choice, reference));
    let columns = across_rows()
        .filter(|reference| reference.strides[innermost] == Stride::Unit)
        .map(|reference| freedom.isa.machine().transposed_columns(reference.ty).min(choice.lanes))
        .max();
    if let Some(columns) = columns.filter(|_| is_ours(innermost)) {
        choice.unrolls[innermost] = Unroll::By(columns);
    }
    if let (Some(_), Some(vector)) = (choice.blocking, choice.vector) {
        let bytes = band
            .references
            .iter()
            .filter(|r| choice.is_packed(r))
            .map(|r| r.ty.bytes() * r.reads)
            .sum::<u32>()
            .max(1);
        let depth = (ROW_BYTES / bytes).next_power_of_two();
        let is_long = band.loops[innermost].extent.limit().is_none_or(|trips| trips > depth);
        let room = (band.machine.cache_kib[1] * 1024.0 * BLOCK_SHARE) as u32;
        let panels = (room / (bytes * depth * choice.block(vector))).max(1);
        choice.blocking =
            Some(Blocking { panels, depth: (is_long && band.scopes.is_empty()).then_some(depth) });
        return vec![choice];
    }
    let mut unrolled = choice.clone();
    let mut size = operations(band, &choice);
    for &at in choice.order.iter().rev() {
        let blocks = band.loops[at].extent.constant().map(|trips| trips.div_ceil(choice.block(at)));
        match blocks.filter(|&blocks| is_ours(at) && size * blocks as f32 <= UNROLLED_OPERATIONS) {
            Some(1) => {}
            Some(blocks) => {
                size *= blocks as f32;
                unrolled.unrolls[at] = Unroll::Full;
            }
            None => break,
        }
    }
    // LLVM keeps what the unrolled windows of an array share in registers, which must be there.
    if band.references.iter().any(|reference| reference.slides)
        && layout::registers(band, &choice) + 3 > band.machine.registers
    {
        unrolled = choice.clone();
    }
    let mut finished = vec![unrolled];
    if finished[0] != choice && size > UNROLLED_OPERATIONS / 4.0 {
        finished.push(choice.clone());
    }
    if let Some(vector) = choice
        .vector
        .filter(|&at| choice.tail == Tail::Mask && band.loops[at].form.vector.is_none())
    {
        let has_rows = (0..band.depth()).any(|at| at != vector && choice.jams[at] > 1);
        let tail = match band.loops[vector].extent.constant() {
            Some(_) => has_rows.then_some(Tail::Fold).filter(|&tail| {
                layout::folded_parts(band, &Choice { tail, ..choice.clone() }).is_some()
            }),
            None => {
                let stalls = |reference: &Reference| match band.machine.has_mask_registers {
                    true => reference.is_updated_along(vector),
                    false => reference.writes > 0 && reference.strides[vector] == Stride::Unit,
                };
                band.references.iter().any(stalls).then_some(Tail::Split)
            }
        };
        finished.extend(
            tail.map(|tail| {
                finished.iter().map(|other| Choice { tail, ..other.clone() }).collect::<Vec<_>>()
            })
            .unwrap_or_default(),
        );
    }
    finished
}
