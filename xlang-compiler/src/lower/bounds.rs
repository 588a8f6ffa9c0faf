//! Derives a loop's bounds from the domains of the statements under it.

use super::Lowerer;
use super::code::{Bound, Kind, LANE, Op};
use super::locals::{Locals, locals_in};
use crate::analysis::solver;
use crate::ir::{Loop, LoopId, Poly, Ty, statements};
use std::rc::Rc;

/// The constraints on one loop, for some of its statements.
#[derive(PartialEq)]
struct Span {
    lower: Vec<Poly>,
    upper: Vec<Poly>,
}

pub struct Range {
    /// Constraints on outer loops and parameters, without which nothing in the loop runs.
    pub entry: Vec<Poly>,
    spans: Vec<Span>,
    /// The spans that are worth running without guards. Empty if they never all run together.
    steady: Vec<usize>,
}

/// A first iteration, and an end that is not run.
#[derive(Clone)]
pub struct Interval {
    pub start: Bound,
    pub end: Bound,
}

impl Range {
    fn of(target: &Loop, locals: &Locals) -> Range {
        let mut domains: Vec<(&[Poly], Vec<LoopId>)> = Vec::new();
        for stmt in statements(&target.body) {
            let domain =
                (stmt.item.domain.as_slice(), stmt.loops.iter().map(|inner| inner.id).collect());
            if !domains.contains(&domain) {
                domains.push(domain);
            }
        }
        let is_available = |constraint: &Poly| {
            locals_in(constraint).all(|id| !locals[id].home.contains(&target.id))
        };
        let mut entry: Option<Vec<Poly>> = None;
        let mut spans = Vec::new();
        for (domain, inner) in domains {
            let mut projected =
                inner.iter().rev().fold(domain.to_vec(), |left, &id| solver::eliminate(&left, id));
            projected.retain(is_available);
            // What the source says is enough where it bounds a side, unless the loop counts blocks.
            let counts_blocks =
                domain.iter().any(|c| c.slope(target.id).is_some_and(|slope| slope.abs() > 1));
            let side = |sign: i128| {
                let bounds =
                    |c: &&Poly| c.slope(target.id).is_some_and(|slope| slope.signum() == sign);
                let is_direct =
                    |c: &&Poly| is_available(c) && inner.iter().all(|&id| !c.mentions(id));
                let direct: Vec<_> =
                    domain.iter().filter(bounds).filter(is_direct).cloned().collect();
                if direct.is_empty() || counts_blocks {
                    projected.iter().filter(bounds).cloned().collect()
                } else {
                    direct
                }
            };
            let span = Span { lower: side(1), upper: side(-1) };
            if !spans.contains(&span) {
                spans.push(span);
            }
            let mut needed = solver::eliminate(&projected, target.id);
            needed.retain(|constraint| locals_in(constraint).next().is_none());
            entry
                .get_or_insert_with(|| needed.clone())
                .retain(|constraint| needed.contains(constraint));
        }
        Range { entry: entry.unwrap_or_default(), steady: steady_spans(&spans), spans }
    }
}

/// Statements that run in one iteration alone keep their guards; the others must overlap.
fn steady_spans(spans: &[Span]) -> Vec<usize> {
    if spans.len() == 1 {
        return vec![0];
    }
    let is_single = |span: &Span| {
        span.lower.iter().any(|low| {
            span.upper.iter().any(|up| (low + up).as_constant().is_some_and(|gap| gap <= 0))
        })
    };
    let long: Vec<_> = (0..spans.len()).filter(|&index| !is_single(&spans[index])).collect();
    let all: Vec<_> =
        long.iter().flat_map(|&i| spans[i].lower.iter().chain(&spans[i].upper)).cloned().collect();
    if solver::feasible(&all) { long } else { Vec::new() }
}

/// Which end of a set of bounds.
#[derive(Clone, Copy, PartialEq)]
enum Pick {
    Least,
    Greatest,
}

impl Pick {
    fn opposite(self) -> Pick {
        if self == Pick::Least { Pick::Greatest } else { Pick::Least }
    }
}

/// The constraint's bound on `id`: a start if it is a lower bound, else an end.
fn solve(constraint: &Poly, id: LoopId) -> Option<Bound> {
    let slope = constraint.slope(id).filter(|&slope| slope != 0)?;
    let rest = constraint - Poly::from(id) * slope;
    Some(if slope > 0 { Bound::ceil(-rest, slope) } else { Bound::ceil(rest + 1, -slope) })
}

impl Bound {
    pub fn ceil(dividend: Poly, divisor: i128) -> Bound {
        if dividend.terms().iter().any(|(_, coefficient)| coefficient % divisor != 0) {
            return Bound::Ceil(dividend, divisor);
        }
        let constant = Poly::constant(-(-dividend.constant_term()).div_euclid(divisor));
        let terms = dividend.terms().iter();
        Bound::Ceil(terms.fold(constant, |sum, (m, c)| sum + Poly::term(m.clone(), c / divisor)), 1)
    }

    pub fn as_poly(&self) -> Option<&Poly> {
        if let Bound::Ceil(poly, 1) = self { Some(poly) } else { None }
    }

