//! All that `explain` tells of a function, as data. `--json` prints it as it is.

use super::advice::advice;
use crate::project::{Function, Guessed, Location, Project};
use crate::target::{Host, Version};
use crate::work::Values;
use anyhow::Result;
use serde::Serialize;
use std::collections::BTreeMap;
use xlang_compiler::analysis::summary::{Order, Summary};
use xlang_compiler::analysis::{self, Condition, Legality};
use xlang_compiler::ir::{Nest, ParamId, ParamSource, Sym, statements};
use xlang_compiler::kernel::{Kernel, Variant};
use xlang_compiler::request::Request;
use xlang_compiler::{pipeline, schedule};

/// The value of a size that nothing decides.
const USUAL_SIZE: i64 = 100;

#[derive(Serialize)]
pub struct FunctionFacts {
    pub function: String,
    pub location: Location,
    pub nests: Vec<NestFacts>,
    pub obstacles: Vec<Obstacle>,
}

/// One nest, under one guess of its types.
#[derive(Serialize)]
pub struct NestFacts {
    pub name: String,
    pub location: Location,
    pub types: String,
    pub fp: String,
    pub loops: String,
    pub dependences: Vec<Dependence>,
    /// All of these must hold.
    pub guard: Vec<String>,
    /// Whether a pass over the data comes before each call.
    pub inspects_data: bool,
    /// The sizes at which the model was asked, but for those that a variant fixes.
    pub shape: BTreeMap<String, i64>,
    pub variants: Vec<VariantFacts>,
}

#[derive(Serialize)]
pub struct Dependence {
    pub kind: &'static str,
    pub from: String,
    pub to: String,
    /// With none, it stays within one iteration.
    pub carried_by: Vec<String>,
}

#[derive(Serialize)]
pub struct VariantFacts {
    pub number: usize,
    pub schedule: String,
    pub isa: String,
    pub specialized: BTreeMap<String, i64>,
    /// What it needs beyond the guard.
    pub condition: Option<String>,
    pub cycles: f32,
    /// The model's cycles for the loop as written, over `cycles`.
    pub speedup: f32,
    /// The classes of CPU and the shapes for which the lock names it.
    pub locked: Vec<String>,
}

/// Why a loop runs as written.
#[derive(Serialize)]
pub struct Obstacle {
    pub location: Location,
    pub line: Option<String>,
    pub reason: String,
    pub advice: &'static str,
}

/// The kernel of a release build, with the lock's winners among its variants.
pub fn kernel(guessed: Guessed) -> Result<syn::Result<Kernel>> {
    let versions = guessed.entries()?.into_iter().filter_map(|entry| entry.version);
    let locked = versions.filter_map(|version| version.locked(guessed.nest()).ok()).collect();
    let request = Request { locked, ..guessed.request().clone() };
    Ok(pipeline::compile(guessed.nest().clone(), &request, &Host::whole_build()))
}

pub struct Explainer<'a> {
    pub project: &'a Project,
    pub sizes: &'a [(String, i64)],
}

