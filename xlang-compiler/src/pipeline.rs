//! The passes in order: from a nest to its guard and variants.

use crate::analysis::{self, Condition, Legality, Prepared};
use crate::codegen::variant;
use crate::environment::{Build, Mode};
use crate::ir::{Nest, approximate_functions, fuse_multiply_adds};
use crate::kernel::{Kernel, Variant};
use crate::lower;
use crate::plan::{Plan, Planner};
use crate::request::{Fp, Heap, Request, Shape};
use crate::schedule::{Schedule, Scheduler};
use crate::target::Isa;
use proc_macro2::{Span, TokenStream};
use quote::quote;

/// Gives every diagnostic that [`compile`] would, at a fraction of its cost.
///
/// # Errors
/// If the nest cannot be guarded, or a directive is illegal.
pub fn check(nest: Nest, request: &Request) -> syn::Result<Prepared> {
    let prepared = analysis::prepare(nest)?;
    if !request.space.is_empty() {
        request.space.diagnose(&prepared.nest, &request.shapes, request.fp)?;
    }
    Ok(prepared)
}

/// # Errors
/// As [`check`], and if even the nest as written has no code.
pub fn compile(nest: Nest, request: &Request, build: &Build) -> syn::Result<Kernel> {
    let mut prepared = check(nest, request)?;
    if request.threads {
        crate::plan::add_pool_size(&mut prepared.nest);
    }
    let heap = if build.std { request.heap } else { Heap::Forbidden };
    let request = &Request { heap, ..request.clone() };
    let mut compiler = Compiler {
        prepared: &prepared,
        request,
        build,
        inspector: TokenStream::new(),
        variants: Vec::new(),
    };
    let no_code = || {
        let span =
            prepared.nest.loops.iter().next().map_or_else(Span::call_site, |(_, info)| info.span);
        syn::Error::new(span, "this nest is too large, or needs a buffer where there is no heap")
    };
    if let Some(inspector) = &prepared.inspector {
        compiler.inspector = compiler.body(inspector.clone(), Isa::Scalar).ok_or_else(no_code)?;
    }
    let original = compiler.body(prepared.nest.clone(), Isa::Scalar).ok_or_else(no_code)?;

    let mut shapes = vec![Shape::new()];
    for shape in request.shapes.iter().chain(request.locked.iter().map(|locked| &locked.shape)) {
        if !shapes.contains(shape) {
            shapes.push(shape.clone());
        }
    }
    shapes.iter().for_each(|shape| compiler.add_shape(shape));
    if compiler.variants.is_empty()
        && !request.space.is_empty()
        && prepared.guard != Condition::FALSE
    {
        return Err(request
            .space
            .error("the scheduled nest is too large, or needs a buffer where there is no heap"));
    }

    let (variants, original_cost) = (compiler.variants, crate::plan::plain_cost(&prepared.nest));
    let Prepared { nest, guard, .. } = prepared;
    Ok(Kernel { nest, guard, fp: request.fp, original, original_cost, variants })
}

struct Compiler<'a> {
    prepared: &'a Prepared,
    request: &'a Request,
    build: &'a Build,
    /// Checks what only the data can tell. Every body starts with it.
    inspector: TokenStream,
    variants: Vec<Variant>,
}

