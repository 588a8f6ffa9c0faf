//! Solves once, and prints the error, the time and a hash of every bit of the solution.

use std::hash::{DefaultHasher, Hasher};
use std::process::ExitCode;
use std::time::Instant;

const USAGE: &str = "\
Usage: poisson [ORDER [COUNT]]

  ORDER  Of the polynomials, from 1 to 32 (default 9)
  COUNT  Of elements along each edge of the cube (default 4); ORDER * COUNT is at most 256";

fn main() -> ExitCode {
    let numbers: Result<Vec<usize>, _> = std::env::args().skip(1).map(|it| it.parse()).collect();
    let (order, count) = match numbers.as_deref() {
        Ok([]) => (9, 4),
        Ok(&[order @ 1..=32]) => (order, 4),
        Ok(&[order @ 1..=32, count @ 1..=256]) if count <= 256 / order => (order, count),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::FAILURE;
        }
    };

    let start = Instant::now();
    let poisson::Solution { values, steps, error } = poisson::solve(count, order);
    let seconds = start.elapsed().as_secs_f64();

    let mut hasher = DefaultHasher::new();
    values.iter().for_each(|value| hasher.write_u64(value.to_bits()));
    let (points, bits) = (values.len(), hasher.finish());
    println!("{points} points, {steps} steps, error {error:.1e}, bits {bits:016x}, {seconds:.3} s");
    ExitCode::SUCCESS
}
