//! Attribute macros that turn plain loop nests into tuned SIMD code.
//!
//! Write the loops from the textbook and add an attribute. xlang compiles them into variants for each
//! instruction set, times those on the machine at hand, and runs the fastest for each shape.
//!
//! ```
//! #[xlang::tune]
//! #[xlang::specialize(m = 10, k = 10, n = 10)]
//! fn mxm(m: usize, k: usize, n: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
//!     for i in 0..m {
//!         for j in 0..n {
//!             for p in 0..k {
//!                 c[i * n + j] += a[i * k + p] * b[p * n + j];
//!             }
//!         }
//!     }
//! }
//!
//! let mut c = [0.0; 4];
//! mxm(2, 2, 2, &[1.0, 2.0, 3.0, 4.0], &[5.0, 6.0, 7.0, 8.0], &mut c);
//! assert_eq!(c, [19.0, 22.0, 43.0, 50.0]);
//! ```
//!
//! The package is `xlang-tune`, and its library is `xlang`. Variants are compiled in optimised builds
//! alone, so measure with `--release`. `XLANG_LOG=1` prints what runs.
//!
//! # What stays the same
//!
//! A function gives the bits that it gave without the attribute, on every CPU, and panics where it
//! panicked. A nest that xlang cannot prove safe for a call runs as written. Your crate may
//! `#![forbid(unsafe_code)]`.
//!
//! Keeping the bits means keeping the order of each sum. Where rounding may change, say so:
//!
//! ```
//! #[xlang::tune(fp = fast)]
//! fn dot(x: &[f32], y: &[f32]) -> f32 {
//!     x.iter().zip(y).map(|(x, y)| x * y).sum()
//! }
//!
//! assert_eq!(dot(&[0.5; 100], &[3.0; 100]), 150.0);
//! ```
//!
//! # Choosing transformations yourself
//!
//! [`macro@tune`] plans everything. [`macro@specialize`], [`macro@unroll`], [`macro@tile`],
//! [`macro@interchange`], [`macro@vectorize`] and [`macro@parallel`] each fix one choice and plan the
//! rest. [`macro@schedule`] says exactly what to try, and [`transform!`] defines transformations of
//! your own. An illegal one is a compile error.
//!
//! ```
//! #[xlang::schedule(T in [8, 32], tile(i = T, j = T), vectorize(j_in))]
//! fn transpose(n: usize, a: &[f32], b: &mut [f32]) {
//!     for i in 0..n {
//!         for j in 0..n {
//!             b[i * n + j] = a[j * n + i];
//!         }
//!     }
//! }
//!
//! let mut b = [0.0; 4];
//! transpose(2, &[1.0, 2.0, 3.0, 4.0], &mut b);
//! assert_eq!(b, [1.0, 3.0, 2.0, 4.0]);
//! ```
//!
//! # Choosing when to tune
//!
//! By default a shape is tuned once it is hot, a little at a time, and no file is touched. A program
//! that wants steady latency calls [`warm_up`] and then [`freeze`].
//!
//! ```
//! #[xlang::tune]
//! fn scale(gain: f32, samples: &mut [f32]) {
//!     for sample in samples {
//!         *sample *= gain;
//!     }
//! }
//!
//! let mut block = [1.0; 256];
//! xlang::warm_up(|| scale(0.5, &mut block));
//! xlang::freeze();
//! assert_eq!(block, [0.5; 256]);
//! ```
//!
//! To tune ahead of time, record winners in `xlang.lock` with `cargo xlang tune` or `cargo bench`, and
//! build with the feature `frozen`.
//!
//! # Features
//!
//! | feature | effect |
//! |---|---|
//! | `std` (default) | Tuning at run time. Without it the crate is `no_std`, and behaves as `frozen` and `realtime`. |
//! | `frozen` | Compiles only the winners in `xlang.lock` and the cost model's choices. For binaries to set. |
//! | `criterion` | `xlang::bench`, which records winners under `cargo bench`. |
//! | `rayon` | Threaded variants. |
//! | `ndarray`, `nalgebra` | Loops over those crates' arrays. For your own, see [`Strided`]. |
//!
//! The manual is in the package's `docs` folder, and starts at `guide.md`.
#![warn(missing_docs)]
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

/// The guide's examples run as tests.
#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../docs/guide.md")]
mod guide {}
