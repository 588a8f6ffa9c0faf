//! The model's opinion of a tree at known sizes, for tools that search further than the planner.

use super::candidates::Candidate;
use super::number::{Number, Sizes};
use super::specimen::Specimen;
use crate::ir::{Nest, Poly, Sym};

struct Actual<'a>(&'a [i64]);

impl Sizes for Actual<'_> {
    fn size(&self, poly: &Poly) -> Number {
        let value = |sym| if let Sym::Param(id) = sym { self.0[id.0 as usize].into() } else { 0 };
        Number::Known(poly.evaluate(&value).max(1) as f32)
    }

    fn cache(&self, level: usize) -> Number {
        Specimen::MIDDLING.cache(level)
    }
}

/// The cycles of one run of a scheduled tree, given the value of each of its parameters.
pub fn expected_cycles(tree: &Nest, parameters: &[i64]) -> f32 {
    Candidate::given(tree, Vec::new()).cycles(&Actual(parameters)).value()
}
