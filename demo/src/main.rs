//! Tunes a matrix multiply on this machine, and prints what won for each shape.

use std::hint::black_box;
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Instant;

/// Defines the multiply, so that it can be had with attributes and without.
macro_rules! multiply {
    ($(#$attribute:tt)* fn $name:ident) => {
        $(#$attribute)*
        fn $name(m: usize, k: usize, n: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
            for i in 0..m {
                for j in 0..n {
                    for p in 0..k {
                        c[i * n + j] += a[i * k + p] * b[p * n + j];
                    }
                }
            }
        }
    };
}

multiply!(fn plain);

multiply! {
    #[xlang::tune]
    #[xlang::specialize(m = 10, k = 10, n = 10)]
    #[xlang::specialize(m = 100, k = 8, n = 10)]
    fn tuned
}

/// The first two are specialised.
const SHAPES: [[usize; 3]; 6] =
    [[10, 10, 10], [100, 8, 10], [7, 7, 7], [24, 24, 24], [8, 200, 100], [300, 300, 300]];

type Multiply = fn(usize, usize, usize, &[f64], &[f64], &mut [f64]);

fn main() -> ExitCode {
    let (sender, winners) = mpsc::channel();
    xlang::on_decision(move |decision| _ = sender.send(decision.schedule().zip(decision.isa())));

    println!("{:>11}  {:>7}  {:>7}  {:>6}  winner", "m, k, n", "plain", "tuned", "gain");
    for [m, k, n] in SHAPES {
        let matrix = |len| (0..len).map(|at| f64::sin(at as f64)).collect::<Vec<_>>();
        let (a, b) = (matrix(m * k), matrix(k * n));
        let (mut c, mut expected) = (matrix(m * n), matrix(m * n));

        xlang::warm_up(|| tuned(m, k, n, &a, &b, &mut c));
        plain(m, k, n, &a, &b, &mut expected);
        assert_eq!(c, expected);
        let winner = match winners.try_iter().last() {
            Some(Some((schedule, isa))) => format!("{schedule} [{isa}]"),
            Some(None) => "the loop as written".to_owned(),
            None => {
                eprintln!("This build has no variants. Run it with --release.");
                return ExitCode::FAILURE;
            }
        };

        let [plain, tuned] = [plain, tuned].map(|multiply: Multiply| {
            let seconds = least_seconds(|| black_box(multiply)(m, k, n, &a, &b, &mut c));
            (2 * m * k * n) as f64 / seconds / 1e9
        });
        let (shape, gain) = (format!("{m},{k},{n}"), tuned / plain);
        println!("{shape:>11}  {plain:>7.1}  {tuned:>7.1}  {gain:>5.1}x  {winner}");
    }
    println!("\nSpeeds are in GFLOP/s on one core. Each result equals the plain loop's exactly.");
    ExitCode::SUCCESS
}

/// The time of a call in the best of many batches, which grow until the clock's own cost is lost.
fn least_seconds(mut call: impl FnMut()) -> f64 {
    let (start, mut calls, mut least) = (Instant::now(), 1, f64::INFINITY);
    while start.elapsed().as_millis() < 100 {
        let batch = Instant::now();
        (0..calls).for_each(|_| call());
        let seconds = batch.elapsed().as_secs_f64();
        least = least.min(seconds / f64::from(calls));
        calls *= if seconds < 1e-4 { 2 } else { 1 };
    }
    least
}
