//! Runs the workload, and sums up the samples that its processes wrote.

use crate::project::{Built, Project};
use crate::show;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use xlang_compiler::lock::stable_hash;

/// Exists from the end of a workload's run until its search has written the lock.
const RUN_FILE: &str = "run.json";

#[derive(Serialize, Deserialize)]
pub struct Run {
    /// A hash of the command and of the code.
    pub stamp: u64,
    pub built: Built,
}

/// A kernel, as the runtime describes it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Kernel {
    pub name: String,
    pub source: u64,
    pub fingerprint: u64,
    pub types: String,
    pub file: String,
    pub sizes: Vec<String>,
    pub arrays: Vec<String>,
}

/// The calls that share one decision.
#[derive(Default)]
pub struct Calls {
    /// A time, and the calls that it stands for.
    samples: Vec<(f64, u64)>,
    /// The least, in bytes, for each array.
    pub alignments: Vec<u64>,
    /// The sizes of a call, and the file that holds it.
    pub snapshot: Option<(Vec<i64>, PathBuf)>,
}

#[derive(Default)]
pub struct Profile {
    pub calls: BTreeMap<(Kernel, u64), Calls>,
    /// By kernel and failed condition: the calls, and the sizes of one.
    pub refusals: BTreeMap<(Kernel, String), (u64, Vec<i64>)>,
    /// The calls that no guess fitted, by place and types.
    pub misses: BTreeMap<(String, String), u64>,
}

impl Calls {
    pub fn count(&self) -> u64 {
        self.samples.iter().map(|(_, calls)| calls).sum()
    }

    /// A sample that was interrupted would count for all its calls, so the median stands for them.
    pub fn nanoseconds(&self) -> f64 {
        let mut samples = self.samples.clone();
        samples.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (count, mut seen) = (self.count(), 0);
        let middle = samples.iter().find(|(_, calls)| {
            seen += calls;
            2 * seen >= count
        });
        middle.map_or(0.0, |(time, _)| time * count as f64)
    }
}

/// The profile of the unfinished search with this command and code, or else a new one.
pub fn obtain(project: &Project, workload: &[String], is_fresh: bool) -> Result<(Run, Profile)> {
    // Shards that start together wait here for the first.
    let turn = File::create(project.state("")?.join("profile.lock"))?;
    turn.lock().context("the target folder cannot be locked")?;
    let folder = project.state("profile")?;
    let stamp = || stable_hash(&format!("{workload:?} {}", project.sources_hash()));
    let saved =
        fs::read(folder.join(RUN_FILE)).ok().and_then(|text| serde_json::from_slice(&text).ok());
    let is_usable = |run: &Run| {
        run.stamp == stamp() && run.built.runtime.as_ref().is_some_and(|one| one.exists())
    };
    if let Some(run) = saved.filter(|run| !is_fresh && is_usable(run)) {
        super::status("Resuming", "with the profile of an unfinished search");
        return Ok((run, Profile::read(&folder)?));
    }
    fs::remove_dir_all(&folder)?;
    fs::create_dir(&folder)?;
    super::status("Profiling", format!("cargo {}", workload.join(" ")));
    let built = project.run(workload, &folder)?;
    let (run, profile) = (Run { stamp: stamp(), built }, Profile::read(&folder)?);
    if !profile.calls.is_empty() {
        super::outcome::save(&folder.join(RUN_FILE), &run)?;
    }
    Ok((run, profile))
}

/// Makes the next search run the workload again.
pub fn finish(project: &Project) -> Result<()> {
    match fs::remove_file(project.state("profile")?.join(RUN_FILE)) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(error.into()),
        _ => Ok(()),
    }
}

impl Profile {
    fn read(folder: &Path) -> Result<Profile> {
        let mut files =
            fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        files.retain(|path| path.extension().is_some_and(|end| end == "samples"));
        files.sort_unstable();
        let mut profile = Profile::default();
        for path in files {
            profile.add(&String::from_utf8_lossy(&fs::read(&path)?), folder);
        }
        Ok(profile)
    }

