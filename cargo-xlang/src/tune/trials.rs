//! Compiles candidates in batches, screens their machine code, and times those that are left.

use super::Campaign;
use super::estimate::Estimator;
use super::journal::{Journal, Timing, Trial, Verdict};
use super::subject::Subject;
use crate::asm::{self, Code};
use crate::harness::{Deadline, Program, Replay, Toolchain};
use crate::search::Judge;
use crate::show;
use crate::target::Version;
use anyhow::Result;
use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use xlang_compiler::pipeline;
use xlang_compiler::request::Request;
use xlang_compiler::schedule::{Schedule, Space};

/// The most candidates in one program, and in the first programs, whose cost is not known yet.
const BATCH: usize = 16;
const FIRST_BATCH: usize = 4;
/// How long each candidate is timed for.
pub const TURN: Duration = Duration::from_millis(6);
/// A candidate is not run if this much more of its hot loop spills than of the leader's.
const SPILLS: f32 = 0.12;

pub struct Trials<'a> {
    campaign: &'a Campaign<'a>,
    subject: &'a Subject<'a>,
    pub toolchain: Toolchain,
    pub replay: Replay,
    pub journal: Journal,
    folder: PathBuf,
    pub deadline: Deadline,
    /// For calls too long to time every candidate in full.
    pub estimator: Option<Estimator<'a>>,
    /// Those that this run has had timed, now or before an interrupt.
    counted: HashSet<Version>,
    /// What one more candidate in every program adds to a round of compiling and timing.
    pace: Option<Duration>,
    pub failures: Vec<String>,
}

/// Whether candidates may be skipped for their code.
#[derive(Clone, Copy, PartialEq)]
pub enum Screening {
    On,
    Off,
}

struct Batch {
    program: Program,
    name: String,
    /// In the order of their numbers.
    versions: Vec<Version>,
}

