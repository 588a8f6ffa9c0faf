//! Indexing, sub-slices, arrays of the nest's own, and the methods of slices.

use super::Reader;
use super::constant::SHORT;
use super::iterator::{Iter, Pieces};
use super::value::{Slice, Value};
use crate::frontend::hint::Hint;
use crate::frontend::sketch::{Location, Origin, PathId, Term, TermKind};
use crate::frontend::syntax::{bare, obstacle, obstacle_at, repeat_macro};
use crate::frontend::types::Prim;
use crate::ir::{BinaryOp, LoopId};
use proc_macro2::Span;
use syn::{Expr, Result};

impl Reader<'_> {
    /// The length of a container.
    fn extent(&mut self, of: &Location, span: Span) -> Term {
        let elements = self.child(of.path, Origin::Element(of.path), span);
        self.touch(elements);
        match &self.sketch.paths[self.sketch.root(of.path)].origin {
            Origin::Scratch { extents, .. } if of.indices.len() < extents.len() => {
                extents[of.indices.len()].clone()
            }
            _ => self.typed(TermKind::Extent(elements, of.indices.len()), Prim::Exact, span),
        }
    }

    /// All of a container.
    pub(super) fn whole_slice(&mut self, value: &Value, span: Span) -> Result<Slice> {
        let of = match value.target() {
            Value::Slice(slice) => return Ok(slice.clone()),
            Value::Place(location) | Value::Fresh(location) => location.clone(),
            Value::Copied(copy, location) => self.original(*copy, location, span)?,
            Value::Function(path) => {
                return obstacle(path, "xlang cannot see where this is declared");
            }
            _ => return obstacle_at(span, "this needs a slice, a `Vec` or an array"),
        };
        let of = self.picked(&of, span);
        let path = &self.sketch.paths[of.path];
        if matches!(path.hint, Hint::Iterator(_) | Hint::Foreign | Hint::Prim(_) | Hint::Tuple(_)) {
            return obstacle_at(
                span,
                format!("`{}` is not a slice, a `Vec` or an array", path.name),
            );
        }
        let len = self.extent(&of, span);
        Ok(Slice { of, start: len.whole(0), len, lane: None })
    }

    /// The same, for uses that rely on the container's length or methods.
    pub(super) fn slice(&mut self, value: &Value, span: Span) -> Result<Slice> {
        let slice = self.whole_slice(value, span)?;
        if !matches!(value.target(), Value::Slice(_)) {
            self.sketch.paths[slice.of.path].as_slice = true;
        }
        Ok(slice)
    }

    /// The element at an exact position that is known to be in bounds.
    pub(super) fn element(&mut self, slice: &Slice, position: &Term, span: Span) -> Location {
        let index = Term { span, ..slice.start.plus(position) };
        if let Some((axis, across)) = &slice.lane {
            let mut indices = vec![index];
            indices.insert(*axis, across.clone());
            return Location { path: self.cells(slice.of.path, 2, span), indices };
        }
        self.sketch.paths[slice.of.path].is_long |= !self.is_short(&index);
        let path = self.child(slice.of.path, Origin::Element(slice.of.path), span);
        Location { path, indices: slice.of.indices.iter().cloned().chain([index]).collect() }
    }

    /// The elements of something that must have exactly `count`.
    pub(super) fn items(&mut self, value: Value, count: usize, span: Span) -> Result<Vec<Value>> {
        if let Value::List(items) = value.target() {
            return Ok(items.clone());
        }
        let last = self.typed(TermKind::Whole(count as i128 - 1), Prim::Usize, span);
        let items = (0..count)
            .map(|at| self.index(&value, last.whole(at as i128), span))
            .collect::<Result<_>>()?;
        let len = match value.location() {
            Some(location) => {
                let location = self.picked(location, span);
                self.sketch.paths[location.path].as_slice = true;
                self.extent(&location, span)
            }
            None => self.slice(&value, span)?.len,
        };
        self.assert(BinaryOp::Le, &len, &len.whole(count as i128));
        Ok(items)
    }

    pub(super) fn index_expr(&mut self, index: &syn::ExprIndex) -> Result<Value> {
        let base = self.expr(&index.expr)?;
        self.subscript(base, &index.index, index.bracket_token.span.join())
    }

    pub(super) fn subscript(&mut self, base: Value, subscript: &Expr, span: Span) -> Result<Value> {
        if let Expr::Range(range) = bare(subscript) {
            return self.sub_slice(&base, range, span);
        }
        let subscript = self.expr(subscript)?;
        if let Some(value) = self.inline_index(&base, &subscript, span)? {
            return Ok(value);
        }
        match subscript {
            Value::List(indices) => self.cell(&base, indices, span),
            Value::Fields(indices) => {
                self.cell(&base, indices.into_iter().map(|(_, index)| index).collect(), span)
            }
            position => {
                let position = self.scalar(position, span)?;
                self.index(&base, position, span)
            }
        }
    }

    pub(super) fn index(&mut self, base: &Value, position: Term, span: Span) -> Result<Value> {
        let position = self.folded(Term { span, ..position });
        match (base.target(), position.as_whole()) {
            (Value::List(items), _) => {
                let last = self.number(items.len() as i128 - 1, span);
                let position = self.within(position, last)?;
                self.list_item(items, &position)
            }
            (Value::Copied(copy, location), Some(_)) => {
                let Value::Place(element) =
                    self.index(&Value::Place(location.clone()), position, span)?
                else {
                    return obstacle_at(span, "xlang cannot index this");
                };
                Ok(Value::Copied(*copy, element))
            }
            _ => {
                let slice = self.whole_slice(base, span)?;
                let position = self.within(position, slice.len.offset(-1))?;
                Ok(Value::Place(self.element(&slice, &position, span)))
            }
        }
    }

    /// One of `[a, b, c]`.
    pub(super) fn list_item(&mut self, items: &[Value], position: &Term) -> Result<Value> {
        let (span, position) = (position.span, &self.folded(position.clone()));
        if let Some(item) = position.as_whole().and_then(|at| items.get(at as usize)) {
            return Ok(item.clone());
        }
        self.has_small_array |= items.len() as i128 <= SHORT;
        let Some((last, others)) = items.split_last() else {
            return obstacle_at(span, "this array is empty");
        };
        let mut chosen = self.scalar(last.clone(), span)?;
        for (at, item) in others.iter().enumerate().rev() {
            let item = self.scalar(item.clone(), span)?;
            self.unify(item.ty, chosen.ty, span)?;
            chosen = self
                .compare(BinaryOp::Eq, position, &position.whole(at as i128))
                .select(&item, &chosen);
        }
        Ok(Value::Scalar(self.fix(chosen)))
    }

    fn sub_slice(&mut self, base: &Value, range: &syn::ExprRange, span: Span) -> Result<Value> {
        let whole = self.slice(base, span)?;
        let bound = |reader: &mut Self, expr: &Expr, slack: i128| {
            let term = reader.scalar_expr(expr, span)?;
            Ok::<_, syn::Error>(reader.within(term, whole.len.offset(-slack))?.offset(slack))
        };
        let inclusive = matches!(range.limits, syn::RangeLimits::Closed(_));
        let start =
            range.start.as_ref().map_or(Ok(whole.len.whole(0)), |start| bound(self, start, 0))?;
        let end = range
            .end
            .as_ref()
            .map_or(Ok(whole.len.clone()), |end| bound(self, end, inclusive.into()))?;
        self.assert(BinaryOp::Le, &start, &end);
        Ok(Value::Slice(whole.part(&start, end.minus(&start))))
    }

    /// `[value; n]` and `vec![value; n]`, nested to any depth.
    pub(super) fn repeat(&mut self, expr: &Expr) -> Result<Value> {
        let span = Span::call_site();
        let (mut element, mut extents) = (expr.clone(), Vec::new());
        while let Some((inner, len)) = repetition(&element) {
            let len = self.scalar_expr(&len, span)?;
            let most = self.number(LONGEST_SCRATCH, span);
            extents.push(self.within(len, most)?);
            element = inner;
        }
        if extents.is_empty() {
            return obstacle(expr, "xlang reads only `vec![value; length]`");
        }
        let value = self.scalar_expr(&element, span)?;
        let value = Value::Scalar(self.fix(value));
        if let (Hint::Array(_, Some(len @ 1..=SHORT)), [extent]) =
            (Hint::of_repetition(expr, &self.around.items), &extents[..])
        {
            self.has_small_array = true;
            if self.choices.unrolls {
                self.assert(BinaryOp::Eq, extent, &extent.whole(len));
                return Ok(Value::List(vec![value; len as usize]));
            }
        }
        let path = self.scratch(extents.clone(), span);
        if let Expr::Repeat(_) = bare(expr) {
            self.sketch.paths[path].hint = Hint::of_repetition(expr, &self.around.items);
        }
        self.fill_nested(Value::at(path), extents.len(), &value, span)?;
        Ok(Value::Fresh(Location { path, indices: Vec::new() }))
    }

    fn scratch(&mut self, extents: Vec<Term>, span: Span) -> PathId {
        let name = format!("temporary{}", self.sketch.paths.len());
        self.root_path(name, Origin::Scratch { extents, depth: self.depth }, span)
    }

    /// The items of an iterator, in an array of the nest's own.
    pub(super) fn gather(&mut self, items: &Iter, id: LoopId) -> Result<Value> {
        let span = self.sketch.loops[id].span;
        let Some(len) = items.len() else {
            return obstacle_at(span, "`collect` must make an element for each item");
        };
        self.assert(BinaryOp::Le, &len.whole(0), len);
        self.assert(BinaryOp::Le, len, &len.whole(LONGEST_SCRATCH));
        let path = self.scratch(vec![len.clone()], span);
        self.store_items(items, len, path, id)?;
        Ok(Value::Fresh(Location { path, indices: Vec::new() }))
    }

    fn fill_nested(
        &mut self,
        target: Value,
        levels: usize,
        value: &Value,
        span: Span,
    ) -> Result<()> {
        if levels == 0 {
            return self.assign(target, value.clone(), span);
        }
        let slice = self.slice(&target, span)?;
        self.each_position(&slice, span, |reader, position| {
            let element = reader.element(&slice, &position, span);
            reader.fill_nested(Value::Place(element), levels - 1, value, span)
        })
    }

    fn each_position(
        &mut self,
        slice: &Slice,
        span: Span,
        body: impl FnOnce(&mut Self, Term) -> Result<()>,
    ) -> Result<()> {
        let id = self.new_loop("_".into(), None, span);
        self.count(id, [slice.len.whole(0), slice.len.clone()], body)
    }

    /// `None` if slices have no such method.
    pub(super) fn slice_method(
        &mut self,
        call: &syn::ExprMethodCall,
        receiver: &Value,
    ) -> Result<Option<Value>> {
        let (name, span) = (call.method.to_string(), call.method.span());
        let stem = name.strip_suffix("_mut").unwrap_or(&name);
        let arguments: Vec<_> = call.args.iter().collect();
        let iter = |iter: Iter| Value::Iter(iter.into());
        Ok(Some(match (stem, &arguments[..], receiver.target()) {
            ("iter", [], Value::List(items)) => {
                iter(self.list_iter(items.iter().cloned().map(Value::borrowed).collect(), span))
            }
            ("len", [], Value::List(items)) => {
                Value::Scalar(self.typed(TermKind::Whole(items.len() as i128), Prim::Usize, span))
            }
            ("iter", [], _) => iter(Iter::elements(self.slice(receiver, span)?)),
            ("as_slice" | "as_mut_slice", [], _) => Value::Slice(self.slice(receiver, span)?),
            ("len", [], _) => {
                let len = self.slice(receiver, span)?.len;
                Value::Scalar(self.size(len))
            }
            ("is_empty", [], _) => {
                let len = self.slice(receiver, span)?.len;
                Value::Scalar(self.compare(BinaryOp::Le, &len, &len.whole(0)))
            }
            ("get", [position], _)
                if !matches!(bare(position), Expr::Range(_) | Expr::Tuple(_) | Expr::Array(_)) =>
            {
                let (slice, position) =
                    (self.slice(receiver, span)?, self.count_expr(position, span)?);
                self.element_if_any(&slice, &position, span)
            }
            ("first" | "last", [], _) => {
                let slice = self.slice(receiver, span)?;
                let position =
                    if stem == "last" { slice.len.offset(-1) } else { slice.len.whole(0) };
                self.element_if_any(&slice, &position, span)
            }
            ("map", [function], _) if name == "map" => {
                let items = self.spread(receiver.target().clone(), span)?;
                let Value::List(items) = self.own(items)? else { return Ok(None) };
                let function = self.expr(function)?;
                let apply =
                    |item| self.apply(&function, vec![item], span).and_then(|item| self.own(item));
                Value::List(items.into_iter().map(apply).collect::<Result<_>>()?)
            }
            ("to_vec", [], _) => {
                let items = Iter::elements(self.slice(receiver, span)?);
                let id = self.new_loop("_".into(), None, span);
                self.gather(&items, id)?
            }
            ("get_unchecked", [subscript], _) => {
                self.slice(receiver, span)?;
                self.subscript(receiver.clone(), subscript, span)?.borrowed()
            }
            ("chunks" | "chunks_exact" | "windows", [size], _) => {
                let (slice, size) = (self.slice(receiver, span)?, self.positive(size, span)?);
                let pieces = match stem {
                    "chunks" => Pieces::Ragged,
                    "windows" => Pieces::Overlapping,
                    _ => Pieces::Whole,
                };
                iter(Iter::pieces(slice, size, pieces))
            }
            ("split_at", [middle], _) => {
                let (slice, middle) =
                    (self.slice(receiver, span)?, self.scalar_expr(middle, span)?);
                let middle = self.within(middle, slice.len.clone())?;
                let halves = [
                    slice.part(&middle.whole(0), middle.clone()),
                    slice.part(&middle, slice.len.minus(&middle)),
                ];
                Value::tuple(halves.map(Value::Slice).into())
            }
            ("fill", [value], _) => {
                let slice = Value::Slice(self.slice(receiver, span)?);
                let value = self.arguments([*value])?.remove(0);
                self.fill_nested(slice, 1, &value, span)?;
                Value::UNIT
            }
            ("copy_from_slice" | "clone_from_slice", [source], _) => {
                let (target, source) = (self.slice(receiver, span)?, self.expr(source)?);
                let source = self.slice(&source, span)?;
                self.assert(BinaryOp::Eq, &target.len, &source.len);
                self.each_position(&target, span, |reader, position| {
                    let [to, from] = [&target, &source]
                        .map(|slice| Value::Place(reader.element(slice, &position, span)));
                    reader.assign(to, from, span)
                })?;
                Value::UNIT
            }
            ("swap", [one, other], _) => {
                let slice = Value::Slice(self.slice(receiver, span)?);
                let (one, other) = (
                    self.subscript(slice.clone(), one, span)?,
                    self.subscript(slice, other, span)?,
                );
                self.swap([one, other], span)?
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn swap(&mut self, [one, other]: [Value; 2], span: Span) -> Result<Value> {
        let (first, second) = (self.own(one.clone())?, self.own(other.clone())?);
        self.assign(one, second, span)?;
        self.assign(other, first, span)?;
        Ok(Value::UNIT)
    }

    /// A `usize` for which zero is a panic.
    pub(super) fn positive(&mut self, expr: &Expr, span: Span) -> Result<Term> {
        let size = self.count_expr(expr, span)?;
        self.assert(BinaryOp::Le, &size.whole(1), &size);
        Ok(size)
    }

    /// A `usize`, as an exact integer.
    pub(super) fn count_expr(&mut self, expr: &Expr, span: Span) -> Result<Term> {
        let size = self.scalar_expr(expr, span)?;
        self.expect(&size, Prim::Usize)?;
        Ok(self.exact(size))
    }
}

/// The most elements along one axis of an array that a nest makes for itself.
const LONGEST_SCRATCH: i128 = 1 << 24;

fn repetition(expr: &Expr) -> Option<(Expr, Expr)> {
    match bare(expr) {
        Expr::Repeat(repeat) => Some(((*repeat.expr).clone(), (*repeat.len).clone())),
        Expr::Macro(call) => repeat_macro(&call.mac),
        _ => None,
    }
}

impl Slice {
    pub(super) fn part(&self, from: &Term, len: Term) -> Slice {
        Slice { start: self.start.plus(from), len, ..self.clone() }
    }
}
