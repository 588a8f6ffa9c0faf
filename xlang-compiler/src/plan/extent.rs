//! Estimates how many times a loop runs.

use super::band::Loops;
use super::number::{Number, Sizes};
use crate::analysis::solver;
use crate::ir::{LoopId, Poly};

/// What is assumed of a loop whose bounds come from data.
const TRIPS_FROM_DATA: i128 = 16;

#[derive(Clone, Debug)]
pub struct Extent {
    /// Over parameters.
    size: Poly,
    /// Other limits, any of which may be the least.
    rivals: Vec<(Poly, i128)>,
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
        let mut rivals: Vec<_> =
            all.iter().filter(|(size, _)| size.is_invariant()).cloned().collect();
        let (found, share) = match shortest(all) {
            Some(found) => (Some(found), 1.0),
            None => (shortest(lengths(&without(own, &loops[..position]))), 0.5),
        };
        match found {
            Some((size, divisor)) => Extent {
                rivals: {
                    // A block is taken to be full.
                    rivals.retain(|rival| rival.0 != size && size.as_constant().is_none());
                    rivals
                },
                size,
                share: share / divisor as f32,
                is_exact: count == 1 && divisor == 1 && share == 1.0,
            },
            None => Extent {
                rivals,
                size: Poly::constant(TRIPS_FROM_DATA),
                share: 1.0,
                is_exact: false,
            },
        }
    }

    pub fn trips(&self, sizes: &dyn Sizes) -> Number {
        let rivals = self.rivals.iter().map(|(size, divisor)| sizes.size(size) / *divisor as f32);
        rivals.fold(sizes.size(&self.size) * self.share, |least, rival| least.min(&rival))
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

/// A bound of a loop that moves with other loops.
pub struct Tie {
    pub loops: Loops,
    /// Whether a fixed bound on the same side may come first.
    has_rival: bool,
    /// The distance to a bound on the other side that moves with it.
    window: Option<Poly>,
}

impl Tie {
    pub fn all(id: LoopId, domain: &[Poly], ids: &[LoopId]) -> Vec<Tie> {
        let others = |c: &Poly| {
            (0..ids.len())
                .filter(|&at| ids[at] != id && c.mentions(ids[at]))
                .fold(0, |set, at| set | 1 << at)
        };
        let side = |c: &Poly| c.slope(id).unwrap_or(0).signum();
        let bounds = || domain.iter().filter(|c| side(c) != 0);
        let describe = |c: &Poly| Tie {
            loops: others(c),
            has_rival: bounds().any(|other| others(other) == 0 && side(other) == side(c)),
            window: bounds().map(|other| c + other + 1).find(Poly::is_invariant),
        };
        let is_needed = |c: &Poly| {
            let rest: Vec<_> = domain.iter().filter(|&other| other != c).cloned().collect();
            bounds().filter(|other| side(other) == side(c)).count() == 1
                || !solver::implies(&rest, c)
        };
        bounds().filter(|c| others(c) != 0 && is_needed(c)).map(describe).collect()
    }

    pub fn is_window(&self) -> bool {
        self.window.as_ref().is_some_and(|window| window.as_constant().is_none())
    }

    /// `always` if it is the bound that usually ends a loop of so many trips, else `seldom`.
    pub fn choose(
        &self,
        trips: &Number,
        sizes: &dyn Sizes,
        always: Number,
        seldom: Number,
    ) -> Number {
        match &self.window {
            _ if !self.has_rival => always,
            Some(window) => sizes.size(window).if_at_most(trips, always, seldom),
            None => seldom,
        }
    }
}
