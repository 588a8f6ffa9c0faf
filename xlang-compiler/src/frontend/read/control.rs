//! Blocks, branches and loops.

use super::iterator::Iter;
use super::pattern::loop_name;
use super::value::{Mutability, Value};
use super::{DEEPEST_NEST, Reader};
use crate::attributes::Kind;
use crate::frontend::sketch::{For, If, Step, Term, TermKind};
use crate::frontend::syntax::{as_ident, bare, bound_by, obstacle, obstacle_at, plain_name};
use crate::frontend::types::Clue;
use crate::ir::{BinaryOp, LoopId, LoopInfo};
use proc_macro2::{Ident, Span};
use syn::punctuated::Punctuated;
use syn::{Attribute, BinOp, Expr, Result, Stmt, Token};

/// The jump that does no more than end the code being read, because nothing follows that code.
pub enum Exit<'a> {
    None,
    Continue(Option<&'a syn::Label>),
    Return,
}

fn ends_in_jump(statements: &[Stmt]) -> bool {
    matches!(statements.last(), Some(Stmt::Expr(last, _)) if matches!(bare(last), Expr::Continue(_) | Expr::Return(_)))
}

/// Whether some arm of an `if`, or of an `else if` after it, ends in a jump.
fn has_jump(choice: &syn::ExprIf) -> bool {
    ends_in_jump(&choice.then_branch.stmts)
        || match choice.else_branch.as_ref().map(|(_, arm)| &**arm) {
            Some(Expr::If(next)) => has_jump(next),
            Some(Expr::Block(arm)) => ends_in_jump(&arm.block.stmts),
            _ => false,
        }
}

