//! Threads for a nest in which every loop carries a dependence.
//!
//! Two of its loops are tiled. If every dependence then leads down or to the right, the tiles on one
//! antidiagonal are independent, and the diagonals run one after another.

use crate::analysis::Legality;
use crate::ir::{Distribution, Loop, LoopId, Node, loops};
use crate::plan::choice::Draft;
use crate::schedule::Directive;

/// The sides of a tile of single iterations, and of one whose iterations hold loops.
const TILE: [u32; 2] = [32, 128];
const TILE_OF_LOOPS: [u32; 2] = [2, 16];
/// The steepest dependence to the left that a skew is tried for.
const MAX_SKEW: i64 = 3;
const MAX_PAIRS: usize = 3;

/// For each of the outermost pairs of nested loops, its wavefront, if it has a legal one.
pub fn wavefronts(source: &Draft, legality: &Legality) -> Vec<Draft> {
    let mut nested = loops(&source.tree.body);
    nested.sort_by_key(|found| found.loops.len());
    let pairs = nested.iter().filter_map(|inner| Some((inner.loops.last()?.id, inner.item)));
    let legal = |(outer, inner)| {
        let mut tried = (0..=MAX_SKEW).filter_map(|factor| wavefront(source, outer, inner, factor));
        tried.find(|draft| legality.check(&draft.tree).is_ok_and(|needs| needs.is_true()))
    };
    pairs.take(MAX_PAIRS).filter_map(legal).collect()
}

fn wavefront(source: &Draft, outer: LoopId, inner: &Loop, factor: i64) -> Option<Draft> {
    let mut draft = source.clone();
    let holds_loops = inner.body.iter().any(|node| matches!(node, Node::Loop(_)));
    let [rows, columns] = if holds_loops { TILE_OF_LOOPS } else { TILE };
    let skew = |draft: &Draft, factor| Directive::Skew {
        target: draft.name(inner.id),
        outer: draft.name(outer),
        factor,
    };
    if factor > 0 {
        draft.push(skew(&draft, factor))?;
    }
    draft
        .push(Directive::Tile(vec![(draft.name(outer), rows), (draft.name(inner.id), columns)]))?;
    draft.push(skew(&draft, 1))?;
    draft.push(Directive::Interchange(draft.name(outer), draft.name(inner.id)))?;
    draft.push(Directive::Parallel(draft.name(outer), Distribution::Block))?;
    Some(draft)
}
