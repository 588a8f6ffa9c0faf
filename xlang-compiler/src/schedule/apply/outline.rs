//! A tree as loops that a Rust programmer can read, for messages and for the manual.

use super::bounds::{Limit, without_inner_loops};
use crate::analysis::solver;
use crate::ir::{Loop, Nest, Node, Poly, Sign, statements};
use std::fmt::Write;

/// The loops with their ranges and marks, and an `if` where a statement runs in part of them.
pub fn outline(nest: &Nest) -> String {
    let sizes = nest.params.iter().filter(|(_, info)| info.sign == Sign::NonNegative);
    let known = sizes.map(|(id, _)| Poly::from(id)).collect();
    let mut writer = Writer { nest, known, text: String::new() };
    nest.memos.iter().for_each(|memo| writer.nodes(std::slice::from_ref(&memo.fill), 0));
    writer.nodes(&nest.body, 0);
    writer.text.trim_end().to_owned()
}

struct Writer<'a> {
    nest: &'a Nest,
    /// What the loops around this point ensure.
    known: Vec<Poly>,
    text: String,
}

impl Writer<'_> {
    fn nodes(&mut self, nodes: &[Node], depth: usize) {
        let indent = "    ".repeat(depth);
        for node in nodes {
            match node {
                Node::Loop(inner) => {
                    let (bounds, before) = (self.bounds(inner), self.known.len());
                    let (name, marks) =
                        (self.nest.show_sym(inner.id.into()), self.nest.show_marks(inner));
                    let range = self.range(inner, &bounds);
                    _ = writeln!(self.text, "{indent}for {name} in {range}{marks}");
                    self.known.extend(bounds);
                    self.nodes(&inner.body, depth + 1);
                    self.known.truncate(before);
                }
                Node::Stmt(stmt) => {
                    let rest = solver::prune(&stmt.domain, &self.known);
                    let rest: Vec<_> = rest.iter().map(|c| self.nest.show_constraint(c)).collect();
                    let guard = match rest.is_empty() {
                        true => String::new(),
                        false => format!("if {}: ", rest.join(" && ")),
                    };
                    _ = writeln!(self.text, "{indent}{guard}{}", self.nest.show_stmt(stmt));
                }
            }
        }
    }

    /// The constraints on the counter that hold for every statement under the loop.
    fn bounds(&self, target: &Loop) -> Vec<Poly> {
        let shadows = statements(&target.body).into_iter().map(|stmt| {
            let mut shadow = without_inner_loops(&stmt);
            shadow.extend_from_slice(&self.known);
            shadow
        });
        let shadows: Vec<_> = shadows.collect();
        let mut bounds = Vec::new();
        for bound in shadows.iter().flatten().filter(|c| c.slope(target.id).is_some_and(|s| s != 0))
        {
            if shadows.iter().all(|shadow| solver::implies(shadow, bound)) {
                solver::insert(&mut bounds, bound.clone());
            }
        }
        solver::prune(&bounds, &self.known)
    }

    fn range(&self, target: &Loop, bounds: &[Poly]) -> String {
        let (mut starts, mut ends) = (Vec::new(), Vec::new());
        for bound in bounds {
            let side = if bound.slope(target.id) > Some(0) { &mut starts } else { &mut ends };
            let Limit { dividend, divisor } = Limit::of(bound, target.id);
            side.push(match (divisor, self.nest.show_poly(&dividend)) {
                (1, limit) => limit,
                (divisor, limit) => format!("div_ceil({limit}, {divisor})"),
            });
        }
        let extreme = |name: &str, limits: Vec<String>| match limits.len() {
            0 | 1 => limits.concat(),
            _ => format!("{name}({})", limits.join(", ")),
        };
        format!("{}..{}", extreme("max", starts), extreme("min", ends))
    }
}
