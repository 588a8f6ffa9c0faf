//! Decides where the tails of several rows may share a vector.

use super::Lowerer;
use super::locals::{locals_in, mentioned_by, places, polys};
use crate::ir::{ExprKind, Loop, Place, Poly, Stmt, Sym, Tail, loops, statements};

impl Lowerer<'_> {
    pub(super) fn is_folding(&self) -> bool {
        self.tile.axes.iter().any(|axis| axis.tail == Some(Tail::Fold))
    }

    /// Whether the tile, which has just taken in a block of `target`, is complete, has tails to fold,
    /// and runs only statements that can do without masks.
    pub(super) fn can_fold(&mut self, target: &Loop) -> bool {
        let tile = self.tile.clone();
        let tails = tile
            .slots
            .iter()
            .filter(|slot| slot.count * 2 <= tile.lanes && slot.parts == 1)
            .count();
        let is_complete = || {
            target.form.block() > 1
                && loops(&target.body).iter().all(|inner| inner.item.form.block() == 1)
        };
        if !self.is_folding() || tails < 2 || !is_complete() || !self.partials.is_empty() {
            return false;
        }
        let blocked: Vec<_> = tile
            .axes
            .iter()
            .filter(|axis| axis.span() > 1 || axis.lanes > 1)
            .map(|axis| axis.id)
            .collect();
        let is_outer = |sym| {
            matches!(sym, Sym::Param(_)) || tile.axes.iter().any(|axis| sym == Sym::Loop(axis.id))
        };
        statements(&target.body).iter().all(|stmt| {
            let varying =
                stmt.item.domain.iter().filter(|c| blocked.iter().any(|&id| c.mentions(id)));
            let varying: Vec<Poly> = varying.cloned().collect();
            varying.iter().all(|constraint| constraint.symbols().all(is_outer))
                && self.pending(&varying).is_empty()
                && self.has_folded_form(stmt.item, target)
        })
    }

    fn has_folded_form(&self, stmt: &Stmt, target: &Loop) -> bool {
        let Some(vector) = self.vector_loop() else { return false };
        let mut is_plain = polys(stmt)
            .into_iter()
            .chain(&stmt.domain)
            .all(|poly| locals_in(poly).next().is_none());
        for expr in stmt.exprs() {
            expr.visit(&mut |expr| {
                is_plain &= !matches!(expr.kind, ExprKind::Index(_) | ExprKind::Call(..))
            });
        }
        // A vector from outside has the unfolded layout; a scalar from inside would need one per row.
        let locals_fit = mentioned_by(stmt)
            .into_iter()
            .all(|id| self.locals[id].varies == self.locals[id].home.contains(&target.id));
        let accesses_fit = places(stmt).into_iter().all(|place| {
            let Place::Element(access) = place else { return true };
            let is_adjacent = access.index.slope(vector) == Some(1)
                && !access.row.iter().any(|row| row.mentions(vector));
            !self.locals.place_varies(place, vector) || is_adjacent && self.cell(access).is_none()
        });
        let target_fits = match stmt.target() {
            Some(Place::Element(access)) => {
                let mut rows =
                    self.tile.axes.iter().filter(|axis| axis.copies > 1 || axis.lanes > 1);
                stmt.when.is_none()
                    && rows.all(|axis| {
                        access.row.iter().chain([&access.index]).any(|poly| poly.mentions(axis.id))
                    })
            }
            Some(Place::Local(id)) => self.locals[*id].varies,
            None => false,
        };
        is_plain && locals_fit && accesses_fit && target_fits
    }
}
