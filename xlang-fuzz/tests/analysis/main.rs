//! Analysis on chosen nests, each also run in the interpreter, and on random ones.

mod generator;
mod guard;
mod legality;
mod lowering;
mod storage;

use fastrand::Rng;
use xlang_compiler::analysis::{Condition, Legality, Prepared, Violation, assign_storage, prepare};
use xlang_compiler::frontend::read_nests;
use xlang_compiler::ir::Nest;
use xlang_compiler::request::Fp;
use xlang_compiler::schedule::{Schedule, apply};
use xlang_compiler::target::Isa;
use xlang_fuzz::brute::{self, Tally};
use xlang_fuzz::program::Numbers;
use xlang_fuzz::subject::{Sizes, Subject};

/// The nest of a function whose `usize` parameters, slices of `f64` and scalar `r` need no declaring.
fn read(body: &str) -> Nest {
    let source = format!(
        "fn f(m: usize, n: usize, k: usize, d: usize, ld: usize, step: isize, at: &[u32], \
         x: &[f64], y: &[f64], a: &mut [f64], b: &mut [f64], t: &mut [f64], c: &mut [i32], \
         mut r: f64) -> f64 {{ {body} r }}"
    );
    let mut nests = read_nests(&source).unwrap_or_else(|error| panic!("{error} in {body}"));
    assert_eq!(nests.len(), 1, "{body}");
    nests.remove(0)
}

fn prepared(body: &str) -> Prepared {
    prepare(read(body)).unwrap_or_else(|error| panic!("{error} in {body}"))
}

fn verdict(source: &Nest, fp: Fp, schedule: &str) -> Result<(Nest, Condition), Violation> {
    let mut tree = source.clone();
    for directive in &schedule.parse::<Schedule>().unwrap().0 {
        apply(&mut tree, directive, Isa::Avx2)
            .unwrap_or_else(|error| panic!("{schedule}: {error}"));
    }
    Legality::new(source, fp).legalize(tree)
}

/// The tree as it would be lowered, and its run-time test in words. The interpreter must agree that
/// the schedule is legal, on inputs that pass the guard.
#[track_caller]
fn legal(body: &str, schedule: &str) -> (Nest, String) {
    let source = prepared(body).nest;
    let (tree, condition) = verdict(&source, Fp::Exact, schedule)
        .unwrap_or_else(|violation| panic!("{schedule} on {body}: {}", violation.message(&source)));
    let (mut rng, mut tally) = (Rng::with_seed(0), Tally::default());
    for _ in 0..2 {
        let subject =
            Subject::new(read(body), Sizes::Small, Numbers::Any, &mut rng, &mut tally.inputs);
        let subject = subject.unwrap().unwrap();
        let judged = subject.judge(&schedule.parse().unwrap(), brute::compilers, &mut tally);
        judged.unwrap_or_else(|fault| panic!("{schedule} on {body}: {fault}"));
    }
    assert!(tally.inputs.admitted > 0 && tally.legal > 0, "{schedule} on {body} never ran");
    (assign_storage(tree), condition.show(&source))
}

/// Why the schedule is illegal.
#[track_caller]
fn illegal(body: &str, schedule: &str) -> String {
    let source = prepared(body).nest;
    match verdict(&source, Fp::Exact, schedule) {
        Ok((tree, _)) => panic!("{schedule} passes on {body}, and gives\n{tree}"),
        Err(violation) => violation.message(&source),
    }
}
