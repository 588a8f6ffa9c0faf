//! The schedule language, and the rewrites that its directives stand for.

mod apply;
mod directive;
mod text;

pub use apply::{ApplyError, apply, max_trips, verify, widest_type};
pub use directive::{Directive, LoopName, Schedule};
