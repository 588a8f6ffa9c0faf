//! The guard and the legality check, against brute force in the interpreter.

use crate::interpret::{self, Fault, Locals, Memory, lookup};
use crate::program::Program;
use crate::{schedules, source_of};
use fastrand::Rng;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use xlang_compiler::analysis::{Legality, Prepared, assign_storage, prepare, specialize};
use xlang_compiler::frontend::read_nests;
use xlang_compiler::ir::{Nest, ParamSource, Poly, Sign, statements};
use xlang_compiler::request::{Fp, Shape};
use xlang_compiler::schedule::{Schedule, Scheduled, Scheduler};
use xlang_compiler::target::Isa;

const ISA: Isa = Isa::Avx2;
const INPUTS: usize = 8;
const SCHEDULES: usize = 6;

/// Decides whether a schedule is legal for a prepared nest.
pub type Checker = fn(&Nest, &Legality, &Schedule) -> Option<Scheduled>;

/// The compiler's own checker.
pub fn compilers(source: &Nest, legality: &Legality, schedule: &Schedule) -> Option<Scheduled> {
    Scheduler::new(source, legality, ISA).run(schedule)
}

/// What has been tested, to show that the tests have teeth and that analysis is not merely timid.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub nests: usize,
    /// Nests that the front end or `prepare` refused.
    pub refused: usize,
    /// Inputs on which the source does some work and does not panic, and those that pass the guard.
    pub safe_inputs: usize,
    pub admitted: usize,
    /// Inputs on which the source panics.
    pub panics: usize,
    pub legal: usize,
    /// Legal schedules that need a test at run time.
    pub conditional: usize,
    /// Illegal schedules that could be run all the same, and those that then gave another result.
    pub illegal: usize,
    pub confirmed: usize,
}

/// A program on which analysis is wrong.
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

/// Tests the program of one seed under several schedules.
///
/// # Errors
/// What is wrong, minimised.
pub fn run(seed: u64, checker: Checker, tally: &mut Tally) -> Result<(), Box<Finding>> {
    let program = Program::random(&mut Rng::with_seed(seed));
    let Err(mut finding) = test(seed, program, None, checker, tally) else { return Ok(()) };
    loop {
        let Finding { program, schedule, .. } = &*finding;
        let directives = schedule.as_ref().map_or(&[][..], |schedule| &schedule.0);
        let shorter = (0..directives.len())
            .map(|at| Schedule([&directives[..at], &directives[at + 1..]].concat()));
        let simpler =
            program.simpler().into_iter().map(|program| (program, Schedule(directives.to_vec())));
        let mut candidates = shorter.map(|schedule| (program.clone(), schedule)).chain(simpler);
        let still = |(program, schedule)| {
            test(seed, program, Some(schedule), checker, &mut Tally::default()).err()
        };
        match candidates.find_map(still) {
            Some(smaller) => finding = smaller,
            None => return Err(finding),
        }
    }
}

fn test(
    seed: u64,
    program: Program,
    only: Option<Schedule>,
    checker: Checker,
    tally: &mut Tally,
) -> Result<(), Box<Finding>> {
    let mut schedule = None;
    let attempt = AssertUnwindSafe(|| {
        let nests = read_nests(&source_of(program.function("f"))).unwrap_or_default();
        tally.refused += usize::from(nests.is_empty());
        for source in nests {
            let mut rng = Rng::with_seed(seed);
            let Some(subject) = Subject::new(source, &mut rng, tally)? else { continue };
            for _ in 0..if only.is_some() { 1 } else { SCHEDULES } {
                let random = || schedules::random(&subject.prepared.nest, ISA, &mut rng);
                subject.judge(
                    schedule.insert(only.clone().unwrap_or_else(random)),
                    checker,
                    tally,
                )?;
            }
            schedule = None;
        }
        Ok(())
    });
    let outcome =
        panic::catch_unwind(attempt).unwrap_or_else(|_| Err("the compiler panics".to_owned()));
    outcome.map_err(|what| Box::new(Finding { seed, program, schedule, what }))
}

