//! Turns a planned kernel into Rust tokens.

pub mod names;
