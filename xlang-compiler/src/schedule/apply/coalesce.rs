//! `coalesce`: one loop over the iterations of two, in the same order.
//!
//! The counter of the new loop is `outer * extent + inner`. Where the statements use the two
//! counters in any other way, one loop would have to divide in every iteration, so both stay.

use super::names::Chains;
use super::{Applied, edit, misfit, split};
use crate::ir::{
    Effect, ExprKind, Loop, LoopForm, LoopId, Nest, Place, Poly, Quotient, Stmt, statements,
};
use crate::schedule::LoopName;

pub fn coalesce(nest: &mut Nest, a: &LoopName, b: &LoopName) -> Applied {
    Chains::find(nest, [a, b])?.for_each(nest, |nest, chain| {
        let [outer, inner] = super::reorder::stretch(nest, chain)[..] else {
            misfit!(
                "another loop stands between `{a}` and `{b}`\n\
                 help: make them neighbours with `order` first"
            );
        };
        let Some(rectangle) = Rectangle::of(outer, edit::get(nest, inner)) else {
            return Ok(Vec::new());
        };
        let pieces = split::distribute(nest, outer, |mut before| {
            let at = edit::position(&before, inner).unwrap_or(0);
            let after = before.split_off(at + 1);
            let alone = before.split_off(at);
            (vec![before, alone, after], 1)
        });
        rectangle.flatten(nest)?;
        Ok(pieces)
    })
}

/// Two loops whose ranges are the same for every statement, and do not depend on each other.
#[derive(PartialEq)]
struct Rectangle {
    outer: LoopId,
    inner: LoopId,
    /// The first value of the inner counter, and how many it takes.
    start: Poly,
    extent: Poly,
}

impl Rectangle {
    fn of(outer: LoopId, inner: &Loop) -> Option<Rectangle> {
        let stmts = statements(&inner.body);
        let mut each = stmts.iter().map(|stmt| Rectangle::around(stmt.item, outer, inner.id));
        let first = each.next()??;
        each.all(|other| other.as_ref() == Some(&first)).then_some(first)
    }

    fn around(stmt: &Stmt, outer: LoopId, inner: LoopId) -> Option<Rectangle> {
        let counter = Poly::from(inner);
        let start = stmt.domain.iter().map(|bound| &counter - bound).find(Poly::is_invariant)?;
        let last = stmt.domain.iter().map(|bound| &counter + bound).find(Poly::is_invariant)?;
        let rectangle = Rectangle { outer, inner, extent: last - &start + 1, start };
        let mut flat = stmt.domain.iter().all(|c| rectangle.constraint(c).is_some());
        let mut visit = |place: &Place| {
            if let Place::Element(access) = place {
                flat &= access.row.iter().chain([&access.index]).all(|i| rectangle.is_flat(i));
            }
        };
        stmt.reads().into_iter().chain(stmt.target()).for_each(&mut visit);
        for expr in stmt.exprs() {
            expr.visit(&mut |expr| {
                flat &= !matches!(&expr.kind, ExprKind::Index(value) if !rectangle.is_flat(value));
            });
        }
        (flat && matches!(stmt.effect, Effect::Assign(..))).then_some(rectangle)
    }

    /// Whether the polynomial depends on the counters only through `outer * extent + inner`.
    fn is_flat(&self, poly: &Poly) -> bool {
        match (poly.coefficient(self.outer), poly.coefficient(self.inner)) {
            (Some(across), Some(along)) => {
                !along.mentions(self.outer) && across == along * &self.extent
            }
            _ => false,
        }
    }

    /// A flat constraint that says the same, given that the inner counter is in its range.
    fn constraint(&self, old: &Poly) -> Option<Poly> {
        let offset = Poly::from(self.inner) - &self.start;
        let room = &self.extent - 1 - &offset;
        if *old == offset || *old == room {
            return Some(&self.extent - 1);
        }
        if self.is_flat(old) {
            return Some(old.clone());
        }
        let rest = old.substitute(self.outer, &Poly::ZERO);
        let stays_affine = rest.is_invariant() || self.extent.as_constant().is_some();
        match old.slope(self.outer)? {
            _ if old.mentions(self.inner) || !stays_affine => None,
            1 => Some(old * &self.extent + offset),
            -1 => Some(old * &self.extent + room),
            _ => None,
        }
    }

    /// The outer loop holds the inner one alone.
    fn flatten(&self, nest: &mut Nest) -> Applied {
        let name = format!("row of {}", LoopName::of(nest, self.outer));
        let row = edit::new_loop(nest, self.outer, name);
        let Loop { form, mut body, .. } = edit::hollow(edit::get_mut(nest, self.inner));
        let counter = Poly::from(self.outer);
        let column = &counter - Poly::from(row) * &self.extent;
        edit::for_each_stmt(&mut body, |stmt| {
            let flat =
                std::mem::take(&mut stmt.domain).into_iter().filter_map(|c| self.constraint(&c));
            flat.for_each(|constraint| {
                crate::analysis::solver::insert(&mut stmt.domain, constraint)
            });
            stmt.map_polys(&mut |old| {
                old.substitute(self.outer, &row.into()).substitute(self.inner, &column)
            });
            let (dividend, divisor) = (&counter - &self.start, self.extent.clone());
            stmt.quotients.push(Quotient { counter: row, dividend, divisor });
        });
        edit::require_moderate(&mut body)?;
        let flat = edit::get_mut(nest, self.outer);
        if form != LoopForm::default() {
            if flat.form != LoopForm::default() {
                misfit!(
                    "both loops are unrolled, vectorised, packed or threaded; coalesce them first"
                );
            }
            flat.form = form;
        }
        flat.body = body;
        nest.joined.push((self.inner, self.outer));
        Ok(())
    }
}
