//! The four rules by which Shin et al. prune a search, restated for any nest.
//!
//! 1. Loop order: a structure that the model puts far behind is left out.
//! 2. Instruction cache: the unrolled body must stay small, and its results fit the registers.
//! 3. SIMD: where one loop can be left to the lanes, one is.
//! 4. Even factors: a factor must split a constant trip count with no short remainder.

use super::affine::complexity;
use super::point::{Marked, Point};
use super::{Candidate, Search};
use xlang_compiler::ir::{Unroll, statements};
use xlang_compiler::schedule::{Directive, LoopName};

/// A structure that the model puts at this many times the best is left out.
const FAR_BEHIND: f32 = 2.0;
/// A skew or a reversal must promise this much.
const WORTH_COMPLEXITY: f32 = 0.98;
/// In accesses and operations. A cache of decoded instructions holds a few thousand.
const MOST_UNROLLED: u32 = 1600;

impl Search<'_> {
    /// Rule 1, for structures that are each represented by their best completion.
    pub(super) fn prune_structures<T>(&self, items: &mut Vec<(T, Candidate)>) {
        let known = items.iter().map(|(_, one)| one).chain(self.timed.iter().map(|(_, one)| one));
        let is_plain = |one: &Candidate| complexity(&one.point.structure) == 0;
        let best = known.filter(|one| is_plain(one)).map(|one| one.cycles).fold(f32::MAX, f32::min);
        // Where no plain structure has lanes, the model knows too little to rule a wavefront out.
        let is_serial = self.timed.first().is_some_and(|(_, best)| !has_heavy_lanes(&best.point));
        let margin = |one: &Candidate| match is_plain(one)
            || self.straightens(&one.point.structure)
            || is_serial && is_wavefront(&one.point.structure)
        {
            true => FAR_BEHIND,
            false => WORTH_COMPLEXITY,
        };
        items.retain(|(_, one)| !self.options.prunes || one.cycles / margin(one) <= best);
    }

    /// Whether all that the structure adds is to reverse a loop along which an array is walked
    /// backwards. The model does not see the shuffles that this saves.
    fn straightens(&self, structure: &[Directive]) -> bool {
        let source = &self.space.setting.source;
        let walks_backwards = |name: &LoopName| {
            statements(&source.body).iter().any(|stmt| {
                let mut named =
                    stmt.loops.iter().filter(|one| LoopName::of(source, one.id) == *name);
                named.any(|one| {
                    stmt.item.accesses().any(|access| access.index.slope(one.id) == Some(-1))
                })
            })
        };
        let reverses =
            |one: &Directive| matches!(one, Directive::Reverse(name) if walks_backwards(name));
        complexity(structure) == 1 && structure.iter().any(reverses)
    }

    /// Rules 2 to 4.
    pub(super) fn keeps(&self, point: &Point) -> bool {
        let registers = self.space.setting.isa.machine().registers;
        let fits = |inner: &Marked| {
            let band = || inner.around.iter().map(|&at| &point.loops[at]).chain([inner]);
            let product = |each: fn(&Marked) -> u32| band().map(each).fold(1, u32::saturating_mul);
            let copies = product(|one| one.form.jam).saturating_mul(product(unrolled));
            product(|one| one.form.jam) <= registers
                && copies.saturating_mul(inner.size) <= MOST_UNROLLED
        };

        let is_vectorisable =
            self.timed.first().is_some_and(|(_, best)| has_heavy_lanes(&best.point));
        let splits_evenly = |one: &Marked| {
            one.form == one.given
                || is_even(one, one.units(), one.form.jam)
                    && is_even(one, one.blocks(), unrolled(one))
        };
        !self.options.prunes
            || point.loops.iter().all(|one| fits(one) && splits_evenly(one))
                && (has_heavy_lanes(point) || !is_vectorisable)
    }
}

/// Whether the statements that run most have lanes.
fn has_heavy_lanes(point: &Point) -> bool {
    let most = point.loops.iter().map(|one| one.runs).fold(0.0, f64::max);
    let mut heaviest = point.loops.iter().filter(|one| one.is_innermost && 2.0 * one.runs > most);
    heaviest.all(|one| {
        one.form.vector.is_some()
            || one.around.iter().any(|&at| point.loops[at].form.vector.is_some())
    })
}

/// Whether a skewed loop is moved out of the one that it is skewed by, and nothing runs backwards.
fn is_wavefront(structure: &[Directive]) -> bool {
    let moves_out = |pair: &[Directive]| match pair {
        [Directive::Skew { target, outer, .. }, Directive::Order(order)] => {
            order.iter().find(|&name| name == target || name == outer) == Some(target)
        }
        _ => false,
    };
    complexity(structure) == 1 && structure.windows(2).any(moves_out)
}

fn unrolled(one: &Marked) -> u32 {
    match one.form.unroll {
        Unroll::By(factor) => factor,
        Unroll::Full => one.blocks(),
    }
}

/// Whether no smaller factor makes as few blocks: 4 for 10 trips (4 + 3 + 3), and not 6 (6 + 4).
pub fn is_even(target: &Marked, trips: u32, factor: u32) -> bool {
    !target.is_constant || factor >= trips || trips.div_ceil(trips.div_ceil(factor)) == factor
}
