//! Reductions that start from the first item: `reduce`, and arg-min and arg-max by `min_by`.

use super::Reader;
use super::iterator::Iter;
use super::value::{Mutability, Value};
use crate::frontend::sketch::{Slot, Step, Vocabulary, Witness};
use crate::frontend::syntax::obstacle_at;
use crate::frontend::types::Clue;
use crate::ir::{BinaryOp, LoopId};
use proc_macro2::Span;
use syn::Result;

pub const REDUCTIONS: [&str; 5] = ["reduce", "min_by", "max_by", "min_by_key", "max_by_key"];

/// `numbers`, with references where `like` has them.
fn shaped(numbers: &Value, like: &Value) -> Value {
    match (numbers, like) {
        (_, Value::Ref(inner)) => shaped(numbers, inner).borrowed(),
        (Value::Fields(parts), Value::Fields(others)) => Value::tuple(
            parts.iter().zip(others).map(|(part, other)| shaped(&part.1, &other.1)).collect(),
        ),
        _ => numbers.clone(),
    }
}

impl Reader<'_> {
    /// `cmp`, `partial_cmp` and `total_cmp`. `None` for any other call.
    pub(super) fn ordering(
        &mut self,
        call: &syn::ExprMethodCall,
        receiver: &Value,
    ) -> Result<Option<Value>> {
        let span = call.method.span();
        if call.args.len() != 1
            || !["cmp", "partial_cmp", "total_cmp"].iter().any(|name| call.method == name)
        {
            return Ok(None);
        }
        let left = self.scalar(receiver.clone(), span)?;
        let left = self.fix(left);
        let right = self.scalar_expr(&call.args[0], span)?;
        let right = self.fix(right);
        self.unify(left.ty, right.ty, span)?;
        self.sketch.witnesses.push(Witness::Methods(left.ty, Vocabulary::Order));
        let greater = Value::Ordering(self.compare(BinaryOp::Lt, &right, &left));
        if call.method == "cmp" {
            self.note(&left, Clue::Integer);
            return Ok(Some(greater));
        }
        let [one, other] = [&left, &right].map(|side| self.compare(BinaryOp::Eq, side, side));
        let is_ordered = one.with(BinaryOp::And, &other);
        if call.method == "partial_cmp" {
            return Ok(Some(Value::Optional(is_ordered, greater.into())));
        }
        // NaNs are left to the loop as written, and zeros differ by their signs.
        self.note(&left, Clue::Float);
        self.sketch.witnesses.push(Witness::Methods(left.ty, Vocabulary::Primitive));
        self.block.push(Step::Assert(is_ordered));
        let [one, other] =
            [&left, &right].map(|side| side.whole(1).with(BinaryOp::Method("copysign"), side));
        let by_value = self.compare(BinaryOp::Lt, &right, &left);
        Ok(Some(Value::Ordering(
            by_value.with(BinaryOp::Or, &self.compare(BinaryOp::Lt, &other, &one)),
        )))
    }

    /// The numbers in an item, as they are now.
    fn numbers(&mut self, item: &Value, span: Span) -> Result<Value> {
        match item.target() {
            Value::Fields(parts) => parts
                .iter()
                .map(|(_, part)| self.numbers(part, span))
                .collect::<Result<_>>()
                .map(Value::tuple),
            other => self.scalar(other.clone(), span).map(|term| Value::Scalar(self.fix(term))),
        }
    }

    pub(super) fn reduction(
        &mut self,
        name: &str,
        iter: &Iter,
        function: &Value,
        id: LoopId,
    ) -> Result<Value> {
        let span = self.sketch.loops[id].span;
        let Some(len) = iter.len() else {
            return obstacle_at(span, format!("`{name}` cannot follow `filter` or `flat_map`"));
        };
        let (writes, vars) = (self.writes.len(), self.sketch.vars.len());
        self.assert(BinaryOp::Le, &len.whole(1), len);
        let first = self.item(iter, &len.whole(0))?;
        let state = self.numbers(&first, span)?;
        if name.ends_with("_key") {
            // The key of a single item may panic too.
            let key = self.apply(function, vec![shaped(&state, &first).borrowed()], span)?;
            self.own(key)?;
        }
        let state = self.store("best", state, Mutability::Mutable)?;
        self.count(id, [len.whole(1), len.clone()], |reader, position| {
            let item = reader.item(iter, &position)?;
            let item = reader.numbers(&item, span)?;
            let best = reader.own(state.clone())?;
            let next = reader.better(name, function, [&best, &item], &first, span)?;
            let next = reader.numbers(&next, span)?;
            reader.assign(state.clone(), next, span)
        })?;
        // The state is a copy of what items refer to, and keys are computed more than once.
        if self.writes[writes..]
            .iter()
            .any(|slot| !matches!(slot, Slot::Var(var) if var.0 as usize >= vars))
        {
            return obstacle_at(span, format!("the closures of this `{name}` change something"));
        }
        let best = self.own(state)?;
        Ok(Value::Present(shaped(&best, &first).into()))
    }

    /// Of equal items, the first is the least and the last is the greatest.
    fn better(
        &mut self,
        name: &str,
        function: &Value,
        [best, item]: [&Value; 2],
        like: &Value,
        span: Span,
    ) -> Result<Value> {
        let pair = [best, item].map(|numbers| shaped(numbers, like));
        if name == "reduce" {
            return self.apply(function, pair.into(), span);
        }
        let [old, new] = pair.map(Value::borrowed);
        let is_greater = if name.ends_with("_key") {
            let mut key = |item| {
                let key = self.apply(function, vec![item], span)?;
                self.scalar(key, span).map(|key| self.fix(key))
            };
            let (old, new) = (key(old)?, key(new)?);
            self.unify(old.ty, new.ty, span)?;
            self.note(&old, Clue::Integer);
            self.compare(BinaryOp::Lt, &new, &old)
        } else if let Value::Ordering(is_greater) = self.apply(function, vec![old, new], span)? {
            is_greater
        } else {
            return obstacle_at(span, "this must compare two numbers with `cmp` or `partial_cmp`");
        };
        let (then, otherwise) = if name.starts_with("min") { (item, best) } else { (best, item) };
        self.branch(is_greater, |_| Ok(then.clone()), |_| Ok(otherwise.clone()))
    }
}
