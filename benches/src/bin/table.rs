//! Prints, in a few seconds, each kernel's gain over its plain loop and the schedule that won.

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::Duration;
use xlang::{Decision, Pin, Tune};
use xlang_benches::timing::{least_times, show};
use xlang_benches::{Build, Job, Workload, show_sizes, workloads};

const USAGE: &str = "\
Usage: table [--variants] [NAME]...

Times the kernels whose paths contain a NAME, or all of them.
The column `model` is the time of the cost model's first choice, over the winner's.

  --variants  Also time each variant";

const BUDGET: Duration = Duration::from_millis(12);

/// What each nest was last told to run, by the nest's name.
type Choices = BTreeMap<String, String>;

static CHOICES: Mutex<Choices> = Mutex::new(Choices::new());

fn main() -> ExitCode {
    let (options, names): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|argument| argument.starts_with('-'));
    if let Some(option) = options.iter().find(|option| *option != "--variants") {
        if option == "--help" || option == "-h" {
            println!("{USAGE}");
            return ExitCode::SUCCESS;
        }
        eprintln!("error: there is no option `{option}`\n\n{USAGE}");
        return ExitCode::FAILURE;
    }
    if let Some(name) = names.iter().find(|name| !workloads().any(|one| one.name.contains(*name))) {
        eprintln!("error: no kernel's path contains `{name}`");
        return ExitCode::FAILURE;
    }

    xlang::on_decision(note);
    println!(
        "{:<25} {:>11} {:>10} {:>10} {:>6} {:>6}  winner",
        "kernel", "size", "plain", "tuned", "gain", "model"
    );
    let is_named = |one: &Workload| names.iter().any(|name| one.name.contains(name));
    let mut gains = Vec::new();
    for workload in workloads().filter(|one| names.is_empty() || is_named(one)) {
        for sizes in &workload.sizes {
            gains.push(print_row(&workload, sizes));
            if !options.is_empty() {
                print_variants(&mut *workload.job(Build::Tuned, sizes));
            }
        }
    }
    let mean = gains.iter().map(|gain| gain.ln()).sum::<f64>() / gains.len() as f64;
    println!("geometric mean of the gains: {:.2}", mean.exp());
    ExitCode::SUCCESS
}

fn note(decision: &Decision) {
    let choice = match (decision.schedule().zip(decision.isa()), decision.basis()) {
        (Some((schedule, isa)), _) => format!("{schedule} [{isa}]"),
        (None, xlang::Basis::Fallback(reason)) => format!("original ({reason})"),
        (None, _) => "original".to_owned(),
    };
    CHOICES.lock().unwrap().insert(decision.kernel().to_string(), choice);
}

/// Makes one call, and describes what its nests then chose.
fn choose(job: &mut dyn Job) -> String {
    CHOICES.lock().unwrap().clear();
    job.time(1);
    let choices: Vec<_> = CHOICES.lock().unwrap().values().cloned().collect();
    if choices.is_empty() { "no variants".to_owned() } else { choices.join("; ") }
}

/// Returns the gain.
fn print_row(workload: &Workload, sizes: &[usize]) -> f64 {
    let [mut plain, mut tuned] =
        [Build::Plain, Build::Tuned].map(|build| workload.job(build, sizes));
    xlang::set_tune(Tune::Off);
    let first_choice = choose(&mut *tuned);
    let [first_time] = least_times([&mut *tuned], BUDGET);
    xlang::set_tune(Tune::Eager);
    let winner = choose(&mut *tuned);
    let [plain, tuned] = least_times([&mut *plain, &mut *tuned], 2 * BUDGET);

    let model = if first_choice == winner { 1.0 } else { first_time / tuned };
    let (name, sizes, gain) = (workload.name, show_sizes(sizes), plain / tuned);
    let (plain, tuned) = (show(plain), show(tuned));
    println!("{name:<25} {sizes:>11} {plain:>10} {tuned:>10} {gain:>6.2} {model:>6.2}  {winner}");
    gain
}

fn print_variants(job: &mut dyn Job) {
    let mut first = None;
    // Numbers wrap round after the last variant.
    for number in 0..64 {
        xlang::set_variant(Some(Pin::Variant(number)));
        let choice = choose(job);
        if first.as_ref() == Some(&choice) {
            break;
        }
        let [time] = least_times([&mut *job], BUDGET / 2);
        println!("{number:>48} {:>10} {:>14} {choice}", show(time), "");
        first.get_or_insert(choice);
    }
    xlang::set_variant(None);
}
