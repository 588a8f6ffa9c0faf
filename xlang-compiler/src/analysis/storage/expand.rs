//! Expansion: a buffer with a cell, or a row, for each instance that is alive at one time.

use super::change_users;
use super::lifetime::{Group, is_fixed};
use crate::analysis::dependence::Variable;
use crate::analysis::{Violation, solver};
use crate::ir::{
    Access, ArrayInfo, Located, LoopId, Nest, Place, Poly, Stmt, Storage, Sym, statements,
};

/// Stands for the value whose range is sought. No tree has this loop.
const VALUE: LoopId = LoopId(u32::MAX);

/// One dimension of a buffer.
struct Axis {
    /// The entry of the origin that runs along it, or none for an array's own index.
    level: Option<usize>,
    /// The least value in an iteration of the scope.
    start: Poly,
    extent: Poly,
}

pub fn expand(
    nest: &mut Nest,
    variable: Variable,
    depth: usize,
    group: &Group,
) -> Result<(), Violation> {
    let all = statements(&nest.body);
    let mut flat: Vec<_> = group.users.iter().map(|&user| all[user].item.clone()).collect();
    while (1..depth).any(|level| flatten(&mut flat, level)) {}
    let located = |(item, &user): (_, &usize)| Located { item, loops: all[user].loops.clone() };
    let users: Vec<_> = flat.iter().zip(&group.users).map(located).collect();
    let (name, span) = (variable.name(nest).to_owned(), nest.stmts[users[0].item.id].span);
    let Some(axes) = axes(nest, variable, depth, &group.scope, &users) else {
        return Err(Violation::Storage { name, span });
    };
    let ty = match variable {
        Variable::Local(local) => nest.locals[local].ty,
        Variable::Array(array) => nest.arrays[array].ty,
    };
    let mut reusing =
        users[0].loops[..group.scope.len()].iter().take_while(|l| l.form.block() == 1);
    let is_per_thread = reusing.any(|around| around.form.is_threaded());
    let len = axes.iter().fold(Poly::constant(1), |len, axis| len * &axis.extent);
    let storage = Storage::Scratch { depth: 0 };
    let buffer = nest.arrays.push(ArrayInfo { name: name.clone(), ty, storage, len, rows: None });
    nest.per_thread.extend(is_per_thread.then_some(buffer));
    let mut computable = true;
    let mut flat = flat.into_iter();
    change_users(nest, &group.users, |stmt| {
        let Some(Stmt { origin, quotients: hidden, .. }) = flat.next() else { return };
        stmt.for_each_place_mut(&mut |place| {
            if Variable::of(place) != variable {
                return;
            }
            let mut access =
                Access { subscripts: Vec::new(), ..Access::new(buffer, None, Poly::ZERO, span) };
            for axis in &axes {
                let (value, subscripts) = match (axis.level, &*place) {
                    (Some(level), _) => (&origin[level] - &axis.start, None),
                    (None, Place::Element(own)) => {
                        (&own.index - &axis.start, Some(own.subscripts.clone()))
                    }
                    (None, Place::Local(_)) => continue,
                };
                access.index = &access.index * &axis.extent + &value;
                access.subscripts.extend(subscripts.unwrap_or_else(|| vec![value]));
            }
            computable &= !hidden.iter().any(|quotient| access.index.mentions(quotient.counter));
            *place = Place::Element(access);
        });
    });
    if computable { Ok(()) } else { Err(Violation::Storage { name, span }) }
}

/// Where coalescing has made the entries of every origin at `level` and before it the remainder and
/// the quotient of one number, puts that number in their place. It tells the same instances apart.
fn flatten(stmts: &mut [Stmt], level: usize) -> bool {
    let Some(outer) =
        (0..level).rfind(|&at| stmts[0].origin.get(at).is_some_and(|entry| !entry.is_zero()))
    else {
        return false;
    };
    // The dividend, and what the entries have in common for all the statements.
    let joined = |stmt: &Stmt| {
        stmt.quotients.iter().find_map(|quotient| {
            let [_, remainder] = quotient.constraints();
            let starts = [
                stmt.origin.get(outer)? - Poly::from(quotient.counter),
                stmt.origin.get(level)? - remainder,
            ];
            let form = (quotient.divisor.clone(), starts);
            form.1.iter().all(Poly::is_invariant).then(|| (quotient.dividend.clone(), form))
        })
    };
    let joined: Option<Vec<_>> = stmts.iter().map(joined).collect();
    let Some(joined) = joined.filter(|all| all.iter().all(|(_, form)| *form == all[0].1)) else {
        return false;
    };
    for (stmt, (dividend, _)) in stmts.iter_mut().zip(joined) {
        (stmt.origin[outer], stmt.origin[level]) = (dividend, Poly::ZERO);
    }
    true
}

