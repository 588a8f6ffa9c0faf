//! Reaches the user's path to xlang from a generated module, where their names are not in scope.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;

/// Items that import `path` as `name` into a module that is declared where `path` was written.
pub fn from_parent(path: &TokenStream, name: &TokenStream) -> TokenStream {
    let first = match path.clone().into_iter().next() {
        Some(TokenTree::Ident(first)) if first != "crate" && first != "$crate" => first,
        _ => return quote!(use #path as #name;),
    };
    let ascent = (first == "super").then(|| quote!(super::super::));
    // The user's names come into a module of their own, so that they shadow none of ours.
    quote! {
        mod outside {
            #[allow(unused_imports, clippy::wildcard_imports)]
            use super::super::*;
            pub(super) use #ascent #path as #name;
        }
        use self::outside::#name;
    }
}
