//! The shapes of arrays, and indices into them.

use super::*;

#[derive(Clone)]
pub struct Array {
    pub name: Name,
    pub ty: Ty,
    pub layout: Layout,
}

#[derive(Clone)]
pub enum Layout {
    /// The lengths of the dimensions but the first.
    Flat(Vec<Int>),
    /// An array of that many fields for each element.
    Records(usize),
    /// A `Vec` for each row.
    Rows,
}

impl Layout {
    pub fn random(rng: &mut Rng, depth: usize) -> Layout {
        let inner = pick(rng, &[0, 0, 1, 1, 1, 1, 2]).min(depth - 1);
        let mut width = || match rng.u8(..10) {
            0..4 => Int::Name("ld"),
            4..8 => Int::Name(pick(rng, &SIZES)),
            8 => offset(Int::Name(pick(rng, &SIZES)), 2),
            _ => Int::Number(pick(rng, &[2, 3, 8, 40])),
        };
        Layout::Flat((0..inner).map(|_| width()).collect())
    }
}

impl Generator<'_> {
    pub(super) fn counter(&mut self) -> Option<Counter> {
        (!self.counters.is_empty()).then(|| pick(self.rng, &self.counters))
    }

    pub(super) fn element(&mut self, among: std::ops::Range<usize>) -> Place {
        let Array { name, ty, layout } = pick(self.rng, &self.arrays[among]);
        let indices = match layout {
            Layout::Flat(widths) => {
                let mut coordinates = self.coordinates(&widths).into_iter();
                let first = coordinates.next().unwrap_or(Int::Number(0));
                vec![widths.into_iter().zip(coordinates).fold(first, |row, (width, column)| {
                    binary(IntOp::Add, binary(IntOp::Mul, row, width), column)
                })]
            }
            Layout::Records(fields) => {
                let counter = self.counters.iter().rfind(|counter| counter.is_field);
                let number = Int::Number(self.rng.usize(..fields));
                let field = counter.map_or(number, |counter| Int::Name(counter.name));
                vec![self.subscript(None), field]
            }
            Layout::Rows => self.coordinates(&[Int::Name("ld")]),
        };
        Place { name, ty, indices }
    }

    /// Outermost first.
    fn coordinates(&mut self, widths: &[Int]) -> Vec<Int> {
        let mut unused = self.counters.clone();
        let mut columns = Vec::new();
        for width in widths.iter().map(Some).rev().chain([None]) {
            // A column that fits its row is what users write; the innermost loop is the likeliest.
            let fits = |counter: &Counter| {
                counter.below.is_some_and(|size| width == Some(&Int::Name(size)))
            };
            let fitting = unused.iter().rposition(fits).filter(|_| self.chance(90));
            let at = (!unused.is_empty())
                .then(|| self.rng.usize(..unused.len()).max(self.rng.usize(..unused.len())));
            let counter = fitting.or(at).map(|at| unused.remove(at));
            columns.push(self.subscript(counter));
        }
        columns.reverse();
        columns
    }

    pub(super) fn subscript(&mut self, counter: Option<Counter>) -> Int {
        let Some(Counter { name, least, below, .. }) = counter.or_else(|| self.counter()) else {
            return Int::Number(0);
        };
        let (own, other) =
            (Int::Name(name), self.counter().map_or(Int::Name("d"), |c| Int::Name(c.name)));
        match self.roll(66) {
            0..8 if least > 0 => offset(own, -self.rng.isize(1..=least as isize)),
            8..12 => offset(own, pick(self.rng, &[1, 1, 1, 2, 5])),
            12..14 => binary(IntOp::Add, own, other),
            14 => binary(IntOp::Add, own, Int::Name("d")),
            15 => binary(IntOp::Sub, own, pick(self.rng, &[Int::Name("d"), Int::Number(1), other])),
            16 | 17 => offset(
                binary(IntOp::Mul, own, Int::Number(self.rng.usize(2..4))),
                self.rng.isize(0..2),
            ),
            18 | 19 => binary(IntOp::Sub, offset(Int::Name(below.unwrap_or("ld")), -1), own),
            20 => pick(self.rng, &[Int::Number(0), Int::Number(2), Int::Name("d")]),
            21 if self.idiomatic => Int::Gather(Box::new(own)),
            22 if self.chance(30) => {
                binary(IntOp::Mul, own, pick(self.rng, &[Int::Name("d"), other]))
            }
            23 if self.idiomatic => {
                let size = Int::Name(below.unwrap_or("ld"));
                match self.rng.u8(..5) {
                    0 => binary(IntOp::Rem, offset(own, 1), size),
                    1 => binary(IntOp::Min, offset(own, 1), offset(size, -1)),
                    2 => binary(IntOp::SaturatingSub, own, Int::Number(1)),
                    3 => binary(IntOp::Div, own, Int::Number(2)),
                    _ => binary(IntOp::Rem, own, Int::Number(3)),
                }
            }
            _ => own,
        }
    }
}
