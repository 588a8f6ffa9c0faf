//! Inlining closures, and the functions and methods that are visible.

use super::Reader;
use super::call::associated;
use super::control::Exit;
use super::names::{Captures, Env, Frame};
use super::value::{Closure, Slice, Value};
use crate::frontend::hint::Hint;
use crate::frontend::items::{Helper, Owner};
use crate::frontend::sketch::{Slot, Witness};
use crate::frontend::syntax::{
    bare_type, last_name, obstacle, obstacle_at, text, type_arguments, type_name,
};
use crate::frontend::types::Clue;
use crate::ir::BinaryOp;
use proc_macro2::{Ident, Span};
use std::rc::Rc;
use syn::{FnArg, Result, ReturnType, Type};

/// The parameters and their bounds, in a form that can be compared.
fn bounds(generics: &syn::Generics) -> String {
    let types: Vec<_> = generics.type_params().map(text).collect();
    types.join(",") + &text(&generics.where_clause)
}

fn parameter_names(generics: &syn::Generics) -> impl Iterator<Item = &Ident> {
    let types = generics.type_params().map(|parameter| &parameter.ident);
    types.chain(generics.const_params().map(|parameter| &parameter.ident))
}

impl Reader<'_> {
    pub(super) fn closure(&mut self, source: &syn::ExprClosure) -> Result<Value> {
        if source.asyncness.is_some() {
            return obstacle(&source.asyncness, "xlang cannot read an `async` closure");
        }
        let (env, frame) = (self.env.clone(), self.frame.clone());
        let mark = (self.sketch.vars.len(), self.writes.len());
        Ok(Value::Closure(
            Closure { source: source.clone().into(), env, frame, born: Some(mark) }.into(),
        ))
    }

    pub(super) fn inline_closure(
        &mut self,
        closure: &Closure,
        arguments: Vec<Value>,
        span: Span,
    ) -> Result<Value> {
        let source = &closure.source;
        if source.inputs.len() != arguments.len() {
            return obstacle_at(span, "this closure takes another number of arguments");
        }
        let (reads, own_writes) = (self.reads.len(), self.writes.len());
        let value = self.within_frame(closure.env.clone(), closure.frame.clone(), |reader| {
            for (pattern, argument) in source.inputs.iter().zip(arguments) {
                if let (None, Value::Scalar(term)) = (closure.born, &argument) {
                    reader.note(term, Clue::Open);
                }
                reader.bind(pattern, argument)?;
            }
            let value = reader.expr_before(&source.body, &Exit::Return)?;
            reader.returned(value, &source.output)
        })?;
        if let (Some(token), Some((vars, writes))) = (source.capture, closure.born) {
            // A `move` closure has copies of the variables from before it.
            let is_captured = |slot: &&_| match **slot {
                Slot::Var(var) => (var.0 as usize) < vars,
                Slot::Path(path) => self.sketch.paths[path].rank == 0,
            };
            let changed = self.writes[own_writes..].iter().any(|slot| is_captured(&slot));
            let variable =
                self.reads[reads..].iter().filter(is_captured).copied().collect::<Vec<_>>();
            if changed {
                return obstacle(
                    &token,
                    "this `move` closure works on copies of variables that change",
                );
            }
            self.moved.extend(variable.into_iter().map(|slot| (slot, writes, token.span)));
        }
        Ok(value)
    }

    pub(super) fn within_frame(
        &mut self,
        env: Env,
        frame: Rc<Frame>,
        read: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let outer =
            (std::mem::replace(&mut self.env, env), std::mem::replace(&mut self.frame, frame));
        let value = read(self)?;
        (self.env, self.frame) = outer;
        Ok(value)
    }

    /// What a call gives is a value, even where its body ends in a place.
    fn returned(&mut self, value: Value, output: &ReturnType) -> Result<Value> {
        let value = match output {
            ReturnType::Type(_, ty) => self.ascribe(value, ty)?,
            ReturnType::Default => value,
        };
        match value {
            Value::Scalar(_) => Ok(value),
            other => self.own(other),
        }
    }

    pub(super) fn associated_helper(&self, path: &syn::ExprPath) -> Option<Rc<Helper>> {
        let (ty, function) = associated(path)?;
        let name = match type_name(&ty)? {
            name if name == "Self" => type_name(&self.frame.owner.as_ref()?.ty)?,
            name => name,
        };
        let mut inherent = self.around.items.methods(&function.to_string(), Some(&name));
        inherent
            .retain(|helper| helper.owner.as_ref().is_some_and(|owner| owner.of_trait.is_none()));
        (inherent.len() == 1).then(|| inherent.remove(0))
    }

    /// A method of a visible `impl` block.
    pub(super) fn inline_method(
        &mut self,
        call: &syn::ExprMethodCall,
        receiver: &Value,
    ) -> Result<Option<Value>> {
        let Some(helper) = self
            .find_method(&call.method.to_string(), receiver, |owner| owner.is_none())
            .filter(|helper| self.may_inline(helper))
        else {
            return Ok(None);
        };
        let mut arguments = vec![self.receiver_for(&helper, receiver)?];
        arguments.extend(self.arguments(&call.args)?);
        self.inline(&helper, arguments, call.method.span()).map(Some)
    }

    /// A visible `impl Index`, which serves for writes too if `index_mut` gives the same place.
    pub(super) fn inline_index(
        &mut self,
        base: &Value,
        subscript: &Value,
        span: Span,
    ) -> Result<Option<Value>> {
        let takes_subscript =
            |path: &syn::Path| match (type_arguments(path).next().map(bare_type), subscript) {
                (Some(Type::Tuple(tuple)), Value::Fields(parts)) => {
                    tuple.elems.len() == parts.len()
                }
                (Some(Type::Array(_)), Value::List(_)) => true,
                (Some(Type::Path(index)), _) => {
                    !matches!(subscript, Value::Fields(_) | Value::List(_))
                        && type_arguments(&index.path).next().is_none()
                }
                _ => false,
            };
        let of_trait = |name: &'static str| {
            move |path: Option<&syn::Path>| {
                path.is_some_and(|path| last_name(path) == name && takes_subscript(path))
            }
        };
        let is_strided =
            |path: Option<&syn::Path>| path.is_some_and(|path| last_name(path) == "Strided");
        let (Some(shared), None) = (
            self.find_method("index", base, of_trait("Index")),
            self.find_method("strides", base, is_strided),
        ) else {
            return Ok(None);
        };
        let subscript = self.own(subscript.clone())?;
        let (mutable, writes) =
            (self.find_method("index_mut", base, of_trait("IndexMut")), self.writes.len());
        let mut element = |helper: &Helper| {
            let arguments = vec![self.receiver_for(helper, base)?, subscript.clone()];
            self.inline(helper, arguments, span).map(|element| element.target().clone())
        };
        let (read, written) =
            (element(&shared)?, mutable.map(|helper| element(&helper)).transpose()?);
        let Some(written) = written else {
            self.frozen.extend(base.location().map(|location| (location.path, span)));
            return Ok(Some(read));
        };
        let coordinates = |element: &Value| match element {
            Value::Place(at) => Some((at.path, at.indices.clone())),
            Value::Slice(Slice { of, start, len, lane: None }) => {
                Some((of.path, [&of.indices[..], &[start.clone(), len.clone()]].concat()))
            }
            _ => None,
        };
        match (coordinates(&read), coordinates(&written)) {
            (Some((path, one)), Some((same, other)))
                if path == same && one.len() == other.len() && self.writes.len() == writes =>
            {
                one.iter()
                    .zip(&other)
                    .for_each(|(one, other)| self.assert(BinaryOp::Eq, one, other));
                Ok(Some(read))
            }
            _ => obstacle_at(span, "`index` and `index_mut` differ for this type"),
        }
    }

    fn find_method(
        &self,
        name: &str,
        receiver: &Value,
        of_trait: impl Fn(Option<&syn::Path>) -> bool,
    ) -> Option<Rc<Helper>> {
        let type_name = match (receiver.target(), receiver.location()) {
            (Value::Record(name, _), _) => name,
            (_, Some(location)) => match &self.sketch.paths[location.path].hint {
                Hint::Named(name, _) => name,
                _ => return None,
            },
            _ => return None,
        };
        let mut found = self.around.items.methods(name, Some(type_name));
        found.retain(|helper| {
            helper.signature.receiver().is_some()
                && helper.owner.as_ref().is_some_and(|owner| of_trait(owner.of_trait.as_ref()))
        });
        (found.len() == 1).then(|| found.remove(0))
    }

    pub(super) fn receiver_for(&mut self, helper: &Helper, receiver: &Value) -> Result<Value> {
        if let (Some(location), Some(owner)) = (receiver.location(), &helper.owner) {
            self.sketch.witnesses.push(Witness::Receiver(location.path, owner.clone()));
        }
        let by_reference = helper
            .signature
            .receiver()
            .is_some_and(|own| matches!(bare_type(&own.ty), Type::Reference(_)));
        let target = receiver.target().clone();
        if by_reference { Ok(target.borrowed()) } else { self.own(target) }
    }

    pub(super) fn inline(
        &mut self,
        helper: &Helper,
        arguments: Vec<Value>,
        span: Span,
    ) -> Result<Value> {
        let signature = &helper.signature;
        if signature.inputs.len() != arguments.len() || signature.asyncness.is_some() {
            return obstacle_at(span, format!("xlang cannot inline `{}` here", signature.ident));
        }
        let frame = self.frame_of(helper);
        let value = self.within_frame(Env::default(), frame.into(), |reader| {
            for (parameter, argument) in signature.inputs.iter().zip(arguments) {
                match parameter {
                    FnArg::Receiver(own) => {
                        reader.env.bind(Ident::new("self", own.self_token.span), argument)
                    }
                    FnArg::Typed(typed) => {
                        let argument = reader.ascribe(argument, &typed.ty)?;
                        reader.bind(&typed.pat, argument)?;
                    }
                }
            }
            let value = reader.sequence(&helper.body.stmts, &Exit::Return)?;
            reader.returned(value, &signature.output)
        });
        match value {
            Err(cause) if helper.lacks_spans => {
                obstacle_at(span, format!("in `{}`, {cause}", signature.ident))
            }
            value => value,
        }
    }

    pub(super) fn may_inline(&self, helper: &Helper) -> bool {
        !(self.choices.calls_pure && self.is_pure(&helper.signature.ident))
    }

    /// A helper's type parameters count as the caller's where they are declared alike. The call site
    /// proves that both are the guessed type.
    fn frame_of(&mut self, helper: &Helper) -> Frame {
        let around = self.around;
        let own_bounds: Vec<_> = around
            .owner
            .iter()
            .map(|owner| &owner.generics)
            .chain([&around.generics])
            .map(bounds)
            .collect();
        let mut frame = Frame {
            bindings: 0,
            level: helper.level,
            captures: Captures::Directly,
            owner: helper.owner.clone(),
            ..Frame::of_nest(around)
        };
        let is_own = |owner: &Owner| {
            around.owner.as_ref().is_some_and(|own| text(&own.ty) == text(&owner.ty))
        };
        let mut hidden = Vec::new();
        if helper.owner.as_ref().is_some_and(|owner| !is_own(owner)) {
            hidden.push("Self".to_owned());
        }
        for generics in
            helper.owner.iter().map(|owner| &owner.generics).chain([&helper.signature.generics])
        {
            hidden.extend(generics.const_params().map(|parameter| parameter.ident.to_string()));
            if generics.type_params().next().is_some() && !own_bounds.contains(&bounds(generics)) {
                hidden.extend(generics.type_params().map(|parameter| parameter.ident.to_string()));
                frame.is_generic = true;
            }
        }
        let declared =
            helper.owner.iter().map(|owner| &owner.generics).chain([&helper.signature.generics]);
        let declared: Vec<_> = declared.flat_map(parameter_names).collect();
        let callers = around.owner.iter().map(|owner| &owner.generics).chain([&around.generics]);
        frame.shadowed = callers
            .flat_map(parameter_names)
            .filter(|name| !declared.contains(name))
            .cloned()
            .collect();
        frame.hidden =
            hidden.into_iter().map(|name| (name, self.sketch.types.with(Clue::Open))).collect();
        frame
    }
}
