//! The changes to rounding that `fp` allows on a CPU with fused multiply-add.

use super::{BinaryOp, Expr, ExprKind, Nest, UnaryOp};

/// The methods that the runtime's `simd::maths` has.
const VECTORISED: [&str; 18] = [
    "exp", "exp2", "exp_m1", "sinh", "cosh", "tanh", "ln", "log2", "log10", "ln_1p", "powf", "sin",
    "cos", "tan", "asin", "acos", "atan", "atan2",
];

/// Contracts `a * b + c` into one rounding. It fuses the same places whatever the schedule, so that
/// all fused variants agree to the bit.
pub fn fuse_multiply_adds(nest: Nest) -> Nest {
    rewrite_all(nest, contract)
}

/// Lets each elementary function that has a vector form take it.
pub fn approximate_functions(nest: Nest) -> Nest {
    rewrite_all(nest, |expr| match &mut expr.kind {
        ExprKind::Unary(op, _) => match *op {
            UnaryOp::Method(name) if VECTORISED.contains(&name) => *op = UnaryOp::Approximate(name),
            _ => {}
        },
        ExprKind::Binary(op, _) => match *op {
            BinaryOp::Method(name) if VECTORISED.contains(&name) => {
                *op = BinaryOp::Approximate(name)
            }
            _ => {}
        },
        _ => {}
    })
}

fn rewrite_all(mut nest: Nest, mut rewrite: fn(&mut Expr)) -> Nest {
    for node in &mut nest.body {
        node.for_each_stmt_mut(&mut |stmt| {
            stmt.exprs_mut().for_each(|expr| expr.rewrite(&mut rewrite))
        });
    }
    nest
}

fn contract(expr: &mut Expr) {
    let ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), operands) = &expr.kind else {
        return;
    };
    let factors = |expr: &Expr| match &expr.kind {
        ExprKind::Binary(BinaryOp::Mul, factors) if expr.ty.is_float() => Some((**factors).clone()),
        _ => None,
    };
    let signed =
        |expr: Expr| if *op == BinaryOp::Sub { Expr::unary(UnaryOp::Neg, expr) } else { expr };
    let [left, right] = &**operands;
    let fused = match (factors(left), factors(right)) {
        (_, Some([a, b])) => [signed(a), b, left.clone()],
        (Some([a, b]), None) => [a, b, signed(right.clone())],
        (None, None) => return,
    };
    expr.kind = ExprKind::MulAdd(Box::new(fused));
}
