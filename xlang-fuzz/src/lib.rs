//! Random nests and random schedules, checked in two ways.
//!
//! [`brute`] holds the guard and the legality check against an interpreter. [`compiled`] builds the
//! programs with their attributes and holds every variant against the plain loop.

pub mod brute;
pub mod compiled;
pub mod interpret;
pub mod program;
mod schedules;

/// Rust source for an item.
fn source_of(item: impl Into<syn::Item>) -> String {
    prettyplease::unparse(&syn::File { shebang: None, attrs: Vec::new(), items: vec![item.into()] })
}
