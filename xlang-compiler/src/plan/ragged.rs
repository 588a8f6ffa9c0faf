//! Loops whose inner loops run between bounds that are read from data, as over the rows of a sparse
//! matrix. Lanes cannot run along such a loop, and jammed copies would each walk the others' ranges.

use super::band::direct;
use crate::ir::{Loop, Place, Stmt};

/// The position in a band from which no loop changes the bounds of one inside it through data.
pub fn first_regular(path: &[&Loop]) -> usize {
    let Some(innermost) = path.last().and_then(|innermost| direct(innermost).next()) else {
        return 0;
    };
    let mut first = 0;
    for (depth, around) in path.iter().enumerate() {
        let sets_a_bound = |stmt: &&Stmt| {
            let Some(&Place::Local(id)) = stmt.target() else { return false };
            let mut bounds = innermost.domain.iter().filter(|constraint| constraint.mentions(id));
            bounds.any(|bound| path[depth + 1..].iter().any(|inner| bound.mentions(inner.id)))
        };
        for stmt in direct(around).filter(sets_a_bound) {
            let is_direct = stmt.index_locals().is_empty()
                && stmt.reads().iter().all(|place| matches!(place, Place::Element(_)));
            let moves_with = |outer: &&Loop| {
                let mut indices =
                    stmt.accesses().flat_map(|access| access.row.iter().chain([&access.index]));
                !is_direct || indices.any(|index| index.mentions(outer.id))
            };
            first = first.max(path[..=depth].iter().rposition(moves_with).map_or(0, |at| at + 1));
        }
    }
    first
}
