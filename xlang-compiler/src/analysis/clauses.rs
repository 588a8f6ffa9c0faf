//! Turning what the guard must prove into few run-time tests.

use super::extremes::Case;
use super::facts::Facts;
use super::{Condition, solver};
use crate::ir::Poly;

/// `claim >= 0` must hold wherever all of `context` does. Both mention parameters alone.
#[derive(Clone, Debug, PartialEq)]
pub struct Clause {
    pub context: Vec<Poly>,
    pub claim: Poly,
}

impl Clause {
    pub fn always(claim: Poly) -> Clause {
        Clause { context: Vec::new(), claim }
    }
}

impl From<Case> for Clause {
    fn from(case: Case) -> Clause {
        Clause { context: case.context, claim: case.value }
    }
}

/// Adds a clause to a list. Of two that differ only in their claim's constant, the least is kept.
pub fn insert(clauses: &mut Vec<Clause>, new: Clause) {
    let twin =
        |old: &&mut Clause| old.claim.terms() == new.claim.terms() && old.context == new.context;
    match clauses.iter_mut().find(twin) {
        Some(old) if new.claim.constant_term() < old.claim.constant_term() => *old = new,
        Some(_) => {}
        None => clauses.push(new),
    }
}

/// A condition that implies all the clauses, and follows from them wherever all of `busy` holds.
/// Earlier clauses are kept in preference to later ones.
pub fn condition(clauses: &[Clause], busy: &[Poly], facts: &Facts) -> Condition {
    let mut kept: Vec<Clause> = Vec::new();
    for clause in clauses {
        if !follows(clause, &kept, facts) && facts.allows(&clause.context) {
            kept.push(without_needless_context(clause, busy, facts));
        }
    }
    for at in (0..kept.len().saturating_sub(1)).rev() {
        let clause = kept.remove(at);
        if !follows(&clause, &kept, facts) {
            kept.insert(at, clause);
        }
    }
    Condition::all(kept.into_iter().map(|Clause { context, claim }| {
        let excuses = context.into_iter().map(|constraint| -constraint - 1);
        Condition::any([claim].into_iter().chain(excuses).map(Condition::non_negative))
    }))
}

fn follows(clause: &Clause, others: &[Clause], facts: &Facts) -> bool {
    if clause.claim.as_constant().is_some_and(|constant| constant >= 0) {
        return true;
    }
    let mut known = clause.context.clone();
    for other in others {
        if other.context.iter().all(|constraint| solver::implies(&clause.context, constraint)) {
            solver::insert(&mut known, other.claim.clone());
        }
    }
    facts.proves(&known, &clause.claim)
}

/// A constraint of the context is needless if the nest does nothing without it, or if the claim
/// holds without it anyway.
fn without_needless_context(clause: &Clause, busy: &[Poly], facts: &Facts) -> Clause {
    let mut context = solver::prune(&clause.context, &[busy, facts.constraints()].concat());
    for at in (0..context.len()).rev() {
        let constraint = context.remove(at);
        let excused = [&context[..], &[-&constraint - 1]].concat();
        // Where a size that is not positive is zero, so is every product with it.
        let claim = match constraint.terms() {
            [(factors, 1)]
                if factors.len() == 1
                    && constraint.constant_term() == -1
                    && facts.proves(&[], &factors[0].into()) =>
            {
                clause.claim.substitute(factors[0], &Poly::ZERO)
            }
            _ => clause.claim.clone(),
        };
        if !facts.proves(&excused, &claim) {
            context.insert(at, constraint);
        }
    }
    Clause { context, claim: clause.claim.clone() }
}
