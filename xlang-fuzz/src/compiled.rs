//! Programs with attributes, each beside its plain twin, for a [`Workshop`](crate::workshop::Workshop)
//! to build and compare.

use crate::program::{Numbers, Program};
use crate::{schedules, source_of};
use fastrand::Rng;
use quote::quote;
use std::fmt;
use syn::visit_mut::{self, VisitMut};
use xlang_compiler::analysis::{Legality, prepare};
use xlang_compiler::frontend::read_nests;
use xlang_compiler::request::Fp;
use xlang_compiler::schedule::{Schedule, Scheduler};
use xlang_compiler::target::Arch;

/// A program and its attributes.
#[derive(Clone, Debug)]
pub struct Trial {
    pub seed: u64,
    pub program: Program,
    pub fp: Fp,
    /// Without one, the planner decides.
    pub schedule: Option<Schedule>,
    /// The values of `n`, `m` and `k` that it is specialised to.
    pub shape: Option<[usize; 3]>,
}

impl Trial {
    /// `None` if the compiler would leave the seed's program as it is written.
    pub fn random(seed: u64) -> Option<Trial> {
        let mut rng = Rng::with_seed(seed);
        let program = Program::random(&mut rng);
        let whole = program.numbers == Numbers::Whole;
        let fp = if whole { rng.choice([Fp::Fused, Fp::Fast, Fp::Fast])? } else { Fp::Exact };
        let (square, side) = (rng.bool(), rng.usize(2..21));
        let sizes = [(); 3].map(|()| if square { side } else { rng.usize(1..21) });
        let shape = (rng.u8(..5) < 2).then_some(sizes);
        let mut trial = Trial { seed, program, fp, schedule: None, shape };
        let nest = trial.nests().into_iter().next()?;
        if rng.bool() {
            let random = std::iter::repeat_with(|| {
                schedules::random(&nest, Arch::X86_64.isas()[0], &mut rng)
            });
            let mut scheduled =
                random.take(8).map(|s| Trial { schedule: Some(s), ..trial.clone() });
            trial = scheduled.find(Trial::is_legal).unwrap_or(trial);
        }
        Some(trial)
    }

    fn nests(&self) -> Vec<xlang_compiler::ir::Nest> {
        let nests = read_nests(&source_of(self.program.function("f"))).unwrap_or_default();
        nests.into_iter().filter_map(|nest| Some(prepare(nest).ok()?.nest)).collect()
    }

    /// Whether it should compile. A schedule is given only where one nest holds all the loops.
    fn is_legal(&self) -> bool {
        let Some(schedule) = &self.schedule else { return true };
        let [nest] = &self.nests()[..] else { return false };
        let legality = Legality::new(nest, self.fp);
        let is_legal = |&isa| Scheduler::new(nest, &legality, isa).run(schedule).is_some();
        nest.loops.len() >= self.program.loops()
            && !schedule.0.is_empty()
            && Arch::X86_64.isas().iter().all(is_legal)
    }

    pub(crate) fn simpler(&self) -> Vec<Trial> {
        let mut simpler = Vec::from_iter(self.shape.map(|_| Trial { shape: None, ..self.clone() }));
        if let Some(Schedule(directives)) = &self.schedule {
            let without = |at: usize| Schedule([&directives[..at], &directives[at + 1..]].concat());
            simpler.extend(
                (0..directives.len())
                    .map(|at| Trial { schedule: Some(without(at)), ..self.clone() }),
            );
        }
        simpler.extend(
            self.program.simpler().into_iter().map(|program| Trial { program, ..self.clone() }),
        );
        simpler.retain(Trial::is_legal);
        simpler
    }

    /// The source of the function with its attributes.
    fn tuned(&self) -> String {
        let function = source_of(self.program.function("tuned"));
        let body = function.split_once('{').map_or("", |(_, body)| body);
        let words: Vec<_> = body.split(|c: char| !c.is_alphanumeric()).collect();
        let sizes = ["n", "m", "k"].into_iter().zip(self.shape.into_iter().flatten());
        let used = sizes.filter(|(size, _)| words.contains(size));
        let shape: Vec<_> = used.map(|(size, value)| format!("{size} = {value}")).collect();
        let shape = shape.join(", ");
        let fp = format!("fp = {:?}", self.fp).to_lowercase();
        let attributes = match &self.schedule {
            None if self.seed.is_multiple_of(5) => format!("#[xlang::tune({fp}, threads)]"),
            None => format!("#[xlang::tune({fp})]"),
            // The planner completes some schedules.
            Some(schedule) if self.seed.is_multiple_of(4) => {
                format!("#[xlang::tune({fp})]\n#[xlang::schedule({schedule})]")
            }
            Some(schedule) => format!("#[xlang::schedule({fp}, {schedule})]"),
        };
        let specialize =
            if shape.is_empty() { shape } else { format!("#[xlang::specialize({shape})]\n") };
        format!("{attributes}\n{specialize}{function}")
    }

    /// A module whose `run` compares the twins.
    pub(crate) fn module(&self) -> String {
        let (mut plain, tuned, seed) = (self.program.function("plain"), self.tuned(), self.seed);
        CountSteps.visit_item_fn_mut(&mut plain);
        let text = source_of(plain);
        let numbers = match self.program.numbers {
            Numbers::Whole => quote!(Whole),
            Numbers::Any if text.contains(".min(") || text.contains(".max(") => {
                quote!(UnsignedZeros)
            }
            Numbers::Any => quote!(Any),
        };
        let shape = self.shape.unwrap_or([8; 3]);
        let run: syn::ItemFn = syn::parse_quote! {
            pub fn run() {
                use xlang_fuzz_harness::{Numbers, compare};
                compare(#seed, Numbers::#numbers, [#(#shape),*], plain, tuned);
            }
        };
        [text, tuned, source_of(run)].join("\n")
    }
}

/// Lets the harness stop a plain loop whose bound has wrapped around.
struct CountSteps;

impl VisitMut for CountSteps {
    fn visit_expr_mut(&mut self, expr: &mut syn::Expr) {
        visit_mut::visit_expr_mut(self, expr);
        let step: syn::Stmt = syn::parse_quote!(xlang_fuzz_harness::step(););
        match expr {
            syn::Expr::ForLoop(syn::ExprForLoop { body, .. })
            | syn::Expr::While(syn::ExprWhile { body, .. }) => body.stmts.insert(0, step),
            syn::Expr::Closure(syn::ExprClosure { body, .. }) => {
                **body = syn::parse_quote!({ #step #body })
            }
            _ => {}
        }
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.tuned())
    }
}
