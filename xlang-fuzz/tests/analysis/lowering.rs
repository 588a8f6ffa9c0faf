//! Schedules whose lowered code is easy to get wrong, run in the interpreter.

use crate::read;
use fastrand::Rng;
use xlang_compiler::target::Isa;
use xlang_fuzz::program::Numbers;
use xlang_fuzz::subject::{InputTally, Sizes, Subject};
use xlang_fuzz::{brute, lowered};

#[track_caller]
fn agrees(body: &str, schedule: &str) {
    let (mut rng, mut tally) = (Rng::with_seed(0), InputTally::default());
    let mut runs = 0;
    for _ in 0..2 {
        let subject = Subject::new(read(body), Sizes::Large, Numbers::Any, &mut rng, &mut tally);
        let subject = subject.unwrap().unwrap();
        let scheduled =
            brute::compilers(&subject.prepared.nest, &subject.legality, &schedule.parse().unwrap());
        runs += lowered::check(&subject, scheduled.expect("a legal schedule"), Isa::Avx2)
            .unwrap_or_else(|fault| panic!("{schedule} on {body}: {fault}"));
    }
    assert!(runs > 0, "{schedule} on {body} never ran");
}

#[test]
fn a_packed_diagonal_keeps_its_elements_apart() {
    agrees("for i in 0..n { for j in 0..m { if i == j { a[i] = x[i * m + j]; } } }", "pack(x, i)");
}
