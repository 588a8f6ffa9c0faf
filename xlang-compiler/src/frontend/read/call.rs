//! Calls: inlining closures and visible helpers, constants, conversions and pure functions.

use super::Reader;
use super::control::Exit;
use super::maths::is_maths;
use super::names::{Captures, Env, Frame};
use super::value::{Closure, Value};
use crate::frontend::hint::Hint;
use crate::frontend::items::{Helper, Owner};
use crate::frontend::sketch::{Callee, Origin, Slot, Term, TermKind, Vocabulary, Witness};
use crate::frontend::syntax::{bare, bare_type, last_name, obstacle, obstacle_at, text, type_name};
use crate::frontend::types::Clue;
use crate::ir::BinaryOp;
use proc_macro2::{Ident, Span};
use quote::ToTokens;
use std::rc::Rc;
use syn::{Expr, FnArg, Result, ReturnType, Type};

/// Associated functions that stand for constants. Their values come from the user's own tokens.
const CONSTANTS: [&str; 14] = [
    "zero",
    "one",
    "default",
    "epsilon",
    "infinity",
    "neg_infinity",
    "nan",
    "neg_zero",
    "min_value",
    "max_value",
    "min_positive_value",
    "PI",
    "TAU",
    "pi",
];

/// `T` and `f` in `T::f`.
pub fn associated(path: &syn::ExprPath) -> Option<(Type, &Ident)> {
    let mut segments = path.path.segments.iter();
    match (&path.qself, segments.next()?, segments.next(), segments.next()) {
        (None, owner, Some(function), None) if function.arguments.is_none() => Some((
            Type::Path(syn::TypePath { qself: None, path: owner.clone().into() }),
            &function.ident,
        )),
        (Some(qualified), function, None, None) => Some(((*qualified.ty).clone(), &function.ident)),
        _ => None,
    }
}

fn is_literal(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Unary(unary) => matches!(unary.op, syn::UnOp::Neg(_)) && is_literal(&unary.expr),
        other => matches!(other, Expr::Lit(_)),
    }
}

