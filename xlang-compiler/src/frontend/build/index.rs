//! Integers as polynomials.
//!
//! Sums and products agree with Rust's modulo the width of their type, so where overflow is not
//! checked, a polynomial must fit only at the point where its value counts.

use super::demand::{self, Level, small_count};
use super::interval::Interval;
use super::{Bound, Builder, Case, Result, Stop, refuse};
use crate::frontend::sketch::{Overflow, Slot, Term, TermKind};
use crate::frontend::types::Prim;
use crate::ir::{BinaryOp, DerivedOp, Expr, ExprKind, LocalId, Poly, Sym, Ty, UnaryOp};
use proc_macro2::Span;

/// An integer that is one polynomial or another, depending on the counters. A symbol stands for it
/// until a statement is emitted, and the statement is then split into one for each case.
#[derive(Clone, PartialEq)]
pub struct Piecewise {
    /// Disjoint, and together complete.
    pub cases: Vec<(Vec<Poly>, Poly)>,
    /// `Min` or `Max`, if it is that of its cases.
    pub extremum: Option<DerivedOp>,
}

impl Builder<'_> {
    fn level_of_slot(&self, slot: Slot) -> Level {
        match (self.bound.get(&slot), slot) {
            (Some(Bound::Index(poly)), _) => self.level_of_poly(poly),
            (Some(Bound::Formula(_)), _) => Level::Counters,
            (None, Slot::Path(path)) if self.sketch.paths[path].is_invariant() => Level::Invariant,
            _ => Level::Data,
        }
    }

    fn level_of_poly(&self, poly: &Poly) -> Level {
        let of_symbol = |sym| match (sym, self.cases_of(sym)) {
            (Sym::Param(_), _) => Level::Invariant,
            (Sym::Loop(_), _) => Level::Counters,
            (_, Some(piecewise)) => piecewise
                .cases
                .iter()
                .map(|(_, value)| self.level_of_poly(value))
                .fold(Level::Counters, Level::max),
            (Sym::Local(local), None) if self.stand_ins.contains(&local) => Level::Counters,
            (Sym::Local(_), None) => Level::Data,
        };
        poly.symbols().map(of_symbol).max().unwrap_or(Level::Invariant)
    }

    pub(super) fn level(&self, term: &Term) -> Level {
        demand::level(term, self.typing, &|slot| self.level_of_slot(slot))
    }

    /// The symbols of piecewise integers count down from the last id that a local could have.
    pub(super) fn cases_of(&self, sym: Sym) -> Option<&Piecewise> {
        let Sym::Local(LocalId(id)) = sym else { return None };
        self.piecewise.get((u32::MAX - id) as usize)
    }

    pub(super) fn choose(&mut self, mut piecewise: Piecewise) -> Poly {
        piecewise.cases.retain(|(constraints, _)| self.is_possible(constraints));
        if let [(_, only)] = &piecewise.cases[..] {
            return only.clone();
        }
        let position = self.piecewise.iter().position(|other| *other == piecewise);
        let sym = Sym::Local(LocalId(u32::MAX - position.unwrap_or(self.piecewise.len()) as u32));
        let intervals = piecewise.cases.iter().map(|(_, value)| self.interval(value));
        let join = |one: Interval, other| match piecewise.extremum {
            Some(op) => one.combine(operator(op), other).unwrap_or(one.hull(other)),
            None => one.hull(other),
        };
        self.intervals.insert(sym, intervals.reduce(join).unwrap_or(Interval::point(0)));
        if position.is_none() {
            self.piecewise.push(piecewise);
        }
        sym.into()
    }

    /// A polynomial that equals an integer term, modulo the width of its type.
    pub(super) fn index(&mut self, term: &Term) -> Result<Poly> {
        let (prim, span) = (self.prim(term.ty, term.span)?, term.span);
        if demand::is_opaque(term, self.typing, &|slot| self.level_of_slot(slot)) {
            let value = self.data(term)?;
            return self.materialise(value, span);
        }
        let poly = match &*term.kind {
            TermKind::Whole(value) => Poly::constant(*value),
            TermKind::Extent(path, axis) => self.extent(*path, *axis),
            TermKind::Retype(operand) => self.index(operand)?,
            TermKind::Cast(operand) => {
                let source = self.prim(operand.ty, span)?;
                let bytes = |prim: Prim| prim.in_ir(self.target.pointer_width).bytes();
                let widens =
                    prim == Prim::Exact || source.is_loose() || bytes(prim) > bytes(source);
                if widens { self.exact(operand)? } else { self.index(operand)? }
            }
            TermKind::Unary(UnaryOp::Neg, overflow, operand) => {
                self.ring(BinaryOp::Sub, *overflow, &operand.whole(0), operand, prim)?
            }
            TermKind::Unary(_, _, operand) => {
                let value = self.exact(operand)?;
                let magnitude = self.extremum(DerivedOp::Max, -&value, value, span)?;
                self.fit(magnitude, prim, span)?
            }
            TermKind::Chunk(size, left, slack) => {
                let (size, slack) = (self.index(size)?, self.index(slack)?);
                if self.layout.case != Case::General && slack.is_invariant() {
                    self.presume(slack);
                    return Ok(size);
                }
                let left = self.index(left)?;
                self.extremum(DerivedOp::Min, size, left, span)?
            }
            TermKind::Clamp(value, low, high) => {
                let (value, low, high) = (self.exact(value)?, self.exact(low)?, self.exact(high)?);
                let raised = self.extremum(DerivedOp::Max, value, low, span)?;
                self.extremum(DerivedOp::Min, raised, high, span)?
            }
            TermKind::Binary(op, overflow, left, right) => {
                self.binary_index(*op, *overflow, left, right, prim)?
            }
            _ => match (term.slot().and_then(|slot| self.bound.get(&slot)), term.slot()) {
                (Some(Bound::Index(poly)), _) => poly.clone(),
                (Some(Bound::Lost), Some(slot)) => return Err(Stop::Irregular(slot)),
                (None, Some(Slot::Path(path))) if self.sketch.paths[path].is_invariant() => {
                    self.scalar_param(path)?
                }
                _ => {
                    let value = self.data(term)?;
                    self.materialise(value, span)?
                }
            },
        };
        if !poly.is_moderate() {
            return refuse(span, "this index is too large, or has too many terms");
        }
        Ok(poly)
    }

    /// The true value of an integer term.
    pub(super) fn exact(&mut self, term: &Term) -> Result<Poly> {
        let (poly, prim) = (self.index(term)?, self.prim(term.ty, term.span)?);
        let is_known = prim == Prim::Exact || matches!(*term.kind, TermKind::Retype(_));
        if is_known { Ok(poly) } else { self.fit(poly, prim, term.span) }
    }

    /// Requires a polynomial to be a value of a type.
    fn fit(&mut self, poly: Poly, prim: Prim, span: Span) -> Result<Poly> {
        self.keep_within(
            &poly,
            Interval::of_prim(prim, self.target.pointer_width).meet(Interval::EXACT),
            span,
        )?;
        Ok(poly)
    }

    fn keep_within(&mut self, poly: &Poly, room: Interval, span: Span) -> Result<()> {
        self.require(poly - room.low, span)?;
        self.require(-poly + room.high, span)
    }

    /// A polynomial as data.
    pub(super) fn index_as(&mut self, poly: Poly, ty: Ty, span: Span) -> Result<Expr> {
        if let Some(value) = poly.as_constant() {
            return Ok(super::data::whole(ty, value));
        }
        self.keep_within(&poly, Interval::EXACT, span)?;
        Ok(Expr { ty, kind: ExprKind::Index(poly) })
    }

    /// Integer data as a polynomial.
    pub(super) fn materialise(&mut self, value: Expr, span: Span) -> Result<Poly> {
        match value.kind {
            ExprKind::Index(poly) => Ok(poly),
            _ => Ok(self.fixed_local("index", super::data::cast(value, Ty::I64), span)?.into()),
        }
    }

    fn ring(
        &mut self,
        op: BinaryOp,
        overflow: Overflow,
        left: &Term,
        right: &Term,
        prim: Prim,
    ) -> Result<Poly> {
        let is_checked = self.is_checked(overflow, prim);
        let mut operand = |term| if is_checked { self.exact(term) } else { self.index(term) };
        let (one, other) = (operand(left)?, operand(right)?);
        let result = match op {
            BinaryOp::Add => one + other,
            BinaryOp::Sub => one - other,
            _ => one * other,
        };
        if is_checked && result.is_moderate() {
            self.fit(result, prim, left.span)
        } else {
            Ok(result)
        }
    }

    /// Whether a result that does not fit its type must send the call to the loop as written.
    pub(super) fn is_checked(&self, overflow: Overflow, prim: Prim) -> bool {
        prim.is_loose()
            || (overflow == Overflow::Checked
                && self.target.overflow_checks
                && prim.is_integer()
                && prim != Prim::Exact)
    }

    fn binary_index(
        &mut self,
        op: BinaryOp,
        overflow: Overflow,
        left: &Term,
        right: &Term,
        prim: Prim,
    ) -> Result<Poly> {
        use BinaryOp::*;
        let span = left.span;
        if let Add | Sub | Mul = op {
            return self.ring(op, overflow, left, right, prim);
        }
        let one = self.exact(left)?;
        let other = match (op, small_count(right)) {
            (Shl | Shr, Some(count))
                if count < 8 * prim.in_ir(self.target.pointer_width).bytes() =>
            {
                Poly::constant(1 << count)
            }
            (Shl | Shr, _) => {
                return refuse(right.span, "this shifts by more than the width of its type");
            }
            _ => self.exact(right)?,
        };
        let result = match op {
            Shl => one * other,
            Shr => {
                self.require(one.clone(), span)?;
                self.divide(DerivedOp::Div, one, other, span)?
            }
            Div => return self.divide(DerivedOp::Div, one, other, span),
            Rem => return self.divide(DerivedOp::Rem, one, other, span),
            Min => return self.extremum(DerivedOp::Min, one, other, span),
            Max => return self.extremum(DerivedOp::Max, one, other, span),
            SaturatingSub if Interval::of_prim(prim, self.target.pointer_width).low < 0 => {
                one - other
            }
            SaturatingSub => self.extremum(DerivedOp::Max, one - other, Poly::ZERO, span)?,
            AbsDiff => self.extremum(DerivedOp::Max, &one - &other, other - one, span)?,
            _ => return refuse(span, "this operation cannot stand in an index"),
        };
        self.fit(result, prim, span)
    }

    pub(super) fn extremum(
        &mut self,
        op: DerivedOp,
        one: Poly,
        other: Poly,
        span: Span,
    ) -> Result<Poly> {
        let lead = if op == DerivedOp::Max { &one - &other } else { &other - &one };
        if self.is_evident(&lead) {
            return Ok(one);
        }
        if self.is_evident(&-&lead) {
            return Ok(other);
        }
        match self.level_of_poly(&one).max(self.level_of_poly(&other)) {
            Level::Invariant => Ok(self.derived(op, one, other)),
            Level::Counters => {
                let cases = vec![(vec![lead.clone()], one), (vec![-lead - 1], other)];
                Ok(self.choose(Piecewise { cases, extremum: Some(op) }))
            }
            Level::Data => self.compute(op, one, other, span),
        }
    }

    pub(super) fn divide(
        &mut self,
        op: DerivedOp,
        dividend: Poly,
        divisor: Poly,
        span: Span,
    ) -> Result<Poly> {
        self.require(&divisor - 1, span)?;
        let is_split =
            |[by, quotient, rest]: &&[Poly; 3]| *by == divisor && by * quotient + rest == dividend;
        if let Some([_, quotient, rest]) = self.quotients.iter().find(is_split) {
            return Ok(if op == DerivedOp::Div { quotient } else { rest }.clone());
        }
        if let Some(by) = divisor.as_constant().filter(|&by| by > 0) {
            let (constant, terms) = (dividend.constant_term(), dividend.terms());
            let divides = terms.iter().all(|(_, coefficient)| coefficient % by == 0);
            if terms.is_empty() || (divides && constant % by == 0) {
                let quotient =
                    terms.iter().fold(Poly::constant(constant / by), |sum, (factors, c)| {
                        sum + Poly::term(factors.clone(), c / by)
                    });
                return Ok(if op == DerivedOp::Div {
                    quotient
                } else {
                    Poly::constant(constant % by)
                });
            }
        }
        if dividend.is_invariant() && divisor.is_invariant() {
            return Ok(self.derived(op, dividend, divisor));
        }
        if op == DerivedOp::Rem && self.wraps_around(&dividend, &divisor) {
            self.require(dividend.clone(), span)?;
            self.require(&divisor * 3 - &dividend - 1, span)?;
            let case = |turns: i128| {
                let rest = &dividend - &divisor * turns;
                (vec![rest.clone(), &divisor - &rest - 1], rest)
            };
            let value =
                self.choose(Piecewise { cases: (0..3).map(case).collect(), extremum: None });
            self.facts.extend([value.clone(), &divisor - &value - 1]);
            return Ok(value);
        }
        self.compute(op, dividend, divisor, span)
    }

    /// Whether a remainder looks like a neighbour on a ring, as `(i + n - 1) % n` does for `i < n`.
    fn wraps_around(&self, dividend: &Poly, divisor: &Poly) -> bool {
        let counters = || dividend.symbols().filter(|sym| !matches!(sym, Sym::Param(_)));
        let runs_to_divisor = |sym: Sym| {
            self.facts.iter().any(|fact| {
                fact.distance_from(&(divisor - Poly::from(sym))).is_some_and(|gap| gap.abs() <= 2)
            })
        };
        divisor.is_invariant()
            && counters()
                .all(|sym| matches!((sym, dividend.slope(sym)), (Sym::Loop(_), Some(1 | -1))))
            && counters().any(runs_to_divisor)
    }

    fn compute(&mut self, op: DerivedOp, one: Poly, other: Poly, span: Span) -> Result<Poly> {
        let (one, other) =
            (self.index_as(one, Ty::I64, span)?, self.index_as(other, Ty::I64, span)?);
        self.materialise(Expr::binary(operator(op), one, other), span)
    }
}

pub fn operator(op: DerivedOp) -> BinaryOp {
    match op {
        DerivedOp::Div => BinaryOp::Div,
        DerivedOp::Rem => BinaryOp::Rem,
        DerivedOp::Min => BinaryOp::Min,
        DerivedOp::Max => BinaryOp::Max,
    }
}
