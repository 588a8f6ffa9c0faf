//! Directives that make several loops of one, or one of several: `peel`, `split`, `fission` and `fuse`.

use super::bounds::{Side, edge};
use super::names::Chains;
use super::{Applied, edit, misfit, names};
use crate::analysis::solver;
use crate::ir::{ArrayId, LocalId, Loop, LoopForm, LoopId, Nest, Node, Place, Poly, statements};
use crate::schedule::LoopName;

/// A loop that ends at the nearer of two bounds is cut once for each, so the pieces stay convex.
pub fn peel(nest: &mut Nest, id: LoopId, count: i64) -> Applied {
    if count == 0 {
        return Ok(());
    }
    let side = if count < 0 { Side::Upper } else { Side::Lower };
    for bound in edge(edit::get(nest, id), side) {
        let slope = bound.slope(id).unwrap_or(0);
        let stays = bound - slope * i128::from(count);
        edit::replace(nest, id, |nest, mut rest| {
            let mut peeled = Loop { id, form: LoopForm::default(), body: rest.body.clone() };
            restrict(&mut peeled.body, &(-&stays - 1));
            restrict(&mut rest.body, &stays);
            let mut nodes = vec![Node::Loop(peeled)];
            nest.renumber_loops(&mut nodes);
            nodes.insert(usize::from(side == Side::Lower), Node::Loop(rest));
            nodes
        });
        edit::require_small(&nest.body)?;
    }
    Ok(())
}

/// The first piece keeps the loop's id, and both keep its marks.
pub fn split(nest: &mut Nest, target: &LoopName, outer: &LoopName, factor: i64) -> Applied {
    Chains::find(nest, [target, outer])?.for_each(nest, |nest, chain| {
        if !edit::path(nest, chain[0]).contains(&chain[1]) {
            misfit!("a loop is split by one around it, but `{outer}` is inside `{target}`");
        }
        let reached = Poly::from(chain[0]) - Poly::from(chain[1]) * i128::from(factor);
        edit::replace(nest, chain[0], |nest, mut first| {
            let mut nodes = vec![Node::Loop(first.clone())];
            restrict(&mut nodes, &reached);
            restrict(&mut first.body, &(-&reached - 1));
            nest.renumber_loops(&mut nodes);
            nodes.insert(0, Node::Loop(first));
            nodes
        });
        edit::require_small(&nest.body).map(|()| Vec::new())
    })
}

pub fn restrict(nodes: &mut [Node], constraint: &Poly) {
    edit::for_each_stmt(nodes, |stmt| solver::insert(&mut stmt.domain, constraint.clone()));
}

/// Gives each child a loop of its own. An only child that is a loop is split first.
pub fn fission(nest: &mut Nest, id: LoopId) {
    if let [Node::Loop(only)] = &edit::get(nest, id).body[..] {
        fission(nest, only.id);
    }
    distribute(nest, id, |body| (body.into_iter().map(|child| vec![child]).collect(), 0));
}

/// Makes a loop of each group that `divide` makes of the body. It also says which keeps the id.
pub fn distribute(
    nest: &mut Nest,
    id: LoopId,
    divide: impl FnOnce(Vec<Node>) -> (Vec<Vec<Node>>, usize),
) -> Vec<(LoopId, LoopId)> {
    let mut pieces = Vec::new();
    edit::replace(nest, id, |nest, whole| {
        let (groups, keeper) = divide(whole.body);
        let groups = groups.into_iter().enumerate().filter(|(_, body)| !body.is_empty());
        let parts = groups.map(|(index, body)| {
            let new = if index == keeper { id } else { edit::namesake(nest, id) };
            pieces.push((id, new));
            Node::Loop(edit::piece(Loop { id, form: whole.form.clone(), body }, new))
        });
        parts.collect()
    });
    pieces
}

/// Joins to each loop `a` the loops `b` that stand beside it.
pub fn fuse(nest: &mut Nest, a: &LoopName, b: &LoopName) -> Applied {
    let (hosts, guests) = (names::resolve(nest, a)?, names::resolve(nest, b)?);
    let joined_before = nest.joined.len();
    for &host in &hosts {
        for &guest in &guests {
            let (to_host, to_guest) = (edit::path(nest, host), edit::path(nest, guest));
            if let ([above_host @ .., _], [above_guest @ .., _]) = (&to_host[..], &to_guest[..])
                && above_host == above_guest
                && host != guest
            {
                join(nest, host, guest)?;
            }
        }
    }
    if nest.joined.len() > joined_before {
        return Ok(());
    }
    let (to_host, to_guest) =
        (edit::path(nest, hosts[0]), edit::path(nest, guests[guests.len() - 1]));
    match to_host.iter().zip(&to_guest).find(|(x, y)| x != y) {
        Some((&x, &y)) => misfit!(
            "`{a}` and `{b}` do not stand side by side in one body\n\
             help: `{}` and `{}` do; fuse from the outside in",
            LoopName::of(nest, x),
            LoopName::of(nest, y)
        ),
        None if to_host == to_guest => misfit!("`{a}` and `{b}` are the same loop"),
        None => misfit!(
            "one of `{a}` and `{b}` is inside the other\nhelp: `coalesce` joins nested loops"
        ),
    }
}

fn join(nest: &mut Nest, host: LoopId, guest: LoopId) -> Applied {
    let (host_form, guest_form) = (&edit::get(nest, host).form, &edit::get(nest, guest).form);
    let plain = LoopForm::default();
    if *host_form != plain && *guest_form != plain && host_form != guest_form {
        let (host, guest) = (LoopName::of(nest, host), LoopName::of(nest, guest));
        misfit!(
            "`{host}` and `{guest}` are unrolled, vectorised or threaded differently; fuse them first"
        );
    }
    let form = if *host_form == plain { guest_form } else { host_form }.clone();
    let mut guest_body = edit::hollow(edit::get_mut(nest, guest)).body;
    edit::substitute(&mut guest_body, guest, &host.into());
    let host_body = edit::hollow(edit::get_mut(nest, host)).body;

    let guest_at = edit::siblings(nest, guest).1;
    let (nodes, host_at) = edit::siblings(nest, host);
    let (mut body, mut second) =
        if host_at < guest_at { (host_body, guest_body) } else { (guest_body, host_body) };
    let (first_at, second_at) = (host_at.min(guest_at), host_at.max(guest_at));
    // What stands between goes before the joined loop, unless it needs the first loop to have run.
    let at =
        if interfere(&body, &nodes[first_at + 1..second_at]) { first_at } else { second_at - 1 };
    body.append(&mut second);
    nodes.remove(second_at);
    nodes.remove(first_at);
    nodes.insert(at, Node::Loop(Loop { id: host, form, body }));
    nest.joined.push((guest, host));
    Ok(())
}

#[derive(PartialEq)]
enum Variable {
    Array(ArrayId),
    Local(LocalId),
}

/// Whether one side writes a variable that the other uses.
fn interfere(left: &[Node], right: &[Node]) -> bool {
    let variable = |place: &Place| match place {
        Place::Element(access) => Variable::Array(access.array),
        Place::Local(local) => Variable::Local(*local),
    };
    let clobbers = |writers: &[Node], users: &[Node]| {
        let targets = statements(writers).into_iter().filter_map(|stmt| stmt.item.target());
        let written: Vec<_> = targets.map(variable).collect();
        let users = statements(users).into_iter().map(|stmt| stmt.item);
        let mut used = users.flat_map(|stmt| stmt.reads().into_iter().chain(stmt.target()));
        used.any(|place| written.contains(&variable(place)))
    };
    clobbers(left, right) || clobbers(right, left)
}
