//! Builds a batch of trials as one crate, as Cargo would a user's, and runs the harness on each.

use crate::compiled::Trial;
use quote::{format_ident, quote};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{fs, io};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// With the number of times that a variant ran.
    Agrees(usize),
    DoesNotCompile(String),
    Differs(String),
    Crashes(String),
}

/// How the programs are built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    Release,
    OverflowChecks,
    /// With AddressSanitizer, which needs the nightly toolchain.
    Sanitized,
}

/// Whether this processor runs plans for AVX-512 only with emulated intrinsics.
fn must_emulate_avx512() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2") && !is_x86_feature_detected!("avx512bw");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// A crate of its own, which is rewritten for each batch.
pub struct Workshop {
    folder: PathBuf,
    profile: Profile,
}

impl Workshop {
    pub fn new(folder: &Path, profile: Profile) -> io::Result<Workshop> {
        let here = crate::home()?;
        let (root, harness, checks) =
            (here.join(".."), here.join("harness"), profile == Profile::OverflowChecks);
        // Flags in a profile spare the macros, which rustc could not load if they were sanitised.
        let (features, flags, host) = match profile {
            Profile::Sanitized => (
                r#"cargo-features = ["profile-rustflags"]"#,
                r#"rustflags = ["-Zsanitizer=address"]"#,
                "build-override.rustflags = []",
            ),
            _ => ("", "", ""),
        };
        let manifest = format!(
            "{features}\n[package]\nname = \"trials\"\nedition = \"2024\"\n[workspace]\n\
             [dependencies]\nxlang-tune = {{ path = {root:?}, features = [\"rayon\"] }}\n\
             xlang-fuzz-harness.path = {harness:?}\n\
             [profile.release]\nopt-level = 1\n{flags}\n{host}\n\
             [profile.release.package.trials]\noverflow-checks = {checks}\n"
        );
        fs::create_dir_all(folder.join("src"))?;
        fs::write(folder.join("Cargo.toml"), manifest)?;
        fs::copy(root.join("Cargo.lock"), folder.join("Cargo.lock"))?;
        Ok(Workshop { folder: folder.to_owned(), profile })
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
                    self.profile == Profile::OverflowChecks && trials[number].schedule.is_some();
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
        let is_nightly = self.profile == Profile::Sanitized;
        let mut cargo = Command::new(if is_nightly { "cargo" } else { env!("CARGO") });
        cargo.args(is_nightly.then_some("+nightly"));
        cargo.env(
            "RUSTFLAGS",
            if must_emulate_avx512() { "--cfg=xlang_emulate_avx512" } else { "" },
        );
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
        let Output { status, stdout, stderr } =
            self.isolated(binary.arg(number.to_string()).env("RAYON_NUM_THREADS", "3")).output()?;
        let stdout = String::from_utf8_lossy(&stdout);
        let last = stdout.lines().last().unwrap_or_default();
        let stderr = String::from_utf8_lossy(&stderr);
        let report = stderr.lines().find(|line| line.starts_with("SUMMARY")).unwrap_or_default();
        Ok(match last.split_once(' ') {
            Some(("agree", runs)) if status.success() => {
                Outcome::Agrees(runs.parse().map_err(io::Error::other)?)
            }
            Some(("differ", how)) => Outcome::Differs(how.to_owned()),
            _ => Outcome::Crashes(format!("{status}, after: {last} {report}")),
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
