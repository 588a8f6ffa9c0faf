//! The cost model's caches: how many bytes each level must fetch from the next.

use super::band::{Reference, Stride, has};
use super::model::Model;
use super::number::{Number, Sizes};
use crate::target::CACHE_LINE;

/// What is written must also be written back.
const WRITTEN: f32 = 1.6;
/// The share of a cache that data can count on keeping.
const USABLE: f32 = 0.75;
/// Prefetchers need a run of about this many bytes to get going, and short runs collide in the cache.
const RUN_START: f32 = 64.0;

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
        let fetched = |(entries, bytes): &(Number, Number)| entries.clone() * bytes;
        let mut bytes = fetched(&passes[passes.len() - 1]);
        for pair in passes.windows(2).rev() {
            bytes = pair[1].1.if_at_most(&room, fetched(&pair[0]), bytes);
        }
        let own = passes[0].1.if_at_most(&room, Number::ZERO, bytes / bandwidth);
        cycles = cycles.max(&own) + cycles.min(&own) * 0.25;
    }
    cycles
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
        let length = loops().fold(Number::ZERO, |sum, at| sum + &cover[at]);
        let step = match reference.strides[dimension.trailing_zeros() as usize] {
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
                // Whole rows join up into one run.
                let whole = loops().fold(Number::ZERO, |sum, at| sum + &model.trips[at]);
                let start = whole.if_at_most(&length, Number::ZERO, Number::Known(RUN_START));
                run = Some(length * step + if is_packed { Number::ZERO } else { start });
            }
            _ => runs = runs * length,
        }
    }
    let alone = if is_packed { size } else { CACHE_LINE as f32 };
    runs * run.unwrap_or(Number::Known(alone)) * if reference.writes > 0 { WRITTEN } else { 1.0 }
}
