//! Random nests and schedules, with fixed seeds. `docs/fuzzing.md` tells how to run more.

use std::path::Path;
use xlang_compiler::analysis::{Condition, Legality};
use xlang_compiler::ir::{LoopForm, Nest, find_loop_mut, loops};
use xlang_compiler::lower::code::{Inst, Op, Program};
use xlang_compiler::request::Fp;
use xlang_compiler::schedule::{Schedule, Scheduled, apply};
use xlang_compiler::target::Isa;
use xlang_fuzz::brute::{self, Checker, Tally};
use xlang_fuzz::compiled::Trial;
use xlang_fuzz::lowered::{self, Sabotage};
use xlang_fuzz::parsers::{self, Garbler};
use xlang_fuzz::subject::InputTally;
use xlang_fuzz::workshop::{Outcome, Profile, Workshop};

#[test]
fn the_guard_and_the_verdicts_agree_with_brute_force() {
    let mut tally = Tally::default();
    for seed in 0..400 {
        brute::run(seed, brute::compilers, &mut tally)
            .unwrap_or_else(|finding| panic!("{finding}"));
    }
    let Tally { inputs, legal, conditional, illegal, confirmed } = tally;
    let InputTally { nests, refused, safe, admitted, panics } = inputs;
    assert!(refused * 8 < nests && panics > 300, "{tally:?}");
    assert!(admitted * 10 > safe * 8, "the guard is timid: {tally:?}");
    assert!(legal > 2 * nests && conditional > 20, "{tally:?}");
    assert!(confirmed * 2 > illegal, "the check is timid: {tally:?}");
}

/// Takes a tree for legal if it would be without its jams and vectors.
fn blind_to_blocks(source: &Nest, legality: &Legality, schedule: &Schedule) -> Option<Scheduled> {
    let mut nest = source.clone();
    schedule.0.iter().try_for_each(|directive| apply(&mut nest, directive, Isa::Avx2)).ok()?;
    let mut plain = nest.clone();
    for each in loops(&nest.body) {
        find_loop_mut(&mut plain.body, each.item.id)?.form = LoopForm::default();
    }
    legality.runs_once(&plain).ok().filter(|()| source.temporaries.is_empty())?;
    Some(Scheduled { schedule: schedule.clone(), nest, condition: legality.check(&plain).ok()? })
}

fn without_run_time_tests(
    source: &Nest,
    legality: &Legality,
    schedule: &Schedule,
) -> Option<Scheduled> {
    Some(Scheduled { condition: Condition::TRUE, ..brute::compilers(source, legality, schedule)? })
}

fn reordering_float_sums(source: &Nest, _: &Legality, schedule: &Schedule) -> Option<Scheduled> {
    brute::compilers(source, &Legality::new(source, Fp::Fast), schedule)
}

#[test]
fn a_broken_checker_is_caught() {
    for checker in [blind_to_blocks, without_run_time_tests, reordering_float_sums] as [Checker; 3]
    {
        let finding =
            (0..400).find_map(|seed| brute::run(seed, checker, &mut Tally::default()).err());
        let finding = finding.expect("a finding");
        assert!(finding.what.contains("the result changes"), "{finding}");
        assert!(finding.schedule.is_some_and(|schedule| !schedule.0.is_empty()));
    }
}

#[test]
fn lowered_code_agrees_with_the_source() {
    let mut tally = lowered::Tally::default();
    for seed in 0..20 {
        lowered::run(seed, |_| {}, &mut tally).unwrap_or_else(|finding| panic!("{finding}"));
    }
    assert!(tally.planned > 40 && tally.random > 100 && tally.runs > 300, "{tally:?}");
}

fn change_all(block: &mut [Inst], change: fn(&mut Inst)) {
    for inst in block {
        match inst {
            Inst::While(_, body) => change_all(body, change),
            Inst::If(_, then, otherwise) => {
                change_all(then, change);
                change_all(otherwise, change);
            }
            Inst::Fork(fork) => change_all(&mut fork.body, change),
            _ => change(inst),
        }
    }
}

fn load_whole_vectors(code: &mut Program) {
    change_all(&mut code.body, |inst| {
        if let Inst::Let(_, Op::Load(memory)) = inst {
            memory.mask = None;
        }
    });
}

fn drop_masked_stores(code: &mut Program) {
    change_all(&mut code.body, |inst| {
        if matches!(inst, Inst::Store(memory, _) if memory.mask.is_some()) {
            *inst = Inst::Nothing;
        }
    });
}

fn share_buffers(code: &mut Program) {
    for inst in &mut code.body {
        if let Inst::Fork(fork) = inst {
            fork.private.clear();
        }
    }
}

#[test]
fn broken_code_is_caught() {
    let faults: [(Sabotage, _); 3] = [
        (load_whole_vectors, "OutOfBounds"),
        (drop_masked_stores, "the result changes"),
        (share_buffers, "Race"),
    ];
    for (sabotage, expected) in faults {
        let finding = (0..200)
            .find_map(|seed| lowered::run(seed, sabotage, &mut lowered::Tally::default()).err());
        let finding = finding.expect("a finding");
        assert!(finding.what.contains(expected), "{finding}");
    }
}

#[test]
fn garbled_text_is_refused_or_understood() {
    let (garbler, mut tally) = (Garbler::default(), parsers::Tally::default());
    for seed in 0..200 {
        garbler.run(seed, &mut tally).unwrap_or_else(|finding| panic!("{finding}"));
    }
    let counts = [tally.locks, tally.schedules, tally.definitions].concat();
    assert!(counts.iter().all(|&count| count >= 10), "{tally:?}");
}

#[test]
fn compiled_variants_agree_with_the_plain_loop() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fuzz");
    for (profile, seeds) in [(Profile::Release, 2..9), (Profile::OverflowChecks, 4..6)] {
        let trials: Vec<_> = seeds.filter_map(Trial::random).collect();
        let outcomes = Workshop::new(&folder, profile).unwrap().run(&trials).unwrap();
        for (trial, outcome) in trials.iter().zip(&outcomes) {
            assert!(
                matches!(outcome, Outcome::Agrees(_)),
                "seed {}: {outcome:?}\n{trial}",
                trial.seed
            );
        }
        let tuned = outcomes.iter().filter(|outcome| **outcome != Outcome::Agrees(0)).count();
        assert!(
            tuned * 3 > trials.len(),
            "only {tuned} of {} programs ran a variant",
            trials.len()
        );
    }
}
