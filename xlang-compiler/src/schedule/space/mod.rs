//! From the attributes of a function to the schedules that they ask for, for each of its nests.

mod attribute;
mod definition;
mod draft;
mod parameter;
mod placement;

pub use attribute::{Attribute, is_directive};
pub use definition::{Definition, Definitions};

use super::Directive;
use super::text::{Call, Extent, Values, read_directive};
use crate::ir::{LoopId, Nest, Unroll};
use draft::{Draft, Scope};
use placement::Placement;
use proc_macro2::Span;

/// The most schedules that the attributes may ask for, for one nest.
const MAX_SCHEDULES: usize = 256;

/// The schedules that the user asks to try on one nest. Not all of them need be legal.
#[derive(Clone, Debug)]
pub struct Space {
    pub(super) candidates: Vec<Candidate>,
    pub(super) asked: Asked,
}

/// What the user wants done with the directives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Asked {
    /// They are attributes of their own, which the planner completes.
    Completed,
    /// They stand in `schedule`.
    AsWritten,
    /// They stand in `schedule`, beside `tune`.
    Both,
}

/// The user's directives, at one value of each parameter.
#[derive(Clone, Debug, Default)]
pub(super) struct Candidate {
    pub steps: Vec<Step<Directive>>,
    /// An `unroll` that names no loop.
    pub innermost: Option<Step<Unroll>>,
}

impl Candidate {
    /// Where the directive at this index is written, or the last one if there are fewer.
    pub fn extent(&self, index: usize) -> Extent {
        let all = self.steps.iter().map(|step| step.extent);
        let all = all.chain(self.innermost.as_ref().map(|step| step.extent));
        all.take(index.saturating_add(1))
            .last()
            .unwrap_or(Extent(Span::call_site(), Span::call_site()))
    }

    pub fn directives(&self) -> Vec<Directive> {
        self.steps.iter().map(|step| step.action.clone()).collect()
    }
}

/// Something that the user asks for, and where.
#[derive(Clone, Debug)]
pub(super) struct Step<T> {
    pub action: T,
    pub extent: Extent,
}

impl<T: PartialEq> PartialEq for Step<T> {
    fn eq(&self, other: &Self) -> bool {
        self.action == other.action
    }
}

impl Default for Space {
    fn default() -> Space {
        Space { candidates: vec![Candidate::default()], asked: Asked::Completed }
    }
}

impl Space {
    /// Whether the schedules are to be compiled as they are, and not completed by the planner.
    pub fn is_exact(&self) -> bool {
        self.asked == Asked::AsWritten
    }

    /// Where its first `parallel` is written, if it has one.
    pub fn parallel(&self) -> Option<Span> {
        let mut steps = self.candidates.iter().flat_map(|one| &one.steps);
        steps.find(|step| step.action.is_parallel()).map(|step| step.extent.0)
    }

    /// Whether no directive applies to the nest.
    pub fn is_empty(&self) -> bool {
        self.candidates.iter().all(|one| one.steps.is_empty() && one.innermost.is_none())
    }
}

/// A nest, and the attributes on its loops in the order of the text.
pub struct Site<'a> {
    pub nest: &'a Nest,
    pub on_loops: Vec<(LoopId, Attribute)>,
}

