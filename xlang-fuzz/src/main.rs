//! Runs the generator by hand: `cargo run --release -p xlang-fuzz -- brute 0 10000`.

use std::error::Error;
use std::ops::Range;
use std::path::Path;
use std::process::ExitCode;
use xlang_fuzz::brute::{self, Tally};
use xlang_fuzz::compiled::{Outcome, Overflow, Trial, Workshop};

const USAGE: &str = "\
usage: xlang-fuzz MODE FIRST_SEED COUNT
  brute      the guard and the legality check against the interpreter
  compiled   compiled variants against the plain loop
  checked    the same, built with overflow checks
  minimize   as compiled, and shrinks each failure
  show       prints the programs";

/// How many programs are built as one crate.
const BATCH: usize = 8;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [mode, first, count] = &arguments[..] else { return Ok(usage()) };
    let (Ok(first), Ok(count)) = (first.parse::<u64>(), count.parse()) else { return Ok(usage()) };
    let seeds = first..first.saturating_add(count);
    let failures = match mode.as_str() {
        "brute" => interpreted(seeds),
        "compiled" => compiled(seeds, Overflow::Wraps, |_, trial, outcome| Ok((trial, outcome)))?,
        "checked" => compiled(seeds, Overflow::Panics, |_, trial, outcome| Ok((trial, outcome)))?,
        "minimize" => compiled(seeds, Overflow::Wraps, Workshop::minimize)?,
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

fn interpreted(seeds: Range<u64>) -> usize {
    let mut tally = Tally::default();
    let findings = seeds.filter_map(|seed| brute::run(seed, brute::compilers, &mut tally).err());
    let failures = findings.inspect(|finding| println!("{finding}")).count();
    println!("{failures} failures; {tally:?}");
    failures
}

fn compiled(
    seeds: Range<u64>,
    overflow: Overflow,
    shrink: impl Fn(&Workshop, Trial, Outcome) -> std::io::Result<(Trial, Outcome)>,
) -> std::io::Result<usize> {
    let workshop =
        Workshop::new(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/fuzz"), overflow)?;
    let trials: Vec<_> = seeds.filter_map(Trial::random).collect();
    let (mut failures, mut tuned, mut runs) = (0, 0, 0);
    for batch in trials.chunks(BATCH) {
        for (trial, outcome) in batch.iter().zip(workshop.run(batch)?) {
            if let Outcome::Agrees(more) = outcome {
                (tuned, runs) = (tuned + usize::from(more > 0), runs + more);
            } else {
                let (trial, outcome) = shrink(&workshop, trial.clone(), outcome)?;
                println!("seed {}: {outcome:?}\n{trial}", trial.seed);
                failures += 1;
            }
        }
    }
    println!(
        "{failures} failures; {} programs, of which {tuned} ran variants, {runs} times in all",
        trials.len()
    );
    Ok(failures)
}
