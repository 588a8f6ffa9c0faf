//! Places of a nest that may be one and the same.
//!
//! The call site borrows everything at once, while the fallback after it keeps the user's own borrows
//! alive. So the borrow checker shows that different variables do not overlap; or else it rejects the
//! call site, which must be foreseen.

use crate::frontend::sketch::{Origin, Path, PathId, Sketch};
use crate::frontend::surroundings::Binding;
use crate::frontend::syntax::obstacle_at;

/// Fails if a variable is used after another that may borrow from it has ended.
pub fn check_borrows(sketch: &Sketch, bindings: &[Binding]) -> syn::Result<()> {
    let variable = |(_, path): (PathId, &'_ Path)| match path.origin {
        Origin::Variable(_, at) if path.last_use > 0 => {
            Some((at, path.last_use, path.scalar.is_some(), path.written, path.span))
        }
        _ => None,
    };
    let variables: Vec<_> = sketch.paths.iter().filter_map(variable).collect();
    for &(borrower, end, ..) in variables.iter().filter(|(_, _, is_number, ..)| !is_number) {
        for &(lender, last_use, is_number, written, span) in &variables {
            let is_shared =
                (bindings[lender].is_reference || is_number) && !bindings[lender].is_writable();
            if last_use > end
                && (written || !is_shared)
                && bindings[borrower].lenders.contains(&lender)
            {
                let names = (&bindings[borrower].name, &bindings[lender].name);
                return obstacle_at(
                    span,
                    format!("`{}` may borrow from `{}`, which is used after it", names.0, names.1),
                );
            }
        }
    }
    Ok(())
}

/// The pairs of places in one variable that must be tested for overlap. In unsafe code, any two
/// fields may be those of a union.
pub fn suspects(sketch: &Sketch, is_unsafe: bool) -> syn::Result<Vec<[PathId; 2]>> {
    let is_users = |(id, path): &(PathId, &Path)| {
        let is_made = |step: PathId| {
            let origin = &sketch.paths[step].origin;
            origin.is_computed() || matches!(origin, Origin::Appended(_))
        };
        path.scalar.is_some() && !sketch.lineage(*id).into_iter().any(is_made)
    };
    let places: Vec<_> = sketch.paths.iter().filter(is_users).collect();
    let mut suspects = Vec::new();
    for &(one, written) in places.iter().filter(|(_, path)| path.written) {
        let is_partner = |&&(other, path): &&(PathId, &Path)| {
            sketch.root(other) == sketch.root(one)
                && (other < one || (other > one && !path.written))
        };
        for &(other, path) in places.iter().filter(is_partner) {
            if let Some(picks) = parting_picks(sketch, one, other) {
                suspects.push(picks);
                continue;
            }
            let has_rows = sketch.separate_rows(one).or(sketch.separate_rows(other)).is_some();
            match (sketch.may_overlap(one, other), has_rows || may_move(sketch, one, other)) {
                (true, true) => {
                    return obstacle_at(
                        path.span,
                        format!("the nest reaches `{}` in two ways", written.name),
                    );
                }
                (true, false) => suspects.push([one, other]),
                (false, false) if is_unsafe && !sketch.are_interleaved(one, other) => {
                    suspects.push([one, other])
                }
                (false, _) => {}
            }
        }
    }
    Ok(suspects)
}

/// Two containers that are picked from the same ones hold different elements if they are apart.
fn parting_picks(sketch: &Sketch, one: PathId, other: PathId) -> Option<[PathId; 2]> {
    let mut steps = sketch.lineage(one).into_iter().zip(sketch.lineage(other));
    let pair = <[_; 2]>::from(steps.find(|(one, other)| one != other)?);
    pair.iter().all(|&step| matches!(sketch.paths[step].origin, Origin::Pick(..))).then_some(pair)
}

/// Whether `other` is in an array inside the container that `written` is in. Borrowing that container
/// for writing may copy what it shares, and so leave a view of the other behind.
fn may_move(sketch: &Sketch, written: PathId, other: PathId) -> bool {
    let first = |path| sketch.indexed_steps(path).first().copied();
    let (Some(written), Some(other)) = (first(written), first(other)) else { return false };
    let container = sketch.paths[written].origin.parent();
    written != other
        && container.is_some_and(|container| sketch.lineage(other).contains(&container))
}
