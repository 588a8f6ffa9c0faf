//! What became of each candidate, in a file that only grows, so that an interrupt loses nothing.

use crate::target::Version;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub version: Version,
    pub verdict: Verdict,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Verdict {
    Timed(Timing),
    /// Its hot loop runs out of registers.
    Spills,
    /// Its machine code is another candidate's.
    Repeats,
    /// It gave no code, or may not run on this call.
    Refused,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    pub nanoseconds: f64,
    /// The folder of its program, and its number there.
    pub program: String,
    pub choice: usize,
    /// A hash of its machine code.
    pub code: Option<u64>,
    pub spill_share: f32,
}

pub struct Journal {
    file: File,
    trials: Vec<Trial>,
    positions: HashMap<Version, usize>,
}

impl Journal {
    pub fn open(path: &Path) -> Result<Journal> {
        let file = File::options().read(true).append(true).create(true).open(path);
        let file = file.with_context(|| format!("cannot open {}", path.display()))?;
        let (mut journal, mut bytes) =
            (Journal { file, trials: Vec::new(), positions: HashMap::new() }, Vec::new());
        journal.file.read_to_end(&mut bytes)?;
        // A line that an interrupt cut short does not parse.
        let lines = bytes.split(|&byte| byte == b'\n');
        lines.flat_map(serde_json::from_slice).for_each(|trial| journal.keep(trial));
        Ok(journal)
    }

    fn keep(&mut self, trial: Trial) {
        self.positions.entry(trial.version.clone()).or_insert_with(|| {
            self.trials.push(trial);
            self.trials.len() - 1
        });
    }

    pub fn add(&mut self, trial: Trial) -> Result<()> {
        let line = format!("\n{}", serde_json::to_string(&trial)?);
        self.file.write_all(line.as_bytes()).context("cannot write the journal of the search")?;
        self.keep(trial);
        Ok(())
    }

    pub fn verdict(&self, version: &Version) -> Option<&Verdict> {
        self.positions.get(version).map(|&at| &self.trials[at].verdict)
    }

    pub fn timing(&self, version: &Version) -> Option<&Timing> {
        if let Some(Verdict::Timed(timing)) = self.verdict(version) { Some(timing) } else { None }
    }

    pub fn count(&self, verdict: &Verdict) -> usize {
        self.trials.iter().filter(|trial| trial.verdict == *verdict).count()
    }

    /// In the order in which they ran.
    pub fn timed(&self) -> impl Iterator<Item = (&Version, &Timing)> {
        self.trials.iter().filter_map(|trial| match &trial.verdict {
            Verdict::Timed(timing) => Some((&trial.version, timing)),
            _ => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_torn_line_costs_only_itself() {
        let path = std::env::temp_dir().join(format!("xlang-journal-{}", std::process::id()));
        let version =
            |text: &str| Version { schedule: text.into(), isa: "avx2".into(), specialized: vec![] };
        let trial = |text| Trial { version: version(text), verdict: Verdict::Spills };
        let mut journal = Journal::open(&path).unwrap();
        ["a", "b"].into_iter().try_for_each(|text| journal.add(trial(text))).unwrap();
        let bytes = std::fs::read(&path).unwrap();
        std::fs::write(&path, &bytes[..bytes.len() - 3]).unwrap();
        Journal::open(&path).unwrap().add(trial("c")).unwrap();
        let journal = Journal::open(&path).unwrap();
        std::fs::remove_file(path).unwrap();
        assert_eq!(
            ["a", "b", "c"].map(|text| journal.verdict(&version(text)).is_some()),
            [true, false, true]
        );
    }
}
