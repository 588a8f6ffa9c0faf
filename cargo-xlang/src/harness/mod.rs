//! Compiles candidates into small programs that replay a snapshot, with no part of the user's crate.
//!
//! A program is the module that the macro would make, linked with the runtime of the user's build.

mod process;

pub use process::Deadline;

use crate::project::Built;
use crate::target::Host;
use anyhow::{Context, Result, bail};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use xlang_compiler::codegen::kernel::{self, KernelSite};
use xlang_compiler::kernel::Kernel;
use xlang_compiler::record::{self, Record};

/// The number of the loop as written. Variants follow it.
pub const ORIGINAL: usize = 0;

/// The compiler of the user's build, and the runtime that it made.
#[derive(Clone)]
pub struct Toolchain {
    pub rustc: Vec<String>,
    runtime: PathBuf,
}

/// The files of one program, which differ in their extensions.
#[derive(Clone, Debug)]
pub struct Program(pub PathBuf);

/// A snapshot, and the instruction sets and threads that may run on it.
#[derive(Clone)]
pub struct Replay {
    pub snapshot: PathBuf,
    pub isa: &'static str,
    pub threads: i64,
    /// Positions among the snapshot's arguments, with lower values for them.
    pub changes: Vec<(usize, i64)>,
}

pub fn module_name(variant: usize) -> String {
    format!("variant_{variant}")
}

/// The items of a kernel's module.
pub fn module(compiled: &Kernel) -> TokenStream {
    let site = KernelSite {
        function: "candidate".into(),
        number: 0,
        runtime: quote!(crate::runtime),
        realtime: false,
        arguments: Vec::new(),
        source: TokenStream::new(),
        span: Span::call_site(),
    };
    kernel::emit(compiled, &site, &Host::whole_build(), &Default::default())
}

impl Toolchain {
    pub fn new(built: &Built, record: &Record) -> Result<Toolchain> {
        let runtime = built.runtime.clone().context("the build made no runtime of xlang's")?;
        Ok(Toolchain { rustc: record.rustc.clone(), runtime })
    }

    fn command(&self, program: &Program) -> Command {
        let mut command = Command::new(&self.rustc[0]);
        command.args(&self.rustc[1..]).arg(program.source());
        command.args(["--edition=2024", "--crate-name=candidates", "--cap-lints=allow"]);
        command.args(["-Copt-level=3", "-Ccodegen-units=1", "-Cpanic=abort", "-Cstrip=symbols"]);
        let folder = self.runtime.parent().unwrap_or(Path::new(""));
        // Cargo reports the copy outside `deps` for a package that was asked for.
        for folder in [folder.to_owned(), folder.join("deps")] {
            command.arg(format!("-Ldependency={}", folder.display()));
        }
        command.arg(format!("--extern=xlang_runtime={}", self.runtime.display()));
        // Paths in `--emit` cannot hold commas, so the files are named by their folder and stem.
        command.arg("--emit=link,obj").arg("--out-dir").arg(&program.0);
        command
    }

    /// Compiles the programs side by side. Each gives whether it was ready by the deadline.
    pub fn compile(&self, programs: &[Program], deadline: Deadline) -> Vec<Result<bool>> {
        let compile = |program: &Program| {
            let Some(output) = process::run(self.command(program), deadline)? else {
                return Ok(false);
            };
            if !output.status.success() {
                let (source, errors) = (program.source(), String::from_utf8_lossy(&output.stderr));
                let errors = crate::show::list(errors.lines().take(6).map(shorten), "\n");
                bail!("rustc refuses {}:\n{errors}", source.display());
            }
            Ok(true)
        };
        std::thread::scope(|scope| {
            let jobs: Vec<_> =
                programs.iter().map(|one| scope.spawn(move || compile(one))).collect();
            jobs.into_iter().map(|job| job.join().expect("compiling does not panic")).collect()
        })
    }
}

fn shorten(line: &str) -> String {
    line.chars().take(200).collect()
}

impl Program {
    /// Writes the source of a program for the kernel into a folder of its own.
    pub fn write(folder: PathBuf, compiled: &Kernel) -> Result<Program> {
        let (items, arguments) = (module(compiled), record::replay_arguments(&compiled.nest));
        // SAFETY, of the program: a snapshot holds each array at its full size, and no two overlap.
        let source = quote! {
            mod runtime {
                pub use ::xlang_runtime::*;
                pub mod dispatch {
                    pub use ::xlang_runtime::dispatch::*;
                    pub use ::xlang_runtime::tuner::tool::replay::decide;
                }
            }

            mod kernel { #items }

            fn main() {
                let call = ::xlang_runtime::tuner::tool::replay::load();
                assert!(unsafe { kernel::run(#arguments) }, "the guard fails");
            }
        };
        let program = Program(folder);
        fs::create_dir_all(&program.0)
            .and_then(|()| fs::write(program.source(), source.to_string()))
            .with_context(|| format!("cannot write {}", program.source().display()))?;
        Ok(program)
    }

    fn source(&self) -> PathBuf {
        self.0.join("candidates.rs")
    }

    /// The object file. It and the source are then deleted, since only the executable is needed again.
    pub fn take_object(&self) -> Result<Vec<u8>> {
        let path = self.0.join("candidates.o");
        let object = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        [path, self.source()].iter().try_for_each(fs::remove_file)?;
        Ok(object)
    }

    /// The least nanoseconds of each choice that ran, within about `duration`. `None` past the deadline.
    pub fn time(
        &self,
        replay: &Replay,
        choices: &[usize],
        duration: Duration,
        deadline: Deadline,
    ) -> Result<Option<HashMap<usize, f64>>> {
        let numbers = choices.iter().map(usize::to_string);
        let words =
            ["time".to_owned(), duration.as_millis().to_string()].into_iter().chain(numbers);
        self.ask(replay, words, deadline)
    }

    /// Fails unless the variant agrees with the plain loop, and else gives one time of that loop.
    pub fn verify(
        &self,
        replay: &Replay,
        choice: usize,
        deadline: Deadline,
    ) -> Result<Option<f64>> {
        let times = self.ask(replay, ["verify".to_owned(), choice.to_string()], deadline)?;
        times
            .map(|times| times.get(&ORIGINAL).copied().context("the plain loop did not run"))
            .transpose()
    }

    fn ask(
        &self,
        replay: &Replay,
        words: impl IntoIterator<Item = String>,
        deadline: Deadline,
    ) -> Result<Option<HashMap<usize, f64>>> {
        let name = format!("candidates{}", std::env::consts::EXE_SUFFIX);
        let changes = replay.changes.iter().map(|(at, value)| format!("{at}={value}"));
        let mut command = Command::new(self.0.join(name));
        command.arg(&replay.snapshot).arg(format!("-,{}", crate::show::list(changes, ",")));
        command.args(words).env("XLANG_ISA", replay.isa).env("RUST_BACKTRACE", "0");
        command.env("RAYON_NUM_THREADS", replay.threads.to_string());
        let Some(output) = process::run(command, deadline)? else { return Ok(None) };
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            let is_noise =
                |line: &str| ["thread '", "note: "].iter().any(|one| line.starts_with(one));
            let said = crate::show::list(said.trim().lines().filter(|line| !is_noise(line)), "\n");
            bail!("{}", if said.is_empty() { output.status.to_string() } else { said });
        }
        let parse = |line: &str| {
            let (choice, time) = line.split_once(' ')?;
            Some((choice.parse().ok()?, time.parse().ok()?))
        };
        Ok(Some(String::from_utf8_lossy(&output.stdout).lines().filter_map(parse).collect()))
    }
}
