//! `while` loops with a counter.

use super::Reader;
use super::control::Exit;
use super::value::Value;
use crate::frontend::syntax::{as_ident, bare, bound_by, obstacle, plain_name};
use crate::ir::BinaryOp;
use proc_macro2::Ident;
use syn::{BinOp, Expr, Result, Stmt};

impl Reader<'_> {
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
