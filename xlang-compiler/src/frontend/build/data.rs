//! Values as expressions.

use super::demand::Level;
use super::interval::Interval;
use super::{Bound, Builder, Result, Stop, refuse};
use crate::frontend::sketch::{Overflow, Slot, Term, TermKind};
use crate::frontend::types::Prim;
use crate::ir::BinaryOp::{self, Add, And, Div, Lt, Max, Min, Mul, Ne, Rem, Shl, Shr, Sub};
use crate::ir::{Effect, Expr, ExprKind, Place, Ty, UnaryOp};
use proc_macro2::Span;

/// A number as a constant of any type.
pub fn whole(ty: Ty, value: i128) -> Expr {
    let bits = match ty {
        Ty::F32 => (value as f32).to_bits().into(),
        Ty::F64 => (value as f64).to_bits(),
        _ => value as u64 & u64::MAX >> (64 - 8 * ty.bytes()),
    };
    Expr { ty, kind: ExprKind::Const(bits) }
}

fn float(ty: Ty, digits: &str, span: Span) -> Result<Expr> {
    let bits = match ty {
        Ty::F32 => digits.parse::<f32>().ok().map(|value| value.to_bits().into()),
        Ty::F64 => digits.parse::<f64>().ok().map(f64::to_bits),
        _ => None,
    };
    bits.map_or_else(
        || refuse(span, "this is not a float"),
        |bits| Ok(Expr { ty, kind: ExprKind::Const(bits) }),
    )
}

pub fn cast(value: Expr, ty: Ty) -> Expr {
    if value.ty == ty { value } else { Expr { ty, kind: ExprKind::Cast(value.into()) } }
}

pub fn select(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    Expr { ty: then.ty, kind: ExprKind::Select([condition, then, otherwise].into()) }
}

