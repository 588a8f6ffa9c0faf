//! Reads the loop nests of a Rust function into the IR.
