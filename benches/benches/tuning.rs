//! What choosing at run time costs, and how well it chooses.
//!
//! Arguments pick among `dispatch`, `winners`, `cold` and `steady`. Only the last makes sense with
//! `XLANG_BUILD=frozen`.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::hint::black_box;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use xlang::{Basis, Isa, Pin, Tune};
use xlang_benches::timing::least_times;
use xlang_benches::{Build, Job, show_sizes, workloads};

type Multiply = fn(usize, usize, usize, &[f64], &[f64], &mut [f64]);

thread_local! {
    /// The schedule and instruction set of this thread's latest decision.
    static CHOSEN: Cell<(Option<&'static str>, Option<Isa>)> = const { Cell::new((None, None)) };
    /// The time of this thread's latest winner, as the tuner measured it without guard or lookup.
    static TUNED: Cell<Option<f64>> = const { Cell::new(None) };
}

fn main() {
    if let Ok(part) = std::env::var("COLD_PART") {
        return cold_process(&part);
    }
    xlang::on_decision(|decision| {
        CHOSEN.set((decision.schedule(), decision.isa()));
        if let Basis::Tuned { nanoseconds, .. } = decision.basis() {
            TUNED.set(Some(nanoseconds));
        }
    });
    let asked: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let parts =
        [("dispatch", dispatch as fn()), ("winners", winners), ("cold", cold), ("steady", steady)];
    for (name, part) in parts {
        if asked.is_empty() || asked.iter().any(|word| word == name) {
            xlang::set_variant(None);
            xlang::set_tune(Tune::Auto);
            part();
        }
    }
}

fn multiply(build: Build, sizes: &[usize]) -> Box<dyn Job> {
    let workload = workloads().find(|workload| workload.name == "multiply::exact");
    workload.expect("the library has a multiply").job(build, sizes)
}

/// It does not read `c`, so no chain of dependent calls hides the dispatch.
#[xlang::tune(variants = 4)]
#[xlang::specialize(m = 2, k = 2, n = 4)]
fn tiny(m: usize, k: usize, n: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
    for i in 0..m {
        for j in 0..n {
            let mut sum = 0.0;
            for p in 0..k {
                sum += a[i * k + p] * b[p * n + j];
            }
            c[i * n + j] = sum;
        }
    }
}

fn dispatch() {
    let time = |function: Multiply, [m, k, n]: [usize; 3]| {
        let (a, mut c, function) = ([0.5; 400], [0.0; 400], black_box(function));
        let mut batch = || {
            let start = Instant::now();
            (0..10_000).for_each(|_| function(m, k, n, &a, &a, &mut c));
            start.elapsed().as_secs_f64() * 1e9 / 10_000.0
        };
        (0..500).map(|_| batch()).fold(f64::INFINITY, f64::min)
    };
    let call = |sizes| time(tiny, sizes);
    let empty = time(xlang_kernels_plain::multiply::exact, [0; 3]);
    println!("\nA plain multiply with nothing to do takes {empty:.1} ns.");
    println!(
        "\n| call | variant alone, ns | whole call | with two threads calling |\n|---|---|---|---|"
    );
    xlang::set_tune(Tune::Eager);
    for (name, sizes) in
        [("specialised", [2, 2, 4]), ("general", [2, 2, 8]), ("bucketed", [1, 1, 130])]
    {
        let (whole, alone) = (call(sizes), TUNED.take().expect("this build tunes"));
        let both = std::thread::scope(|scope| {
            let other = scope.spawn(|| call(sizes));
            call(sizes).max(other.join().unwrap())
        });
        println!("| {name} {} | {alone:.1} | {whole:.1} | {both:.1} |", show_sizes(&sizes));
    }
}

/// Tunes each shape twenty times from nothing, and counts the winners within 5% of the best variant.
fn winners() {
    println!("\n| shape | default policy | with another core busy | eager |\n|---|---|---|---|");
    let small = [[3, 2, 4], [10, 10, 10], [7, 9, 13], [24, 24, 24], [100, 10, 10]];
    for sizes in small.into_iter().chain([[96, 96, 96], [200, 200, 200]]) {
        let mut job = multiply(Build::Tuned, &sizes);
        let times = pinned_times(&mut *job);
        let best = times.values().copied().fold(f64::INFINITY, f64::min);
        let mut good_runs = |tune, rivals| {
            xlang::set_tune(tune);
            let is_good = |_: &u32| {
                xlang::set_variant(None);
                beside_busy_threads(rivals, || {
                    while TUNED.take().is_none() {
                        job.time(1);
                    }
                });
                times.get(&CHOSEN.get()).is_some_and(|&time| time <= 1.05 * best)
            };
            (0..20).filter(is_good).count()
        };
        let [idle, busy, eager] = [(Tune::Auto, 0), (Tune::Auto, 1), (Tune::Eager, 0)]
            .map(|(tune, rivals)| good_runs(tune, rivals));
        println!("| {} | {idle} of 20 | {busy} of 20 | {eager} of 20 |", show_sizes(&sizes));
    }
}

/// The least time of whole calls of each variant, over several turns.
fn pinned_times(job: &mut dyn Job) -> BTreeMap<(Option<&'static str>, Option<Isa>), f64> {
    let variants = xlang::testing::for_each_variant(|| _ = job.time(1)).len() as u32;
    let mut times = BTreeMap::new();
    for number in 0..5 * variants {
        xlang::set_variant(Some(Pin::Variant(number)));
        let [time] = least_times([&mut *job], Duration::from_millis(2));
        let least = times.entry(CHOSEN.get()).or_insert(time);
        *least = time.min(*least);
    }
    times
}

fn beside_busy_threads(count: usize, work: impl FnOnce()) {
    let (started, done) = (std::sync::Barrier::new(count + 1), AtomicBool::new(false));
    std::thread::scope(|scope| {
        for _ in 0..count {
            scope.spawn(|| {
                let mut job = multiply(Build::Plain, &[64, 64, 64]);
                started.wait();
                while !done.load(Relaxed) {
                    job.time(1);
                }
            });
        }
        started.wait();
        work();
        done.store(true, Relaxed);
    });
}

/// Each figure is the median of five new processes.
fn cold() {
    let seconds = |part: String| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let run = |_| String::from_utf8(command.env("COLD_PART", &part).output().unwrap().stdout);
        let mut times: [f64; 5] =
            std::array::from_fn(run).map(|time| time.unwrap().parse().unwrap());
        times.sort_by(f64::total_cmp);
        times[2]
    };
    println!("\n| from cold | plain, ms | tuned, ms | gain |\n|---|---|---|---|");
    for (name, work) in [("one 500x500x500", "large"), ("8,000 shapes, once each", "many")] {
        let [plain, tuned] =
            ["plain", "tuned"].map(|build| 1e3 * seconds(format!("{build} {work}")));
        println!("| {name} | {plain:.2} | {tuned:.2} | {:.1} |", plain / tuned);
    }
}

