//! Compiled variants against the plain loop.
//!
//! A batch of programs becomes one crate, in which each program stands twice: plain, and with
//! attributes. Cargo builds it as it would a user's, and the harness compares the twins.

use crate::program::{Numbers, Program};
use crate::{schedules, source_of};
use fastrand::Rng;
use quote::{format_ident, quote};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{fmt, fs, io};
use xlang_compiler::analysis::{Legality, prepare};
use xlang_compiler::frontend::read_nests;
use xlang_compiler::request::Fp;
use xlang_compiler::schedule::{Schedule, Scheduler};
use xlang_compiler::target::Arch;

/// A program and its attributes.
#[derive(Clone, Debug)]
pub struct Trial {
    pub seed: u64,
    pub program: Program,
    pub fp: Fp,
    /// Without one, the planner decides.
    pub schedule: Option<Schedule>,
    pub specialized: bool,
}

impl Trial {
    /// `None` if the compiler would leave the seed's program as it is written.
    pub fn random(seed: u64) -> Option<Trial> {
        let mut rng = Rng::with_seed(seed);
        let program = Program::random(&mut rng);
        let whole = program.numbers == Numbers::Whole;
        let fp = if whole { rng.choice([Fp::Fused, Fp::Fast, Fp::Fast])? } else { Fp::Exact };
        let mut trial = Trial { seed, program, fp, schedule: None, specialized: rng.u8(..4) == 0 };
        let nest = trial.nests().into_iter().next()?;
        if rng.u8(..3) > 0 {
            let random = std::iter::repeat_with(|| {
                schedules::random(&nest, Arch::X86_64.isas()[0], &mut rng)
            });
            let mut scheduled =
                random.take(8).map(|s| Trial { schedule: Some(s), ..trial.clone() });
            trial = scheduled.find(Trial::is_legal).unwrap_or(trial);
        }
        Some(trial)
    }

    fn nests(&self) -> Vec<xlang_compiler::ir::Nest> {
        let nests = read_nests(&source_of(self.program.function("f"))).unwrap_or_default();
        nests.into_iter().filter_map(|nest| Some(prepare(nest).ok()?.nest)).collect()
    }

    /// Whether it should compile. A schedule is given only where one nest holds all the loops.
    fn is_legal(&self) -> bool {
        let Some(schedule) = &self.schedule else { return true };
        let [nest] = &self.nests()[..] else { return false };
        let legality = Legality::new(nest, self.fp);
        let is_legal = |&isa| Scheduler::new(nest, &legality, isa).run(schedule).is_some();
        nest.loops.len() >= self.program.loops()
            && !schedule.0.is_empty()
            && Arch::X86_64.isas().iter().all(is_legal)
    }

    fn simpler(&self) -> Vec<Trial> {
        let mut simpler =
            Vec::from_iter(self.specialized.then(|| Trial { specialized: false, ..self.clone() }));
        if let Some(Schedule(directives)) = &self.schedule {
            let without = |at: usize| Schedule([&directives[..at], &directives[at + 1..]].concat());
            simpler.extend(
                (0..directives.len())
                    .map(|at| Trial { schedule: Some(without(at)), ..self.clone() }),
            );
        }
        simpler.extend(
            self.program.simpler().into_iter().map(|program| Trial { program, ..self.clone() }),
        );
        simpler.retain(Trial::is_legal);
        simpler
    }

    /// The source of the function with its attributes.
    fn tuned(&self) -> String {
        let function = source_of(self.program.function("tuned"));
        let body = function.split_once('{').map_or("", |(_, body)| body);
        let words: Vec<_> = body.split(|c: char| !c.is_alphanumeric()).collect();
        let sizes =
            ["n", "m", "k"].into_iter().filter(|size| self.specialized && words.contains(size));
        let shape = sizes.map(|size| format!("{size} = 10")).collect::<Vec<_>>().join(", ");
        let fp = format!("fp = {:?}", self.fp).to_lowercase();
        let attributes = match &self.schedule {
            None => format!("#[xlang::tune({fp})]"),
            // The planner completes some schedules.
            Some(schedule) if self.seed.is_multiple_of(4) => {
                format!("#[xlang::tune({fp})]\n#[xlang::schedule({schedule})]")
            }
            Some(schedule) => format!("#[xlang::schedule({fp}, {schedule})]"),
        };
        let specialize =
            if shape.is_empty() { shape } else { format!("#[xlang::specialize({shape})]\n") };
        format!("{attributes}\n{specialize}{function}")
    }

    /// A module whose `run` compares the twins.
    fn module(&self) -> String {
        let (plain, tuned, seed) = (self.program.function("plain"), self.tuned(), self.seed);
        let text = source_of(plain.clone());
        let numbers = match self.program.numbers {
            Numbers::Whole => quote!(Whole),
            Numbers::Any if text.contains(".min(") || text.contains(".max(") => {
                quote!(UnsignedZeros)
            }
            Numbers::Any => quote!(Any),
        };
        let run: syn::ItemFn = syn::parse_quote! {
            pub fn run() {
                xlang_fuzz_harness::compare(#seed, xlang_fuzz_harness::Numbers::#numbers, plain, tuned);
            }
        };
        [text, tuned, source_of(run)].join("\n")
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.tuned())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// With the number of times that a variant ran.
    Agrees(usize),
    DoesNotCompile(String),
    Differs(String),
    Crashes(String),
}

/// Whether integer overflow panics in a build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overflow {
    Wraps,
    Panics,
}

