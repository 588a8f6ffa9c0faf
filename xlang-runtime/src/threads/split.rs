//! Cuts a loop's range into pieces, and says whose share each piece is.

pub const CACHE_LINE: usize = 64;

/// The most pieces of a loop with sums. The pool has no say in them, so the sums round alike on all.
pub const SUM_PIECES: usize = 64;

/// Where iterations write this far apart, one shared line at each edge does not count.
const FAR_BYTES: u64 = 1024;

/// A loop that may run in parallel, in one call.
pub struct Loop {
    pub first: i64,
    pub end: i64,
    /// The iterations that its code runs together. Pieces hold whole blocks.
    pub block: i64,
    pub layout: Layout,
    /// The address that iteration zero would write, and the bytes from each iteration to the next.
    pub written: Option<(usize, i64)>,
    /// Whether each piece leaves partial sums. There are then at most [`SUM_PIECES`].
    pub has_sums: bool,
}

/// Which iterations each thread is meant to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// One stretch, in so many pieces. A thread that is done takes pieces from one that is late.
    Even(usize),
    /// So many pieces, dealt back and forth, which balances work that grows or shrinks along the loop.
    Uneven(usize),
    /// Blocks in turn.
    Cyclic,
}

pub struct Split {
    first: i64,
    end: i64,
    /// Edges lie at `origin + k * unit`, for `k` up to `units`.
    origin: i64,
    unit: i64,
    units: i64,
    layout: Layout,
    pieces: usize,
    pub shares: usize,
    /// The most pieces in a share.
    pub rounds: usize,
}

impl Split {
    pub fn new(target: &Loop, threads: usize) -> Split {
        let Loop { first, end, layout, .. } = *target;
        let count = |(origin, unit): (i64, i64)| (end.max(first) - origin + unit - 1) / unit;
        // Coarser edges must still leave enough of them to balance the threads.
        let on_lines = target.on_cache_lines().filter(|&edges| count(edges) >= 4 * threads as i64);
        let (origin, unit) = on_lines.unwrap_or((first, target.block_on(threads)));
        let units = count((origin, unit));
        let wanted = match layout {
            _ if target.has_sums => SUM_PIECES,
            _ if threads == 1 => 1,
            Layout::Even(each) | Layout::Uneven(each) => threads * each,
            Layout::Cyclic => threads,
        };
        let mut pieces = units.min(wanted as i64) as usize;
        let shares = threads.min(pieces).max(1);
        if !target.has_sums && matches!(layout, Layout::Even(_)) {
            pieces -= pieces % shares;
        }
        let rounds = pieces.div_ceil(shares);
        Split { first, end, origin, unit, units, layout, pieces, shares, rounds }
    }

    /// Calls `visit(first, end, piece)` for the ranges of one piece of a share, in order.
    pub fn visit(&self, share: usize, round: usize, mut visit: impl FnMut(i64, i64, usize)) {
        let piece = match self.layout {
            Layout::Even(_) => share * self.rounds + round,
            Layout::Uneven(_) if round % 2 == 1 => (round + 1) * self.shares - 1 - share,
            Layout::Uneven(_) | Layout::Cyclic => round * self.shares + share,
        };
        if piece >= self.pieces {
            return;
        }
        let edge = |units: i64| (self.origin + units * self.unit).clamp(self.first, self.end);
        if self.layout == Layout::Cyclic {
            let own = (piece as i64..self.units).step_by(self.pieces);
            return own.for_each(|unit| visit(edge(unit), edge(unit + 1), piece));
        }
        let pieces = self.pieces as i64;
        let before = |piece| self.units / pieces * piece + self.units % pieces * piece / pieces;
        visit(edge(before(piece as i64)), edge(before(piece as i64 + 1)), piece);
    }
}

impl Loop {
    /// The block, or less where whole ones would leave threads idle and nothing depends on them.
    fn block_on(&self, threads: usize) -> i64 {
        let fair = (self.end - self.first) / threads as i64;
        if self.has_sums || self.layout == Layout::Cyclic {
            self.block
        } else {
            fair.clamp(1, self.block)
        }
    }

