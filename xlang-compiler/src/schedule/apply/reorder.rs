//! Directives that change which loop is outside which: `order`, `interchange` and `tile`.

use super::names::Chains;
use super::{Applied, bounds, edit, reindex};
use crate::ir::{Loop, LoopForm, LoopId, Nest, Node};
use crate::schedule::LoopName;

/// Each loop that was distributed, with a piece that was split off it.
type Pieces = Vec<(LoopId, LoopId)>;

pub fn order(nest: &mut Nest, names: &[LoopName]) -> Applied {
    rearrange(nest, Chains::find(nest, names)?, |now, named| {
        let mut next = named.iter().copied();
        now.iter()
            .map(|&id| named.contains(&id).then(|| next.next()).flatten().unwrap_or(id))
            .collect()
    })
}

pub fn interchange(nest: &mut Nest, a: &LoopName, b: &LoopName) -> Applied {
    rearrange(nest, Chains::find(nest, [a, b])?, |now, _| {
        let mut new = now.to_vec();
        new.swap(0, now.len() - 1);
        new
    })
}

/// The loops over blocks gather where the outermost was; the loops within blocks keep their places.
pub fn tile(nest: &mut Nest, sizes: &[(LoopName, u32)]) -> Applied {
    let chains = Chains::find(nest, sizes.iter().map(|(name, _)| name))?;
    let mut done = Vec::new();
    for chain in chains.all(nest) {
        for (id, (name, size)) in chain.into_iter().zip(sizes) {
            if !done.contains(&id) {
                reindex::stripmine(nest, id, *size, name.within_tile())?;
                done.push(id);
            }
        }
    }
    rearrange(nest, chains, |now, named| {
        let (blocks, rest): (Vec<_>, Vec<_>) = now.iter().partition(|id| named.contains(id));
        [blocks, rest].concat()
    })
}

/// `arrange` gets the loops from a chain's outermost to its innermost, and those of them that are
/// named. It returns their new order.
fn rearrange(
    nest: &mut Nest,
    chains: Chains,
    arrange: impl Fn(&[LoopId], &[LoopId]) -> Vec<LoopId>,
) -> Applied {
    chains.for_each(nest, |nest, named| {
        let now = stretch(nest, named);
        let new = arrange(&now, named);
        Ok(if new == now { Pieces::new() } else { permute(nest, &now, &new) })
    })?;
    bounds::require_bounded(nest)
}

/// The loops from the outermost of `chain` to its innermost.
pub fn stretch(nest: &Nest, chain: &[LoopId]) -> Vec<LoopId> {
    let paths = chain.iter().map(|&id| edit::path(nest, id));
    let path = paths.max_by_key(Vec::len).unwrap_or_default();
    path.into_iter().skip_while(|id| !chain.contains(id)).collect()
}

/// Consecutive nodes, and the loops that are still to be put around them, innermost first.
struct Run {
    loops: Vec<LoopId>,
    nodes: Vec<Node>,
    /// It is the body of the innermost loop, around which the loops keep their ids.
    is_core: bool,
}

/// Takes apart the loops `now`, each of which is directly in the one before, and puts them around
/// the same nodes in the order `new`. Neighbours share a loop wherever both need it next.
fn permute(nest: &mut Nest, now: &[LoopId], new: &[LoopId]) -> Pieces {
    let mut builder = Builder { forms: Vec::new(), pieces: Pieces::new() };
    edit::replace(nest, now[0], |nest, outermost| {
        let mut runs = Vec::new();
        builder.take_apart(outermost, now, new, &mut runs);
        builder.put_together(nest, runs)
    });
    builder.pieces
}

struct Builder {
    /// The loops taken apart so far, outermost first.
    forms: Vec<(LoopId, LoopForm)>,
    pieces: Pieces,
}

impl Builder {
    fn take_apart(&mut self, whole: Loop, now: &[LoopId], new: &[LoopId], runs: &mut Vec<Run>) {
        self.forms.push((whole.id, whole.form));
        let (around, below) = now.split_at(self.forms.len());
        let loops: Vec<_> = new.iter().rev().copied().filter(|id| around.contains(id)).collect();
        if below.is_empty() {
            return runs.push(Run { loops, nodes: whole.body, is_core: true });
        }
        for node in whole.body {
            match node {
                Node::Loop(inner) if inner.id == below[0] => self.take_apart(inner, now, new, runs),
                node => runs.push(Run { loops: loops.clone(), nodes: vec![node], is_core: false }),
            }
        }
    }

    fn put_together(&mut self, nest: &mut Nest, runs: Vec<Run>) -> Vec<Node> {
        let mut nodes = Vec::new();
        let mut runs = runs.into_iter().peekable();
        while let Some(mut first) = runs.next() {
            let Some(whole) = first.loops.pop() else {
                nodes.append(&mut first.nodes);
                continue;
            };
            let mut sharing = vec![first];
            while let Some(mut next) = runs.next_if(|next| next.loops.last() == Some(&whole)) {
                next.loops.pop();
                sharing.push(next);
            }
            let mut id = whole;
            if !sharing.iter().any(|run| run.is_core) {
                id = edit::namesake(nest, whole);
                self.pieces.push((whole, id));
            }
            let form = self.forms.iter().find(|form| form.0 == whole).map(|form| form.1.clone());
            let body = self.put_together(nest, sharing);
            let part = Loop { id: whole, form: form.unwrap_or_default(), body };
            nodes.push(Node::Loop(edit::piece(part, id)));
        }
        nodes
    }
}
