//! Lays out the table of a value, and writes the loops that fill it.

use super::value::Value;
use crate::analysis::{Condition, solver};
use crate::ir::{
    Access, ArrayInfo, BinaryOp, Effect, Expr, ExprKind, Loop, LoopForm, LoopId, Memo, Nest, Node,
    Place, Poly, Stmt, Storage, Sym, Tail, UnaryOp, Vector, statements,
};
use crate::schedule::apply::widest_type;
use crate::target::Isa;

const MAX_TABLES: usize = 8;
const MAX_TABLE_BYTES: i128 = 8 << 20;

/// Where no table of the tree is too large.
pub fn tables_fit(nest: &Nest) -> Condition {
    Condition::all(nest.memos.iter().map(|memo| fits(&nest.arrays[memo.array])))
}

fn fits(table: &ArrayInfo) -> Condition {
    let most = Poly::constant(MAX_TABLE_BYTES / i128::from(table.ty.bytes()));
    Condition::non_negative(most - &table.len)
}

/// The entry that holds the value for `user`, which stands in `around`. `None` if the value has no
/// table of a size that is known ahead.
pub fn entry(
    nest: &mut Nest,
    value: &Value,
    user: &Stmt,
    around: &[LoopId],
    isa: Isa,
) -> Option<Access> {
    if user.domain.iter().flat_map(Poly::symbols).any(|sym| matches!(sym, Sym::Local(_))) {
        return None;
    }
    let (mut loops, others): (Vec<_>, Vec<_>) =
        around.iter().copied().partition(|id| value.loops.contains(id));
    // An exact shadow computes only what the nest would, so the guard covers what it reads.
    let domain = (others.iter().rev())
        .try_fold(user.domain.clone(), |domain, &id| solver::project_exactly(&domain, id))?;
    if let Some(known) = find(nest, &value.expr, &domain) {
        return Some(known);
    }

    loops.sort_by_key(|&id| steps_an_output(nest, id));
    let (mut index, mut len, mut subscripts) = (Poly::ZERO, Poly::constant(1), Vec::new());
    for &id in &loops {
        let (position, extent) = axis(&domain, id, &loops)?;
        (index, len) = (index * &extent + &position, len * extent);
        subscripts.push(position);
    }
    let storage = Storage::Scratch { depth: 0 };
    let info = ArrayInfo { name: free_name(nest), ty: value.expr.ty, storage, len, rows: None };
    if nest.memos.len() == MAX_TABLES || fits(&info) == Condition::FALSE {
        return None;
    }
    let (array, span) = (nest.arrays.push(info), nest.stmts[user.id].span);
    let access = Access { array, row: None, index, subscripts, span };

    let effect = Effect::Assign(Place::Element(access.clone()), value.expr.clone());
    let (origin, quotients) = (Vec::new(), Vec::new());
    let mut fill = Node::Stmt(Stmt { id: user.id, domain, origin, quotients, when: None, effect });
    let lanes = isa.lanes(widest_type(std::slice::from_ref(&fill)));
    let mut vector = (!value.has(runs_lane_by_lane)).then_some(Vector { lanes, tail: Tail::Mask });
    for &id in loops.iter().rev() {
        let form = LoopForm { vector: vector.take(), ..LoopForm::default() };
        fill = Node::Loop(Loop { id, form, body: vec![fill] });
    }
    nest.memos.push(Memo { array, fill });
    Some(access)
}

fn find(nest: &Nest, value: &Expr, domain: &[Poly]) -> Option<Access> {
    let fills = nest.memos.iter().flat_map(|memo| statements(std::slice::from_ref(&memo.fill)));
    fills.filter(|fill| fill.item.domain == domain).find_map(|fill| match &fill.item.effect {
        Effect::Assign(Place::Element(entry), held) if held == value => Some(entry.clone()),
        _ => None,
    })
}

/// Lanes mostly run along such a loop, so it is a table's fastest dimension.
fn steps_an_output(nest: &Nest, id: LoopId) -> bool {
    statements(&nest.body).iter().any(|stmt| {
        matches!(stmt.item.target(), Some(Place::Element(access)) if access.index.slope(id) == Some(1))
    })
}

/// How far the counter is from its least value, and how many values it takes at most.
fn axis(domain: &[Poly], id: LoopId, loops: &[LoopId]) -> Option<(Poly, Poly)> {
    let others = loops.iter().filter(|&&other| other != id);
    let shadow = others.fold(domain.to_vec(), |domain, &other| solver::eliminate(&domain, other));
    let bounds = |slope| shadow.iter().filter(move |bound| bound.slope(id) == Some(slope));
    let ranges = bounds(1).flat_map(|low| bounds(-1).map(move |up| (low.clone(), low + up + 1)));
    ranges.min_by_key(|(_, extent)| extent.as_constant().unwrap_or(i128::MAX))
}

fn free_name(nest: &Nest) -> String {
    let mut names = (1..).map(|number| format!("table{number}"));
    let free = names.find(|name| nest.arrays.iter().all(|(_, array)| array.name != *name));
    free.expect("there are more names than arrays")
}

fn runs_lane_by_lane(expr: &Expr) -> bool {
    matches!(
        expr.kind,
        ExprKind::Call(..)
            | ExprKind::Unary(UnaryOp::Method(_), _)
            | ExprKind::Binary(BinaryOp::Method(_) | BinaryOp::Rem, _)
    )
}
