//! Directives as attributes, and the loop that one on a `for` leaves out.

use crate::ir::{LoopId, Nest, Node, find_loop};
use crate::schedule::LoopName;
use crate::schedule::text::{Argument, Call, directive_names, idents, is_word};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

/// `#[name(arguments)]`
#[derive(Clone, Debug)]
pub struct Attribute {
    /// The last segment of its path.
    pub name: Ident,
    pub arguments: TokenStream,
}

impl Attribute {
    /// Where the attribute names a loop with this variable or label.
    pub fn mentions(&self, name: &str) -> Option<Span> {
        let found = idents(self.arguments.clone()).into_iter().find(|ident| ident == name);
        found.filter(|_| is_directive(&self.name.to_string())).map(|ident| ident.span())
    }
}

/// Whether an attribute of this name belongs to the schedule language.
pub fn is_directive(name: &str) -> bool {
    name == "schedule" || directive_names().any(|known| known == name)
}

/// Fills in the loop that a call on that loop leaves out. A call that names its loops stays as it is.
pub fn name_the_loop(call: &mut Call, nest: &Nest, id: LoopId) -> syn::Result<()> {
    let span = call.name.span();
    let name = |id| Argument::of_text(&LoopName::of(nest, id).to_string(), span);
    let arguments = &mut call.arguments;
    let missing = match (call.name.to_string().as_str(), arguments.len()) {
        ("interchange" | "coalesce", 0) => {
            let inner = only_inner_loop(nest, id).ok_or_else(|| no_inner_loop(span))?;
            arguments.push(name(inner)?);
            Some(0)
        }
        ("tile", _) => {
            let mut next = Some(id);
            for size in arguments.iter_mut().filter(|size| size.as_setting().is_none()) {
                let id = next.ok_or_else(|| no_inner_loop(span))?;
                let name = name(id)?;
                *size = Argument(quote!(#name = #size).into_iter().collect());
                next = only_inner_loop(nest, id);
            }
            None
        }
        ("vectorize", _) => arguments.iter().all(|it| it.as_setting().is_some()).then_some(0),
        ("parallel", 1) => {
            let words = ["block", "cyclic", "block_cyclic"];
            arguments[0]
                .0
                .first()
                .is_some_and(|first| words.iter().any(|word| is_word(first, word)))
                .then_some(0)
        }
        ("reverse" | "fission" | "memoize" | "parallel", 0) | ("stripmine" | "skew", 2) => Some(0),
        ("unroll" | "jam" | "shift" | "peel" | "interchange" | "fuse" | "coalesce", 1) => Some(0),
        ("pack", 1) | ("prefetch", 2) => Some(1),
        _ => None,
    };
    if let Some(at) = missing {
        arguments.insert(at, name(id)?);
    }
    Ok(())
}

fn only_inner_loop(nest: &Nest, id: LoopId) -> Option<LoopId> {
    let mut inner = find_loop(&nest.body, id)?.body.iter().filter_map(|node| match node {
        Node::Loop(inner) => Some(inner.id),
        Node::Stmt(_) => None,
    });
    inner.next().filter(|_| inner.next().is_none())
}

fn no_inner_loop(span: Span) -> syn::Error {
    syn::Error::new(span, "name the other loop: this one does not hold exactly one")
}
