//! The decoupled strategy of Pouchet et al.: settle first what matters most.
//!
//! The outermost dimension comes first, each choice with the simplest legal completion. Then come the
//! inner dimensions of the best, and last the marks, by climbing from the fastest candidates.

use super::affine::Family;
use super::{Candidate, Search};
use anyhow::Result;
use xlang_compiler::schedule::Directive;

/// How many of the planner's own schedules, and of the structures in each stage, a shard times.
pub const SEEDS: usize = 12;
const STRUCTURES: usize = 8;
/// How many families have their inner dimensions searched, and how many structures their marks.
const FAMILIES: usize = 2;
const CLIMBS: usize = 3;
/// A structure this much slower than the best is not climbed from.
const CONTENDER: f64 = 1.3;
/// At the end, so many candidates that are this near the best are climbed from too.
const RESTARTS: usize = 8;
const NEAR: f64 = 1.08;
/// Neighbours that are timed before the climb may move on.
const STRIDE: usize = 8;
/// A step must gain more than noise does.
const GAIN: f64 = 1.005;

impl Search<'_> {
    pub(super) fn decoupled(&mut self, starts: &[Vec<Directive>]) -> Result<()> {
        self.seed(starts)?;
        let mut families = Vec::new();
        for start in starts {
            families
                .extend(self.space.families(start).into_iter().map(|family| (start.len(), family)));
        }
        let (outermost, mut opened, mut climbed) =
            (self.outer_dimension(&families), Vec::new(), Vec::new());
        // The first round has the model's favourites. The others are for a budget that is left over.
        for round in 0..outermost.len().div_ceil(STRUCTURES).max(1) {
            self.offer(
                outermost.iter().skip(round * STRUCTURES).map(|(_, one)| one.clone()),
                STRUCTURES,
            )?;
            let place = |(_, timed): &(f64, Candidate)| {
                outermost.iter().position(|(_, one)| one.schedule == timed.schedule)
            };
            let mut best: Vec<_> = self.timed.iter().filter_map(place).take(FAMILIES).collect();
            best.retain(|at| !opened.contains(at));
            self.inner_dimensions(best.iter().map(|&at| outermost[at].0).collect())?;
            opened.extend(best);
            for _ in 0..CLIMBS {
                let is_new = |(_, one): &&(f64, Candidate)| !climbed.contains(&one.point.structure);
                let from = self
                    .timed
                    .iter()
                    .find(is_new)
                    .filter(|(time, _)| *time <= CONTENDER * self.timed[0].0);
                let Some(from) = from.cloned() else { break };
                climbed.push(from.1.point.structure.clone());
                climbed.push(self.climb(from)?.point.structure);
            }
        }
        // A better top is often two steps away, past a candidate that is nearly as fast.
        let mut tried = Vec::new();
        while tried.len() < RESTARTS
            && let Some(from) = self.timed.iter().find(|(_, one)| !tried.contains(&one.schedule))
            && from.0 <= NEAR * self.timed[0].0
        {
            tried.push(from.1.schedule.clone());
            self.climb(from.clone())?;
        }
        Ok(())
    }

    /// Times what the planner would compile if a build had room.
    pub(super) fn seed(&mut self, starts: &[Vec<Directive>]) -> Result<()> {
        let shards = (self.options.shard.count as usize).min(16);
        let count = (SEEDS * shards).div_ceil(starts.len().max(1));
        let mut seeds = Vec::new();
        for start in starts.iter().take_while(|_| !self.is_over()) {
            seeds.extend(self.space.complete(start, start.len(), count).into_iter().enumerate());
        }
        seeds.sort_by_key(|(rank, _)| *rank);
        seeds.retain(|(_, one)| self.owns(one));
        self.offer(seeds.into_iter().map(|(_, one)| one), SEEDS.max(starts.len()))
    }

    /// The best completion of a structure, if that is legal.
    pub(super) fn represent(&self, structure: &[Directive], kept: usize) -> Option<Candidate> {
        let is_wanted = !self.is_over() && self.space.is_legal(structure);
        is_wanted.then(|| self.space.complete(structure, kept, 1).pop())?
    }

    /// Each family with its simplest legal member, the most promising first.
    fn outer_dimension<'f>(
        &mut self,
        families: &'f [(usize, Family)],
    ) -> Vec<(&'f (usize, Family), Candidate)> {
        let complete = |family: &'f (usize, Family)| {
            Some((family, family.1.iter().find_map(|member| self.represent(member, family.0))?))
        };
        let mut found: Vec<_> = families.iter().filter_map(complete).collect();
        self.prune_structures(&mut found);
        found.retain(|(_, one)| self.owns(one));
        self.rank(found, |(_, one)| one.cycles)
    }

    fn inner_dimensions(&mut self, families: Vec<&(usize, Family)>) -> Result<()> {
        let mut found = Vec::new();
        for (kept, family) in families {
            found.extend(
                family.iter().filter_map(|one| Some(((one, *kept), self.represent(one, *kept)?))),
            );
        }
        self.prune_structures(&mut found);
        let found = self.rank(found, |(_, one)| one.cycles);
        // The model sees little of what tiles save, so those of the best structure are timed anyway.
        let tiled = found.first().into_iter().flat_map(|&((structure, kept), _)| {
            let tilings = self.space.tilings(structure).into_iter();
            tilings.filter_map(|tiled| self.represent(&tiled, kept)).collect::<Vec<_>>()
        });
        let tiled: Vec<_> = tiled.collect();
        self.offer(tiled.into_iter().chain(found.into_iter().map(|(_, one)| one)), STRUCTURES)
    }

    /// Moves to a faster neighbour until there is none.
    fn climb(&mut self, (mut time, mut here): (f64, Candidate)) -> Result<Candidate> {
        'step: while !self.is_over() {
            let near = here.point.neighbours(self.space).into_iter().filter(|one| self.keeps(one));
            let near =
                near.take_while(|_| !self.is_over()).filter_map(|one| self.space.candidate(one));
            let near = near.filter(|one| !self.offered.contains(&one.schedule)).collect();
            for stride in self.rank(near, |one: &Candidate| one.cycles).chunks(STRIDE) {
                self.offer(stride.to_vec(), STRIDE)?;
                let is_new =
                    |one: &Candidate| stride.iter().any(|new| new.schedule == one.schedule);
                if let Some(best) = self.timed.iter().find(|(_, one)| is_new(one))
                    && best.0 * GAIN < time
                {
                    (time, here) = best.clone();
                    continue 'step;
                }
            }
            break;
        }
        Ok(here)
    }
}