impl<'a> Trials<'a> {
    pub fn new(
        campaign: &'a Campaign,
        subject: &'a Subject,
        deadline: Deadline,
    ) -> Result<Trials<'a>> {
        let toolchain = Toolchain::new(campaign.built, &subject.guessed.function.record)?;
        // Times hold for one nest, shape, processor, compiler and release of the tool.
        let tool = std::env::current_exe()?.metadata()?.modified()?;
        let (kernel, shape, class) = (subject.kernel, &subject.shape, &campaign.host.class);
        let key = format!("{kernel:?} {shape:?} {class} {:?} {tool:?}", toolchain.rustc);
        let key = xlang_compiler::lock::stable_hash(&key);
        let folder = campaign.project.state(format!("trials/{key:016x}-{}", campaign.shard()))?;
        let (isa, threads) =
            (campaign.host.widest().machine().name, subject.values.threads(&subject.prepared));
        Ok(Trials {
            campaign,
            subject,
            toolchain,
            replay: Replay {
                snapshot: subject.snapshot.to_owned(),
                isa,
                threads,
                changes: Vec::new(),
            },
            journal: Journal::open(&folder.join("journal.jsonl"))?,
            folder,
            deadline,
            estimator: None,
            counted: HashSet::new(),
            pace: None,
            failures: Vec::new(),
        })
    }

    pub fn program(&self, timing: &Timing) -> Program {
        Program(self.folder.join(&timing.program))
    }

    fn leader(&self) -> Option<&Timing> {
        let timings = self.journal.timed().map(|(_, timing)| timing);
        timings.min_by(|a, b| a.nanoseconds.total_cmp(&b.nanoseconds))
    }

    /// Gives each version a verdict, until the deadline. They must all have one shape, or none.
    pub fn measure(&mut self, versions: &[Version], screening: Screening) -> Result<()> {
        let mut waiting = versions;
        while !waiting.is_empty() && !self.deadline.has_passed() {
            let affordable = |pace: Duration| self.deadline.left().div_duration_f64(pace) as usize;
            let size =
                self.pace.map_or(FIRST_BATCH, affordable).clamp(1, BATCH) * self.campaign.jobs;
            let mut room = if screening == Screening::On { self.room() } else { usize::MAX };
            let mut new = Vec::new();
            while let Some((next, rest)) =
                waiting.split_first().filter(|_| room > 0 && new.len() < size)
            {
                waiting = rest;
                match self.journal.verdict(next) {
                    None if !new.contains(next) => new.push(next.clone()),
                    Some(Verdict::Timed(_)) if self.counted.insert(next.clone()) => {}
                    _ => continue,
                }
                room -= 1;
            }
            self.round(&new, screening)?;
            self.counted.extend(new.into_iter().filter(|one| self.journal.timing(one).is_some()));
            if screening == Screening::On && self.room() == 0 {
                break;
            }
        }
        Ok(())
    }

    /// Compiles on all cores, and then times with nothing else running.
    fn round(&mut self, versions: &[Version], screening: Screening) -> Result<()> {
        let (start, each) = (Instant::now(), versions.len().div_ceil(self.campaign.jobs).max(1));
        let batches =
            versions.chunks(each).map(|chunk| self.write(chunk)).collect::<Result<Vec<_>>>()?;
        let batches: Vec<_> = batches.into_iter().flatten().collect();
        let programs: Vec<_> = batches.iter().map(|batch| batch.program.clone()).collect();
        for (batch, compiled) in
            batches.iter().zip(self.toolchain.compile(&programs, self.deadline))
        {
            let timed = compiled
                .and_then(|is_ready| if is_ready { self.time(batch, screening) } else { Ok(()) });
            // One bad batch does not end a long search, unless it is the first.
            match timed {
                Err(error) if screening == Screening::On => {
                    self.failures.push(format!("{error:#}"))
                }
                timed => timed?,
            }
        }
        if !batches.is_empty() {
            self.pace = Some(start.elapsed() / each as u32);
        }
        let best = self
            .leader()
            .map_or_else(String::new, |one| format!(", best {}", show::time(one.nanoseconds)));
        let (title, count) = (self.subject.title(), self.journal.timed().count());
        self.campaign.progress.set_message(format!("{title}: {count} timed{best}"));
        Ok(())
    }

    fn write(&mut self, versions: &[Version]) -> Result<Option<Batch>> {
        let Subject { guessed, prepared, request, .. } = self.subject;
        let locked = versions.iter().filter_map(|version| version.locked(prepared).ok()).collect();
        let (shapes, space) = (Vec::new(), Space::default());
        let request = Request { budget: 0, locked, shapes, space, ..request.clone() };
        let kernel =
            pipeline::compile(guessed.nest().clone(), &request, &self.campaign.host.build())?;
        let compiled: Vec<_> =
            kernel.variants.iter().map(|one| Version::of_variant(one, prepared)).collect();
        for version in versions.iter().filter(|version| !compiled.contains(version)) {
            self.journal.add(Trial { version: version.clone(), verdict: Verdict::Refused })?;
        }
        if compiled.is_empty() {
            return Ok(None);
        }
        let name = format!("{:016x}", fastrand::u64(..));
        let program = Program::write(self.folder.join(&name), &kernel)?;
        Ok(Some(Batch { program, name, versions: compiled }))
    }

    fn time(&mut self, batch: &Batch, screening: Screening) -> Result<()> {
        let codes = asm::variants(&batch.program.take_object()?, batch.versions.len())?;
        let spills = |code: &Option<Code>| code.as_ref()?.hot.as_ref().map(|hot| hot.spill_share());
        let most_spills = self.leader().map_or(1.0, |leader| leader.spill_share) + SPILLS;
        let mut seen: HashSet<_> =
            self.journal.timed().filter_map(|(_, timing)| timing.code).collect();
        let mut runners = Vec::new();
        for (choice, (version, code)) in (1..).zip(batch.versions.iter().zip(&codes)) {
            let hash = code.as_ref().map(|code| code.hash);
            let verdict = match screening {
                Screening::On if hash.is_some_and(|hash| !seen.insert(hash)) => Verdict::Repeats,
                Screening::On if spills(code) > Some(most_spills) => Verdict::Spills,
                _ => {
                    runners.push((choice, version));
                    continue;
                }
            };
            self.journal.add(Trial { version: version.clone(), verdict })?;
        }
        let choices: Vec<_> = runners.iter().map(|(choice, _)| *choice).collect();
        let times = match &self.estimator {
            _ if runners.is_empty() => None,
            Some(estimator) => estimator.time(&batch.program, &runners, self.deadline)?,
            None => batch.program.time(
                &self.replay,
                &choices,
                TURN * choices.len() as u32,
                self.deadline,
            )?,
        };
        let Some(times) = times else { return Ok(std::fs::remove_dir_all(&batch.program.0)?) };
        for (choice, version) in runners {
            let code = &codes[choice - 1];
            let verdict = times.get(&choice).map_or(Verdict::Refused, |&nanoseconds| {
                let (program, spill_share) = (batch.name.clone(), spills(code).unwrap_or(0.0));
                let code = code.as_ref().map(|code| code.hash);
                Verdict::Timed(Timing { nanoseconds, program, choice, code, spill_share })
            });
            self.journal.add(Trial { version: version.clone(), verdict })?;
        }
        Ok(())
    }
}

impl Judge for Trials<'_> {
    fn judge(&mut self, schedules: &[Schedule]) -> Result<Vec<Option<f64>>> {
        let (Subject { prepared, fixed, .. }, isa) = (self.subject, self.campaign.host.widest());
        let version =
            |schedule: &Schedule| Version::new(schedule.to_string(), isa, prepared, fixed);
        let versions: Vec<_> = schedules.iter().map(version).collect();
        self.measure(&versions, Screening::On)?;
        Ok(versions.iter().map(|one| Some(self.journal.timing(one)?.nanoseconds)).collect())
    }

    fn room(&self) -> usize {
        let most = self.campaign.options.candidates.map_or(usize::MAX, usize::from);
        if self.deadline.has_passed() { 0 } else { most.saturating_sub(self.counted.len()) }
    }
}
