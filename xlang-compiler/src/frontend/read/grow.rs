//! `push` and `extend`: stores into room that the call site reserves, at a running index.

use super::Reader;
use super::value::{Mutability, Value};
use crate::frontend::sketch::{Location, Origin, PathId, TermKind};
use crate::frontend::types::Prim;
use crate::ir::BinaryOp;
use proc_macro2::Span;
use syn::Result;

impl Reader<'_> {
    /// `None` if the call adds nothing to a `Vec`.
    pub(super) fn growth(
        &mut self,
        call: &syn::ExprMethodCall,
        receiver: &Value,
    ) -> Result<Option<Value>> {
        let (name, span) = (call.method.to_string(), call.method.span());
        let (Value::Place(vector), Some(argument), 1) =
            (receiver.target(), call.args.first(), call.args.len())
        else {
            return Ok(None);
        };
        if !vector.indices.is_empty()
            || !matches!(name.as_str(), "push" | "extend" | "extend_from_slice")
        {
            return Ok(None);
        }
        self.doubt_mutability(vector.path);
        let argument = self.expr(argument)?;
        if name == "push" {
            self.push(vector, argument, span)?;
        } else {
            let (items, id) =
                (self.iterate(argument, span)?, self.new_loop("_".into(), None, span));
            self.drive(&items, id, &mut |reader, item| reader.push(vector, item, span))?;
        }
        Ok(Some(Value::UNIT))
    }

    fn push(&mut self, vector: &Location, item: Value, span: Span) -> Result<()> {
        let room = self.child(vector.path, Origin::Appended(vector.path), span);
        self.append(room, item, span)
    }

    /// Stores an item after those that the nest has stored in `room` so far.
    pub(super) fn append(&mut self, room: PathId, item: Value, span: Span) -> Result<()> {
        let item = self.scalar(item, span)?;
        let room = self.whole_slice(&Value::at(room), span)?;
        let elements = self.element(&room, &room.start, span).path;
        let known =
            self.pushed.iter().find(|(other, _)| *other == elements).map(|&(_, count)| count);
        let count = known.unwrap_or_else(|| {
            let like = self.typed(TermKind::Whole(0), Prim::Usize, span);
            let count = self.variable("pushed", &like, Mutability::Mutable);
            self.pushed.push((elements, count));
            count
        });
        let before = self.value_of(count);
        let position = self.within(before.clone(), room.len.offset(-1))?;
        let element = self.element(&room, &position, span);
        self.assign(Value::Place(element), Value::Scalar(item), span)?;
        self.assign(
            Value::Var(count),
            Value::Scalar(before.checked(BinaryOp::Add, &before.whole(1))),
            span,
        )
    }
}