fn cold_process(part: &str) {
    let builds: [Multiply; 2] =
        [xlang_kernels_plain::multiply::exact, xlang_kernels::multiply::exact];
    let multiply = black_box(builds[usize::from(part.starts_with("tuned"))]);
    let [a, b, mut c] = [0.5, 0.25, 1.0].map(|value| vec![value; 500 * 500]);
    let start = Instant::now();
    if part.ends_with("large") {
        multiply(500, 500, 500, &a, &b, &mut c);
    } else {
        (0..8000)
            .for_each(|at| multiply(1 + at / 400, 1 + at / 20 % 20, 1 + at % 20, &a, &b, &mut c));
    }
    print!("{}", start.elapsed().as_secs_f64());
}

/// The multiply once its choices have settled, in whatever kind of build this is.
fn steady() {
    println!("\n| shape | plain, ns | xlang, ns | gain |\n|---|---|---|---|");
    for sizes in
        [[4, 4, 4], [8, 8, 8], [7, 9, 13], [10, 10, 10], [16, 16, 16], [100, 10, 10], [32, 32, 32]]
    {
        let [mut plain, mut tuned] =
            [Build::Plain, Build::Tuned].map(|build| multiply(build, &sizes));
        xlang::warm_up(|| tuned.time(1));
        let times = least_times([&mut *plain, &mut *tuned], Duration::from_millis(50));
        let [plain, tuned] = times.map(|seconds| seconds * 1e9);
        println!("| {} | {plain:.1} | {tuned:.1} | {:.1} |", show_sizes(&sizes), plain / tuned);
    }
}
