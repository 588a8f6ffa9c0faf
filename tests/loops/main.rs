//! Tuned loops against the same loops without their attributes.
#![forbid(unsafe_code)]

#[macro_use]
#[path = "../harness/mod.rs"]
mod harness;

mod attributes;
mod fast_maths;
mod memoization;
