//! The command line.

use clap::{Args, Parser, Subcommand, ValueEnum};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

const LONGEST_BUDGET: Duration = Duration::from_secs(365 * 24 * 3600);
const MOST_SHARDS: u32 = 100_000;

#[derive(Parser)]
#[command(name = "cargo", bin_name = "cargo")]
pub enum Cargo {
    /// Show what xlang makes of your loops, and search for faster schedules
    #[command(subcommand, version, display_name = "cargo-xlang")]
    Xlang(Command),
}

#[derive(Subcommand)]
pub enum Command {
    /// Show each nest's loops, dependences, guard and variants, or why it runs as written
    Explain(Explain),
    /// Profile a workload, search for the best schedules of its hot shapes, and write xlang.lock
    Tune(Tune),
    /// Combine the shards of a search, and write xlang.lock
    Merge(Merge),
    /// Disassemble each variant's hot loop, and name its bottleneck
    Asm(Asm),
    /// Write the last search as one HTML page
    Report(Report),
    /// Fail if xlang.lock is stale or lacks a class of CPU
    Check(Check),
}

/// Which code to look at, as Cargo takes it.
#[derive(Args, Clone)]
#[command(next_help_heading = "Cargo's options")]
pub struct Selection {
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
    /// Only this package
    #[arg(short, long, value_name = "SPEC")]
    pub package: Vec<String>,
    /// Every package of the workspace
    #[arg(long, conflicts_with = "package")]
    pub workspace: bool,
    /// Tests, benchmarks and examples too
    #[arg(long)]
    pub all_targets: bool,
    /// Features to turn on
    #[arg(short = 'F', long)]
    pub features: Vec<String>,
    /// Turn on every feature
    #[arg(long)]
    pub all_features: bool,
    /// Leave the default features off
    #[arg(long)]
    pub no_default_features: bool,
}

impl Selection {
    pub fn arguments(&self) -> Vec<String> {
        let switches = [
            (self.workspace, "--workspace"),
            (self.all_targets, "--all-targets"),
            (self.all_features, "--all-features"),
            (self.no_default_features, "--no-default-features"),
        ];
        let switches = switches.into_iter().filter(|(on, _)| *on).map(|(_, name)| name.to_owned());
        let packages = self.package.iter().map(|name| format!("--package={name}"));
        let features = self.features.iter().map(|name| format!("--features={name}"));
        switches.chain(packages).chain(features).collect()
    }
}

#[derive(Args)]
pub struct Explain {
    /// A function, as in `mxm`, `linalg::mxm` or `mxm#0` [default: all in the workspace]
    pub name: Option<String>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Print a variant as Rust [default: the model's choice for this CPU]
    #[arg(long, value_name = "VARIANT", conflicts_with = "json")]
    pub code: Option<Option<usize>>,
    /// The sizes at which the model is asked, as in `m=10,n=500` [default: 100 each]
    #[arg(long, value_name = "SIZES", value_delimiter = ',', value_parser = size)]
    pub shape: Vec<(String, i64)>,
    #[command(flatten)]
    pub selection: Selection,
}

#[derive(Args)]
pub struct Asm {
    /// A function, as in `mxm`, `linalg::mxm` or `mxm#0` [default: all in the workspace]
    pub name: Option<String>,
    /// Only the variant that `explain` lists under this number
    #[arg(long, value_name = "NUMBER")]
    pub variant: Option<usize>,
    /// Leave out the instructions
    #[arg(long)]
    pub summary: bool,
    #[command(flatten)]
    pub selection: Selection,
}

#[derive(Args)]
pub struct Tune {
    /// How long to search, after the workload has been built and run
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = budget)]
    pub budget: Duration,
    /// The order in which schedules are tried
    #[arg(long, value_enum, default_value_t = Strategy::Decoupled)]
    pub strategy: Strategy,
    /// Time at most this many candidates for each shape, the build's own variants among them
    #[arg(long, value_name = "COUNT")]
    pub candidates: Option<NonZeroUsize>,
    /// Decides among candidates that look equally good
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// Also try what the four pruning rules would leave out
    #[arg(long)]
    pub no_prune: bool,
    /// Do part I of N, counted from 1, and leave the lock to `merge`
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Forget earlier measurements
    #[arg(long, conflicts_with = "shard")]
    pub fresh: bool,
    /// Compilers to run at once [default: one for each core]
    #[arg(short, long, value_name = "COUNT")]
    pub jobs: Option<NonZeroUsize>,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
    /// `run`, `test` or `bench`, with its arguments
    #[arg(last = true, required = true, value_name = "WORKLOAD")]
    pub workload: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Strategy {
    /// Settle the outer dimension, then the inner ones, then the factors
    Decoupled,
    /// Every legal schedule, in an order that the seed decides
    Exhaustive,
}

