//! Errors that say why a schedule is refused, and what would be legal.

use super::apply::{ApplyError, max_trips};
use super::scheduler::Refusal;
use super::space::Candidate;
use super::text::list;
use super::{Directive, Scheduler, Space, remedy};
use crate::analysis::{Kind, Legality, Violation, specialize};
use crate::ir::{Nest, Unroll, loops};
use crate::request::{Fp, Shape};
use crate::target::Isa;
use proc_macro2::Span;
use std::mem::discriminant;

/// Schedules are judged with the widest vectors, so that the verdict does not depend on the target.
const JUDGED_FOR: Isa = Isa::Avx512;

impl Space {
    /// An error unless some point of the space is legal, for the general nest or for one of the shapes.
    pub fn diagnose(&self, nest: &Nest, shapes: &[Shape], fp: Fp) -> syn::Result<()> {
        let mut worst: Option<(Nest, Refusal)> = None;
        let specialised = shapes.iter().map(|shape| specialize(nest, shape));
        for nest in std::iter::once(nest.clone()).chain(specialised) {
            let legality = Legality::new(&nest, fp);
            let scheduler = Scheduler::new(&nest, &legality, JUDGED_FOR);
            let mut first = None;
            for candidate in &self.candidates {
                match self.judge(candidate, &scheduler) {
                    Ok(()) => return Ok(()),
                    Err(refusal) => first = first.or(Some(refusal)),
                }
            }
            // That a trip count is not constant is no news where a shape makes it one.
            if matches!(
                worst,
                None | Some((_, Refusal::Directive(_, ApplyError::VariableTripCount(_))))
            ) {
                worst = first.map(|refusal| (nest, refusal));
            }
        }
        let Some((nest, refusal)) = worst else { return Ok(()) };
        let legality = Legality::new(&nest, fp);
        Err(self.explain(&Scheduler::new(&nest, &legality, JUDGED_FOR), refusal))
    }

    /// An error on the last directive, for a space whose legal schedules all lack code.
    pub fn error(&self, message: &str) -> syn::Error {
        self.candidates[0].extent(usize::MAX).error(message)
    }

    fn judge(&self, candidate: &Candidate, scheduler: &Scheduler) -> Result<(), Refusal> {
        let mut directives = candidate.directives();
        let Some(innermost) = &candidate.innermost else {
            return scheduler.attempt(&directives).map(drop);
        };
        let tree = scheduler.rewrite(&directives)?;
        let all = loops(&tree.body);
        if innermost.action == Unroll::Full
            && all.iter().all(|found| max_trips(found.item).is_none())
        {
            let name =
                all.last().map(|found| tree.show_sym(found.item.id.into())).unwrap_or_default();
            return Err(Refusal::Directive(directives.len(), ApplyError::VariableTripCount(name)));
        }
        if self.is_exact() {
            directives = scheduler.with_innermost(&directives, innermost.action)?;
        }
        scheduler.attempt(&directives).map(drop)
    }

    /// `refusal` is that of the first candidate.
    fn explain(&self, scheduler: &Scheduler, refusal: Refusal) -> syn::Error {
        let (candidate, source) = (&self.candidates[0], scheduler.source);
        let directives = candidate.directives();
        let culprit = culprit(scheduler, &directives, &refusal);
        let extent = candidate.extent(culprit);
        let subject = match directives.get(culprit) {
            Some(directive) if directive.rules().is_empty() => format!("`{directive}`"),
            _ => "this rule".into(),
        };
        let violation = match refusal {
            Refusal::Directive(_, error) | Refusal::Tree(error) => return extent.error(error),
            Refusal::Work(_, mismatch) => {
                let mut error =
                    extent.error(format!("{subject} is illegal: {}", mismatch.message(source)));
                let note = "this must run exactly once in each iteration";
                error.combine(syn::Error::new(source.stmts[mismatch.stmt].span, note));
                return error;
            }
            Refusal::Order(violation) => violation,
        };
        let mut message = format!("{subject} is illegal: {}", violation.message(source));
        if let Violation::Dependence(swap) = &violation {
            let example = swap.example().map(|example| example.parameters).unwrap_or_default();
            let values =
                example.iter().map(|&(sym, value)| format!("{} = {value}", source.show_sym(sym)));
            if !example.is_empty() {
                message += &format!("\nnote: for example when {}", list(values));
            }
            if swap.fast_would_allow {
                message +=
                    "\nhelp: only rounding would change, which the option `fp = fast` allows";
            }
        }
        if let Some(advice) = remedy::find(scheduler, &directives, culprit) {
            message += &format!("\nhelp: {advice}");
        }
        if self.candidates.len() > 1 {
            message += &format!(
                "\nnote: none of the {} schedules asked for is legal",
                self.candidates.len()
            );
        }
        let mut error = extent.error(message);
        error.extend(
            evidence(&violation).into_iter().map(|(span, note)| syn::Error::new(span, note)),
        );
        error
    }
}

/// The places in the nest that a violation is about.
fn evidence(violation: &Violation) -> Vec<(Span, String)> {
    match violation {
        Violation::Dependence(swap)
            if (swap.earlier.stmt, &swap.earlier.text) == (swap.later.stmt, &swap.later.text) =>
        {
            vec![(
                swap.later.span,
                format!("the updates of `{}` here must keep their order", swap.later.text),
            )]
        }
        Violation::Dependence(swap) => {
            let (first, second) = match swap.kind {
                Kind::Flow => ("written", "read"),
                Kind::Anti => ("read", "overwritten"),
                Kind::Output => ("written", "overwritten"),
            };
            vec![
                (swap.earlier.span, format!("`{}` must first be {first} here", swap.earlier.text)),
                (swap.later.span, format!("and `{}` then be {second} here", swap.later.text)),
            ]
        }
        Violation::Pack { write, .. } => vec![(*write, "it is written here".into())],
        Violation::EarlyBound { name, span } | Violation::Storage { name, span } => {
            vec![(*span, format!("`{name}` is defined here"))]
        }
    }
}

/// The directive from which on the schedule is refused in this way. What is illegal halfway and put
/// right later takes no blame.
fn culprit(scheduler: &Scheduler, directives: &[Directive], refusal: &Refusal) -> usize {
    if let Refusal::Directive(at, _) | Refusal::Work(at, _) = refusal {
        return *at;
    }
    let is_alike = |other: Refusal| discriminant(&other) == discriminant(refusal);
    let is_clear = |&length: &usize| !scheduler.attempt(&directives[..length]).is_err_and(is_alike);
    (0..=directives.len()).rev().find(is_clear).unwrap_or(0)
}
