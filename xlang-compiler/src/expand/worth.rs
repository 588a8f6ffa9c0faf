//! Nests that no variant could speed up by as much as calling it costs.

use crate::ir::{BinaryOp, ExprKind, Located, Nest, Place, Stmt, UnaryOp, statements};
use crate::request::Fp;
use crate::schedule::max_trips;

/// Why a nest is better left as written, if it is. `is_inner` says that a loop around it calls it.
pub fn futility(nest: &Nest, is_inner: bool, fp: Fp) -> Option<&'static str> {
    let all = statements(&nest.body);
    let is_repeated_loop = is_inner && all.iter().all(|located| located.loops.len() <= 1);
    if is_slight(&all) {
        Some("this does less work than a call of a kernel would")
    } else if is_repeated_loop && fp != Fp::Fast && is_ordered_sum(&all) {
        Some("a sum that keeps its order gains nothing without the loop around it")
    } else if is_repeated_loop && fp != Fp::Fast && all.iter().any(calls_library) {
        Some("a loop that calls for each element gains nothing without the loop around it")
    } else if is_repeated_loop && all.iter().all(only_copies) {
        Some("a loop that only fills or copies gains nothing without the loop around it")
    } else if is_repeated_loop && all.iter().any(walks_down_rows) {
        Some("a loop down separate rows gains nothing without the loop around it")
    } else {
        None
    }
}

/// Whether the trip counts are constants so small that rustc unrolls the nest.
fn is_slight(all: &[Located<Stmt>]) -> bool {
    /// In statements run.
    const CALL: u64 = 48;
    let runs = |located: &Located<Stmt>| {
        located.loops.iter().try_fold(1u64, |runs, inner| runs.checked_mul(max_trips(inner)?))
    };
    let total = all.iter().try_fold(0u64, |total, located| total.checked_add(runs(located)?));
    total.is_some_and(|total| total < CALL)
}

/// Whether a loop only adds up products of floats, so that it waits for each addition.
fn is_ordered_sum(all: &[Located<Stmt>]) -> bool {
    let (mut has_sum, mut is_cheap) = (false, true);
    for Located { item, loops } in all {
        let Some(inner) = loops.first() else { continue };
        is_cheap &= !matches!(item.target(), Some(Place::Element(access)) if access.index.mentions(inner.id));
        has_sum |= item.reduction() == Some(BinaryOp::Add)
            && item.exprs().any(|value| value.ty.is_float());
        for value in item.exprs() {
            value.visit(&mut |part| {
                is_cheap &= match part.kind {
                    ExprKind::Binary(op, _) => {
                        matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul)
                    }
                    _ => part.operands().is_empty(),
                }
            });
        }
    }
    has_sum && is_cheap
}

/// Listing the rows for such a loop takes as long as the loop.
fn walks_down_rows(Located { item, loops }: &Located<Stmt>) -> bool {
    let mut places = item.reads().into_iter().chain(item.target());
    !loops.is_empty()
        && places.any(|place| matches!(place, Place::Element(access) if access.row.is_some()))
}

fn calls_library(Located { item, loops }: &Located<Stmt>) -> bool {
    const INLINE: [&str; 5] = ["round", "round_ties_even", "fract", "signum", "copysign"];
    let mut calls = false;
    for value in item.exprs().filter(|_| !loops.is_empty()) {
        value.visit(&mut |part| {
            if let ExprKind::Unary(UnaryOp::Method(name), _)
            | ExprKind::Binary(BinaryOp::Method(name), _) = part.kind
            {
                calls |= part.ty.is_float() && !INLINE.contains(&name);
            }
        });
    }
    calls
}

fn only_copies(located: &Located<Stmt>) -> bool {
    located.item.exprs().all(|value| value.operands().is_empty())
}
