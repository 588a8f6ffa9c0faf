//! The passes in order: from a nest to its guard and variants.

use crate::allowance::Allowance;
use crate::analysis::{self, Condition, Legality, Prepared};
use crate::codegen::variant;
use crate::environment::{Build, Mode};
use crate::ir::{Nest, Poly, approximate_functions, fuse_multiply_adds, loops};
use crate::kernel::{Kernel, Variant};
use crate::lower;
use crate::plan::{Plan, Planner};
use crate::request::{Fp, Heap, Request, Shape};
use crate::schedule::{Schedule, Scheduler};
use crate::target::{Isa, MAX_PACKED_BYTES};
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
        threaded_inspector: None,
        variants: Vec::new(),
    };
    let no_code = || {
        let span =
            prepared.nest.loops.iter().next().map_or_else(Span::call_site, |(_, info)| info.span);
        syn::Error::new(span, "this nest is too large, or needs a buffer where there is no heap")
    };
    if let Some(inspector) = &prepared.inspector {
        let divided = request.threads.then(|| analysis::divide_inspector(inspector.clone()));
        let threaded = divided.and_then(|tree| compiler.body(tree, Isa::Scalar));
        compiler.inspector =
            compiler.body(inspector.clone(), Isa::Scalar).ok_or_else(no_code)?.tokens;
        compiler.threaded_inspector = threaded.map(|body| body.tokens);
    }
    let original = compiler.body(prepared.nest.clone(), Isa::Scalar).ok_or_else(no_code)?.tokens;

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
    threaded_inspector: Option<TokenStream>,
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
        for &isa in build.arch.isas().iter().filter(|&&isa| build.compiles_for(isa)) {
            let (legality, source) =
                fused.as_ref().filter(|_| isa.machine().has_fma).unwrap_or(&exact);
            let scheduler = &Scheduler::new(source, legality, isa);
            let planner = Planner { legality, scheduler, isa, request };
            let locked =
                request.locked.iter().filter(|locked| locked.isa == isa && locked.shape == *shape);
            let locked: Vec<_> =
                locked.filter_map(|locked| scheduler.run(&locked.schedule)).collect();
            let is_settled = build.mode == Mode::Frozen && !shape.is_empty() && !locked.is_empty();
            let allowance = if is_settled {
                Allowance::NONE
            } else {
                Allowance::of(request, build, shape, isa)
            };
            // Serial and threaded variants serve different calls, so neither crowds out the other.
            let mut spent = [0, 0];
            for plan in plans(&planner, allowance.variants) {
                let is_threaded =
                    loops(&plan.scheduled.nest.body).iter().any(|at| at.item.form.is_threaded());
                let spent = &mut spent[usize::from(is_threaded)];
                if *spent < allowance.code {
                    *spent += self.add_variant(&planner, plan, shape);
                }
            }
            for scheduled in locked {
                self.add_variant(&planner, planner.as_given(scheduled), shape);
            }
        }
    }

    /// Returns the size of its code.
    fn add_variant(&mut self, planner: &Planner, plan: Plan, shape: &Shape) -> usize {
        let Some(cost) = planner.cost_with_threads(&plan) else { return 0 };
        let (scheduled, isa) = (plan.scheduled, planner.isa);
        let is_same = |old: &Variant| {
            (old.isa, &old.shape, &old.schedule) == (isa, shape, &scheduled.schedule)
        };
        if self.variants.iter().any(is_same) {
            return 0;
        }
        let Some(Body { tokens: body, size, copied }) = self.body(scheduled.nest, isa) else {
            return 0;
        };
        let (schedule, mut condition): (Schedule, _) = (scheduled.schedule, scheduled.condition);
        if !self.request.space.is_exact() {
            let fits = copied.into_iter().map(|bytes| -bytes + i128::from(MAX_PACKED_BYTES));
            condition = Condition::all(fits.map(Condition::non_negative).chain([condition]));
        }
        let (shape, cost) = (shape.clone(), cost.emit());
        self.variants.push(Variant { schedule, isa, shape, condition, body, cost });
        size
    }

    fn body(&self, tree: Nest, isa: Isa) -> Option<Body> {
        let tree = analysis::assign_storage(tree);
        let unpacked = tree.arrays.len();
        let (nest, program) = lower::lower(tree, isa, self.request.fp).ok()?;
        let tokens = variant::emit(&nest, &program, isa, self.request.heap, self.build)?;
        let copies = nest.arrays.iter().skip(unpacked);
        let copied = copies.map(|(_, copy)| &copy.len * i128::from(copy.ty.bytes())).collect();
        let threaded = self.threaded_inspector.as_ref().filter(|_| nest.has_parallel_loop());
        let inspector = threaded.unwrap_or(&self.inspector);
        let distinct = crate::codegen::distinct::emit(&nest, self.request.heap);
        Some(Body { tokens: quote!(#inspector #distinct #tokens), size: program.size, copied })
    }
}

struct Body {
    tokens: TokenStream,
    /// In lowered instructions.
    size: usize,
    /// The bytes of each packed buffer.
    copied: Vec<Poly>,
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
