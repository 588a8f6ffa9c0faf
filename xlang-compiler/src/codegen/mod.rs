//! Turns a planned kernel into Rust tokens.

pub mod condition;
pub mod distinct;
pub mod import;
pub mod kernel;
pub mod names;
pub mod variant;