impl Builder<'_> {
    pub(super) fn data(&mut self, term: &Term) -> Result<Expr> {
        let (prim, span) = (self.prim(term.ty, term.span)?, term.span);
        let ty = prim.in_ir(self.target.pointer_width);
        if prim == Prim::Exact {
            return self.through_index(term, ty);
        }
        Ok(match &*term.kind {
            TermKind::Whole(value) => whole(ty, *value),
            TermKind::Float(digits) => float(ty, digits, span)?,
            TermKind::Identity(Add) if ty.is_float() => float(ty, "-0.0", span)?,
            TermKind::Identity(Min) => whole(ty, Interval::of_type(ty).high),
            TermKind::Identity(Max) => whole(ty, Interval::of_type(ty).low),
            TermKind::Identity(op) => whole(ty, (*op == Mul).into()),
            TermKind::Var(_) | TermKind::Read(_) => self.load(term, prim)?,
            TermKind::Extent(..) | TermKind::Retype(_) | TermKind::Chunk(..) => {
                self.through_index(term, ty)?
            }
            TermKind::Cast(operand) => match self.data(operand)? {
                Expr { kind: ExprKind::Index(poly), ty: from }
                    if from.is_integer()
                        && Interval::of_type(from).contains(self.interval(&poly)) =>
                {
                    Expr { ty, kind: ExprKind::Index(poly) }
                }
                value => cast(value, ty),
            },
            TermKind::Unary(op, overflow, operand) => {
                let value = self.data(operand)?;
                if self.is_checked(*overflow, prim)
                    && !self.room(prim).contains(self.interval_of(&value).negated())
                {
                    return self.checked_otherwise(term, ty);
                }
                match (op, &value.kind) {
                    (UnaryOp::Neg, ExprKind::Const(bits)) if ty.is_float() => {
                        Expr { ty, kind: ExprKind::Const(bits ^ 1 << (8 * ty.bytes() - 1)) }
                    }
                    _ => Expr::unary(*op, value),
                }
            }
            TermKind::Binary(op, overflow, left, right) => {
                self.binary(term, *op, *overflow, left, right)?
            }
            TermKind::CountOnes(operand) => {
                let value = self.data(operand)?;
                self.count_ones(value, span)?
            }
            TermKind::MulAdd(a, b, c) => Expr {
                ty,
                kind: ExprKind::MulAdd([self.data(a)?, self.data(b)?, self.data(c)?].into()),
            },
            TermKind::Select(condition, then, otherwise) => {
                select(self.data(condition)?, self.data(then)?, self.data(otherwise)?)
            }
            TermKind::Clamp(value, low, high) => {
                let (value, low, high) = (self.data(value)?, self.data(low)?, self.data(high)?);
                if ty.is_integer() {
                    return Ok(Expr::binary(Min, Expr::binary(Max, value, low), high));
                }
                // Unlike `min` and `max`, this keeps a NaN.
                let lowered =
                    select(Expr::binary(Lt, high.clone(), value.clone()), high, value.clone());
                select(Expr::binary(Lt, value, low.clone()), low, lowered)
            }
            TermKind::Call(callee, arguments) => {
                let arguments: Vec<_> =
                    arguments.iter().map(|argument| self.data(argument)).collect::<Result<_>>()?;
                Expr { ty, kind: ExprKind::Call(self.function(*callee, &arguments, ty), arguments) }
            }
        })
    }

    fn through_index(&mut self, term: &Term, ty: Ty) -> Result<Expr> {
        let poly = self.index(term)?;
        self.index_as(poly, ty, term.span)
    }

    fn room(&self, prim: Prim) -> Interval {
        Interval::of_prim(prim, self.target.pointer_width)
    }

    /// For arithmetic that may overflow where that is a panic. The guard can see only polynomials.
    fn checked_otherwise(&mut self, term: &Term, ty: Ty) -> Result<Expr> {
        if self.level(term) == Level::Data {
            return refuse(term.span, "this may overflow, and the build checks for that");
        }
        self.through_index(term, ty)
    }

    fn load(&mut self, term: &Term, prim: Prim) -> Result<Expr> {
        let ty = prim.in_ir(self.target.pointer_width);
        let Some(slot) = term.slot() else { return refuse(term.span, "this is no variable") };
        match (self.bound.get(&slot).cloned(), &*term.kind) {
            (Some(Bound::Index(poly)), _) => self.index_as(poly, ty, term.span),
            (Some(Bound::Formula(formula)), _) => self.formula_as_data(&formula, term.span),
            (Some(Bound::Local(local)), _) => Ok(Expr::read(ty, Place::Local(local))),
            (Some(Bound::Value(value)), _) => Ok(value),
            (Some(Bound::Lost), _) => Err(Stop::Irregular(slot)),
            (None, TermKind::Read(location)) if self.sketch.paths[location.path].is_invariant() => {
                let path = &self.sketch.paths[location.path];
                let shapes = self.demanded.contains(&Slot::Path(location.path))
                    || path.likely.is_some()
                    || prim.is_loose();
                if shapes && prim.is_integer() {
                    self.through_index(term, ty)
                } else {
                    Ok(self.input(location.path, ty))
                }
            }
            (None, TermKind::Read(location)) => Ok(Expr::read(
                ty,
                Place::Element(self.access(location.path, &location.indices, term.span)?),
            )),
            (None, _) => refuse(term.span, "this has no value here"),
        }
    }

    fn binary(
        &mut self,
        term: &Term,
        op: BinaryOp,
        overflow: Overflow,
        left: &Term,
        right: &Term,
    ) -> Result<Expr> {
        let (prim, span) = (self.prim(left.ty, term.span)?, term.span);
        let one = self.data(left)?;
        let ty = one.ty;
        let other = match op {
            Div | Rem if ty.is_integer() => self.divisor(right, ty)?,
            Shl | Shr if self.is_checked(overflow, prim) => self.shift_count(right, ty)?,
            _ => cast(self.data(right)?, ty),
        };
        let may_overflow = matches!(op, Add | Sub | Mul) || (op == Shl && prim.is_loose());
        if may_overflow && self.is_checked(overflow, prim) {
            let results = self.interval_of(&one).combine(op, self.interval_of(&other));
            if !results.is_some_and(|results| self.room(prim).contains(results)) {
                return self.checked_otherwise(&Term { span, ..term.clone() }, ty);
            }
        }
        Ok(Expr::binary(op, one, other))
    }

    /// Dividing by zero panics, and so may dividing by -1.
    fn divisor(&mut self, divisor: &Term, ty: Ty) -> Result<Expr> {
        if divisor.as_whole().is_none() && self.level(divisor) < Level::Data {
            let poly = self.exact(divisor)?;
            self.require(&poly - 1, divisor.span)?;
            return self.index_as(poly, ty, divisor.span);
        }
        let value = self.data(divisor)?;
        for excluded in [0, -1] {
            if self.interval_of(&value).contains(Interval::point(excluded)) {
                self.emit(
                    Effect::RequireData(Expr::binary(Ne, value.clone(), whole(ty, excluded))),
                    divisor.span,
                )?;
            }
        }
        Ok(value)
    }

    fn shift_count(&mut self, count: &Term, ty: Ty) -> Result<Expr> {
        let (value, counts) =
            (self.data(count)?, Interval { low: 0, high: i128::from(8 * ty.bytes()) - 1 });
        if !counts.contains(self.interval_of(&value)) {
            if self.level(count) == Level::Data {
                return refuse(count.span, "this may overflow, and the build checks for that");
            }
            let poly = self.exact(count)?;
            self.require(-&poly + counts.high, count.span)?;
            self.require(poly, count.span)?;
        }
        Ok(cast(value, ty))
    }

    /// Adds the bits in pairs, then in fours and so on, which needs no instruction for it.
    fn count_ones(&mut self, value: Expr, span: Span) -> Result<Expr> {
        let ty = Prim::Sized(value.ty).unsigned().in_ir(self.target.pointer_width);
        let bits = i128::from(8 * ty.bytes());
        let masked = |value, mask: u64| Expr::binary(And, value, whole(ty, mask.into()));
        let shifted = |value: &Expr, by| Expr::binary(Shr, value.clone(), whole(ty, by));
        let mut keep = |value| {
            Ok::<_, Stop>(Expr::read(ty, Place::Local(self.new_local("ones", value, span)?)))
        };
        let x = keep(cast(value, ty))?;
        let x = keep(Expr::binary(Sub, x.clone(), masked(shifted(&x, 1), u64::MAX / 3)))?;
        let x =
            keep(Expr::binary(Add, masked(shifted(&x, 2), u64::MAX / 5), masked(x, u64::MAX / 5)))?;
        let mut sum = masked(Expr::binary(Add, shifted(&x, 4), x), u64::MAX / 17);
        for by in [8, 16, 32].into_iter().filter(|&by| by < bits) {
            let x = keep(sum)?;
            sum = Expr::binary(Add, shifted(&x, by), x);
        }
        Ok(cast(masked(sum, 127), Ty::U32))
    }
}
