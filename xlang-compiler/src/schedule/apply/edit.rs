//! Small edits of the tree, from which the directives are built.
//!
//! Every id given here is that of a loop in the tree: `names` resolves to no other.

use super::{Applied, misfit};
use crate::ir::{
    ArrayId, Loop, LoopId, LoopInfo, Nest, Node, Place, Poly, Stmt, find_loop, find_loop_mut,
    statements,
};

/// The most statements that directives may copy a nest up to.
const MAX_STATEMENTS: usize = 256;

/// The most loops that they may put around a statement.
const MAX_DEPTH: usize = 16;

const IN_TREE: &str = "names resolve to loops of the tree";

pub fn get(nest: &Nest, id: LoopId) -> &Loop {
    find_loop(&nest.body, id).expect(IN_TREE)
}

pub fn get_mut(nest: &mut Nest, id: LoopId) -> &mut Loop {
    find_loop_mut(&mut nest.body, id).expect(IN_TREE)
}

/// The loops from the root down to this one, which is last.
pub fn path(nest: &Nest, id: LoopId) -> Vec<LoopId> {
    fn descend(nodes: &[Node], id: LoopId, path: &mut Vec<LoopId>) -> bool {
        for node in nodes {
            if let Node::Loop(inner) = node {
                path.push(inner.id);
                if inner.id == id || descend(&inner.body, id, path) {
                    return true;
                }
                path.pop();
            }
        }
        false
    }
    let mut path = Vec::new();
    descend(&nest.body, id, &mut path);
    path
}

/// Where the loop stands among `nodes`.
pub fn position(nodes: &[Node], id: LoopId) -> Option<usize> {
    nodes.iter().position(|node| matches!(node, Node::Loop(inner) if inner.id == id))
}

/// The list that holds the loop, and its place there.
pub fn siblings(nest: &mut Nest, id: LoopId) -> (&mut Vec<Node>, usize) {
    let nodes = match path(nest, id)[..] {
        [.., parent, _] => &mut get_mut(nest, parent).body,
        _ => &mut nest.body,
    };
    let at = position(nodes, id).expect(IN_TREE);
    (nodes, at)
}

/// Moves the contents out of a loop, and leaves an empty one of the same id.
pub fn hollow(target: &mut Loop) -> Loop {
    let (form, body) = (std::mem::take(&mut target.form), std::mem::take(&mut target.body));
    Loop { id: target.id, form, body }
}

/// Replaces a loop by the nodes that `change` makes of it.
pub fn replace(nest: &mut Nest, id: LoopId, change: impl FnOnce(&mut Nest, Loop) -> Vec<Node>) {
    let old = hollow(get_mut(nest, id));
    let new = change(nest, old);
    let (nodes, at) = siblings(nest, id);
    nodes.splice(at..=at, new);
}

pub fn for_each_stmt(nodes: &mut [Node], mut change: impl FnMut(&mut Stmt)) {
    nodes.iter_mut().for_each(|node| node.for_each_stmt_mut(&mut change));
}

pub fn substitute(nodes: &mut [Node], counter: LoopId, value: &Poly) {
    nodes.iter_mut().for_each(|node| node.substitute(counter, value));
}

/// Refuses numbers that have grown beyond what the compiler computes with.
pub fn require_moderate(nodes: &mut [Node]) -> Applied {
    let mut moderate = true;
    for_each_stmt(nodes, |stmt| {
        stmt.map_polys(&mut |poly| {
            moderate &= poly.is_moderate();
            poly.clone()
        });
    });
    if !moderate {
        misfit!("a coefficient of an index grows past the limit of 2^48");
    }
    Ok(())
}

pub fn require_small(nodes: &[Node]) -> Applied {
    let all = statements(nodes);
    if all.len() > MAX_STATEMENTS {
        misfit!("the nest grows past the limit of {MAX_STATEMENTS} statements");
    }
    if all.iter().any(|stmt| stmt.loops.len() > MAX_DEPTH) {
        misfit!("the nest grows past the limit of {MAX_DEPTH} loops around a statement");
    }
    Ok(())
}

/// An id for a loop that is made out of `source`.
pub fn new_loop(nest: &mut Nest, source: LoopId, name: String) -> LoopId {
    nest.loops.push(LoopInfo { name, label: None, span: nest.loops[source].span })
}

/// An id with the name of `source` and the next free number.
pub fn namesake(nest: &mut Nest, source: LoopId) -> LoopId {
    new_loop(nest, source, nest.loops[source].name.clone())
}

/// A loop over part of the work of another, under the new `id`.
pub fn piece(mut part: Loop, id: LoopId) -> Loop {
    if id != part.id {
        substitute(&mut part.body, part.id, &id.into());
        part.id = id;
    }
    let Loop { form, body, .. } = &mut part;
    form.packs.retain(|&array| reads(body, array));
    form.prefetches.retain(|prefetch| reads(body, prefetch.array) || writes(body, prefetch.array));
    part
}

fn is_in(place: &Place, array: ArrayId) -> bool {
    matches!(place, Place::Element(access) if access.array == array)
}

pub fn reads(nodes: &[Node], array: ArrayId) -> bool {
    statements(nodes).iter().flat_map(|stmt| stmt.item.reads()).any(|place| is_in(place, array))
}

pub fn writes(nodes: &[Node], array: ArrayId) -> bool {
    statements(nodes).iter().filter_map(|stmt| stmt.item.target()).any(|place| is_in(place, array))
}
