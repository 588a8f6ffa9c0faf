//! Questions about the integer points of constraints. Each [`Poly`] stands for `poly >= 0`.
//!
//! A product of symbols is a variable of its own, and nothing is known of a parameter's sign but
//! what the constraints say.

mod row;
mod system;
#[cfg(test)]
mod tests;

pub(super) use row::{Row, WIDTH};
pub(super) use system::System;

use crate::ir::{LoopId, Poly, Sym};
use row::gcd;

/// Whether the constraints may have an integer solution. It errs towards `true`.
pub fn feasible(constraints: &[Poly]) -> bool {
    Columns::default().system(constraints).feasible()
}

/// Small values that the polynomials take together at a solution, if one is found.
pub fn sample(constraints: &[Poly], polys: &[Poly]) -> Option<Vec<i128>> {
    let mut columns = Columns::default();
    let mut system = columns.system(constraints);
    polys.iter().map(|poly| system.settle(&columns.row(poly)?)).collect()
}

/// Whether `claim` holds wherever the facts do. It errs towards `false`, and does not look for a
/// contradiction among facts that are unconnected to the claim.
pub fn implies(facts: &[Poly], claim: &Poly) -> bool {
    if let Some(constant) = claim.as_constant() {
        return constant >= 0 || !feasible(facts);
    }
    if facts.iter().any(|fact| claim.distance_from(fact).is_some_and(|slack| slack >= 0)) {
        return true;
    }
    let mut columns = Columns::default();
    let Some(claim) = columns.row(claim) else { return false };
    let mut rows: Vec<Row> = facts.iter().filter_map(|fact| columns.row(fact)).collect();
    let mut system = System::default();
    system.at_least_zero(&claim.negated().plus(-1));
    let (mut connected, mut before) = (claim.variables(), 0);
    while connected != before {
        before = connected;
        rows.retain(|row| {
            let unconnected = row.variables() & connected == 0 && row.variables() != 0;
            if !unconnected {
                connected |= row.variables();
                system.at_least_zero(row);
            }
            unconnected
        });
    }
    !system.feasible()
}

/// Constraints without `sym` that hold wherever some value of `sym` satisfies the given ones.
///
/// The converse is true as well if `sym` is in no product, and has the coefficient 1 in all its
/// lower bounds or -1 in all its upper bounds. Of parallel results only the tightest is kept, and
/// those that always hold are dropped; [`prune`] drops the rest that are implied.
pub fn eliminate(constraints: &[Poly], sym: impl Into<Sym>) -> Vec<Poly> {
    let sym = sym.into();
    let (mut kept, mut lower, mut upper) = (Vec::new(), Vec::new(), Vec::new());
    for constraint in constraints {
        match constraint.slope(sym) {
            Some(0) => insert(&mut kept, constraint.clone()),
            Some(slope) if slope > 0 => lower.push((slope, constraint)),
            Some(slope) => upper.push((-slope, constraint)),
            None => {}
        }
    }
    for &(a, lower) in &lower {
        for &(b, upper) in &upper {
            let sum = if a == b { lower + upper } else { lower * b + upper * a };
            // Arithmetic on polynomials saturates, so a huge result may be inexact.
            if sum.constant_term().unsigned_abs() < 1 << 100
                && sum.terms().iter().all(|(_, coefficient)| coefficient.unsigned_abs() < 1 << 62)
            {
                insert(&mut kept, tighten(sum));
            }
        }
    }
    kept
}

/// The constraints under which some integer `id` satisfies `constraints`, if they can be told exactly.
pub fn project_exactly(constraints: &[Poly], id: LoopId) -> Option<Vec<Poly>> {
    let slopes: Vec<_> =
        constraints.iter().map(|constraint| constraint.slope(id)).collect::<Option<_>>()?;
    let is_exact =
        slopes.iter().all(|&slope| slope <= 1) || slopes.iter().all(|&slope| slope >= -1);
    is_exact.then(|| eliminate(constraints, id))
}

/// The constraints that neither `context` nor the others imply. Earlier ones are dropped first.
pub fn prune(constraints: &[Poly], context: &[Poly]) -> Vec<Poly> {
    let mut kept = context.to_vec();
    kept.extend_from_slice(constraints);
    let mut at = context.len();
    while at < kept.len() {
        let claim = kept.remove(at);
        if !implies(&kept, &claim) {
            kept.insert(at, claim);
            at += 1;
        }
    }
    kept.split_off(context.len())
}

/// The same constraint with coprime coefficients: `2 * n - 3` becomes `n - 2`.
pub fn tighten(constraint: Poly) -> Poly {
    let divisor = constraint.terms().iter().fold(0, |divisor, (_, c)| gcd(divisor, *c));
    if divisor <= 1 {
        return constraint;
    }
    let constant = Poly::constant(constraint.constant_term().div_euclid(divisor));
    let terms = constraint.terms().iter();
    terms.fold(constant, |sum, (factors, c)| sum + Poly::term(factors.clone(), c / divisor))
}

/// Adds a constraint to a list, unless it always holds or a parallel one is as tight.
pub fn insert(constraints: &mut Vec<Poly>, new: Poly) {
    if new.as_constant().is_some_and(|constant| constant >= 0) {
        return;
    }
    match constraints.iter_mut().find(|old| old.terms() == new.terms()) {
        Some(old) if new.constant_term() < old.constant_term() => *old = new,
        Some(_) => {}
        None => constraints.push(new),
    }
}

/// Gives each monomial a column.
#[derive(Default)]
struct Columns<'a>(Vec<&'a [Sym]>);

impl<'a> Columns<'a> {
    fn system(&mut self, constraints: &'a [Poly]) -> System {
        let mut system = System::default();
        for constraint in constraints {
            if let Some(row) = &self.row(constraint) {
                system.at_least_zero(row);
            }
        }
        system
    }

    /// `None` if there are too many variables, or the numbers are too large.
    fn row(&mut self, poly: &'a Poly) -> Option<Row> {
        let mut row = Row::ZERO;
        let mut fits = row.set_constant(poly.constant_term());
        for (factors, coefficient) in poly.terms() {
            let (known, factors) = (self.0.as_slice(), factors.as_slice());
            let mut column = 0;
            while column < known.len()
                && !(known[column].len() == factors.len()
                    && known[column][0] == factors[0]
                    && (factors.len() == 1 || known[column] == factors))
            {
                column += 1;
            }
            if column == WIDTH {
                return None;
            }
            if column == known.len() {
                self.0.push(factors);
            }
            fits &= row.set(column, *coefficient);
        }
        if fits { Some(row) } else { None }
    }
}
