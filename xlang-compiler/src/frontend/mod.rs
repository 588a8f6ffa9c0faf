//! Reads the loop nests of a Rust function into the IR.
//!
//! [`search`] finds the loops and reads each into a [`Sketch`](sketch::Sketch), which has no types
//! yet. [`guesses`] builds a [`Nest`] from a sketch for each likely typing. What cannot be read is an
//! obstacle: a [`syn::Error`] on the tokens that are the cause.

mod build;
mod find;
pub(crate) mod hint;
mod initialiser;
pub(crate) mod items;
mod read;
pub(crate) mod sketch;
pub(crate) mod surroundings;
pub(crate) mod syntax;
pub(crate) mod types;

pub use build::{Given, Guess, Interface, Target};
pub use find::{Candidate, Client, Enclosure, Source, search};
pub use surroundings::{Declarations, Surroundings};
pub use types::Prim;

use crate::ir::Nest;
use build::{Case, Layout, Order};
use hint::Hint;
use sketch::{Origin, Sketch};

/// The most guesses that are compiled for one nest.
const MOST_GUESSES: usize = 8;

/// A nest for each likely typing of a sketch, best first. It fails if none can be built.
pub fn guesses(sketch: &Sketch, target: Target) -> syn::Result<Vec<Guess>> {
    let (typings, mut obstacle, mut built) = (sketch.types.guesses(), None, Vec::<Guess>::new());
    for case in [Case::Usual, Case::Doubled, Case::General] {
        let leaves_some_out = |Guess { interface, .. }: &Guess| {
            interface.has_strides || (case == Case::General && !interface.conditions.is_empty())
        };
        if case != Case::Usual && !built.iter().any(leaves_some_out) {
            continue;
        }
        let pairs = orders(sketch)
            .iter()
            .flat_map(|&order| typings.iter().map(move |typing| (typing, order)));
        for (typing, order) in pairs.take(MOST_GUESSES - built.len()) {
            match build::build(sketch, typing.clone(), Layout { order, case }, target) {
                Ok(guess) => built.push(guess),
                Err(error) => obstacle = obstacle.or(Some(error)),
            }
        }
    }
    obstacle.filter(|_| built.is_empty()).map_or(Ok(built), Err)
}

/// The likely layouts of a sketch's matrices.
fn orders(sketch: &Sketch) -> &'static [Order] {
    let is_lane = |(_, path): (_, &sketch::Path)| matches!(path.origin, Origin::Element(of) if sketch.paths[of].hint.is_library_view());
    let mut matrices = sketch.paths.iter().filter_map(|(_, path)| match path.origin {
        Origin::Cell(matrix, _) => Some(&sketch.paths[matrix].hint),
        _ => None,
    });
    match matrices.next() {
        None if sketch.paths.iter().any(is_lane) => &[Order::Last, Order::Neither],
        None => &[Order::Last],
        Some(Hint::Named(name, _)) if name.contains("Array") => &[Order::Last, Order::Neither],
        Some(hint) if hint.is_library_view() => &[Order::First, Order::Neither],
        Some(hint) if hint.is_library_array() => &[Order::First],
        Some(_) => &[Order::Last, Order::First],
    }
}

/// The nests of the last function in `source`, each under its first guess, for a release build. The
/// other items in `source` are visible to it.
///
/// It fails with the first obstacle if there is no nest.
pub fn read_nests(source: &str) -> syn::Result<Vec<Nest>> {
    #[derive(Default)]
    struct Collector {
        nests: Vec<Nest>,
        obstacle: Option<syn::Error>,
    }

    impl Client for Collector {
        fn nest(&mut self, candidate: Candidate) -> syn::Result<()> {
            self.nests.push(guesses(&candidate.sketch, Target::default())?.remove(0).nest);
            Ok(())
        }

        fn refused(&mut self, _: &syn::Expr, obstacle: syn::Error) {
            self.obstacle.get_or_insert(obstacle);
        }
    }

    let file = syn::parse_file(source)?;
    let mut around = Surroundings::default();
    around.items.push(&file.items);
    let mut functions = file
        .items
        .iter()
        .filter_map(|item| if let syn::Item::Fn(function) = item { Some(function) } else { None });
    let Some(function) = functions.next_back() else {
        return syntax::obstacle_at(proc_macro2::Span::call_site(), "there is no function");
    };
    let mut collector = Collector::default();
    search(&function.sig, &function.block, around, &mut collector);
    collector.obstacle.filter(|_| collector.nests.is_empty()).map_or(Ok(collector.nests), Err)
}
