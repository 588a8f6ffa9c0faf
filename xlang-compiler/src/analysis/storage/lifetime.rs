//! How long the instances of a variable live in a tree.

use crate::analysis::dependence::Variable;
use crate::analysis::pairs::{Instances, Pairs, Parameters, distance};
use crate::ir::{Located, LoopId, Nest, Poly, Stmt, Sym, statements};

/// Users of a variable that share instances with one another, and with no other user. There are
/// several groups where a loop around the declaration has been cut into pieces.
pub struct Group {
    /// Their positions in the text.
    pub users: Vec<usize>,
    /// The outer loops that no instance outlives an iteration of, outermost first.
    pub scope: Vec<LoopId>,
    /// Whether the innermost loop around all users has one instance in each iteration.
    pub fits_register: bool,
}

impl Group {
    pub fn all(nest: &Nest, variable: Variable, depth: usize, users: &[usize]) -> Vec<Group> {
        let (all, parameters) = (statements(&nest.body), Parameters::default());
        if Group::is_plainly_register(nest, &all, variable, users) {
            let scope = common_loops(&all, users);
            return vec![Group { users: users.to_vec(), scope, fits_register: true }];
        }
        let instances = |&user: &usize| (user, Instances::new(nest, &all[user], &parameters));
        let mut rest: Vec<_> = users.iter().map(instances).collect();
        let is_cut =
            rest.iter().any(|(a, x)| rest.iter().any(|(b, y)| a != b && x.stmt.id == y.stmt.id));
        let mut groups = Vec::new();
        while !rest.is_empty() {
            let (mut members, mut next) = (vec![rest.remove(0)], 0);
            while next < members.len() {
                let shares = |(_, other): &mut (usize, Instances)| {
                    !is_cut || sharing(&members[next].1, other, depth).exist()
                };
                let joining: Vec<_> = rest.extract_if(.., shares).collect();
                members.extend(joining);
                next += 1;
            }
            members.sort_by_key(|&(user, _)| user);
            let (users, members): (Vec<_>, Vec<_>) = members.into_iter().unzip();
            let mut scope = common_loops(&all, &users);
            let within = depth_of_scope(&members, depth, scope.len());
            let fits_register = within == scope.len()
                && (0..depth).all(|level| is_fixed(members.iter().map(|m| m.stmt), level, &scope));
            scope.truncate(within);
            groups.push(Group { users, scope, fits_register });
        }
        groups
    }

    /// The usual case, which needs no solver: the common loops are the declaration's, reordered.
    pub fn is_plainly_register(
        nest: &Nest,
        all: &[Located<Stmt>],
        variable: Variable,
        users: &[usize],
    ) -> bool {
        let (depth, scope) = (variable.depth(nest), common_loops(all, users));
        let origin = &all[users[0]].item.origin;
        let stmts = || users.iter().map(|&user| all[user].item);
        let is_entry = |&id: &LoopId| {
            origin
                .iter()
                .take(depth)
                .any(|entry| matches!(entry.terms(), [(m, _)] if m[..] == [id.into()]))
        };
        (0..depth).all(|level| is_fixed(stmts(), level, &scope)) && scope.iter().all(is_entry)
    }
}

pub fn common_loops(all: &[Located<Stmt>], users: &[usize]) -> Vec<LoopId> {
    let (first, last) = (&all[users[0]], &all[users[users.len() - 1]]);
    let common = first.loops.iter().zip(&last.loops).take_while(|(a, b)| a.id == b.id);
    common.map(|(around, _)| around.id).collect()
}

/// Whether the counters of `scope` give all the statements one value of an entry of their origins.
pub fn is_fixed<'a>(
    mut stmts: impl Iterator<Item = &'a Stmt>,
    level: usize,
    scope: &[LoopId],
) -> bool {
    let Some(first) = stmts.next() else { return true };
    let entry = first.origin.get(level);
    entry.is_none_or(|entry| follows_from(first, entry, scope))
        && stmts.all(|stmt| {
            let same_hidden = |q: &crate::ir::Quotient| {
                !entry.is_some_and(|entry| entry.mentions(q.counter)) || stmt.quotients.contains(q)
            };
            stmt.origin.get(level) == entry && first.quotients.iter().all(same_hidden)
        })
}

fn follows_from(stmt: &Stmt, poly: &Poly, scope: &[LoopId]) -> bool {
    poly.symbols().all(|sym| match sym {
        Sym::Param(_) => true,
        Sym::Local(_) => false,
        Sym::Loop(id) => {
            let mut hidden = stmt.quotients.iter().filter(|quotient| quotient.counter == id);
            scope.contains(&id) || hidden.any(|q| follows_from(stmt, &q.dividend, scope))
        }
    })
}

/// The pairs that mean one instance of a variable.
fn sharing<'a>(a: &'a Instances, b: &'a Instances, depth: usize) -> Pairs<'a> {
    let mut pairs = Pairs::all(a, b, &[]);
    pairs.share_origin(depth);
    pairs
}

/// Of the first `common` loops, how many hold all uses of an instance in one iteration.
fn depth_of_scope(members: &[Instances], depth: usize, mut common: usize) -> usize {
    for (at, a) in members.iter().enumerate() {
        for b in &members[at..] {
            let mut pairs = sharing(a, b, depth);
            for level in 0..common {
                let (mut before, mut after) = (pairs.clone(), pairs.clone());
                before.at_most(&distance(level), -1);
                after.at_least(&distance(level), 1);
                if before.exist() || after.exist() {
                    common = level;
                    break;
                }
                pairs.equate(&distance(level));
            }
        }
    }
    common
}
