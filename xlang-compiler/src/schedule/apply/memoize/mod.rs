//! `memoize(l)`: costly values that every iteration of a loop computes again are read from tables.
//!
//! A table holds the same operations on the same operands, and depends on nothing that the nest
//! writes. So the results keep their bits, and the tree has no dependence that it did not have.

mod table;
mod value;

pub use table::tables_fit;

use super::{Applied, misfit, names};
use crate::ir::{Expr, LoopId, Nest, Place, Stmt, retain_statements, statements};
use crate::schedule::LoopName;
use crate::target::Isa;
use value::{Definitions, Value};

/// Whether anything in the tree is costly enough for a table.
pub fn may_memoize(nest: &Nest) -> bool {
    let mut found = false;
    for expr in statements(&nest.body).iter().flat_map(|stmt| stmt.item.exprs()) {
        expr.visit(&mut |part| found |= value::is_costly(part));
    }
    found
}

pub fn memoize(nest: &mut Nest, name: &LoopName, isa: Isa) -> Applied {
    let repeating = names::resolve(nest, name)?;
    let all = statements(&nest.body);
    let definitions = Definitions::of(nest, &all);
    let mut waiting: Vec<(Stmt, Vec<_>)> = (all.iter())
        .map(|at| (at.item.clone(), at.loops.iter().map(|around| around.id).collect()))
        .collect();

    // From the last statement back, so that a local that only tables need gets none of its own.
    let (mut finished, mut is_changed): (Vec<Option<Stmt>>, _) = (Vec::new(), false);
    while let Some((user, around)) = waiting.pop() {
        let others = waiting.iter().map(|(stmt, _)| stmt).chain(finished.iter().flatten());
        if is_unused(&user, &definitions, others) {
            finished.push(None);
            continue;
        }
        let mut stmt = user.clone();
        if let Some(level) = around.iter().position(|id| repeating.contains(id)) {
            let site = Site { definitions: &definitions, user: &user, around: &around, level, isa };
            stmt.exprs_mut().for_each(|expr| site.tabulate(nest, expr));
        }
        is_changed |= stmt != user;
        finished.push(Some(stmt));
    }
    if !is_changed {
        misfit!(
            "nothing in `{name}` can be read from a table\n\
             note: that takes a costly value (a maths function, a division or a pure call) that \
             varies with a loop inside `{name}` but not with `{name}`, and reads nothing that the \
             nest writes\n\
             help: put `memoize` before directives that split or reorder loops"
        );
    }
    retain_statements(&mut nest.body, &mut |stmt| {
        finished.pop().flatten().map(|new| *stmt = new).is_some()
    });
    Ok(())
}

/// A call may panic, so it stays.
fn is_unused<'a>(
    stmt: &Stmt,
    definitions: &Definitions,
    mut others: impl Iterator<Item = &'a Stmt>,
) -> bool {
    let Some(place @ &Place::Local(local)) = stmt.target() else { return false };
    let uses =
        |other: &Stmt| other.reads().contains(&place) || other.index_locals().contains(&local);
    definitions.defines(local) && !stmt.calls() && !others.any(uses)
}

/// A statement under the loop that repeats it.
struct Site<'a> {
    definitions: &'a Definitions,
    user: &'a Stmt,
    around: &'a [LoopId],
    /// Where that loop is in `around`.
    level: usize,
    isa: Isa,
}

impl Site<'_> {
    /// Replaces the largest parts that are worth a table.
    fn tabulate(&self, nest: &mut Nest, expr: &mut Expr) {
        let value = self.definitions.value(nest, expr, self.user, self.around);
        let entry = value
            .filter(|value| self.is_worth_a_table(value))
            .and_then(|value| table::entry(nest, &value, self.user, self.around, self.isa));
        match entry {
            Some(entry) => *expr = Expr::read(expr.ty, Place::Element(entry)),
            None => expr.operands_mut().iter_mut().for_each(|part| self.tabulate(nest, part)),
        }
    }

    fn is_worth_a_table(&self, value: &Value) -> bool {
        let varies_inside = self.around[self.level..].iter().any(|id| value.loops.contains(id));
        // What is constant in the loop is hoisted anyway, but for a call. A call must not run where
        // the data says that it does not.
        let gains = if value.calls() { self.user.when.is_none() } else { varies_inside };
        gains && !value.loops.contains(&self.around[self.level]) && value.is_costly()
    }
}
