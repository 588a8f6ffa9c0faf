//! `cargo xlang merge`: combines the shards of a search into the lock.

use crate::cli::{Merge, Shard};
use crate::project::Project;
use crate::show;
use crate::tune::outcome::{Outcome, Results};
use anyhow::{Context, Result, ensure};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::Write;
use std::path::PathBuf;

pub fn run(options: &Merge, out: &mut impl Write) -> Result<()> {
    let project = Project::find(options.manifest_path.as_deref())?;
    let shards = match &options.files[..] {
        [] => latest_search(&project)?,
        files => files.iter().map(|path| Results::read(path)).collect::<Result<_>>()?,
    };
    let (missing, count) = (missing(&shards)?, shards[0].shard.count);
    let gap = format!("shards missing of {count}: {}", show::list(&missing, ", "));
    ensure!(
        missing.is_empty() || options.partial,
        "{gap}\nhelp: run them, or merge the rest with --partial"
    );
    let mut results = combine(shards);
    results.notes.extend((!missing.is_empty()).then_some(gap));
    results.commit(&project)?;
    Ok(results.print(out)?)
}

/// The shards in the target folder that belong with the newest.
fn latest_search(project: &Project) -> Result<Vec<Results>> {
    let mut files: Vec<(_, PathBuf)> = Vec::new();
    for entry in std::fs::read_dir(project.state("shards")?)? {
        let path = entry?.path();
        if path.extension().is_some_and(|end| end == "json") {
            files.push((path.metadata()?.modified()?, path));
        }
    }
    files.sort_unstable();
    let mut shards =
        files.iter().map(|(_, path)| Results::read(path)).collect::<Result<Vec<_>>>()?;
    let search = |one: &Results| (one.stamp, one.shard.count);
    let newest = shards.last().map(search);
    let newest =
        newest.context("there are no shards; `cargo xlang tune --shard I/N` makes them")?;
    shards.retain(|one| search(one) == newest);
    Ok(shards)
}

fn missing(shards: &[Results]) -> Result<Vec<u32>> {
    let (stamp, count) = (shards[0].stamp, shards[0].shard.count);
    ensure!(
        shards.iter().all(|one| (one.stamp, one.shard.count) == (stamp, count)),
        "these shards are of different searches: their workload, code or number differs"
    );
    let present: HashSet<_> = shards.iter().map(|one| one.shard.index).collect();
    Ok((1..=count).filter(|index| !present.contains(index)).collect())
}

/// The fastest winner of each shape, within each class of CPU.
fn combine(mut shards: Vec<Results>) -> Results {
    shards.sort_by_key(|one| one.shard.index);
    let (workload, stamp, count) =
        (shards[0].workload.clone(), shards[0].stamp, shards[0].shard.count);
    let (mut outcomes, mut notes): (Vec<Outcome>, Vec<String>) = (Vec::new(), Vec::new());
    let mut classes: BTreeMap<String, BTreeSet<u32>> = BTreeMap::new();
    for Results { shard, outcomes: found, notes: noted, .. } in shards {
        notes.extend(noted.into_iter().filter(|note| !notes.contains(note)).collect::<Vec<_>>());
        for new in found {
            classes.entry(new.cpu.clone()).or_default().insert(shard.index);
            match outcomes
                .iter_mut()
                .find(|old| (old.section(), &old.shape) == (new.section(), &new.shape))
            {
                Some(old) => absorb(old, new),
                None => outcomes.push(new),
            }
        }
    }
    for (class, indices) in classes.iter().filter(|_| classes.len() > 1) {
        notes.push(format!(
            "the winners for {class} come from shards {} of {count}",
            show::list(indices, ", ")
        ));
    }
    Results { workload, stamp, shard: Shard::WHOLE, outcomes, notes }
}

fn absorb(old: &mut Outcome, new: Outcome) {
    let known: HashSet<_> = old.tried.iter().map(|one| one.version.clone()).collect();
    old.tried.extend(new.tried.into_iter().filter(|one| !known.contains(&one.version)));
    for (best, other) in [(&mut old.before, new.before), (&mut old.after, new.after)] {
        if other.nanoseconds < best.nanoseconds {
            *best = other;
        }
    }
    old.plain = old.plain.min(new.plain);
    old.peak = old.peak.into_iter().chain(new.peak).reduce(f64::max);
    old.spilling += new.spilling;
    old.repeating += new.repeating;
    old.is_finished &= new.is_finished;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::Version;
    use crate::tune::outcome::Measured;

    fn shard(index: u32, cpu: &str, schedule: &str, nanoseconds: f64) -> Results {
        let version =
            Version { schedule: schedule.into(), isa: "avx2".into(), specialized: vec![] };
        let after = Measured { version, nanoseconds };
        let outcome =
            Outcome { cpu: cpu.into(), tried: vec![after.clone()], after, ..Outcome::default() };
        let shard = Shard { index, count: 4 };
        Results { workload: vec![], stamp: 7, shard, outcomes: vec![outcome], notes: vec![] }
    }

    #[test]
    fn times_are_compared_only_within_a_class() {
        let shards = vec![
            shard(4, "slow", "c", 90.0),
            shard(1, "fast", "a", 10.0),
            shard(2, "slow", "b", 95.0),
        ];
        assert_eq!(missing(&shards).unwrap(), [3]);
        let Results { outcomes, notes, .. } = combine(shards);
        let winners: Vec<_> = outcomes
            .iter()
            .map(|one| (&*one.cpu, one.after.version.to_string(), one.tried.len()))
            .collect();
        assert_eq!(winners, [("fast", "a [avx2]".into(), 1), ("slow", "c [avx2]".into(), 2)]);
        assert!(notes[1].ends_with("slow come from shards 2, 4 of 4"), "{notes:?}");
    }

    #[test]
    fn shards_of_other_code_are_refused() {
        let other = Results { stamp: 8, ..shard(2, "fast", "b", 1.0) };
        assert!(missing(&[shard(1, "fast", "a", 1.0), other]).is_err());
    }
}
