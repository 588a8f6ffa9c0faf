//! Sums up each region of a tree: what its threads divide, and what each of them runs and owns.

use super::code::Layout;
use super::memory::depends_on_data;
use crate::analysis::{Divided, divided, sums};
use crate::ir::{
    Access, ArrayId, Distribution, Loop, LoopForm, LoopId, Nest, Node, ParamId, ParamInfo,
    ParamSource, Place, Poly, Sign, Stmt, Sym, loops, statements,
};
use crate::request::Fp;
use std::collections::{BTreeSet, HashMap};

/// The pieces in each thread's share, where work is even and where it is not. Under other loops of
/// the region, pieces cut every row short, so there are as few as will do.
const PIECES: [usize; 2] = [4, 8];
const PIECES_OF_ROWS: [usize; 2] = [1, 2];

pub struct Region {
    /// Its loops without their marks of threads, and with the divided counter in `first..end`.
    pub share: Vec<Node>,
    pub first: ParamId,
    pub end: ParamId,
    /// Stands for the divided counter. Its statements have only the bounds on that.
    pub shadow: Loop,
    pub block: u32,
    pub layout: Layout,
    /// An array of the caller's that it writes: the index at a counter of zero, and the stride.
    pub written: Option<(ArrayId, Poly, Poly)>,
    /// The statements whose targets threads keep in parts.
    pub sums: Vec<Stmt>,
    /// The scratch arrays of which each thread has a copy.
    pub private: Vec<ArrayId>,
    /// The arrays that one thread may write while another reads them.
    pub contended: Vec<ArrayId>,
}

/// The regions, each under the id of its first loop. The arrays from `packed` on are buffers of `pack`.
pub fn regions(nest: &mut Nest, packed: usize, fp: Fp) -> HashMap<LoopId, Region> {
    if !nest.has_parallel_loop() {
        return HashMap::new();
    }
    let mut members = Vec::new();
    gather(&mut nest.body, packed, &mut members);
    let describe = |nodes: Vec<Node>| {
        Some((loops(&nodes).first()?.item.id, Region::new(nest, nodes, packed, fp)?))
    };
    members.into_iter().filter_map(describe).collect()
}

/// Lists the loops of each region. The copies that are packed for all threads become regions too.
fn gather(nodes: &mut [Node], packed: usize, regions: &mut Vec<Vec<Node>>) {
    let mut previous = None;
    for at in 0..nodes.len() {
        let is_copy = |node: &Node| {
            let all = statements(std::slice::from_ref(node));
            all.iter().all(|stmt| target_array(stmt.item).is_some_and(|id| id.0 as usize >= packed))
        };
        let reader = nodes[at..].iter().find(|node| !is_copy(node)).map(std::slice::from_ref);
        let is_shared_copy =
            is_copy(&nodes[at]) && reader.is_some_and(|node| !divided(node).is_empty());
        let Node::Loop(target) = &mut nodes[at] else { continue };
        if is_shared_copy {
            target.form.parallel = Some(Distribution::Block);
        }
        let region = target.form.region;
        match regions.last_mut() {
            _ if !target.form.is_threaded() => gather(&mut target.body, packed, regions),
            Some(open) if region.is_some() && region == previous => open.push(nodes[at].clone()),
            _ => regions.push(vec![nodes[at].clone()]),
        }
        previous = region;
    }
}

fn target_array(stmt: &Stmt) -> Option<ArrayId> {
    if let Place::Element(access) = stmt.target()? { Some(access.array) } else { None }
}

