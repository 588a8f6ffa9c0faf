//! The time of operations: alone, and in the chain that links one iteration of a loop to the next.

use crate::ir::{
    ArrayId, BinaryOp, Effect, Expr, ExprKind, LocalId, LoopId, Nest, Place, Poly, Stmt, Ty,
    UnaryOp,
};

#[derive(PartialEq)]
enum Location {
    Local(LocalId),
    Element(ArrayId, Option<Poly>, Poly),
}

/// Runs `body` for three iterations of `id` on a machine of unlimited width, and returns how much
/// later the last one ends than the one before.
pub fn recurrence(nest: &Nest, body: &[&Stmt], id: LoopId) -> f32 {
    let mut ready: Vec<(Location, f32)> = Vec::new();
    let mut ends = Vec::new();
    for iteration in 0..3 {
        let shifted = |poly: &Poly| poly.substitute(id, &(Poly::from(id) + iteration));
        let locate = |place: &Place| match place {
            Place::Local(local) => Location::Local(*local),
            Place::Element(access) => Location::Element(
                access.array,
                access.row.as_ref().map(shifted),
                shifted(&access.index),
            ),
        };
        // A local that the loop declares starts afresh.
        let source_depth = nest.stmts[body[0].id]
            .loops
            .iter()
            .zip(&body[0].origin)
            .position(|(_, origin)| origin.mentions(id));
        ready.retain(|(location, _)| !matches!(location, Location::Local(local) if source_depth.is_some_and(|at| at < nest.locals[*local].depth)));
        let mut times = Vec::new();
        for stmt in body {
            let Effect::Assign(place, _) = &stmt.effect else { continue };
            let written_at = |place: &Place| {
                let location = locate(place);
                ready
                    .iter()
                    .rev()
                    .find(|(other, _)| *other == location)
                    .map_or(0.0, |&(_, time)| time)
            };
            let time = stmt.exprs().map(|expr| finish(expr, &written_at)).fold(0.0, f32::max);
            ready.push((locate(place), time));
            times.push(time);
        }
        ends.push(times);
    }
    ends[2].iter().zip(&ends[1]).map(|(last, before)| last - before).fold(0.0, f32::max)
}

fn finish(expr: &Expr, written_at: &impl Fn(&Place) -> f32) -> f32 {
    let cycles = match &expr.kind {
        ExprKind::Read(place) => return written_at(place),
        ExprKind::Const(_) | ExprKind::Input(_) | ExprKind::Index(_) => return 0.0,
        ExprKind::Call(..)
        | ExprKind::Unary(UnaryOp::Method(_) | UnaryOp::Approximate(_), _)
        | ExprKind::Binary(BinaryOp::Method(_) | BinaryOp::Approximate(_), _) => 40.0,
        ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _) | ExprKind::Unary(UnaryOp::Sqrt, _) => {
            15.0
        }
        ExprKind::MulAdd(_) | ExprKind::Binary(BinaryOp::Mul, _) => 4.0,
        ExprKind::Binary(BinaryOp::Min | BinaryOp::Max, _) if expr.ty.is_float() => 6.0,
        _ if expr.ty.is_float() => 3.0,
        _ => 1.5,
    };
    expr.operands().iter().map(|operand| finish(operand, written_at)).fold(0.0, f32::max) + cycles
}

/// The time of the expression's last operation, in multiplications: for a vector, and for each lane.
pub fn price(expr: &Expr) -> (f32, f32) {
    let is_float = expr.ty.is_float();
    let divide = if expr.ty == Ty::F32 { 6.0 } else { 10.0 };
    match &expr.kind {
        ExprKind::Call(..) => (0.0, 30.0),
        ExprKind::Unary(UnaryOp::Approximate(_), _) => (2.5 * divide, 0.0),
        ExprKind::Binary(BinaryOp::Approximate(_), _) => (5.0 * divide, 0.0),
        ExprKind::Unary(UnaryOp::Method(_), _)
        | ExprKind::Binary(BinaryOp::Method(_) | BinaryOp::Rem, _)
            if is_float =>
        {
            (0.0, 30.0)
        }
        ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, operands) if !is_float => {
            match operands[1].kind {
                ExprKind::Const(_) => (4.0, 0.0),
                _ => (0.0, 12.0),
            }
        }
        ExprKind::Binary(BinaryOp::Div, _) => (divide, 0.0),
        ExprKind::Unary(UnaryOp::Sqrt, _) => (1.5 * divide, 0.0),
        // It becomes part of a fused operation, or costs next to nothing.
        ExprKind::Unary(UnaryOp::Neg, _) => (0.0, 0.0),
        // A float that saturates is converted lane by lane.
        ExprKind::Cast(operand) if operand.ty.is_float() && !is_float => (0.0, 4.0),
        ExprKind::Binary(BinaryOp::Min | BinaryOp::Max, _) if is_float => (1.2, 0.0),
        ExprKind::MulAdd(_) | ExprKind::Binary(BinaryOp::Mul, _) => (1.0, 0.0),
        // Some cores have pipes for these beside those that multiply.
        _ => (0.4, 0.0),
    }
}
