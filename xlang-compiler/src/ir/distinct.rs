//! A run of an array whose values a variant has tested to be all different.

use super::{ArrayId, LocalId, Poly};

#[derive(Clone, Debug)]
pub struct Distinct {
    pub array: ArrayId,
    /// The run is `start..end`. Both mention parameters alone.
    pub start: Poly,
    pub end: Poly,
    /// Constraints on the parameters. Unless all hold, the nest reads none of it.
    pub when: Vec<Poly>,
    /// The locals that hold one of the values, each with its position in terms of the source's loops.
    pub positions: Vec<(LocalId, Poly)>,
}
