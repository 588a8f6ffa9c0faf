//! Programs that are one step simpler than another, for minimising a failure.

use super::*;

impl Program {
    pub fn simpler(&self) -> Vec<Program> {
        blocks(&self.body).into_iter().map(|body| Program { body, ..self.clone() }).collect()
    }
}

fn blocks(block: &[Item]) -> Vec<Vec<Item>> {
    let mut simpler = Vec::new();
    for (at, item) in block.iter().enumerate() {
        let (before, after) = (&block[..at], &block[at + 1..]);
        let is_needed = match item {
            Item::Let(name, ..) | Item::LetArray(name, _) | Item::LetIndex(name, _) => {
                mentions(after, name)
            }
            Item::LetRow(row) => mentions(after, row.name),
            _ => block.len() == 1,
        };
        let replacements = (!is_needed).then(Vec::new).into_iter().chain(items(item));
        simpler.extend(replacements.map(|items| [before, &items, after].concat()));
    }
    simpler
}

/// Names are the only strings in an item.
fn mentions(items: &[Item], name: Name) -> bool {
    format!("{items:?}").contains(&format!("{name:?}"))
}

/// What may stand in an item's place.
fn items(item: &Item) -> Vec<Vec<Item>> {
    let one = |items: Vec<Item>| items.into_iter().map(|item| vec![item]).collect();
    match item {
        Item::Loop(range, idiom, body) => {
            let rebuild = |range: &Range, idiom, body: &[Item]| {
                Item::Loop(range.clone(), idiom, body.to_vec())
            };
            let mut loops: Vec<_> =
                blocks(body).iter().map(|body| rebuild(range, *idiom, body)).collect();
            loops.extend(ranges(range).iter().map(|range| rebuild(range, *idiom, body)));
            loops.extend((*idiom != LoopIdiom::For).then(|| rebuild(range, LoopIdiom::For, body)));
            one(loops)
        }
        Item::Let(name, ty, init) => {
            one(values(init).into_iter().map(|v| Item::Let(name, *ty, v)).collect())
        }
        Item::Assign(place, update, value) => {
            let targets =
                places(place).into_iter().map(|p| Item::Assign(p, *update, value.clone()));
            one(values(value)
                .into_iter()
                .map(|v| Item::Assign(place.clone(), *update, v))
                .chain(targets)
                .collect())
        }
        Item::If(test, idiom, then, otherwise) => {
            let kept = blocks(then)
                .into_iter()
                .map(|then| vec![Item::If(test.clone(), *idiom, then, otherwise.clone())]);
            let without_else = (!otherwise.is_empty()).then(|| {
                [otherwise.clone(), vec![Item::If(test.clone(), *idiom, then.clone(), Vec::new())]]
            });
            [then.clone()]
                .into_iter()
                .chain(without_else.into_iter().flatten())
                .chain(kept)
                .collect()
        }
        Item::Push(ty, new) => one(values(new).into_iter().map(|v| Item::Push(*ty, v)).collect()),
        Item::Collect(range, ty, term) => {
            one(values(term).into_iter().map(|v| Item::Collect(range.clone(), *ty, v)).collect())
        }
        Item::Block(body) => one(blocks(body).into_iter().map(Item::Block).collect()),
        Item::Zip(zip) => one(zips(zip).into_iter().map(|zip| Item::Zip(Box::new(zip))).collect()),
        Item::Break(_)
        | Item::LetArray(..)
        | Item::LetIndex(..)
        | Item::LetRow(_)
        | Item::Bulk(..) => Vec::new(),
    }
}

fn zips(zip: &Zip) -> Vec<Zip> {
    let steps: [fn(&mut Zip) -> bool; 5] = [
        |zip| zip.adapters.pop().is_some(),
        |zip| zip.target.adapters.pop().is_some(),
        |zip| zip.source.adapters.pop().is_some(),
        |zip| zip.target.pieces.take().is_some(),
        |zip| zip.source.pieces.take().is_some(),
    ];
    let copies = std::iter::repeat(zip.clone());
    copies.zip(steps).filter_map(|(mut zip, step)| step(&mut zip).then_some(zip)).collect()
}

fn ranges(range: &Range) -> Vec<Range> {
    let mut ranges = Vec::new();
    if range.step > 1 || range.reversed {
        ranges.push(Range { step: 1, reversed: false, ..range.clone() });
    }
    if range.start != Int::Number(0) {
        ranges.push(Range { start: Int::Number(0), ..range.clone() });
    }
    if !matches!(range.end, Int::Name("n" | "m" | "k")) {
        ranges.push(Range { end: Int::Name("n"), ..range.clone() });
    }
    ranges
}

fn values(value: &Value) -> Vec<Value> {
    match value {
        Value::Number(_) => Vec::new(),
        Value::Read(place) => [Value::Number(1)]
            .into_iter()
            .chain(places(place).into_iter().map(Value::Read))
            .collect(),
        Value::Int(_) | Value::Fold(..) | Value::Flag(_) => vec![Value::Number(1)],
        Value::Unary(_, operand) | Value::Converted(_, operand) => vec![(**operand).clone()],
        Value::Select(_, sides) => sides.to_vec(),
        Value::Binary(op, operands) => {
            let [a, b] = &**operands;
            let left = values(a).into_iter().map(|a| [a, b.clone()]);
            let right = values(b).into_iter().map(|b| [a.clone(), b]);
            operands
                .iter()
                .cloned()
                .chain(left.chain(right).map(|pair| Value::Binary(*op, Box::new(pair))))
                .collect()
        }
    }
}

fn places(place: &Place) -> Vec<Place> {
    let mut simpler = Vec::new();
    for (axis, index) in place.indices.iter().enumerate() {
        let parts = match index {
            Int::Binary(_, operands) => &operands[..],
            Int::Gather(index) => std::slice::from_ref(&**index),
            _ => &[],
        };
        for part in parts {
            let mut place = place.clone();
            place.indices[axis] = part.clone();
            simpler.push(place);
        }
    }
    simpler
}
