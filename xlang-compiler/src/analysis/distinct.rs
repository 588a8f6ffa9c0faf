//! Indirect writes that do not collide: `y[index[i]]`, where no two values of `index` are equal.
//!
//! Two such accesses meet only if they read `index` at one position, so that position is one more
//! subscript. A variant that relies on this first tests the values.

use super::solver;
use crate::ir::{
    ArrayId, Distinct, Effect, Expr, ExprKind, LocalId, Located, Nest, Place, Poly, Stmt, Storage,
    Sym, statements,
};

/// What the test must cover, if the nest reads one run of `array` to decide where it writes.
pub fn find(nest: &Nest, array: ArrayId) -> Option<Distinct> {
    let info = &nest.arrays[array];
    if info.storage != Storage::Shared || !info.ty.is_integer() || info.rows.is_some() {
        return None;
    }
    let (all, mut found): (_, Option<Distinct>) = (statements(&nest.body), None);
    for stmt in &all {
        let Effect::Assign(Place::Local(local), value) = &stmt.item.effect else { continue };
        let writers = all.iter().filter(|other| other.item.target() == Some(&Place::Local(*local)));
        let position = position_in(value, array).filter(|_| writers.count() == 1);
        let Some(new) = position.and_then(|at| run_of(nest, stmt, array, (*local, at))) else {
            continue;
        };
        let old = found.get_or_insert_with(|| Distinct { positions: Vec::new(), ..new.clone() });
        if (&old.start, &old.end, &old.when) == (&new.start, &new.end, &new.when) {
            old.positions.extend(new.positions);
        }
    }
    let mut written = all.iter().filter_map(|stmt| stmt.item.target());
    found.filter(|distinct| written.any(|place| subscript(nest, distinct, place).is_some()))
}

/// Where the value is read from `array`, if no cast can then make two values equal.
fn position_in(value: &Expr, array: ArrayId) -> Option<&Poly> {
    match &value.kind {
        ExprKind::Read(Place::Element(access)) if access.array == array => Some(&access.index),
        ExprKind::Cast(inner) if value.ty.is_integer() && value.ty.bytes() >= inner.ty.bytes() => {
            position_in(inner, array)
        }
        _ => None,
    }
}

/// The test reads just what the statement does, which the guard proves to be in bounds. So the
/// position must step by one with one loop, whose bounds no other loop changes.
fn run_of(
    nest: &Nest,
    stmt: &Located<Stmt>,
    array: ArrayId,
    (local, position): (LocalId, &Poly),
) -> Option<Distinct> {
    let source = &nest.stmts[stmt.item.id].loops;
    let is_unmoved = source.iter().map(|&id| Poly::from(id)).eq(stmt.item.origin.iter().cloned());
    let along = source.iter().copied().find(|&id| (position - &Poly::from(id)).is_invariant())?;
    let (own, others): (Vec<_>, Vec<_>) =
        stmt.item.domain.iter().cloned().partition(|bound| bound.mentions(along));
    let rest = |slope: i128| {
        let bound = own.iter().find(|bound| bound.slope(along) == Some(slope))?;
        Some(bound - &(Poly::from(along) * slope)).filter(Poly::is_invariant)
    };
    let offset = position - &Poly::from(along);
    let (start, end) = (&offset - &rest(1)?, &offset + &rest(-1)? + 1);
    let mut outer = source.iter().rev().filter(|&&id| id != along);
    let when = outer.try_fold(others, |left, &id| solver::project_exactly(&left, id))?;
    let is_plain = is_unmoved && own.len() == 2 && stmt.item.when.is_none();
    let positions = vec![(local, position.clone())];
    (is_plain && when.iter().all(Poly::is_invariant)).then_some(Distinct {
        array,
        start,
        end,
        when,
        positions,
    })
}

/// The position that a place's element stands for, if all accesses to its array have one.
pub fn subscript<'a>(source: &Nest, distinct: &'a Distinct, place: &Place) -> Option<&'a Poly> {
    let Place::Element(own) = place else { return None };
    // A subscript as `factor * local + rest`: equal values of it then mean equal locals.
    let parts = |subscript: &Poly| {
        distinct.positions.iter().find_map(|(local, position)| {
            let factor = subscript.slope(Sym::Local(*local)).filter(|&factor| factor != 0)?;
            let rest = subscript - &(Poly::from(Sym::Local(*local)) * factor);
            rest.is_invariant().then_some(((factor, rest), position))
        })
    };
    let all = statements(&source.body);
    let accesses = || all.iter().flat_map(|stmt| stmt.item.accesses());
    let is_shared_by_all = |dimension: usize, form: &(i128, Poly)| {
        accesses().filter(|other| other.array == own.array).all(|other| {
            other.subscripts.get(dimension).and_then(parts).is_some_and(|(other, _)| other == *form)
        })
    };
    let forms = own.subscripts.iter().map(parts).enumerate();
    let mut forms = forms.filter_map(|(dimension, parts)| Some((dimension, parts?)));
    let (_, (_, position)) =
        forms.find(|(dimension, (form, _))| is_shared_by_all(*dimension, form))?;
    Some(position)
}
