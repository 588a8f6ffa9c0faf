//! The methods that run an iterator to its end.

use super::Reader;
use super::extreme::REDUCTIONS;
use super::iterator::Iter;
use super::pattern::loop_name;
use super::value::{Mutability, Value};
use crate::frontend::hint::Hint;
use crate::frontend::sketch::{Origin, Outcome, PathId, Step, Term, TermKind};
use crate::frontend::syntax::{bare, obstacle, type_name};
use crate::frontend::types::{Clue, Prim};
use crate::ir::{BinaryOp, LoopId};
use syn::{Expr, GenericArgument, Result, Type};

/// The methods that make an expression a nest.
pub const CONSUMERS: [&str; 8] =
    ["for_each", "sum", "product", "fold", "count", "collect", "min", "max"];

fn turbofish(call: &syn::ExprMethodCall) -> Option<&Type> {
    match call.turbofish.as_ref()?.args.first()? {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    }
}

fn is_vector(ty: &Type) -> bool {
    type_name(ty).is_some_and(|name| name == "Vec")
}

/// The name of the loop, from the pattern of the first closure that sees its items.
fn name_in(call: &syn::ExprMethodCall) -> Option<String> {
    let receiver = match bare(&call.receiver) {
        Expr::MethodCall(inner) => Some(inner),
        _ => None,
    };
    let own = || match bare(call.args.last()?) {
        Expr::Closure(closure) => Some(loop_name(
            closure.inputs.last()?,
            receiver.is_some_and(|inner| inner.method == "enumerate"),
        )),
        _ => None,
    };
    receiver.and_then(name_in).or_else(own)
}

