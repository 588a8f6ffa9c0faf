//! Attribute macros that turn plain loop nests into tuned SIMD code.
#![no_std]

/// What generated code refers to. Not part of the stable interface.
#[doc(hidden)]
pub use xlang_runtime as __runtime;
