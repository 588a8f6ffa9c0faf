//! Assignments, of numbers and of what is made of them.

use super::Reader;
use super::value::{Mutability, Value};
use crate::frontend::sketch::{Origin, Slot, Step, Term, Witness};
use crate::frontend::syntax::{bare, obstacle, obstacle_at};
use proc_macro2::Span;
use syn::{Expr, Member, Result};

impl Reader<'_> {
    pub(super) fn assignment(&mut self, assign: &syn::ExprAssign) -> Result<Value> {
        let span = assign.eq_token.span;
        let value = match bare(&assign.right) {
            Expr::Struct(literal) => self.fields_of(literal)?,
            other => self.expr(other)?,
        };
        let value = self.spread(value, span)?;
        let (value, target) = match value {
            Value::Scalar(_) | Value::Var(_) => {
                let term = self.scalar(value, span)?;
                let (term, target) = self.then(term, |reader| reader.assignee(&assign.left))?;
                (Value::Scalar(term), target)
            }
            other => (self.own(other)?, self.assignee(&assign.left)?),
        };
        self.assign(target, value, span)?;
        Ok(Value::UNIT)
    }

    /// The places on the left of `=`, which may be a tuple of them.
    fn assignee(&mut self, expr: &Expr) -> Result<Value> {
        match bare(expr) {
            Expr::Tuple(tuple) => {
                let reads = self.reads.len();
                let parts: Vec<_> =
                    tuple.elems.iter().map(|part| self.assignee(part)).collect::<Result<_>>()?;
                let is_used = |part: &Value| {
                    matches!(part, Value::Var(var) if self.reads[reads..].contains(&Slot::Var(*var)))
                        || part
                            .location()
                            .is_some_and(|at| self.reads[reads..].contains(&Slot::Path(at.path)))
                };
                if parts.iter().any(is_used) {
                    return obstacle(tuple, "one of these places depends on another");
                }
                Ok(Value::tuple(parts))
            }
            other => self.expr(other),
        }
    }

    /// The parts of an aggregate `value` must not change while they are stored.
    pub(super) fn assign(&mut self, target: Value, value: Value, span: Span) -> Result<()> {
        let value = self.spread(value, span)?;
        let parts: Vec<(Member, Value)> = match value {
            Value::Fields(fields) => fields,
            Value::Complex(parts) => {
                let targets = self.complex_parts(target, span)?;
                return targets
                    .into_iter()
                    .zip((*parts).clone())
                    .try_for_each(|(target, part)| self.assign(target, part, span));
            }
            Value::List(items) => {
                let targets = self.items(target, items.len(), span)?;
                return targets
                    .into_iter()
                    .zip(items)
                    .try_for_each(|(target, item)| self.assign(target, item, span));
            }
            Value::Scalar(_) | Value::Var(_) => return self.assign_scalar(target, value, span),
            _ => {
                return obstacle_at(
                    span,
                    "only numbers, and tuples, arrays and structs of them, can be assigned",
                );
            }
        };
        if let Value::Place(location) = &target {
            self.sketch.witnesses.push(Witness::Inline(location.path));
        }
        parts.into_iter().try_for_each(|(member, part)| {
            let target = self.field(target.clone(), &member, span)?;
            self.assign(target, part, span)
        })
    }

    fn assign_scalar(&mut self, target: Value, value: Value, span: Span) -> Result<()> {
        let value = self.scalar(value, span)?;
        let target = match &target {
            Value::Var(var) => Term { span, ..self.value_of(*var) },
            Value::Copied(copy, location)
                if self.copies[*copy].mutability == Mutability::Mutable =>
            {
                // Through a `mut` copy of a reference, this would change the original.
                let whole = self.copies[*copy].of;
                let lineage = self.sketch.lineage(location.path);
                let between = lineage
                    .into_iter()
                    .skip_while(|&path| path != whole)
                    .filter(|&path| path != location.path);
                self.sketch.witnesses.extend(between.map(Witness::Inline));
                let var = self.part_of_copy(*copy, location, span)?;
                self.value_of(var)
            }
            Value::Place(location) => {
                for path in self.sketch.lineage(location.path) {
                    let info = &mut self.sketch.paths[path];
                    if matches!(info.origin, Origin::Constant(_)) {
                        return obstacle_at(
                            span,
                            format!("`{}` is not a variable of this function", info.name),
                        );
                    }
                    info.written = true;
                }
                self.load(location, span)?
            }
            _ => return obstacle_at(span, "xlang cannot see what this assigns to"),
        };
        self.unify(target.ty, value.ty, span)?;
        self.writes.extend(target.slot());
        self.block.push(Step::Assign(target, value));
        Ok(())
    }
}
