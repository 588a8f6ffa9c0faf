//! Whether a tree runs each instance of the source exactly once. Built-in directives do by
//! construction; a user's rewrite rule must be shown to.

use super::facts::Facts;
use super::legality::Legality;
use super::pairs::{Instances, Pairs, Parameters, Part, distance};
use super::solver;
use crate::ir::{Located, LoopId, Nest, Poly, Stmt, StmtId, statements};

/// How many regions may be examined in search of an instance that is left out.
const WORK_CAP: usize = 2000;

/// Work that a tree does not do exactly once, or that could not be shown to be done exactly once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    pub stmt: StmtId,
    pub fault: Fault,
    /// An iteration of the statement's source loops that shows the fault, if one was found.
    pub iteration: Option<Vec<i128>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Dropped,
    Repeated,
    /// The source has no such iteration.
    Invented,
}

impl Mismatch {
    /// One sentence, without its full stop.
    pub fn message(&self, source: &Nest) -> String {
        let all = statements(&source.body);
        let target =
            all.iter().find(|stmt| stmt.item.id == self.stmt).and_then(|s| s.item.target());
        let what =
            target.map_or_else(String::new, |place| format!(" to `{}`", source.show_place(place)));
        let (verb, at) = match &self.iteration {
            Some(values) => ("would", source.show_iteration(self.stmt, values)),
            None => ("might", String::new()),
        };
        match self.fault {
            Fault::Dropped => format!("the assignment{what} {verb} not run{at}"),
            Fault::Repeated => format!("the assignment{what} {verb} run more than once{at}"),
            Fault::Invented => format!("the assignment{what} {verb} run{at}, outside its loops"),
        }
    }
}

impl Legality {
    /// # Errors
    /// Unless the tree can be shown to run each instance of the source once, and nothing else.
    pub fn runs_once(&self, transformed: &Nest) -> Result<(), Mismatch> {
        let (all, facts) = (statements(&transformed.body), Facts::of(&self.source));
        for source in statements(&self.source.body) {
            let copies: Vec<_> = all.iter().filter(|copy| copy.item.id == source.item.id).collect();
            let found = (invented(&self.source, source.item, &copies, &facts))
                .or_else(|| repeated(transformed, &copies))
                .or_else(|| dropped(transformed, source.item, &copies, &facts));
            if let Some((fault, iteration)) = found {
                return Err(Mismatch { stmt: source.item.id, fault, iteration });
            }
        }
        Ok(())
    }
}

type Found = Option<(Fault, Option<Vec<i128>>)>;

fn invented(nest: &Nest, source: &Stmt, copies: &[&Located<Stmt>], facts: &Facts) -> Found {
    copies.iter().find_map(|copy| {
        let known = [&copy.item.constraints()[..], facts.constraints()].concat();
        let mut claims = source.domain.iter().map(|claim| nest.at_origin(copy.item, claim));
        let broken = claims.find(|claim| !facts.proves(&known, claim))?;
        let outside = [known, vec![-broken - 1]].concat();
        solver::feasible(&outside)
            .then(|| (Fault::Invented, solver::sample(&outside, &copy.item.origin)))
    })
}

fn repeated(nest: &Nest, copies: &[&Located<Stmt>]) -> Found {
    let parameters = Parameters::default();
    let copies: Vec<_> =
        copies.iter().map(|copy| Instances::new(nest, copy, &parameters)).collect();
    let show = |Part { pairs, mut system }: Part| {
        let origin = pairs.earlier.origin.iter();
        (Fault::Repeated, origin.map(|row| system.settle(&pairs.reduce(row.as_ref()?)?)).collect())
    };
    for (at, a) in copies.iter().enumerate() {
        for (offset, b) in copies[at..].iter().enumerate() {
            let mut pairs = Pairs::all(a, b, &[]);
            pairs.share_origin(a.origin.len());
            let twice = if offset > 0 {
                pairs.parts().pop()
            } else {
                (0..a.loops.len()).find_map(|depth| {
                    let mut later = pairs.clone();
                    later.at_least(&distance(depth), 1);
                    pairs.equate(&distance(depth));
                    later.parts().pop()
                })
            };
            if let Some(part) = twice {
                return Some(show(part));
            }
        }
    }
    None
}

