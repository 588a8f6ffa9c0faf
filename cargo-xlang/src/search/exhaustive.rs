//! The exhaustive strategy: every legal structure, with every vector loop, tail and factor.
//!
//! Plain loop orders come before skews, reversals and tiles. Within each of those tiers the order is
//! scattered, so a search that is cut short has still sampled all of it.

use super::affine::complexity;
use super::point::Point;
use super::{Candidate, Search};
use anyhow::Result;
use xlang_compiler::ir::Unroll;
use xlang_compiler::schedule::Directive;

/// Candidates that are offered together.
const BATCH: usize = 96;
/// A prime above the size of any grid, so that its multiples visit each index once.
const SCATTER: u64 = 2_654_435_761;

/// A structure with its lanes placed, and the factors that are left to choose.
struct Grid {
    base: Point,
    /// The position of a loop, and its jam and unroll in each choice.
    axes: Vec<(usize, Vec<(u32, Unroll)>)>,
    start: u64,
}

impl Grid {
    fn size(&self) -> u64 {
        self.axes.iter().map(|(_, choices)| choices.len() as u64).product()
    }

    fn point(&self, step: u64) -> Point {
        let (mut point, mut index) = (self.base.clone(), self.start + step * SCATTER % self.size());
        for (at, choices) in &self.axes {
            let form = &mut point.loops[*at].form;
            (form.jam, form.unroll) = choices[(index % choices.len() as u64) as usize];
            index /= choices.len() as u64;
        }
        point
    }
}

impl Search<'_> {
    pub(super) fn exhaustive(&mut self, starts: &[Vec<Directive>]) -> Result<()> {
        self.seed(starts)?;
        let mut structures = Vec::new();
        for start in starts {
            let members = self.space.families(start).into_iter().flatten();
            structures.extend(members.map(|member| (start.len(), member)));
        }
        for tier in 0..=2 {
            let members = structures.iter().filter(|(_, member)| complexity(member) == tier);
            let complete = |(kept, member): &(usize, Vec<_>)| {
                Some(((*kept, member.clone()), self.represent(member, *kept)?))
            };
            let mut found: Vec<_> = members.filter_map(complete).collect();
            self.prune_structures(&mut found);
            self.sweep(found.iter().map(|(_, one)| one))?;
            let tilings = found.iter().flat_map(|((kept, member), _)| {
                self.space.tilings(member).into_iter().map(|tiled| (*kept, tiled))
            });
            let tiled = tilings.filter_map(|(kept, tiled)| self.represent(&tiled, kept));
            self.sweep(&tiled.collect::<Vec<_>>())?;
        }
        Ok(())
    }

    fn sweep<'c>(&mut self, structures: impl IntoIterator<Item = &'c Candidate>) -> Result<()> {
        let grids: Vec<_> = structures.into_iter().flat_map(|one| self.grids(&one.point)).collect();
        let longest = grids.iter().map(Grid::size).max().unwrap_or(0);
        let mut points = (0..longest).flat_map(|step| {
            grids.iter().filter(move |grid| step < grid.size()).map(move |grid| grid.point(step))
        });
        loop {
            let wanted = points.by_ref().take_while(|_| !self.is_over()).filter(|point| {
                self.keeps(point) && self.options.shard.owns(&point.schedule().to_string())
            });
            let batch: Vec<_> =
                wanted.filter_map(|one| self.space.candidate(one)).take(BATCH).collect();
            if batch.is_empty() {
                return Ok(());
            }
            self.offer(batch, BATCH)?;
        }
    }

    /// One for each legal place of the lanes in the heaviest band, with each tail, and one with none.
    fn grids(&mut self, completed: &Point) -> Vec<Grid> {
        let band =
            self.space.tree(&completed.structure).map(|tree| self.space.heaviest_band(&tree));
        let position = |(id, _)| completed.loops.iter().position(|one| one.id == id);
        let band: Vec<_> = band.into_iter().flatten().filter_map(position).collect();
        let mut bare = completed.clone();
        band.iter().for_each(|&at| bare.loops[at].form = bare.loops[at].given.clone());
        let tails = |&at: &usize| bare.loops[at].tails().into_iter().map(move |tail| (at, tail));
        let vectorised = band
            .iter()
            .flat_map(tails)
            .filter_map(|(at, tail)| bare.with_lanes(self.space, at, tail));
        let legal: Vec<_> = vectorised.chain([bare.clone()]).collect();
        let grid = |base: Point| {
            let axis = |&at: &usize| {
                let mut one = base.loops[at].clone();
                let with_unrolls = |jam| {
                    one.form.jam = jam;
                    one.unrolls().into_iter().map(move |unroll| (jam, unroll))
                };
                (at, base.loops[at].jams().into_iter().flat_map(with_unrolls).collect())
            };
            Grid { axes: band.iter().map(axis).collect(), start: self.random.u32(..).into(), base }
        };
        legal.into_iter().map(grid).collect()
    }
}
