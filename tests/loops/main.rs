//! Tuned loops against the same loops without their attributes.
#![forbid(unsafe_code)]

#[macro_use]
#[path = "../harness/mod.rs"]
mod harness;

mod attributes;
mod choices;
mod control;
mod expansion;
mod fast_maths;
mod iterators;
mod lanes;
mod memoization;
mod neighbours;
mod nested;
mod numbers;
mod procedures;
mod regrouped;
mod results;
mod types;