/// Values for the parameters, and the memory as the source leaves it.
struct Input {
    parameters: Vec<i64>,
    seed: u64,
    result: Memory,
}

/// A nest, and inputs that pass its guard.
pub struct Subject {
    pub prepared: Prepared,
    legality: Legality,
    inputs: Vec<Input>,
}

impl Subject {
    /// Tests the guard on random inputs. `None` if the nest is refused.
    ///
    /// # Errors
    /// If the guard admits an input that it should not.
    pub fn new(source: Nest, rng: &mut Rng, tally: &mut Tally) -> Result<Option<Subject>, String> {
        tally.nests += 1;
        let Ok(prepared) = prepare(source.clone()) else {
            tally.refused += 1;
            return Ok(None);
        };
        let legality = Legality::new(&prepared.nest, Fp::Exact);
        let mut subject = Subject { prepared, legality, inputs: Vec::new() };
        for round in 0..INPUTS {
            let seed = rng.u64(..);
            let given = random_parameters(&source, seed, if round < 3 { 4 } else { 0 }, rng);
            let mut result = Memory::new(seed);
            let outcome = match interpret::parameters(&source, &given) {
                Some(parameters) => {
                    interpret::run(&source, Locals::Declared, &parameters, &mut result)
                }
                None => Err(Fault::Requirement("a derived parameter".into())),
            };
            let admitted = subject.admit(&given, seed)?;
            let is_work = outcome.is_ok() && !result.written.is_empty();
            tally.safe_inputs += usize::from(is_work);
            tally.admitted += usize::from(is_work && admitted.is_some());
            tally.panics += usize::from(outcome.is_err());
            match (outcome, admitted) {
                (Ok(()), Some(parameters)) => {
                    subject.inputs.push(Input { parameters, seed, result })
                }
                (Err(Fault::TooLong), _) | (_, None) => {}
                (Err(fault), Some(parameters)) => {
                    return Err(format!(
                        "the guard admits {}, where {fault:?}",
                        show(&source, &parameters)
                    ));
                }
            }
        }
        let plain = assign_storage(subject.prepared.nest.clone());
        subject.inputs.iter().try_for_each(|input| input.agrees(&plain))?;
        Ok(Some(subject))
    }

    /// How many inputs have passed the guard.
    pub fn admitted(&self) -> usize {
        self.inputs.len()
    }

    /// All the parameters, if the guard and the inspector pass.
    fn admit(&self, given: &[i64], seed: u64) -> Result<Option<Vec<i64>>, String> {
        let Prepared { nest, guard, inspector } = &self.prepared;
        let Some(parameters) = interpret::parameters(nest, given) else { return Ok(None) };
        let passes = guard.holds(&lookup(&parameters));
        let shape = shape_of(nest, &parameters, seed);
        if guard.specialize(nest, &shape).holds(&lookup(&parameters)) != passes {
            return Err(format!("specialising changes the guard at {}", show(nest, &parameters)));
        }
        let Some(inspector) = inspector.as_ref().filter(|_| passes) else {
            return Ok(passes.then_some(parameters));
        };
        let (inspector, mut memory) = (assign_storage(inspector.clone()), Memory::new(seed));
        match interpret::run(&inspector, Locals::Registers, &parameters, &mut memory) {
            _ if !memory.written.is_empty() => Err("the inspector writes".to_owned()),
            Ok(()) => Ok(Some(parameters)),
            Err(Fault::Requirement(_) | Fault::TooLong) => Ok(None),
            Err(fault) => {
                Err(format!("in the inspector, {fault:?} at {}", show(nest, &parameters)))
            }
        }
    }