    /// What `iteration >= self` tells.
    pub fn facts_at_or_after(&self, iteration: &Poly) -> Vec<Poly> {
        match self {
            Bound::Ceil(dividend, divisor) => vec![iteration * *divisor - dividend],
            Bound::Max(bounds) => {
                bounds.iter().flat_map(|bound| bound.facts_at_or_after(iteration)).collect()
            }
            Bound::Min(_) => Vec::new(),
        }
    }

    /// What `iteration < self` tells.
    pub fn facts_before(&self, iteration: &Poly) -> Vec<Poly> {
        match self {
            Bound::Ceil(dividend, divisor) => vec![dividend - iteration * *divisor - 1],
            Bound::Min(bounds) => {
                bounds.iter().flat_map(|bound| bound.facts_before(iteration)).collect()
            }
            Bound::Max(_) => Vec::new(),
        }
    }
}

impl Lowerer<'_> {
    pub(super) fn range(&mut self, target: &Loop) -> Rc<Range> {
        let locals = &self.locals;
        self.ranges.entry(target.id).or_insert_with(|| Rc::new(Range::of(target, locals))).clone()
    }

    /// Where any statement runs, for any iteration of the tile.
    pub(super) fn hull(&mut self, range: &Range, id: LoopId) -> Option<Interval> {
        let mut side = |constraints: fn(&Span) -> &[Poly], loosest: Pick| {
            let mut of_spans = Vec::new();
            for span in &range.spans {
                let each = constraints(span)
                    .iter()
                    .filter_map(|c| self.across_tile(c, id, loosest))
                    .collect();
                of_spans.push(self.pick(each, loosest.opposite())?);
            }
            self.pick(of_spans, loosest)
        };
        Some(Interval {
            start: side(|s| &s.lower, Pick::Least)?,
            end: side(|s| &s.upper, Pick::Greatest)?,
        })
    }

    /// Where every statement that matters runs, for every iteration of the tile.
    pub(super) fn steady(&mut self, range: &Range, id: LoopId) -> Option<Interval> {
        let mut side = |constraints: fn(&Span) -> &[Poly], tightest: Pick| {
            let all = range.steady.iter().flat_map(|&index| constraints(&range.spans[index]));
            let each = all.filter_map(|c| self.across_tile(c, id, tightest)).collect();
            self.pick(each, tightest)
        };
        Some(Interval {
            start: side(|s| &s.lower, Pick::Greatest)?,
            end: side(|s| &s.upper, Pick::Least)?,
        })
    }

    /// One end of the bounds that a constraint puts on `id` in the iterations of the tile.
    fn across_tile(&mut self, constraint: &Poly, id: LoopId, pick: Pick) -> Option<Bound> {
        let is_lower = constraint.slope(id)? > 0;
        let extreme = if is_lower == (pick == Pick::Greatest) {
            self.lowest(constraint)
        } else {
            self.lowest(&-constraint).map(|c| -c)
        };
        if let Some(extreme) = extreme {
            return solve(&extreme, id);
        }
        if locals_in(constraint).any(|local| self.locals[local].varies) {
            return None;
        }
        let mut bounds = Vec::new();
        for slot in &self.tile.slots {
            let instance = self.instantiate(constraint, &slot.copies[0]);
            instance.coefficient(LANE)?;
            for lane in [0, slot.count - 1] {
                bounds.push(solve(&instance.substitute(LANE, &Poly::constant(lane.into())), id)?);
            }
        }
        self.pick(bounds, pick)
    }

    /// The least or greatest, without the bounds that cannot be it.
    fn pick(&mut self, bounds: Vec<Bound>, pick: Pick) -> Option<Bound> {
        let mut kept: Vec<Bound> = Vec::new();
        for bound in bounds {
            let parts = match (bound, pick) {
                (Bound::Min(parts), Pick::Least) | (Bound::Max(parts), Pick::Greatest) => parts,
                (bound, _) => vec![bound],
            };
            for part in parts {
                if !kept.iter().any(|other| self.settles(other, &part, pick)) {
                    kept.retain(|other| !self.settles(&part, other, pick));
                    kept.push(part);
                }
            }
        }
        match pick {
            _ if kept.len() <= 1 => kept.pop(),
            Pick::Least => Some(Bound::Min(kept)),
            Pick::Greatest => Some(Bound::Max(kept)),
        }
    }

    /// Whether `winner` is always as far towards `pick` as `loser`.
    fn settles(&mut self, winner: &Bound, loser: &Bound, pick: Pick) -> bool {
        match (winner, loser) {
            _ if winner == loser => true,
            (Bound::Ceil(a, da), Bound::Ceil(b, db)) => {
                let excess = a * *db - b * *da;
                self.code.proves(&if pick == Pick::Greatest { excess } else { -excess })
            }
            _ => false,
        }
    }

    /// The bound's value, computed here if it is no polynomial.
    pub(super) fn evaluate(&mut self, bound: &Bound) -> Poly {
        match bound.as_poly() {
            Some(poly) => poly.clone(),
            None => self.code.value(Kind::scalar(Ty::I64), Op::Bound(bound.clone())).into(),
        }
    }
}
