//! The bodies of loops.

use super::*;

const LOCALS: [Name; 4] = ["u", "v", "w", "z"];

impl Generator<'_> {
    pub(super) fn block(&mut self) -> Vec<Item> {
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
            items.push(Item::Assign(self.element(WRITTEN), self.update(), Value::Read(local)));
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
            self.counters.insert(0, Counter { name: "g", least: 0, below: None, is_field: false });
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
        self.locals.push(Place { name, ty, indices: index.into_iter().collect() });
        self.locals.last().cloned()
    }

    /// Two loops: one fills `t`, and the other mostly reads what was filled.
    fn temporary(&mut self) -> [Item; 2] {
        self.in_loop(|this, range| {
            let cell = |index| Place { name: "t", ty: this.types[0], indices: vec![index] };
            let (own, next) =
                (cell(Int::Name(range.counter)), cell(offset(Int::Name(range.counter), 1)));
            let fill = Item::Assign(own.clone(), Update::Set, this.value(1));
            let read = if this.chance(85) { own } else { next };
            let drain = Item::Assign(this.element(WRITTEN), this.update(), Value::Read(read));
            [fill, drain].map(|item| Item::Loop(range.clone(), LoopIdiom::For, vec![item]))
        })
    }

    fn statement(&mut self) -> Item {
        self.budget -= 1;
        if self.oddity(15) {
            let (test, then) = (self.test(), vec![self.statement()]);
            let otherwise = if self.chance(30) { vec![self.statement()] } else { Vec::new() };
            let idiom = if self.idiom(30) { IfIdiom::Continue } else { IfIdiom::Block };
            return Item::If(test, idiom, then, otherwise);
        }
        if self.counters.len() < 3 && self.numbers == Numbers::Any && self.idiom(25) {
            let item = match self.rng.u8(..8) {
                0 => Some(self.arg_max()),
                1 | 2 => self.bulk(),
                _ => self.zip(),
            };
            if let Some(item) = item {
                return item;
            }
        }
        if self.idiom(5) {
            let [one, other] = [(); 2].map(|()| Item::Push(self.types[0], self.value(2)));
            let either = Item::If(self.test(), IfIdiom::Block, vec![one.clone()], vec![other]);
            return if self.chance(25) { either } else { one };
        }
        let target = match self.rng.u8(..10) {
            0..5 if !self.locals.is_empty() => pick(self.rng, &self.locals),
            5 => scalar("r", self.types[0]),
            _ => self.element(WRITTEN),
        };
        if target.name == "rgb" && self.chance(60) {
            let field = |field| {
                let indices = vec![target.indices[0].clone(), Int::Number(field)];
                Item::Assign(Place { indices, ..target.clone() }, self.update(), self.value(1))
            };
            return Item::Block((0..3).map(field).collect());
        }
        Item::Assign(target, self.update(), self.value(2))
    }

    fn arg_max(&mut self) -> Item {
        let (best, arg) = (scalar("best", self.types[0]), scalar("arg", Ty::U32));
        let search = self.in_loop(|this, range| {
            let candidate = Value::Read(this.element(READ));
            let operator = pick(this.rng, &[">", ">=", "<"]);
            let test = Test::Data(best.ty, candidate.clone(), operator, Value::Read(best.clone()));
            let then = vec![
                Item::Assign(best.clone(), Update::Set, candidate),
                Item::Assign(arg.clone(), Update::Set, Value::Int(Int::Name(range.counter))),
            ];
            Item::Loop(range, LoopIdiom::For, vec![Item::If(test, IfIdiom::Block, then, vec![])])
        });
        Item::Block(vec![
            Item::Let(best.name, best.ty, Value::Number(1)),
            Item::Let(arg.name, arg.ty, Value::Number(0)),
            search,
            Item::Assign(self.element(WRITTEN), Update::Set, Value::Read(arg)),
        ])
    }
}
