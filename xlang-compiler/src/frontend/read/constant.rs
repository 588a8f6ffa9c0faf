//! Integers whose values show, and the short loops that run over them.
//!
//! A small array such as `[0.0; 3]` belongs in registers. It can be there if the loops that index it
//! are read once for each iteration.

use super::Reader;
use super::iterator::Iter;
use crate::frontend::hint::Hint;
use crate::frontend::sketch::{Origin, Term, TermKind, VarId};
use crate::ir::BinaryOp;

/// The most elements of a small array, and iterations of a short loop.
pub const SHORT: i128 = 4;
/// The most copies that short loops inside each other may make of their body.
const MOST_COPIES: i128 = 64;
/// The most operations and variables that are followed in one term.
pub const FUEL: u32 = 32;

impl Reader<'_> {
    /// A term without the variables and conversions that only pass it on.
    pub(super) fn resolved<'t>(&'t self, mut term: &'t Term) -> &'t Term {
        loop {
            term = match &*term.kind {
                TermKind::Retype(inner) => inner,
                TermKind::Var(var) if self.definitions.contains_key(var) => &self.definitions[var],
                _ => return term,
            }
        }
    }

    /// What an integer most likely is.
    pub(super) fn likely(&self, term: &Term) -> Option<i128> {
        self.likely_within(term, &mut { FUEL })
    }

    fn likely_within(&self, term: &Term, fuel: &mut u32) -> Option<i128> {
        *fuel = fuel.checked_sub(1)?;
        let paths = &self.sketch.paths;
        match &*self.resolved(term).kind {
            TermKind::Whole(value) => Some(*value),
            TermKind::Cast(inner) => self.likely_within(inner, fuel),
            TermKind::Read(at) if matches!(paths[at.path].origin, Origin::Constant(_)) => {
                paths[at.path].likely
            }
            TermKind::Extent(elements, _) => match paths[paths[*elements].origin.parent()?].hint {
                Hint::Array(_, len) => len,
                _ => None,
            },
            TermKind::Binary(op, _, left, right) => {
                let (left, right) =
                    (self.likely_within(left, fuel)?, self.likely_within(right, fuel)?);
                match op {
                    BinaryOp::Add => left.checked_add(right),
                    BinaryOp::Sub => left.checked_sub(right),
                    BinaryOp::Mul => left.checked_mul(right),
                    BinaryOp::Min => Some(left.min(right)),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// The likely value of a term as a number, with the requirement that it is right. Any other term stays.
    pub(super) fn folded(&mut self, term: Term) -> Term {
        let is_wanted = |value: &i128| {
            self.choices.unrolls && term.as_whole().is_none() && (0..MOST_COPIES).contains(value)
        };
        let Some(value) = self.likely(&term).filter(is_wanted) else { return term };
        self.assert(BinaryOp::Eq, &term, &term.whole(value));
        term.whole(value)
    }

    /// The number of items, if a loop over them is to be read once for each.
    pub(super) fn short_len(&self, iter: &Iter) -> Option<i128> {
        let len = self.likely(iter.len().filter(|_| self.choices.unrolls && self.depth > 0)?)?;
        ((1..=SHORT).contains(&len) && len * self.repeats <= MOST_COPIES).then_some(len)
    }

    /// Whether an index is a small number, or the counter of a short loop.
    pub(super) fn is_short(&self, index: &Term) -> bool {
        match *self.resolved(index).kind {
            TermKind::Var(counter) => self.short_counters.contains(&counter),
            _ => self.likely(index).is_some_and(|value| value < SHORT),
        }
    }

    /// Notes that an index takes a counter apart, as `at / width` and `at % width` do.
    pub(super) fn note_division(&mut self, index: &Term) {
        if let Some((counter, divisor)) = self.division_in(index, &mut { FUEL }) {
            self.sketch.divisors.entry(counter).or_insert(divisor);
        }
    }

    fn division_in(&self, term: &Term, fuel: &mut u32) -> Option<(VarId, Term)> {
        *fuel = fuel.checked_sub(1)?;
        let term = self.resolved(term);
        if let TermKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, dividend, divisor) = &*term.kind
            && let TermKind::Var(counter) = *self.resolved(dividend).kind
        {
            let divisor = self.resolved(divisor);
            let is_outside = !divisor.any(&|part| matches!(*part.kind, TermKind::Var(_)));
            return is_outside.then(|| (counter, divisor.clone()));
        }
        let operands = term.operands().into_iter().filter(|_| term.slot().is_none());
        operands.into_iter().find_map(|operand| self.division_in(operand, fuel))
    }
}