#[derive(Args)]
pub struct Merge {
    /// The shards' files [default: those that `tune --shard` left in the target folder]
    pub files: Vec<PathBuf>,
    /// Write the lock even if shards are missing
    #[arg(long)]
    pub partial: bool,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
}

#[derive(Args)]
pub struct Report {
    /// Where to write the page [default: xlang/report.html in the target folder]
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
}

#[derive(Args)]
pub struct Check {
    /// A class that every shape must have: `native`, or words of a class, as in `amd-26 avx512`
    #[arg(long, value_name = "CLASS")]
    pub cpu: Vec<String>,
    /// Delete the stale entries, and then check what is left
    #[arg(long)]
    pub prune: bool,
    #[command(flatten)]
    pub selection: Selection,
}

/// One of the parts of a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub index: u32,
    pub count: u32,
}

impl Shard {
    pub const WHOLE: Shard = Shard { index: 1, count: 1 };

    /// It depends on the text alone, so machines agree without talking.
    pub fn owns(self, candidate: &str) -> bool {
        let mixed = fastrand::Rng::with_seed(xlang_compiler::lock::stable_hash(candidate)).u32(..);
        mixed % self.count + 1 == self.index
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        let parse = |(index, count): (&str, &str)| {
            Some(Shard { index: index.parse().ok()?, count: count.parse().ok()? })
        };
        let is_valid =
            |shard: &Shard| (1..=shard.count).contains(&shard.index) && shard.count <= MOST_SHARDS;
        let shard = text.split_once('/').and_then(parse).filter(is_valid);
        shard
            .ok_or_else(|| format!("a shard is I/N, with I from 1 to N, and N up to {MOST_SHARDS}"))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}-of-{}", self.index, self.count)
    }
}

fn budget(text: &str) -> Result<Duration, String> {
    let budget = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    let is_valid = !budget.is_zero() && budget <= LONGEST_BUDGET;
    is_valid.then_some(budget).ok_or_else(|| "a budget is above zero, and at most a year".into())
}

fn size(text: &str) -> Result<(String, i64), String> {
    let size = text.rsplit_once('=').and_then(|(name, value)| {
        Some((name.trim().to_owned(), value.trim().parse::<i32>().ok()?.into()))
    });
    size.ok_or_else(|| "a size is a name and a 32-bit integer, as in `n=10`".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_candidate_has_exactly_one_shard() {
        let shards = ["1/3", "2/3", "3/3"].map(|text| text.parse::<Shard>().unwrap());
        let mut sizes = [0; 3];
        for factor in 0..300 {
            let owners = shards.map(|shard| shard.owns(&format!("jam(i, {factor})")));
            assert_eq!(owners.iter().filter(|&&owns| owns).count(), 1);
            sizes[owners.iter().position(|&owns| owns).unwrap()] += 1;
        }
        assert!(sizes.iter().all(|size| (70..130).contains(size)), "{sizes:?}");
    }

    #[test]
    fn values_out_of_range_are_refused() {
        assert!(
            ["0/3", "4/3", "1/0", "1", "a/b"].iter().all(|text| text.parse::<Shard>().is_err())
        );
        assert!(["0s", "30", "2years"].iter().all(|text| budget(text).is_err()));
        assert_eq!(budget("1m 30s"), Ok(Duration::from_secs(90)));
    }
}
