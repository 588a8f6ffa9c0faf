//! Skews and reversals that give a register tile something to hold on to.

use super::{Regrouping, children, height};
use crate::ir::{Place, find_loop};
use crate::plan::band::direct;
use crate::plan::latency::recurrence;
use crate::schedule::Directive;

/// Turns the scattered updates `y[i + j] += ..` into one sum for each element.
pub(super) fn align_updates(this: &mut Regrouping) {
    for outer in this.loop_ids() {
        let found = find_loop(&this.draft.tree.body, outer).into_iter();
        let slide = found.flat_map(|outer| children(&outer.body)).find_map(|inner| {
            direct(inner).filter(|stmt| stmt.reduction().is_some()).find_map(|stmt| {
                let Some(Place::Element(access)) = stmt.target() else { return None };
                let factor = access.index.slope(outer)? * access.index.slope(inner.id)?;
                (factor.abs() == 1).then_some((inner.id, factor as i64))
            })
        });
        if let Some((inner, factor)) = slide {
            this.attempt(|draft| {
                draft.skew(inner, outer, factor)?;
                draft.push(Directive::Interchange(draft.name(outer), draft.name(inner)))
            });
        }
    }
}

/// As [`align_updates`], but each sum counts its terms as the inner loop of the source did. That is
/// better where the inner loop is the short one.
pub(super) fn gather_updates(this: &mut Regrouping) {
    let mut aligned = this.clone();
    align_updates(&mut aligned);
    let added = &aligned.draft.directives[this.draft.directives.len()..];
    let [Directive::Skew { target: sums, outer: terms, factor: 1 }, _] = added else { return };
    let gathered = aligned.with(|draft| {
        draft.push(Directive::Skew { target: terms.clone(), outer: sums.clone(), factor: -1 })
    });
    if let Some(gathered) = gathered {
        *this = gathered;
    }
}

/// Counts a window that slides with the loop around it from its own start, so that neighbouring
/// windows have the same range.
pub(super) fn hold_windows(this: &mut Regrouping) {
    for outer in this.loop_ids() {
        let found = find_loop(&this.draft.tree.body, outer).into_iter();
        let window = found.flat_map(|outer| children(&outer.body)).find(|inner| {
            let slides = |side: i128| {
                let mut bounds = direct(inner).flat_map(|stmt| &stmt.domain);
                bounds.any(|c| (c.slope(inner.id), c.slope(outer)) == (Some(side), Some(-side)))
            };
            slides(1) && slides(-1)
        });
        if let Some(window) = window.map(|inner| inner.id) {
            this.attempt(|draft| draft.skew(window, outer, -1));
        }
    }
}

/// Reverses a loop that walks backwards through everything that its inner loop streams, so that its
/// vectors need no shuffle.
pub(super) fn face_forwards(this: &mut Regrouping) {
    for outer in this.loop_ids() {
        let found = find_loop(&this.draft.tree.body, outer).into_iter();
        let slopes = found.flat_map(|outer| children(&outer.body)).flat_map(|inner| {
            let accesses = direct(inner).flat_map(|stmt| stmt.accesses());
            accesses
                .filter(|access| access.index.mentions(inner.id))
                .map(|access| access.index.slope(outer))
        });
        let slopes: Vec<_> = slopes.filter(|&slope| slope != Some(0)).collect();
        if !slopes.is_empty() && slopes.iter().all(|&slope| slope == Some(-1)) {
            this.attempt(|draft| draft.push(Directive::Reverse(draft.name(outer))));
        }
    }
}

/// Where each element waits for the one before it and for some in the row above, lets every row lag
/// behind that one. Several rows can then be in flight, as a wavefront.
pub(super) fn free_rows(this: &mut Regrouping) {
    for rows in this.loop_ids() {
        let tree = &this.draft.tree;
        let Some(outer) = find_loop(&tree.body, rows).filter(|outer| height(outer) == 2) else {
            continue;
        };
        let [inner] = children(&outer.body).collect::<Vec<_>>()[..] else { continue };
        let body: Vec<_> = direct(inner).collect();
        let is_sweep = body.iter().any(|stmt| {
            matches!(stmt.target(), Some(Place::Element(access)) if access.index.mentions(inner.id))
        });
        if !is_sweep || recurrence(tree, &body, inner.id) == 0.0 || this.may_jam(rows) {
            continue;
        }
        let mut skewed =
            (1..=2).filter_map(|lag| this.with(|draft| draft.skew(inner.id, rows, lag)));
        if let Some(skewed) = skewed.find(|skewed| skewed.may_jam(rows)) {
            *this = skewed;
        }
    }
}
