//! Loops and their ranges.

use super::*;

const COUNTERS: [Name; 5] = ["i", "j", "p", "q", "l"];

impl Generator<'_> {
    pub(super) fn nest(&mut self) -> Item {
        self.in_loop(|this, range| {
            use LoopIdiom::*;
            let counter = Counter(pick(this.rng, &[Ty::I32, Ty::I32, Ty::U32, Ty::I64, Ty::U8]));
            let idioms = [Inclusive, While, ForEach, counter, Enumerate, Running, Rows];
            let idiom = if this.idiom(50) { pick(this.rng, &idioms) } else { For };
            let arrays = this.arrays.clone();
            let has_rows = this.counters.len() < this.depth && (idiom == Rows || this.idiom(15));
            let row = has_rows.then(|| this.row(range.counter)).flatten();
            let (mut body, counters) = (Vec::from_iter(row), this.counters.clone());
            if this.idiom(8) {
                body.push(this.part_of(range.counter));
            }
            if idiom == For && this.idiom(15) {
                body.push(Item::Break(this.test()));
            }
            body.extend(this.block());
            this.counters = counters;
            this.arrays = arrays;
            Item::Loop(range, idiom, body)
        })
    }

    /// Puts a quotient or remainder of the innermost counter in that counter's place.
    fn part_of(&mut self, counter: Name) -> Item {
        let (op, by) =
            (pick(self.rng, &[IntOp::Div, IntOp::Rem]), [Int::Name("m"), Int::Number(4)]);
        let name = ["ci", "cj", "cp", "cq"][self.counters.len() % 4];
        self.counters.pop();
        self.counters.push(Counter { name, least: 0, below: None, is_field: false });
        Item::LetIndex(name, binary(op, Int::Name(counter), pick(self.rng, &by)))
    }

    /// Puts a row of an array in that array's place.
    fn row(&mut self, number: Name) -> Option<Item> {
        let slot = self.rng.usize(..self.arrays.len());
        let Array { name: of, layout: Layout::Flat(widths), .. } = &self.arrays[slot] else {
            return None;
        };
        let (name, width) = (["ra", "rb", "rx", "ry"][slot], widths.last()?.clone());
        let row = Row { name, of, is_mutable: WRITTEN.contains(&slot), number, width };
        (self.arrays[slot].name, self.arrays[slot].layout) = (name, Layout::Flat(Vec::new()));
        Some(Item::LetRow(row))
    }

    pub(super) fn in_loop<T>(&mut self, make: impl FnOnce(&mut Self, Range) -> T) -> T {
        let size =
            if !self.oddity(40) { SIZES[self.counters.len() % 3] } else { pick(self.rng, &SIZES) };
        let outer = self.counter();
        let (start, least) = match (self.roll(20), &outer) {
            (0..4, _) => (Int::Number(1), 1),
            (4, _) => (Int::Number(2), 2),
            (5, _) => (Int::Name("d"), 0),
            (6, Some(outer)) => (Int::Name(outer.name), outer.least),
            (7, Some(outer)) => (offset(Int::Name(outer.name), 1), outer.least + 1),
            (8, Some(outer)) if self.idiom(40) => (Int::Gather(Box::new(Int::Name(outer.name))), 0),
            _ => (Int::Number(0), 0),
        };
        let whole = Int::Name(size);
        let (end, below) = match (self.roll(24), &outer) {
            (0..2, _) => (offset(whole, -1), Some(size)),
            (2..4, _) => (Int::Number(pick(self.rng, &[2, 3, 3, 4, 5, 8, 10])), None),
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
        let step = if self.oddity(8) { self.rng.usize(2..4) } else { 1 };
        let is_field = matches!(end, Int::Number(..=3));
        let range = Range { counter: name, start, end, step, reversed: self.oddity(8) };
        self.counters.push(Counter { name, least, below, is_field });
        let made = make(self, range);
        self.counters.pop();
        made
    }
}
