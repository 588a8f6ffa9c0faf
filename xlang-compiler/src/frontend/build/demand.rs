//! Which variables shape a nest, as opposed to being computed with.

use crate::frontend::sketch::{Overflow, Sketch, Slot, Step, Term, TermKind};
use crate::frontend::types::{Prim, Typing};
use crate::ir::{BinaryOp, UnaryOp};
use std::collections::{HashMap, HashSet};

/// What a value depends on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// It is an integer or a `bool` that is the same throughout the nest.
    Invariant,
    /// It is piecewise polynomial in the counters.
    Counters,
    Data,
}

pub fn level(term: &Term, typing: &Typing, of_slot: &impl Fn(Slot) -> Level) -> Level {
    use BinaryOp::*;
    let is_bool = |term: &Term| typing.get(term.ty) == Some(Prim::BOOL);
    if typing.get(term.ty).is_none_or(Prim::is_float) {
        return Level::Data;
    }
    if let Some(slot) = term.slot() {
        return of_slot(slot);
    }
    let operands = || {
        let levels = term.operands().into_iter().map(|operand| level(operand, typing, of_slot));
        levels.max().unwrap_or(Level::Invariant)
    };
    match &*term.kind {
        TermKind::Whole(value) if value.unsigned_abs() > 1 << 40 => Level::Data,
        TermKind::Whole(_)
        | TermKind::Extent(..)
        | TermKind::Retype(_)
        | TermKind::Clamp(..)
        | TermKind::Chunk(..) => operands(),
        TermKind::Cast(operand) if !is_bool(operand) => operands(),
        TermKind::Unary(UnaryOp::Neg | UnaryOp::Abs, ..) => operands(),
        TermKind::Unary(UnaryOp::Not, ..) | TermKind::Binary(And | Or, ..) if is_bool(term) => {
            operands()
        }
        TermKind::Binary(Add | Sub | Mul | Min | Max | SaturatingSub | AbsDiff, ..) => operands(),
        TermKind::Binary(Eq | Ne | Lt | Le, _, left, _) if !is_bool(left) => operands(),
        TermKind::Binary(Shl, _, _, count) if small_count(count).is_some() => operands(),
        TermKind::Binary(Div | Rem, ..) if operands() == Level::Invariant => Level::Invariant,
        TermKind::Binary(Shr, _, _, count)
            if small_count(count).is_some() && operands() == Level::Invariant =>
        {
            Level::Invariant
        }
        _ => Level::Data,
    }
}

pub fn small_count(count: &Term) -> Option<u32> {
    count.as_whole().filter(|count| (0..=30).contains(count)).map(|count| count as u32)
}

/// Whether a term in an index is computed as data, all at once, and only then used as an integer.
pub fn is_opaque(term: &Term, typing: &Typing, of_slot: &impl Fn(Slot) -> Level) -> bool {
    use BinaryOp::*;
    let is_integer = |term: &Term| typing.get(term.ty).is_some_and(Prim::is_integer);
    let is_data = |term: &Term| level(term, typing, of_slot) == Level::Data;
    match &*term.kind {
        _ if typing.get(term.ty) == Some(Prim::Exact) => false,
        TermKind::Whole(_) | TermKind::Var(_) | TermKind::Retype(_) => false,
        TermKind::Read(location) => !location.indices.is_empty(),
        TermKind::Cast(operand) => !is_integer(operand),
        TermKind::Binary(Add | Sub | Mul, Overflow::Checked, ..) => false,
        TermKind::Binary(Div | Rem, _, left, right) => is_data(left) || is_data(right),
        _ => is_data(term),
    }
}

struct Demand<'a> {
    sketch: &'a Sketch,
    typing: &'a Typing,
    irregular: &'a HashSet<Slot>,
    levels: HashMap<Slot, Level>,
    definitions: HashMap<Slot, Vec<&'a Term>>,
    demanded: HashSet<Slot>,
}

/// The variables that indices, bounds and conditions on them are made of.
pub fn demanded(sketch: &Sketch, typing: &Typing, irregular: &HashSet<Slot>) -> HashSet<Slot> {
    let (levels, definitions, demanded) = Default::default();
    let mut demand = Demand { sketch, typing, irregular, levels, definitions, demanded };
    let (mut indices, mut conditions) = (Vec::new(), Vec::new());
    sketch.walk(&sketch.steps, &mut |step| match step {
        Step::Let(var, value) => {
            demand.define(Slot::Var(*var), value);
            if !sketch.vars[*var].mutable {
                demand.levels.insert(Slot::Var(*var), demand.level(value));
            }
            if typing.get(value.ty) == Some(Prim::Exact) {
                indices.push(value);
            }
        }
        Step::Assign(target, value) => {
            target.slot().into_iter().for_each(|slot| demand.define(slot, value))
        }
        Step::Within { value, .. } => indices.push(value),
        Step::Assert(condition) | Step::Until(condition) => conditions.push(condition),
        Step::For(inner) => drop(demand.levels.insert(Slot::Var(inner.counter), Level::Counters)),
        Step::If(choice) => {
            conditions.push(&choice.condition);
            for (var, values) in &choice.results {
                values.iter().for_each(|value| demand.define(Slot::Var(*var), value));
            }
        }
        Step::Copy(_) => {}
    });
    indices.into_iter().for_each(|index| demand.mark(index));
    for condition in conditions {
        if demand.level(condition) < Level::Data {
            demand.mark(condition);
        }
    }
    let specialized = sketch.paths.iter().filter(|(_, path)| path.specialized);
    demand.demanded.extend(specialized.map(|(id, _)| Slot::Path(id)));
    demand.demanded
}

impl<'a> Demand<'a> {
    fn define(&mut self, slot: Slot, value: &'a Term) {
        self.definitions.entry(slot).or_default().push(value);
    }

    fn of_slot(&self, slot: Slot) -> Level {
        match slot {
            Slot::Path(path) if self.sketch.paths[path].is_invariant() => Level::Invariant,
            _ if self.demanded.contains(&slot) && self.sketch.is_mutable(slot) => Level::Counters,
            _ => self.levels.get(&slot).copied().unwrap_or(Level::Data),
        }
    }

    fn level(&self, term: &Term) -> Level {
        level(term, self.typing, &|slot| self.of_slot(slot))
    }

    fn mark(&mut self, term: &'a Term) {
        // Chains of variables may be long, so this keeps a stack of its own.
        let mut pending = vec![term];
        while let Some(term) = pending.pop() {
            if is_opaque(term, self.typing, &|slot| self.of_slot(slot)) {
                continue;
            }
            match term.slot() {
                Some(slot) if !self.irregular.contains(&slot) && self.demanded.insert(slot) => {
                    pending.extend(self.definitions.get(&slot).into_iter().flatten());
                }
                Some(_) => {}
                None => pending.extend(term.operands()),
            }
        }
    }
}
