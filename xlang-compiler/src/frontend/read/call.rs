//! Calls of functions: constants, conversions and pure functions.

use super::Reader;
use super::maths::is_maths;
use super::value::Value;
use crate::frontend::hint::Hint;
use crate::frontend::sketch::{Callee, Origin, Term, TermKind, Vocabulary, Witness};
use crate::frontend::syntax::{
    bare, last_name, obstacle, obstacle_at, text, type_arguments, type_name,
};
use crate::frontend::types::{Clue, Prim};
use crate::ir::BinaryOp;
use proc_macro2::{Ident, Span};
use quote::{ToTokens, quote};
use syn::{Expr, Result, Type};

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

/// Whether a path is `zero` or `one` of num-traits, or `Default::default`.
fn is_identity(path: &syn::Path) -> bool {
    let names: Vec<_> = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    matches!(
        names[..],
        [.., "num" | "num_traits" | "Zero" | "One", "zero" | "one"] | [.., "Default", "default"]
    )
}

/// Whether a path names a function in a module of the standard library.
fn is_standard(path: &syn::ExprPath, module: &str) -> bool {
    let names: Vec<_> = path.path.segments.iter().map(|segment| &segment.ident).collect();
    match names[..] {
        [root, inner, _] => (root == "std" || root == "core") && inner == module,
        [inner, _] => inner == module,
        _ => false,
    }
}

fn is_literal(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Unary(unary) => matches!(unary.op, syn::UnOp::Neg(_)) && is_literal(&unary.expr),
        other => matches!(other, Expr::Lit(_)),
    }
}

impl Reader<'_> {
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
            None if call.args.is_empty() && is_identity(&path.path) => {
                match type_arguments(&path.path).next() {
                    Some(ty) => self.constant(call, ty, call.paren_token.span.join()).map(Some),
                    None => Ok(self.identity(&path.path)),
                }
            }
            _ => Ok(None),
        }
    }

    /// `num_traits::zero()`, which is 0 for every primitive type, and `one`. The trait alone could be anyone's.
    fn identity(&mut self, path: &syn::Path) -> Option<Value> {
        let root = &path.segments[0].ident;
        let is_crate = (root == "num" || root == "num_traits")
            && path.segments.iter().all(|segment| segment.arguments.is_none());
        let value = TermKind::Whole((last_name(path) == "one").into());
        is_crate.then(|| {
            Value::Scalar(Term::new(value, self.sketch.types.with(Clue::Open), root.span()))
        })
    }

    /// `Zero::zero()` and the like, where `ty` is declared for it.
    pub(super) fn inferred_constant(&mut self, value: &Expr, ty: &Type) -> Result<Option<Value>> {
        let Expr::Call(call) = bare(value) else { return Ok(None) };
        let is_inferred = matches!(bare(&call.func), Expr::Path(path) if is_identity(&path.path) && self.owner_of(path).is_none());
        if !is_inferred
            || !call.args.is_empty()
            || !matches!(Hint::of_type(ty, &self.around.items), Hint::Prim(_) | Hint::Named(..))
        {
            return Ok(None);
        }
        let typed = quote!(::core::convert::identity::<#ty>(#call));
        self.check_portable(call)?;
        self.check_portable(ty)?;
        let span = call.paren_token.span.join();
        let path = self.root_path(
            format!("{} as {}", text(call), text(ty)),
            Origin::Constant(typed),
            span,
        );
        self.sketch.paths[path].hint = Hint::of_type(ty, &self.around.items);
        self.spread(Value::at(path), span).map(Some)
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

    fn call_path(
        &mut self,
        path: &syn::ExprPath,
        arguments: Vec<Value>,
        span: Span,
    ) -> Result<Value> {
        let mut items = self.around.items.clone();
        items.truncate(self.frame.level);
        let helper = path.path.get_ident().and_then(|name| items.function(name).cloned());
        if let Some(helper) =
            helper.or_else(|| self.associated_helper(path)).filter(|helper| self.may_inline(helper))
        {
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
            (Some((ty, _)), "try_from") if arguments.len() == 1 => {
                let (operand, ty) = (operands(self)?.remove(0), self.written_type(&ty)?);
                self.sketch.witnesses.push(Witness::Methods(ty, Vocabulary::Primitive));
                Ok(self.narrowed(operand, ty))
            }
            (Some((ty, _)), "from_le_bytes" | "from_be_bytes") if arguments.len() == 1 => {
                let (ty, Value::List(mut bytes)) =
                    (self.written_type(&ty)?, self.spread(arguments[0].clone(), span)?)
                else {
                    return obstacle(path, "xlang must see each of these bytes");
                };
                if name == "from_le_bytes" {
                    bytes.reverse();
                }
                self.joined(bytes, ty, span)
            }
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
            (Some((ty, _)), _)
                if arguments.len() == 1
                    && name.strip_prefix("from_").and_then(Prim::named).is_some() =>
            {
                let (operand, ty) = (operands(self)?.remove(0), self.written_type(&ty)?);
                Prim::named(&name["from_".len()..])
                    .map_or(Ok(()), |source| self.expect(&operand, source))?;
                self.sketch.types.note(ty, Clue::Float);
                self.sketch.witnesses.push(Witness::Methods(ty, Vocabulary::FromPrimitive));
                Ok(Value::Present(Value::Scalar(self.convert(operand, ty)).into()))
            }
            (_, "Some") if arguments.len() == 1 && path.path.segments.len() == 1 => {
                Ok(self.option(arguments.first().cloned(), span))
            }
            (_, "swap") if arguments.len() == 2 && is_standard(path, "mem") => {
                self.swap([0, 1].map(|at| arguments[at].target().clone()), span)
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
            (_, "zip") if is_standard(path, "iter") => self.zip_all(arguments, span),
            _ => obstacle(
                path,
                format!(
                    "xlang cannot see what `{name}` does; declare it with `pure({name})`, or define it in this module"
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
}
