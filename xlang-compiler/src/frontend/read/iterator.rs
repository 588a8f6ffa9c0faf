//! Iterators as a length and a rule for the item at each position.

use super::Reader;
use super::value::{Slice, Value};
use crate::frontend::sketch::{Term, TermKind};
use crate::frontend::syntax::{obstacle, obstacle_at};
use crate::frontend::types::{Prim, TypeVar};
use crate::ir::{BinaryOp, LoopId};
use proc_macro2::Span;
use std::rc::Rc;
use syn::Result;

pub struct Iter {
    /// An exact integer. Where it is negative there are no items.
    len: Term,
    kind: Kind,
}

enum Kind {
    Range {
        start: Term,
        end: Term,
        ty: TypeVar,
    },
    Elements(Slice),
    /// The rows or the columns of a matrix, given by the first.
    Lanes(Slice),
    Pieces(Slice, Term, Pieces),
    List(Vec<Value>),
    /// The items of another, from `first` in steps of `step`.
    Stride {
        inner: Rc<Iter>,
        first: Term,
        step: Term,
    },
    Zip(Vec<Rc<Iter>>),
    Adapted(Rc<Iter>, Adapter),
}

enum Adapter {
    Enumerate,
    Copied,
    Map(Value),
    /// After these two, an item's position is not known.
    Filter(Value),
    Flatten,
}

#[derive(Clone, Copy)]
pub enum Pieces {
    Whole,
    /// The last may be shorter.
    Ragged,
    Overlapping,
}

impl Iter {
    pub fn range(start: Term, end: Term, ty: TypeVar) -> Iter {
        Iter { len: end.minus(&start), kind: Kind::Range { start, end, ty } }
    }

    pub fn elements(slice: Slice) -> Iter {
        Iter { len: slice.len.clone(), kind: Kind::Elements(slice) }
    }

    pub fn lanes(first: Slice, len: Term) -> Iter {
        Iter { len, kind: Kind::Lanes(first) }
    }

    /// Whether it is one loop, in which each iteration is one item.
    pub fn is_one_loop(&self) -> bool {
        self.len().is_some() && !matches!(self.kind, Kind::List(_))
    }

    pub fn pieces(slice: Slice, size: Term, pieces: Pieces) -> Iter {
        let len = match pieces {
            Pieces::Whole => slice.len.with(BinaryOp::Div, &size),
            Pieces::Ragged => slice.len.divided_up(&size),
            Pieces::Overlapping => slice.len.minus(&size).offset(1),
        };
        Iter { len, kind: Kind::Pieces(slice, size, pieces) }
    }

    pub fn is_enumerated(&self) -> bool {
        match &self.kind {
            Kind::Adapted(_, Adapter::Enumerate) => true,
            Kind::Stride { inner, .. } => inner.is_enumerated(),
            _ => false,
        }
    }

    fn any(&self, test: &impl Fn(&Kind) -> bool) -> bool {
        test(&self.kind)
            || match &self.kind {
                Kind::Stride { inner, .. } | Kind::Adapted(inner, _) => inner.any(test),
                Kind::Zip(sides) => sides.iter().any(|side| side.any(test)),
                _ => false,
            }
    }

    /// Whether making an item runs the user's code, so that it matters which items are skipped.
    fn runs_code(&self) -> bool {
        self.any(&|kind| matches!(kind, Kind::Adapted(_, Adapter::Map(_))))
    }

    /// The number of items, unless some are filtered or flattened.
    pub fn len(&self) -> Option<&Term> {
        let hides =
            |kind: &Kind| matches!(kind, Kind::Adapted(_, Adapter::Filter(_) | Adapter::Flatten));
        (!self.any(&hides)).then_some(&self.len)
    }

    fn adapted(self: Rc<Iter>, adapter: Adapter) -> Iter {
        Iter { len: self.len.clone(), kind: Kind::Adapted(self, adapter) }
    }

    fn stride(self: Rc<Iter>, first: Term, step: Term, len: Term) -> Iter {
        Iter { len, kind: Kind::Stride { inner: self, first, step } }
    }
}

