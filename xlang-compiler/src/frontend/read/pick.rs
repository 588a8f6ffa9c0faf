//! Containers inside others, at indices that are fixed before the nest, such as `layers[l].weights`.
//!
//! The call site picks such a container out, and the nest sees it as if it had a name.

use super::Reader;
use super::constant::FUEL;
use crate::frontend::hint::Hint;
use crate::frontend::sketch::{Location, Origin, PathId, Position, Slot, Term, TermKind};
use crate::frontend::types::Prim;
use crate::ir::BinaryOp;
use proc_macro2::Span;

impl Reader<'_> {
    /// Where a container is, without indices if it can be picked.
    pub(super) fn picked(&mut self, location: &Location, span: Span) -> Location {
        let (sketch, path) = (&self.sketch, &self.sketch.paths[location.path]);
        let is_outside = matches!(
            sketch.paths[sketch.root(location.path)].origin,
            Origin::Variable(..) | Origin::Constant(_)
        );
        let may_pick = path.rank > 0
            && is_outside
            && !matches!(path.hint, Hint::Array(..))
            && !self.choices.unpicked.contains(&(path.name.clone(), path.rank));
        let position = |index| {
            let (mut position, mut fuel) = (Position::default(), FUEL);
            self.add_to(&mut position, 1, index, &mut fuel).map(|()| position)
        };
        match location.indices.iter().map(position).collect::<Option<_>>().filter(|_| may_pick) {
            Some(positions) => {
                let path = self.child(location.path, Origin::Pick(location.path, positions), span);
                Location { path, indices: Vec::new() }
            }
            None => location.clone(),
        }
    }

    fn add_to(&self, sum: &mut Position, factor: i32, term: &Term, fuel: &mut u32) -> Option<()> {
        *fuel = fuel.checked_sub(1)?;
        let times = |number: &Term| factor.checked_mul(number.as_whole()?.try_into().ok()?);
        if !matches!(self.sketch.types.prim(term.ty)?, Prim::Usize | Prim::Exact) {
            return None;
        }
        match &*term.kind {
            TermKind::Whole(_) => sum.constant = sum.constant.checked_add(times(term)?)?,
            TermKind::Read(location) if location.indices.is_empty() => {
                sum.terms.push((factor, location.path))
            }
            TermKind::Var(var) => self.add_to(sum, factor, self.definitions.get(var)?, fuel)?,
            TermKind::Retype(inner) => self.add_to(sum, factor, inner, fuel)?,
            TermKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), _, left, right) => {
                self.add_to(sum, factor, left, fuel)?;
                self.add_to(
                    sum,
                    if *op == BinaryOp::Add { factor } else { factor.checked_neg()? },
                    right,
                    fuel,
                )?;
            }
            TermKind::Binary(BinaryOp::Mul, _, left, right) => match times(left) {
                Some(factor) => self.add_to(sum, factor, right, fuel)?,
                None => self.add_to(sum, times(right)?, left, fuel)?,
            },
            _ => return None,
        }
        Some(())
    }

    /// Containers of which one was picked, though its index changes or the nest runs over them too.
    pub(super) fn wrong_pick(&self) -> Option<(String, usize)> {
        let paths = &self.sketch.paths;
        let changes = |&(_, index): &(i32, PathId)| {
            self.writes.iter().any(|slot| matches!(*slot, Slot::Path(other) if self.sketch.may_overlap(index, other) && paths[other].rank == 0))
        };
        paths.iter().find_map(|(_, path)| {
            let Origin::Pick(among, positions) = &path.origin else { return None };
            let is_indexed = paths.iter().any(|(_, other)| {
                matches!(other.origin, Origin::Element(of) | Origin::Cell(of, _) if of == *among)
            });
            let is_wrong =
                is_indexed || positions.iter().flat_map(|position| &position.terms).any(changes);
            is_wrong.then(|| (paths[*among].name.clone(), paths[*among].rank))
        })
    }

    /// As in `[l - 1]`.
    pub(super) fn show_positions(&self, positions: &[Position]) -> String {
        let show = |position: &Position| {
            let term =
                |&(factor, path): &(i32, PathId)| match (factor, &self.sketch.paths[path].name) {
                    (1, name) => name.clone(),
                    (_, name) => format!("{factor} * {name}"),
                };
            let constant = (position.constant != 0 || position.terms.is_empty())
                .then(|| position.constant.to_string());
            let parts: Vec<_> = position.terms.iter().map(term).chain(constant).collect();
            format!("[{}]", parts.join(" + ").replace("+ -", "- "))
        };
        positions.iter().map(show).collect()
    }
}