/// The parameters and their bounds, in a form that can be compared.
fn bounds(generics: &syn::Generics) -> String {
    let types: Vec<_> = generics.type_params().map(text).collect();
    types.join(",") + &text(&generics.where_clause)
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

    pub(super) fn call(&mut self, call: &syn::ExprCall) -> Result<Value> {
        let span = call.paren_token.span.join();
        let function = match bare(&call.func) {
            Expr::Path(path) if path.path.segments.len() > 1 => {
                Value::Function(path.clone().into())
            }
            other => self.expr(other)?,
        };
        if let Value::Function(path) = &function
            && let Some(constant) = self.constant_call(path, call)?
        {
            return Ok(constant);
        }
        let arguments = self.arguments(&call.args)?;
        self.apply(&function, arguments, span)
    }

    /// The type that an associated function is called through, if it surely is one.
    fn owner_of<'p>(&self, path: &'p syn::ExprPath) -> Option<(Type, &'p Ident)> {
        associated(path).filter(|(ty, _)| {
            path.qself.is_some() || type_name(ty).is_some_and(|name| self.around.is_type(&name))
        })
    }

    /// `T::zero()` and the like.
    fn constant_call(
        &mut self,
        path: &syn::ExprPath,
        call: &syn::ExprCall,
    ) -> Result<Option<Value>> {
        let is_named = |name: &Ident| CONSTANTS.iter().any(|constant| name == constant);
        match self.owner_of(path) {
            Some((ty, name))
                if call.args.is_empty()
                    && (is_named(name) || self.is_pure(name))
                    && self.associated_helper(path).is_none() =>
            {
                self.constant(call, &ty, name.span()).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// `T::from(0.5).unwrap()`. The call site takes the `Option`, so that it cannot panic.
    pub(super) fn unwrapped_constant(
        &mut self,
        call: &syn::ExprMethodCall,
    ) -> Result<Option<Value>> {
        let Expr::Call(inner) = bare(&call.receiver) else { return Ok(None) };
        let Expr::Path(path) = bare(&inner.func) else { return Ok(None) };
        let unwraps = (call.method == "unwrap" || call.method == "expect")
            && call.args.iter().all(is_literal);
        match self.owner_of(path) {
            Some((ty, name))
                if unwraps
                    && name.to_string().starts_with("from")
                    && inner.args.iter().all(is_literal) =>
            {
                self.constant(inner, &ty, name.span()).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn constant(&mut self, call: &syn::ExprCall, ty: &Type, span: Span) -> Result<Value> {
        self.check_portable(call)?;
        let path = self.root_path(text(call), Origin::Constant(call.to_token_stream()), span);
        self.sketch.paths[path].hint = Hint::of_type(ty, &self.around.items);
        self.spread(Value::at(path), span)
    }

    pub(super) fn is_pure(&self, name: &Ident) -> bool {
        self.around.declarations.pure.iter().any(|pure| name == pure)
    }

    /// `m.rows()` under `pure(rows)`, which the call site evaluates once.
    pub(super) fn pure_accessor(
        &mut self,
        call: &syn::ExprMethodCall,
        receiver: &Value,
    ) -> Result<Option<Value>> {
        match receiver.target() {
            Value::Place(location)
                if self.is_pure(&call.method)
                    && call.args.is_empty()
                    && location.indices.is_empty() =>
            {
                let span = call.method.span();
                self.frozen.push((location.path, span));
                Ok(Some(Value::at(self.child(
                    location.path,
                    Origin::Accessor(location.path, call.method.clone()),
                    span,
                ))))
            }
            _ => Ok(None),
        }
    }

    pub(super) fn apply(
        &mut self,
        function: &Value,
        arguments: Vec<Value>,
        span: Span,
    ) -> Result<Value> {
        match function.target() {
            Value::Closure(closure) => self.inline_closure(closure, arguments, span),
            Value::Function(path) => self.call_path(path, arguments, span),
            _ => obstacle_at(span, "xlang cannot see what this call does"),
        }
    }

    fn inline_closure(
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

    fn within_frame(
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

    fn associated_helper(&self, path: &syn::ExprPath) -> Option<Rc<Helper>> {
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

    fn call_path(
        &mut self,
        path: &syn::ExprPath,
        arguments: Vec<Value>,
        span: Span,
    ) -> Result<Value> {
        let mut items = self.around.items.clone();
        items.truncate(self.frame.level);
        let helper = path.path.get_ident().and_then(|name| items.function(name).cloned());
        if let Some(helper) = helper.or_else(|| self.associated_helper(path)) {
            return self.inline(&helper, arguments, span);
        }
        let name = last_name(&path.path);
        let Some(function) = path.path.segments.last().map(|segment| &segment.ident) else {
            return obstacle(path, "this names no function");
        };
        if let Some(value) = self.constructor(path, &arguments, span)? {
            return Ok(value);
        }
        let operands = |reader: &mut Self| {
            arguments
                .iter()
                .map(|value| reader.scalar(value.clone(), span))
                .collect::<Result<Vec<_>>>()
        };
        if self.is_pure(function) {
            let operands = operands(self)?;
            return self.pure_call(path, operands, &arguments, span);
        }
        match (self.owner_of(path), name.as_str()) {
            (Some((ty, _)), "from") if arguments.len() == 1 => {
                let (operand, ty) = (operands(self)?.remove(0), self.written_type(&ty)?);
                let is_primitive = self.sketch.types.prim(ty).is_some();
                let converted = Value::Scalar(self.convert(operand, ty));
                if is_primitive {
                    self.sketch.witnesses.push(Witness::Methods(ty, Vocabulary::Primitive));
                    return Ok(converted);
                }
                self.sketch.types.note(ty, Clue::Float);
                self.sketch.witnesses.push(Witness::Methods(ty, Vocabulary::NumCast));
                Ok(Value::Present(converted.into()))
            }
            (Some((ty, _)), _) if is_maths(function, arguments.len()) => {
                let (operands, ty) = (operands(self)?, self.written_type(&ty)?);
                self.unify(operands[0].ty, ty, span)?;
                self.maths(function, operands)
            }
            (_, "min" | "max")
                if arguments.len() == 2
                    && !arguments.iter().any(|value| matches!(value, Value::Ref(_))) =>
            {
                let operands = operands(self)?;
                self.unify(operands[0].ty, operands[1].ty, span)?;
                self.note(&operands[0], Clue::Integer);
                self.check_function(path)?;
                self.sketch.witnesses.push(Witness::Comparison(path.path.clone(), operands[0].ty));
                Ok(Value::Scalar(
                    operands[0].with(
                        if name == "min" { BinaryOp::Min } else { BinaryOp::Max },
                        &operands[1],
                    ),
                ))
            }
            (_, "zip")
                if ["std::iter::zip", "core::iter::zip"].contains(&text(path).as_str())
                    && arguments.len() == 2 =>
            {
                let (left, right) = (
                    self.iterate(arguments[0].clone(), span)?,
                    self.iterate(arguments[1].clone(), span)?,
                );
                self.zip(left, right, span).map(|iter| Value::Iter(iter.into()))
            }
            _ => obstacle(
                path,
                format!(
                    "xlang cannot see what `{name}` does; declare it with `pure({name})`, or put the attribute on a `mod` that holds both"
                ),
            ),
        }
    }

    /// Checks that the call site can name a function.
    fn check_function(&self, path: &syn::ExprPath) -> Result<()> {
        match path.path.get_ident().filter(|name| self.around.find(name).is_some()) {
            Some(name) => obstacle(name, format!("`{name}` is a variable where this is called")),
            None => self.check_portable(path),
        }
    }

    fn pure_call(
        &mut self,
        path: &syn::ExprPath,
        operands: Vec<Term>,
        arguments: &[Value],
        span: Span,
    ) -> Result<Value> {
        if arguments.iter().any(|argument| matches!(argument, Value::Ref(_))) {
            return obstacle(path, "a pure function must take its arguments by value");
        }
        if !(1..=4).contains(&operands.len()) {
            return obstacle(path, "a pure function must have one to four arguments");
        }
        self.check_function(path)?;
        let result = self.sketch.types.with(Clue::Anchored);
        self.sketch.types.note(result, Clue::Width);
        for operand in &operands {
            self.note(operand, Clue::Anchored);
            self.note(operand, Clue::Width);
        }
        let arguments = operands.iter().map(|operand| operand.ty).collect();
        self.sketch.callees.push(Callee { path: path.clone(), arguments, result });
        let call = Term::new(TermKind::Call(self.sketch.callees.len() - 1, operands), result, span);
        Ok(Value::Scalar(self.fix(call)))
    }

    /// A method of a visible `impl` block.
    pub(super) fn inline_method(
        &mut self,
        call: &syn::ExprMethodCall,
        receiver: &Value,
    ) -> Result<Option<Value>> {
        let Some(helper) =
            self.find_method(&call.method.to_string(), receiver, |owner| owner.is_none())
        else {
            return Ok(None);
        };
        let mut arguments = vec![self.receiver_for(&helper, receiver)?];
        arguments.extend(self.arguments(&call.args)?);
        self.inline(&helper, arguments, call.method.span()).map(Some)
    }

    /// A visible `impl Index`, which serves for writes too if `index_mut` has the same body.
    pub(super) fn inline_index(
        &mut self,
        base: &Value,
        subscript: &Value,
        span: Span,
    ) -> Result<Option<Value>> {
        let of_trait = |name: &'static str| {
            move |path: Option<&syn::Path>| path.is_some_and(|path| last_name(path) == name)
        };
        let Some(shared) = self.find_method("index", base, of_trait("Index")) else {
            return Ok(None);
        };
        let body = |helper: &Helper| {
            let inputs: Vec<_> = helper.signature.inputs.iter().skip(1).map(text).collect();
            (
                inputs,
                text(&helper.body).replace("&mut ", "&").replace("&mut", "&").replace("_mut", ""),
            )
        };
        match self.find_method("index_mut", base, of_trait("IndexMut")) {
            Some(mutable) if body(&mutable) != body(&shared) => {
                return obstacle_at(span, "`index` and `index_mut` differ for this type");
            }
            Some(_) => {}
            None => self.frozen.extend(base.location().map(|location| (location.path, span))),
        }
        let arguments = vec![self.receiver_for(&shared, base)?, self.own(subscript.clone())?];
        let element = self.inline(&shared, arguments, span)?;
        self.deref(element, span).map(Some)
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
        self.within_frame(Env::default(), frame.into(), |reader| {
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
        })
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
        frame.hidden =
            hidden.into_iter().map(|name| (name, self.sketch.types.with(Clue::Open))).collect();
        frame
    }
}
