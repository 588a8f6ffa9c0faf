//! Tunes one function: compiles its nests, and puts their kernels and call sites into its body.

use super::diagnostics::Diagnostics;
use super::items::Function;
use super::reading::{Found, Reading};
use super::rewrite::{self, Edits};
use crate::attributes::Asked;
use crate::codegen::kernel::{self, KernelSite, Module};
use crate::environment::{Build, Mode};
use crate::frontend::syntax::plain_name;
use crate::frontend::{self, Target};
use crate::request::Request;
use crate::schedule::Definitions;
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Error, Stmt};

const UNPROVED: &str = "its types, containers or layout are not among those that were compiled";
const RENAMED: &str =
    "xlang has already expanded this function; import a stacked attribute without `as`";
const MODULE_PREFIX: &str = "__xlang_nest";

/// Says whether the function has a nest that can be tuned.
pub fn tune(
    function: Function,
    build: &Build,
    definitions: &Definitions,
    diagnostics: &mut Diagnostics,
) -> bool {
    if is_expanded(function.body) {
        diagnostics.error(Error::new(Span::call_site(), RENAMED));
        return false;
    }
    let errors = diagnostics.errors.len();
    let reading = Reading::new(&function, build.pointer_width, definitions, diagnostics);
    let Function { body, asked, is_marked, mut consumed, signature, .. } = function;
    let has_threads_in_order =
        diagnostics.check(super::threads::check(&asked, &reading, build)).is_some();
    let facade = &asked.options.facade;
    let mut tuner = Tuner {
        reading: &reading,
        asked: &asked,
        build,
        runtime: quote!(#facade::__runtime),
        prologue: allow_named_labels(&asked, &reading),
        edits: Edits::default(),
        obstacles: reading.refusals.iter().map(|refusal| refusal.obstacle.clone()).collect(),
        diagnostics,
    };
    if has_threads_in_order {
        reading.nests.iter().enumerate().for_each(|(number, found)| tuner.nest(number, found));
    }
    let is_tuned = !reading.nests.is_empty();
    if (is_marked || is_tuned) && signature.constness.is_none() {
        tuner.log_obstacles();
    }
    let Tuner { mut prologue, edits, .. } = tuner;
    if is_marked && !is_tuned && diagnostics.errors.len() == errors {
        let name = plain_name(&reading.name);
        match reading.refusals.last() {
            Some(refusal) => diagnostics.warn(
                refusal.obstacle.span(),
                format!("`{name}` runs as written: {}", refusal.obstacle),
            ),
            None => diagnostics.warn(reading.name.span(), format!("`{name}` has no loop to tune")),
        }
    }
    let on_loops = edits.apply(body);
    consumed.extend(on_loops.iter().filter(|path| path.get_ident().is_none()).cloned());
    prologue.extend([
        rewrite::mention(&consumed),
        rewrite::mention_if_imported(&on_loops, facade),
        diagnostics.take_warnings(),
    ]);
    if !prologue.is_empty() {
        body.stmts.insert(0, Stmt::Item(syn::Item::Verbatim(prologue)));
    }
    is_tuned
}

/// Whether an earlier attribute has been through this body, with variants or without.
fn is_expanded(body: &syn::Block) -> bool {
    body.stmts.iter().any(|statement| match statement {
        Stmt::Item(syn::Item::Mod(module)) => module.ident.to_string().starts_with(MODULE_PREFIX),
        Stmt::Macro(call) => {
            let mut names = call.mac.path.segments.iter().rev().map(|segment| &segment.ident);
            ["absent", "__runtime"].iter().all(|name| names.next().is_some_and(|it| it == name))
        }
        _ => false,
    })
}

/// A label that only a directive uses is not unused. This must come first in the body.
fn allow_named_labels(asked: &Asked, reading: &Reading) -> TokenStream {
    let on_loops = reading.nests.iter().flat_map(|found| &found.on_loops).map(|(_, on)| on);
    let has_label =
        asked.demands().chain(on_loops).any(|it| it.arguments.to_string().contains('\''));
    if has_label { quote!(#![allow(unused_labels)]) } else { TokenStream::new() }
}

struct Tuner<'a> {
    reading: &'a Reading,
    asked: &'a Asked,
    build: &'a Build,
    runtime: TokenStream,
    /// What goes at the start of the body.
    prologue: TokenStream,
    edits: Edits,
    obstacles: Vec<Error>,
    diagnostics: &'a mut Diagnostics,
}

impl Tuner<'_> {
    fn nest(&mut self, number: usize, found: &Found) {
        let site = KernelSite {
            function: plain_name(&self.reading.name),
            number,
            runtime: self.runtime.clone(),
            realtime: self.asked.options.realtime,
            arguments: self.reading.arguments.clone(),
            source: found.source.clone(),
            span: self.reading.name.span(),
        };
        let result = if self.build.mode == Mode::Off {
            self.review(found, &site)
        } else {
            self.compile(found, &site)
        };
        self.diagnostics.check(result);
    }

    /// Gives the diagnostics of a nest, and no code.
    fn review(&mut self, found: &Found, site: &KernelSite) -> syn::Result<()> {
        self.prologue.extend(kernel::absent(site, self.build));
        for (guess, request) in found.guesses.iter().zip(&found.requests) {
            let module = kernel::review(&guess.nest, request, site, self.build)?;
            let items = self.warn(module);
            self.prologue.extend(items);
        }
        check_directives(found)
    }

    fn warn(&mut self, module: Module) -> TokenStream {
        module
            .warnings
            .into_iter()
            .for_each(|(span, message)| self.diagnostics.warn(span, message));
        module.items
    }

    fn compile(&mut self, found: &Found, site: &KernelSite) -> syn::Result<()> {
        let target = Target { pointer_width: self.build.pointer_width, overflow_checks: true };
        let checked = match self
            .build
            .overflow_checks
            .then(|| frontend::guesses(&found.sketch, target))
            .transpose()
        {
            Ok(checked) => checked,
            Err(obstacle) => {
                self.obstacles.push(obstacle);
                return check_directives(found);
            }
        };
        let (mut kernels, mut obstacle) = (Vec::new(), None);
        for (at, guess) in checked.as_ref().unwrap_or(&found.guesses).iter().enumerate() {
            let request: Request =
                found.request(guess, self.asked, found.requests[0].space.clone());
            match kernel::build(guess.nest.clone(), &request, site, self.build) {
                Ok(module) => {
                    let (name, items) = (
                        format_ident!("{MODULE_PREFIX}{}_guess{at}", site.number),
                        self.warn(module),
                    );
                    self.prologue.extend(quote! {
                        #[allow(dead_code)]
                        mod #name { #items }
                    });
                    kernels.push((name, guess));
                }
                Err(error) => {
                    kernel::review(&guess.nest, &request, site, self.build)?;
                    obstacle = obstacle.or(Some(error));
                }
            }
        }
        match obstacle.filter(|_| kernels.is_empty()) {
            Some(error) if !found.requests[0].space.is_empty() => return Err(error),
            Some(error) => {
                self.diagnostics.warn(error.span(), format!("this nest runs as written: {error}"));
                self.obstacles.push(error);
            }
            None => {
                let unproved = self.log(&[(found.span, UNPROVED.to_owned())]);
                found.site.emit(
                    &found.sketch,
                    &kernels,
                    &self.runtime,
                    found.requests[0].heap,
                    unproved,
                    &mut self.edits,
                );
            }
        }
        Ok(())
    }

    /// Lets `XLANG_LOG` say what stands in the way of the loops that run as written.
    fn log_obstacles(&mut self) {
        let mut reasons: Vec<(Span, String)> =
            self.obstacles.iter().map(|error| (error.span(), error.to_string())).collect();
        reasons.dedup_by(|one, other| one.1 == other.1);
        self.prologue.extend(self.log(&reasons));
    }

    fn log(&self, reasons: &[(Span, String)]) -> TokenStream {
        if reasons.is_empty() || self.build.sealed || self.asked.options.realtime {
            return TokenStream::new();
        }
        let entry = |(span, reason): &(Span, String)| {
            let line = super::diagnostics::line(*span);
            quote!((#line, #reason))
        };
        let (runtime, function, entries) =
            (&self.runtime, plain_name(&self.reading.name), reasons.iter().map(entry));
        quote!(#runtime::obstacles!(#function, #(#entries),*);)
    }
}

/// A directive must be legal under some guess.
fn check_directives(found: &Found) -> syn::Result<()> {
    let mut first = Ok(());
    for (guess, request) in
        found.guesses.iter().zip(&found.requests).filter(|(_, request)| !request.space.is_empty())
    {
        match crate::pipeline::check(guess.nest.clone(), request) {
            Ok(_) => return Ok(()),
            Err(error) => first = first.and(Err(error)),
        }
    }
    first
}
