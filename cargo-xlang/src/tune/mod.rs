//! `cargo xlang tune`: from a workload to a lock.
//!
//! The workload runs once (`profile`), and leaves a snapshot of each shape that takes time
//! (`subject`). Everything after that works on the snapshots: each shape has a `contest`, whose
//! `trials` go to a `journal`, and whose `outcome` goes to the lock.

mod collisions;
mod contest;
mod estimate;
mod journal;
pub mod outcome;
mod peak;
mod profile;
mod subject;
mod trials;

use crate::cli::{Shard, Tune};
use crate::harness::{Deadline, Toolchain};
use crate::project::{Built, Nests, Project};
use crate::target::Host;
use crate::{search, show};
use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressState, ProgressStyle};
use outcome::{Outcome, Results};
use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::time::Duration;
use subject::Subject;
use xlang_compiler::ir::Ty;
use xlang_compiler::request::{Fp, Heap};

/// A shape gets at least this long, or else is left for another run.
const LEAST_TIME: Duration = Duration::from_secs(4);

/// What all the shapes of one run share.
struct Campaign<'a> {
    project: &'a Project,
    options: &'a Tune,
    host: Host,
    built: &'a Built,
    nests: &'a Nests,
    jobs: usize,
    progress: ProgressBar,
    peaks: RefCell<HashMap<(Ty, Fp), Option<f64>>>,
}

/// A line in the style of Cargo's own.
pub fn status(verb: &str, what: impl Display) {
    eprintln!("{verb:>12} {what}");
}

pub fn run(options: &Tune, out: &mut impl Write) -> Result<()> {
    let project =
        Project::find(options.manifest_path.as_deref().or(manifest_in(&options.workload)))?;
    let (host, shard) = (Host::new()?, options.shard.unwrap_or(Shard::WHOLE));
    let alone = File::create(project.state("")?.join(format!("{shard}.lock")))?;
    alone.try_lock().context("the same search is running already")?;
    if options.fresh {
        std::fs::remove_dir_all(project.state("trials")?)?;
    }
    let (run, profile) = profile::obtain(&project, &options.workload, options.fresh)?;
    let nests = Nests::read(&run.built)?;
    let heap = if project.has_std() { Heap::Allowed } else { Heap::Forbidden };
    let (subjects, mut notes) = subject::select(&profile, &nests, run.built.seconds, heap);
    notes.extend(profile.notes());
    let explained = |failure: &str, notes: &[String]| {
        anyhow::anyhow!(
            "{failure}{}",
            show::list(notes.iter().map(|note| format!("\nnote: {note}")), "")
        )
    };
    if profile.calls.is_empty() {
        let failure =
            "the workload called no kernel that could run; `cargo xlang explain` lists the kernels";
        return Err(explained(failure, &notes));
    }

    let cores = std::thread::available_parallelism().ok();
    let campaign = Campaign {
        project: &project,
        options,
        host,
        built: &run.built,
        nests: &nests,
        jobs: options.jobs.or(cores).map_or(1, usize::from),
        progress: progress_bar(options.budget)?,
        peaks: RefCell::default(),
    };
    let outcomes = campaign.search_all(&subjects, &mut notes);
    campaign.progress.finish_and_clear();
    if outcomes.is_empty() {
        return Err(explained("no shape has a winner yet", &notes));
    }
    let results =
        Results { workload: options.workload.clone(), stamp: run.stamp, shard, outcomes, notes };
    if options.shard.is_some() {
        let path = project.state("shards")?.join(format!("{shard}.json"));
        outcome::save(&path, &results)?;
        status("Saved", format!("{} for `cargo xlang merge`", project.relative(&path).display()));
    } else {
        results.commit(&project)?;
    }
    Ok(results.print(out)?)
}

/// The manifest that the workload's own arguments name.
fn manifest_in(workload: &[String]) -> Option<&std::path::Path> {
    let mut words = workload.iter().take_while(|word| *word != "--");
    let rest = words.find_map(|word| word.strip_prefix("--manifest-path"))?;
    rest.strip_prefix('=').or_else(|| words.next().map(String::as_str)).map(AsRef::as_ref)
}

