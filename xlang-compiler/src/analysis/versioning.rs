//! Run-time dependence tests: conditions on the parameters under which no pair swaps.
//!
//! The pairs that would swap are projected on the parameters, and the test is that one constraint
//! of that shadow fails. A constraint that only fails when a loop is short makes no test.

use super::Condition;
use super::dependence::Use;
use super::extremes::Region;
use super::facts::Facts;
use super::pairs::{INSTANCES, Parameters};
use super::solver::{self, System};
use crate::ir::{LoopId, Nest, Poly, StmtId, Sym, statements};
use std::cell::OnceCell;

/// A test must be able to pass while each loop runs this often: more than fills any vector.
const LONG: i128 = 65;
/// Or this often, where rows have a fixed length: `a[i * 8 + j]` may well keep `j` below 8.
const SEVERAL: i128 = 3;
/// More tests than this are not cheap.
const MAX_TESTS: usize = 8;

/// Alternatives, each `>= 0`.
type Test = Vec<Poly>;

/// The tests that one tree needs, and the statements that they are about.
#[derive(Default)]
pub struct Tests {
    tests: Vec<Test>,
    about: Vec<(StmtId, Length)>,
}

impl Tests {
    pub fn add(&mut self, test: Test, (a, b): (&Use, &Use)) {
        if !self.tests.contains(&test) {
            self.tests.push(test);
        }
        let length = Length::of(a, b);
        self.about.extend([(a.stmt, length), (b.stmt, length)]);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Length {
    Several,
    Long,
}

impl Length {
    fn of(a: &Use, b: &Use) -> Length {
        let has_rows = |subscript: &Poly| {
            let steps = subscript.terms().iter().filter(|(m, _)| matches!(m[..], [Sym::Loop(_)]));
            let steps: Vec<_> = steps.map(|(_, step)| step.abs()).collect();
            steps.iter().any(|&row| row >= SEVERAL && steps.iter().any(|&step| step < row))
        };
        let has_rows = a.subscripts().iter().chain(b.subscripts()).any(has_rows);
        if has_rows { Length::Several } else { Length::Long }
    }
}

pub struct Versioning {
    facts: Facts,
    /// For each statement and length, what the parameters satisfy when its loops are that long.
    roomy: Vec<[OnceCell<Vec<Poly>>; 2]>,
}

impl Versioning {
    pub fn new(source: &Nest) -> Versioning {
        Versioning { facts: Facts::of(source), roomy: vec![Default::default(); source.stmts.len()] }
    }

    /// A test under which `swapped` has no solution, if there is one worth making.
    pub fn test(
        &self,
        source: &Nest,
        (a, b): (&Use, &Use),
        swapped: &System,
        parameters: &Parameters,
    ) -> Option<Test> {
        let Some(shadow) = swapped.clone().project(INSTANCES) else {
            return Some(vec![Poly::ZERO]);
        };
        let length = Length::of(a, b);
        let ordinary = self.ordinary(source, &[(a.stmt, length), (b.stmt, length)]);
        let mut shadow: Vec<_> = shadow.iter().map(|row| parameters.poly(row)).collect();
        shadow.retain(|constraint| !Facts::default().proves(&ordinary, constraint));
        // Only a constraint that can fail while the others hold adds anything.
        let needed = solver::prune(&shadow, &ordinary);
        (!needed.is_empty()).then(|| needed.iter().map(|constraint| -constraint - 1).collect())
    }

    /// All the tests as one condition, unless they are too many or ordinary inputs cannot pass them.
    pub fn condition(&self, source: &Nest, tests: &Tests) -> Option<Condition> {
        if tests.tests.is_empty() {
            return Some(Condition::TRUE);
        }
        let any = |test: &Test| Condition::any(test.iter().cloned().map(Condition::non_negative));
        let condition = Condition::all(tests.tests.iter().map(any));
        let cheap = !matches!(&condition, Condition::All(parts) if parts.len() > MAX_TESTS);
        let mut ordinary = self.ordinary(source, &tests.about);
        (cheap && can_hold(&mut vec![&condition], &mut ordinary)).then_some(condition)
    }

    fn ordinary(&self, source: &Nest, about: &[(StmtId, Length)]) -> Vec<Poly> {
        let mut ordinary = self.facts.constraints().to_vec();
        for &(stmt, length) in about {
            let cell = &self.roomy[stmt.0 as usize][length as usize];
            for constraint in cell.get_or_init(|| roomy(source, stmt, length)) {
                solver::insert(&mut ordinary, constraint.clone());
            }
        }
        ordinary
    }
}

/// Whether the conditions may all hold together with `known`.
fn can_hold(conditions: &mut Vec<&Condition>, known: &mut Vec<Poly>) -> bool {
    match conditions.pop() {
        None => true,
        Some(Condition::NonNegative(poly)) => {
            known.push(poly.clone());
            Facts::default().allows(known) && can_hold(conditions, known)
        }
        Some(Condition::All(parts)) => {
            conditions.extend(parts);
            can_hold(conditions, known)
        }
        Some(Condition::Any(parts)) => parts
            .iter()
            .any(|part| can_hold(&mut [&conditions[..], &[part]].concat(), &mut known.clone())),
    }
}

/// What the parameters satisfy when the statement's loops are that long, or as long as they can be.
fn roomy(source: &Nest, id: StmtId, length: Length) -> Vec<Poly> {
    let all = statements(&source.body);
    let Some(stmt) = all.iter().find(|stmt| stmt.item.id == id) else { return Vec::new() };
    // A loop whose start is read from data may well start at zero.
    let from_zero = |bound: &Poly| {
        let is_start = |sym| matches!(sym, Sym::Local(_)) && bound.slope(sym) == Some(-1);
        bound.map_symbols(&|sym| is_start(sym).then_some(Poly::ZERO))
    };
    let domain: Vec<_> = stmt.item.domain.iter().map(from_zero).collect();
    let Region { loops, mut constraints } = Region::new(&source.stmts[id].loops, &domain);
    let mut roomy = Vec::new();
    // A narrow band holds no large box, but its shadow on the outer loops does.
    for depth in (0..loops.len()).rev() {
        let fitted = holding_box(constraints.clone(), &loops[..=depth], length);
        fitted.into_iter().for_each(|constraint| solver::insert(&mut roomy, constraint));
        constraints = solver::eliminate(&constraints, loops[depth]);
    }
    roomy
}

/// What the parameters satisfy when a domain holds a box, as long as may be along each loop in turn.
fn holding_box(mut domain: Vec<Poly>, loops: &[LoopId], length: Length) -> Vec<Poly> {
    let shrink = |domain: &[Poly], id: LoopId, trips: i128| -> Vec<Poly> {
        domain.iter().map(|c| c + c.slope(id).unwrap_or(0).min(0) * (trips - 1)).collect()
    };
    let trips = &[LONG, SEVERAL, 2][usize::from(length == Length::Several)..];
    for &id in loops {
        let mut smaller = trips.iter().map(|&trips| shrink(&domain, id, trips));
        if let Some(smaller) = smaller.find(|domain| solver::feasible(domain)) {
            domain = smaller;
        }
    }
    loops.iter().rev().fold(domain, |domain, &id| solver::eliminate(&domain, id))
}
