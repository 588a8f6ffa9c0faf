//! Expressions and conditions.

use super::*;

impl Generator<'_> {
    pub(super) fn update(&mut self) -> Update {
        use Op::*;
        match (self.rng.u8(..10), self.numbers) {
            (0..4, _) => Update::Set,
            (4..8, _) => Update::With(Add),
            (_, Numbers::Whole) => Update::With(pick(self.rng, &[Sub, Min, Max])),
            _ => {
                let ops = [Sub, Mul, Min, Max, Xor, And, Or, WrappingAdd, SaturatingAdd];
                Update::With(pick(self.rng, &ops))
            }
        }
    }

    pub(super) fn test(&mut self) -> Test {
        let left = self.subscript(None);
        let right = match self.rng.u8(..3) {
            0 => self.subscript(None),
            1 => Int::Name(pick(self.rng, &["n", "m", "d"])),
            _ => Int::Number(self.rng.usize(..4)),
        };
        match self.rng.u8(..10) {
            0..2 => Test::Less(left, right),
            2..4 => Test::Less(right, left),
            4 => Test::Equal(left, right),
            5 => Test::Unequal(left, right),
            6 if self.idiom(70) => {
                let join = pick(self.rng, &[Test::Both, Test::Either]);
                join(Box::new([self.test(), self.test()]))
            }
            _ => {
                let operator = pick(self.rng, &[">", ">", "<", "<=", ">=", "==", "!="]);
                let ty = pick(self.rng, &self.types);
                Test::Data(ty, Value::Read(self.source()), operator, self.value(0))
            }
        }
    }

    fn source(&mut self) -> Place {
        match (self.roll(20), self.numbers) {
            (_, Numbers::Whole) => self.element(READ),
            (0..4, _) if !self.locals.is_empty() => pick(self.rng, &self.locals),
            (4..6, _) => scalar(pick(self.rng, &["r", "s"]), self.types[0]),
            (6..11, _) => self.element(WRITTEN),
            _ => self.element(READ),
        }
    }

    pub(super) fn value(&mut self, height: u8) -> Value {
        use Op::*;
        let any = self.numbers == Numbers::Any;
        match self.rng.u8(if height == 0 { 0..12 } else { 0..32 }) {
            0 => Value::Number(self.rng.u8(..4)),
            1 if any => Value::Int(self.subscript(None)),
            1..12 => Value::Read(self.source()),
            12 | 16 if any => {
                use Function::*;
                let function =
                    pick(self.rng, &[Flip, Shrink, Negate, Round, Clamp, Mix, Square, Sine]);
                Value::Unary(function, Box::new(self.value(height - 1)))
            }
            13 => Value::Select(Box::new(self.test()), Box::new([self.value(0), self.value(0)])),
            14 | 15 if any && self.idiomatic && self.counters.len() < 3 => {
                self.in_loop(|this, range| {
                    Value::Fold(
                        range,
                        pick(this.rng, &[Add, Add, Max]),
                        Box::new(this.value(height - 1)),
                    )
                })
            }
            17 | 18 if any && self.idiomatic => {
                let count = binary(IntOp::Mul, self.subscript(None), Int::Number(37));
                let inner = if self.chance(20) { Value::Int(count) } else { self.value(height) };
                Value::Converted(pick(self.rng, &TYPES), Box::new(inner))
            }
            19 if self.idiom(30) => Value::Flag(Box::new(self.test())),
            20..24 if any && self.idiomatic => {
                let ops =
                    [SaturatingAdd, SaturatingSub, WrappingSub, Rem, And, Or, Shl, Shr, AbsDiff];
                let op = pick(self.rng, &ops);
                Value::Binary(op, Box::new([self.value(height - 1), self.value(height - 1)]))
            }
            _ => {
                let ops = [Add, Add, Add, Sub, Mul, Mul, Mul, Min, Max, Div, Xor, WrappingMul];
                let op = pick(self.rng, if any { &ops } else { &ops[..9] });
                Value::Binary(op, Box::new([self.value(height - 1), self.value(height - 1)]))
            }
        }
    }
}
