//! What threads need beyond order: no two of them may meet in a cell, but to add to a sum.

use super::dependence::Variable;
use super::pairs::{Instances, Pairs, Part, distance};
use super::solver::{self, Row};
use crate::ir::{Loop, Nest, Place, Poly, Stmt, Sym, loops, statements};

/// The pairs that are in different iterations of a parallel loop, and may run at the same time.
pub(super) fn races<'a>(pairs: &Pairs<'a>) -> Vec<Part<'a>> {
    match parallel_depth(pairs.earlier.loops) {
        Some(depth) if depth < pairs.earlier.common_loops(pairs.later) => {
            apart(pairs, depth, &distance(depth))
        }
        _ => Vec::new(),
    }
}

/// Whether a run-time test can pass while the parallel loop runs more than twice.
pub(super) fn leaves_work(pairs: &Pairs, alternatives: &[Poly]) -> bool {
    let Instances { stmt, loops, .. } = pairs.earlier;
    let Some(depth) = parallel_depth(loops) else { return true };
    let (counter, inner) = (loops[depth].id, loops[depth + 1..].iter().rev());
    let mut bounds =
        inner.fold(stmt.domain.clone(), |left, inner| solver::eliminate(&left, inner.id));
    let later: Vec<_> =
        bounds.iter().map(|c| c.substitute(counter, &(Poly::from(counter) + 2))).collect();
    bounds.extend(later);
    alternatives
        .iter()
        .any(|test| solver::feasible(&[&bounds[..], std::slice::from_ref(test)].concat()))
}

/// Whether both statements of the pairs only add to a sum that threads can keep in parts.
pub(super) fn share_a_sum(source: &Nest, pairs: &Pairs) -> bool {
    let Some(depth) = parallel_depth(pairs.earlier.loops) else { return false };
    let sums = sums(source, pairs.earlier.loops[depth]);
    [pairs.earlier, pairs.later]
        .iter()
        .all(|end| sums.iter().any(|sum| std::ptr::eq(*sum, end.stmt)))
}

/// The statements that accumulate into one cell throughout a loop that has no other use for it.
pub fn sums<'a>(nest: &Nest, target: &'a Loop) -> Vec<&'a Stmt> {
    let inside: Vec<_> = statements(&target.body).into_iter().map(|stmt| stmt.item).collect();
    let inner = loops(&target.body);
    let is_steady = |stmt: &&Stmt| {
        let Some(place) = stmt.target() else { return false };
        let is_fixed = |poly: &Poly| {
            let moves = |id| {
                id == target.id
                    || inner.iter().any(|found| found.item.id == id)
                    || stmt.quotients.iter().any(|quotient| quotient.counter == id)
            };
            poly.symbols().all(|sym| match sym {
                Sym::Param(_) => true,
                Sym::Loop(id) => !moves(id),
                Sym::Local(_) => false,
            })
        };
        let variable = Variable::of(place);
        let copied = nest.temporaries.iter().filter(|one| Variable::Array(one.array) == variable);
        let depth = copied.map(|one| one.depth).fold(variable.depth(nest), usize::max);
        let is_one_cell = match place {
            Place::Element(access) => access.row.iter().chain([&access.index]).all(is_fixed),
            Place::Local(_) => true,
        };
        stmt.reduction().is_some() && is_one_cell && stmt.origin.iter().take(depth).all(is_fixed)
    };
    let is_sum = |stmt: &&Stmt| {
        let Some(variable) = stmt.target().map(Variable::of) else { return false };
        inside.iter().filter(|other| variable.is_used_by(other)).all(|other| {
            let uses = Variable::all_in(other).into_iter().filter(|&used| used == variable);
            is_steady(other)
                && other.target().map(Variable::of) == Some(variable)
                && other.reduction() == stmt.reduction()
                && uses.count() == 2
        })
    };
    inside.iter().copied().filter(is_steady).filter(is_sum).collect()
}

pub(super) fn parallel_depth(loops: &[&Loop]) -> Option<usize> {
    loops.iter().position(|around| around.form.parallel.is_some())
}

/// The pairs in one block of each of the first `depth` loops at which `gap` is not zero.
pub(super) fn apart<'a>(pairs: &Pairs<'a>, depth: usize, gap: &Option<Row>) -> Vec<Part<'a>> {
    let mut ahead = pairs.clone();
    for (level, around) in pairs.earlier.loops[..depth].iter().enumerate() {
        match i128::from(around.form.block()) {
            1 => ahead.equate(&distance(level)),
            block => {
                ahead.at_least(&distance(level), 1 - block);
                ahead.at_most(&distance(level), block - 1);
            }
        }
    }
    let mut behind = ahead.clone();
    ahead.at_least(gap, 1);
    behind.at_most(gap, -1);
    ahead.parts().into_iter().chain(behind.parts()).collect()
}
