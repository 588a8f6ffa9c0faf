//! From the front end's nest to one that may be scheduled, and the guard that makes it safe.

use super::clauses::{self, Clause};
use super::dependence::Variable;
use super::extremes::Extremes;
use super::facts::Facts;
use super::obligations::Obligations;
use super::{Condition, inspector, privatize, solver, subscripts};
use crate::ir::{
    Effect, LoopId, Nest, Node, Place, Poly, Stmt, StmtId, StmtInfo, Table, retain_statements,
    statements,
};
use proc_macro2::Span;

/// The most statements that a nest may have, requirements included.
const MAX_STATEMENTS: usize = 2000;
/// The most places in the text that may use one variable that the nest writes. Each pair is tested.
const MAX_USES: usize = 1024;

pub struct Prepared {
    /// The nest without its requirements, with subscripts recovered and temporaries found.
    pub nest: Nest,
    /// Where this holds, every access is in bounds, every requirement on parameters is met, the
    /// subscripts are right, and no term of a domain reaches 2^50.
    pub guard: Condition,
    /// What only the data can tell. It runs after the guard and writes nothing of the caller's. If
    /// each of its `RequireData`s is true, the guard's promises extend to what depends on data.
    pub inspector: Option<Nest>,
}

/// Proves what can be proved of a nest, and derives the tests for the rest.
///
/// # Errors
/// If no test before the nest runs can show that it is safe.
pub fn prepare(mut nest: Nest) -> syn::Result<Prepared> {
    number_statements(&mut nest);
    let span = nest.loops.iter().next().map_or_else(Span::call_site, |(_, info)| info.span);
    require_small(&nest).map_err(|message| syn::Error::new(span, message))?;
    inspector::check_index_locals(&mut nest)?;
    rebase_loops(&mut nest.body);

    let mut extremes = Extremes::new(&nest);
    let mut clauses = Obligations::discharge(&mut nest, &mut extremes)?;
    number_statements(&mut nest);
    let layouts = subscripts::recover(&mut nest, &mut extremes);
    let Extremes { params, facts, .. } = extremes;
    nest.params = params;

    let inspector = inspector::extract(&mut nest)?;
    remove_dead_assignments(&mut nest.body);
    privatize::find_temporaries(&mut nest, &facts);

    let busy = busy(&nest, &facts);
    let (single, several): (Vec<_>, Vec<_>) = layouts.into_iter().partition(|l| l.len() == 1);
    clauses.extend(single.into_iter().flatten().flatten());
    let test = |clauses: &Vec<Clause>| clauses::condition(clauses, &busy, &facts);
    let choices = several.iter().map(|layouts| Condition::any(layouts.iter().map(test)));
    let guard = Condition::all([test(&clauses)].into_iter().chain(choices));
    if guard == Condition::FALSE {
        let message = "an index or a subtraction in this nest goes out of range for every input";
        return Err(syn::Error::new(span, message));
    }
    Ok(Prepared { nest, guard, inspector })
}

fn require_small(nest: &Nest) -> Result<(), String> {
    if nest.stmts.len() > MAX_STATEMENTS {
        return Err(format!(
            "the nest passes the limit of {MAX_STATEMENTS} assignments and checks"
        ));
    }
    let all = statements(&nest.body);
    let mut uses: Vec<_> = all.iter().flat_map(|stmt| Variable::all_in(stmt.item)).collect();
    uses.sort_unstable();
    let is_written =
        |variable| all.iter().any(|stmt| stmt.item.target().map(Variable::of) == Some(variable));
    match uses.chunk_by(PartialEq::eq).find(|same| same.len() > MAX_USES && is_written(same[0])) {
        Some(same) => {
            Err(format!("`{}` passes the limit of {MAX_USES} uses in one nest", same[0].name(nest)))
        }
        None => Ok(()),
    }
}

/// Makes the tree as it stands the source: ids follow the text, and each origin is the identity.
fn number_statements(nest: &mut Nest) {
    type Stmts = Table<StmtId, StmtInfo>;
    fn number(nodes: &mut [Node], loops: &mut Vec<LoopId>, old: &Stmts, new: &mut Stmts) {
        for node in nodes {
            match node {
                Node::Loop(inner) => {
                    loops.push(inner.id);
                    number(&mut inner.body, loops, old, new);
                    loops.pop();
                }
                Node::Stmt(stmt) => {
                    stmt.origin = loops.iter().map(|&id| id.into()).collect();
                    stmt.id = new.push(StmtInfo { loops: loops.clone(), span: old[stmt.id].span });
                }
            }
        }
    }
    let old = std::mem::take(&mut nest.stmts);
    number(&mut nest.body, &mut Vec::new(), &old, &mut nest.stmts);
}

/// Counts `for j in i * w..i * w + w` from zero, so that the product moves into the indices, where
/// it reads as a row.
fn rebase_loops(nodes: &mut [Node]) {
    for node in nodes {
        let Node::Loop(inner) = node else { continue };
        let (id, under) = (inner.id, statements(&inner.body));
        let start = under.first().and_then(|first| {
            let deeper = |bound: &Poly| first.loops.iter().any(|l| bound.mentions(l.id));
            let shared = |bound: &Poly| under.iter().all(|stmt| stmt.item.domain.contains(bound));
            let is_product = |(factors, _): &(Vec<_>, _)| {
                factors.len() > 1 && !Poly::term(factors.clone(), 1).is_invariant()
            };
            let mut bounds = first.item.domain.iter().filter(|bound| bound.slope(id) == Some(1));
            let bound =
                bounds.find(|b| b.terms().iter().any(is_product) && !deeper(b) && shared(b));
            bound.map(|bound| Poly::from(id) - bound)
        });
        if let Some(start) = start {
            inner.body.iter_mut().for_each(|node| node.substitute(id, &(Poly::from(id) + &start)));
        }
        rebase_loops(&mut inner.body);
    }
}

/// Removes assignments to locals that only requirements read.
fn remove_dead_assignments(nodes: &mut Vec<Node>) {
    let observed = |stmt: &Stmt| match &stmt.effect {
        Effect::Assign(Place::Local(_), _) => stmt.calls(),
        _ => true,
    };
    let live = inspector::slice(nodes, observed);
    retain_statements(nodes, &mut |stmt| live.contains(&stmt.id));
}

/// Constraints on the parameters that hold unless the nest's loops do nothing.
fn busy(nest: &Nest, facts: &Facts) -> Vec<Poly> {
    let mut domains: Vec<&[Poly]> = Vec::new();
    let all = statements(&nest.body);
    let mut common: Option<Vec<Poly>> = None;
    for stmt in all.iter().filter(|stmt| !stmt.loops.is_empty()) {
        let domain = &stmt.item.domain[..];
        if domains.contains(&domain) {
            continue;
        }
        domains.push(domain);
        let common = common.get_or_insert_with(|| {
            let loops = stmt.loops.iter().rev();
            let mut shadow = loops.fold(domain.to_vec(), |d, l| solver::eliminate(&d, l.id));
            shadow.retain(Poly::is_invariant);
            shadow
        });
        common.retain(|constraint| facts.proves(domain, constraint));
    }
    common.unwrap_or_default()
}
