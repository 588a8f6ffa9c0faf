//! What the domains under a loop say about its range.

use super::{Applied, misfit};
use crate::analysis::solver;
use crate::ir::{Located, Loop, LoopId, Nest, Place, Poly, Stmt, Sym, loops, statements};
use crate::schedule::LoopName;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Lower,
    Upper,
}

impl Side {
    fn is_of(self, constraint: &Poly, counter: LoopId) -> bool {
        let slope = constraint.slope(counter).unwrap_or(0);
        if self == Side::Lower { slope > 0 } else { slope < 0 }
    }
}

/// Where a range starts or ends: `dividend / divisor`, rounded up. Loops over blocks need the division.
#[derive(Clone, PartialEq)]
pub struct Limit {
    pub dividend: Poly,
    pub divisor: i128,
}

impl Limit {
    pub fn whole(value: Poly) -> Limit {
        Limit { dividend: value, divisor: 1 }
    }

    /// The limit that a constraint puts on the counter.
    pub fn of(constraint: &Poly, counter: LoopId) -> Limit {
        let (slope, rest) =
            (constraint.slope(counter).unwrap_or(1), constraint.substitute(counter, &Poly::ZERO));
        Limit { dividend: if slope > 0 { -rest } else { rest + 1 }, divisor: slope.abs() }
    }

    /// Its value, for arithmetic on the bound of this name.
    pub fn into_poly(self, name: &LoopName) -> Applied<Poly> {
        if self.divisor != 1 {
            misfit!(
                "`{name}` is a number of blocks here, so it can only stand alone at an end of a range"
            );
        }
        Ok(self.dividend)
    }
}

/// The statements under a loop, and the symbols that have no value where it starts.
struct Inside<'a> {
    counter: LoopId,
    stmts: Vec<Located<'a, Stmt>>,
    unknown: Vec<Sym>,
}

impl<'a> Inside<'a> {
    fn new(target: &'a Loop) -> Inside<'a> {
        let stmts = statements(&target.body);
        let mut unknown = Vec::new();
        for stmt in &stmts {
            unknown.extend(stmt.loops.iter().map(|inner| Sym::Loop(inner.id)));
            if let Some(Place::Local(local)) = stmt.item.target() {
                unknown.push(Sym::Local(*local));
            }
        }
        Inside { counter: target.id, stmts, unknown }
    }

    fn select(&self, constraints: &[Poly], side: Side) -> Vec<Poly> {
        let mut bounds = Vec::new();
        for constraint in constraints {
            if side.is_of(constraint, self.counter)
                && !constraint.symbols().any(|sym| self.unknown.contains(&sym))
            {
                solver::insert(&mut bounds, constraint.clone());
            }
        }
        bounds
    }

    /// The bounds that the statement states, or else those that its inner loops imply.
    fn bounds(&self, stmt: &Located<Stmt>, side: Side) -> Vec<Poly> {
        let stated = self.select(&stmt.item.domain, side);
        if stated.is_empty() { self.select(&without_inner_loops(stmt), side) } else { stated }
    }
}

pub fn without_inner_loops(stmt: &Located<Stmt>) -> Vec<Poly> {
    let inner = stmt.loops.iter().rev();
    inner.fold(stmt.item.domain.clone(), |domain, inner| solver::eliminate(&domain, inner.id))
}

/// The constraints that end the loop on one side: those of the statement that reaches farthest, or
/// of the first where they cannot be compared.
pub fn edge(target: &Loop, side: Side) -> Vec<Poly> {
    let inside = Inside::new(target);
    let all = inside.stmts.iter().map(|stmt| inside.bounds(stmt, side));
    let farthest = all.reduce(|best, next| {
        let looser = |new: &Poly| best.iter().any(|old| new.distance_from(old) >= Some(0));
        if next.iter().all(looser) { next } else { best }
    });
    farthest.unwrap_or_default()
}

/// A constant that the loop's trip count never exceeds.
pub fn max_trips(target: &Loop) -> Option<u64> {
    let inside = Inside::new(target);
    let widest_gap = |constraints_of: &dyn Fn(&Located<Stmt>) -> Vec<Poly>| {
        let mut domains: Vec<_> = inside.stmts.iter().map(constraints_of).collect();
        domains.dedup();
        let bounds = |side| domains.iter().map(|d| inside.select(d, side)).collect::<Vec<_>>();
        let (lowers, uppers) = (bounds(Side::Lower), bounds(Side::Upper));
        let mut widest = 0;
        for (lower, upper) in lowers.iter().flat_map(|l| uppers.iter().map(move |u| (l, u))) {
            let pairs = lower.iter().flat_map(|l| upper.iter().map(move |u| (l, u)));
            widest = widest.max(pairs.filter_map(|(l, u)| gap(l, u, target.id)).min()?);
        }
        Some(widest)
    };
    widest_gap(&|stmt| stmt.item.domain.clone()).or_else(|| {
        widest_gap(&|stmt| {
            let mut relative = without_inner_loops(stmt);
            let mut absolute = relative.clone();
            let is_outer = |sym: &Sym| matches!(*sym, Sym::Loop(id) if id != target.id);
            loop {
                let Some(outer) = absolute.iter().flat_map(Poly::symbols).find(is_outer) else {
                    break;
                };
                absolute = solver::eliminate(&absolute, outer);
            }
            relative.append(&mut absolute);
            relative
        })
    })
}

/// How many values of the counter fit between two of its bounds, if that is a constant.
fn gap(lower: &Poly, upper: &Poly, counter: LoopId) -> Option<u64> {
    let (up, down) = (lower.slope(counter)?, -upper.slope(counter)?);
    let room = (lower * down + upper * up).as_constant()?;
    Some(u64::try_from(room.div_euclid(up * down) + 1).unwrap_or(0))
}

/// Refuses a tree in which a loop has moved out of one that its bounds cannot do without.
pub fn require_bounded(nest: &Nest) -> Applied {
    let is_affine = |constraint: &Poly| {
        constraint.terms().iter().all(|(factors, _)| {
            matches!(factors[..], [Sym::Loop(_)])
                || factors.iter().all(|sym| matches!(sym, Sym::Param(_)))
        })
    };
    if statements(&nest.body).iter().all(|stmt| stmt.item.domain.iter().all(is_affine)) {
        return Ok(());
    }
    for found in loops(&nest.body) {
        let inside = Inside::new(found.item);
        let open = |stmt| [Side::Lower, Side::Upper].map(|side| inside.bounds(stmt, side).len());
        if inside.stmts.iter().any(|stmt| open(stmt).contains(&0)) {
            misfit!(
                "`{}` cannot move outwards: its bounds are read from data, or multiply an outer \
                 counter by a variable",
                LoopName::of(nest, found.item.id)
            );
        }
    }
    Ok(())
}