    /// Holds the checker's verdict on a schedule against what the schedule does, for all sizes and
    /// for one shape.
    ///
    /// # Errors
    /// If a schedule that it calls legal changes a result.
    pub fn judge(
        &self,
        schedule: &Schedule,
        checker: Checker,
        tally: &mut Tally,
    ) -> Result<(), String> {
        let source = &self.prepared.nest;
        let agrees = |Scheduled { nest, condition, .. }: Scheduled, inputs: &[Input]| {
            let nest = assign_storage(nest);
            let mut within =
                inputs.iter().filter(|input| condition.holds(&lookup(&input.parameters)));
            within.try_for_each(|input| input.agrees(&nest))
        };
        if let Some(scheduled) = checker(source, &self.legality, schedule) {
            tally.legal += 1;
            tally.conditional += usize::from(!scheduled.condition.is_true());
            agrees(scheduled, &self.inputs)?;
        } else if let Some(tree) = schedules::tree(source, schedule, ISA)
            && source.locals.is_empty()
            && !self.inputs.is_empty()
        {
            tally.illegal += 1;
            tally.confirmed +=
                usize::from(self.inputs.iter().any(|input| input.agrees(&tree).is_err()));
        }
        let Some(input) = self.inputs.first() else { return Ok(()) };
        let special = specialize(source, &shape_of(source, &input.parameters, input.seed));
        match checker(&special, &Legality::new(&special, Fp::Exact), schedule) {
            Some(scheduled) => {
                agrees(scheduled, &self.inputs[..1]).map_err(|what| format!("specialised, {what}"))
            }
            None => Ok(()),
        }
    }
}

impl Input {
    fn agrees(&self, nest: &Nest) -> Result<(), String> {
        let mut memory = Memory::new(self.seed);
        let what = match interpret::run(nest, Locals::Registers, &self.parameters, &mut memory) {
            Ok(()) if memory.written == self.result.written => return Ok(()),
            Err(Fault::TooLong) => return Ok(()),
            Ok(()) => "the result changes".to_owned(),
            Err(fault) => format!("{fault:?}"),
        };
        Err(format!("{what} at {} in\n{nest}", show(nest, &self.parameters)))
    }
}

/// Small sizes of at least `least`, and lengths that just fit or just fail to.
fn random_parameters(source: &Nest, seed: u64, least: i64, rng: &mut Rng) -> Vec<i64> {
    let deepest = statements(&source.body).iter().map(|stmt| stmt.loops.len()).max().unwrap_or(0);
    let (most, square) = ([40, 24, 10, 7, 5][deepest.min(4)], rng.bool());
    let common = rng.i64(least..=most);
    let length_of = |id| {
        let is = |len: &Poly| *len == Poly::from(id);
        source.arrays.iter().find(|(_, array)| is(&array.len)).map(|(array, _)| array)
    };
    let mut given: Vec<i64> = (source.params.iter())
        .map(|(id, info)| match info.name.as_str() {
            _ if length_of(id).is_some() => 1 << 14,
            "ld" if rng.u8(..6) > 0 => most + rng.i64(0..4),
            "d" => rng.i64(0..=if square { 2 } else { 9 }),
            _ if square => common,
            _ if info.sign == Sign::Any && least == 0 => rng.i64(-most..=most),
            _ => rng.i64(least..=most),
        })
        .collect();
    let mut memory = Memory::new(seed);
    if let Some(parameters) = interpret::parameters(source, &given) {
        // Where it faults even so, the lengths only matter up to that point.
        let _ = interpret::run(source, Locals::Declared, &parameters, &mut memory);
    }
    for id in source.params.ids() {
        if let Some(&(_, needed)) = length_of(id).and_then(|array| memory.extents.get(&array)) {
            given[id.0 as usize] = needed as i64 - i64::from(least == 0 && rng.u8(..8) == 0);
        }
    }
    given
}

/// Most of the given parameters, at their values.
fn shape_of(nest: &Nest, parameters: &[i64], seed: u64) -> Shape {
    let mut rng = Rng::with_seed(seed);
    let given = nest.params.iter().filter(|(_, info)| info.source == ParamSource::Given);
    given.filter(|_| rng.u8(..4) > 0).map(|(id, _)| (id, parameters[id.0 as usize])).collect()
}

fn show(nest: &Nest, parameters: &[i64]) -> String {
    let values = nest
        .params
        .iter()
        .zip(parameters)
        .map(|((_, info), value)| format!("{}={value}", info.name));
    values.collect::<Vec<_>>().join(" ")
}