impl Compiler<'_> {
    fn add_shape(&mut self, shape: &Shape) {
        let (request, build) = (self.request, self.build);
        if self.prepared.guard.specialize(&self.prepared.nest, shape) == Condition::FALSE {
            return;
        }
        let exact = analysis::specialize(&self.prepared.nest, shape);
        let exact = (Legality::new(&exact, request.fp), exact);
        let fused = match request.fp {
            Fp::Exact => None,
            Fp::Fused => Some(fuse_multiply_adds(exact.1.clone())),
            Fp::Fast => Some(approximate_functions(fuse_multiply_adds(exact.1.clone()))),
        };
        let fused = fused.map(|nest| (Legality::new(&nest, request.fp), nest));
        let ranked = build.arch.isas().iter().enumerate();
        for (rank, &isa) in ranked.filter(|(_, isa)| build.compiles_for(**isa)) {
            let (legality, source) =
                fused.as_ref().filter(|_| isa.machine().has_fma).unwrap_or(&exact);
            let scheduler = &Scheduler::new(source, legality, isa);
            let planner = Planner { legality, scheduler, isa, request };
            let locked =
                request.locked.iter().filter(|locked| locked.isa == isa && locked.shape == *shape);
            let locked: Vec<_> =
                locked.filter_map(|locked| scheduler.run(&locked.schedule)).collect();
            let is_settled = build.mode == Mode::Frozen && !shape.is_empty() && !locked.is_empty();
            let count = if is_settled { 0 } else { self.allowance(shape, rank) };
            for plan in plans(&planner, count)
                .into_iter()
                .chain(locked.into_iter().map(|one| planner.as_given(one)))
            {
                if let Some(cost) = planner.cost_with_threads(&plan) {
                    self.add_variant(Plan { cost, ..plan }, isa, shape);
                }
            }
        }
    }

    /// How many variants to plan for the instruction set of this rank. Build time goes to the widest.
    fn allowance(&self, shape: &Shape, rank: usize) -> usize {
        let isas = self.build.arch.isas();
        let is_narrow = !isas[rank].machine().has_fma;
        let budget = if self.build.mode == Mode::Frozen {
            self.request.budget.min(8)
        } else {
            self.request.budget
        };
        match (shape.is_empty(), rank) {
            _ if budget == 0 => 0,
            (true, 0) if isas.len() <= 2 => budget.saturating_sub(1).max(1),
            (true, 0) => budget.div_ceil(2),
            (true, _) if is_narrow => usize::from(budget >= 4 || !self.request.space.is_empty()),
            (true, _) => (budget / 4).max(1),
            _ if !self.request.shapes.contains(shape) || is_narrow && rank > 0 => 0,
            _ if self.build.mode == Mode::Frozen => 1,
            (false, 0) => (budget * 3 / 8).max(1),
            (false, _) => (budget / 8).max(1),
        }
    }

    fn add_variant(&mut self, Plan { scheduled, cost, .. }: Plan, isa: Isa, shape: &Shape) {
        let is_same = |old: &Variant| {
            (old.isa, &old.shape, &old.schedule) == (isa, shape, &scheduled.schedule)
        };
        if self.variants.iter().any(is_same) {
            return;
        }
        if let Some(body) = self.body(scheduled.nest, isa) {
            let (schedule, condition): (Schedule, _) = (scheduled.schedule, scheduled.condition);
            self.variants.push(Variant {
                schedule,
                isa,
                shape: shape.clone(),
                condition,
                body,
                cost: cost.emit(),
            });
        }
    }

    fn body(&self, tree: Nest, isa: Isa) -> Option<TokenStream> {
        let (nest, program) =
            lower::lower(analysis::assign_storage(tree), isa, self.request.fp).ok()?;
        let tokens = variant::emit(&nest, &program, isa, self.request.heap, self.build)?;
        let inspector = &self.inspector;
        Some(quote!(#inspector #tokens))
    }
}

/// Each schedule that the user asks for, completed in up to `count` ways between them.
fn plans(planner: &Planner, count: usize) -> Vec<Plan> {
    if count == 0 {
        return Vec::new();
    }
    let space = &planner.request.space;
    let starts = space.expand(planner.scheduler);
    let points: usize = starts.iter().map(|start| start.innermost.len().max(1)).sum();
    let mut plans = Vec::new();
    for start in &starts {
        let finished = if space.is_exact() {
            vec![planner.as_given(start.scheduled.clone())]
        } else {
            planner.complete_with_threads(start, count.div_ceil(points))
        };
        for plan in finished {
            let unrolled = start
                .innermost
                .iter()
                .filter_map(|&by| planner.scheduler.unroll_innermost(&plan.scheduled, by));
            plans.extend(unrolled.map(|scheduled| Plan {
                scheduled,
                cost: plan.cost.clone(),
                ..plan
            }));
            if start.innermost.is_empty() {
                plans.push(plan);
            }
        }
    }
    plans
}
