//! A schedule with every number chosen: what the planner makes, and what a variant is compiled from.

use crate::ir::{LoopId, Nest, Tail, Unroll};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Schedule(pub Vec<Directive>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LoopName {
    /// `j`, or `j.2`. A number stays with its loop through every directive; loops that a directive
    /// splits off take the next free numbers.
    Variable(String, Option<u32>),
    /// `'rows`, without the tick.
    Label(String),
}

impl LoopName {
    pub fn of(nest: &Nest, id: LoopId) -> LoopName {
        LoopName::Variable(nest.loops[id].name.clone(), nest.loop_number(id))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Directive {
    Unroll(LoopName, Unroll),
    Jam(LoopName, u32),
    /// The loop keeps its name and id and counts blocks; the new inner loop has the given name.
    Stripmine(LoopName, u32, String),
    Tile(Vec<(LoopName, u32)>),
    Interchange(LoopName, LoopName),
    /// The named loops take, in this order, the positions that they hold now. Where that distributes
    /// a loop, the piece around the innermost named loop keeps the id.
    Order(Vec<LoopName>),
    Reverse(LoopName),
    Skew {
        target: LoopName,
        outer: LoopName,
        factor: i64,
    },
    Shift(LoopName, i64),
    Peel(LoopName, i64),
    Fuse(LoopName, LoopName),
    Fission(LoopName),
    Coalesce(LoopName, LoopName),
    /// With no width, a vector fills a register with the widest data type under the loop.
    Vectorize {
        target: LoopName,
        width: Option<u32>,
        tail: Tail,
    },
    Pack {
        array: String,
        before: LoopName,
    },
    Prefetch {
        array: String,
        within: LoopName,
        distance: u32,
    },
}
