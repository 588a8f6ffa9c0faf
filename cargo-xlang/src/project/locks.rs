//! Which locks a kernel reads, and which one its winners go to.

use super::{Function, Guessed, Project};
use crate::target::Version;
use anyhow::Result;
use std::collections::BTreeMap;
use std::path::PathBuf;
use xlang_lock::{FILE_NAME, Lock, Section};

/// A winner that is for the nest as it is now.
pub struct Entry {
    pub cpu: String,
    pub shape: Vec<(String, i64)>,
    /// `None` for the loop as written.
    pub version: Option<Version>,
}

impl Function {
    /// The lock that `XLANG_LOCK` named while it was compiled.
    pub fn application_lock(&self) -> Option<PathBuf> {
        (!self.record.lock.is_empty()).then(|| self.record.lock.clone().into())
    }
}

impl Guessed<'_> {
    pub fn owns(self, section: &Section) -> bool {
        self.answers_to(&section.name) && {
            let identity = self.identity();
            (identity.source, &identity.types) == (section.source, &section.types)
        }
    }

    /// The application's entries, and then those that its own package ships.
    pub fn entries(self) -> Result<Vec<Entry>> {
        let mut found = BTreeMap::new();
        let shipped = Lock::read(&self.function.package().join(FILE_NAME)).ok().flatten();
        let application = self.function.application_lock().map(|path| Lock::read(&path));
        for lock in shipped.into_iter().chain(application.transpose()?.flatten()) {
            for (section, winners) in lock.sections.into_iter().filter(|(one, _)| self.owns(one)) {
                for (case, winner) in winners {
                    let version = Version::of_winner(&winner, &case.shape);
                    found.insert((section.cpu.clone(), case.shape), version);
                }
            }
        }
        let entries =
            found.into_iter().map(|((cpu, shape), version)| Entry { cpu, shape, version });
        Ok(entries.collect())
    }
}

impl Project {
    /// Where a function's winners go, and whether its builds will look there.
    pub fn lock_for(&self, function: &Function) -> (PathBuf, bool) {
        match function.application_lock() {
            Some(path) => (path, true),
            None if self.is_member(function.package()) => {
                (function.package().join(FILE_NAME), true)
            }
            None => (self.root().join(FILE_NAME), false),
        }
    }

    /// A macro cannot watch a file that does not exist, so Cargo knows nothing of a new lock. It does
    /// rebuild a library that is gone, and then its users. A new date would make a stale one look fresh.
    pub fn force_rebuild(&self) {
        let metadata = &self.metadata;
        let folder = metadata.build_directory.as_ref().unwrap_or(&metadata.target_directory);
        // As deep as xlang/build/<target>/release/deps.
        for entry in walkdir::WalkDir::new(folder).max_depth(6).into_iter().flatten() {
            let is_facade = entry.file_name().to_string_lossy().starts_with("libxlang-");
            if is_facade && let Err(error) = std::fs::remove_file(entry.path()) {
                eprintln!(
                    "warning: run `cargo clean -p xlang-tune --release` to use the new lock ({error})"
                );
                return;
            }
        }
    }
}
