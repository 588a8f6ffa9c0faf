//! Cheap bounds on integers, which spare the requirements that are evidently met.

use super::Builder;
use crate::frontend::types::Prim;
use crate::ir::{BinaryOp, Expr, ExprKind, Place, Poly, Sym, Ty, UnaryOp};

/// The call site passes no parameter beyond this, which spares sums of them a requirement.
pub const LARGEST_PARAM: i128 = 1 << 47;

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    /// No address space has room for a longer slice.
    pub const LENGTH: Interval = Interval { low: 0, high: 1 << 57 };
    pub const PARAM: Interval = Interval { low: -LARGEST_PARAM, high: LARGEST_PARAM };
    /// What a polynomial's value may be.
    pub const EXACT: Interval = Interval { low: i64::MIN as i128, high: i64::MAX as i128 };

    pub fn point(value: i128) -> Interval {
        Interval { low: value, high: value }
    }

    pub fn of_type(ty: Ty) -> Interval {
        let bits = if ty == Ty::Bool { 1 } else { 8 * ty.bytes() };
        let low = if ty.is_signed() { -(1 << (bits - 1)) } else { 0 };
        Interval { low, high: low + (1 << bits) - 1 }
    }

    pub fn of_prim(prim: Prim, pointer_width: u32) -> Interval {
        let interval = Interval::of_type(prim.in_ir(pointer_width));
        if prim == Prim::Count { Interval { low: 0, ..interval } } else { interval }
    }

    pub fn contains(self, other: Interval) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn meet(self, other: Interval) -> Interval {
        Interval { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    /// An empty interval as a point, since nothing runs there anyway.
    pub fn ordered(self) -> Interval {
        Interval { high: self.high.max(self.low), ..self }
    }

    pub fn hull(self, other: Interval) -> Interval {
        Interval { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// For an operation that is monotone in each operand.
    fn corners(self, other: Interval, op: impl Fn(i128, i128) -> i128) -> Interval {
        let along = |value| {
            Interval::point(op(value, other.low)).hull(Interval::point(op(value, other.high)))
        };
        along(self.low).hull(along(self.high))
    }

    /// The results of an operation on unbounded integers, where they can be told.
    pub fn combine(self, op: BinaryOp, other: Interval) -> Option<Interval> {
        let is_natural = self.low >= 0 && other.low >= 0;
        let is_count = Interval { low: 0, high: 63 }.contains(other);
        Some(match op {
            BinaryOp::Add => self.corners(other, i128::saturating_add),
            BinaryOp::Sub => self.corners(other, i128::saturating_sub),
            BinaryOp::Mul => self.corners(other, i128::saturating_mul),
            BinaryOp::Min => self.corners(other, i128::min),
            BinaryOp::Max => self.corners(other, i128::max),
            BinaryOp::Div if other.low > 0 => self.corners(other, i128::saturating_div),
            BinaryOp::Div if is_natural => Interval { low: 0, high: self.high },
            BinaryOp::Rem if is_natural => {
                Interval { low: 0, high: self.high.min(other.high.max(1) - 1) }
            }
            BinaryOp::And if is_natural => Interval { low: 0, high: self.high.min(other.high) },
            BinaryOp::And if other.low >= 0 => Interval { low: 0, high: other.high },
            BinaryOp::Or | BinaryOp::Xor if is_natural => {
                Interval { low: 0, high: self.high.saturating_add(other.high) }
            }
            BinaryOp::Shl if is_count => {
                self.corners(other, |value, count| value.saturating_mul(1 << count))
            }
            BinaryOp::Shr if is_count => self.corners(other, |value, count| value >> count),
            BinaryOp::AbsDiff => self.corners(other, i128::saturating_sub).magnitude(),
            _ => return None,
        })
    }

    pub fn magnitude(self) -> Interval {
        Interval { low: 0, high: self.high.max(self.low.saturating_neg()) }
    }

    pub fn negated(self) -> Interval {
        Interval { low: self.high.saturating_neg(), high: self.low.saturating_neg() }
    }
}

impl Builder<'_> {
    fn interval_of_symbol(&self, sym: Sym) -> Interval {
        self.intervals.get(&sym).copied().unwrap_or(Interval::of_type(Ty::I64))
    }

    pub(super) fn interval(&self, poly: &Poly) -> Interval {
        poly.terms().iter().fold(
            Interval::point(poly.constant_term()),
            |sum, (factors, coefficient)| {
                let times = |product: Interval, &sym| {
                    product.corners(self.interval_of_symbol(sym), i128::saturating_mul)
                };
                sum.corners(
                    factors.iter().fold(Interval::point(*coefficient), times),
                    i128::saturating_add,
                )
            },
        )
    }

    /// Whether a polynomial is plainly at least zero here.
    pub(super) fn is_evident(&self, claim: &Poly) -> bool {
        let interval = self.interval(claim);
        let follows = |fact: &Poly| {
            fact.symbols().any(|sym| claim.mentions(sym)) && self.interval(&(claim - fact)).low >= 0
        };
        interval.low >= 0 || (interval.high >= 0 && self.facts.iter().any(follows))
    }

    /// Bounds on an integer expression.
    pub(super) fn interval_of(&self, expr: &Expr) -> Interval {
        let all = Interval::of_type(expr.ty);
        let operand = |at: usize| self.interval_of(&expr.operands()[at]);
        let unwrapped = match &expr.kind {
            ExprKind::Const(bits) => {
                let value = i128::from(*bits);
                Some(Interval::point(if value > all.high { value + 2 * all.low } else { value }))
            }
            ExprKind::Index(poly) => Some(self.interval(poly)),
            ExprKind::Read(Place::Local(local)) => self.intervals.get(&(*local).into()).copied(),
            ExprKind::Cast(inner) if !inner.ty.is_float() => Some(operand(0)),
            ExprKind::Unary(UnaryOp::Neg, _) => Some(operand(0).negated()),
            ExprKind::Unary(UnaryOp::Abs, _) => Some(operand(0).magnitude()),
            ExprKind::Binary(BinaryOp::Shl | BinaryOp::Shr, _)
                if operand(1).high >= i128::from(8 * expr.ty.bytes()) =>
            {
                None
            }
            ExprKind::Binary(BinaryOp::SaturatingSub, _) => {
                operand(0).combine(BinaryOp::Sub, operand(1)).map(|any| any.meet(all).ordered())
            }
            ExprKind::Binary(op, _) if !op.is_comparison() => operand(0).combine(*op, operand(1)),
            ExprKind::Select(_) => Some(operand(1).hull(operand(2))),
            _ => None,
        };
        unwrapped.filter(|&interval| all.contains(interval)).unwrap_or(all)
    }
}
