//! What generated code calls at run time. It knows nothing of the compiler.
#![cfg_attr(not(feature = "std"), no_std)]

pub mod views;

pub use views::Rows;

pub mod buffer;
pub mod simd;