/// The buffer's dimensions, slowest first.
fn axes(
    nest: &Nest,
    variable: Variable,
    depth: usize,
    scope: &[LoopId],
    users: &[Located<Stmt>],
) -> Option<Vec<Axis>> {
    if let Variable::Local(local) = variable
        && users.iter().any(|user| user.item.index_locals().contains(&local))
    {
        return None;
    }
    // Iterations that run interleaved cannot share cells.
    let one_by_one = users[0].loops.iter().take_while(|around| around.form.block() == 1).count();
    let scope = &scope[..scope.len().min(one_by_one)];
    let mut axes = Vec::new();
    for level in 0..depth {
        if !is_fixed(users.iter().map(|user| user.item), level, scope) {
            let values = users.iter().map(|user| Some((user, user.item.origin.get(level)?)));
            let values: Vec<_> = values.collect::<Option<_>>()?;
            let (start, extent) = range(&values, scope)?;
            axes.push((speed(&values), Axis { level: Some(level), start, extent }));
        }
    }
    if let Variable::Array(array) = variable {
        let mut values = Vec::new();
        for user in users {
            let own = user.item.accesses().filter(|access| access.array == array);
            values.extend(own.map(|access| (user, &access.index)));
        }
        let whole = || (Poly::ZERO, nest.arrays[array].len.clone());
        let (start, extent) = range(&values, &[]).unwrap_or_else(whole);
        axes.push((speed(&values), Axis { level: None, start, extent }));
    }
    axes.sort_by_key(|(speed, _)| *speed);
    Some(axes.into_iter().map(|(_, axis)| axis).collect())
}

/// What changes with the lanes is fastest, and then what changes with the deepest loop.
fn speed(values: &[(&Located<Stmt>, &Poly)]) -> Option<(bool, usize)> {
    let speeds = values.iter().flat_map(|(user, value)| {
        let loops = user.loops.iter().enumerate().filter(|(_, around)| value.mentions(around.id));
        loops.map(|(depth, around)| (around.form.vector.is_some(), depth))
    });
    speeds.max()
}

/// A least value in terms of `scope`, and a count in terms of parameters, that cover every use.
fn range(values: &[(&Located<Stmt>, &Poly)], scope: &[LoopId]) -> Option<(Poly, Poly)> {
    let mut common: Option<Vec<Poly>> = None;
    for (user, value) in values {
        let own = bounds(user, value, scope);
        let loosest = |bound: &Poly| {
            let slack = own.iter().filter_map(|other| other.distance_from(bound)).min()?;
            Some(bound + slack.max(0))
        };
        common =
            Some(common.map_or_else(|| own.clone(), |c| c.iter().filter_map(loosest).collect()));
    }
    let (common, value) = (common?, Poly::from(VALUE));
    let mut ranges = Vec::new();
    for lower in common.iter().filter(|bound| bound.slope(VALUE) == Some(1)) {
        for upper in &common {
            // With a step above one this is too many, but never too few.
            let Some(step @ ..0) = upper.slope(VALUE) else { continue };
            let extent = upper + lower * -step + 1;
            if extent.is_invariant() {
                ranges.push((&value - lower, extent));
            }
        }
    }
    ranges.into_iter().min_by_key(|(start, extent)| {
        (extent.terms().len(), extent.as_constant(), start.terms().len())
    })
}

/// Bounds on [`VALUE`] where a statement runs: in terms of `scope`, and in parameters alone.
fn bounds(user: &Located<Stmt>, value: &Poly, scope: &[LoopId]) -> Vec<Poly> {
    let gap = Poly::from(VALUE) - value;
    let mut system = [user.item.constraints(), vec![-&gap, gap]].concat();
    let mut found = Vec::new();
    let hidden = user.item.quotients.iter().map(|quotient| Sym::Loop(quotient.counter));
    let locals = user.item.index_locals().into_iter().map(Sym::Local);
    let inner = user.loops[scope.len()..].iter().rev().map(|around| Sym::Loop(around.id));
    let stages: [Vec<_>; 2] = [
        hidden.chain(inner).chain(locals).collect(),
        scope.iter().rev().map(|&id| id.into()).collect(),
    ];
    for stage in stages {
        system = stage.into_iter().fold(system, |system, sym| solver::eliminate(&system, sym));
        found.extend(system.iter().filter(|bound| bound.mentions(VALUE)).cloned());
    }
    found
}
