//! Runs the generator by hand: `cargo run --profile fuzz -p xlang-fuzz -- brute 0 10000`.

use std::error::Error;
use std::ops::Range;
use std::process::ExitCode;
use xlang_fuzz::compiled::Trial;
use xlang_fuzz::parsers::Garbler;
use xlang_fuzz::workshop::{Outcome, Profile, Workshop};
use xlang_fuzz::{brute, lowered};

const USAGE: &str = "\
usage: xlang-fuzz MODE FIRST_SEED COUNT
  brute      the guard and the legality check against the interpreter
  lowered    the code of plans and schedules, in the interpreter
  compiled   compiled variants against the plain loop
  checked    the same, built with overflow checks
  sanitized  the same, under AddressSanitizer
  minimize   as compiled, and shrinks each failure
  parsers    garbled locks, schedules and definitions
  show       prints the programs";

/// How many programs are built as one crate.
const BATCH: usize = 8;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [mode, first, count] = &arguments[..] else { return Ok(usage()) };
    let (Ok(first), Ok(count)) = (first.parse::<u64>(), count.parse()) else { return Ok(usage()) };
    let seeds = first..first.saturating_add(count);
    let as_found = |_: &Workshop, trial, outcome| Ok((trial, outcome));
    let failures = match mode.as_str() {
        "brute" => interpreted(seeds, |seed, tally| brute::run(seed, brute::compilers, tally)),
        "lowered" => interpreted(seeds, |seed, tally| lowered::run(seed, |_| {}, tally)),
        "parsers" => {
            let garbler = Garbler::default();
            interpreted(seeds, |seed, tally| garbler.run(seed, tally))
        }
        "compiled" => compiled(seeds, Profile::Release, as_found)?,
        "checked" => compiled(seeds, Profile::OverflowChecks, as_found)?,
        "sanitized" => compiled(seeds, Profile::Sanitized, as_found)?,
        "minimize" => compiled(seeds, Profile::Release, Workshop::minimize)?,
        "show" => {
            seeds
                .filter_map(Trial::random)
                .for_each(|trial| println!("// seed {}\n{trial}", trial.seed));
            0
        }
        _ => return Ok(usage()),
    };
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn usage() -> ExitCode {
    eprintln!("{USAGE}");
    ExitCode::from(2)
}

fn interpreted<Tally: Default + std::fmt::Debug, Finding: std::fmt::Display>(
    seeds: Range<u64>,
    test: impl Fn(u64, &mut Tally) -> Result<(), Finding>,
) -> usize {
    let (mut tally, mut failures) = (Tally::default(), 0);
    for seed in seeds.clone() {
        if let Err(finding) = test(seed, &mut tally) {
            println!("{finding}");
            failures += 1;
        }
        if (seed + 1).is_multiple_of(500) || seed + 1 == seeds.end {
            println!("up to seed {seed}: {failures} failures; {tally:?}");
        }
    }
    failures
}

fn compiled(
    seeds: Range<u64>,
    profile: Profile,
    shrink: impl Fn(&Workshop, Trial, Outcome) -> std::io::Result<(Trial, Outcome)>,
) -> std::io::Result<usize> {
    let toolchain = if profile == Profile::Sanitized { "nightly" } else { "stable" };
    let folder = xlang_fuzz::home()?.join("../target/trials").join(toolchain);
    let workshop = Workshop::new(&folder, profile)?;
    let mut trials = seeds.filter_map(Trial::random);
    let (mut failures, mut programs, mut tuned, mut runs) = (0, 0, 0, 0);
    loop {
        let batch: Vec<_> = trials.by_ref().take(BATCH).collect();
        let Some(Trial { seed, .. }) = batch.last() else { return Ok(failures) };
        for (trial, outcome) in batch.iter().zip(workshop.run(&batch)?) {
            if let Outcome::Agrees(more) = outcome {
                (tuned, runs) = (tuned + usize::from(more > 0), runs + more);
            } else {
                let (trial, outcome) = shrink(&workshop, trial.clone(), outcome)?;
                println!("seed {}: {outcome:?}\n{trial}", trial.seed);
                failures += 1;
            }
        }
        programs += batch.len();
        println!(
            "up to seed {seed}: {failures} failures; {programs} programs, of which {tuned} ran \
             variants, {runs} times in all"
        );
    }
}
