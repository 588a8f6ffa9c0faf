//! `Option`s, as a condition and a value.

use super::Reader;
use super::value::{Slice, Value};
use crate::frontend::hint::Hint;
use crate::frontend::sketch::{Location, Step, Term, TermKind};
use crate::frontend::syntax::{bare, last_name, obstacle, obstacle_at};
use crate::frontend::types::{Clue, Prim, TypeVar};
use crate::ir::{BinaryOp, UnaryOp};
use proc_macro2::Span;
use syn::{Expr, Result};

impl Reader<'_> {
    /// `slice.get(position)`.
    pub(super) fn element_if_any(&mut self, slice: &Slice, position: &Term, span: Span) -> Value {
        let above = self.compare(BinaryOp::Le, &position.whole(0), position);
        let inside = above.with(BinaryOp::And, &self.compare(BinaryOp::Lt, position, &slice.len));
        let element = Value::Place(self.element(slice, position, span)).borrowed();
        Value::Optional(self.fix(inside), element.into())
    }

    /// `left.checked_sub(right)`, for unsigned integers.
    pub(super) fn checked_difference(&mut self, left: Term, right: Term) -> Result<Value> {
        match self.sketch.types.prim(left.ty) {
            Some(prim) if prim.unsigned() != prim => {
                return obstacle_at(
                    left.span,
                    "xlang reads `checked_sub` only for unsigned integers",
                );
            }
            Some(_) => {}
            None => self.expect(&left, Prim::Usize)?,
        }
        let (left, right) = (self.fix(left), self.fix(right));
        let fits = self.compare(BinaryOp::Le, &right, &left);
        Ok(Value::Optional(self.fix(fits), Value::Scalar(left.with(BinaryOp::Sub, &right)).into()))
    }

    /// An `Option` from outside the nest is a container of at most one element. Any other value stays.
    pub(super) fn outer_option(&mut self, value: Value, span: Span) -> Result<Value> {
        let is_option = |at: &&Location| {
            at.indices.is_empty() && matches!(self.sketch.paths[at.path].hint, Hint::Optional(_))
        };
        let Some(path) = value.location().filter(is_option).map(|at| at.path) else {
            return Ok(value);
        };
        self.frozen.push((path, span));
        self.sketch.paths[path].maybe_fixed = true;
        let slice = self.slice(&value, span)?;
        let (is_some, inner) = (
            self.compare(BinaryOp::Lt, &slice.start, &slice.len),
            self.element(&slice, &slice.start, span),
        );
        let inner = if let Value::Ref(_) = value {
            Value::Place(inner).borrowed()
        } else {
            Value::Place(inner)
        };
        Ok(Value::Optional(self.fix(is_some), inner.into()))
    }

    /// `Some(value)`, and `None` as a value of no known form.
    pub(super) fn option(&mut self, inner: Option<Value>, span: Span) -> Value {
        let never = self.typed(TermKind::Whole(0), Prim::BOOL, span);
        inner.map_or(Value::Optional(never, Value::Never.into()), |inner| {
            Value::Present(inner.into())
        })
    }

    /// `ty::try_from(value)`, between integers.
    pub(super) fn narrowed(&mut self, value: Term, ty: TypeVar) -> Value {
        [value.ty, ty].into_iter().for_each(|ty| self.sketch.types.note(ty, Clue::Integer));
        self.note(&value, Clue::Width);
        let value = self.fix(value);
        let narrow = self.convert(value.clone(), ty);
        let narrow = self.fix(narrow);
        let is_same =
            self.compare(BinaryOp::Eq, &value, &value.like(TermKind::Cast(narrow.clone())));
        let [one, other] =
            [&value, &narrow].map(|side| self.compare(BinaryOp::Lt, side, &side.whole(0)));
        let fits = is_same.with(BinaryOp::And, &one.with(BinaryOp::Xor, &other).map(UnaryOp::Not));
        Value::Optional(self.fix(fits), Value::Scalar(narrow).into())
    }

    /// Whether an `Option` holds something, and what.
    pub(super) fn contents(&mut self, option: &Value, span: Span) -> Option<(Term, Value)> {
        match option {
            Value::Optional(condition, inner) => Some((condition.clone(), (**inner).clone())),
            Value::Present(inner) => {
                Some((self.typed(TermKind::Whole(1), Prim::BOOL, span), (**inner).clone()))
            }
            _ => None,
        }
    }

    pub(super) fn option_method(
        &mut self,
        call: &syn::ExprMethodCall,
        option: Value,
    ) -> Result<Value> {
        let (name, span) = (call.method.to_string(), call.method.span());
        let unknown =
            || obstacle(&call.method, format!("xlang does not know `{name}` on an `Option`"));
        let Some((condition, inner)) = self.contents(&option, span) else { return unknown() };
        let arguments: Vec<_> = call.args.iter().map(bare).collect();
        match (name.as_str(), &arguments[..], &inner) {
            ("unwrap", [], _) | ("expect", [Expr::Lit(_)], _) => {
                self.block
                    .extend((condition.as_whole() != Some(1)).then_some(Step::Assert(condition)));
                Ok(inner)
            }
            ("is_some", [], _) => Ok(Value::Scalar(condition)),
            ("is_none", [], _) => Ok(Value::Scalar(condition.map(UnaryOp::Not))),
            // Values that have no order are not greater either.
            ("unwrap_or", [Expr::Path(default)], Value::Ordering(_))
                if matches!(last_name(&default.path).as_str(), "Equal" | "Less") =>
            {
                Ok(inner)
            }
            ("copied" | "cloned", [], _) => {
                self.map_option(condition, |reader| reader.deref(inner, span))
            }
            ("map", [function], _) => {
                let function = self.expr(function)?;
                self.map_option(condition, |reader| reader.apply(&function, vec![inner], span))
            }
            ("unwrap_or", [default], _) => {
                let (default, is_borrowed) =
                    (self.arguments([*default])?.remove(0), matches!(inner, Value::Ref(_)));
                let value = self.branch(
                    condition,
                    |_| Ok(inner.target().clone()),
                    |_| Ok(default.target().clone()),
                )?;
                Ok(if is_borrowed { value.borrowed() } else { value })
            }
            ("map_or", [default, function], _) => {
                let (default, function) =
                    (self.arguments([*default])?.remove(0), self.expr(function)?);
                self.branch(
                    condition,
                    |reader| reader.apply(&function, vec![inner], span),
                    |_| Ok(default),
                )
            }
            _ => unknown(),
        }
    }

    fn map_option(
        &mut self,
        condition: Term,
        make: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        if condition.as_whole() == Some(1) {
            let inner = make(self)?;
            return self.own(inner).map(|inner| Value::Present(inner.into()));
        }
        let is_copied = |reader: &mut Self| match make(reader)? {
            Value::Ref(_) => obstacle_at(condition.span, "this `Option` must hold a number"),
            value => Ok(value),
        };
        let inner = self.branch(condition.clone(), is_copied, |_| Ok(Value::Never))?;
        Ok(Value::Optional(condition, inner.into()))
    }

    /// A stand-in of the same form, for an arm that gives no value.
    pub(super) fn blank(&mut self, like: &Value, span: Span) -> Value {
        match like {
            Value::Fields(fields) => Value::Fields(
                fields
                    .iter()
                    .map(|(member, part)| (member.clone(), self.blank(part, span)))
                    .collect(),
            ),
            Value::Never => Value::UNIT,
            Value::List(items) => {
                Value::List(items.iter().map(|item| self.blank(item, span)).collect())
            }
            Value::Present(_) | Value::Optional(..) => self.option(None, span),
            _ => Value::Scalar(Term::new(TermKind::Whole(0), self.sketch.types.fresh(), span)),
        }
    }
}