impl Reader<'_> {
    pub(super) fn store_items(
        &mut self,
        iter: &Iter,
        len: &Term,
        array: PathId,
        id: LoopId,
    ) -> Result<()> {
        let span = self.sketch.loops[id].span;
        let result = self.slice(&Value::at(array), span)?;
        self.count(id, [len.whole(0), len.clone()], |reader, position| {
            let item = reader.item(iter, &position)?;
            let item = reader.scalar(item, span)?;
            let element = reader.element(&result, &position, span);
            reader.assign(Value::Place(element), Value::Scalar(item), span)
        })
    }

    /// `let v: Vec<_> = items.collect()`.
    pub(super) fn collected(&mut self, value: &Expr, ty: &Type) -> Result<Option<Value>> {
        match bare(value) {
            Expr::MethodCall(call) if call.method == "collect" && is_vector(ty) => {
                let (items, span) = (self.expr(&call.receiver)?, call.method.span());
                let items = self.iterate(items, span)?;
                let id = self.new_loop(name_in(call).unwrap_or_else(|| "_".into()), None, span);
                self.gather(&items, id).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn total(&mut self, call: &syn::ExprMethodCall, iter: &Iter, id: LoopId) -> Result<Value> {
        let (name, span) = (call.method.to_string(), call.method.span());
        let is_complex =
            |ty: &&Type| Hint::of_type(ty, &self.around.items).complex_part().is_some();
        let ty = match turbofish(call).filter(|ty| !is_complex(ty)) {
            _ if name == "count" => self.sketch.types.known(Prim::Usize),
            Some(ty) => self.written_type(ty)?,
            None => self.sketch.types.with(Clue::Open),
        };
        let op = if name == "product" { BinaryOp::Mul } else { BinaryOp::Add };
        let start = Term::new(TermKind::Identity(op), ty, span);
        let [real, re, im] = [(); 3].map(|()| self.variable(&name, &start, Mutability::Mutable));
        let (mut total, before) = (Value::Var(real), self.block.len());
        self.drive(iter, id, &mut |reader, mut item| {
            if name == "count" {
                item = reader.own(item).map(|_| Value::Scalar(start.whole(1)))?;
            } else if reader.is_complex(&item) {
                total = Value::Complex([re, im].map(Value::Var).into());
            }
            let next = reader.operate(op, total.clone(), item, span)?;
            let next = if let Value::Complex(_) = next { reader.own(next)? } else { next };
            reader.assign(total.clone(), next, span)
        })?;
        // Only the items show whether it is complex.
        let starts = match total {
            Value::Complex(_) => vec![
                Step::Let(re, start.whole((op == BinaryOp::Mul).into())),
                Step::Let(im, start.whole(0)),
            ],
            _ => vec![Step::Let(real, start)],
        };
        self.block.splice(before..before, starts);
        Ok(total)
    }

    pub(super) fn consumer(&mut self, call: &syn::ExprMethodCall, iter: &Iter) -> Result<Value> {
        let (name, span) = (call.method.to_string(), call.method.span());
        if !CONSUMERS.contains(&name.as_str()) && !REDUCTIONS.contains(&name.as_str()) {
            return obstacle(&call.method, format!("xlang does not know `{name}` on iterators"));
        }
        let arguments = self.arguments(&call.args)?;
        let id = self.new_loop(name_in(call).unwrap_or_else(|| "_".into()), None, span);
        match (name.as_str(), &arguments[..]) {
            ("for_each", [function]) => {
                self.drive(iter, id, &mut |reader, item| {
                    reader.apply(function, vec![item], span).map(drop)
                })?;
                Ok(Value::UNIT)
            }
            ("fold", [start, function]) => {
                let state = self.spread(start.clone(), span)?;
                let state = self.store("fold", state, Mutability::Mutable)?;
                self.drive(iter, id, &mut |reader, item| {
                    let next = reader.apply(function, vec![state.clone(), item], span)?;
                    let next = if let Value::Scalar(_) = next { next } else { reader.own(next)? };
                    reader.assign(state.clone(), next, span)
                })?;
                self.own(state)
            }
            ("sum" | "product" | "count", []) => self.total(call, iter, id),
            ("min" | "max", []) if iter.len().is_some() => {
                let op = if name == "min" { BinaryOp::Min } else { BinaryOp::Max };
                let ty = self.sketch.types.with(Clue::Integer);
                self.sketch.types.note(ty, Clue::Width);
                let start = Term::new(TermKind::Identity(op), ty, span);
                let best = self.declare(&name, start, Mutability::Mutable);
                let mut is_borrowed = false;
                self.drive(iter, id, &mut |reader, item| {
                    is_borrowed = matches!(item, Value::Ref(_));
                    let item = reader.scalar(item, span)?;
                    reader.unify(item.ty, ty, span)?;
                    reader.assign(
                        Value::Var(best),
                        Value::Scalar(reader.value_of(best).with(op, &item)),
                        span,
                    )
                })?;
                if let Some(len) = iter.len() {
                    self.assert(BinaryOp::Le, &len.whole(1), len);
                }
                let best = self.own(Value::Var(best))?;
                Ok(Value::Present(if is_borrowed { best.borrowed() } else { best }.into()))
            }
            ("collect", []) if self.nesting > 1 && turbofish(call).is_some_and(is_vector) => {
                let vector = self.gather(iter, id)?;
                turbofish(call).map_or(Ok(vector.clone()), |ty| self.ascribe(vector, ty))
            }
            ("reduce" | "min_by" | "max_by" | "min_by_key" | "max_by_key", [function]) => {
                self.reduction(&name, iter, function, id)
            }
            ("collect", []) => {
                let hint = turbofish(call)
                    .map(|ty| Hint::of_type(ty, &self.around.items))
                    .unwrap_or_default();
                if self.nesting > 1 || !matches!(hint, Hint::Unknown | Hint::Sequence(_)) {
                    return obstacle(&call.method, "`collect` must show that it makes a `Vec`");
                }
                let path = self.root_path("result".into(), Origin::Outcome, span);
                self.sketch.paths[path].hint = hint;
                let elements = self.child(path, Origin::Element(path), span);
                self.sketch.outcome = Some(Outcome::Collected(elements));
                if let Some(len) = iter.len() {
                    self.sketch.growths.push((elements, len.clone()));
                    self.store_items(iter, len, path, id)?;
                } else {
                    self.drive(iter, id, &mut |reader, item| reader.append(path, item, span))?;
                }
                Ok(Value::at(path))
            }
            _ => obstacle(&call.method, format!("xlang cannot read this use of `{name}`")),
        }
    }
}
