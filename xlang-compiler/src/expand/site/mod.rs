//! The call site of a nest: it proves a guess, takes views of the user's data and calls the kernel.
//!
//! It must compile wherever the nest did, whatever the types turn out to be. `views` in the runtime
//! has the probes that make that possible.

mod arguments;
mod missed;
mod overlap;
mod places;
mod proofs;

use super::rewrite::{Anchor, Edits};
use crate::frontend::sketch::{Origin, PathId, Sketch};
use crate::frontend::surroundings::Binding;
use crate::frontend::syntax::{obstacle_at, plain_name, words};
use crate::frontend::{Candidate, Guess};
use crate::request::Heap;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::Stmt;

/// What about a function limits its call sites.
#[derive(Clone, Copy)]
pub struct Hazards {
    is_const: bool,
    /// Unsafe code can make two names for one place.
    is_unsafe: bool,
    may_return_closure: bool,
}

impl Hazards {
    pub fn of(signature: &syn::Signature, body: &syn::Block) -> Hazards {
        struct Search(bool);
        impl syn::visit::Visit<'_> for Search {
            fn visit_expr_unsafe(&mut self, _: &syn::ExprUnsafe) {
                self.0 = true;
            }
        }
        let mut search = Search(signature.unsafety.is_some());
        syn::visit::Visit::visit_block(&mut search, body);
        let result = words(signature.output.to_token_stream());
        Hazards {
            is_const: signature.constness.is_some(),
            is_unsafe: search.0,
            may_return_closure: result.iter().any(|word| word == "impl" || word == "dyn"),
        }
    }
}

/// What is known about the place where a nest stands.
pub struct Site {
    anchor: Anchor,
    bindings: Vec<Binding>,
    /// Pairs of paths that the borrow checker has not shown to be apart.
    suspects: Vec<[PathId; 2]>,
    /// Proofs about a variable that a closure captures only in part stand before that closure.
    hoists: Vec<(PathId, *const Stmt)>,
}

/// The state while one call site is written.
struct Writer<'a> {
    site: &'a Site,
    sketch: &'a Sketch,
    runtime: &'a TokenStream,
    heap: Heap,
}

/// A variable that the user's code cannot see.
fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

impl Site {
    pub fn new(candidate: &Candidate, hazards: Hazards, span: Span) -> syn::Result<Site> {
        if hazards.is_const {
            return obstacle_at(span, "a `const fn` cannot call a kernel");
        }
        let (sketch, bindings) = (&candidate.sketch, &candidate.around.bindings);
        let mut hoists = Vec::new();
        for (id, path) in sketch
            .paths
            .iter()
            .filter(|(_, path)| path.rank == 0 && matches!(path.origin, Origin::Field(..)))
        {
            let Origin::Variable(_, at) = sketch.paths[sketch.root(id)].origin else { continue };
            let Some(closure) = candidate.closures.get(bindings[at].closures) else { continue };
            if at >= closure.bindings || (hazards.may_return_closure && !closure.moves) {
                return obstacle_at(
                    path.span,
                    format!("bind `{}` to a variable before the closure that uses it", path.name),
                );
            }
            hoists.push((id, std::ptr::from_ref(closure.statement)));
        }
        overlap::check_borrows(sketch, bindings)?;
        let suspects = overlap::suspects(sketch, hazards.is_unsafe)?;
        Ok(Site { anchor: candidate.source.into(), bindings: bindings.clone(), suspects, hoists })
    }

    /// Whether one of two names is a variable that starts as the other.
    pub fn are_aliases(&self, one: &str, other: &str) -> bool {
        let starts_as = |name: &str, value: &str| {
            let binding = self.bindings.iter().rfind(|binding| plain_name(&binding.name) == name);
            binding.is_some_and(|binding| binding.alias.as_deref() == Some(value))
        };
        starts_as(one, other) || starts_as(other, one)
    }

    /// `kernels` are the modules that define `run`, each with its guess. `unproved` runs if no
    /// guess is right.
    pub fn emit(
        &self,
        sketch: &Sketch,
        kernels: &[(Ident, &Guess)],
        runtime: &TokenStream,
        heap: Heap,
        unproved: TokenStream,
        edits: &mut Edits,
    ) {
        let writer = Writer { site: self, sketch, runtime, heap };
        let prelude = quote!(use #runtime::views::{self as __xlang, prelude::*};);
        let mut before = Vec::new();
        for (path, proof) in writer.access_proofs() {
            match self.hoists.iter().find(|(hoisted, _)| *hoisted == path) {
                Some(&(_, statement)) => {
                    let name = local(&format!("{}_direct{}", kernels[0].0, path.0));
                    edits
                        .insertions
                        .push((statement, quote!(let #name = unsafe { #prelude #proof };)));
                    before.push(name.into_token_stream());
                }
                None => before.push(proof),
            }
        }
        let (decoy, views, (tags, proofs)) =
            (writer.decoy(), writer.views(), writer.type_proofs(kernels[0].1));
        let attempts = kernels.iter().map(|(module, guess)| writer.attempt(module, guess));
        let (miss, proved) = (writer.report_miss(), local("xlang_proved"));
        // SAFETY, of the generated block: each view is of a place that the nest uses, borrowed as the
        // nest borrows it, and nothing of the user's runs between the views and the kernel.
        let ran = quote! {
            unsafe {
                #prelude
                #decoy
                #(#before &&)* {
                    #views
                    #tags
                    #(#proofs &&)* (#(!#proved && #attempts)||*) #miss
                }
            }
        };
        let (tried, outcome) = (local("xlang_tried"), local("xlang_outcome"));
        let (start, finish) = match sketch.outcome {
            Some(_) => (
                quote!(let mut #outcome = #runtime::views::Outcome::new();),
                quote!(unsafe { #outcome.take() }),
            ),
            None => Default::default(),
        };
        let (watch, modules) = (local("_xlang_watch"), kernels.iter().map(|(module, _)| module));
        let watch = quote!(let #watch = (#(#modules::watch(),)*););
        // The user's tokens run second but stand first, so that rustc has inferred from them the
        // types that the probes ask about. A probe would otherwise fix an open type to its own bound.
        let wrap = move |original| {
            quote!({
                #start
                let (mut #tried, mut #proved) = (false, false);
                loop {
                    if #tried {
                        if !#proved { #unproved }
                        #watch
                        break { #original };
                    }
                    #tried = true;
                    if #ran {
                        break #finish;
                    }
                }
            })
        };
        edits.wrappers.push((self.anchor, Box::new(wrap)));
    }
}
