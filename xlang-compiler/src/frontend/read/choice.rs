//! `if`, `if let` and `match`.

use super::Reader;
use super::control::{Exit, is_failure};
use super::value::{Mutability, Value};
use crate::frontend::sketch::{If, Origin, PathId, Step, Term, TermKind};
use crate::frontend::syntax::{bare, bound_by, last_name, obstacle, obstacle_at};
use crate::frontend::types::Prim;
use crate::ir::{BinaryOp, UnaryOp};
use proc_macro2::Span;
use quote::ToTokens;
use syn::{BinOp, Expr, Pat, Result, Stmt};

const MOST_ARMS: usize = 32;

fn ends_in_jump(statements: &[Stmt], exit: &Exit) -> bool {
    matches!(statements.last(), Some(Stmt::Expr(last, _)) if matches!(bare(last), Expr::Continue(_) | Expr::Return(_)) && !is_failure(last, exit))
}

/// Whether some arm of an `if`, or of an `else if` after it, ends in a jump.
pub fn has_jump(choice: &syn::ExprIf, exit: &Exit) -> bool {
    ends_in_jump(&choice.then_branch.stmts, exit)
        || match choice.else_branch.as_ref().map(|(_, arm)| &**arm) {
            Some(Expr::If(next)) => has_jump(next, exit),
            Some(Expr::Block(arm)) => ends_in_jump(&arm.block.stmts, exit),
            _ => false,
        }
}

fn conjuncts(condition: &Expr) -> Vec<&Expr> {
    match bare(condition) {
        Expr::Binary(both) if matches!(both.op, BinOp::And(_)) => {
            [conjuncts(&both.left), conjuncts(&both.right)].concat()
        }
        other => vec![other],
    }
}

/// A pattern cannot show whether a name is a variant or a new variable, but its case does.
fn is_variable(binding: &syn::PatIdent) -> bool {
    !binding.ident.to_string().starts_with(char::is_uppercase)
}

fn binds(pattern: &Pat) -> bool {
    bound_by(pattern).into_iter().any(is_variable)
}

/// A condition, and what a `let` in it binds where it holds.
struct Test<'a> {
    holds: Term,
    binding: Option<(&'a Pat, Value)>,
}

