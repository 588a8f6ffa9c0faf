//! What a function holds: its nests, what is asked of each, and the loops that run as written.

use super::diagnostics::Diagnostics;
use super::items::Function;
use super::site::Site;
use super::{request, worth};
use crate::analysis;
use crate::attributes::{Asked, Kind, conditional, split};
use crate::frontend::sketch::Sketch;
use crate::frontend::syntax::{bare, bound_by, leading_attributes, plain_name};
use crate::frontend::{self, Candidate, Client, Guess, Source, Target};
use crate::ir::{LoopId, statements};
use crate::request::Request;
use crate::schedule::{self, Definitions};
use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::{Error, Expr, Meta};

pub struct Reading {
    pub name: syn::Ident,
    /// The names of the function's parameters.
    pub arguments: Vec<String>,
    pub nests: Vec<Found>,
    /// Outer loops come before those inside them.
    pub refusals: Vec<Refusal>,
}

/// A nest that can be tuned.
pub struct Found {
    /// Where its first loop starts.
    pub span: Span,
    /// Its tokens, and those of the function's directives.
    pub source: TokenStream,
    /// Best first, for a build without overflow checks.
    pub guesses: Vec<Guess>,
    /// One for each guess.
    pub requests: Vec<Request>,
    pub(super) sketch: Sketch,
    pub(super) site: Site,
    pub(super) on_loops: Vec<(LoopId, schedule::Attribute)>,
}

/// A loop that runs as written.
pub struct Refusal {
    pub span: Span,
    /// The reason, on the tokens that are the cause.
    pub obstacle: Error,
    /// Its label and its variables.
    pub(super) names: Vec<String>,
}

struct Collector<'a> {
    reading: Reading,
    asked: &'a Asked,
    target: Target,
    hazards: super::site::Hazards,
    diagnostics: &'a mut Diagnostics,
}

impl Reading {
    pub(super) fn new(
        function: &Function,
        pointer_width: u32,
        definitions: &Definitions,
        diagnostics: &mut Diagnostics,
    ) -> Reading {
        let Function { signature, body, around, asked, .. } = function;
        let name_of = |argument: &syn::FnArg| match argument {
            syn::FnArg::Receiver(_) => vec!["self".to_owned()],
            syn::FnArg::Typed(typed) => {
                bound_by(&typed.pat).iter().map(|binding| plain_name(&binding.ident)).collect()
            }
        };
        let arguments = signature.inputs.iter().flat_map(name_of).collect();
        let reading = Reading {
            name: signature.ident.clone(),
            arguments,
            nests: Vec::new(),
            refusals: Vec::new(),
        };
        let (target, hazards) = (
            Target { pointer_width, overflow_checks: false },
            super::site::Hazards::of(signature, body),
        );
        let mut collector = Collector { reading, asked, target, hazards, diagnostics };
        frontend::search(signature, body, around.clone(), &mut collector);
        let mut reading = collector.reading;
        request::attach(&mut reading, function, definitions, diagnostics);
        reading
    }
}

/// xlang's attributes among these, with those under `cfg_attr`. A directive never changes a result,
/// so the predicate need not be known.
pub fn directives_in<'a>(metas: impl IntoIterator<Item = &'a Meta>) -> Vec<Meta> {
    let ours = |meta: &Meta| match conditional(meta) {
        Some((_, inner)) => directives_in(&inner),
        None => Kind::of(meta.path()).map(|_| meta.clone()).into_iter().collect(),
    };
    metas.into_iter().flat_map(ours).collect()
}

impl Client for Collector<'_> {
    fn nest(&mut self, candidate: Candidate) -> syn::Result<()> {
        let sketch = &candidate.sketch;
        let span = sketch.loops.iter().next().map_or_else(Span::call_site, |(_, info)| info.span);
        let guesses = frontend::guesses(sketch, self.target)?;
        let site = Site::new(&candidate, self.hazards, span)?;
        let is_asked_for = !sketch.attributes.is_empty()
            || self.asked.demands().next().is_some()
            || !self.asked.specializations.is_empty();
        let prepared = analysis::prepare(guesses[0].nest.clone())?;
        if statements(&prepared.nest.body).iter().all(|located| located.loops.is_empty()) {
            return Err(Error::new(span, "no loop here computes anything"));
        }
        let futility = worth::futility(&prepared.nest, candidate.is_inner, self.asked.options.fp);
        if let Some(reason) = futility.filter(|_| !is_asked_for) {
            return Err(Error::new(span, reason));
        }
        let mut on_loops = Vec::new();
        for (id, attribute) in &sketch.attributes {
            for meta in directives_in([&attribute.meta]) {
                match Kind::of(meta.path()) {
                    Some(Kind::Tune | Kind::Specialize) => {
                        self.diagnostics.error(Error::new_spanned(
                            meta.path(),
                            "this attribute goes on the function, not on a loop",
                        ))
                    }
                    _ => on_loops.extend(
                        self.diagnostics.check(split(&meta)).map(|attribute| (*id, attribute)),
                    ),
                }
            }
        }
        let mut source = TokenStream::new();
        match candidate.source {
            Source::Statements(statements) => {
                statements.iter().for_each(|statement| statement.to_tokens(&mut source))
            }
            Source::Bounded(statement) => statement.to_tokens(&mut source),
            Source::Expression(expr) => expr.to_tokens(&mut source),
        }
        for attribute in self.asked.demands() {
            source.extend([attribute.name.to_token_stream(), attribute.arguments.clone()]);
        }
        self.reading.nests.push(Found {
            span,
            source,
            guesses,
            requests: Vec::new(),
            sketch: candidate.sketch,
            site,
            on_loops,
        });
        Ok(())
    }

    fn refused(&mut self, source: &Expr, obstacle: Error) {
        let (span, label, pattern) = match bare(source) {
            Expr::ForLoop(inner) => (inner.for_token.span, inner.label.as_ref(), Some(&*inner.pat)),
            Expr::While(inner) => (inner.while_token.span, inner.label.as_ref(), None),
            Expr::MethodCall(call) => (call.method.span(), None, None),
            _ => (obstacle.span(), None, None),
        };
        let variables = pattern.into_iter().flat_map(bound_by).map(|binding| &binding.ident);
        let names = label
            .map(|label| &label.name.ident)
            .into_iter()
            .chain(variables)
            .map(plain_name)
            .collect();
        let refusal = Refusal { span, obstacle, names };
        if let Some(meta) =
            directives_in(leading_attributes(bare(source)).iter().map(|attribute| &attribute.meta))
                .first()
        {
            self.diagnostics.error(refusal.defeats(meta.path()));
        }
        self.reading.refusals.push(refusal);
    }
}

impl Refusal {
    /// The error for a directive that is meant for this loop.
    pub(super) fn defeats(&self, directive: &impl ToTokens) -> Error {
        let mut error =
            Error::new_spanned(directive, "this directive is for a loop that xlang cannot tune");
        error.combine(self.obstacle.clone());
        error
    }
}
