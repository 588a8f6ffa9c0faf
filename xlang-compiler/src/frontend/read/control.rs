//! Blocks, loops, jumps and macros.

use super::choice::has_jump;
use super::constant::SHORT;
use super::iterator::Iter;
use super::pattern::loop_name;
use super::value::{Mutability, Value};
use super::{DEEPEST_NEST, Reader};
use crate::attributes::Kind;
use crate::frontend::hint::Hint;
use crate::frontend::sketch::{For, Origin, Step, Term, TermKind};
use crate::frontend::syntax::{
    as_ident, bare, bound_by, last_name, obstacle, obstacle_at, plain_name, text, words,
};
use crate::frontend::types::{Clue, Prim};
use crate::ir::{BinaryOp, LoopId, LoopInfo, UnaryOp};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, Result, Stmt, Token};

/// The jump that does no more than end the code being read, because nothing follows that code.
pub enum Exit<'a> {
    None,
    Continue(Round<'a>),
    Return,
}

/// One iteration of a `for` loop.
pub struct Round<'a> {
    label: Option<&'a syn::Label>,
    /// The statements at the start of the body, among which a `break` may stand.
    opening: &'a [Stmt],
    /// How many writes came before the loop.
    writes: usize,
}

impl Round<'_> {
    fn is_meant_by(&self, label: Option<&syn::Lifetime>) -> bool {
        label.is_none() || label == self.label.map(|label| &label.name)
    }

    /// The condition of `if condition { break; }`, if it is in the opening.
    fn break_in<'s>(&self, statement: &'s Stmt) -> Option<&'s syn::ExprIf> {
        let Stmt::Expr(Expr::If(choice), _) = statement else { return None };
        let breaks = matches!(&choice.then_branch.stmts[..], [Stmt::Expr(Expr::Break(jump), _)] if self.is_meant_by(jump.label.as_ref()));
        (breaks && self.opening.as_ptr_range().contains(&std::ptr::from_ref(statement)))
            .then_some(choice)
    }
}

/// Whether an expression returns an error. Like a panic, that is left to the loop as written.
pub fn is_failure(expr: &Expr, exit: &Exit) -> bool {
    let Expr::Return(syn::ExprReturn { expr: Some(value), .. }) = bare(expr) else { return false };
    match bare(value) {
        Expr::Call(call) => as_ident(&call.func).is_some_and(|name| name == "Err"),
        other => {
            as_ident(other).is_some_and(|name| name == "None") && !matches!(exit, Exit::Return)
        }
    }
}

/// Lints mean nothing at run time; any other attribute might.
pub fn check_attributes<'a>(attributes: impl IntoIterator<Item = &'a Attribute>) -> Result<()> {
    let is_inert = |attribute: &Attribute| {
        let name = &attribute.path().segments[0].ident;
        ["allow", "expect", "warn", "deny", "doc", "rustfmt"].iter().any(|inert| name == inert)
    };
    match attributes.into_iter().find(|attribute| !is_inert(attribute)) {
        Some(attribute) => obstacle(attribute, "xlang cannot tell what this attribute does"),
        None => Ok(()),
    }
}

fn attributes_of(statement: &Stmt) -> &[Attribute] {
    match statement {
        Stmt::Local(local) => &local.attrs,
        Stmt::Macro(call) => &call.attrs,
        Stmt::Expr(expr, _) => crate::frontend::syntax::leading_attributes(expr),
        Stmt::Item(_) => &[],
    }
}

