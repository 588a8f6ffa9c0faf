//! Estimates how many times a loop runs.

use super::number::{Number, Sizes};
use crate::analysis::solver;
use crate::ir::{LoopId, Poly};

/// What is assumed of a loop whose bounds come from data.
const TRIPS_FROM_DATA: i128 = 16;

#[derive(Clone, Debug)]
pub struct Extent {
    /// Over parameters.
    size: Poly,
    /// The share of `size` that it runs, on average.
    share: f32,
    /// Whether it always runs `size` times.
    is_exact: bool,
}

impl Extent {
    pub fn of(id: LoopId, domain: &[Poly], loops: &[LoopId]) -> Extent {
        let lengths = |domain: &[Poly]| -> Vec<(Poly, i128)> {
            let sloped: Vec<_> = domain
                .iter()
                .filter_map(|c| Some((c, c.slope(id).filter(|&slope| slope != 0)?)))
                .collect();
            let pairs = sloped.iter().flat_map(|low| sloped.iter().map(move |up| (low, up)));
            let pairs = pairs.filter(|(low, up)| low.1 > 0 && up.1 < 0);
            pairs.map(|(&(low, a), &(up, b))| (low * -b + up * a + a * -b, a * -b)).collect()
        };
        let shortest = |lengths: Vec<(Poly, i128)>| {
            let known = lengths.into_iter().filter(|(size, _)| size.is_invariant());
            known.min_by_key(|(size, divisor)| {
                size.as_constant().map_or(i128::MAX, |size| size / divisor)
            })
        };
        let position = loops.iter().position(|&other| other == id).unwrap_or(0);
        let without = |domain: Vec<Poly>, gone: &[LoopId]| {
            gone.iter().rev().fold(domain, |left, &other| solver::eliminate(&left, other))
        };
        let is_tied = |c: &Poly| {
            c.mentions(id) && loops.iter().any(|&other| other != id && c.mentions(other))
        };
        let own = if domain.iter().any(is_tied) {
            without(domain.to_vec(), &loops[position + 1..])
        } else {
            domain.to_vec()
        };
        let all = lengths(&own);
        let count = all.len();
        let (found, share) = match shortest(all) {
            Some(found) => (Some(found), 1.0),
            None => (shortest(lengths(&without(own, &loops[..position]))), 0.5),
        };
        match found {
            Some((size, divisor)) => Extent {
                size,
                share: share / divisor as f32,
                is_exact: count == 1 && divisor == 1 && share == 1.0,
            },
            None => Extent { size: Poly::constant(TRIPS_FROM_DATA), share: 1.0, is_exact: false },
        }
    }

    pub fn trips(&self, sizes: &dyn Sizes) -> Number {
        sizes.size(&self.size) * self.share
    }

    /// The trip count, if the code will know it.
    pub fn constant(&self) -> Option<u32> {
        self.size
            .as_constant()
            .filter(|_| self.is_exact)
            .and_then(|size| u32::try_from(size.max(1)).ok())
    }

    /// The most trips, if that is a constant.
    pub fn limit(&self) -> Option<u32> {
        self.size
            .as_constant()
            .filter(|_| self.share == 1.0)
            .and_then(|size| u32::try_from(size.max(1)).ok())
    }

    pub fn size(&self) -> &Poly {
        &self.size
    }
}