type Body<'b, 'a> = dyn FnMut(&mut Reader<'a>, Value) -> Result<()> + 'b;

impl<'a> Reader<'a> {
    /// `IntoIterator::into_iter`.
    pub(super) fn iterate(&mut self, value: Value, span: Span) -> Result<Rc<Iter>> {
        Ok(Rc::new(match (&value, value.target()) {
            (Value::Iter(iter), _) => return Ok(iter.clone()),
            (Value::List(items), _) => {
                let items =
                    items.iter().map(|item| self.own(item.clone())).collect::<Result<_>>()?;
                self.list_iter(items, span)
            }
            (_, Value::List(items)) => {
                self.list_iter(items.iter().cloned().map(Value::borrowed).collect(), span)
            }
            (Value::Place(location), _) => {
                // It may be a reference, or an array that the loop copies.
                let path = &mut self.sketch.paths[location.path];
                path.maybe_fixed = true;
                let root = self.sketch.root(location.path);
                if !location.indices.is_empty()
                    || matches!(
                        self.sketch.paths[root].origin,
                        crate::frontend::sketch::Origin::Scratch { .. }
                    )
                {
                    self.frozen.push((location.path, span));
                }
                Iter::elements(self.slice(&value, span)?)
            }
            _ => Iter::elements(self.slice(&value, span)?),
        }))
    }

    pub(super) fn list_iter(&mut self, items: Vec<Value>, span: Span) -> Iter {
        Iter { len: self.number(items.len() as i128, span), kind: Kind::List(items) }
    }

    /// `range.contains(&value)`. `None` for any other call.
    pub(super) fn contains(
        &mut self,
        call: &syn::ExprMethodCall,
        iter: &Iter,
    ) -> Result<Option<Value>> {
        let (Kind::Range { start, end, ty }, Some(value), true) =
            (&iter.kind, call.args.first(), call.method == "contains")
        else {
            return Ok(None);
        };
        let value = self.scalar_expr(value, call.method.span())?;
        self.unify(value.ty, *ty, value.span)?;
        let value = self.exact(value);
        let above = self.compare(BinaryOp::Le, start, &value);
        Ok(Some(Value::Scalar(above.with(BinaryOp::And, &self.compare(BinaryOp::Lt, &value, end)))))
    }

    /// `None` if this is no adapter.
    pub(super) fn adapter(
        &mut self,
        call: &syn::ExprMethodCall,
        inner: &Rc<Iter>,
    ) -> Result<Option<Iter>> {
        let (name, span) = (call.method.to_string(), call.method.span());
        let arguments: Vec<_> = call.args.iter().collect();
        let inner = inner.clone();
        let (len, one) = (inner.len.clone(), inner.len.whole(1));
        let needs_position = matches!(
            name.as_str(),
            "clone" | "enumerate" | "zip" | "take" | "skip" | "rev" | "step_by"
        );
        if needs_position && inner.len().is_none() {
            return obstacle(
                &call.method,
                format!("`{name}` cannot follow `filter` or `flat_map`"),
            );
        }
        let trims =
            name == "rev" && inner.any(&|kind| matches!(kind, Kind::Zip(..) | Kind::Stride { .. }));
        if (trims || matches!(name.as_str(), "skip" | "step_by")) && inner.runs_code() {
            return obstacle(
                &call.method,
                format!(
                    "put `{name}` before `map`, whose closure may run for items that are left out"
                ),
            );
        }
        Ok(Some(match (name.as_str(), &arguments[..]) {
            ("clone", []) if !inner.runs_code() => inner.stride(len.whole(0), one, len),
            ("enumerate", []) => inner.adapted(Adapter::Enumerate),
            ("copied" | "cloned", []) => inner.adapted(Adapter::Copied),
            ("flatten", []) => inner.adapted(Adapter::Flatten),
            ("map", [function]) => inner.adapted(Adapter::Map(self.expr(function)?)),
            ("filter", [function]) => inner.adapted(Adapter::Filter(self.expr(function)?)),
            ("flat_map", [function]) => {
                Rc::new(inner.adapted(Adapter::Map(self.expr(function)?))).adapted(Adapter::Flatten)
            }
            ("rev", []) => inner.stride(len.offset(-1), len.whole(-1), len),
            ("take", [count]) => {
                let count = self.count_expr(count, span)?;
                inner.stride(len.whole(0), one, len.with(BinaryOp::Min, &count))
            }
            ("skip", [count]) => {
                let count = self.count_expr(count, span)?;
                inner.stride(count.clone(), one, len.minus(&count))
            }
            ("step_by", [step]) => {
                let step = self.positive(step, span)?;
                inner.stride(len.whole(0), step.clone(), len.divided_up(&step))
            }
            ("zip", [other]) => {
                let other = self.expr(other)?;
                let other = self.iterate(other, span)?;
                self.zip(vec![inner, other], span)?
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn zip_all(&mut self, sides: Vec<Value>, span: Span) -> Result<Value> {
        let sides =
            sides.into_iter().map(|side| self.iterate(side, span)).collect::<Result<_>>()?;
        self.zip(sides, span).map(|iter| Value::Iter(iter.into()))
    }

    fn zip(&mut self, sides: Vec<Rc<Iter>>, span: Span) -> Result<Iter> {
        let lens: Option<Vec<_>> = sides.iter().map(|side| side.len().cloned()).collect();
        let Some([first, others @ ..]) = lens.as_deref().filter(|lens| lens.len() > 1) else {
            return obstacle_at(span, "`zip` cannot take what comes from `filter` or `flat_map`");
        };
        let mut len = first.clone();
        for (at, other) in others.iter().enumerate() {
            if sides[..=at].iter().any(|side| side.runs_code()) {
                // Where the right side ends first, the left makes one item more.
                self.assert(BinaryOp::Le, &len, other);
            }
            len = len.with(BinaryOp::Min, other);
        }
        Ok(Iter { len, kind: Kind::Zip(sides) })
    }

    /// Emits the loops of an iterator, with `body` for each item. The outermost is `id`.
    pub(super) fn drive(&mut self, iter: &Iter, id: LoopId, body: &mut Body<'_, 'a>) -> Result<()> {
        let span = self.sketch.loops[id].span;
        if let Some(len) = self.short_len(iter) {
            self.assert(BinaryOp::Eq, &iter.len, &iter.len.whole(len));
            self.repeats *= len;
            for position in 0..len {
                let item = self.item(iter, &iter.len.whole(position))?;
                body(self, item)?;
            }
            self.repeats /= len;
            return Ok(());
        }
        match &iter.kind {
            Kind::Range { start, end, ty } => {
                self.count(id, [start.clone(), end.clone()], |reader, counter| {
                    body(reader, Value::Scalar(Term::new(TermKind::Retype(counter), *ty, span)))
                })
            }
            Kind::List(items) => items.iter().try_for_each(|item| body(self, item.clone())),
            Kind::Adapted(inner, adapter) if iter.len().is_none() => {
                self.drive(inner, id, &mut |reader, item| match adapter {
                    Adapter::Filter(test) => {
                        let item = reader.own(item)?;
                        let keep = reader.apply(test, vec![item.clone().borrowed()], span)?;
                        let keep = reader.scalar(keep, span)?;
                        reader.expect(&keep, Prim::BOOL)?;
                        reader
                            .branch(
                                keep,
                                |reader| body(reader, item).map(|()| Value::UNIT),
                                |_| Ok(Value::UNIT),
                            )
                            .map(drop)
                    }
                    Adapter::Flatten => {
                        let (items, id) =
                            (reader.iterate(item, span)?, reader.new_loop("_".into(), None, span));
                        reader.drive(&items, id, body)
                    }
                    _ => {
                        let item = reader.adapt(adapter, item, &iter.len)?;
                        body(reader, item)
                    }
                })
            }
            _ => self.count(id, [iter.len.whole(0), iter.len.clone()], |reader, counter| {
                let item = reader.item(iter, &counter)?;
                body(reader, item)
            }),
        }
    }

    /// The item at an exact position below the length.
    pub(super) fn item(&mut self, iter: &Iter, position: &Term) -> Result<Value> {
        let span = iter.len.span;
        Ok(match &iter.kind {
            Kind::Range { start, ty, .. } => {
                Value::Scalar(Term::new(TermKind::Retype(start.plus(position)), *ty, span))
            }
            Kind::Elements(slice) => {
                Value::Place(self.element(slice, position, slice.len.span)).borrowed()
            }
            Kind::Lanes(first) => {
                let lane = first.lane.as_ref().map(|(axis, _)| (*axis, position.clone()));
                Value::Slice(Slice { lane, ..first.clone() })
            }
            Kind::List(items) => match items.first() {
                Some(Value::Ref(_)) => self.list_item(items, position)?.target().clone().borrowed(),
                _ => self.list_item(items, position)?,
            },
            Kind::Pieces(slice, size, pieces) => Value::Slice(match pieces {
                Pieces::Overlapping => slice.part(position, size.clone()),
                Pieces::Whole => slice.part(&position.times(size), size.clone()),
                Pieces::Ragged => {
                    let start = position.times(size);
                    let (left, slack) =
                        (slice.len.minus(&start), slice.len.minus(&iter.len.times(size)));
                    slice.part(&start, size.like(TermKind::Chunk(size.clone(), left, slack)))
                }
            }),
            Kind::Stride { inner, first, step } => {
                self.item(inner, &first.plus(&position.times(step)))?
            }
            Kind::Zip(sides) => {
                let item =
                    |side: &Rc<Iter>| self.item(side, position).and_then(|item| self.own(item));
                Value::tuple(sides.iter().map(item).collect::<Result<_>>()?)
            }
            Kind::Adapted(inner, adapter) => {
                let item = self.item(inner, position)?;
                self.adapt(adapter, item, position)?
            }
        })
    }

    fn adapt(&mut self, adapter: &Adapter, item: Value, position: &Term) -> Result<Value> {
        match adapter {
            Adapter::Enumerate => {
                Ok(Value::tuple(vec![Value::Scalar(self.size(position.clone())), item]))
            }
            Adapter::Copied => self.deref(item, position.span),
            Adapter::Map(function) => self.apply(function, vec![item], position.span),
            Adapter::Filter(_) | Adapter::Flatten => {
                obstacle_at(position.span, "this item has no position")
            }
        }
    }
}
