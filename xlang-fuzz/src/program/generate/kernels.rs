//! Families of nests that chance seldom makes, and that the planner has special moves for.

use super::*;

fn repeat(counter: Name, start: Int, end: Int, body: Vec<Item>) -> Item {
    Item::Loop(Range { counter, start, end, step: 1, reversed: false }, LoopIdiom::For, body)
}

fn combine(op: Op, left: Value, right: Value) -> Value {
    Value::Binary(op, Box::new([left, right]))
}

impl Generator<'_> {
    pub(super) fn kernel(&mut self) -> Item {
        match self.rng.u8(..7) {
            0..3 => self.stencil(),
            3 => self.substitution(),
            4 => self.convolution(),
            _ => self.scatter(),
        }
    }

    /// The element of `a`, `b`, `x` or `y` at coordinates in rows of `width`.
    fn at(&self, name: Name, width: Name, coordinates: impl IntoIterator<Item = Int>) -> Place {
        let join =
            |row, column| binary(IntOp::Add, binary(IntOp::Mul, row, Int::Name(width)), column);
        let ty = self.types[usize::from(["b", "y"].contains(&name))];
        Place { name, ty, indices: coordinates.into_iter().reduce(join).into_iter().collect() }
    }

    /// A few sweeps over the inside of a grid, mostly again and again.
    fn stencil(&mut self) -> Item {
        let axes = &[("i", "n"), ("j", "m")][..self.rng.usize(1..3)];
        let (reach, count) = (pick(self.rng, &[1, 1, 2]), self.rng.usize(1..4));
        let sweep = |number: usize| {
            let [target, other] = [["a", "b"], ["b", "a"]][number % 2];
            let source = if self.chance(70) { other } else { target };
            let terms = self.rng.usize(1..5);
            let neighbour = |_| {
                let mut near = |axis| offset(Int::Name(axis), self.rng.isize(-reach..=reach));
                let coordinates: Vec<_> = axes.iter().map(|&(axis, _)| near(axis)).collect();
                Value::Read(self.at(source, "m", coordinates))
            };
            let sum = (0..terms).map(neighbour).reduce(|a, b| combine(Op::Add, a, b));
            let centre = self.at(target, "m", axes.iter().map(|&(axis, _)| Int::Name(axis)));
            let update = Item::Assign(centre, self.update(), sum.unwrap_or(Value::Number(1)));
            axes.iter().rfold(update, |body, &(axis, size)| {
                repeat(
                    axis,
                    Int::Number(reach as usize),
                    offset(Int::Name(size), -reach),
                    vec![body],
                )
            })
        };
        let sweeps = (0..count).map(sweep).collect();
        if self.chance(75) {
            repeat("p", Int::Number(0), Int::Name("k"), sweeps)
        } else {
            Item::Block(sweeps)
        }
    }

    /// Each result is a sum over those before it.
    fn substitution(&mut self) -> Item {
        let [i, j] = ["i", "j"].map(Int::Name);
        let (result, earlier) = (self.at("a", "n", [i.clone()]), self.at("a", "n", [j.clone()]));
        let mut coordinates = [i.clone(), j];
        self.rng.shuffle(&mut coordinates);
        let width = pick(self.rng, &["n", "ld"]);
        let factor = Value::Read(self.at("x", width, coordinates));
        let given = Value::Read(self.at("y", width, [i.clone()]));
        let (total, mut body) =
            (if self.chance(50) { scalar("u", result.ty) } else { result.clone() }, Vec::new());
        if total.indices.is_empty() {
            body.push(Item::Let("u", total.ty, given.clone()));
        }
        let term = combine(Op::Mul, factor, Value::Read(earlier));
        let sum = Item::Assign(total.clone(), Update::With(Op::Sub), term);
        body.push(repeat("j", Int::Number(0), i, vec![sum]));
        if total.indices.is_empty() || self.chance(50) {
            body.push(Item::Assign(
                result,
                Update::Set,
                combine(Op::Mul, Value::Read(total), given),
            ));
        }
        repeat("i", Int::Number(self.rng.usize(..2)), Int::Name("n"), body)
    }

    /// Updates elements or rows at gathered indices.
    fn scatter(&mut self) -> Item {
        let axes = &[("i", "n"), ("j", "m")][..self.rng.usize(1..3)];
        let [target, source] = [0, pick(self.rng, &[0, 0, 1])].map(|lead| {
            let row = Int::Gather(Box::new(offset(Int::Name("i"), lead)));
            self.at("a", "m", [row, Int::Name("j")].into_iter().take(axes.len()))
        });
        let given = self.at("x", "m", axes.iter().map(|&(axis, _)| Int::Name(axis)));
        let value = combine(Op::Mul, Value::Read(source), Value::Read(given));
        axes.iter().rfold(Item::Assign(target, self.update(), value), |body, &(axis, size)| {
            repeat(axis, Int::Number(0), Int::Name(size), vec![body])
        })
    }

    fn convolution(&mut self) -> Item {
        let [i, j] = ["i", "j"].map(Int::Name);
        let later = if self.chance(70) {
            binary(IntOp::Add, i.clone(), j.clone())
        } else {
            binary(IntOp::Sub, binary(IntOp::Add, i.clone(), Int::Name("m")), j.clone())
        };
        let [x, y] = [("x", i), ("y", j)].map(|(name, at)| Value::Read(self.at(name, "n", [at])));
        let update =
            Item::Assign(self.at("a", "n", [later]), self.update(), combine(Op::Mul, x, y));
        let inner = repeat("j", Int::Number(0), Int::Name("m"), vec![update]);
        repeat("i", Int::Number(0), Int::Name("n"), vec![inner])
    }
}
