//! What is true of a nest: its dependences, the legality of a new order, and its guard.
//!
//! [`prepare`] runs once for each nest. [`Legality`] then judges each tree that a schedule makes of
//! it, and [`assign_storage`] is the last step before a legal tree is lowered.

mod clauses;
mod condition;
mod coverage;
mod dependence;
pub mod distinct;
mod extremes;
mod facts;
mod inspector;
mod legality;
mod obligations;
mod pairs;
mod prepare;
mod privatize;
mod regions;
pub mod solver;
mod specialize;
mod split;
mod storage;
mod subscripts;
pub mod summary;
mod threads;
mod versioning;
mod violation;

pub use condition::Condition;
pub use coverage::{Fault, Mismatch};
pub use facts::Facts;
pub use inspector::divide_inspector;
pub use legality::Legality;
pub use prepare::{Prepared, prepare};
pub use regions::{Divided, divided};
pub use specialize::specialize;
pub use storage::assign_storage;
pub use threads::sums;
pub use violation::{Example, Kind, Site, Swap, Violation};
