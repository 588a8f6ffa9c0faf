//! Prints what a second thread gains on large calls, and what `threads` costs a small one.

mod kernels;

use kernels::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::hint::black_box;
use std::time::{Duration, Instant};
use xlang_benches::Job;
use xlang_benches::timing::{least_times, show};

const BUDGET: Duration = Duration::from_millis(400);

/// Reads its first slice and updates its second.
type Call<'a> = &'a (dyn Fn(&[f64], &mut [f64]) + Sync);

/// A call that is made on a pool of its own, and tuned there.
struct OnPool<'a> {
    pool: ThreadPool,
    call: Call<'a>,
    input: Vec<f64>,
    output: Vec<f64>,
}

impl<'a> OnPool<'a> {
    fn new(threads: usize, len: usize, call: Call<'a>) -> OnPool<'a> {
        let pool =
            ThreadPoolBuilder::new().num_threads(threads).build().expect("threads can be started");
        let mut random = fastrand::Rng::with_seed(1);
        let [input, output] = [(); 2].map(|()| (0..len).map(|_| random.f64()).collect());
        let mut job = OnPool { pool, call, input, output };
        xlang::warm_up(|| job.time(1));
        job
    }
}

impl Job for OnPool<'_> {
    fn time(&mut self, calls: u64) -> Duration {
        self.pool.install(|| {
            let start = Instant::now();
            (0..calls).for_each(|_| (self.call)(&self.input, black_box(&mut self.output)));
            start.elapsed()
        })
    }

    fn output(&self) -> Vec<f64> {
        self.output.clone()
    }
}

/// The least times of the calls, each on a pool of the given size.
fn times<const N: usize>(len: usize, calls: [(usize, Call); N]) -> [f64; N] {
    let mut jobs = calls.map(|(threads, call)| OnPool::new(threads, len, call));
    least_times(jobs.each_mut().map(|job| job as &mut dyn Job), BUDGET)
}

type Multiply = fn(usize, usize, usize, &[f64], &[f64], &mut [f64]);

/// Its input holds both factors.
fn square(multiply: Multiply, n: usize) -> impl Fn(&[f64], &mut [f64]) + Sync {
    move |input, c| multiply(n, n, n, input, &input[n * n..], c)
}

fn main() {
    println!("| kernel | one thread | two threads | gain |\n|---|---|---|---|");
    let kernels: [(&str, usize, Call); 7] = [
        ("multiply, 600 x 600 x 600", 720_000, &square(multiply, 600)),
        ("the same, fused", 720_000, &square(multiply_fused, 600)),
        ("multiply, 100 x 100 x 100", 20_000, &square(multiply, 100)),
        ("syrk, 600 x 600", 360_000, &|a, c| syrk(600, 600, a, c)),
        ("n-body, 2000", 8000, &|bodies, pull| n_body(2000, bodies, pull)),
        ("Jacobi, 50 steps of 200 x 200", 80_000, &|_, both| {
            let (a, b) = both.split_at_mut(40_000);
            jacobi(50, 200, a, b);
        }),
        ("Gauss-Seidel, 1500 x 1500", 2_250_000, &|_, a| gauss_seidel(1500, a)),
    ];
    for (name, len, call) in kernels {
        let [one, two] = times(len, [(1, call), (2, call)]);
        println!("| {name} | {} | {} | {:.2} |", show(one), show(two), one / two);
    }

    println!("\n| multiply | without `threads` | with | difference |\n|---|---|---|---|");
    for n in [2, 4, 10] {
        let calls = [multiply_without_threads, multiply].map(|multiply| square(multiply, n));
        let [without, with] = times(2 * n * n, [(2, &calls[0]), (2, &calls[1])]);
        println!(
            "| {n} x {n} x {n} | {} | {} | {} |",
            show(without),
            show(with),
            show(with - without)
        );
    }

    #[cfg(feature = "peers")]
    {
        let faer = |m, k, n, a: &[f64], b: &[f64], c: &mut [f64]| {
            xlang_benches::peers::faer_multiply([m, k, n], a, b, c, faer::Par::rayon(0));
        };
        let [ours, theirs] =
            times(720_000, [(2, &square(multiply_fused, 600)), (2, &square(faer, 600))]);
        println!(
            "\nOn two threads, the fused multiply takes {} and faer's {}.",
            show(ours),
            show(theirs)
        );
    }
}
