//! A nest with inputs that pass its guard. Making them tests the guard and the inspector.

use crate::interpret::{self, Fault, Locals, Memory, lookup};
use crate::program::Numbers;
use fastrand::Rng;
use xlang_compiler::analysis::{Legality, Prepared, assign_storage, prepare};
use xlang_compiler::ir::{Nest, ParamSource, Poly, Sign, statements};
use xlang_compiler::lower::lower;
use xlang_compiler::request::{Fp, Shape};
use xlang_compiler::target::Isa;

const INPUTS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sizes {
    /// Enough to show a dependence.
    Small,
    /// Enough for some loop to fill its vectors and tiles.
    Large,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct InputTally {
    pub nests: usize,
    /// Nests that `prepare` refused.
    pub refused: usize,
    /// Inputs on which the source does some work and does not panic, and those that pass the guard.
    pub safe: usize,
    pub admitted: usize,
    /// Inputs on which the source panics.
    pub panics: usize,
}

/// Values for the parameters, and the memory as the source leaves it.
pub struct Input {
    pub parameters: Vec<i64>,
    pub result: Memory,
}

pub struct Subject {
    pub prepared: Prepared,
    pub legality: Legality,
    pub inputs: Vec<Input>,
}

impl Subject {
    /// Tests the guard on random inputs. `None` if the nest is refused.
    ///
    /// # Errors
    /// If the guard admits an input that it should not.
    pub fn new(
        source: Nest,
        sizes: Sizes,
        numbers: Numbers,
        rng: &mut Rng,
        tally: &mut InputTally,
    ) -> Result<Option<Subject>, String> {
        tally.nests += 1;
        let Ok(prepared) = prepare(source.clone()) else {
            tally.refused += 1;
            return Ok(None);
        };
        let legality = Legality::new(&prepared.nest, Fp::Exact);
        let mut subject = Subject { prepared, legality, inputs: Vec::new() };
        for round in 0..INPUTS {
            let mut result = Memory::new(rng.u64(..), numbers);
            let least = if round < 3 { 4 } else { 0 };
            let sizes = if round < 5 { sizes } else { Sizes::Small };
            let given = random_parameters(&source, &result, sizes, least, rng);
            let outcome = match interpret::parameters(&source, &given) {
                Some(parameters) => {
                    interpret::run(&source, Locals::Declared, &parameters, &mut result)
                }
                None => Err(Fault::Requirement("a derived parameter".into())),
            };
            let admitted = subject.admit(&given, &result)?;
            let is_work = outcome.is_ok() && !result.written.is_empty();
            tally.safe += usize::from(is_work);
            tally.admitted += usize::from(is_work && admitted.is_some());
            tally.panics += usize::from(outcome.is_err());
            match (outcome, admitted) {
                (Ok(()), Some(parameters)) => subject.inputs.push(Input { parameters, result }),
                (Err(Fault::TooLong), _) | (_, None) => {}
                (Err(fault), Some(parameters)) => {
                    let at = show(&source, &parameters);
                    return Err(format!("the guard admits {at}, where {fault:?}"));
                }
            }
        }
        if sizes == Sizes::Small {
            let plain = assign_storage(subject.prepared.nest.clone());
            subject.inputs.iter().try_for_each(|input| input.agrees(&plain))?;
        }
        Ok(Some(subject))
    }

    /// All the parameters, if the guard and the inspector pass.
    fn admit(&self, given: &[i64], start: &Memory) -> Result<Option<Vec<i64>>, String> {
        let Prepared { nest, guard, inspector } = &self.prepared;
        let Some(parameters) = interpret::parameters(nest, given) else { return Ok(None) };
        let passes = guard.holds(&lookup(&parameters));
        let shape = shape_of(nest, &parameters, start.seed);
        if guard.specialize(nest, &shape).holds(&lookup(&parameters)) != passes {
            return Err(format!("specialising changes the guard at {}", show(nest, &parameters)));
        }
        let Some(inspector) = inspector.as_ref().filter(|_| passes) else {
            return Ok(passes.then_some(parameters));
        };
        let (inspector, mut memory) = (assign_storage(inspector.clone()), start.fresh());
        let mut outcomes =
            vec![interpret::run(&inspector, Locals::Registers, &parameters, &mut memory)];
        if let Ok((buffered, code)) = lower(inspector, Isa::Scalar, Fp::Exact) {
            outcomes.push(interpret::lowered::run(&buffered, &code, &parameters, &mut memory));
        }
        match &outcomes[..] {
            _ if !memory.written.is_empty() => Err("the inspector writes".to_owned()),
            [Ok(())] | [Ok(()), Ok(())] => Ok(Some(parameters)),
            [Err(Fault::TooLong), ..]
            | [Err(Fault::Requirement(_))]
            | [Err(Fault::Requirement(_)), Err(Fault::Requirement(_))] => Ok(None),
            _ => Err(format!("the inspector gives {outcomes:?} at {}", show(nest, &parameters))),
        }
    }
}

impl Input {
    /// Most of the given parameters, at their values.
    pub fn shape(&self, nest: &Nest) -> Shape {
        shape_of(nest, &self.parameters, self.result.seed)
    }

    /// Whether a tree, whose storage is assigned, gives the source's result.
    ///
    /// # Errors
    /// If it does not.
    pub fn agrees(&self, nest: &Nest) -> Result<(), String> {
        self.agrees_with(nest, |memory| {
            match interpret::run(nest, Locals::Registers, &self.parameters, memory) {
                Err(Fault::TooLong) => *memory = self.result.clone(),
                outcome => return outcome,
            }
            Ok(())
        })
    }

    /// The like for any way to run the nest.
    ///
    /// # Errors
    /// If it faults, or gives another result.
    pub fn agrees_with(
        &self,
        nest: &Nest,
        run: impl FnOnce(&mut Memory) -> Result<(), Fault>,
    ) -> Result<(), String> {
        let mut memory = self.result.fresh();
        if !memory.is_distinct(nest, &self.parameters) {
            return Ok(());
        }
        let what = match run(&mut memory).map(|()| memory.difference(&self.result, nest)) {
            Ok(None) => return Ok(()),
            Ok(Some(cell)) => {
                format!("the result changes in {}[{}]", nest.arrays[cell.array].name, cell.index)
            }
            Err(fault) => format!("{fault:?}"),
        };
        Err(format!("{what} at {} in\n{nest}", show(nest, &self.parameters)))
    }
}

/// Sizes of at least `least`, and lengths that just fit or just fail to.
fn random_parameters(
    source: &Nest,
    start: &Memory,
    sizes: Sizes,
    least: i64,
    rng: &mut Rng,
) -> Vec<i64> {
    let deepest = statements(&source.body).iter().map(|stmt| stmt.loops.len()).max().unwrap_or(0);
    let square = rng.bool();
    let most = match sizes {
        Sizes::Large if square => [40, 300, 45, 13, 7][deepest.min(4)],
        _ => [40, 24, 10, 7, 5][deepest.min(4)],
    };
    let long = (sizes == Sizes::Large && !square).then(|| {
        let most = rng.choice([24, 40, 80, 150, 300]).unwrap_or(most);
        (["n", "m", "k"][rng.usize(..3)], rng.i64(most / 2..most))
    });
    let common = rng.i64(least..=most);
    let length_of = |id| {
        let is = |len: &Poly| *len == Poly::from(id);
        source.arrays.iter().find_map(|(array, info)| match &info.rows {
            Some(rows) if is(rows) => Some((array, true)),
            _ => is(&info.len).then_some((array, false)),
        })
    };
    let mut given: Vec<i64> = (source.params.iter())
        .map(|(id, info)| match (info.name.as_str(), long) {
            _ if length_of(id).is_some() => 1 << 20,
            (name, Some((chosen, size))) if name == chosen => size,
            ("ld", _) if rng.u8(..6) > 0 => long.map_or(most, |(_, size)| size) + rng.i64(0..4),
            ("d", _) => rng.i64(0..=if square { 2 } else { 9 }),
            _ if square => common,
            _ if info.sign == Sign::Any && least == 0 => rng.i64(-most..=most),
            _ => rng.i64(least..=most),
        })
        .collect();
    let mut memory = start.fresh();
    if let Some(parameters) = interpret::parameters(source, &given) {
        // Where it faults even so, the lengths only matter up to that point.
        let _ = interpret::run(source, Locals::Declared, &parameters, &mut memory);
    }
    for id in source.params.ids() {
        if let Some((array, counts_rows)) = length_of(id)
            && let Some(&(rows, len)) = memory.extents.get(&array)
        {
            let needed = if counts_rows { rows } else { len };
            given[id.0 as usize] = needed as i64 - i64::from(least == 0 && rng.u8(..8) == 0);
        }
    }
    given
}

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
