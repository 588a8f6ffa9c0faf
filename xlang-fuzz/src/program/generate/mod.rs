//! Making programs. The odds favour nests that stay in bounds and have dependences worth testing.

mod indices;
mod iterators;
mod kernels;
mod loops;
mod statements;
mod values;

use super::*;
use fastrand::Rng;
use indices::{Array, Layout};

const SIZES: [Name; 3] = ["n", "m", "k"];
const TYPES: [Ty; 16] = {
    use Ty::*;
    [F32, F32, F32, F64, F64, F64, F64, I32, I32, I64, U8, I16, U32, I8, U16, U64]
};
/// Positions in [`Generator::arrays`].
const WRITTEN: std::ops::Range<usize> = 0..2;
const READ: std::ops::Range<usize> = 2..4;

impl Program {
    pub fn random(rng: &mut Rng) -> Program {
        let numbers = if rng.u8(..6) == 0 { Numbers::Whole } else { Numbers::Any };
        let choices: &[Ty] = match numbers {
            Numbers::Any => &TYPES,
            Numbers::Whole => &[Ty::F32, Ty::F64],
        };
        let first = pick(rng, choices);
        let types = [first, if rng.u8(..4) == 0 { pick(rng, choices) } else { first }];
        let depth = pick(rng, &[1, 2, 2, 2, 3, 3, 3]);
        let arrays = [("a", 0), ("b", 1), ("x", 0), ("y", 1)].map(|(name, ty)| Array {
            name,
            ty: types[ty],
            layout: Layout::random(rng, depth),
        });
        let mut generator = Generator {
            budget: rng.i32(1..5),
            idiomatic: rng.bool(),
            tame: rng.u8(..3) == 0,
            rng,
            types,
            numbers,
            depth,
            arrays,
            counters: Vec::new(),
            locals: Vec::new(),
        };
        let rows = pick(generator.rng, &[0, 2]);
        for (slot, name, layout) in [
            (rows, "rows", Layout::Rows),
            (1, "rgb", Layout::Records(3)),
            (3, "pairs", Layout::Records(2)),
        ] {
            if generator.idiom(25) {
                generator.arrays[slot] = Array { name, layout, ty: generator.arrays[slot].ty };
            }
        }
        let is_kernel = numbers == Numbers::Any && generator.chance(12);
        let mut body = vec![if is_kernel { generator.kernel() } else { generator.nest() }];
        if generator.chance(25) {
            body.push(generator.nest());
        }
        if generator.idiom(8) {
            body.push(generator.in_loop(|this, range| Item::Collect(range, first, this.value(2))));
        }
        Program { types, numbers, body }
    }
}

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

fn binary(op: IntOp, left: Int, right: Int) -> Int {
    match (op, &left, &right) {
        (IntOp::Add | IntOp::Sub, _, Int::Number(0)) | (IntOp::Mul, _, Int::Number(1)) => left,
        _ => Int::Binary(op, Box::new([left, right])),
    }
}

fn offset(base: Int, by: isize) -> Int {
    binary(if by < 0 { IntOp::Sub } else { IntOp::Add }, base, Int::Number(by.unsigned_abs()))
}

fn scalar(name: Name, ty: Ty) -> Place {
    Place { name, ty, indices: Vec::new() }
}

#[derive(Clone)]
struct Counter {
    name: Name,
    /// The least value that it takes, and a size that it stays below.
    least: usize,
    below: Option<Name>,
    /// Whether it stays below three.
    is_field: bool,
}

struct Generator<'a> {
    rng: &'a mut Rng,
    types: [Ty; 2],
    numbers: Numbers,
    /// Whether it uses more than `for` loops over flat slices.
    idiomatic: bool,
    /// Whether it is mostly a textbook's kernel, which the planner tiles and packs.
    tame: bool,
    depth: usize,
    /// How many more statements are wanted.
    budget: i32,
    arrays: [Array; 4],
    counters: Vec<Counter>,
    locals: Vec<Place>,
}

impl Generator<'_> {
    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn idiom(&mut self, percent: u8) -> bool {
        self.idiomatic && self.chance(percent)
    }

    fn oddity(&mut self, percent: u8) -> bool {
        self.roll(100) < percent
    }

    /// A number below `sides`. Tables of odds end with their plainest choice.
    fn roll(&mut self, sides: u8) -> u8 {
        if self.tame && self.chance(80) { sides - 1 } else { self.rng.u8(..sides) }
    }
}