impl Explainer<'_> {
    /// With a `number`, only that nest.
    pub fn function(&self, function: &Function, number: Option<usize>) -> Result<FunctionFacts> {
        let refusals = function.reading.refusals.iter().filter(|_| number.is_none());
        let mut errors: Vec<_> = refusals.map(|refusal| refusal.obstacle.clone()).collect();
        let mut nests = Vec::new();
        for guessed in function.guesses().filter(|one| number.is_none_or(|at| at == one.number)) {
            match kernel(guessed)? {
                Ok(kernel) => nests.push(self.nest(guessed, &kernel)?),
                Err(error) => errors.push(error),
            }
        }
        let mut obstacles: Vec<_> = errors.iter().map(|one| self.obstacle(function, one)).collect();
        obstacles.dedup_by(|a, b| (&a.location, &a.reason) == (&b.location, &b.reason));
        let location = function.location().within(self.project);
        Ok(FunctionFacts { function: function.path.clone(), location, nests, obstacles })
    }

    fn obstacle(&self, function: &Function, error: &syn::Error) -> Obstacle {
        let (location, reason) = (function.locate(error.span()), error.to_string());
        let (line, advice) = (location.text(), advice(&reason));
        Obstacle { location: location.within(self.project), line, reason, advice }
    }

    pub fn nest(&self, guessed: Guessed, kernel: &Kernel) -> Result<NestFacts> {
        let (nest, entries) = (&kernel.nest, guessed.entries()?);
        let variant = |(number, variant): (usize, &Variant)| {
            let version = Version::of_variant(variant, nest);
            let (plain, cycles) = self.cycles(kernel, variant);
            let entries = entries.iter().filter(|entry| entry.version.as_ref() == Some(&version));
            let locked =
                entries.map(|one| format!("{}: {}", one.cpu, crate::show::shape(&one.shape)));
            VariantFacts {
                number,
                condition: (!variant.condition.is_true()).then(|| variant.condition.show(nest)),
                locked: locked.collect(),
                schedule: version.schedule,
                isa: version.isa,
                specialized: version.specialized.into_iter().collect(),
                cycles,
                speedup: plain / cycles,
            }
        };
        let summaries = Legality::new(nest, kernel.fp).summaries();
        let size = |id: ParamId| (nest.params[id].name.clone(), self.size(nest, id));
        Ok(NestFacts {
            name: guessed.name(),
            location: guessed.function.locate(guessed.found().span).within(self.project),
            types: guessed.identity().types,
            fp: format!("{:?}", kernel.fp).to_lowercase(),
            loops: schedule::outline(nest),
            dependences: summaries.iter().map(|summary| dependence(nest, summary)).collect(),
            guard: clauses(&kernel.guard, nest),
            inspects_data: analysis::prepare(guessed.nest().clone())?.inspector.is_some(),
            shape: nest.params.ids().filter(|&id| is_size(nest, id)).map(size).collect(),
            variants: (1..).zip(&kernel.variants).map(variant).collect(),
        })
    }

    fn size(&self, nest: &Nest, id: ParamId) -> i64 {
        let given = self.sizes.iter().rfind(|(name, _)| *name == nest.params[id].name);
        let cores = || std::thread::available_parallelism().map_or(1, |cores| cores.get() as i64);
        let usual = if nest.params[id].source == ParamSource::Given { USUAL_SIZE } else { cores() };
        given.map_or(usual, |&(_, size)| size)
    }

    /// Of the loop as written, and of the variant.
    fn cycles(&self, kernel: &Kernel, variant: &Variant) -> (f32, f32) {
        let fixed = |id| variant.shape.iter().find(|(other, _)| *other == id).map(|size| size.1);
        let nest = &kernel.nest;
        let values = Values::new(nest, |id| fixed(id).unwrap_or_else(|| self.size(nest, id)));
        let evaluate = |formula: &proc_macro2::TokenStream| {
            let steps = syn::parse2::<syn::LitByteStr>(formula.clone()).map(|text| text.value());
            xlang_runtime::estimate::evaluate(&steps.unwrap_or_default(), &values.0).max(1.0)
        };
        (evaluate(&kernel.original_cost), evaluate(&variant.cost))
    }
}

/// Whether the caller gives the parameter, and it bounds a loop.
pub fn is_size(nest: &Nest, id: ParamId) -> bool {
    fn bounds(nest: &Nest, id: ParamId) -> bool {
        let feeds = |other: ParamId| match &nest.params[other].source {
            ParamSource::Derived(_, left, right) => {
                (left.mentions(id) || right.mentions(id)) && bounds(nest, other)
            }
            _ => false,
        };
        let all = statements(&nest.body);
        let mut constraints = all.iter().flat_map(|stmt| &stmt.item.domain);
        constraints.any(|one| one.mentions(Sym::Param(id))) || nest.params.ids().any(feeds)
    }
    nest.params[id].source == ParamSource::Given && bounds(nest, id)
}

fn dependence(nest: &Nest, summary: &Summary) -> Dependence {
    Dependence {
        kind: match summary.order {
            Order::WriteThenRead => "flow",
            Order::ReadThenWrite => "anti",
            Order::WriteThenWrite => "output",
            Order::Reduction(_) => "reduction",
        },
        from: nest.show_place(&summary.earlier),
        to: nest.show_place(&summary.later),
        carried_by: summary.carriers.iter().map(|&id| nest.show_sym(id.into())).collect(),
    }
}

/// The limits that keep the arithmetic from overflowing come last, as powers of two.
fn clauses(guard: &Condition, nest: &Nest) -> Vec<String> {
    let parts = if let Condition::All(parts) = guard { parts } else { std::slice::from_ref(guard) };
    let shown = parts.iter().map(|part| part.show(nest));
    let limit = |clause: &String| {
        let (size, most) = clause.split_once(" <= ")?;
        let end = most.parse::<u64>().ok()?.checked_add(1)?;
        (end.is_power_of_two() && end.ilog2() > 30).then(|| format!("{size} < 2^{}", end.ilog2()))
    };
    let limits = crate::show::list(shown.clone().filter_map(|clause| limit(&clause)), " and ");
    shown
        .filter(|clause| limit(clause).is_none())
        .chain((!limits.is_empty()).then_some(limits))
        .collect()
}
