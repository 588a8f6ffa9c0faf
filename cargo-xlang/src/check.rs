//! `cargo xlang check`: fails if a lock is stale, or lacks a class of CPU.

use crate::cli::{Check, Selection};
use crate::project::{Guessed, Nests, Project};
use crate::show;
use crate::target::{Host, Setting, Version};
use anyhow::{Context, Result, bail, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use xlang_lock::{Case, FILE_NAME, Lock, Section, Winner};

pub fn run(options: &Check, out: &mut impl Write) -> Result<()> {
    let given = &options.selection;
    let project = Project::find(given.manifest_path.as_deref())?;
    let native = Host::new()?.class;
    let required = options.cpu.iter().map(|class| if class == "native" { &native } else { class });
    let required: Vec<_> = required.map(String::as_str).collect();
    ensure!(required.iter().all(|class| !class.trim().is_empty()), "--cpu is empty");

    // A kernel in any target may have an entry.
    let (workspace, all_targets) = (given.package.is_empty(), true);
    let (built, compiled) =
        project.check(&Selection { workspace, all_targets, ..given.clone() })?;
    ensure!(compiled, "the workspace does not compile");
    let nests = Nests::read(&built)?;

    let folders = project.selected_folders(&given.package).chain(workspace.then(|| project.root()));
    let named = nests.functions.iter().filter_map(|function| function.application_lock());
    let paths: BTreeSet<_> = folders.map(|folder| folder.join(FILE_NAME)).chain(named).collect();
    let (mut problems, mut count) = (Vec::new(), None);
    for path in paths {
        let Some(mut lock) = Lock::read(&path)? else { continue };
        let shown = project.relative(&path).display();
        let stale = remove_stale(&mut lock, &nests);
        if options.prune {
            Lock::update(&path, |lock| drop(remove_stale(lock, &nests)))?;
            stale.iter().try_for_each(|why| writeln!(out, "{shown}: deleted {why}"))?;
        } else {
            problems.extend(stale.iter().map(|why| format!("{shown}: stale: {why}")));
        }
        problems.extend(gaps(&lock, &required).iter().map(|gap| format!("{shown}: {gap}")));
        *count.get_or_insert(0) += lock.sections.values().map(BTreeMap::len).sum::<usize>();
    }
    let count = count.context("there is no xlang.lock; `cargo xlang tune` writes one")?;
    if count == 0 && problems.is_empty() && !required.is_empty() {
        problems.push(format!("there are no winners for {}", required.join(" or ")));
    }
    if !problems.is_empty() {
        bail!(
            "xlang.lock is out of date\n  {}\n\
             help: `cargo xlang tune` records winners, and `cargo xlang check --prune` deletes stale \
             ones; a nest behind a feature needs --features",
            problems.join("\n  ")
        );
    }
    Ok(writeln!(out, "xlang.lock is up to date (winners: {count})")?)
}

/// Takes out what no build would use, and says why of each.
fn remove_stale(lock: &mut Lock, nests: &Nests) -> Vec<String> {
    let mut reasons = Vec::new();
    lock.sections.retain(|section, winners| {
        let Section { name, types, cpu, .. } = section;
        let owners: Vec<_> = nests.guesses().filter(|guessed| guessed.owns(section)).collect();
        if owners.is_empty() {
            let exists = nests.guesses().any(|guessed| guessed.answers_to(name));
            let why = if exists { "the nest has changed" } else { "there is no such nest" };
            reasons.push(format!("{name} ({types}) on {cpu}: {why}"));
            return false;
        }
        winners.retain(|case, winner| {
            let verdicts = owners.iter().map(|&guessed| validate(guessed, case, winner));
            let Some(Err(why)) = verdicts.reduce(Result::or) else { return true };
            reasons.push(format!("{name} {} on {cpu}: {why}", show::shape(&case.shape)));
            false
        });
        !winners.is_empty()
    });
    reasons
}

fn validate(guessed: Guessed, case: &Case, winner: &Winner) -> Result<()> {
    let nest = guessed.prepared()?;
    crate::target::shape_of(&nest, &case.shape)?;
    let Some(version) = Version::of_winner(winner, &case.shape) else { return Ok(()) };
    let locked = version.locked(&nest)?;
    let setting = Setting::new(&nest, &locked.shape, guessed.request().fp, locked.isa);
    let scheduled = setting.scheduler().run(&locked.schedule);
    scheduled.map(drop).with_context(|| format!("`{}` is not a legal schedule", version.schedule))
}

/// The shapes that have a winner, but none for one of the classes.
fn gaps(lock: &Lock, required: &[&str]) -> Vec<String> {
    let mut classes: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (section, winners) in &lock.sections {
        for case in winners.keys() {
            let subject = (&section.name, section.source, &section.types, &case.shape);
            classes.entry(subject).or_default().push(section.cpu.as_str());
        }
    }
    let mut gaps = Vec::new();
    for ((name, _, types, shape), held) in classes {
        for wanted in required.iter().filter(|wanted| !held.iter().any(|one| covers(one, wanted))) {
            let (shape, held) = (show::shape(shape), held.join(", "));
            gaps.push(format!(
                "{name} ({types}) {shape} has no winner for `{wanted}`, only for {held}"
            ));
        }
    }
    gaps
}

/// Whether each wanted word is one of the class's, or starts one: `amd-26` of `amd-26-2`.
fn covers(class: &str, wanted: &str) -> bool {
    let is_held = |word: &str| {
        class.split_whitespace().any(|held| format!("{held}-").starts_with(&format!("{word}-")))
    };
    wanted.split_whitespace().all(is_held)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_class_is_named_by_whole_words_and_by_the_start_of_its_model() {
        let covers = |wanted| super::covers("amd-26-2 avx512 48K 1024K 32768K", wanted);
        assert!(["avx512", "amd", "amd-26 avx512", "amd-26-2 avx512 48K"].into_iter().all(covers));
        assert!(!["avx", "avx2", "amd-2", "amd-26-20", "intel avx512"].into_iter().any(covers));
    }
}
