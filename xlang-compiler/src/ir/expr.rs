//! Values and the places that hold them. Evaluating an expression never fails.

use super::{ArrayId, FunctionId, InputId, LocalId, Poly, Ty};
use proc_macro2::Span;

/// One element of an array.
#[derive(Clone, Debug)]
pub struct Access {
    pub array: ArrayId,
    /// Which row, for an array of separately allocated rows (`Vec<Vec<T>>`).
    pub row: Option<Poly>,
    /// The offset in elements from the start of the array, or of the row.
    pub index: Poly,
    /// The element's coordinates, outermost first. Under the nest's guard, two accesses to one
    /// array meet exactly when all of these are equal. Analysis refines them from `row` and `index`.
    pub subscripts: Vec<Poly>,
    pub span: Span,
}

impl Access {
    pub fn new(array: ArrayId, row: Option<Poly>, index: Poly, span: Span) -> Access {
        let subscripts = row.iter().chain([&index]).cloned().collect();
        Access { array, row, index, subscripts, span }
    }

    pub fn polys_mut(&mut self) -> impl Iterator<Item = &mut Poly> {
        self.row.iter_mut().chain([&mut self.index]).chain(&mut self.subscripts)
    }
}

impl PartialEq for Access {
    fn eq(&self, other: &Access) -> bool {
        self.array == other.array && self.index == other.index && self.row == other.row
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Element(Access),
    Local(LocalId),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub ty: Ty,
    pub kind: ExprKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    /// The value's bits, zero-extended: `to_bits` of a float, 0 or 1 for a `bool`.
    Const(u64),
    Input(InputId),
    /// The polynomial's value, converted to the expression's type as by `as` from `i64`.
    Index(Poly),
    Read(Place),
    Unary(UnaryOp, Box<Expr>),
    /// The operands have one type. So has the result, but for comparisons and `AbsDiff`.
    Binary(BinaryOp, Box<[Expr; 2]>),
    /// `as`, to the expression's type.
    Cast(Box<Expr>),
    /// `a * b + c`, rounded once.
    MulAdd(Box<[Expr; 3]>),
    /// `if c { a } else { b }`. Both sides may be evaluated.
    Select(Box<[Expr; 3]>),
    /// It may panic or be slow, so it is evaluated only where its statement takes effect.
    Call(FunctionId, Vec<Expr>),
}

/// Integer operations wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Neg,
    Not,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// Any other method of the primitive type that maps `Self` to `Self` and cannot panic, by name:
    /// `exp`, `round`, `signum`, `swap_bytes`.
    Method(&'static str),
    /// A method of floats whose last few bits may be off, so that it has a vector form.
    Approximate(&'static str),
}

/// Integer operations wrap, shifts take their count modulo the width, and integer division by zero
/// gives zero. Where the source would panic instead, a requirement stands before the operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Min,
    Max,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    SaturatingAdd,
    SaturatingSub,
    /// The result has the unsigned type of the operands' width.
    AbsDiff,
    Eq,
    Ne,
    Lt,
    Le,
    /// Any other method that maps two `Self` to `Self` and cannot panic: `powf`, `copysign`.
    Method(&'static str),
    /// As [`UnaryOp::Approximate`].
    Approximate(&'static str),
}

impl BinaryOp {
    pub fn is_comparison(self) -> bool {
        matches!(self, BinaryOp::Eq | BinaryOp::Ne | BinaryOp::Lt | BinaryOp::Le)
    }
}

impl Expr {
    pub fn read(ty: Ty, place: Place) -> Expr {
        Expr { ty, kind: ExprKind::Read(place) }
    }

    pub fn unary(op: UnaryOp, operand: Expr) -> Expr {
        Expr { ty: operand.ty, kind: ExprKind::Unary(op, Box::new(operand)) }
    }

    pub fn binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
        let ty = match (op, left.ty) {
            _ if op.is_comparison() => Ty::Bool,
            (BinaryOp::AbsDiff, Ty::I8) => Ty::U8,
            (BinaryOp::AbsDiff, Ty::I16) => Ty::U16,
            (BinaryOp::AbsDiff, Ty::I32) => Ty::U32,
            (BinaryOp::AbsDiff, Ty::I64) => Ty::U64,
            (_, ty) => ty,
        };
        Expr { ty, kind: ExprKind::Binary(op, Box::new([left, right])) }
    }

    pub fn operands(&self) -> &[Expr] {
        match &self.kind {
            ExprKind::Const(_) | ExprKind::Input(_) | ExprKind::Index(_) | ExprKind::Read(_) => &[],
            ExprKind::Unary(_, operand) | ExprKind::Cast(operand) => std::slice::from_ref(operand),
            ExprKind::Binary(_, operands) => &operands[..],
            ExprKind::MulAdd(operands) | ExprKind::Select(operands) => &operands[..],
            ExprKind::Call(_, arguments) => arguments,
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Expr] {
        match &mut self.kind {
            ExprKind::Const(_) | ExprKind::Input(_) | ExprKind::Index(_) | ExprKind::Read(_) => {
                &mut []
            }
            ExprKind::Unary(_, operand) | ExprKind::Cast(operand) => std::slice::from_mut(operand),
            ExprKind::Binary(_, operands) => &mut operands[..],
            ExprKind::MulAdd(operands) | ExprKind::Select(operands) => &mut operands[..],
            ExprKind::Call(_, arguments) => arguments,
        }
    }

    /// The one element that it reads, if it is that read, or a product of that and a fixed number.
    pub fn scaled_element(&self) -> Option<&Access> {
        match &self.kind {
            ExprKind::Read(Place::Element(access)) => Some(access),
            ExprKind::Binary(BinaryOp::Mul, factors) => match factors.each_ref().map(|it| &it.kind)
            {
                [ExprKind::Const(_) | ExprKind::Input(_), _] => factors[1].scaled_element(),
                [_, ExprKind::Const(_) | ExprKind::Input(_)] => factors[0].scaled_element(),
                _ => None,
            },
            _ => None,
        }
    }

    /// Visits every subexpression, operands first.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Expr)) {
        for operand in self.operands() {
            operand.visit(visitor);
        }
        visitor(self);
    }

    /// Rewrites every subexpression, operands first.
    pub fn rewrite(&mut self, rewriter: &mut impl FnMut(&mut Expr)) {
        for operand in self.operands_mut() {
            operand.rewrite(rewriter);
        }
        rewriter(self);
    }
}
