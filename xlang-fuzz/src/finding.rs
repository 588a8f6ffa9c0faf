//! Puts each nest of a seed's program to a test, and minimises a failure.

use crate::program::Program;
use crate::source_of;
use fastrand::Rng;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use xlang_compiler::frontend::read_nests;
use xlang_compiler::ir::Nest;
use xlang_compiler::schedule::Schedule;

/// A program on which the compiler is wrong.
#[derive(Debug)]
pub struct Finding {
    pub seed: u64,
    pub program: Program,
    pub schedule: Option<Schedule>,
    pub what: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "seed {}: {}", self.seed, self.what)?;
        if let Some(schedule) = &self.schedule {
            writeln!(out, "#[xlang::schedule({schedule})]")?;
        }
        out.write_str(&source_of(self.program.function("f")))
    }
}

/// One nest under test.
pub(crate) struct Attempt<'a> {
    pub program: &'a Program,
    pub rng: Rng,
    /// While a failure is minimised, the one schedule to try.
    pub only: Option<&'a Schedule>,
    /// The schedule to blame for an error or a panic.
    pub current: Option<Schedule>,
}

/// # Errors
/// What `test` finds wrong, minimised.
pub(crate) fn search(
    seed: u64,
    mut test: impl FnMut(Nest, &mut Attempt) -> Result<(), String>,
) -> Result<(), Box<Finding>> {
    let mut attempt = |program: Program, only: Option<Schedule>| {
        let (rng, only) = (Rng::with_seed(seed), only.as_ref());
        let mut attempt = Attempt { program: &program, rng, only, current: None };
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            let nests = read_nests(&source_of(program.function("f"))).unwrap_or_default();
            nests.into_iter().try_for_each(|nest| {
                (attempt.rng, attempt.current) = (Rng::with_seed(seed), None);
                test(nest, &mut attempt)
            })
        }));
        let what = outcome.unwrap_or_else(|_| Err("the compiler panics".to_owned())).err()?;
        Some(Box::new(Finding { seed, schedule: attempt.current, program, what }))
    };
    let Some(mut finding) = attempt(Program::random(&mut Rng::with_seed(seed)), None) else {
        return Ok(());
    };
    loop {
        let Finding { program, schedule, .. } = &*finding;
        let directives = schedule.as_ref().map_or(&[][..], |schedule| &schedule.0);
        let shorter = (0..directives.len())
            .map(|at| Some(Schedule([&directives[..at], &directives[at + 1..]].concat())));
        let simpler = program.simpler().into_iter().map(|program| (program, schedule.clone()));
        let mut candidates = shorter.map(|schedule| (program.clone(), schedule)).chain(simpler);
        match candidates.find_map(|(program, schedule)| attempt(program, schedule)) {
            Some(smaller) => finding = smaller,
            None => return Err(finding),
        }
    }
}
