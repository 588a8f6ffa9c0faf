//! Builds whole schedules from the choices for each band, heaviest band first.

use super::Planner;
use super::band::{Band, direct};
use super::choice::{Choice, Draft};
use super::model;
use super::number::{Number, Sizes};
use super::options::Freedom;
use super::ragged::first_regular;
use super::search::{Search, trips};
use super::specimen::Specimen;
use crate::ir::{Located, Loop, LoopForm, Nest, Node, Poly, StmtId, loops, statements};
use crate::lower::usable_lanes;
use crate::request::{Fp, Heap};
use crate::schedule::Directive;
use crate::target::Isa;
use std::rc::Rc;

/// A band this many times lighter than another gives way to it in the loops that they share.
const LIGHTER: f32 = 4.0;
/// So many operations of code are as bad as doubling the time of a nest.
const CODE_WORTH: f32 = 6000.0;
/// A band with less of the work than this is not worth the code that aligns it.
const ALIGNED_SHARE: f32 = 0.1;
/// Loops outside this many are left alone.
pub const MAX_FREE_LOOPS: usize = 6;

/// A band, and what was chosen for it.
#[derive(Clone)]
pub struct Part {
    band: Rc<Band>,
    first_free: usize,
    choice: Choice,
}

#[derive(Clone)]
pub struct Candidate {
    pub directives: Vec<Directive>,
    pub parts: Vec<Part>,
}

impl Candidate {
    /// The tree as it stands.
    pub fn given(tree: &Nest, directives: Vec<Directive>, isa: Isa) -> Candidate {
        let part = |innermost: &Located<Loop>| {
            let band = Band::new(tree, innermost, first_unshared(innermost, &|_| true), isa);
            Part { choice: Choice::given(&band), first_free: 0, band: Rc::new(band) }
        };
        Candidate { directives, parts: innermost_loops(tree).iter().map(part).collect() }
    }

    pub fn cycles(&self, sizes: &dyn Sizes) -> Number {
        let cost = |part: &Part| {
            model::cycles(
                &part.band,
                &part.choice,
                part.first_free,
                &trips(&part.band, sizes),
                sizes,
            )
        };
        self.parts.iter().fold(Number::ZERO, |sum, part| sum + cost(part))
    }

    pub fn loop_sizes(&self) -> Vec<Vec<Poly>> {
        self.parts
            .iter()
            .map(|part| part.band.loops.iter().map(|inner| inner.extent.size().clone()).collect())
            .collect()
    }

    pub fn is_irregular(&self) -> bool {
        self.parts.iter().any(|part| part.band.is_irregular)
    }
}

fn innermost_loops(tree: &Nest) -> Vec<Located<'_, Loop>> {
    let mut all = loops(&tree.body);
    all.retain(|found| {
        !found.item.body.is_empty()
            && found.item.body.iter().all(|node| matches!(node, Node::Stmt(_)))
    });
    all
}

/// A statement that stays with its innermost loop, whatever happens to the others.
fn anchor(innermost: &Loop) -> StmtId {
    direct(innermost).next().map_or(StmtId(0), |stmt| stmt.id)
}

/// The position from which no loop around `innermost` holds another innermost loop that `counts`.
fn first_unshared(innermost: &Located<Loop>, counts: &dyn Fn(&Loop) -> bool) -> usize {
    let is_rival = |other: &Located<Loop>| {
        other.item.id != innermost.item.id
            && other.item.body.iter().all(|node| matches!(node, Node::Stmt(_)))
            && counts(other.item)
    };
    innermost
        .loops
        .iter()
        .rposition(|outer| loops(&outer.body).iter().any(is_rival))
        .map_or(0, |at| at + 1)
}

/// Who may mark a loop that holds several bands of like weight.
#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    Nobody,
    First,
}

/// Whether the planner may move loops, or only mark them.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Free,
    Fixed,
}

/// A band as it was met, with its ranked choices for each specimen.
struct Ranked {
    key: Key,
    band: Rc<Band>,
    choices: Vec<Vec<Choice>>,
}

/// What decides a band's choices: its statement, and the names and forms of its loops.
#[derive(PartialEq)]
struct Key(StmtId, usize, Vec<(String, LoopForm)>);

pub struct Builder<'a> {
    pub planner: &'a Planner<'a>,
    pub specimens: &'a [Specimen],
    /// How many choices to rank for each band and specimen.
    pub depth: usize,
    pub order: Order,
}

