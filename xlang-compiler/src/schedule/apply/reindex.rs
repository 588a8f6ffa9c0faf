//! Directives that change what a counter counts: `stripmine`, `reverse`, `skew` and `shift`.

use super::bounds::{Side, edge};
use super::names::Chains;
use super::{Applied, edit, misfit};
use crate::analysis::solver;
use crate::ir::{Loop, LoopId, Nest, Node, Poly};
use crate::schedule::LoopName;

pub fn stripmine(nest: &mut Nest, id: LoopId, size: u32, inner_name: String) -> Applied {
    let inner = edit::new_loop(nest, id, inner_name);
    let target = edit::get_mut(nest, id);
    let (block, offset, size) = (Poly::from(id), Poly::from(inner), i128::from(size));
    let starts = edge(target, Side::Lower).into_iter().map(|bound| &block - bound);
    let start = starts.into_iter().find(Poly::is_invariant).unwrap_or_default();

    let Loop { mut form, mut body, .. } = edit::hollow(target);
    edit::substitute(&mut body, id, &(&block * size + &offset + start));
    edit::for_each_stmt(&mut body, |stmt| {
        for constraint in &mut stmt.domain {
            if let Some(on_blocks) = on_whole_blocks(constraint, inner, size) {
                *constraint = on_blocks;
            }
        }
        stmt.domain.extend([offset.clone(), -&offset + (size - 1)]);
    });
    // The other marks are about consecutive iterations, which the inner loop now runs.
    target.form.packs = std::mem::take(&mut form.packs);
    target.form.parallel = form.parallel.take();
    target.body = vec![Node::Loop(Loop { id: inner, form, body })];
    edit::require_moderate(&mut target.body)?;
    edit::require_small(&nest.body)
}

/// The same constraint without the offset in the block, if it cuts no block in two.
fn on_whole_blocks(constraint: &Poly, offset: LoopId, size: i128) -> Option<Poly> {
    let tightest = match constraint.slope(offset)? {
        1 => 0,
        -1 => size - 1,
        _ => return None,
    };
    let at_edge = constraint.substitute(offset, &Poly::constant(tightest));
    let mut numbers = at_edge.terms().iter().map(|term| term.1).chain([at_edge.constant_term()]);
    numbers.all(|number| number % size == 0).then(|| solver::tighten(at_edge))
}

pub fn reverse(nest: &mut Nest, id: LoopId) -> Applied {
    recount(nest, id, &-Poly::from(id))
}

pub fn shift(nest: &mut Nest, id: LoopId, distance: i64) -> Applied {
    recount(nest, id, &(Poly::from(id) - i128::from(distance)))
}

pub fn skew(nest: &mut Nest, target: &LoopName, outer: &LoopName, factor: i64) -> Applied {
    Chains::find(nest, [target, outer])?.for_each(nest, |nest, chain| {
        if !edit::path(nest, chain[0]).contains(&chain[1]) {
            misfit!(
                "a loop is skewed by one around it, but `{outer}` is inside `{target}`\n\
                 help: write `skew({outer}, {target}, {factor})`, or interchange them first"
            );
        }
        let old = Poly::from(chain[0]) - Poly::from(chain[1]) * i128::from(factor);
        recount(nest, chain[0], &old).map(|()| Vec::new())
    })
}

/// Gives the counter a new meaning, in which its old value is `old`.
fn recount(nest: &mut Nest, id: LoopId, old: &Poly) -> Applied {
    let body = &mut edit::get_mut(nest, id).body;
    edit::substitute(body, id, old);
    edit::require_moderate(body)
}
