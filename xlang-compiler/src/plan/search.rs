//! Ranks the legal choices for one band.
//!
//! Pricing a choice is cheap and checking it is not. So choices are priced first, and the best are
//! checked one mark at a time, which lets each verdict serve every choice that shares the mark.

use super::band::Band;
use super::choice::{Choice, Draft};
use super::model;
use super::number::{Number, Sizes};
use super::options::{self, Effort, Freedom};
use super::specimen::Specimen;
use crate::analysis::Legality;
use crate::ir::Tail;
use std::cell::RefCell;
use std::collections::HashMap;

/// How many structures have all their tiles priced.
const STRUCTURES: usize = 3;
/// A structure or a choice this much slower than the best is not worth trying.
const HOPELESS: f32 = 1.6;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Mark {
    None,
    Vector(usize, Tail),
    /// With whether it is the vector loop.
    Jam(usize, bool),
    /// The vector loop, and whether there are cache blocks.
    Buffers(usize, bool),
}

pub struct Search<'a> {
    pub band: &'a Band,
    pub freedom: &'a Freedom,
    draft: &'a Draft,
    legality: &'a Legality,
    verdicts: RefCell<HashMap<(Vec<usize>, Mark), bool>>,
}

impl<'a> Search<'a> {
    pub fn new(
        band: &'a Band,
        freedom: &'a Freedom,
        draft: &'a Draft,
        legality: &'a Legality,
    ) -> Search<'a> {
        Search { band, freedom, draft, legality, verdicts: RefCell::default() }
    }

    /// For each specimen, up to `count` choices, the best first. No list is empty.
    pub fn rank(&self, specimens: &[Specimen], count: usize) -> Vec<Vec<Choice>> {
        let structures = options::structures(self.band, self.freedom);
        let probes = structures
            .iter()
            .map(|one| options::tiles(self.band, one, self.freedom, Effort::Probe, &|_| true));
        let probes: Vec<_> = probes.collect();
        let mut tiles: Vec<Option<Vec<Choice>>> = vec![None; structures.len()];
        let mut rank_for = |specimen: &Specimen| {
            let trips = trips(self.band, specimen);
            let price = |choice: &Choice| self.price(choice, &trips, specimen);
            let mut promising: Vec<_> = probes
                .iter()
                .map(|probes| probes.iter().map(price).fold(f32::MAX, f32::min))
                .zip(0..)
                .collect();
            promising.sort_by(|a, b| a.0.total_cmp(&b.0));
            let (mut priced, mut best, mut tried): (Vec<(f32, Choice)>, _, _) =
                (Vec::new(), f32::INFINITY, 0);
            for (estimate, index) in promising {
                let structure = &structures[index];
                if estimate > best * HOPELESS * HOPELESS || tried >= STRUCTURES && estimate > best {
                    break;
                }
                if self.is_structure_legal(structure) {
                    let may_jam = |at: usize| {
                        self.allows(structure, Mark::Jam(at, structure.vector == Some(at)))
                    };
                    let list = || {
                        options::tiles(self.band, structure, self.freedom, Effort::Full, &may_jam)
                    };
                    priced.extend(
                        tiles[index]
                            .get_or_insert_with(list)
                            .iter()
                            .map(|choice| (price(choice), choice.clone())),
                    );
                    best = priced.iter().map(|(cost, _)| *cost).fold(best, f32::min);
                    tried += 1;
                }
            }
            priced.retain(|(cost, _)| *cost <= best * HOPELESS);
            self.spread(priced, count)
        };
        specimens.iter().map(&mut rank_for).collect()
    }

    /// The model's cycles, and a charge for the time that the code takes to compile.
    fn price(&self, choice: &Choice, trips: &[Number], sizes: &dyn Sizes) -> f32 {
        let cycles =
            model::cycles(self.band, choice, self.freedom.first_free, trips, sizes).value();
        let moved = choice.order.iter().enumerate().filter(|(level, at)| level != *at).count();
        cycles
            * (1.0
                + options::code_size(self.band, choice) / self.freedom.code_worth
                + 0.002 * moved as f32)
    }

    /// Picks the cheapest, and makes those like it dearer: the model errs alike on like choices.
    fn spread(&self, mut priced: Vec<(f32, Choice)>, count: usize) -> Vec<Choice> {
        let mut picked = Vec::new();
        while picked.len() < count
            && let Some(at) = (0..priced.len()).min_by(|&a, &b| priced[a].0.total_cmp(&priced[b].0))
        {
            let (_, choice) = priced.swap_remove(at);
            if choice.tail == Tail::Fold
                && choice
                    .vector
                    .is_some_and(|at| !self.allows(&choice, Mark::Vector(at, Tail::Fold)))
            {
                continue;
            }
            priced.retain(|(_, other)| !other.is_same_code(&choice, self.band));
            for (cost, other) in &mut priced {
                let is_alike = (other.vector, other.innermost(), other.blocking.is_some())
                    == (choice.vector, choice.innermost(), choice.blocking.is_some());
                let is_as_wide = other.vector.is_none_or(|at| other.jams[at] == choice.jams[at])
                    && other.tail == choice.tail;
                *cost *= match (is_alike, is_as_wide, other.jams == choice.jams) {
                    (true, true, true) => 1.15,
                    (true, true, false) => 1.05,
                    (true, false, _) => 1.01,
                    (false, ..) => 1.0,
                };
            }
            picked.push(choice);
        }
        if picked.is_empty() {
            picked.push(Choice::given(self.band));
        }
        picked
    }

    fn is_structure_legal(&self, structure: &Choice) -> bool {
        let buffers = |at| {
            structure.packs.is_empty()
                || self.allows(structure, Mark::Buffers(at, structure.blocking.is_some()))
        };
        self.allows(structure, Mark::None)
            && structure.vector.is_none_or(|at| {
                self.allows(structure, Mark::Vector(at, Tail::Mask)) && buffers(at)
            })
    }

    /// Whether the band may have the choice's order, and this one mark.
    fn allows(&self, choice: &Choice, mark: Mark) -> bool {
        let key = (choice.order.clone(), mark);
        if let Some(&verdict) = self.verdicts.borrow().get(&key) {
            return verdict;
        }
        let given = Choice::given(self.band);
        let mut trial =
            Choice { order: choice.order.clone(), ordered: choice.ordered, ..given.clone() };
        match mark {
            Mark::None => {}
            Mark::Vector(_, Tail::Fold) => trial = choice.clone(),
            Mark::Vector(at, _) => (trial.vector, trial.lanes) = (Some(at), choice.lanes),
            Mark::Jam(at, true) if given.jams[at] == 1 => {
                (trial.vector, trial.lanes, trial.jams[at]) = (Some(at), choice.lanes, 4);
            }
            Mark::Jam(at, _) if given.jams[at] == 1 => trial.jams[at] = 4,
            Mark::Jam(..) => {}
            Mark::Buffers(..) => {
                let tiles =
                    options::tiles(self.band, choice, self.freedom, Effort::Probe, &|_| false);
                trial = tiles.into_iter().next().unwrap_or(trial);
            }
        }
        trial.ordered &= trial.vector.is_some();
        let verdict = trial == given || {
            let mut draft = self.draft.clone();
            let ids: Vec<_> = self.band.loops.iter().map(|inner| inner.id).collect();
            trial.write(self.band, &ids, self.freedom.first_free, &mut draft).is_some()
                && self.legality.legalize(draft.tree).is_ok()
        };
        self.verdicts.borrow_mut().insert(key, verdict);
        verdict
    }
}

pub fn trips(band: &Band, sizes: &dyn Sizes) -> Vec<Number> {
    band.loops.iter().map(|inner| inner.extent.trips(sizes)).collect()
}
