//! The schedule language, and the rewrites that its directives stand for.

mod directive;

pub use directive::{Directive, LoopName, Schedule};
