//! What each directive does to a tree. Whether the result is legal is for analysis to say.

mod bounds;
mod coalesce;
mod edit;
mod headroom;
mod marks;
mod memoize;
mod names;
mod outline;
mod reindex;
mod reorder;
mod rewrite;
mod split;

pub use bounds::max_trips;
pub(super) use headroom::{new_products_fit, require_headroom};
pub(super) use marks::MAX_COPIES;
pub use marks::{verify, widest_type};
pub use memoize::may_memoize;
pub(super) use memoize::tables_fit;
pub(super) use names::{array_matches, loop_list};
pub use outline::outline;

use super::Directive;
use crate::ir::Nest;
use crate::target::Isa;
use std::fmt;

/// Why a directive does not fit a tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ApplyError {
    /// The named loop is to be unrolled fully, but no constant bounds its trip count.
    VariableTripCount(String),
    /// Any other reason, in words for the user.
    Misfit(String),
}

impl fmt::Display for ApplyError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            ApplyError::VariableTripCount(name) => write!(
                out,
                "`{name}` cannot be unrolled fully, since no constant bounds its trip count\n\
                 help: give a factor, fix its bounds with `specialize`, or `stripmine` it first"
            ),
            ApplyError::Misfit(reason) => out.write_str(reason),
        }
    }
}

impl std::error::Error for ApplyError {}

pub(super) type Applied<T = ()> = Result<T, ApplyError>;

/// Returns an [`ApplyError::Misfit`] with a formatted reason.
macro_rules! misfit {
    ($($reason:tt)*) => {
        return Err($crate::schedule::ApplyError::Misfit(format!($($reason)*)))
    };
}
pub(super) use misfit;

/// Rewrites the nest as the directive says. After an error the nest is fit only to be dropped.
pub fn apply(nest: &mut Nest, directive: &Directive, isa: Isa) -> Result<(), ApplyError> {
    use marks::narrow_vectors;
    use names::for_each;
    match directive {
        Directive::Unroll(name, by) => for_each(nest, name, |nest, l| marks::unroll(nest, l, *by)),
        Directive::Jam(name, by) => for_each(nest, name, |nest, l| marks::jam(nest, l, *by)),
        Directive::Stripmine(name, size, inner) => for_each(nest, name, |nest, l| {
            names::require_free(nest, l, inner)?;
            reindex::stripmine(nest, l, *size, inner.clone())
        }),
        Directive::Tile(sizes) => reorder::tile(nest, sizes),
        Directive::Interchange(a, b) => reorder::interchange(nest, a, b),
        Directive::Order(order) => reorder::order(nest, order),
        Directive::Reverse(name) => for_each(nest, name, reindex::reverse),
        Directive::Skew { target, outer, factor } => reindex::skew(nest, target, outer, *factor),
        Directive::Shift(name, by) => for_each(nest, name, |nest, l| reindex::shift(nest, l, *by)),
        Directive::Peel(name, count) => {
            for_each(nest, name, |nest, l| split::peel(nest, l, *count))
        }
        Directive::Split { target, outer, factor } => split::split(nest, target, outer, *factor),
        Directive::Align(name) => for_each(nest, name, marks::align),
        Directive::Ordered(name) => for_each(nest, name, marks::ordered),
        Directive::Fuse(a, b) => {
            split::fuse(nest, a, b).map(|()| narrow_vectors(&mut nest.body, isa))
        }
        Directive::Rewrite(rule) => {
            rewrite::rewrite(nest, rule).map(|()| narrow_vectors(&mut nest.body, isa))
        }
        Directive::Repeat(rules) => {
            rewrite::repeat(nest, rules).map(|()| narrow_vectors(&mut nest.body, isa))
        }
        Directive::Fission(name) => for_each(nest, name, |nest, l| {
            split::fission(nest, l);
            Ok(())
        }),
        Directive::Coalesce(outer, inner) => coalesce::coalesce(nest, outer, inner),
        Directive::Vectorize { target, width, tail } => {
            for_each(nest, target, |nest, l| marks::vectorize(nest, l, *width, *tail, isa))
        }
        Directive::Distinct(array) => distinct(nest, array),
        Directive::Memoize(name) => memoize::memoize(nest, name, isa),
        Directive::Parallel(name, distribution) => {
            for_each(nest, name, |nest, l| marks::parallel(nest, l, *distribution))
        }
        Directive::Pack { array, before } => marks::pack(nest, array, before),
        Directive::Prefetch { array, within, distance } => {
            marks::prefetch(nest, array, within, *distance)
        }
    }
}

fn distinct(nest: &mut Nest, name: &str) -> Applied {
    let arrays = names::arrays(nest, name)?.into_iter();
    let found: Vec<_> = arrays.filter_map(|id| crate::analysis::distinct::find(nest, id)).collect();
    if found.is_empty() {
        misfit!(
            "no array is written only through `{name}`, as in `y[{name}[i]]`\n\
             help: `i` must be a loop whose bounds no other loop changes, and `distinct` must come \
             before directives that split or move it"
        );
    }
    nest.distinct.extend(found);
    Ok(())
}
