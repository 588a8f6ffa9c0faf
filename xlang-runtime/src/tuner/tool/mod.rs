//! The half of `cargo xlang tune` that runs inside other programs.
//!
//! In the user's workload, [`profile`] samples calls and saves a [`Snapshot`] of each hot shape. In a
//! small program that the tool builds from candidates, [`replay`] times and verifies them on it.

pub mod profile;
pub mod replay;
mod snapshot;

pub use snapshot::{Saved, Snapshot};

/// Only the tool's builds hold any of this code. Reading the variable here also makes Cargo rebuild
/// every user of xlang when it changes.
const ENABLED: bool = option_env!("XLANG_TOOL").is_some();
