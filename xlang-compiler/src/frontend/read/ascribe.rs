//! Types that are written in the nest, and in the helpers that it calls.

use super::Reader;
use super::value::Value;
use crate::frontend::hint::Hint;
use crate::frontend::sketch::{Origin, Witness};
use crate::frontend::syntax::{bare_type, obstacle, type_arguments, type_name};
use crate::frontend::types::{Clue, TypeVar};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Result, Type};

impl Reader<'_> {
    /// The class of a written type that must be a number or a `bool`.
    pub(super) fn written_type(&mut self, ty: &Type) -> Result<TypeVar> {
        let name = type_name(ty);
        if let Some(&(_, var)) =
            self.frame.hidden.iter().find(|(other, _)| Some(other) == name.as_ref())
        {
            return Ok(var);
        }
        let types = &mut self.sketch.types;
        let var = match (bare_type(ty), Hint::of_type(ty, &self.around.items)) {
            (Type::Infer(_), _) => return Ok(types.with(Clue::Open)),
            (Type::Path(_), Hint::Prim(prim)) => types.known(prim),
            (Type::Path(path), Hint::Named(name, arguments)) if arguments.is_empty() => {
                if path.path.segments.len() == 1 { types.named(&name) } else { types.fresh() }
            }
            (Type::Path(_), Hint::Unknown) => types.fresh(),
            _ => return obstacle(ty, "this is not a primitive type of at most 64 bits"),
        };
        types.note(var, Clue::Anchored);
        self.check_portable(ty)?;
        self.sketch.witnesses.push(Witness::Type(ty.to_token_stream(), var));
        Ok(var)
    }

    /// Gives a value the type that is declared for it.
    pub(super) fn ascribe(&mut self, value: Value, ty: &Type) -> Result<Value> {
        match (bare_type(ty), value) {
            (Type::Infer(_), value) => Ok(value),
            (Type::Reference(reference), value) => {
                let target = match value {
                    Value::Ref(inner) => (*inner).clone(),
                    other => self.deref(other, reference.and_token.span)?,
                };
                // Coercion may have gone through a `Deref` of the user's.
                if let (Type::Slice(_), Value::Place(location)) =
                    (bare_type(&reference.elem), target.target())
                {
                    self.sketch.paths[location.path].as_slice = true;
                }
                self.ascribe(target.target().clone(), &reference.elem).map(Value::borrowed)
            }
            (Type::Tuple(tuple), Value::Fields(fields)) if tuple.elems.len() == fields.len() => {
                let part = |((_, part), ty)| self.ascribe(part, ty);
                fields
                    .into_iter()
                    .zip(&tuple.elems)
                    .map(part)
                    .collect::<Result<_>>()
                    .map(Value::tuple)
            }
            (
                Type::Array(syn::TypeArray { elem, .. }) | Type::Slice(syn::TypeSlice { elem, .. }),
                Value::List(items),
            ) => items
                .into_iter()
                .map(|item| self.ascribe(item, elem))
                .collect::<Result<_>>()
                .map(Value::List),
            (_, value @ (Value::Scalar(_) | Value::Var(_))) => {
                let term = self.scalar(value.clone(), proc_macro2::Span::call_site())?;
                let written = self.written_type(ty)?;
                self.sketch
                    .types
                    .unify(term.ty, written)
                    .or_else(|_| self.unify(term.ty, written, ty.span()))?;
                Ok(value)
            }
            (_, value) => {
                self.ascribe_loosely(&value, ty)?;
                Ok(value)
            }
        }
    }

    /// For types whose parts are not spelt out beside those of the value.
    fn ascribe_loosely(&mut self, value: &Value, ty: &Type) -> Result<()> {
        match value {
            Value::Fresh(location) => {
                let is_part = |id| self.sketch.root(id) == location.path;
                let stored = self
                    .sketch
                    .paths
                    .iter()
                    .find_map(|(id, path)| path.scalar.filter(|_| is_part(id)));
                if let (Some(stored), Some(element)) = (stored, innermost(ty)) {
                    let written = self.written_type(element)?;
                    self.unify(stored, written, element.span())?;
                }
            }
            Value::Place(location) | Value::Copied(_, location) => {
                let declared = Hint::of_type(ty, &self.around.items);
                let path = &mut self.sketch.paths[location.path];
                let is_own = matches!(path.origin, Origin::Scratch { .. });
                if self.frame.hidden.is_empty()
                    && !is_own
                    && !matches!(&declared, Hint::Named(name, _) if name == "Self")
                {
                    path.hint = std::mem::take(&mut path.hint).or(declared);
                }
            }
            other => self.open(other),
        }
        Ok(())
    }

    /// Notes that a declaration which xlang does not follow fixes the types of a value's numbers.
    pub(super) fn open(&mut self, value: &Value) {
        match value {
            Value::Scalar(term) => self.note(term, Clue::Open),
            Value::Var(var) => self.note(&self.value_of(*var), Clue::Open),
            Value::Ref(inner)
            | Value::Present(inner)
            | Value::Optional(_, inner)
            | Value::Record(_, inner) => self.open(inner),
            Value::Fields(fields) => fields.iter().for_each(|(_, part)| self.open(part)),
            Value::List(items) => items.iter().for_each(|item| self.open(item)),
            Value::Complex(parts) => parts.iter().for_each(|part| self.open(part)),
            _ => {}
        }
    }
}

/// The type of the numbers in `[[T; 4]; 4]` or `Vec<T>`.
fn innermost(ty: &Type) -> Option<&Type> {
    let element = match bare_type(ty) {
        Type::Array(array) => &*array.elem,
        Type::Path(path) if path.path.segments.last()?.ident == "Vec" => {
            type_arguments(&path.path).next()?
        }
        _ => return None,
    };
    innermost(element).or(Some(element))
}
