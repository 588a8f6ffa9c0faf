//! The planner and the lowering, against the source in the interpreter.
//!
//! This needs neither rustc nor the processor that a plan is for, and it sees every access that
//! leaves an array or a buffer, by however little.

use crate::finding::{self, Attempt, Finding};
use crate::interpret::{self, lookup};
use crate::program::Numbers;
use crate::schedules;
use crate::subject::{Input, InputTally, Sizes, Subject};
use xlang_compiler::analysis::{Legality, assign_storage, specialize};
use xlang_compiler::ir::{Nest, fuse_multiply_adds};
use xlang_compiler::lower::{code::Program, lower};
use xlang_compiler::plan::{Planner, add_pool_size};
use xlang_compiler::request::{Fp, Request};
use xlang_compiler::schedule::{Scheduled, Scheduler};
use xlang_compiler::target::Isa;

const ISAS: [Isa; 8] =
    [Isa::Avx512, Isa::Avx512, Isa::Avx512, Isa::Avx2, Isa::Avx2, Isa::Avx2, Isa::Sse2, Isa::Neon];
const PLANS: usize = 4;
const SCHEDULES: usize = 8;

/// Changes lowered code before it runs, to show that a fault would be caught.
pub type Sabotage = fn(&mut Program);

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub inputs: InputTally,
    /// Trees that were lowered, of the planner's making and at random.
    pub planned: usize,
    pub random: usize,
    /// How often their code ran.
    pub runs: usize,
}

/// Tests the program of one seed, for all sizes and for two shapes.
///
/// # Errors
/// What is wrong, minimised.
pub fn run(seed: u64, sabotage: Sabotage, tally: &mut Tally) -> Result<(), Box<Finding>> {
    finding::search(seed, |nest, attempt| {
        let (numbers, rng) = (attempt.program.numbers, &mut attempt.rng);
        let subject = Subject::new(nest, Sizes::Large, numbers, rng, &mut tally.inputs)?;
        let Some(Subject { prepared, inputs, .. }) = subject else { return Ok(()) };
        let (fp, source) = match numbers {
            Numbers::Any => (Fp::Exact, prepared.nest),
            Numbers::Whole => (Fp::Fast, fuse_multiply_adds(prepared.nest)),
        };
        let shapes = inputs.chunks(1).take(2);
        let special = shapes.map(|one| (specialize(&source, &one[0].shape(&source)), one));
        let mut general = source.clone();
        if seed.is_multiple_of(5) {
            add_pool_size(&mut general);
        }
        let general = (!inputs.is_empty()).then_some((general, &inputs[..]));
        for (round, (source, inputs)) in general.into_iter().chain(special).enumerate() {
            let isa = ISAS[(seed as usize + 3 * round) % ISAS.len()];
            Bench { source: &source, inputs, isa, fp, sabotage }.try_all(attempt, tally)?;
        }
        Ok(())
    })
}

/// Whether one schedule, which must be legal, gives code that agrees with the source.
///
/// # Errors
/// If it does not.
pub fn check(subject: &Subject, scheduled: Scheduled, isa: Isa) -> Result<usize, String> {
    let (source, inputs) = (&subject.prepared.nest, &subject.inputs[..]);
    Bench { source, inputs, isa, fp: Fp::Exact, sabotage: |_| {} }.run(scheduled)
}

struct Bench<'a> {
    source: &'a Nest,
    inputs: &'a [Input],
    isa: Isa,
    fp: Fp,
    sabotage: Sabotage,
}

impl Bench<'_> {
    fn try_all(&self, attempt: &mut Attempt, tally: &mut Tally) -> Result<(), String> {
        let Bench { source, isa, fp, .. } = *self;
        let legality = &Legality::new(source, fp);
        let scheduler = &Scheduler::new(source, legality, isa);
        if let Some(only) = attempt.only {
            attempt.current = Some(only.clone());
            return scheduler.run(only).map_or(Ok(()), |tree| self.run(tree).map(drop));
        }
        attempt.current = None;
        let request = &Request { fp, threads: source.pool_size().is_some(), ..Request::default() };
        let planner = Planner { legality, scheduler, isa, request };
        for start in request.space.expand(scheduler) {
            for plan in planner.complete_with_threads(&start, PLANS) {
                attempt.current = Some(plan.scheduled.schedule.clone());
                tally.runs += self.run(plan.scheduled)?;
                tally.planned += 1;
            }
        }
        for _ in 0..SCHEDULES {
            let schedule = schedules::random(source, isa, &mut attempt.rng);
            if let Some(scheduled) = scheduler.run(attempt.current.insert(schedule)) {
                tally.runs += self.run(scheduled)?;
                tally.random += 1;
            }
        }
        Ok(())
    }

    /// How many inputs it ran on.
    fn run(&self, Scheduled { nest, condition, .. }: Scheduled) -> Result<usize, String> {
        let Ok((nest, mut code)) = lower(assign_storage(nest), self.isa, self.fp) else {
            return Ok(0);
        };
        (self.sabotage)(&mut code);
        let within = self.inputs.iter().filter(|input| condition.holds(&lookup(&input.parameters)));
        for input in within.clone() {
            let run =
                |memory: &mut _| interpret::lowered::run(&nest, &code, &input.parameters, memory);
            let name = self.isa.machine().name;
            input.agrees_with(&nest, run).map_err(|what| format!("for {name}, {what}"))?;
        }
        Ok(within.count())
    }
}
