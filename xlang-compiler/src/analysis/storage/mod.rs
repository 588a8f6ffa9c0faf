//! Giving the nest's own variables a place, once the order of its loops is settled.
//!
//! A variable has one instance for each iteration of the source loops around its declaration. If
//! the tree still finishes with one before it starts the next, a register will do. Otherwise the
//! variable is expanded into a buffer, with a cell for each instance that is alive at one time.

mod expand;
mod lifetime;
mod reload;
mod temporary;

use super::dependence::Variable;
use super::{Violation, solver};
use crate::ir::{
    LocalId, Located, Nest, Place, Poly, Stmt, Storage, Sym, retain_statements, statements,
};
pub(super) use lifetime::Group;
pub(super) use temporary::mixed_users;

/// Rewrites a source nest, or a tree that has passed the legality check, so that each local may be
/// one register for each jammed copy and lane, declared in the innermost loop around all its uses.
/// The other locals, and all scratch arrays, become `Scratch { depth: 0 }` arrays. Where the `len`
/// of one is not positive, it is not used. The loops that fill tables join the tree.
///
/// # Panics
/// If the tree is one that the check refuses for its storage.
pub fn assign_storage(nest: Nest) -> Nest {
    assign(nest)
        .expect("the legality check refuses trees whose storage cannot be assigned")
        .fill_memos()
}

/// Whether storage can be assigned, and each loop's bounds are known when it starts.
pub(super) fn check(nest: &Nest) -> Result<(), Violation> {
    if nest.temporaries.is_empty() && own_variables(nest).is_empty() {
        return Ok(());
    }
    let all = statements(&nest.body);
    let in_register = |(variable, users): (Variable, Vec<usize>)| {
        matches!(variable, Variable::Local(_))
            && Group::is_plainly_register(nest, &all, variable, &users)
    };
    let uses = uses(nest, &all);
    if !nest.temporaries.is_empty() || !uses.into_iter().all(in_register) {
        let assigned = assign(nest.clone())?;
        return check_bounds(&assigned, &statements(&assigned.body));
    }
    check_bounds(nest, &all)
}

fn assign(mut nest: Nest) -> Result<Nest, Violation> {
    for temporary in std::mem::take(&mut nest.temporaries) {
        temporary::privatize(&mut nest, &temporary)?;
    }
    reload::reload_indices(&mut nest)?;
    let mut dead = Vec::new();
    for (variable, users) in uses(&nest, &statements(&nest.body)) {
        let depth = variable.depth(&nest);
        let groups = Group::all(&nest, variable, depth, &users);
        for (number, group) in groups.iter().enumerate() {
            match variable {
                Variable::Local(local) if is_never_assigned(&nest, local, group) => {
                    dead.extend(&group.users);
                }
                Variable::Local(local) if group.fits_register && number > 0 => {
                    rename(&mut nest, local, group);
                }
                Variable::Local(_) if group.fits_register => {}
                _ => expand::expand(&mut nest, variable, depth, group)?,
            }
        }
    }
    let mut positions = 0..;
    retain_statements(&mut nest.body, &mut |_| {
        positions.next().is_some_and(|at: usize| !dead.contains(&at))
    });
    for array in nest.arrays.values_mut() {
        if let Storage::Scratch { depth: depth @ 1.. } = &mut array.storage {
            (*depth, array.len) = (0, Poly::ZERO);
        }
    }
    Ok(nest)
}

/// An index is assigned wherever it is used, so users that no assignment reaches never run. They are
/// what is left of an empty piece of a loop.
fn is_never_assigned(nest: &Nest, local: LocalId, group: &Group) -> bool {
    let all = statements(&nest.body);
    let mut users = group.users.iter().map(|&user| all[user].item);
    users.all(|user| user.index_locals().contains(&local))
}

/// The locals, and the scratch arrays of which there is more than one instance.
fn own_variables(nest: &Nest) -> Vec<Variable> {
    let arrays =
        nest.arrays.iter().filter(|(_, a)| matches!(a.storage, Storage::Scratch { depth: 1.. }));
    nest.locals
        .ids()
        .map(Variable::Local)
        .chain(arrays.map(|(id, _)| Variable::Array(id)))
        .collect()
}

/// Each of the nest's own variables that is used, with the positions of its users in the text.
fn uses(nest: &Nest, all: &[Located<Stmt>]) -> Vec<(Variable, Vec<usize>)> {
    let mut uses: Vec<_> = own_variables(nest).into_iter().map(|v| (v, Vec::new())).collect();
    for (position, stmt) in all.iter().enumerate() {
        let used = Variable::all_in(stmt.item);
        for (_, users) in uses.iter_mut().filter(|(variable, _)| used.contains(variable)) {
            users.push(position);
        }
    }
    uses.retain(|(_, users)| !users.is_empty());
    uses
}

/// Changes the statements at the given positions in the text.
fn change_users(nest: &mut Nest, users: &[usize], mut change: impl FnMut(&mut Stmt)) {
    let mut position = 0;
    for node in &mut nest.body {
        node.for_each_stmt_mut(&mut |stmt| {
            if users.contains(&position) {
                change(stmt);
            }
            position += 1;
        });
    }
}

/// Gives a group a local of its own.
fn rename(nest: &mut Nest, old: LocalId, group: &Group) {
    let new = nest.locals.push(nest.locals[old].clone());
    change_users(nest, &group.users, |stmt| {
        stmt.map_polys(&mut |poly| poly.substitute(old, &new.into()));
        stmt.for_each_place_mut(&mut |place| {
            if *place == Place::Local(old) {
                *place = Place::Local(new);
            }
        });
    });
}

/// Refuses a loop that, but for a local that is assigned under it, has no bound on some side.
fn check_bounds(nest: &Nest, all: &[Located<Stmt>]) -> Result<(), Violation> {
    for stmt in all {
        let symbols = stmt.item.domain.iter().flat_map(|constraint| constraint.symbols());
        let locals =
            symbols.filter_map(|sym| if let Sym::Local(id) = sym { Some(id) } else { None });
        let mut domain = stmt.item.domain.clone();
        let locals: Vec<_> = locals.collect();
        for around in stmt.loops.iter().rev().filter(|_| !locals.is_empty()) {
            let under = statements(&around.body);
            let is_late =
                |id: &&LocalId| under.iter().any(|s| s.item.target() == Some(&Place::Local(**id)));
            for &local in locals.iter().filter(is_late) {
                domain = solver::eliminate(&domain, local);
                let faces = |sign| {
                    domain.iter().any(|c| c.slope(around.id).is_some_and(|s| s.signum() == sign))
                };
                if !(faces(1) && faces(-1)) {
                    let info = &nest.locals[local];
                    return Err(Violation::EarlyBound { name: info.name.clone(), span: info.span });
                }
            }
            domain = solver::eliminate(&domain, around.id);
        }
    }
    Ok(())
}
