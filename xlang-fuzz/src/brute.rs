//! The legality check, against brute force in the interpreter.

use crate::finding::{self, Finding};
use crate::interpret::{lookup, parameters};
use crate::program::Numbers;
use crate::schedules;
use crate::subject::{Input, InputTally, Sizes, Subject};
use fastrand::Rng;
use xlang_compiler::analysis::{Condition, Legality, assign_storage, specialize};
use xlang_compiler::ir::{Located, Nest, Node, loops};
use xlang_compiler::request::Fp;
use xlang_compiler::schedule::{Directive, Schedule, Scheduled, Scheduler};
use xlang_compiler::target::Isa;

const ISA: Isa = Isa::Avx2;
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
    pub inputs: InputTally,
    pub legal: usize,
    /// Legal schedules that need a test at run time.
    pub conditional: usize,
    /// Illegal schedules that could be run all the same, and those that then gave another result.
    pub illegal: usize,
    pub confirmed: usize,
}

/// Tests the program of one seed under several schedules.
///
/// # Errors
/// What is wrong, minimised.
pub fn run(seed: u64, checker: Checker, tally: &mut Tally) -> Result<(), Box<Finding>> {
    finding::search(seed, |nest, attempt| {
        let rng = &mut attempt.rng;
        let subject = Subject::new(nest, Sizes::Small, Numbers::Any, rng, &mut tally.inputs)?;
        let Some(subject) = subject else { return Ok(()) };
        for _ in 0..if attempt.only.is_some() { 1 } else { SCHEDULES } {
            let random = || schedules::random(&subject.prepared.nest, ISA, rng);
            let schedule = attempt.current.insert(attempt.only.cloned().unwrap_or_else(random));
            subject.judge(schedule, checker, tally)?;
        }
        Ok(())
    })
}

impl Subject {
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
            self.is_useful(&scheduled)?;
            agrees(scheduled, &self.inputs)?;
        } else if let Some(tree) = schedules::tree(source, schedule, ISA)
            && keeps_order(schedule, source)
            && let Err(violation) = self.legality.legalize(tree)
        {
            return Err(format!("it keeps the order, and yet {}", violation.message(source)));
        } else if let Some(tree) = schedules::tree(source, schedule, ISA)
            && source.locals.is_empty()
            && !self.inputs.is_empty()
        {
            tally.illegal += 1;
            tally.confirmed +=
                usize::from(self.inputs.iter().any(|input| input.agrees(&tree).is_err()));
        }
        let Some(input) = self.inputs.first() else { return Ok(()) };
        let special = specialize(source, &input.shape(source));
        match checker(&special, &Legality::new(&special, Fp::Exact), schedule) {
            Some(scheduled) => {
                agrees(scheduled, &self.inputs[..1]).map_err(|what| format!("specialised, {what}"))
            }
            None => Ok(()),
        }
    }

    /// A test at run time must be needed, and must not hold every loop to one iteration.
    fn is_useful(&self, Scheduled { schedule, nest, .. }: &Scheduled) -> Result<(), String> {
        let source = &self.prepared.nest;
        let condition = self.legality.check(nest).unwrap_or(Condition::TRUE);
        let mut rng = Rng::with_seed(0);
        let mut sizes = |name: &str| match name {
            "d" => [0, 1, 2, 3, 9, 70, 400][rng.usize(..7)],
            "ld" if rng.u8(..8) == 0 => 0,
            _ => [2, 5, 6, 8, 12, 70, 140, 400, 200_000][rng.usize(..9)],
        };
        let mut passes = |_| {
            let given: Vec<_> = source.params.iter().map(|(_, info)| sizes(&info.name)).collect();
            parameters(source, &given).is_some_and(|all| condition.holds(&lookup(&all)))
        };
        match condition.show(source) {
            _ if condition.is_true() => Ok(()),
            test if keeps_order(schedule, source) => {
                Err(format!("it keeps the order, yet needs {test}"))
            }
            test if !(0..3000).any(&mut passes) => Err(format!("only short loops pass {test}")),
            _ => Ok(()),
        }
    }
}

fn keeps_order(schedule: &Schedule, source: &Nest) -> bool {
    use Directive::*;
    let is_perfect = loops(&source.body).iter().all(|Located { item, .. }| {
        item.body.len() == 1 || item.body.iter().all(|node| matches!(node, Node::Stmt(_)))
    });
    schedule.0.iter().all(|directive| match directive {
        Unroll(..) | Stripmine(..) | Peel(..) | Prefetch { .. } => true,
        // Elsewhere it distributes the outer loop.
        Coalesce(..) => is_perfect && !schedule.0.iter().any(|other| matches!(other, Peel(..))),
        _ => false,
    })
}
