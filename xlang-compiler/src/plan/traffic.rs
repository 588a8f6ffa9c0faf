//! The cost model's caches: how many bytes each level must fetch from the next.

use super::band::{Reference, Stride, has};
use super::model::Model;
use super::number::{Number, Sizes};
use crate::target::CACHE_LINE;

/// Past these bytes, data comes from memory, which is so many times slower than the last cache.
const LAST_LEVEL: f32 = 24e6;
const MEMORY: f32 = 2.5;
/// What is written must also be written back.
const WRITTEN: f32 = 1.6;
/// The share of a cache that data can count on keeping.
const USABLE: f32 = 0.75;
/// What a run that is part of a row costs beyond its bytes: the rest of its lines. Past so many
/// rows, they also collide in the cache and outnumber the pages that the TLB holds.
const RUN_START: [f32; 2] = [64.0, 320.0];
const MANY_ROWS: f32 = 300.0;

pub fn cycles(model: &Model, sizes: &dyn Sizes) -> Number {
    let whole = footprint(model, model.trips);
    whole.beyond(&(sizes.cache(0) * USABLE), || misses(model, sizes, whole.clone()))
}

fn misses(model: &Model, sizes: &dyn Sizes, whole: Number) -> Number {
    // From the outside in: how often each level is entered, and what one pass through it touches.
    let mut cover = model.trips.to_vec();
    let mut entries = Number::ONE;
    let mut passes = vec![(entries.clone(), whole)];
    for level in &model.levels[..model.levels.len() - 1] {
        entries = entries * cover[level.position].blocks(level.step);
        cover[level.position] = cover[level.position].min(&Number::Known(level.step as f32));
        passes.push((entries.clone(), footprint(model, &cover)));
    }
    let mut cycles = Number::ZERO;
    for (cache, bandwidth) in model.band.machine.bandwidth.into_iter().enumerate() {
        let room = sizes.cache(cache) * USABLE;
        // If one iteration of a loop fits, then its next one finds what they share.
        let fetched = |at: usize| passes[at].0.clone() * &passes[at].1 * own_share(model, at);
        let mut bytes = fetched(passes.len() - 1);
        for at in (1..passes.len()).rev() {
            bytes = passes[at].1.if_at_most(&room, fetched(at - 1), bytes);
        }
        let mut own = passes[0].1.if_at_most(&room, Number::ZERO, bytes / bandwidth);
        if cache == 1 {
            own = passes[0].1.if_at_most(&Number::Known(LAST_LEVEL), own.clone(), own * MEMORY);
        }
        cycles = cycles.max(&own) + cycles.min(&own) * 0.25;
    }
    cycles
}

/// Bands that meet within one iteration of the loop at `level` fetch what they share only once.
fn own_share(model: &Model, level: usize) -> f32 {
    let references = &model.band.references;
    let most = references.iter().map(|reference| reference.dimensions.len()).max().unwrap_or(0);
    let largest = references.iter().filter(|reference| reference.dimensions.len() == most);
    let share = |&Reference { sharing: (loops, bands), .. }: &Reference| {
        if level < loops { 1.0 / bands as f32 } else { 1.0 }
    };
    largest.clone().map(share).sum::<f32>() / largest.count().max(1) as f32
}

/// The bytes of cache that the band takes up while each loop covers so many iterations.
fn footprint(model: &Model, cover: &[Number]) -> Number {
    let all = (1 << cover.len()) - 1;
    let references = &model.band.references;
    let is_counted = |reference: &&Reference| {
        reference.within == all
            || !references.iter().any(|other| other.within == all && other.array == reference.array)
    };
    references
        .iter()
        .filter(is_counted)
        .fold(Number::ZERO, |sum, reference| sum + bytes(model, reference, cover))
}

fn bytes(model: &Model, reference: &Reference, cover: &[Number]) -> Number {
    let is_packed = model.choice.is_packed(reference);
    let size = reference.ty.bytes() as f32;
    let (mut run, mut runs) = (None, Number::ONE);
    for &dimension in &reference.dimensions {
        let loops = || (0..cover.len()).filter(|&at| has(dimension, at));
        let reach = |cover: &[Number]| {
            let spare: f32 = loops().map(|at| reference.paces[at]).sum::<f32>() - 1.0;
            loops().fold(Number::ZERO, |sum, at| sum + cover[at].clone() * reference.paces[at])
                - spare
        };
        let length = reach(cover);
        let finest = loops().min_by(|&a, &b| reference.paces[a].total_cmp(&reference.paces[b]));
        let step = match reference.strides[finest.unwrap_or_default()] {
            Stride::Unit => Some(size),
            Stride::Constant(stride)
                if stride * reference.ty.bytes() < CACHE_LINE
                    && !reference.strides.contains(&Stride::Unit) =>
            {
                Some(size * stride as f32)
            }
            _ => None,
        };
        match step {
            Some(step) if run.is_none() => {
                run = Some((length, step, reach(model.trips)));
            }
            _ => runs = runs * length,
        }
    }
    let each = match run {
        Some((length, step, _)) if is_packed => length * step,
        Some((length, step, whole)) => {
            let [few, many] = RUN_START.map(Number::Known);
            let start = runs.if_at_most(&Number::Known(MANY_ROWS), few, many);
            // Whole rows join up into one run.
            whole.if_at_most(&length, Number::ZERO, start) + length * step
        }
        None => Number::Known(if is_packed { size } else { CACHE_LINE as f32 }),
    };
    runs * each * if reference.writes > 0 { WRITTEN } else { 1.0 }
}
