//! `cargo bench` selection: every variant becomes a Criterion benchmark, and the winners are recorded.

mod record;

use criterion::Criterion;
use std::time::{Duration, Instant};
use xlang_runtime::dispatch::ORIGINAL;
use xlang_runtime::selection::{Subject, discover};

/// Candidates that Criterion finds within this factor of the fastest go on to the final.
const CONTENDERS: f64 = 1.15;
const FINAL_ROUNDS: std::ops::Range<u32> = 3..200;
const FINAL_TIME: Duration = Duration::from_millis(200);

/// Benchmarks `work` once for each variant of each kernel and shape that it reaches, and records the
/// winners in `xlang.lock`.
///
/// They go to the lock that `XLANG_LOCK` names or else, for a kernel in this workspace, to the one
/// beside its crate's manifest. A shape is recorded only if all of its variants were measured, so
/// nothing is under `cargo test`, or where a filter leaves some out.
///
/// ```no_run
/// # fn mxm(m: usize, k: usize, n: usize, a: &[f64], b: &[f64], c: &mut [f64]) {}
/// use xlang::criterion::{Criterion, criterion_group, criterion_main};
///
/// fn multiply(criterion: &mut Criterion) {
///     let (a, b, mut c) = ([0.5; 100], [0.25; 100], [0.0; 100]);
///     xlang::bench(criterion, "multiply", || mxm(10, 10, 10, &a, &b, &mut c));
/// }
///
/// criterion_group!(benches, multiply);
/// criterion_main!(benches);
/// ```
///
/// # Panics
/// If a lock cannot be read or written, or if under `cargo bench` no kernel with variants is reached.
pub fn bench<R>(criterion: &mut Criterion, name: &str, mut work: impl FnMut() -> R) {
    bench_custom(criterion, name, |calls| {
        let start = Instant::now();
        (0..calls).for_each(|_| drop(std::hint::black_box(work())));
        start.elapsed()
    });
}

/// As [`bench()`], for work that times itself: `time` does it so many times, and says how long that
/// took. It can therefore leave out its set-up, such as restoring data that a kernel consumes.
pub fn bench_custom(criterion: &mut Criterion, name: &str, mut time: impl FnMut(u64) -> Duration) {
    // `cargo xlang tune` needs only the calls, and writes the lock itself.
    if std::env::var_os("XLANG_PROFILE").is_some() {
        criterion.bench_function(name, |bencher| bencher.iter_custom(&mut time));
        return;
    }
    let subjects = discover(|| _ = time(1));
    if subjects.is_empty() {
        assert!(
            !std::env::args().any(|argument| argument == "--bench"),
            "xlang: benchmark `{name}` reaches no nest that has variants. XLANG_LOG=1 tells why \
             a nest runs as written. With the feature `frozen`, set XLANG_BUILD=variants."
        );
    }
    for subject in &subjects {
        let sizes: String =
            subject.shape.iter().map(|(name, size)| format!(" {name}={size}")).collect();
        let title = format!("{} {}{sizes}", subject.kernel.name, subject.kernel.origin.types);
        let times = measure(criterion, &format!("{name}/{title}"), subject, &mut time);
        let Some(times) = times.into_iter().collect::<Option<Vec<f64>>>() else { continue };
        let winner = hold_final(subject, &times, &mut time);
        subject.install(winner);
        match record::record(subject, winner) {
            Ok(Some(lock)) => {
                println!("xlang: {title} -> {}, in {}\n", label(subject, winner), lock.display())
            }
            Ok(None) => eprintln!(
                "xlang: {title} is in a dependency, so is not recorded; set XLANG_LOCK to record it\n"
            ),
            Err(error) => panic!("xlang: the winner of {title} cannot be recorded: {error}"),
        }
    }
}

fn label(subject: &Subject, choice: usize) -> String {
    let variant = subject.kernel.variant(choice);
    let specialised = if variant.case == 0 { "" } else { ", specialised" };
    if choice == ORIGINAL {
        "original".into()
    } else {
        format!("{} [{}{specialised}]", variant.schedule, variant.isa)
    }
}

/// Each candidate's least seconds for a call, or `None` where Criterion did not measure it.
fn measure(
    criterion: &mut Criterion,
    title: &str,
    subject: &Subject,
    time: &mut impl FnMut(u64) -> Duration,
) -> Vec<Option<f64>> {
    let mut group = criterion.benchmark_group(title);
    let measure_one = |(number, &choice): (usize, &usize)| {
        let (mut least, mut samples) = (f64::INFINITY, 0);
        let is_numbered = choice != ORIGINAL && choice != subject.kernel.unchecked();
        let number = if is_numbered { format!("{number}: ") } else { String::new() };
        group.bench_function(number + &label(subject, choice), |bencher| {
            subject.install(choice);
            bencher.iter_custom(|calls| {
                let elapsed = time(calls);
                (least, samples) = (least.min(elapsed.as_secs_f64() / calls as f64), samples + 1);
                elapsed
            });
        });
        // Criterion takes at least ten samples when it measures, and one when it only tests.
        (samples >= 10).then_some(least)
    };
    subject.choices().iter().enumerate().map(measure_one).collect()
}

/// Criterion runs candidates one after another, so the machine's drift can decide between close ones.
/// Here they take turns.
fn hold_final(subject: &Subject, times: &[f64], time: &mut impl FnMut(u64) -> Duration) -> usize {
    let fastest = times.iter().copied().fold(f64::INFINITY, f64::min);
    let close =
        subject.choices().iter().zip(times).filter(|(_, time)| **time <= fastest * CONTENDERS);
    let mut contenders: Vec<_> = close.map(|(&choice, _)| (Duration::MAX, choice)).collect();
    let (calls, start) = (((50e-6 / fastest) as u64).clamp(1, 100_000), Instant::now());
    for round in 0..FINAL_ROUNDS.end {
        if contenders.len() == 1 || (round >= FINAL_ROUNDS.start && start.elapsed() > FINAL_TIME) {
            break;
        }
        for (least, choice) in &mut contenders {
            subject.install(*choice);
            *least = time(calls).min(*least);
        }
    }
    contenders.into_iter().min().map_or(ORIGINAL, |(_, choice)| choice)
}