fn dropped(nest: &Nest, source: &Stmt, copies: &[&Located<Stmt>], facts: &Facts) -> Found {
    let mut inverter = Inverter { next: nest.loops.len() as u32, quotients: Vec::new() };
    let iteration: Vec<Poly> = source.origin.iter().map(|_| inverter.fresh().into()).collect();
    let mut images = Vec::new();
    for copy in copies {
        let mut system = copy.item.constraints();
        for (value, entry) in iteration.iter().zip(&copy.item.origin) {
            system.extend([value - entry, entry - value]);
        }
        let hidden = copy.item.quotients.iter().map(|quotient| quotient.counter);
        let counters: Vec<_> = hidden.chain(copy.loops.iter().map(|around| around.id)).collect();
        inverter.invert(system, &counters, &mut images);
    }
    let at_iteration = Stmt { origin: iteration.clone(), ..source.clone() };
    let mut region = facts.constraints().to_vec();
    region.extend(source.domain.iter().map(|constraint| nest.at_origin(&at_iteration, constraint)));
    for (counter, dividend, divisor) in &inverter.quotients {
        let remainder = dividend - Poly::from(*counter) * *divisor;
        region.extend([-&remainder + (divisor - 1), remainder]);
    }
    let left_out = uncovered(region, &images, &mut 0)?;
    Some((Fault::Dropped, left_out.and_then(|region| solver::sample(&region, &iteration))))
}

/// A part of `region` that may lie in none of the images, unless the search gave up first.
fn uncovered(
    mut region: Vec<Poly>,
    images: &[Vec<Poly>],
    work: &mut usize,
) -> Option<Option<Vec<Poly>>> {
    *work += 1;
    if !solver::feasible(&region) {
        return None;
    }
    let Some((image, others)) = images.split_first() else { return Some(Some(region)) };
    if *work > WORK_CAP {
        return Some(None);
    }
    if !solver::feasible(&[&region[..], image].concat()) {
        return uncovered(region, others, work);
    }
    image.iter().find_map(|constraint| {
        let outside = [&region[..], &[-constraint - 1]].concat();
        region.push(constraint.clone());
        uncovered(outside, others, work)
    })
}

/// Finds, for an iteration of the source, the counters at which a copy may run it.
struct Inverter {
    next: u32,
    /// Each is its polynomial divided by its number, rounded down.
    quotients: Vec<(LoopId, Poly, i128)>,
}

impl Inverter {
    fn fresh(&mut self) -> LoopId {
        self.next += 1;
        LoopId(self.next)
    }

    /// Adds systems without `counters` that imply that `system` has a solution. Each counter is
    /// given its largest value, which is its only one if the copy repeats nothing.
    fn invert(&mut self, system: Vec<Poly>, counters: &[LoopId], images: &mut Vec<Vec<Poly>>) {
        let Some((&counter, inner)) = counters.split_first() else { return images.push(system) };
        let shadow =
            inner.iter().rfold(system.clone(), |system, &id| solver::eliminate(&system, id));
        let mut uppers: Vec<_> = (shadow.iter())
            .filter_map(|bound| Some((bound, -bound.slope(counter).filter(|&slope| slope < 0)?)))
            .map(|(bound, step)| {
                let gaps = shadow.iter().filter_map(|other| (bound + other).as_constant());
                (bound + Poly::from(counter) * step, step, gaps.min().filter(|&gap| gap < step))
            })
            .collect();
        if let Some(decisive) = uppers.iter().position(|(_, _, gap)| gap.is_some()) {
            uppers = vec![uppers.swap_remove(decisive)];
        }
        for (limit, step, gap) in uppers {
            let value = match gap {
                _ if step == 1 => limit,
                // An exact quotient is shared by the copies for every remainder.
                Some(0) => {
                    let rounded_up = -(-limit.constant_term()).div_euclid(step);
                    self.quotient(limit.without_constant(), step) + rounded_up
                }
                _ => self.quotient(limit, step),
            };
            let mut rest = Vec::new();
            for constraint in &system {
                solver::insert(&mut rest, solver::tighten(constraint.substitute(counter, &value)));
            }
            if images.len() < WORK_CAP {
                self.invert(rest, inner, images);
            }
        }
    }

    fn quotient(&mut self, dividend: Poly, divisor: i128) -> Poly {
        if let Some(same) = self.quotients.iter().find(|q| q.1 == dividend && q.2 == divisor) {
            return same.0.into();
        }
        let counter = self.fresh();
        self.quotients.push((counter, dividend, divisor));
        counter.into()
    }
}
