//! Runs Cargo on the user's workspace, in a target folder of the tool's own, and keeps the records
//! that the attributes print.

use super::Project;
use crate::cli::Selection;
use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::Message;
use serde::{Deserialize, Serialize};
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;
use xlang_compiler::record;

/// What the candidates need of the release profile. Under LTO, libraries hold no machine code.
const PROFILE: [&str; 4] =
    ["opt-level=3", "lto=false", "debug-assertions=false", "overflow-checks=false"];
/// Options of the user's that give way to the tool's, and that take a value.
const OVERRIDDEN: [&str; 4] = ["--manifest-path", "--profile", "--target-dir", "--message-format"];

/// What a build leaves for the tool.
#[derive(Default, Serialize, Deserialize)]
pub struct Built {
    pub records: Vec<String>,
    /// The library of the runtime, as the user's code was linked with it.
    pub runtime: Option<PathBuf>,
    /// How long Cargo went on after the build.
    pub seconds: f64,
}

struct Ending {
    compiled: bool,
    status: ExitStatus,
}

impl Project {
    /// Type-checks. Also says whether that succeeded, since records come before errors.
    pub fn check(&self, selection: &Selection) -> Result<(Built, bool)> {
        let mut command = self.cargo("check");
        command.args(selection.arguments()).env("XLANG_BUILD", "auto");
        let (built, ending) = finish(command)?;
        Ok((built, ending.compiled))
    }

    /// Builds with no variants, since the tool compiles its own.
    pub fn build(&self, selection: &Selection) -> Result<Built> {
        let mut command = self.cargo("build");
        let packages: Vec<_> = selection.package.iter().map(String::as_str).collect();
        command.args(selection.arguments()).args(self.std_feature(&packages));
        command.env("XLANG_BUILD", "off");
        let (built, ending) = finish(command)?;
        ensure!(ending.compiled, "the build failed");
        Ok(built)
    }

    /// Builds and runs a workload, whose samples go to `profile`.
    pub fn run(&self, workload: &[String], profile: &Path) -> Result<Built> {
        let (verb, arguments) = workload.split_first().context("there is no workload")?;
        if !["run", "r", "test", "t", "bench"].contains(&verb.as_str()) {
            bail!("a workload starts with `run`, `test` or `bench`, and not with `{verb}`");
        }
        let (arguments, packages) = passed_on(arguments);
        let mut command = self.cargo(verb);
        command.args(self.std_feature(&packages)).args(arguments);
        command.env("XLANG_BUILD", "variants").env("XLANG_PROFILE", profile);
        let (built, ending) = finish(command)?;
        ensure!(ending.compiled, "the workload does not build");
        ensure!(ending.status.success(), "the workload failed ({})", ending.status);
        Ok(built)
    }

    fn cargo(&self, verb: &str) -> Command {
        let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        command.args([verb, "--profile=release", "--message-format=json-render-diagnostics"]);
        command.args(PROFILE.map(|setting| format!("--config=profile.release.{setting}")));
        let folder = self.target().join("build");
        command.arg("--target-dir").arg(&folder).env("CARGO_BUILD_BUILD_DIR", &folder);
        if let Some(manifest) = &self.manifest {
            command.arg("--manifest-path").arg(manifest);
        }
        if io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none() {
            command.arg("--config=term.color='always'");
        }
        command.env("XLANG_TOOL", "1");
        command
    }
}

/// The user's arguments that Cargo gets, and the packages that they select.
fn passed_on(arguments: &[String]) -> (Vec<&str>, Vec<&str>) {
    let (mut kept, mut packages) = (Vec::new(), Vec::new());
    let mut words = arguments.iter().map(String::as_str).peekable();
    while let Some(word) = words.next_if(|&word| word != "--") {
        let (name, joined) = word.split_once('=').map_or((word, None), |(a, b)| (a, Some(b)));
        if OVERRIDDEN.contains(&name) {
            joined.or_else(|| words.next());
        } else if !["--release", "-r"].contains(&word) {
            if ["-p", "--package"].contains(&name) {
                packages.extend(joined.or(words.peek().copied()));
            }
            kept.push(word);
        }
    }
    kept.extend(words);
    (kept, packages)
}

fn finish(mut command: Command) -> Result<(Built, Ending)> {
    let piped = command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().context("cannot run Cargo")?;
    let (stdout, stderr) = child.stdout.take().zip(child.stderr.take()).context("no pipes")?;
    let records = std::thread::spawn(|| sift(stderr));
    let (mut built, mut compiled, mut stdout) = (Built::default(), false, BufReader::new(stdout));
    for message in Message::parse_stream(&mut stdout) {
        match message? {
            // A build script's copy of the runtime is for the host, and is not optimised.
            Message::CompilerArtifact(artifact)
                if artifact.target.name == "xlang_runtime"
                    && (built.runtime.is_none() || artifact.profile.opt_level != "0") =>
            {
                let mut files = artifact.filenames.into_iter();
                built.runtime =
                    files.rfind(|file| file.extension() == Some("rlib")).map(Into::into);
            }
            Message::BuildFinished(finished) => {
                compiled = finished.success;
                break;
            }
            _ => {}
        }
    }
    let start = Instant::now();
    // A reader that has seen enough is no reason to stop the workload.
    io::copy(&mut stdout, &mut io::stdout()).or_else(|_| io::copy(&mut stdout, &mut io::sink()))?;
    let status = child.wait()?;
    built.seconds = start.elapsed().as_secs_f64();
    built.records = records.join().unwrap_or_default();
    Ok((built, Ending { compiled, status }))
}

/// Takes the records out of Cargo's stderr, and passes the rest on.
fn sift(stderr: impl Read) -> Vec<String> {
    let mut records = Vec::new();
    for mut line in BufReader::new(stderr).split(b'\n').map_while(Result::ok) {
        if line.starts_with(record::PREFIX.as_bytes()) {
            records.push(String::from_utf8_lossy(&line).into_owned());
        } else {
            line.push(b'\n');
            _ = io::stderr().write_all(&line);
        }
    }
    records.sort_unstable();
    records.dedup();
    records
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_tool_chooses_the_profile_and_the_program_keeps_its_arguments() {
        let words = "-r --profile dev -p app --target-dir=x --package=lib -- --release -p 3";
        let words: Vec<_> = words.split(' ').map(str::to_owned).collect();
        let (kept, packages) = super::passed_on(&words);
        assert_eq!(kept.join(" "), "-p app --package=lib -- --release -p 3");
        assert_eq!(packages, ["app", "lib"]);
    }
}
