//! Binding values to patterns.

use super::Reader;
use super::value::{Mutability, Value};
use crate::frontend::syntax::{obstacle, plain_name};
use syn::{Pat, Result};

impl Reader<'_> {
    pub(super) fn bind(&mut self, pattern: &Pat, value: Value) -> Result<()> {
        // A pattern that looks through a reference binds references to the parts.
        let is_borrowed = matches!(value, Value::Ref(_) | Value::Slice(_));
        let part = |value: Value| if is_borrowed { value.borrowed() } else { value };
        match pattern {
            Pat::Ident(binding) if binding.subpat.is_none() => {
                let value = match (&binding.by_ref, &binding.mutability, value) {
                    (Some(_), _, value @ (Value::Place(_) | Value::Var(_))) => value.borrowed(),
                    (Some(by_ref), ..) => return obstacle(by_ref, "this borrows a temporary"),
                    (_, _, Value::Fresh(location)) => Value::Place(location),
                    (_, Some(_), value) => {
                        self.store(&plain_name(&binding.ident), value, Mutability::Mutable)?
                    }
                    (_, None, value) => {
                        self.store(&plain_name(&binding.ident), value, Mutability::Fixed)?
                    }
                };
                self.env.bind(binding.ident.clone(), value);
            }
            Pat::Wild(_) => drop(self.own(value)?),
            Pat::Paren(paren) => self.bind(&paren.pat, value)?,
            Pat::Type(typed) => {
                let value = self.ascribe(value, &typed.ty)?;
                self.bind(&typed.pat, value)?;
            }
            Pat::Reference(reference) => {
                let target = self.deref(value, reference.and_token.span)?;
                self.bind(&reference.pat, target)?;
            }
            Pat::Tuple(tuple) => {
                for (at, inner) in tuple.elems.iter().enumerate() {
                    let field =
                        self.field(value.clone(), &at.into(), tuple.paren_token.span.join())?;
                    self.bind(inner, part(field))?;
                }
            }
            Pat::Struct(record) if record.path.segments.len() == 1 => {
                for inner in &record.fields {
                    let field =
                        self.field(value.clone(), &inner.member, record.brace_token.span.join())?;
                    self.bind(&inner.pat, part(field))?;
                }
            }
            Pat::Slice(list) => {
                let items = self.items(value, list.elems.len(), list.bracket_token.span.join())?;
                for (inner, item) in list.elems.iter().zip(items) {
                    self.bind(inner, part(item))?;
                }
            }
            _ => return obstacle(pattern, "xlang cannot read this pattern"),
        }
        Ok(())
    }
}

/// The name of the loop that binds this pattern: its variable, or the index of `enumerate`.
pub fn loop_name(pattern: &Pat, is_enumerated: bool) -> String {
    match pattern {
        Pat::Ident(binding) => plain_name(&binding.ident),
        Pat::Reference(syn::PatReference { pat, .. }) | Pat::Type(syn::PatType { pat, .. }) => {
            loop_name(pat, is_enumerated)
        }
        Pat::Tuple(tuple) if is_enumerated && !tuple.elems.is_empty() => {
            loop_name(&tuple.elems[0], false)
        }
        _ => "_".into(),
    }
}
