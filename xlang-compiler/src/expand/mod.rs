//! Expands an attribute: reads the functions under it, compiles their nests, and rewrites the item.
//!
//! Each nest becomes a call site, which tries a kernel, and the user's own tokens as the fallback.
//! Whatever goes wrong, the item is still emitted, with every diagnostic beside it.

mod diagnostics;
mod function;
mod items;
mod neighbours;
mod outline;
mod reading;
mod request;
mod rewrite;
mod site;
mod threads;
mod worth;

pub use diagnostics::Diagnostics;
pub use neighbours::Neighbours;
pub use reading::{Found, Reading, Refusal};

use crate::environment::{Build, Features};
use crate::frontend::items::Items;
use crate::schedule::Definitions;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

/// Expands `#[name(arguments)] item`, and with it every other attribute of xlang's on the item.
pub fn expand(
    features: Features,
    name: Ident,
    arguments: TokenStream,
    item: TokenStream,
    definitions: &Definitions,
) -> TokenStream {
    if crate::record::is_wanted() {
        crate::record::print(&name, &arguments, &item, definitions);
    }
    expand_for(&Build::current(features), name, arguments, item, definitions)
}

/// [`expand`], for a given build.
pub fn expand_for(
    build: &Build,
    name: Ident,
    arguments: TokenStream,
    item: TokenStream,
    definitions: &Definitions,
) -> TokenStream {
    // What does not parse is left for rustc to report.
    let Ok(mut parsed) = syn::parse2::<syn::Item>(item.clone()) else { return item };
    let mut diagnostics = Diagnostics::default();
    build.error.iter().for_each(|message| diagnostics.error(syn::Error::new(name.span(), message)));
    let (items, owner) = Neighbours::of(name.span(), &item).scope();
    let own = syn::Meta::List(syn::MetaList {
        path: name.into(),
        delimiter: syn::MacroDelimiter::Paren(Default::default()),
        tokens: arguments,
    });
    let mut walk = items::Walk {
        diagnostics: &mut diagnostics,
        definitions,
        owner,
        visit: &mut |function, diagnostics| {
            function::tune(function, build, definitions, diagnostics)
        },
    };
    walk.item(&mut parsed, Some(own), None, &items);
    rewrite::keep_groups(&mut parsed);
    let (item, errors) = (parsed.into_token_stream(), diagnostics.into_errors());
    quote!(#item #errors)
}

/// Reads every function of a file that an attribute applies to, as a release build would.
pub fn read_file(
    mut file: syn::File,
    definitions: &Definitions,
    diagnostics: &mut Diagnostics,
) -> Vec<Reading> {
    let mut readings = Vec::new();
    let mut read = |function: items::Function, diagnostics: &mut Diagnostics| {
        let reading =
            Reading::new(&function, Build::default().pointer_width, definitions, diagnostics);
        let is_tuned = !reading.nests.is_empty();
        readings.push(reading);
        is_tuned
    };
    let mut walk = items::Walk { diagnostics, definitions, owner: None, visit: &mut read };
    let mut items = Items::default();
    items.push(&file.items);
    for item in &mut file.items {
        walk.item(item, None, None, &items);
    }
    readings
}
