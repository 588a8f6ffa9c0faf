//! What is true of a nest: its dependences, the legality of a new order, and its guard.

mod condition;
pub mod solver;

pub use condition::Condition;
