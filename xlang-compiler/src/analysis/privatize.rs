//! Finding temporaries: variables that each iteration of a loop writes before it reads them.
//!
//! The nest's own variables simply move into that loop. An array of the caller's is recorded as a
//! [`Temporary`], and gets copies only under a schedule that needs them.

use super::dependence::Variable;
use super::facts::Facts;
use super::solver;
use crate::ir::{
    Access, Loop, LoopId, Nest, Node, Place, Poly, Stmt, Storage, Sym, Temporary, statements,
};

pub fn find_temporaries(nest: &mut Nest, facts: &Facts) {
    let body = std::mem::take(&mut nest.body);
    let targets = statements(&body).into_iter().filter_map(|stmt| stmt.item.target());
    let mut written: Vec<_> = targets.map(Variable::of).collect();
    written.sort_unstable();
    written.dedup();
    for variable in written {
        let mut found = Vec::new();
        Search { nest, facts, variable }.descend(&body, 1, &mut found);
        let everywhere =
            matches!(&found[..], [(_, only)] if only.len() == users(&body, variable).len());
        match variable {
            Variable::Array(array) if nest.arrays[array].storage == Storage::Mutable => {
                for (depth, users) in found {
                    let loops = &nest.stmts[users[0].id].loops;
                    if let Some(last) = last_iteration(users[0], loops, depth) {
                        let users = users.iter().map(|stmt| stmt.id).collect();
                        nest.temporaries.push(Temporary { array, users, depth, last });
                    }
                }
            }
            Variable::Array(array) if everywhere => {
                nest.arrays[array].storage = Storage::Scratch { depth: found[0].0 };
            }
            Variable::Local(local) if everywhere => nest.locals[local].depth = found[0].0,
            _ => {}
        }
    }
    nest.body = body;
}

fn users(nodes: &[Node], variable: Variable) -> Vec<&Stmt> {
    let all = statements(nodes).into_iter().map(|stmt| stmt.item);
    all.filter(|stmt| variable.is_used_by(stmt)).collect()
}

struct Search<'a> {
    nest: &'a Nest,
    facts: &'a Facts,
    variable: Variable,
}

impl Search<'_> {
    /// Finds the deepest loops to which the variable is private, with their depth and its users.
    fn descend<'n>(
        &self,
        nodes: &'n [Node],
        depth: usize,
        found: &mut Vec<(usize, Vec<&'n Stmt>)>,
    ) {
        for node in nodes {
            let Node::Loop(Loop { body, .. }) = node else { continue };
            let users = users(body, self.variable);
            if users.is_empty() {
                continue;
            }
            let mut deeper = Vec::new();
            self.descend(body, depth + 1, &mut deeper);
            let covered: usize = deeper.iter().map(|(_, users)| users.len()).sum();
            let is_new = depth > self.variable.depth(self.nest);
            if covered < users.len() && is_new && self.is_filled_first(&users, depth) {
                found.push((depth, users));
            } else {
                found.extend(deeper);
            }
        }
    }

    /// Whether, within an iteration of the first `depth` loops, the first user writes each cell
    /// before any other use of it, and every iteration means the same cells.
    fn is_filled_first(&self, users: &[&Stmt], depth: usize) -> bool {
        let filler = users[0];
        let reads_itself = filler.reads().into_iter().any(|p| Variable::of(p) == self.variable);
        let loops = &self.nest.stmts[filler.id].loops;
        let cell = match filler.target() {
            Some(place) if Variable::of(place) == self.variable => subscripts(place),
            _ => return false,
        };
        let is_rows = matches!(filler.target(), Some(Place::Element(Access { row: Some(_), .. })));
        if reads_itself || is_rows || filler.when.is_some() || !filler.index_locals().is_empty() {
            return false;
        }
        let Some(axes) = axes(cell, &loops[depth..]) else { return false };
        users[1..].iter().all(|user| {
            let places = user.reads().into_iter().chain(user.target());
            let mut places = places.filter(|place| Variable::of(place) == self.variable);
            places.all(|place| self.was_filled(filler, cell, &axes, user, subscripts(place)))
        })
    }

    fn was_filled(
        &self,
        filler: &Stmt,
        cell: &[Poly],
        axes: &[Option<LoopId>],
        user: &Stmt,
        used: &[Poly],
    ) -> bool {
        let holds = |claim: &Poly| self.facts.proves(&user.domain, claim);
        // The filler's counters, in the iteration that writes the cell which `user` means.
        let mut counters = Vec::new();
        for ((axis, filled), used) in axes.iter().zip(cell).zip(used) {
            match axis {
                Some(id) => counters.push((*id, used - filled + Poly::from(*id))),
                None if filled == used => {}
                None => return false,
            }
        }
        let value =
            |sym| counters.iter().find(|(id, _)| sym == Sym::Loop(*id)).map(|c| c.1.clone());
        let shared = |id: &LoopId| self.nest.stmts[user.id].loops.contains(id);
        filler.domain.iter().all(|constraint| holds(&constraint.map_symbols(&value)))
            && counters.iter().all(|(id, then)| !shared(id) || holds(&(Poly::from(*id) - then)))
    }
}

fn subscripts(place: &Place) -> &[Poly] {
    match place {
        Place::Element(access) => &access.subscripts,
        Place::Local(_) => &[],
    }
}

/// For each subscript, the one of `loops` that runs along it, or none if it is fixed. Every loop
/// must run along one.
fn axes(cell: &[Poly], loops: &[LoopId]) -> Option<Vec<Option<LoopId>>> {
    let axis = |subscript: &Poly| {
        let along = loops.iter().find(|&&id| (subscript - Poly::from(id)).is_invariant());
        (along.is_some() || subscript.is_invariant()).then_some(along.copied())
    };
    let axes: Vec<_> = cell.iter().map(axis).collect::<Option<_>>()?;
    let once = |id: &LoopId| axes.iter().filter(|axis| **axis == Some(*id)).count() == 1;
    loops.iter().all(once).then_some(axes)
}

/// Constraints that pick, of the iterations of the first `depth` loops in which the filler runs,
/// the last. It must fill the same cells in each.
fn last_iteration(filler: &Stmt, loops: &[LoopId], depth: usize) -> Option<Vec<Poly>> {
    let (outer, inner) = loops.split_at(depth);
    let mentions =
        |constraint: &Poly, ids: &[LoopId]| ids.iter().any(|&id| constraint.mentions(id));
    if filler.domain.iter().any(|c| mentions(c, outer) && mentions(c, inner)) {
        return None;
    }
    let mut domain = filler.domain.clone();
    domain.retain(|constraint| !mentions(constraint, inner));
    let mut last = Vec::new();
    for &id in outer.iter().rev() {
        domain = solver::prune(&domain, &[]);
        let slopes: Vec<_> = domain.iter().map(|c| c.slope(id)).collect::<Option<_>>()?;
        let uppers: Vec<_> = domain.iter().zip(&slopes).filter(|(_, slope)| **slope < 0).collect();
        // With steps of one from below, the shadow on the outer loops has no false points.
        let ([(upper, slope)], true) = (&uppers[..], slopes.iter().all(|&s| s <= 1)) else {
            return None;
        };
        last.push(-(*upper + **slope) - 1);
        domain = solver::eliminate(&domain, id);
    }
    Some(last)
}