impl Reader<'_> {
    pub(super) fn sequence(&mut self, statements: &[Stmt], exit: &Exit) -> Result<Value> {
        let env = self.env.clone();
        let mut value = Value::UNIT;
        for statement in statements {
            if let Stmt::Item(syn::Item::Const(constant)) = statement {
                check_attributes(&constant.attrs)?;
                self.constant_item(constant, statements)?;
            }
        }
        for (at, statement) in statements.iter().enumerate() {
            let rest = &statements[at + 1..];
            let here = if rest.is_empty() { exit } else { &Exit::None };
            if !matches!(statement, Stmt::Expr(Expr::ForLoop(_) | Expr::While(_), _)) {
                check_attributes(attributes_of(statement))?;
            }
            if let Exit::Continue(round) = exit
                && let Some(choice) =
                    round.break_in(statement).filter(|_| self.writes.len() == round.writes)
            {
                value = self.until(choice, rest, exit)?;
                break;
            }
            match statement {
                Stmt::Local(syn::Local {
                    pat,
                    init: Some(syn::LocalInit { expr, diverge: Some((token, diverge)), .. }),
                    ..
                }) => {
                    value = self.let_else(pat, [expr, diverge], rest, exit, token.span)?;
                    break;
                }
                Stmt::Local(local) => self.local(local)?,
                Stmt::Item(syn::Item::Const(_)) => {}
                Stmt::Macro(call) => value = self.macro_call(&call.mac)?,
                Stmt::Item(item) => return obstacle(item, "move this item out of the loop"),
                Stmt::Expr(Expr::If(choice), _) if !rest.is_empty() && has_jump(choice, exit) => {
                    value = self.if_expr(choice, rest, exit)?;
                    break;
                }
                Stmt::Expr(expr, semicolon) => {
                    value = self.expr_before(expr, here)?;
                    if (semicolon.is_some() || !rest.is_empty())
                        && !matches!(bare(expr), Expr::Return(_))
                    {
                        self.own(value)?;
                        value = Value::UNIT;
                    }
                }
            }
        }
        self.env = env;
        Ok(value)
    }

    /// A constant of a block. It is read like a variable, so it may use only those before it.
    fn constant_item(&mut self, constant: &syn::ItemConst, block: &[Stmt]) -> Result<()> {
        let mentioned = words(constant.expr.to_token_stream());
        let later = block.iter().filter_map(|statement| match statement {
            Stmt::Item(syn::Item::Const(other)) => Some(&other.ident),
            _ => None,
        });
        if later
            .skip_while(|name| **name != constant.ident)
            .any(|name| mentioned.contains(&plain_name(name)))
        {
            return obstacle(&constant.ident, "this constant uses a later one");
        }
        let value = self.expr(&constant.expr)?;
        let value = self.ascribe(value, &constant.ty)?;
        let value = self.store(&plain_name(&constant.ident), value, Mutability::Fixed)?;
        self.env.bind(constant.ident.clone(), value);
        Ok(())
    }

    /// `if condition { break; }` before `rest` is `continue`, provided that the condition stays true.
    fn until(&mut self, choice: &syn::ExprIf, rest: &[Stmt], exit: &Exit) -> Result<Value> {
        let (span, writes) = (choice.if_token.span, self.writes.len());
        let stops = self.condition(&choice.cond, span)?;
        if self.writes.len() > writes {
            return obstacle(&choice.cond, "this condition changes something");
        }
        let goes_on = Term { span, ..stops.map(UnaryOp::Not) };
        self.block.push(Step::Until(goes_on.clone()));
        self.branch(
            goes_on,
            |reader| reader.sequence(rest, exit).map(|_| Value::UNIT),
            |_| Ok(Value::UNIT),
        )
    }

    fn local(&mut self, local: &syn::Local) -> Result<()> {
        match &local.init {
            Some(init) => {
                let typed = match &local.pat {
                    syn::Pat::Type(typed) => match self.inferred_constant(&init.expr, &typed.ty)? {
                        None => self.collected(&init.expr, &typed.ty)?,
                        constant => constant,
                    },
                    _ => None,
                };
                let value = typed.map_or_else(|| self.expr(&init.expr), Ok)?;
                self.bind(&local.pat, value)
            }
            None => {
                for binding in bound_by(&local.pat) {
                    let ty = self.sketch.types.with(Clue::Open);
                    let start = Term::new(TermKind::Whole(0), ty, binding.ident.span());
                    let mut value = Value::Var(self.declare(
                        &plain_name(&binding.ident),
                        start,
                        Mutability::Mutable,
                    ));
                    if let syn::Pat::Type(typed) = &local.pat
                        && let syn::Pat::Ident(_) = *typed.pat
                    {
                        value = self.ascribe(value, &typed.ty)?;
                    }
                    self.env.bind(binding.ident.clone(), value);
                }
                Ok(())
            }
        }
    }

    pub(super) fn jump(&mut self, jump: &Expr, exit: &Exit) -> Result<Value> {
        match (jump, exit) {
            _ if is_failure(jump, exit) => Ok(self.never(syn::spanned::Spanned::span(jump))),
            (Expr::Continue(next), Exit::Continue(round))
                if round.is_meant_by(next.label.as_ref()) =>
            {
                Ok(Value::UNIT)
            }
            (Expr::Return(back), Exit::Return) => {
                back.expr.as_ref().map_or(Ok(Value::UNIT), |value| self.expr(value))
            }
            (Expr::Return(_), _) => obstacle(jump, "`return` leaves the loop early"),
            _ => obstacle(jump, "`continue` must end an `if` that stands directly in its loop"),
        }
    }

    fn never(&mut self, span: Span) -> Value {
        let never = self.typed(TermKind::Whole(0), Prim::BOOL, span);
        self.block.push(Step::Assert(never));
        Value::Never
    }

    pub(super) fn macro_call(&mut self, call: &syn::Macro) -> Result<Value> {
        let (name, span) = (last_name(&call.path), call.bang_token.span);
        let arguments = || call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        match name.as_str() {
            "vec" => {
                self.repeat(&Expr::Macro(syn::ExprMacro { attrs: Vec::new(), mac: call.clone() }))
            }
            "panic" | "unreachable" => Ok(self.never(span)),
            "cfg" => self.configured(&call.tokens, span).map(Value::Scalar),
            "matches" => self.matches_macro(call),
            "izip" => {
                let sides = self.arguments(&arguments()?)?;
                self.zip_all(sides, span)
            }
            "assert" | "assert_eq" | "assert_ne" => self.assertion(&name, &arguments()?, span),
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let (is_on, arguments) =
                    (self.configured(&quote!(debug_assertions), span)?, arguments()?);
                self.branch(
                    is_on,
                    |reader| reader.assertion(&name, &arguments, span),
                    |_| Ok(Value::UNIT),
                )
            }
            _ => obstacle(&call.path, format!("xlang cannot see what `{name}!` does")),
        }
    }

    /// `cfg!(predicate)`.
    fn configured(&mut self, predicate: &TokenStream, span: Span) -> Result<Term> {
        let origin = Origin::Constant(quote!(::core::cfg!(#predicate)));
        let path = self.root_path(format!("cfg!({})", text(predicate)), origin, span);
        self.sketch.paths[path].hint = Hint::Prim(Prim::BOOL);
        self.scalar(Value::at(path), span)
    }

    fn assertion(
        &mut self,
        name: &str,
        arguments: &Punctuated<Expr, Token![,]>,
        span: Span,
    ) -> Result<Value> {
        let writes = self.writes.len();
        let holds = match (arguments.get(0), arguments.get(1)) {
            (Some(condition), _) if name.ends_with("assert") => self.condition(condition, span)?,
            (Some(left), Some(right)) => {
                let (left, right) = (self.expr(left)?, self.expr(right)?);
                let op = if name.ends_with("eq") { BinaryOp::Eq } else { BinaryOp::Ne };
                let holds = self.operate(op, left, right, span)?;
                self.scalar(holds, span)?
            }
            _ => return obstacle_at(span, "this assertion is incomplete"),
        };
        if self.writes.len() > writes {
            return obstacle_at(span, "this assertion changes something");
        }
        self.block.push(Step::Assert(holds));
        Ok(Value::UNIT)
    }

    /// Registers a loop of the source.
    pub(super) fn new_loop(
        &mut self,
        name: String,
        label: Option<&syn::Label>,
        span: Span,
    ) -> LoopId {
        let label = label.map(|label| plain_name(&label.name.ident));
        self.sketch.loops.push(LoopInfo { name, label, span })
    }

    pub(super) fn note_attributes(&mut self, id: LoopId, attributes: &[Attribute]) -> Result<()> {
        let (ours, others): (Vec<_>, Vec<_>) =
            attributes.iter().partition(|attribute| Kind::is_within(attribute));
        self.sketch.attributes.extend(ours.into_iter().map(|attribute| (id, attribute.clone())));
        check_attributes(others)
    }

    /// Emits a loop from `start` to `end`. `body` gets its counter.
    pub(super) fn count(
        &mut self,
        id: LoopId,
        [start, end]: [Term; 2],
        body: impl FnOnce(&mut Self, Term) -> Result<()>,
    ) -> Result<()> {
        let LoopInfo { name, span, .. } = self.sketch.loops[id].clone();
        if self.depth == DEEPEST_NEST {
            return obstacle_at(span, format!("loops are nested more than {DEEPEST_NEST} deep"));
        }
        let counter = self.variable(&name, &Term { span, ..start.clone() }, Mutability::Fixed);
        self.short_counters
            .extend(self.likely(&end).is_some_and(|end| end <= SHORT).then_some(counter));
        self.bodies += u32::from(self.depth == 0);
        self.depth += 1;
        let (body, ()) = self.nested(|reader| body(reader, reader.value_of(counter)))?;
        self.depth -= 1;
        self.block.push(Step::For(For { id, counter, start, end, body }));
        Ok(())
    }

    pub(super) fn for_loop(&mut self, source: &syn::ExprForLoop) -> Result<Value> {
        let span = source.for_token.span;
        let iterable = self.expr(&source.expr)?;
        let iter = self.iterate(iterable, span)?;
        let name = loop_name(&source.pat, iter.is_enumerated());
        let id = self.new_loop(name, source.label.as_ref(), span);
        self.note_attributes(id, &source.attrs)?;
        let opens = |statement: &&Stmt| match statement {
            Stmt::Local(local) => local.init.as_ref().is_none_or(|init| init.diverge.is_none()),
            Stmt::Expr(Expr::If(choice), _) => choice.else_branch.is_none(),
            _ => false,
        };
        let count = source
            .body
            .stmts
            .iter()
            .take_while(opens)
            .filter(|_| iter.is_one_loop() && self.short_len(&iter).is_none())
            .count();
        let (label, opening) = (source.label.as_ref(), &source.body.stmts[..count]);
        let exit = Exit::Continue(Round { label, opening, writes: self.writes.len() });
        self.drive(&iter, id, &mut |reader, item| {
            let env = reader.env.clone();
            reader.bind(&source.pat, item)?;
            reader.sequence(&source.body.stmts, &exit)?;
            reader.env = env;
            Ok(())
        })?;
        Ok(Value::UNIT)
    }

    pub(super) fn range(&mut self, range: &syn::ExprRange) -> Result<Value> {
        let (Some(start), Some(end)) = (&range.start, &range.end) else {
            return obstacle(range, "this range needs both its ends");
        };
        let (span, inclusive) = match range.limits {
            syn::RangeLimits::HalfOpen(dots) => (dots.spans[0], 0),
            syn::RangeLimits::Closed(dots) => (dots.spans[0], 1),
        };
        let start = self.scalar_expr(start, span)?;
        let (ty, start) = (start.ty, self.exact(start));
        let end = self.scalar_expr(end, span)?;
        self.unify(ty, end.ty, span)?;
        Ok(Value::Iter(Iter::range(start, self.exact(end).offset(inclusive), ty).into()))
    }
}
