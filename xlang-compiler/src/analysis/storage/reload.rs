//! Locals that are indices, but that the tree does not let stay in a register.
//!
//! A polynomial cannot read a buffer. So each user gets a local of its own, loaded just before it,
//! and the original becomes an ordinary value, which can be expanded.

use super::lifetime::Group;
use super::uses;
use crate::analysis::Violation;
use crate::analysis::dependence::Variable;
use crate::ir::{Effect, Expr, LocalId, LocalInfo, Nest, Node, Place, Stmt, statements};

pub fn reload_indices(nest: &mut Nest) -> Result<(), Violation> {
    let all = statements(&nest.body);
    let mut reloads = vec![Vec::new(); all.len()];
    for (variable, users) in uses(nest, &all) {
        let Variable::Local(local) = variable else { continue };
        let indexes = |&user: &usize| all[user].item.index_locals().contains(&local);
        if !users.iter().any(indexes) {
            continue;
        }
        let LocalInfo { name, depth, span, .. } = nest.locals[local].clone();
        for group in Group::all(nest, variable, depth, &users) {
            let is_spilt = !group.fits_register && !group.users.iter().all(indexes);
            for user in group.users.into_iter().filter(|user| is_spilt && indexes(user)) {
                let (stmt, loops) = (all[user].item, &all[user].loops);
                if stmt.domain.iter().any(|constraint| constraint.mentions(local)) {
                    return Err(Violation::EarlyBound { name, span });
                }
                // The lanes of an accumulation may share a cell only while that is plain to see.
                let accumulates_at_it = stmt.reduction().is_some()
                    && stmt
                        .accesses()
                        .last()
                        .is_some_and(|target| target.subscripts.iter().any(|s| s.mentions(local)));
                if accumulates_at_it && loops.iter().any(|around| around.form.vector.is_some()) {
                    return Err(Violation::Storage { name, span });
                }
                reloads[user].push(local);
            }
        }
    }
    if reloads.iter().any(|locals| !locals.is_empty()) {
        let body = std::mem::take(&mut nest.body);
        nest.body = insert(nest, body, &mut reloads.into_iter());
    }
    Ok(())
}

/// `reloads` has the locals to load for each statement, in the order of the text.
fn insert(
    nest: &mut Nest,
    nodes: Vec<Node>,
    reloads: &mut impl Iterator<Item = Vec<LocalId>>,
) -> Vec<Node> {
    let mut longer = Vec::new();
    for mut node in nodes {
        match &mut node {
            Node::Loop(inner) => {
                inner.body = insert(nest, std::mem::take(&mut inner.body), reloads)
            }
            Node::Stmt(stmt) => {
                for local in reloads.next().unwrap_or_default() {
                    let info = LocalInfo { depth: stmt.origin.len(), ..nest.locals[local].clone() };
                    let value = Expr::read(info.ty, Place::Local(local));
                    let own = nest.locals.push(info);
                    let effect = Effect::Assign(Place::Local(own), value);
                    longer.push(Node::Stmt(Stmt { when: None, effect, ..stmt.clone() }));
                    stmt.map_polys(&mut |poly| poly.substitute(local, &own.into()));
                }
            }
        }
        longer.push(node);
    }
    longer
}
