//! The model's opinion of a tree at known sizes, for tools that search further than the planner.

use super::candidates::Candidate;
use super::number::{Number, Sizes};
use super::specimen::Specimen;
use crate::ir::{Located, Loop, Nest, Poly, Sym, loops};
use crate::schedule::widest_type;
use crate::target::Isa;

struct Actual<'a>(&'a [i64], Isa);

impl Sizes for Actual<'_> {
    fn size(&self, poly: &Poly) -> Number {
        let value = |sym| if let Sym::Param(id) = sym { self.0[id.0 as usize].into() } else { 0 };
        Number::Known(poly.evaluate(&value).max(1) as f32)
    }

    fn cache(&self, level: usize) -> Number {
        Specimen::middling(self.1).cache(level)
    }
}

/// The cycles of one run of a scheduled tree, given the value of each of its parameters.
pub fn expected_cycles(tree: &Nest, parameters: &[i64]) -> f32 {
    let width = |at: &Located<Loop>| at.item.form.lanes() * widest_type(&at.item.body).bytes();
    let widest = loops(&tree.body).iter().map(width).max().unwrap_or(0);
    let isa = if widest > Isa::Avx2.machine().vector_bytes { Isa::Avx512 } else { Isa::Avx2 };
    Candidate::given(tree, Vec::new(), isa).cycles(&Actual(parameters, isa)).value()
}
