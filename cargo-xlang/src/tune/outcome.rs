//! What a search found: kept for `merge` and `report`, shown as a table, and written to the locks.

use super::subject::Subject;
use super::{Campaign, profile, status};
use crate::cli::Shard;
use crate::project::Project;
use crate::show;
use crate::target::Version;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use xlang_lock::{Case, Lock, Section};

pub const RESULTS_FILE: &str = "results.json";

#[derive(Serialize, Deserialize)]
pub struct Results {
    pub workload: Vec<String>,
    /// A hash of the workload's command and of the code.
    pub stamp: u64,
    pub shard: Shard,
    pub outcomes: Vec<Outcome>,
    pub notes: Vec<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Measured {
    pub version: Version,
    pub nanoseconds: f64,
}

/// One shape of one kernel, on one class of CPU.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Outcome {
    pub name: String,
    pub file: String,
    pub source: u64,
    pub types: String,
    pub cpu: String,
    pub shape: Vec<(String, i64)>,
    /// Where its winner goes, from the workspace's root.
    pub lock: PathBuf,
    /// The hashes of all nests that may have this name. Entries with any other are stale.
    pub namesakes: Vec<u64>,
    pub text: String,
    pub calls: u64,
    /// Of the workload's time.
    pub share: f64,
    /// The least, in bytes, for each array.
    pub alignments: Vec<(String, u64)>,
    pub plain: f64,
    /// The best that the build had.
    pub before: Measured,
    pub after: Measured,
    /// In the order in which they ran.
    pub tried: Vec<Measured>,
    /// Whether the times of all but the finalists are put together from parts.
    pub is_estimated: bool,
    /// Candidates that were skipped for their machine code.
    pub spilling: usize,
    pub repeating: usize,
    /// Whether the search ended before its budget did.
    pub is_finished: bool,
    /// On floats: in one call, and the most in a nanosecond on the cores that it may use.
    pub operations: Option<f64>,
    pub peak: Option<f64>,
}

impl Outcome {
    /// With what is known before anything is timed.
    pub(super) fn new(campaign: &Campaign, subject: &Subject) -> Outcome {
        let Subject { kernel, calls, guessed, .. } = *subject;
        let namesakes = campaign.nests.guesses().filter(|other| other.answers_to(&kernel.name));
        Outcome {
            name: kernel.name.clone(),
            file: kernel.file.clone(),
            source: kernel.source,
            types: kernel.types.clone(),
            cpu: campaign.host.class.clone(),
            shape: subject.shape.clone(),
            lock: campaign
                .project
                .relative(&campaign.project.lock_for(guessed.function).0)
                .to_owned(),
            namesakes: namesakes.map(|other| other.identity().source).collect(),
            text: guessed.source_text(),
            calls: calls.count(),
            share: subject.share,
            alignments: kernel.arrays.iter().cloned().zip(calls.alignments.clone()).collect(),
            ..Outcome::default()
        }
    }

    pub fn section(&self) -> Section {
        let Outcome { name, file, source, types, cpu, .. } = self.clone();
        Section { name, file, source, types, cpu }
    }

    pub fn gain(&self) -> f64 {
        self.before.nanoseconds / self.after.nanoseconds
    }

    /// How near the winner is to the core's peak, from 0 to 1.
    pub fn efficiency(&self) -> Option<f64> {
        let operations = self.operations.filter(|&count| count > 0.0)?;
        Some(operations / self.after.nanoseconds / self.peak?)
    }

    fn record(&self, lock: &mut Lock) {
        let is_stale =
            |old: &Section| old.name == self.name && !self.namesakes.contains(&old.source);
        lock.sections.retain(|old, _| !is_stale(old));
        let winner = self.after.version.to_winner(&self.shape);
        lock.insert(self.section(), Case { shape: self.shape.clone() }, winner);
    }
}

/// Replaces a file whole, so that an interrupt leaves the old or the new.
pub fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    let unfinished = path.with_extension("unfinished");
    std::fs::write(&unfinished, serde_json::to_vec(value)?)
        .and_then(|()| std::fs::rename(&unfinished, path))
        .with_context(|| format!("cannot write {}", path.display()))
}

impl Results {
    pub fn read(path: &Path) -> Result<Results> {
        let bytes =
            std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        serde_json::from_slice(&bytes)
            .with_context(|| format!("{} does not hold the results of a search", path.display()))
    }

    /// Writes the winners to their locks, which ends the search.
    pub fn commit(&self, project: &Project) -> Result<()> {
        let mut locks: BTreeMap<_, Vec<_>> = BTreeMap::new();
        self.outcomes
            .iter()
            .for_each(|one| locks.entry(project.root().join(&one.lock)).or_default().push(one));
        locks.keys().try_for_each(|path| Lock::read(path).map(drop))?;
        for (path, outcomes) in locks {
            let is_new = !path.exists();
            Lock::update(&path, |lock| outcomes.iter().for_each(|one| one.record(lock)))?;
            if is_new {
                project.force_rebuild();
            }
            status("Recorded", project.relative(&path).display());
        }
        save(&project.state("")?.join(RESULTS_FILE), self)?;
        profile::finish(project)
    }

    pub fn print(&self, out: &mut impl Write) -> std::io::Result<()> {
        let mut classes: BTreeMap<_, Vec<_>> = BTreeMap::new();
        self.outcomes.iter().for_each(|one| classes.entry(&one.cpu).or_default().push(one));
        let titles = [
            "kernel", "shape", ">share", ">plain", ">before", ">after", ">gain", ">timed", "winner",
        ];
        let row = |one: &Outcome| {
            vec![
                format!("{} ({})", one.name, one.types),
                show::shape(&one.shape),
                show::percent(one.share),
                show::time(one.plain),
                show::time(one.before.nanoseconds),
                show::time(one.after.nanoseconds),
                format!("{:.2}x", one.gain()),
                one.tried.len().to_string(),
                one.after.version.to_string(),
            ]
        };
        for (class, outcomes) in classes {
            writeln!(
                out,
                "\nOn {class}:\n{}",
                show::table(&titles, outcomes.into_iter().map(row))
            )?;
        }
        self.notes.iter().try_for_each(|note| writeln!(out, "note: {note}"))
    }
}