    /// A process may end in the middle of a line.
    fn add(&mut self, text: &str, folder: &Path) {
        let mut kernels = BTreeMap::new();
        for line in text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')) {
            self.add_line(&line.split('\t').collect::<Vec<_>>(), &mut kernels, folder);
        }
    }

    fn add_line(
        &mut self,
        fields: &[&str],
        kernels: &mut BTreeMap<String, Kernel>,
        folder: &Path,
    ) -> Option<()> {
        fn numbers<T: std::str::FromStr>(text: &str) -> Option<Vec<T>> {
            text.split_whitespace().map(|word| word.parse().ok()).collect()
        }
        let mut calls_of = |id: &str, key: &str, change: &mut dyn FnMut(&mut Calls)| {
            change(self.calls.entry((kernels.get(id)?.clone(), key.parse().ok()?)).or_default());
            Some(())
        };
        match *fields {
            ["calls", id, key, count, time, _, alignments] => {
                let (sample, new) =
                    ((time.parse().ok()?, count.parse().ok()?), numbers(alignments)?);
                calls_of(id, key, &mut |calls| {
                    calls.samples.push(sample);
                    calls.alignments.resize(new.len(), u64::MAX);
                    calls
                        .alignments
                        .iter_mut()
                        .zip(&new)
                        .for_each(|(old, new)| *old = u64::min(*old, *new));
                })?;
            }
            ["snapshot", id, key, sizes, file] => {
                let snapshot = (numbers(sizes)?, folder.join(file));
                calls_of(id, key, &mut |calls| _ = calls.snapshot.get_or_insert(snapshot.clone()))?;
            }
            ["kernel", id, name, source, fingerprint, types, file, count, ref names @ ..] => {
                let names: Vec<_> = names.iter().map(|&name| name.to_owned()).collect();
                let (sizes, arrays) = names.split_at_checked(count.parse().ok()?)?;
                let kernel = Kernel {
                    name: name.into(),
                    source: source.parse().ok()?,
                    fingerprint: fingerprint.parse().ok()?,
                    types: types.into(),
                    file: file.into(),
                    sizes: sizes.to_vec(),
                    arrays: arrays.to_vec(),
                };
                kernels.insert(id.into(), kernel);
            }
            ["refused", id, count, sizes, reason] => {
                let entry = self.refusals.entry((kernels.get(id)?.clone(), reason.into()));
                entry.or_insert((0, numbers(sizes)?)).0 += count.parse::<u64>().ok()?;
            }
            ["missed", count, place, types] => {
                *self.misses.entry((place.into(), types.into())).or_default() +=
                    count.parse::<u64>().ok()?;
            }
            _ => {}
        }
        Some(())
    }

    /// What keeps calls from their variants.
    pub fn notes(&self) -> Vec<String> {
        let refusals = self.refusals.iter().map(|((kernel, reason), (calls, sizes))| {
            let (shape, calls) = (show::shape(&kernel.shape(sizes)), show::calls(*calls));
            format!("{} ran as written in {calls}, as at {shape}: {reason}", kernel.name)
        });
        let misses = self.misses.iter().map(|((place, types), calls)| {
            let calls = show::calls(*calls);
            format!(
                "the nest at {place} ran as written in {calls}, since no variant is for \
                 its types ({types}); list element types in `#[xlang::tune(types(..))]`"
            )
        });
        refusals.chain(misses).collect()
    }
}

impl Kernel {
    pub fn shape(&self, sizes: &[i64]) -> Vec<(String, i64)> {
        self.sizes.iter().cloned().zip(sizes.iter().copied()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn processes_add_up_and_neither_a_spike_nor_a_torn_line_counts() {
        let process = |id| {
            format!(
                "kernel\t{id}\tapp::f#0\t1\t2\tf64\tsrc/lib.rs\t1\tn\tx\n\
                 calls\t{id}\t9\t10\t20\t5\t64\ncalls\t{id}\t9\t30\t20\t5\t16\n\
                 calls\t{id}\t9\t10\t9000000\t5\t64\ncalls\t{id}\t9\t500\t20\t5\t6"
            )
        };
        let mut profile = Profile::default();
        [7, 8].into_iter().for_each(|id| profile.add(&process(id), Path::new("")));
        let [calls] = &profile.calls.values().collect::<Vec<_>>()[..] else { panic!("one shape") };
        assert_eq!(
            (calls.count(), calls.nanoseconds(), &calls.alignments[..]),
            (100, 2000.0, &[16][..])
        );
    }
}
