//! Reads and writes `xlang.lock`, which maps a kernel, a class of processor and a shape to a schedule.
//!
//! The macro, `cargo bench` selection and tools all go through this crate. It treats schedules and
//! classes as text, so it depends on neither the compiler nor the runtime.

mod file;
mod parse;
mod print;

pub use file::{FILE_NAME, application_lock};

use std::collections::BTreeMap;
use std::fmt;

/// The format that this release writes. It reads this one and every earlier one.
pub const VERSION: i64 = 1;

/// The contents of a lock. It parses from text, and displays as sorted text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lock {
    pub sections: BTreeMap<Section, BTreeMap<Case, Winner>>,
}

/// One version of a kernel, for one set of element types, on one class of processor.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Section {
    /// The function's path and the nest's number: `app::linalg::mxm#0`.
    pub name: String,
    /// The source file, from the package's folder, with forward slashes.
    pub file: String,
    /// A hash of the nest's tokens, its directives and its `fp`.
    pub source: u64,
    /// The element types of its arrays, each once: `f64`, or `u8 i32`.
    pub types: String,
    pub cpu: String,
}

/// The calls that one winner is for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Case {
    /// The sizes that were measured. Large ones stand for their bucket too.
    pub shape: Vec<(String, i64)>,
}

/// What to run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Winner {
    /// The loop as written.
    Original,
    Variant {
        schedule: String,
        isa: String,
        /// The sizes that are constants in its code.
        specialized: Vec<String>,
    },
}

impl Lock {
    /// Adds a winner, in place of any for the same section and case.
    pub fn insert(&mut self, section: Section, case: Case, winner: Winner) {
        self.sections.entry(section).or_default().insert(case, winner);
    }
}

impl Section {
    /// The crate that the kernel is in.
    pub fn crate_name(&self) -> &str {
        self.name.split("::").next().unwrap_or_default()
    }

    /// The end of the name, which is all that a macro knows of it: `mxm#0`.
    pub fn nest(&self) -> &str {
        self.name.rsplit("::").next().unwrap_or_default()
    }
}

/// Why a lock cannot be read or written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// Absent when text was parsed without a file.
    pub path: Option<std::path::PathBuf>,
    /// From 1.
    pub line: Option<usize>,
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.path.as_deref().unwrap_or(FILE_NAME.as_ref()).display())?;
        if let Some(line) = self.line {
            write!(out, ", line {line}")?;
        }
        write!(out, ": {}", self.message)
    }
}

impl std::error::Error for Error {}
