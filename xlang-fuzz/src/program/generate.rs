//! Making programs. The odds favour nests that stay in bounds and have dependences worth testing.

use super::*;
use fastrand::Rng;

const SIZES: [Name; 3] = ["n", "m", "k"];
const COUNTERS: [Name; 5] = ["i", "j", "p", "q", "l"];
const LOCALS: [Name; 4] = ["u", "v", "w", "z"];

impl Program {
    pub fn random(rng: &mut Rng) -> Program {
        use Ty::*;
        let numbers = if rng.u8(..6) == 0 { Numbers::Whole } else { Numbers::Any };
        let choices: &[Ty] = match numbers {
            Numbers::Any => &[F32, F32, F64, F64, F64, I32, I32, I64, U8, I16, U32],
            Numbers::Whole => &[F32, F64],
        };
        let first = pick(rng, choices);
        let types = [first, if rng.u8(..4) == 0 { pick(rng, choices) } else { first }];
        let depth = pick(rng, &[1, 2, 2, 2, 3, 3]);
        let mut layout = || Layout::random(rng, depth);
        let arrays =
            vec![("a", 0, layout()), ("b", 1, layout()), ("x", 0, layout()), ("y", 1, layout())];
        let mut generator = Generator {
            budget: rng.i32(1..5),
            // Half of all programs use plain `for` loops alone.
            idiomatic: rng.bool(),
            rng,
            types,
            numbers,
            depth,
            arrays,
            counters: Vec::new(),
            locals: Vec::new(),
        };
        let mut body = vec![generator.nest()];
        if generator.chance(25) {
            body.push(generator.nest());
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

/// The lengths of an array's dimensions but the first.
#[derive(Clone)]
struct Layout(Vec<Int>);

impl Layout {
    fn random(rng: &mut Rng, depth: usize) -> Layout {
        let inner = pick(rng, &[0, 0, 1, 1, 1, 2]).min(depth - 1);
        let mut width = || match rng.u8(..10) {
            0..4 => Int::Name("ld"),
            4..8 => Int::Name(pick(rng, &SIZES)),
            8 => offset(Int::Name(pick(rng, &SIZES)), 2),
            _ => Int::Number(pick(rng, &[2, 3, 8, 40])),
        };
        Layout((0..inner).map(|_| width()).collect())
    }
}

#[derive(Clone)]
struct Counter {
    name: Name,
    /// The least value that it takes, and a size that it stays below.
    least: usize,
    below: Option<Name>,
}

struct Generator<'a> {
    rng: &'a mut Rng,
    types: [Ty; 2],
    numbers: Numbers,
    idiomatic: bool,
    depth: usize,
    /// How many more statements are wanted.
    budget: i32,
    /// Each with the position of its type. The first two are written.
    arrays: Vec<(Name, usize, Layout)>,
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

    fn nest(&mut self) -> Item {
        self.in_loop(|this, range| {
            use LoopIdiom::*;
            let odd = this.idiom(50);
            let idiom = if odd {
                pick(this.rng, &[Inclusive, While, ForEach, SignedCounter, Enumerate])
            } else {
                For
            };
            Item::Loop(range, idiom, this.block())
        })
    }

    fn in_loop<T>(&mut self, make: impl FnOnce(&mut Self, Range) -> T) -> T {
        let size =
            if self.chance(60) { SIZES[self.counters.len() % 3] } else { pick(self.rng, &SIZES) };
        let outer = self.counter();
        let (start, least) = match (self.rng.u8(..20), &outer) {
            (0..4, _) => (Int::Number(1), 1),
            (4, _) => (Int::Number(2), 2),
            (5, _) => (Int::Name("d"), 0),
            (6, Some(outer)) => (Int::Name(outer.name), outer.least),
            (7, Some(outer)) => (offset(Int::Name(outer.name), 1), outer.least + 1),
            (8, Some(outer)) if self.idiom(40) => (Int::Gather(Box::new(Int::Name(outer.name))), 0),
            _ => (Int::Number(0), 0),
        };
        let whole = Int::Name(size);
        let (end, below) = match (self.rng.u8(..24), &outer) {
            (0..2, _) => (offset(whole, -1), Some(size)),
            (2..4, _) => (Int::Number(pick(self.rng, &[3, 4, 5, 8, 10])), None),
            (4, _) => (binary(IntOp::Div, whole, Int::Number(2)), Some(size)),
            (5, Some(outer)) => (Int::Name(outer.name), outer.below),
            (6, Some(outer)) => (offset(Int::Name(outer.name), 1), outer.below),
            (7, Some(outer)) => {
                (binary(IntOp::Min, whole, offset(Int::Name(outer.name), 3)), Some(size))
            }
            (8, Some(outer)) => (
                binary(IntOp::Sub, Int::Name(outer.below.unwrap_or("ld")), Int::Name(outer.name)),
                outer.below,
            ),
            (9, Some(outer)) if self.idiom(40) => {
                (Int::Gather(Box::new(offset(Int::Name(outer.name), 1))), None)
            }
            _ => (whole, Some(size)),
        };
        let in_use = |name: &&Name| self.counters.iter().any(|counter| counter.name == **name);
        let free: Vec<_> = COUNTERS.iter().filter(|name| !in_use(name)).collect();
        let name = *free[usize::from(free.len() > 1 && self.rng.u8(..3) == 0)];
        let step = if self.chance(8) { self.rng.usize(2..4) } else { 1 };
        let range = Range { counter: name, start, end, step, reversed: self.chance(8) };
        self.counters.push(Counter { name, least, below });
        let made = make(self, range);
        self.counters.pop();
        made
    }

    fn block(&mut self) -> Vec<Item> {
        let (locals, counters) = (self.locals.len(), self.counters.len());
        let mut items = Vec::new();
        let deeper = self.counters.len() < self.depth;
        let fresh = LOCALS.get(locals).copied();
        let declared = fresh.filter(|_| self.chance(30)).map(|name| self.declare(name, &mut items));
        if deeper && self.chance(8) && self.numbers == Numbers::Any {
            items.extend(self.temporary());
        } else if deeper {
            if self.budget > 1 && self.chance(30) {
                items.push(self.statement());
            }
            items.push(self.nest());
            if self.budget > 0 && self.chance(30) {
                items.push(self.nest());
            }
        } else {
            items.push(self.statement());
        }
        while self.budget > 0 && self.chance(40) {
            items.push(self.statement());
        }
        if let Some(Some(local)) = declared {
            items.push(Item::Assign(self.element(0..2), self.update(), Value::Read(local)));
        }
        self.locals.truncate(locals);
        self.counters.truncate(counters);
        items
    }

    /// Declares a local, and returns it unless it is an index.
    fn declare(&mut self, name: Name, items: &mut Vec<Item>) -> Option<Place> {
        let ty = pick(self.rng, &self.types);
        if self.idiom(15) && !self.counters.iter().any(|counter| counter.name == "g") {
            items.push(Item::LetIndex("g", Int::Gather(Box::new(self.subscript(None)))));
            self.counters.insert(0, Counter { name: "g", least: 0, below: None });
            let outcome = self.statement();
            self.counters.remove(0);
            items.push(outcome);
            return None;
        }
        let index = self.idiom(15).then(|| Int::Number(self.rng.usize(..4)));
        items.push(if index.is_some() {
            Item::LetArray(name, ty)
        } else {
            Item::Let(name, ty, self.value(1))
        });
        self.locals.push(Place { name, ty, index });
        self.locals.last().cloned()
    }

    /// Two loops: one fills `t`, and the other mostly reads what was filled.
    fn temporary(&mut self) -> [Item; 2] {
        self.in_loop(|this, range| {
            let cell = |index| Place { name: "t", ty: this.types[0], index: Some(index) };
            let (own, next) =
                (cell(Int::Name(range.counter)), cell(offset(Int::Name(range.counter), 1)));
            let fill = Item::Assign(own.clone(), Update::Set, this.value(1));
            let read = if this.chance(85) { own } else { next };
            let drain = Item::Assign(this.element(0..2), this.update(), Value::Read(read));
            [fill, drain].map(|item| Item::Loop(range.clone(), LoopIdiom::For, vec![item]))
        })
    }

    fn statement(&mut self) -> Item {
        self.budget -= 1;
        if self.chance(15) {
            let (test, then) = (self.test(), vec![self.statement()]);
            let otherwise = if self.chance(30) { vec![self.statement()] } else { Vec::new() };
            let idiom = if self.idiom(30) { IfIdiom::Continue } else { IfIdiom::Block };
            return Item::If(test, idiom, then, otherwise);
        }
        if self.counters.len() < 3 && self.idiom(15) {
            use ZipIdiom::*;
            let (target, source) = (self.element(0..2), self.element(2..4));
            let (len, idiom) = (
                Int::Name(pick(self.rng, &SIZES)),
                pick(self.rng, &[Slices, SkipTake, Chunks, Windows]),
            );
            return Item::Zip { target, update: self.update(), source, len, idiom };
        }
        let target = match self.rng.u8(..10) {
            0..5 if !self.locals.is_empty() => pick(self.rng, &self.locals),
            5 => Place { name: "r", ty: self.types[0], index: None },
            _ => self.element(0..2),
        };
        Item::Assign(target, self.update(), self.value(2))
    }

    fn update(&mut self) -> Update {
        use Op::*;
        match (self.rng.u8(..10), self.numbers) {
            (0..4, _) => Update::Set,
            (4..8, _) => Update::With(Add),
            (_, Numbers::Whole) => Update::With(pick(self.rng, &[Sub, Min, Max])),
            _ => {
                Update::With(pick(self.rng, &[Sub, Mul, Min, Max, Xor, WrappingAdd, SaturatingAdd]))
            }
        }
    }

    fn test(&mut self) -> Test {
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
            _ => Test::Data(self.types[0], Value::Read(self.source()), self.value(0)),
        }
    }

    fn source(&mut self) -> Place {
        match (self.rng.u8(..20), self.numbers) {
            (_, Numbers::Whole) => self.element(2..4),
            (0..4, _) if !self.locals.is_empty() => pick(self.rng, &self.locals),
            (4..6, _) => {
                Place { name: pick(self.rng, &["r", "s"]), ty: self.types[0], index: None }
            }
            (6..11, _) => self.element(0..2),
            _ => self.element(2..4),
        }
    }

    fn value(&mut self, height: u8) -> Value {
        use Op::*;
        let any = self.numbers == Numbers::Any;
        match self.rng.u8(if height == 0 { 0..12 } else { 0..32 }) {
            0 => Value::Number(self.rng.u8(..4)),
            1 if any => Value::Int(self.subscript(None)),
            0..12 => Value::Read(self.source()),
            12 if any => {
                let function = pick(self.rng, &[Function::Flip, Function::Shrink]);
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
            _ => {
                let ops = [Add, Add, Add, Sub, Mul, Mul, Mul, Min, Max, Div, Xor, WrappingMul];
                let op = pick(self.rng, if any { &ops } else { &ops[..9] });
                Value::Binary(op, Box::new([self.value(height - 1), self.value(height - 1)]))
            }
        }
    }

    fn counter(&mut self) -> Option<Counter> {
        (!self.counters.is_empty()).then(|| pick(self.rng, &self.counters))
    }

    fn element(&mut self, among: std::ops::Range<usize>) -> Place {
        let (name, ty, Layout(widths)) = pick(self.rng, &self.arrays[among]);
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
        let first = columns.pop().unwrap_or(Int::Number(0));
        let index = widths
            .into_iter()
            .zip(columns.into_iter().rev())
            .fold(first, |row, (width, column)| {
                binary(IntOp::Add, binary(IntOp::Mul, row, width), column)
            });
        Place { name, ty: self.types[ty], index: Some(index) }
    }

    fn subscript(&mut self, counter: Option<Counter>) -> Int {
        let Some(Counter { name, least, below }) = counter.or_else(|| self.counter()) else {
            return Int::Number(0);
        };
        let (own, other) =
            (Int::Name(name), self.counter().map_or(Int::Name("d"), |c| Int::Name(c.name)));
        match self.rng.u8(..60) {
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
            _ => own,
        }
    }
}
