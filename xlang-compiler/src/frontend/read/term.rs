//! Building terms, and keeping them from going stale.

use super::Reader;
use super::value::Mutability;
use crate::frontend::sketch::{Overflow, Step, Term, TermKind, Var, VarId};
use crate::frontend::syntax::obstacle_at;
use crate::frontend::types::{Clue, Prim, TypeVar};
use crate::ir::{BinaryOp, UnaryOp};
use proc_macro2::Span;
use syn::Result;

impl Term {
    pub(super) fn new(kind: TermKind, ty: TypeVar, span: Span) -> Term {
        Term { kind: kind.into(), ty, span }
    }

    /// Another term of the same type.
    pub(super) fn like(&self, kind: TermKind) -> Term {
        Term::new(kind, self.ty, self.span)
    }

    pub fn whole(&self, value: i128) -> Term {
        self.like(TermKind::Whole(value))
    }

    pub(super) fn map(&self, op: UnaryOp) -> Term {
        self.like(TermKind::Unary(op, Overflow::Wraps, self.clone()))
    }

    /// An operation whose result has the type of `self`, and never panics for overflow.
    pub(super) fn with(&self, op: BinaryOp, right: &Term) -> Term {
        self.like(TermKind::Binary(op, Overflow::Wraps, self.clone(), right.clone()))
    }

    /// The same, as Rust's operators do it.
    pub(super) fn checked(&self, op: BinaryOp, right: &Term) -> Term {
        self.like(TermKind::Binary(op, Overflow::Checked, self.clone(), right.clone()))
    }

    pub(super) fn plus(&self, right: &Term) -> Term {
        match (self.as_whole(), right.as_whole()) {
            (_, Some(0)) => self.clone(),
            (Some(0), _) => right.clone(),
            _ => self.with(BinaryOp::Add, right),
        }
    }

    pub(super) fn minus(&self, right: &Term) -> Term {
        if right.as_whole() == Some(0) { self.clone() } else { self.with(BinaryOp::Sub, right) }
    }

    pub(super) fn times(&self, right: &Term) -> Term {
        if right.as_whole() == Some(1) { self.clone() } else { self.with(BinaryOp::Mul, right) }
    }

    pub(super) fn offset(&self, by: i128) -> Term {
        self.plus(&self.whole(by))
    }

    /// Rounded up. The divisor is positive; if `self` is not, neither is the result.
    pub(super) fn divided_up(&self, divisor: &Term) -> Term {
        match divisor.as_whole() {
            Some(1) => self.clone(),
            _ => self.plus(divisor).offset(-1).with(BinaryOp::Div, divisor),
        }
    }

    /// `self` is a `bool`.
    pub(super) fn select(&self, then: &Term, otherwise: &Term) -> Term {
        then.like(TermKind::Select(self.clone(), then.clone(), otherwise.clone()))
    }
}

impl Reader<'_> {
    pub(super) fn unify(&mut self, left: TypeVar, right: TypeVar, span: Span) -> Result<()> {
        self.sketch.types.unify(left, right).or_else(|(one, other)| {
            obstacle_at(span, format!("this seems to mix `{}` and `{}`", one.name(), other.name()))
        })
    }

    pub(super) fn expect(&mut self, term: &Term, prim: Prim) -> Result<()> {
        let ty = self.sketch.types.known(prim);
        self.unify(term.ty, ty, term.span)
    }

    pub(super) fn note(&mut self, term: &Term, clue: Clue) {
        self.sketch.types.note(term.ty, clue);
    }

    pub(super) fn typed(&mut self, kind: TermKind, prim: Prim, span: Span) -> Term {
        Term::new(kind, self.sketch.types.known(prim), span)
    }

    pub(super) fn number(&mut self, value: i128, span: Span) -> Term {
        self.typed(TermKind::Whole(value), Prim::Exact, span)
    }

    pub(super) fn compare(&mut self, op: BinaryOp, left: &Term, right: &Term) -> Term {
        let kind = TermKind::Binary(op, Overflow::Wraps, left.clone(), right.clone());
        self.typed(kind, Prim::BOOL, left.span)
    }

    /// The value that an integer has now, as an exact one.
    pub(super) fn exact(&mut self, term: Term) -> Term {
        self.note(&term, Clue::Integer);
        match term.as_whole() {
            Some(value) if (0..=i128::from(i8::MAX)).contains(&value) => {
                self.number(value, term.span)
            }
            _ => {
                let exact = self.typed(TermKind::Cast(term.clone()), Prim::Exact, term.span);
                self.fix(exact)
            }
        }
    }

    /// The value of a `usize`, which must be at most `limit`.
    pub(super) fn within(&mut self, term: Term, limit: Term) -> Result<Term> {
        self.expect(&term, Prim::Usize)?;
        self.note_division(&term);
        let value = self.fix(term);
        self.block.push(Step::Within { value: value.clone(), limit });
        let kind =
            value.as_whole().map_or_else(|| TermKind::Retype(value.clone()), TermKind::Whole);
        Ok(self.typed(kind, Prim::Exact, value.span))
    }

    /// An exact integer that is known to be a length or a position, as a `usize`.
    pub(super) fn size(&mut self, exact: Term) -> Term {
        let span = exact.span;
        self.typed(TermKind::Retype(exact), Prim::Usize, span)
    }

    pub(super) fn assert(&mut self, op: BinaryOp, left: &Term, right: &Term) {
        let holds = self.compare(op, left, right);
        self.block.push(Step::Assert(holds));
    }

    pub(super) fn variable(&mut self, name: &str, like: &Term, mutability: Mutability) -> VarId {
        let mutable = mutability == Mutability::Mutable;
        self.sketch.vars.push(Var { name: name.into(), ty: like.ty, span: like.span, mutable })
    }

    pub(super) fn value_of(&self, var: VarId) -> Term {
        let info = &self.sketch.vars[var];
        Term::new(TermKind::Var(var), info.ty, info.span)
    }

    pub(super) fn declare(&mut self, name: &str, value: Term, mutability: Mutability) -> VarId {
        let var = self.variable(name, &value, mutability);
        self.definitions.extend((mutability == Mutability::Fixed).then(|| (var, value.clone())));
        self.block.push(Step::Let(var, value));
        var
    }

    /// Whether a term is free to repeat, anywhere after this point.
    pub(super) fn is_settled(&self, term: &Term) -> bool {
        match &*term.kind {
            TermKind::Whole(_)
            | TermKind::Float(_)
            | TermKind::Identity(_)
            | TermKind::Extent(..) => true,
            TermKind::Var(var) => !self.sketch.vars[*var].mutable,
            _ => false,
        }
    }

    /// Computes a term now.
    pub(super) fn fix(&mut self, term: Term) -> Term {
        if self.is_settled(&term) {
            return term;
        }
        let var = self.declare("t", term, Mutability::Fixed);
        self.value_of(var)
    }

    /// Evaluates something after `first`, which keeps the value that it had before.
    pub(super) fn then<T>(
        &mut self,
        first: Term,
        second: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(Term, T)> {
        let (position, writes) = (self.block.len(), self.writes.len());
        let second = second(self)?;
        let written = &self.writes[writes..];
        if written.is_empty()
            || !first.any(&|term| term.slot().is_some_and(|slot| written.contains(&slot)))
        {
            return Ok((first, second));
        }
        let var = self.variable("t", &first, Mutability::Fixed);
        self.block.insert(position, Step::Let(var, first));
        Ok((self.value_of(var), second))
    }
}
