//! Deciding what a method call is.

use super::Reader;
use super::value::Value;
use crate::frontend::sketch::{Origin, PathId, Witness};
use crate::frontend::syntax::{obstacle, writes};
use syn::Result;

impl Reader<'_> {
    pub(super) fn method(&mut self, call: &syn::ExprMethodCall) -> Result<Value> {
        if let Some(constant) = self.unwrapped_constant(call)? {
            return Ok(constant);
        }
        let receiver = self.expr(&call.receiver)?;
        let receiver = self.outer_option(receiver, call.method.span())?;
        let (name, span) = (call.method.to_string(), call.method.span());
        match (&receiver, name.as_str()) {
            (Value::Present(_) | Value::Optional(..), _) => {
                return self.option_method(call, receiver);
            }
            (_, "into_iter") if call.args.is_empty() => {
                // Before the edition of 2021, this borrows an array. Items can be used either way.
                return self.iterate(receiver, span).map(Value::Iter);
            }
            (Value::Iter(iter), _) => {
                if let Some(value) = self.contains(call, iter)? {
                    return Ok(value);
                }
                return match self.adapter(call, iter)? {
                    Some(adapted) => Ok(Value::Iter(adapted.into())),
                    None => self.consumer(call, iter),
                };
            }
            _ => {}
        }
        if let Some(value) = self.inline_method(call, &receiver)? {
            return Ok(value);
        }
        if self.is_complex(&receiver) {
            let receiver = self.own(receiver)?;
            let arguments = self.arguments(&call.args)?;
            return self.complex_method(&call.method, receiver, &arguments);
        }
        if let Some(value) = self.slice_method(call, &receiver)? {
            self.doubt_method(call, &receiver);
            return Ok(value);
        }
        if let Some(value) = self.growth(call, &receiver)? {
            return Ok(value);
        }
        if let Some(value) = self.grid_method(call, &receiver)? {
            return Ok(value);
        }
        if let Some(value) = self.ordering(call, &receiver)? {
            return Ok(value);
        }
        if let Some(value) = self.scalar_method(call, &receiver)? {
            return Ok(value);
        }
        if let Some(value) = self.pure_accessor(call, &receiver)? {
            return Ok(value);
        }
        obstacle(
            &call.method,
            format!(
                "xlang cannot see what `{name}` does; it reads the methods that this module defines"
            ),
        )
    }

    /// A container that is not itself a slice lets a trait's method come before the slice's.
    fn doubt_method(&mut self, call: &syn::ExprMethodCall, receiver: &Value) {
        let Some(location) = receiver.location() else { return };
        if writes(&call.method) {
            self.doubt_mutability(location.path);
        }
        let is_inherent =
            ["len", "is_empty", "as_slice", "as_mut_slice"].iter().any(|name| call.method == name);
        if !is_inherent {
            self.sketch.witnesses.push(Witness::SliceMethod(
                location.path,
                call.method.clone(),
                call.args.len(),
            ));
        }
    }

    /// A method that writes to a slice may take `&self` on some other type, so a call of it does not
    /// show that its receiver can be borrowed mutably.
    pub(super) fn doubt_mutability(&mut self, path: PathId) {
        let is_mutable = match self.sketch.paths[self.sketch.root(path)].origin {
            Origin::Variable(_, at) => self.around.bindings[at].is_writable(),
            _ => true,
        };
        self.sketch.paths[path].maybe_fixed |= !is_mutable;
    }
}
