//! Numerical kernels, written as the loops that define them and tuned by xlang.
//!
//! Call them, or read them: no function here holds anything but its textbook loops and attributes.
//!
//! - Arrays are flat slices in row-major order unless a function says otherwise. A slice that is too
//!   short for the sizes panics as indexing does.
//! - Results have the bits of the plain loop, except in the functions named `fused` or `fast`.
//! - Each module is a Cargo feature of the same name, all on by default. Every nest adds about a
//!   second to a release build, so turn on only those that you call.
#![forbid(unsafe_code)]
#![warn(missing_docs)]
#![allow(clippy::needless_range_loop, reason = "the loops read as their definitions do")]

#[cfg(feature = "image")]
pub mod image;
#[cfg(feature = "in_place")]
pub mod in_place;
#[cfg(feature = "linear")]
pub mod linear;
#[cfg(feature = "multiply")]
pub mod multiply;
#[cfg(feature = "products")]
pub mod products;
#[cfg(feature = "signal")]
pub mod signal;
#[cfg(feature = "stencil")]
pub mod stencil;
#[cfg(feature = "tensor")]
pub mod tensor;
