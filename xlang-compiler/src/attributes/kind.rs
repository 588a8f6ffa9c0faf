//! Telling xlang's attributes from everyone else's.

use syn::punctuated::Punctuated;
use syn::{Attribute, Meta, Token};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Tune,
    Specialize,
    Schedule,
    /// A directive that is exported as an attribute of its own.
    Directive,
    /// Any other directive, which can stand only on a loop.
    OnLoop,
}

impl Kind {
    pub fn named(name: &str) -> Option<Kind> {
        const DIRECTIVES: [&str; 5] = ["unroll", "interchange", "tile", "vectorize", "parallel"];
        match name {
            "tune" => Some(Kind::Tune),
            "specialize" => Some(Kind::Specialize),
            "schedule" => Some(Kind::Schedule),
            _ if DIRECTIVES.contains(&name) => Some(Kind::Directive),
            _ => crate::schedule::is_directive(name).then_some(Kind::OnLoop),
        }
    }

    /// A macro cannot resolve a path, and the crate may be renamed, so the last segment decides.
    pub fn of(path: &syn::Path) -> Option<Kind> {
        Kind::named(&path.segments.last()?.ident.to_string())
    }

    /// Whether an attribute is one of ours, or holds one under `cfg_attr`.
    pub fn is_within(attribute: &Attribute) -> bool {
        fn holds(meta: &Meta) -> bool {
            Kind::of(meta.path()).is_some()
                || conditional(meta).is_some_and(|(_, inner)| inner.iter().any(holds))
        }
        holds(&attribute.meta)
    }
}

/// The predicate and the attributes of a `cfg_attr`.
pub fn conditional(meta: &Meta) -> Option<(proc_macro2::TokenStream, Vec<Meta>)> {
    let list = meta.require_list().ok().filter(|list| list.path.is_ident("cfg_attr"))?;
    let parts = |input: syn::parse::ParseStream| {
        let mut predicate = proc_macro2::TokenStream::new();
        while !input.peek(Token![,]) {
            predicate.extend([input.parse::<proc_macro2::TokenTree>()?]);
        }
        input.parse::<Token![,]>()?;
        Ok((
            predicate,
            Punctuated::<Meta, Token![,]>::parse_terminated(input)?.into_iter().collect(),
        ))
    };
    list.parse_args_with(parts).ok()
}
