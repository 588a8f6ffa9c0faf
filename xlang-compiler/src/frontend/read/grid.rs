//! Arrays that take several indices at once, and the methods that ndarray and nalgebra give them.

use super::Reader;
use super::iterator::Iter;
use super::value::{Slice, Value};
use crate::frontend::hint::Hint;
use crate::frontend::sketch::{Location, Origin, PathId, Term, TermKind};
use crate::frontend::syntax::{bare, integer_literal, last_name, obstacle_at, writes};
use crate::frontend::types::Prim;
use proc_macro2::Span;
use syn::{Expr, Result};

/// What a method gives.
enum Part {
    Extent(usize),
    /// The row (0) or the column (1) at an index.
    Lane(usize),
    Lanes(usize),
}

/// The number in `Axis(0)`.
fn axis(expr: &Expr) -> Option<usize> {
    let Expr::Call(call) = bare(expr) else { return None };
    let is_axis = matches!(bare(&call.func), Expr::Path(path) if last_name(&path.path) == "Axis");
    [0, 1]
        .into_iter()
        .find(|&axis| is_axis && call.args.first().and_then(integer_literal) == Some(axis as i128))
}

fn part(call: &syn::ExprMethodCall) -> Option<Part> {
    let name = call.method.to_string();
    Some(match (name.strip_suffix("_mut").unwrap_or(&name), call.args.len()) {
        ("nrows", 0) => Part::Extent(0),
        ("ncols", 0) => Part::Extent(1),
        ("len_of", 1) => Part::Extent(axis(&call.args[0])?),
        ("row", 1) => Part::Lane(0),
        ("column", 1) => Part::Lane(1),
        ("index_axis", 2) => Part::Lane(axis(&call.args[0])?),
        ("rows" | "outer_iter" | "row_iter", 0) => Part::Lanes(0),
        ("columns" | "column_iter", 0) => Part::Lanes(1),
        ("axis_iter", 1) => Part::Lanes(axis(&call.args[0])?),
        _ => return None,
    })
}

impl Reader<'_> {
    pub(super) fn cells(&mut self, grid: PathId, axes: usize, span: Span) -> PathId {
        let cells = self.child(grid, Origin::Cell(grid, axes), span);
        self.touch(cells);
        cells
    }

    /// `a[(i, j)]` and `a[[i, j]]`.
    pub(super) fn cell(
        &mut self,
        base: &Value,
        positions: Vec<Value>,
        span: Span,
    ) -> Result<Value> {
        if let [position] = &positions[..] {
            let position = self.scalar(position.clone(), span)?;
            return self.index(base, position, span);
        }
        let Value::Place(grid) = base.target() else {
            return obstacle_at(span, "xlang cannot index this");
        };
        let grid = self.picked(grid, span);
        if !grid.indices.is_empty() || !(2..=4).contains(&positions.len()) {
            return obstacle_at(
                span,
                "xlang reads matrices of two to four axes, and not within other arrays",
            );
        }
        let path = self.cells(grid.path, positions.len(), span);
        let index = |(axis, position)| {
            let (position, extent) = (
                self.scalar(position, span)?,
                self.typed(TermKind::Extent(path, axis), Prim::Exact, span),
            );
            self.within(Term { span, ..position }, extent.offset(-1))
        };
        let indices = positions.into_iter().enumerate().map(index).collect::<Result<_>>()?;
        Ok(Value::Place(Location { path, indices }))
    }

    /// `None` if matrices have no such method, or the receiver is plainly none.
    pub(super) fn grid_method(
        &mut self,
        call: &syn::ExprMethodCall,
        receiver: &Value,
    ) -> Result<Option<Value>> {
        let (span, Some(part), Value::Place(grid)) =
            (call.method.span(), part(call), receiver.target())
        else {
            return Ok(None);
        };
        let hint = &self.sketch.paths[grid.path].hint;
        // A method of this name is far more often a count of the user's.
        let is_ambiguous = call.method == "rows" || call.method == "columns";
        let is_alias =
            matches!(hint, Hint::Named(name, _) if self.around.items.structure(name).is_none());
        let may_be_matrix =
            hint.is_library_array() || (!is_ambiguous && (is_alias || *hint == Hint::Unknown));
        if !may_be_matrix || self.is_pure(&call.method) {
            return Ok(None);
        }
        let grid = self.picked(grid, span);
        if !grid.indices.is_empty() {
            return Ok(None);
        }
        self.sketch.paths[grid.path].as_slice = true;
        if writes(&call.method) {
            self.doubt_mutability(grid.path);
        }
        let cells = self.cells(grid.path, 2, span);
        let extents =
            [0, 1].map(|axis| self.typed(TermKind::Extent(cells, axis), Prim::Exact, span));
        let lane = |axis: usize, at: Term| {
            let len = extents[1 - axis].clone();
            Slice { of: grid.clone(), start: len.whole(0), len, lane: Some((axis, at)) }
        };
        Ok(Some(match part {
            Part::Extent(axis) => Value::Scalar(self.size(extents[axis].clone())),
            Part::Lane(axis) => {
                let at = self.scalar_expr(&call.args[call.args.len() - 1], span)?;
                Value::Slice(lane(axis, self.within(at, extents[axis].offset(-1))?))
            }
            Part::Lanes(axis) => Value::Iter(
                Iter::lanes(lane(axis, extents[axis].whole(0)), extents[axis].clone()).into(),
            ),
        }))
    }
}
