//! Contracts `a * b + c` into one rounding.

use super::{BinaryOp, Expr, ExprKind, Nest, UnaryOp};

/// Fuses the same places whatever the schedule, so that all fused variants agree to the bit.
pub fn fuse_multiply_adds(mut nest: Nest) -> Nest {
    for node in &mut nest.body {
        node.for_each_stmt_mut(&mut |stmt| {
            stmt.exprs_mut().for_each(|expr| expr.rewrite(&mut contract))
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