/// The space of each site. The function's directives come first, then those on the loops.
pub fn spaces(
    on_function: &[Attribute],
    sites: &[Site],
    definitions: &Definitions,
) -> syn::Result<Vec<Space>> {
    let on_loops = || sites.iter().flat_map(|site| &site.on_loops).map(|(_, attribute)| attribute);
    let mut shared = Draft::new(definitions, on_function.iter().chain(on_loops()));
    on_function.iter().try_for_each(|attribute| shared.add(attribute, None))?;
    let mut drafts = Vec::new();
    for site in sites {
        let mut draft = shared.clone();
        for (id, attribute) in &site.on_loops {
            draft.add(attribute, Some((site.nest, *id)))?;
        }
        drafts.push(draft);
    }
    if sites.is_empty() {
        shared
            .parameters
            .points()?
            .iter()
            .try_for_each(|at| candidates(&shared, at, None).map(drop))?;
    }
    Draft::require_parameters_used(&drafts)?;

    let mut placement = Placement::new(sites.iter().map(|site| site.nest).collect());
    let mut spaces = Vec::new();
    for (index, (site, draft)) in sites.iter().zip(&drafts).enumerate() {
        let mut all: Vec<Candidate> = Vec::new();
        for values in draft.parameters.points()? {
            for new in candidates(draft, &values, Some((&mut placement, index)))? {
                if !all.iter().any(|old| old.steps == new.steps && old.innermost == new.innermost) {
                    all.push(new);
                }
            }
            if let Some((call, _)) = draft.calls.last().filter(|_| all.len() > MAX_SCHEDULES) {
                return Err(too_many(call.extent));
            }
        }
        let attributes = || on_function.iter().chain(site.on_loops.iter().map(|(_, on)| on));
        let has = |name| attributes().any(|attribute| attribute.name == name);
        let asked = match (has("schedule"), has("tune")) {
            (false, _) => Asked::Completed,
            (true, false) => Asked::AsWritten,
            (true, true) => Asked::Both,
        };
        spaces.push(Space { candidates: all, asked });
    }
    let named = shared.calls.iter().enumerate().filter(|(_, (_, scope))| *scope == Scope::Function);
    placement.require_placed(named.map(|(index, (call, _))| (index, call)))?;
    Ok(spaces)
}

fn too_many(extent: Extent) -> syn::Error {
    extent.error(format!(
        "this asks for more than {MAX_SCHEDULES} schedules, which is the limit\n\
         help: narrow the parameters, or add a `where` constraint"
    ))
}

/// One candidate, or one for each order that `permute` asks for.
fn candidates(
    draft: &Draft,
    values: &Values,
    mut place: Option<(&mut Placement, usize)>,
) -> syn::Result<Vec<Candidate>> {
    let mut all = vec![Candidate::default()];
    for (index, (call, scope)) in draft.calls.iter().enumerate() {
        let extent = call.extent;
        let mut choices = choices(call, values)?;
        if let (Scope::Innermost, [Directive::Unroll(_, action)]) = (scope, &choices[..]) {
            if all[0].innermost.is_some() {
                return Err(extent.error("the innermost loop is unrolled twice"));
            }
            all.iter_mut().for_each(|one| one.innermost = Some(Step { action: *action, extent }));
            continue;
        }
        if let (Scope::Function, Some((placement, site))) = (scope, &mut place) {
            choices.retain_mut(|directive| placement.place(index, directive, *site, &all[0].steps));
        }
        if all.len() * choices.len() > MAX_SCHEDULES {
            return Err(too_many(extent));
        }
        if !choices.is_empty() {
            let extended = |one: &Candidate, action: &Directive| {
                let mut one = one.clone();
                one.steps.push(Step { action: action.clone(), extent });
                one
            };
            all = all.iter().flat_map(|one| choices.iter().map(|d| extended(one, d))).collect();
        }
    }
    Ok(all)
}

fn choices(call: &Call, values: &Values) -> syn::Result<Vec<Directive>> {
    if call.name != "permute" || call.arguments.is_empty() {
        return Ok(match read_directive(call, values)? {
            // A parameter that passes through zero has the loop as it is among its variants.
            Directive::Skew { factor: 0, .. } => Vec::new(),
            directive => vec![directive],
        });
    }
    let mut orders = vec![Vec::new()];
    for (placed, argument) in call.arguments.iter().enumerate() {
        let name = argument.loop_name()?;
        let inserted =
            |order: &Vec<_>, at| [&order[..at], std::slice::from_ref(&name), &order[at..]].concat();
        orders = orders.iter().flat_map(|o| (0..=placed).rev().map(|at| inserted(o, at))).collect();
        if orders.len() > MAX_SCHEDULES {
            return Err(too_many(call.extent));
        }
    }
    Ok(orders.into_iter().map(Directive::Order).collect())
}