    /// An origin and a unit that put every edge between two cache lines of what is written.
    fn on_cache_lines(&self) -> Option<(i64, i64)> {
        let (address, stride) = self.written?;
        if !(1..FAR_BYTES).contains(&stride.unsigned_abs()) {
            return None;
        }
        let period: i64 = CACHE_LINE as i64 >> stride.trailing_zeros().min(CACHE_LINE.ilog2());
        let starts_line = |&iteration: &i64| {
            let upper = iteration - i64::from(stride < 0);
            address.wrapping_add(upper.wrapping_mul(stride) as usize).is_multiple_of(CACHE_LINE)
        };
        let origin = (self.first - period + 1..=self.first).find(starts_line)?;
        let common = self.block.trailing_zeros().min(period.trailing_zeros());
        Some((origin, self.block * (period >> common)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(first: i64, end: i64, layout: Layout) -> Loop {
        Loop { first, end, block: 1, layout, written: None, has_sums: false }
    }

    /// The ranges of each share, with their pieces.
    fn shares(target: &Loop, threads: usize) -> Vec<Vec<(i64, i64, usize)>> {
        let split = Split::new(target, threads);
        let ranges = |share| {
            let mut ranges = Vec::new();
            for round in 0..split.rounds {
                split.visit(share, round, |first, end, piece| ranges.push((first, end, piece)));
            }
            ranges
        };
        (0..split.shares).map(ranges).collect()
    }

    fn iterations(share: &[(i64, i64, usize)]) -> Vec<i64> {
        share.iter().flat_map(|&(first, end, _)| first..end).collect()
    }

    #[test]
    fn every_iteration_is_in_one_piece() {
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..5000 {
            let (first, threads, each) =
                (random.i64(-50..50), random.usize(1..20), random.usize(1..9));
            let target = Loop {
                first,
                end: first + random.i64(-3..900),
                block: random.i64(1..13),
                layout: [Layout::Even(each), Layout::Uneven(each), Layout::Cyclic]
                    [random.usize(..3)],
                written: random.bool().then(|| (random.usize(..) & !3, 4 * random.i64(-20..20))),
                has_sums: random.bool(),
            };
            let all = shares(&target, threads);
            assert!(all.len() <= threads);
            let mut all = all.concat();
            assert!(!target.has_sums || all.iter().all(|range| range.2 < SUM_PIECES));
            all.sort_unstable();
            assert_eq!(iterations(&all), Vec::from_iter(target.first..target.end));
        }
    }

    #[test]
    fn blocks_are_contiguous_or_dealt_in_turn() {
        let own =
            |target| shares(&target, 2).iter().map(|share| iterations(share)).collect::<Vec<_>>();
        assert_eq!(own(plain(0, 6, Layout::Even(4))), [[0, 1, 2], [3, 4, 5]]);
        assert_eq!(own(Loop { block: 8, ..plain(0, 6, Layout::Even(4)) }), [[0, 1, 2], [3, 4, 5]]);
        assert_eq!(own(plain(0, 6, Layout::Cyclic)), [[0, 2, 4], [1, 3, 5]]);
        assert_eq!(
            own(Loop { block: 2, ..plain(1, 9, Layout::Cyclic) }),
            [[1, 2, 5, 6], [3, 4, 7, 8]]
        );
    }

    #[test]
    fn triangles_and_pyramids_are_balanced() {
        for (threads, power) in [(2, 1), (3, 1), (16, 1), (2, 2), (3, 2), (16, 2)] {
            let all = shares(&plain(0, 2000, Layout::Uneven(8)), threads);
            let work = |share: &Vec<_>| iterations(share).iter().map(|i| i.pow(power)).sum::<i64>();
            let (most, total) =
                (all.iter().map(work).max().unwrap(), all.iter().map(work).sum::<i64>());
            assert!(most * threads as i64 * 100 <= total * 105, "{threads} threads, power {power}");
        }
    }

    #[test]
    fn edges_lie_between_cache_lines() {
        for (address, stride) in
            [(4096, 8), (4104, 8), (4100, 4), (4099, 1), (4112, 24), (4104, -8)]
        {
            let target = Loop {
                block: 6,
                written: Some((address, stride)),
                ..plain(3, 5000, Layout::Even(4))
            };
            for &(edge, ..) in &shares(&target, 3).concat()[1..] {
                let line = |iteration: i64| (address as i64 + iteration * stride).div_euclid(64);
                assert_ne!(line(edge - 1), line(edge), "{address}, {stride}");
            }
        }
    }

    #[test]
    fn the_pieces_of_a_sum_are_the_same_on_every_pool() {
        for layout in [Layout::Even(4), Layout::Uneven(8), Layout::Cyclic] {
            let pieces = |threads| {
                let mut all =
                    shares(&Loop { has_sums: true, ..plain(0, 999, layout) }, threads).concat();
                all.sort_unstable();
                all
            };
            assert!([2, 3, 16, 100].iter().all(|&threads| pieces(threads) == pieces(1)));
        }
    }
}
