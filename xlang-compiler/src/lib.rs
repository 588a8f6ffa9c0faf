//! The loop compiler behind xlang's attributes. It is a plain library, so it runs without rustc.
//!
//! Imports point one way: `frontend` -> `ir` -> `analysis` -> `schedule` -> `plan` -> `lower` ->
//! `codegen`.

mod allowance;
pub mod analysis;
pub mod attributes;
pub mod codegen;
pub mod environment;
pub mod expand;
pub mod frontend;
pub mod ir;
pub mod kernel;
pub mod lock;
pub mod lower;
pub mod pipeline;
pub mod plan;
pub mod record;
pub mod request;
pub mod schedule;
pub mod target;
