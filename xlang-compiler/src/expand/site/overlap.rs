//! Which of a nest's places must be tested for overlap.
//!
//! Within one loop every borrow is live at once, so the borrow checker has shown that what is written
//! overlaps nothing. Between loops that follow each other, one name may end and another take over.

use crate::frontend::sketch::{Origin, Path, PathId, Sketch};
use crate::frontend::surroundings::Binding;
use crate::frontend::syntax::obstacle_at;

pub fn suspects(
    sketch: &Sketch,
    bindings: &[Binding],
    is_unsafe: bool,
) -> syn::Result<Vec<[PathId; 2]>> {
    let root = |id| &sketch.paths[sketch.root(id)].origin;
    let is_users = |(id, path): &(PathId, &Path)| {
        path.scalar.is_some()
            && matches!(root(*id), Origin::Variable(..) | Origin::Constant(_))
            && !matches!(path.origin, Origin::Cast(..) | Origin::Accessor(..))
    };
    let places: Vec<_> = sketch.paths.iter().filter(is_users).collect();
    let is_parameter = |id| matches!(root(id), Origin::Variable(_, at) if bindings[*at].is_parameter && !bindings[*at].mutable);
    let is_immutable = |path: &Path| match path.origin {
        Origin::Variable(_, at) => !bindings[at].mutable,
        Origin::Constant(_) => true,
        _ => false,
    };
    let mut suspects = Vec::new();
    for &(one, written) in places.iter().filter(|(_, path)| path.written) {
        for &(other, path) in
            places.iter().filter(|&&(other, path)| other < one || (other > one && !path.written))
        {
            let is_apart = if sketch.root(one) == sketch.root(other) {
                // The fields of a union overlap.
                !sketch.may_overlap(one, other)
                    && (!is_unsafe
                        || sketch.are_interleaved(one, other)
                        || sketch.separate_rows(one).or(sketch.separate_rows(other)).is_some())
            } else {
                let is_checked =
                    written.bodies & path.bodies != 0 || (is_parameter(one) && is_parameter(other));
                is_checked || is_immutable(path) || matches!(root(other), Origin::Constant(_))
            };
            if is_apart {
                continue;
            }
            if sketch.separate_rows(one).or(sketch.separate_rows(other)).is_some() {
                return obstacle_at(
                    path.span,
                    format!("`{}` may be another name for part of `{}`", path.name, written.name),
                );
            }
            suspects.push([one, other]);
        }
    }
    Ok(suspects)
}