impl Builder<'_> {
    /// For each specimen and rank, the schedule in which each band takes its choice of that rank.
    pub fn candidates(&self, base: &Draft, sharing: Sharing) -> Vec<Candidate> {
        let weigh = |innermost: &Located<Loop>| {
            let band = Band::new(&base.tree, innermost, innermost.loops.len(), base.isa);
            (
                anchor(innermost.item),
                trips(&band, &Specimen::middling(base.isa))
                    .iter()
                    .map(Number::value)
                    .product::<f32>(),
            )
        };
        let weights: Vec<_> = innermost_loops(&base.tree).iter().map(weigh).collect();
        let (mut ranked, mut found): (_, Vec<Candidate>) = (Vec::new(), Vec::new());
        let mut done: Vec<Vec<Choice>> = Vec::new();
        for rank in 0..self.depth {
            for specimen in 0..self.specimens.len() {
                // Building is the dear part, and many specimens agree.
                let picks = |ranked: &[Ranked]| {
                    ranked.iter().map(|one| one.pick(specimen, rank).clone()).collect::<Vec<_>>()
                };
                let known = picks(&ranked);
                if done.contains(&known) {
                    continue;
                }
                if let Some(candidate) =
                    self.build(base, sharing, &weights, (specimen, rank), &mut ranked)
                    && found.iter().all(|old| old.directives != candidate.directives)
                {
                    found.push(candidate);
                }
                done.push(picks(&ranked));
            }
        }
        found
    }

    fn build(
        &self,
        base: &Draft,
        sharing: Sharing,
        weights: &[(StmtId, f32)],
        (specimen, rank): (usize, usize),
        ranked: &mut Vec<Ranked>,
    ) -> Option<Candidate> {
        let mut draft = base.clone();
        let mut parts = Vec::new();
        let mut planned: Vec<StmtId> = Vec::new();
        let weight = |inner: &Loop| {
            weights.iter().find(|(id, _)| *id == anchor(inner)).map_or(0.0, |&(_, weight)| weight)
        };
        let is_planned =
            |planned: &[StmtId], inner: &Loop| direct(inner).any(|stmt| planned.contains(&stmt.id));
        loop {
            let all = innermost_loops(&draft.tree);
            let waiting = all.iter().rev().filter(|found| !is_planned(&planned, found.item));
            let Some(next) = waiting.max_by(|a, b| weight(a.item).total_cmp(&weight(b.item)))
            else {
                break;
            };
            let is_peer = |other: &Loop| weight(other) * LIGHTER > weight(next.item);
            let depth = next.loops.len() + 1;
            let first_movable =
                first_unshared(next, &|other| is_planned(&planned, other) || is_peer(other))
                    .max(depth.saturating_sub(MAX_FREE_LOOPS));
            let first_free = match sharing {
                Sharing::Nobody => first_movable,
                Sharing::First => first_unshared(next, &|other| is_planned(&planned, other))
                    .max(first_movable.saturating_sub(1)),
            };
            let path: Vec<_> = next.loops.iter().copied().chain([next.item]).collect();
            let [first_free, first_movable] =
                [first_free, first_movable].map(|at| at.max(first_regular(&path)));
            let marks = path
                .iter()
                .map(|inner| (draft.tree.loops[inner.id].name.clone(), inner.form.clone()));
            let key = Key(anchor(next.item), first_free, marks.collect());
            let at = ranked.iter().position(|old| old.key == key).unwrap_or_else(|| {
                let band = Band::new(&draft.tree, next, first_free, draft.isa);
                let share =
                    weight(next.item) / weights.iter().map(|&(_, weight)| weight).sum::<f32>();
                let is_light =
                    weights.iter().any(|&(_, other)| other >= weight(next.item) * LIGHTER);
                let freedom = self.freedom(&draft.tree, &path, (first_free, first_movable), share);
                let search = Search::new(&band, &freedom, &draft, self.planner.legality);
                // A band that hardly counts gets one choice for all calls.
                let choices = if is_light {
                    search.rank(&self.specimens[..1], 1)
                } else {
                    search.rank(self.specimens, self.depth)
                };
                ranked.push(Ranked { key, band: Rc::new(band), choices });
                ranked.len() - 1
            });
            let (band, choice) = (ranked[at].band.clone(), ranked[at].pick(specimen, rank).clone());
            let ids: Vec<_> = path.iter().map(|inner| inner.id).collect();
            planned.extend(statements(&next.item.body).iter().map(|stmt| stmt.item.id));
            choice.write(&band, &ids, first_free, &mut draft)?;
            parts.push(Part { band, first_free, choice });
        }
        Some(Candidate { directives: draft.directives, parts })
    }

    /// `share` is the band's part of the nest's work.
    fn freedom(
        &self,
        tree: &Nest,
        path: &[&Loop],
        (first_free, first_movable): (usize, usize),
        share: f32,
    ) -> Freedom {
        let Planner { isa, request, .. } = *self.planner;
        let has_lanes_inside = |target: &Loop| {
            loops(&target.body).iter().any(|inner| inner.item.form.vector.is_some())
        };
        let lanes = |(at, inner): (usize, &&Loop)| {
            if at < first_free || has_lanes_inside(inner) {
                1
            } else {
                usable_lanes(tree, inner, isa, request.fp)
            }
        };
        let is_marked = path.iter().any(|inner| inner.form != LoopForm::default());
        let mut widths: Vec<_> = path.iter().enumerate().map(lanes).collect();
        let (last, mut in_turn) = (path.len() - 1, path[path.len() - 1].clone());
        in_turn.form.ordered = true;
        let ordered_lanes = if widths[last] == 1 { lanes((last, &&in_turn)) } else { 1 };
        widths[last] = widths[last].max(ordered_lanes);
        Freedom {
            may_align: request.fp != Fp::Fast && share >= ALIGNED_SHARE,
            must_order: ordered_lanes > 1,
            first_free,
            first_movable: if self.order == Order::Free { first_movable } else { path.len() },
            lanes: widths,
            may_pack: !is_marked && isa.machine().has_fma && request.heap == Heap::Allowed,
            // Few machines still run the variants without FMA.
            code_worth: CODE_WORTH
                * share.max(0.01)
                * if isa.machine().has_fma { 1.0 } else { 0.1 },
            isa,
        }
    }
}

impl Ranked {
    fn pick(&self, specimen: usize, rank: usize) -> &Choice {
        let choices = &self.choices[specimen.min(self.choices.len() - 1)];
        &choices[rank.min(choices.len() - 1)]
    }
}
