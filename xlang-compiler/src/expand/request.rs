//! From a function's attributes to a [`Request`] for each of its nests.

use super::diagnostics::Diagnostics;
use super::items::Function;
use super::reading::{Found, Reading};
use crate::attributes::{Asked, Setting};
use crate::frontend::Guess;
use crate::ir::{ParamId, Sign};
use crate::request::{Heap, Request, Shape};
use crate::schedule::{self, Definitions, Space};
use quote::ToTokens;
use syn::Error;

/// The most specialised shapes for one nest.
const MOST_SHAPES: usize = 256;
/// The fewest variants that a guess gets, so that it has one for each instruction set.
const FEWEST_VARIANTS: usize = 4;

pub fn attach(
    reading: &mut Reading,
    function: &Function,
    definitions: &Definitions,
    diagnostics: &mut Diagnostics,
) {
    let asked = &function.asked;
    check_names(reading, function, diagnostics);
    let spaces = spaces(reading, asked, definitions, diagnostics)
        .unwrap_or_else(|| vec![Space::default(); reading.nests.len()]);
    for (found, space) in reading.nests.iter_mut().zip(spaces) {
        found.requests =
            found.guesses.iter().map(|guess| found.request(guess, asked, space.clone())).collect();
        if found.requests[0].shapes.len() > MOST_SHAPES {
            diagnostics.error(Error::new(
                found.span,
                format!(
                    "this nest has more than {MOST_SHAPES} specialised shapes, which is the limit"
                ),
            ));
            found.requests.iter_mut().for_each(|request| request.shapes.clear());
        }
    }
}

fn spaces(
    reading: &Reading,
    asked: &Asked,
    definitions: &Definitions,
    diagnostics: &mut Diagnostics,
) -> Option<Vec<Space>> {
    let is_tuned = |name: &String| {
        let mut loops = reading.nests.iter().flat_map(|found| found.sketch.loops.iter());
        loops.any(|(_, info)| info.name == *name || info.label.as_ref() == Some(name))
    };
    for directive in asked.demands() {
        let names = |refusal: &&super::Refusal| {
            refusal.names.iter().any(|name| !is_tuned(name) && directive.mentions(name).is_some())
        };
        let meant = reading
            .refusals
            .iter()
            .find(names)
            .or(reading.refusals.last().filter(|_| reading.nests.is_empty()));
        let error = match meant {
            Some(refusal) => refusal.defeats(&directive.name),
            None if reading.nests.is_empty() => {
                Error::new(directive.name.span(), "this function has no loop for the directive")
            }
            None => continue,
        };
        diagnostics.error(error);
        return None;
    }
    let site = |found| {
        let Found { guesses, on_loops, .. }: &Found = found;
        schedule::Site { nest: &guesses[0].nest, on_loops: on_loops.clone() }
    };
    diagnostics.check(schedule::spaces(
        &asked.directives,
        &reading.nests.iter().map(site).collect::<Vec<_>>(),
        definitions,
    ))
}

/// A name in `specialize`, `types` or `pure` that the function does not have is misspelt.
fn check_names(reading: &Reading, function: &Function, diagnostics: &mut Diagnostics) {
    let tokens = || [function.signature.to_token_stream(), function.body.to_token_stream()];
    let words =
        std::cell::LazyCell::new(|| crate::frontend::syntax::words(tokens().into_iter().collect()));
    let is_spelt_right = |name: &str| {
        let is_known = |word: &str| {
            word == "len"
                || word.parse::<usize>().is_ok()
                || words.iter().any(|other| other == word)
        };
        name.split(['.', '(', ')', '[', ']']).filter(|word| !word.is_empty()).all(is_known)
    };
    for (name, tokens) in &function.asked.options.subjects {
        if !is_spelt_right(name)
            && !name.split('.').all(|word| word == "self" || function.around.mentions(word))
        {
            diagnostics.error(Error::new_spanned(tokens, format!("this function has no `{name}`")));
        }
    }
    for setting in function.asked.specializations.iter().flat_map(|one| &one.settings) {
        let params: Vec<_> = (reading.nests.iter())
            .flat_map(|found| {
                found.params(&found.guesses[0], setting).map(|id| &found.guesses[0].nest.params[id])
            })
            .collect();
        let name = &setting.name;
        if params.iter().any(|param| param.sign == Sign::NonNegative)
            && setting.values.iter().any(|&value| value < 0)
        {
            diagnostics
                .error(Error::new_spanned(&setting.tokens, format!("`{name}` is never negative")));
        }
        if !params.is_empty() {
            continue;
        }
        if !is_spelt_right(name) {
            let known: Vec<_> = reading
                .nests
                .iter()
                .flat_map(|found| found.given_names())
                .map(|name| format!("`{name}`"))
                .collect();
            let help = if known.is_empty() {
                String::new()
            } else {
                format!("; its nests have {}", known.join(", "))
            };
            diagnostics.error(Error::new_spanned(
                &setting.tokens,
                format!("this function has no `{name}`{help}"),
            ));
        } else if !reading.nests.is_empty() {
            let span = setting
                .tokens
                .clone()
                .into_iter()
                .next()
                .map_or(reading.name.span(), |token| token.span());
            diagnostics.warn(span, format!("no tuned nest takes `{name}` as an integer or a `bool`, so it is not specialised"));
        }
    }
}

impl Found {
    pub(super) fn request(&self, guess: &Guess, asked: &Asked, space: Space) -> Request {
        let mut shapes: Vec<Shape> = Vec::new();
        for specialization in &asked.specializations {
            let mut combined = vec![Shape::new()];
            for setting in &specialization.settings {
                let ids: Vec<_> = self.params(guess, setting).collect();
                let extended = |shape: &Shape, value| {
                    shape.iter().copied().chain(ids.iter().map(|&id| (id, value))).collect()
                };
                combined = combined
                    .iter()
                    .flat_map(|shape| setting.values.iter().map(|&value| extended(shape, value)))
                    .collect();
            }
            for mut shape in combined {
                shape.sort_unstable();
                shape.dedup_by_key(|(id, _)| *id);
                if !shape.is_empty() && !shapes.contains(&shape) {
                    shapes.push(shape);
                }
            }
        }
        let options = &asked.options;
        let fewest = options.variants.min(FEWEST_VARIANTS);
        let usual = self.guesses.iter().filter(|guess| !guess.layout.is_unusual()).count();
        let share =
            options.variants.saturating_sub(fewest * (self.guesses.len() - usual)) / usual.max(1);
        Request {
            fp: options.fp,
            budget: if guess.layout.is_unusual() { fewest } else { share.max(fewest) },
            shapes,
            heap: if options.realtime { Heap::Forbidden } else { Heap::Allowed },
            threads: options.threads.is_some() || space.parallel().is_some(),
            space,
            ..Request::default()
        }
    }

    /// The parameters that a setting names, itself or through a variable that is set to it.
    fn params<'a>(
        &'a self,
        guess: &'a Guess,
        setting: &'a Setting,
    ) -> impl Iterator<Item = ParamId> + 'a {
        let is_named = |id: &ParamId| {
            let name = &guess.nest.params[*id].name;
            *name == setting.name || self.site.are_aliases(name, &setting.name)
        };
        guess.interface.params.iter().map(|&(id, _)| id).filter(is_named)
    }

    fn given_names(&self) -> impl Iterator<Item = &str> {
        let guess = &self.guesses[0];
        guess.interface.params.iter().map(|&(id, _)| guess.nest.params[id].name.as_str())
    }
}
