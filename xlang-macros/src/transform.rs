//! Carries users' transformations to the functions that call them.
//!
//! Macro invocations share no state, so each definition becomes a `macro_rules!` of its name. An
//! attribute that meets `name!(..)` expands to a call of that macro around the whole function. The
//! macro adds its definitions and hands everything back as a [`Pending`], until none is missing.

use proc_macro2::{Group, Ident, Punct, Spacing, TokenStream, TokenTree};
use quote::{format_ident, quote};
use std::hash::{DefaultHasher, Hash, Hasher};
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Result, Token, Visibility};
use xlang_compiler::schedule::{Definition, Definitions};

/// Expands `(path of xlang) definitions`.
pub fn define(input: TokenStream) -> Result<TokenStream> {
    let parse =
        |input: ParseStream| Ok((input.parse::<Group>()?.stream(), Definition::parse_all(input)?));
    let (xlang, definitions) = parse.parse2(input)?;
    let block = definitions.iter().map(|Definition { name, parameters, body, .. }| {
        let body = anchor_paths(body.clone());
        quote!(fn #name(#(#parameters),*) { #body })
    });
    let block: TokenStream = block.collect();
    let items = definitions.iter().map(|Definition { attributes, visibility, name, .. }| {
        // Exported macros all land in the crate's root, where two of one name would collide.
        let mut hasher = DefaultHasher::new();
        let place = name.span().unwrap();
        (block.to_string(), place.file(), place.line(), place.column()).hash(&mut hasher);
        let hidden = format_ident!("__xlang_{name}_{:x}", hasher.finish());
        let export = matches!(visibility, Visibility::Public(_)).then(|| quote!(#[macro_export]));
        quote! {
            #(#attributes)*
            #[doc(hidden)]
            #[allow(unused_macros, non_local_definitions)]
            #export
            macro_rules! #hidden {
                ($($pending:tt)*) => { #xlang::__resume! { #name { #block } $($pending)* } };
            }
            #(#attributes)*
            #[doc(inline)]
            #[allow(unused_imports, clippy::single_component_path_imports)]
            #visibility use #hidden as #name;
        }
    });
    Ok(items.collect())
}

/// Turns `crate` into `$crate`, so that it means the defining crate wherever it is used.
fn anchor_paths(tokens: TokenStream) -> TokenStream {
    let anchored = tokens.into_iter().flat_map(|token| match token {
        TokenTree::Ident(word) if word == "crate" => {
            vec![Punct::new('$', Spacing::Alone).into(), word.into()]
        }
        TokenTree::Group(group) => {
            let mut new = Group::new(group.delimiter(), anchor_paths(group.stream()));
            new.set_span(group.span());
            vec![new.into()]
        }
        token => vec![token],
    });
    anchored.collect()
}

/// An attribute and its item, on their way to the definitions that they need.
pub struct Pending {
    attribute: Ident,
    arguments: TokenStream,
    item: TokenStream,
    definitions: Definitions,
    /// The same as tokens: `name { block } (path)` for each.
    fetched: TokenStream,
}

impl Pending {
    pub fn new(attribute: Ident, arguments: TokenStream, item: TokenStream) -> Pending {
        let (definitions, fetched) = Default::default();
        Pending { attribute, arguments, item, definitions, fetched }
    }

    /// The macro call that fetches the next definition, or the tuned item once all are there.
    pub fn expand(self) -> TokenStream {
        let Pending { attribute, arguments, item, definitions, fetched } = self;
        // A path in a module means something else out here, so its functions fetch for themselves.
        let is_module = || syn::parse2::<syn::ItemMod>(item.clone()).is_ok();
        match definitions.first_missing(quote!(#[#attribute(#arguments)] #item)) {
            Some(path) if !is_module() => {
                quote!(#path! { (#path) #fetched; #attribute (#arguments) #item })
            }
            _ => xlang_compiler::expand::expand(
                crate::FEATURES,
                attribute,
                arguments,
                item,
                &definitions,
            ),
        }
    }
}

/// Reads what a definition's macro hands back.
impl Parse for Pending {
    fn parse(input: ParseStream) -> Result<Pending> {
        let (mut definitions, mut fetched) = (Definitions::default(), TokenStream::new());
        while input.parse::<Option<Token![;]>>()?.is_none() {
            let (name, block, path): (Ident, Group, Group) =
                (input.parse()?, input.parse()?, input.parse()?);
            fetched.extend(quote!(#name #block #path));
            definitions.add(&path.stream(), name, Definition::parse_all.parse2(block.stream())?);
        }
        let (attribute, arguments) = (input.parse()?, input.parse::<Group>()?.stream());
        Ok(Pending { attribute, arguments, item: input.parse()?, definitions, fetched })
    }
}