impl Reader<'_> {
    /// `rest` follows each arm that does not jump.
    pub(super) fn if_expr(
        &mut self,
        choice: &syn::ExprIf,
        rest: &[Stmt],
        exit: &Exit,
    ) -> Result<Value> {
        let env = self.env.clone();
        let arm = |reader: &mut Self, statements: &[Stmt]| {
            if rest.is_empty() || ends_in_jump(statements, exit) {
                return reader.sequence(statements, exit);
            }
            reader.sequence(statements, &Exit::None)?;
            // The variables of an `if let` end with its arm.
            reader.env = env.clone();
            reader.sequence(rest, exit)
        };
        let span = choice.if_token.span;
        let then = |reader: &mut Self| arm(reader, &choice.then_branch.stmts);
        if choice.else_branch.is_none() && rest.is_empty() {
            return self.only_if(&conjuncts(&choice.cond), span, &then);
        }
        let test = self.test(&choice.cond, span)?;
        self.branch_on(test, then, |reader| {
            match choice.else_branch.as_ref().map(|(_, arm)| &**arm) {
                Some(Expr::If(next)) => reader.if_expr(next, rest, exit),
                Some(Expr::Block(other)) => arm(reader, &other.block.stmts),
                Some(other) => obstacle(other, "xlang cannot read this arm"),
                None => arm(reader, &[]),
            }
        })
    }

    /// Nests the conditions, so that one on indices bounds the accesses in the next.
    fn only_if(
        &mut self,
        conditions: &[&Expr],
        span: Span,
        then: &dyn Fn(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let Some((first, others)) = conditions.split_first() else { return then(self) };
        let test = self.test(first, span)?;
        self.branch_on(test, |reader| reader.only_if(others, span, then), |_| Ok(Value::UNIT))
    }

    pub(super) fn branch(
        &mut self,
        condition: Term,
        then: impl FnOnce(&mut Self) -> Result<Value>,
        otherwise: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let arms = [self.nested(then)?, self.nested(otherwise)?];
        self.join(condition, arms)
    }

    pub(super) fn join(&mut self, condition: Term, arms: [(Vec<Step>, Value); 2]) -> Result<Value> {
        let [(then, first), (otherwise, second)] = arms;
        let mut choice = If { condition, arms: [then, otherwise], results: Vec::new() };
        let value = self.merge(first, second, &mut choice)?;
        self.block.push(Step::If(choice));
        Ok(value)
    }

    fn merge(&mut self, first: Value, second: Value, choice: &mut If) -> Result<Value> {
        let span = choice.condition.span;
        let (first, second) = (self.spread(first, span)?, self.spread(second, span)?);
        Ok(match (first, second) {
            (Value::Never, other) => {
                let (blank, other) = (
                    self.blank(&other, span),
                    if let Value::Never = other { Value::UNIT } else { other },
                );
                self.merge(blank, other, choice)?
            }
            (other, Value::Never) => {
                let blank = self.blank(&other, span);
                self.merge(other, blank, choice)?
            }
            (Value::Fields(one), Value::Fields(other)) if one.len() == other.len() => {
                let other = Value::Fields(other);
                let merge = |(member, part): (syn::Member, Value)| {
                    let counterpart = self.field(other.clone(), &member, span)?;
                    Ok((member, self.merge(part, counterpart, choice)?))
                };
                Value::Fields(one.into_iter().map(merge).collect::<Result<_>>()?)
            }
            (Value::List(one), Value::List(other)) => {
                let parts =
                    one.into_iter().zip(other).map(|(one, other)| self.merge(one, other, choice));
                Value::List(parts.collect::<Result<_>>()?)
            }
            (one @ (Value::Present(_) | Value::Optional(..)), other) => {
                let (Some(one), Some(other)) =
                    (self.contents(&one, span), self.contents(&other, span))
                else {
                    return obstacle_at(span, "only one arm of this gives an `Option`");
                };
                let inner = match (one.1, other.1) {
                    (Value::Never, Value::Never) => Value::Never,
                    (one, other) => self.merge(one, other, choice)?,
                };
                let is_some = self.merge(Value::Scalar(one.0), Value::Scalar(other.0), choice)?;
                Value::Optional(self.scalar(is_some, span)?, inner.into())
            }
            (Value::Complex(one), Value::Complex(other)) => {
                let mut merge = |at: usize| self.merge(one[at].clone(), other[at].clone(), choice);
                Value::Complex([merge(0)?, merge(1)?].into())
            }
            (
                first @ (Value::Scalar(_) | Value::Var(_)),
                second @ (Value::Scalar(_) | Value::Var(_)),
            ) => {
                let terms = [self.scalar(first, span)?, self.scalar(second, span)?];
                self.unify(terms[0].ty, terms[1].ty, span)?;
                let var = self.variable("t", &terms[0], Mutability::Fixed);
                choice.results.push((var, terms));
                Value::Scalar(self.value_of(var))
            }
            _ => {
                return obstacle_at(
                    span,
                    "the arms of this `if` must give numbers, or tuples, arrays or `Option`s of them",
                );
            }
        })
    }

    fn test<'e>(&mut self, condition: &'e Expr, span: Span) -> Result<Test<'e>> {
        match bare(condition) {
            Expr::Let(binding) => {
                let value = self.scrutinee(&binding.expr)?;
                Ok(Test {
                    holds: self.matches(&binding.pat, &value, span)?,
                    binding: Some((&binding.pat, value)),
                })
            }
            other => Ok(Test { holds: self.condition(other, span)?, binding: None }),
        }
    }

    fn branch_on(
        &mut self,
        test: Test,
        then: impl FnOnce(&mut Self) -> Result<Value>,
        otherwise: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let bound = |reader: &mut Self| {
            test.binding
                .into_iter()
                .try_for_each(|(pattern, value)| reader.bind_matched(pattern, value))?;
            then(reader)
        };
        self.branch(test.holds, bound, otherwise)
    }

    /// `let pattern = value else { diverge }`, followed by `rest`.
    pub(super) fn let_else(
        &mut self,
        pattern: &Pat,
        [value, diverge]: [&Expr; 2],
        rest: &[Stmt],
        exit: &Exit,
        span: Span,
    ) -> Result<Value> {
        let value = self.scrutinee(value)?;
        let test =
            Test { holds: self.matches(pattern, &value, span)?, binding: Some((pattern, value)) };
        self.branch_on(
            test,
            |reader| reader.sequence(rest, exit),
            |reader| reader.expr_before(diverge, exit),
        )
    }

    fn scrutinee(&mut self, expr: &Expr) -> Result<Value> {
        match self.expr(expr)? {
            value @ Value::Scalar(_) => self.own(value),
            other => self.outer_option(other, syn::spanned::Spanned::span(expr)),
        }
    }

    pub(super) fn match_expr(&mut self, choice: &syn::ExprMatch, exit: &Exit) -> Result<Value> {
        let value = self.scrutinee(&choice.expr)?;
        if choice.arms.len() > MOST_ARMS {
            return obstacle(&choice.match_token, format!("this has more than {MOST_ARMS} arms"));
        }
        self.arms(&choice.arms, &value, exit)
    }

    pub(super) fn matches_macro(&mut self, call: &syn::Macro) -> Result<Value> {
        let parts = |input: syn::parse::ParseStream| {
            let (value, _): (Expr, syn::Token![,]) = (input.parse()?, input.parse()?);
            Ok((value, Pat::parse_multi_with_leading_vert(input)?))
        };
        let (value, pattern) = call.parse_body_with(parts)?;
        let value = self.scrutinee(&value)?;
        self.matches(&pattern, &value, call.bang_token.span).map(Value::Scalar)
    }

    fn arms(&mut self, arms: &[syn::Arm], value: &Value, exit: &Exit) -> Result<Value> {
        let Some((arm, others)) = arms.split_first() else { return Ok(Value::Never) };
        let span = arm.fat_arrow_token.spans[0];
        super::control::check_attributes(&arm.attrs)?;
        let body = |reader: &mut Self| {
            let env = reader.env.clone();
            reader.bind_matched(&arm.pat, value.clone())?;
            let result = reader.expr_before(&arm.body, exit);
            reader.env = env;
            result
        };
        // rustc has checked that the arms leave nothing out.
        if others.is_empty() {
            return body(self);
        }
        let mut holds = self.matches(&arm.pat, value, span)?;
        if let Some((_, guard)) = &arm.guard {
            let guard = self.nested(|reader| {
                reader.bind_matched(&arm.pat, value.clone())?;
                reader.condition(guard, span)
            })?;
            holds = self.lazily(BinaryOp::And, holds, guard)?;
        }
        self.branch(holds, body, |reader| reader.arms(others, value, exit))
    }

    /// Whether a value matches a pattern.
    fn matches(&mut self, pattern: &Pat, value: &Value, span: Span) -> Result<Term> {
        let compared = |reader: &mut Self, op, [left, right]: [Value; 2]| {
            reader.operate(op, left, right, span).and_then(|holds| reader.scalar(holds, span))
        };
        let (op, parts) = match (pattern, self.contents(value, span)) {
            (Pat::Wild(_), _) => (BinaryOp::And, Vec::new()),
            (Pat::Ident(name), _) if is_variable(name) && name.subpat.is_none() => {
                (BinaryOp::And, Vec::new())
            }
            (
                Pat::Paren(syn::PatParen { pat, .. })
                | Pat::Reference(syn::PatReference { pat, .. }),
                _,
            ) => {
                return self.matches(pat, value, span);
            }
            (Pat::Ident(name), Some((is_some, _))) if name.ident == "None" => {
                return Ok(is_some.map(UnaryOp::Not));
            }
            (Pat::TupleStruct(some), Some((is_some, inner)))
                if last_name(&some.path) == "Some" && some.elems.len() == 1 =>
            {
                let further = self.nested(|reader| reader.matches(&some.elems[0], &inner, span))?;
                return if further.1.as_whole() == Some(1) {
                    Ok(is_some)
                } else {
                    self.lazily(BinaryOp::And, is_some, further)
                };
            }
            (Pat::Lit(syn::ExprLit { lit: syn::Lit::Bool(truth), .. }), _) => {
                let flag = self.scalar(value.clone(), span)?;
                self.expect(&flag, Prim::BOOL)?;
                return Ok(if truth.value { flag } else { flag.map(UnaryOp::Not) });
            }
            (Pat::Lit(literal), _) => {
                let literal = self.literal(&literal.lit)?;
                return compared(self, BinaryOp::Eq, [value.clone(), literal]);
            }
            (Pat::Range(range), _) => {
                let mut parts = Vec::new();
                if let Some(start) = &range.start {
                    let start = self.expr(start)?;
                    parts.push(compared(self, BinaryOp::Le, [start, value.clone()])?);
                }
                if let Some(end) = &range.end {
                    let (end, is_closed) =
                        (self.expr(end)?, matches!(range.limits, syn::RangeLimits::Closed(_)));
                    parts.push(compared(
                        self,
                        if is_closed { BinaryOp::Le } else { BinaryOp::Lt },
                        [value.clone(), end],
                    )?);
                }
                (BinaryOp::And, parts)
            }
            (Pat::Tuple(tuple), _) => {
                let part = |(at, inner): (usize, &Pat)| {
                    let field = self.field(value.clone(), &at.into(), span)?;
                    self.matches(inner, &field, span)
                };
                (BinaryOp::And, tuple.elems.iter().enumerate().map(part).collect::<Result<_>>()?)
            }
            (Pat::Or(cases), _) if !binds(pattern) => (
                BinaryOp::Or,
                cases
                    .cases
                    .iter()
                    .map(|case| self.matches(case, value, span))
                    .collect::<Result<_>>()?,
            ),
            (Pat::Ident(_) | Pat::Path(_) | Pat::TupleStruct(_) | Pat::Struct(_), None)
                if !binds(pattern) =>
            {
                return self.is_variant(pattern, value, span);
            }
            _ => return obstacle(pattern, "xlang cannot read this pattern"),
        };
        let always = self.typed(TermKind::Whole(1), Prim::BOOL, span);
        Ok(parts.into_iter().reduce(|one, other| one.with(op, &other)).unwrap_or(always))
    }

    /// The call site matches a value from outside the nest, whatever its type.
    fn is_variant(&mut self, pattern: &Pat, value: &Value, span: Span) -> Result<Term> {
        let Some(location) = value
            .location()
            .filter(|location| location.indices.is_empty() && self.is_nameable(location.path))
        else {
            return obstacle(pattern, "xlang matches by name only what is fixed before the nest");
        };
        self.check_portable(pattern)?;
        self.frozen.push((location.path, span));
        let test = self.child(
            location.path,
            Origin::Matches(location.path, pattern.to_token_stream()),
            span,
        );
        self.scalar(Value::at(test), span)
    }

    fn is_nameable(&self, path: PathId) -> bool {
        self.sketch.lineage(path).into_iter().all(|step| {
            self.sketch.paths[step].rank == 0
                && !matches!(self.sketch.paths[step].origin, Origin::Scratch { .. })
        })
    }

    /// Binds the variables of a pattern that is known to match.
    fn bind_matched(&mut self, pattern: &Pat, value: Value) -> Result<()> {
        match (pattern, value) {
            _ if !binds(pattern) => Ok(()),
            (Pat::TupleStruct(some), Value::Optional(_, inner) | Value::Present(inner))
                if some.elems.len() == 1 =>
            {
                self.bind_matched(&some.elems[0], (*inner).clone())
            }
            (Pat::Tuple(tuple), Value::Fields(fields)) if tuple.elems.len() == fields.len() => {
                tuple
                    .elems
                    .iter()
                    .zip(fields)
                    .try_for_each(|(inner, (_, part))| self.bind_matched(inner, part))
            }
            (_, value) => self.bind(pattern, value),
        }
    }
}