/// Lints mean nothing at run time; any other attribute might.
fn check_attributes<'a>(attributes: impl IntoIterator<Item = &'a Attribute>) -> Result<()> {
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
        for (at, statement) in statements.iter().enumerate() {
            let rest = &statements[at + 1..];
            let here = if rest.is_empty() { exit } else { &Exit::None };
            if !matches!(statement, Stmt::Expr(Expr::ForLoop(_) | Expr::While(_), _)) {
                check_attributes(attributes_of(statement))?;
            }
            match statement {
                Stmt::Local(local) => self.local(local)?,
                Stmt::Macro(call) => value = self.macro_call(&call.mac)?,
                Stmt::Item(item) => return obstacle(item, "move this item out of the loop"),
                Stmt::Expr(Expr::If(choice), _) if !rest.is_empty() && has_jump(choice) => {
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

    fn local(&mut self, local: &syn::Local) -> Result<()> {
        match &local.init {
            Some(syn::LocalInit { diverge: Some((token, _)), .. }) => {
                obstacle(token, "this may leave the loop early")
            }
            Some(init) => {
                let value = self.expr(&init.expr)?;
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
            (Expr::Continue(next), Exit::Continue(label))
                if next.label.is_none()
                    || next.label.as_ref() == label.map(|label| &label.name) =>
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

    /// `rest` follows each arm that does not jump.
    pub(super) fn if_expr(
        &mut self,
        choice: &syn::ExprIf,
        rest: &[Stmt],
        exit: &Exit,
    ) -> Result<Value> {
        let arm = |reader: &mut Self, statements: &[Stmt]| {
            if rest.is_empty() || ends_in_jump(statements) {
                return reader.sequence(statements, exit);
            }
            reader.sequence(statements, &Exit::None)?;
            reader.sequence(rest, exit)
        };
        let span = choice.if_token.span;
        let then = |reader: &mut Self| arm(reader, &choice.then_branch.stmts);
        if choice.else_branch.is_none() && rest.is_empty() {
            return self.only_if(&conjuncts(&choice.cond), span, &then);
        }
        let condition = self.condition(&choice.cond, span)?;
        self.branch(condition, then, |reader| {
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
        let condition = self.condition(first, span)?;
        self.branch(condition, |reader| reader.only_if(others, span, then), |_| Ok(Value::UNIT))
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
            (Value::Fields(one), Value::Fields(other)) if one.len() == other.len() => {
                let other = Value::Fields(other);
                let merge = |(member, part): (syn::Member, Value)| {
                    let counterpart = self.field(other.clone(), &member, span)?;
                    Ok((member, self.merge(part, counterpart, choice)?))
                };
                Value::Fields(one.into_iter().map(merge).collect::<Result<_>>()?)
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
                    "the arms of this `if` must give numbers, or tuples of them",
                );
            }
        })
    }

    pub(super) fn macro_call(&mut self, call: &syn::Macro) -> Result<Value> {
        let name = crate::frontend::syntax::last_name(&call.path);
        let span = call.bang_token.span;
        let arguments = || call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        match name.strip_prefix("debug_").unwrap_or(&name) {
            "vec" => {
                return self
                    .repeat(&Expr::Macro(syn::ExprMacro { attrs: Vec::new(), mac: call.clone() }));
            }
            "panic" | "unreachable" => {
                let never =
                    self.typed(TermKind::Whole(0), crate::frontend::types::Prim::BOOL, span);
                self.block.push(Step::Assert(never));
            }
            kind @ ("assert" | "assert_eq" | "assert_ne") => {
                let (arguments, writes) = (arguments()?, self.writes.len());
                let holds = match (kind, arguments.get(0), arguments.get(1)) {
                    ("assert", Some(condition), _) => self.condition(condition, span)?,
                    (_, Some(left), Some(right)) => {
                        let (left, right) = (self.expr(left)?, self.expr(right)?);
                        let op = if kind == "assert_eq" { BinaryOp::Eq } else { BinaryOp::Ne };
                        let holds = self.operate(op, left, right, span)?;
                        self.scalar(holds, span)?
                    }
                    _ => return obstacle(call, "this assertion is incomplete"),
                };
                if self.writes.len() > writes {
                    return obstacle(call, "this assertion changes something");
                }
                self.block.push(Step::Assert(holds));
            }
            _ => return obstacle(&call.path, format!("xlang cannot see what `{name}!` does")),
        }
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

    fn note_attributes(&mut self, id: LoopId, attributes: &[Attribute]) -> Result<()> {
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
        self.drive(&iter, id, &mut |reader, item| {
            let env = reader.env.clone();
            reader.bind(&source.pat, item)?;
            reader.sequence(&source.body.stmts, &Exit::Continue(source.label.as_ref()))?;
            reader.env = env;
            Ok(())
        })?;
        Ok(Value::UNIT)
    }

    /// `while i < n { ..; i += step }` is a loop over the number of steps, with `i` a running index.
    pub(super) fn while_loop(&mut self, source: &syn::ExprWhile) -> Result<Value> {
        let span = source.while_token.span;
        let Some(counted) = Counted::of(source) else {
            return obstacle(
                &source.cond,
                "a `while` needs a counter that it compares with a bound and steps once in its body",
            );
        };
        let (reads, writes) = (self.reads.len(), self.writes.len());
        let sides = |reader: &mut Self| {
            let (low, high) =
                (reader.scalar_expr(counted.low, span)?, reader.scalar_expr(counted.high, span)?);
            reader.unify(low.ty, high.ty, span)?;
            Ok::<_, syn::Error>(reader.exact(high).minus(&reader.exact(low)).offset(counted.slack))
        };
        let gap = sides(self)?;
        let step = self.scalar_expr(counted.step, span)?;
        let tested = self.reads[reads..].to_vec();
        let counter = self.variable_named(counted.counter)?.unwrap_or(Value::UNIT);
        let counter = self.scalar(counter, span)?;
        self.unify(counter.ty, step.ty, span)?;
        let step = self.exact(step);
        self.assert(BinaryOp::Le, &step.whole(1), &step);

        let id = self.new_loop(plain_name(counted.counter), source.label.as_ref(), span);
        self.note_attributes(id, &source.attrs)?;
        self.count(id, [gap.whole(0), gap.divided_up(&step)], |reader, _| {
            reader.sequence(&source.body.stmts, &Exit::None)?;
            sides(reader).map(drop)
        })?;
        let changes = self.writes[writes..].iter().filter(|slot| tested.contains(slot)).count();
        let uses = tested.iter().filter(|&&slot| Some(slot) == counter.slot()).count();
        if changes != 1 || uses != 1 {
            return obstacle(
                &source.cond,
                "the body changes this condition by more than its counter's step",
            );
        }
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

fn conjuncts(condition: &Expr) -> Vec<&Expr> {
    match bare(condition) {
        Expr::Binary(both) if matches!(both.op, BinOp::And(_)) => {
            [conjuncts(&both.left), conjuncts(&both.right)].concat()
        }
        other => vec![other],
    }
}

/// A `while` that runs for as long as `high - low + slack` is positive, which `step` brings down.
struct Counted<'a> {
    counter: &'a Ident,
    low: &'a Expr,
    high: &'a Expr,
    slack: i128,
    step: &'a Expr,
}

impl<'a> Counted<'a> {
    fn of(source: &'a syn::ExprWhile) -> Option<Counted<'a>> {
        let Expr::Binary(test) = bare(&source.cond) else { return None };
        let (low, high, slack) = match test.op {
            BinOp::Lt(_) => (&*test.left, &*test.right, 0),
            BinOp::Le(_) => (&*test.left, &*test.right, 1),
            BinOp::Gt(_) => (&*test.right, &*test.left, 0),
            BinOp::Ge(_) => (&*test.right, &*test.left, 1),
            _ => return None,
        };
        let statements = &source.body.stmts;
        let declared: Vec<_> = (statements.iter())
            .filter_map(|statement| {
                if let Stmt::Local(local) = statement { Some(bound_by(&local.pat)) } else { None }
            })
            .flatten()
            .collect();
        let is_outer = |name: &Ident| declared.iter().all(|binding| binding.ident != *name);
        statements.iter().find_map(|statement| {
            let Stmt::Expr(expr, _) = statement else { return None };
            let (counter, op, step) = stepping(expr)?;
            let side = if op == BinaryOp::Add { low } else { high };
            let is_simple =
                matches!(bare(step), Expr::Lit(_)) || as_ident(step).is_some_and(is_outer);
            (is_outer(counter) && is_simple && follows(side, counter)).then_some(Counted {
                counter,
                low,
                high,
                slack,
                step,
            })
        })
    }
}

/// The parts of `i += step`, `i -= step` and `i = i + step`.
fn stepping(expr: &Expr) -> Option<(&Ident, BinaryOp, &Expr)> {
    let (target, update) = match bare(expr) {
        Expr::Binary(update) if matches!(update.op, BinOp::AddAssign(_) | BinOp::SubAssign(_)) => {
            (&update.left, update)
        }
        Expr::Assign(assign) => match bare(&assign.right) {
            Expr::Binary(update) if matches!(update.op, BinOp::Add(_) | BinOp::Sub(_)) => {
                (&assign.left, update)
            }
            _ => return None,
        },
        _ => return None,
    };
    let op = if matches!(update.op, BinOp::AddAssign(_) | BinOp::Add(_)) {
        BinaryOp::Add
    } else {
        BinaryOp::Sub
    };
    as_ident(target)
        .filter(|&counter| as_ident(&update.left) == Some(counter))
        .map(|counter| (counter, op, &*update.right))
}

/// Whether `side` is the counter, plus or minus other terms.
fn follows(side: &Expr, counter: &Ident) -> bool {
    match bare(side) {
        Expr::Binary(sum) if matches!(sum.op, BinOp::Add(_)) => {
            follows(&sum.left, counter) || follows(&sum.right, counter)
        }
        Expr::Binary(difference) if matches!(difference.op, BinOp::Sub(_)) => {
            follows(&difference.left, counter)
        }
        other => as_ident(other) == Some(counter),
    }
}