impl Region {
    fn new(nest: &mut Nest, nodes: Vec<Node>, packed: usize, fp: Fp) -> Option<Region> {
        let divided = divided(&nodes);
        let leader = divided.first()?.by;
        let counter = nest.loops.push(nest.loops[leader.id].clone());
        let shade = |one: &Divided| {
            let domain =
                one.bounds.iter().map(|c| c.substitute(one.by.id, &counter.into())).collect();
            Node::Stmt(Stmt { domain, ..one.stmt.clone() })
        };
        let shadow = Loop {
            id: counter,
            form: LoopForm::default(),
            body: divided.iter().map(shade).collect(),
        };

        let targets: BTreeSet<_> =
            divided.iter().filter_map(|one| target_array(one.stmt)).collect();
        // A buffer that is filled here is a thread's own, unless filling it is all that happens here.
        let is_read =
            |id| divided.iter().any(|one| one.stmt.reads().iter().any(|place| is_in(place, id)));
        nest.per_thread
            .extend(targets.iter().filter(|&&id| id.0 as usize >= packed && is_read(id)));
        let (private, contended): (Vec<_>, Vec<_>) =
            targets.iter().partition(|id| nest.per_thread.contains(id));

        let mut sums = match &nodes[..] {
            [Node::Loop(only)] if only.id == leader.id => sums(nest, only),
            _ => Vec::new(),
        };
        sums.retain(|sum| sum.target().is_some_and(|place| fp.may_reorder(nest.type_of(place))));
        let is_uneven = divided.iter().any(is_uneven);
        let pieces = if is_outermost(&nodes, leader.id) { PIECES } else { PIECES_OF_ROWS };
        let widest = divided.iter().map(|one| one.by.form.block()).max()?;
        let (layout, block) = match leader.form.parallel? {
            Distribution::Block if is_uneven => (Layout::Uneven(pieces[1]), widest),
            Distribution::Block => (Layout::Even(pieces[0]), widest),
            Distribution::Cyclic => (Layout::Cyclic, widest),
            Distribution::BlockCyclic(size) => (Layout::Cyclic, size),
        };
        // Edges decide how reordered sums round, so there they must not depend on addresses.
        let may_align = layout != Layout::Cyclic && fp != Fp::Fast;
        let written = divided.iter().filter(|_| may_align).find_map(|one| along(one, &contended));
        let sums = sums.into_iter().cloned().collect();

        let [first, end] = ["first", "end"].map(|name| {
            nest.params.push(ParamInfo {
                name: name.into(),
                sign: Sign::Any,
                source: ParamSource::Given,
            })
        });
        let mut share = nodes;
        restrict(&mut share, first, end);
        Some(Region { share, first, end, shadow, block, layout, written, sums, private, contended })
    }
}

fn is_in(place: &Place, array: ArrayId) -> bool {
    matches!(place, Place::Element(access) if access.array == array)
}

fn is_outermost(nodes: &[Node], id: LoopId) -> bool {
    nodes.iter().any(|node| matches!(node, Node::Loop(target) if target.id == id))
}

/// Whether its work changes along the divided counter. A short last block does not count.
fn is_uneven(one: &Divided) -> bool {
    let is_tied = |constraint: &Poly| {
        let size = |sym: Sym| constraint.slope(sym).map_or(u128::MAX, i128::unsigned_abs);
        let own = size(one.by.id.into());
        own > 0 && one.varying.iter().any(|&sym| size(sym) >= own)
    };
    one.varying.iter().any(|sym| matches!(sym, Sym::Local(_)))
        || one.stmt.domain.iter().any(is_tied)
}

/// The statement's target as [`Region::written`] has it, if that moves evenly with the counter.
fn along(one: &Divided, shared: &[ArrayId]) -> Option<(ArrayId, Poly, Poly)> {
    let Place::Element(access @ Access { array, index, row: None, .. }) = one.stmt.target()? else {
        return None;
    };
    let stride =
        index.coefficient(one.by.id).filter(|stride| stride.is_invariant() && !stride.is_zero())?;
    let at_zero = index.map_symbols(&|sym| {
        (sym == one.by.id.into() || one.varying.contains(&sym)).then_some(Poly::ZERO)
    });
    (shared.contains(array) && !depends_on_data(access)).then_some((*array, at_zero, stride))
}

fn restrict(nodes: &mut [Node], first: ParamId, end: ParamId) {
    for node in nodes {
        let Node::Loop(target) = node else { continue };
        target.form.region = None;
        if target.form.parallel.take().is_none() {
            restrict(&mut target.body, first, end);
            continue;
        }
        let counter = Poly::from(target.id);
        let bounds = [&counter - Poly::from(first), Poly::from(end) - 1 - &counter];
        node.for_each_stmt_mut(&mut |stmt| stmt.domain.extend(bounds.clone()));
    }
}