fn progress_bar(budget: Duration) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("   Searching {spent} {wide_msg}")?;
    let spent = move |state: &ProgressState, out: &mut dyn std::fmt::Write| {
        _ = write!(
            out,
            "[{}s of {}]",
            state.elapsed().as_secs(),
            humantime::format_duration(budget)
        );
    };
    let bar = ProgressBar::new_spinner().with_style(style.with_key("spent", spent));
    bar.enable_steady_tick(Duration::from_millis(500));
    Ok(bar)
}

impl Campaign<'_> {
    fn shard(&self) -> Shard {
        self.options.shard.unwrap_or(Shard::WHOLE)
    }

    fn search_options(&self) -> search::Options {
        let Tune { strategy, seed, no_prune, .. } = *self.options;
        search::Options { strategy, seed, prunes: !no_prune, shard: self.shard() }
    }

    /// Shares out the budget by the time that the shapes take. What one leaves goes to the rest.
    fn search_all(&self, subjects: &[Subject], notes: &mut Vec<String>) -> Vec<Outcome> {
        let (limit, mut outcomes, mut left_out) =
            (Deadline::after(self.options.budget), Vec::new(), 0);
        for (at, subject) in subjects.iter().enumerate() {
            if limit.has_passed() {
                left_out += 1;
                continue;
            }
            // By the root, since a search gains less and less as it goes on.
            let weights: f64 = subjects[at..].iter().map(|one| one.share.sqrt()).sum();
            let fair = limit.left().mul_f64((subject.share.sqrt() / weights).min(1.0));
            let deadline = Deadline::after(fair.max(LEAST_TIME).min(limit.left()));
            let (title, percent) = (subject.title(), show::percent(subject.share));
            self.progress.suspend(|| status("Tuning", format!("{title} ({percent} of the time)")));
            self.progress.set_message(title.clone());
            match contest::hold(self, subject, (deadline, limit), notes) {
                Ok(Some(outcome)) => outcomes.push(outcome),
                Ok(None) => left_out += 1,
                Err(why) => notes.push(format!("{title} is not searched: {why:#}")),
            }
            self.note_limits(subject, notes);
        }
        if left_out > 0 || outcomes.iter().any(|outcome| !outcome.is_finished) {
            let others = if left_out > 0 {
                format!(", with {left_out} hot shapes to go")
            } else {
                String::new()
            };
            notes.push(format!(
                "the budget ended the search{others}; the same command goes on from here"
            ));
        }
        outcomes
    }

    fn note_limits(&self, subject: &Subject, notes: &mut Vec<String>) {
        let (name, function) = (&subject.kernel.name, subject.guessed.function);
        let stand_ins = (!subject.prepared.functions.is_empty()).then(|| {
            format!("{name} was timed and verified with stand-ins for its pure functions")
        });
        let unseen = (!self.project.lock_for(function).1).then(|| {
            format!(
                "{} is a dependency, which reads this workspace's lock once .cargo/config.toml has\n  \
                 [env]\n  XLANG_LOCK = {{ value = \"xlang.lock\", relative = true }}",
                function.record.crate_name
            )
        });
        let collisions = subject.indices.iter().map(|one| one.note(&subject.title()));
        for note in stand_ins.into_iter().chain(unseen).chain(collisions) {
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
    }

    /// For the widest floats that the subject computes with.
    fn peak(
        &self,
        subject: &Subject,
        toolchain: &Toolchain,
        deadline: Deadline,
    ) -> Result<Option<f64>> {
        let types = subject.prepared.arrays.iter().map(|(_, array)| array.ty);
        let Some(ty) = types.filter(|ty| ty.is_float()).max() else { return Ok(None) };
        let key = (ty, subject.request.fp.min(Fp::Fused));
        if self.peaks.borrow().get(&key).is_none_or(Option::is_none) {
            let folder = self.project.state(format!("trials/peak-{}", self.shard()))?;
            let peak = peak::measure(key, &self.host, toolchain, &folder, deadline)?;
            self.peaks.borrow_mut().insert(key, peak);
        }
        Ok(self.peaks.borrow()[&key])
    }
}