/// A crate of its own, which is rewritten for each batch.
pub struct Workshop {
    folder: PathBuf,
    overflow: Overflow,
}

impl Workshop {
    pub fn new(folder: &Path, overflow: Overflow) -> io::Result<Workshop> {
        let here = Path::new(env!("CARGO_MANIFEST_DIR"));
        let (root, harness, checks) =
            (here.join(".."), here.join("harness"), overflow == Overflow::Panics);
        let manifest = format!(
            "[package]\nname = \"trials\"\nedition = \"2024\"\n[workspace]\n\
             [dependencies]\nxlang-tune.path = {root:?}\nxlang-fuzz-harness.path = {harness:?}\n\
             [profile.release]\nopt-level = 1\n\
             [profile.release.package.trials]\noverflow-checks = {checks}\n"
        );
        fs::create_dir_all(folder.join("src"))?;
        fs::write(folder.join("Cargo.toml"), manifest)?;
        fs::copy(root.join("Cargo.lock"), folder.join("Cargo.lock"))?;
        Ok(Workshop { folder: folder.to_owned(), overflow })
    }

    /// The outcome of each trial.
    pub fn run(&self, trials: &[Trial]) -> io::Result<Vec<Outcome>> {
        let mut outcomes = vec![None; trials.len()];
        while let Some(errors) = self.build(trials, &outcomes)? {
            let before = outcomes.clone();
            for (number, outcome) in outcomes.iter_mut().enumerate() {
                let file = format!("trial_{number}.rs");
                let own =
                    errors.lines().find(|line| line.contains(&file) && line.contains("error"));
                // Checks may keep the compiler from reading a nest, and then a schedule is an error.
                let is_excused =
                    self.overflow == Overflow::Panics && trials[number].schedule.is_some();
                if let Some(error) = own {
                    *outcome = Some(if is_excused {
                        Outcome::Agrees(0)
                    } else {
                        Outcome::DoesNotCompile(error.into())
                    });
                }
            }
            if outcomes == before {
                return Err(io::Error::other(errors));
            }
        }
        let run = |(number, outcome): (usize, Option<Outcome>)| {
            outcome.map_or_else(|| self.execute(number), Ok)
        };
        outcomes.into_iter().enumerate().map(run).collect()
    }

    /// A trial that fails in the same way, and than which none that is one step simpler does.
    pub fn minimize(&self, mut trial: Trial, mut outcome: Outcome) -> io::Result<(Trial, Outcome)> {
        'smaller: loop {
            for batch in trial.simpler().chunks(4) {
                let mut results = batch.iter().zip(self.run(batch)?);
                let is_alike = |other: &Outcome| {
                    std::mem::discriminant(other) == std::mem::discriminant(&outcome)
                };
                if let Some((smaller, alike)) = results.find(|(_, other)| is_alike(other)) {
                    (trial, outcome) = (smaller.clone(), alike);
                    continue 'smaller;
                }
            }
            return Ok((trial, outcome));
        }
    }

    /// Builds the trials that have no outcome yet, and returns the errors if that fails.
    fn build(&self, trials: &[Trial], outcomes: &[Option<Outcome>]) -> io::Result<Option<String>> {
        let numbers: Vec<_> =
            (0..trials.len()).filter(|&number| outcomes[number].is_none()).collect();
        let modules: Vec<_> =
            numbers.iter().map(|number| format_ident!("trial_{number}")).collect();
        for (&number, module) in numbers.iter().zip(&modules) {
            fs::write(self.folder.join(format!("src/{module}.rs")), trials[number].module())?;
        }
        let main = quote! {
            #![allow(warnings, unconditional_panic, arithmetic_overflow)]
            #(mod #modules;)*
            fn main() {
                let number = std::env::args().nth(1).and_then(|text| text.parse().ok());
                #(if number == Some(#numbers) { #modules::run(); })*
                let _: Option<usize> = number;
            }
        };
        fs::write(self.folder.join("src/main.rs"), main.to_string())?;
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args([
            "build",
            "--release",
            "--offline",
            "--quiet",
            "--message-format=short",
            "--target-dir=target",
        ]);
        let Output { status, stderr, .. } = self.isolated(&mut cargo).output()?;
        Ok((!status.success()).then(|| String::from_utf8_lossy(&stderr).into_owned()))
    }

    fn execute(&self, number: usize) -> io::Result<Outcome> {
        let mut binary = Command::new(self.folder.join("target/release/trials"));
        let Output { status, stdout, .. } =
            self.isolated(binary.arg(number.to_string())).output()?;
        let stdout = String::from_utf8_lossy(&stdout);
        let last = stdout.lines().last().unwrap_or_default();
        Ok(match last.split_once(' ') {
            Some(("agree", runs)) => Outcome::Agrees(runs.parse().map_err(io::Error::other)?),
            Some(("differ", how)) => Outcome::Differs(how.to_owned()),
            _ => Outcome::Crashes(format!("{status}, after: {last}")),
        })
    }

    /// The command, in the crate's folder and deaf to the variables that steer xlang.
    fn isolated<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        let steering =
            std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("XLANG_"));
        steering
            .fold(command.current_dir(&self.folder), |command, (name, _)| command.env_remove(name))
    }
}
