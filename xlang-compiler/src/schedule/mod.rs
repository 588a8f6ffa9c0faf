//! The schedule language, and the rewrites that its directives stand for.
//!
//! `text` reads and prints directives. `space` turns a function's attributes into the schedules that
//! they ask for. `apply` carries out one directive, and `scheduler` a whole schedule, which it has
//! analysis check. `explain` says why one is refused.

mod apply;
mod directive;
mod explain;
mod remedy;
mod rule;
mod scheduler;
mod space;
mod text;

pub use apply::{ApplyError, apply, max_trips, may_memoize, outline, verify, widest_type};
pub use directive::{Directive, LoopName, Schedule};
pub use rule::Rule;
pub use scheduler::{Scheduled, Scheduler, Start};
pub use space::{Attribute, Definition, Definitions, Site, Space, is_directive, spaces};
