//! Parses xlang's attributes.

mod kind;

pub use kind::Kind;
