//! Random nests and random schedules, checked in three ways.
//!
//! [`brute`] holds the guard and the legality check against an interpreter. [`lowered`] interprets
//! the code of each plan, for any instruction set. [`compiled`] builds the programs with their
//! attributes and holds every variant against the plain loop. [`parsers`] garbles what xlang reads.

pub mod brute;
pub mod compiled;
pub mod finding;
pub mod interpret;
pub mod lowered;
pub mod parsers;
pub mod program;
mod schedules;
pub mod subject;
pub mod workshop;

/// Rust source for an item.
fn source_of(item: impl Into<syn::Item>) -> String {
    prettyplease::unparse(&syn::File { shebang: None, attrs: Vec::new(), items: vec![item.into()] })
}

/// This crate's folder, which `cargo run` and `cargo test` tell.
pub fn home() -> std::io::Result<std::path::PathBuf> {
    let folder = std::env::var_os("CARGO_MANIFEST_DIR");
    folder.map(Into::into).ok_or_else(|| std::io::Error::other("run this through Cargo"))
}
