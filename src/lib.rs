//! Attribute macros that turn plain loop nests into tuned SIMD code.
#![cfg_attr(not(feature = "criterion"), no_std)]

#[cfg(feature = "criterion")]
mod selection;
mod transform;
mod tuning;

/// The version of Criterion that [`bench()`] takes.
#[cfg(feature = "criterion")]
pub use criterion;
#[cfg(feature = "criterion")]
pub use selection::{bench, bench_custom};
pub use tuning::*;
pub use xlang_macros::{
    interchange, parallel, schedule, specialize, tile, tune, unroll, vectorize,
};
pub use xlang_runtime::views::Strided;

#[doc(hidden)]
pub use xlang_macros::{__define, __resume};

/// The attributes alone, for generated code to import with a glob.
#[doc(hidden)]
pub mod __attributes {
    pub use xlang_macros::*;
}

/// What generated code refers to. Not part of the stable interface.
#[doc(hidden)]
pub use xlang_runtime as __runtime;

/// A macro cannot tell Cargo which variables it reads. Naming them here rebuilds this crate, and so
/// every crate that uses it, when one changes.
#[doc(hidden)]
pub const __BUILD_VARIABLES: [Option<&str>; 3] =
    [option_env!("XLANG_BUILD"), option_env!("XLANG_BUILD_ISA"), option_env!("XLANG_LOCK")];
