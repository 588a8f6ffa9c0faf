//! Views of the user's places, which all guesses share.

use super::{Writer, local};
use crate::codegen::names;
use crate::frontend::sketch::{Origin, PathId, Position};
use crate::request::Heap;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::Member;

/// The most fields of a tuple that can be named.
const LONGEST_TUPLE: usize = 16;

impl Writer<'_> {
    pub(super) fn view_name(&self, path: PathId) -> Ident {
        local(&names::named(&self.sketch.paths[path].name, 'v', path.0).to_string())
    }

    /// Whether a path leads to something of the user's.
    pub(super) fn is_outside(&self, path: PathId) -> bool {
        matches!(
            self.sketch.paths[self.sketch.root(path)].origin,
            Origin::Variable(..) | Origin::Constant(_)
        )
    }

    /// The user's expression for a path that has no index.
    pub(super) fn place(&self, path: PathId) -> TokenStream {
        let origin = &self.sketch.paths[path].origin;
        let parent = origin.parent().map(|parent| self.place(parent));
        match origin {
            Origin::Variable(name, _) => name.to_token_stream(),
            Origin::Constant(tokens) => tokens.clone(),
            Origin::Appended(_) => quote!(#parent),
            Origin::Deref(_) => quote!((*#parent)),
            Origin::Cast(_, ty) => quote!((#parent as #ty)),
            Origin::Accessor(_, method) => quote!(#parent.#method()),
            Origin::Matches(_, pattern) => quote!(::core::matches!(#parent, #pattern)),
            Origin::Field(_, member) => quote!(#parent.#member),
            Origin::Pick(..)
            | Origin::Scratch { .. }
            | Origin::Outcome
            | Origin::Element(_)
            | Origin::Cell(..) => TokenStream::new(),
        }
    }

    /// Whether a path's expression may make a value, as opposed to naming a place.
    fn is_temporary(&self, path: PathId) -> bool {
        let makes_value = |&step: &PathId| {
            let origin = &self.sketch.paths[step].origin;
            matches!(origin, Origin::Constant(_)) || origin.is_computed()
        };
        self.sketch.lineage(path).iter().any(makes_value)
    }

    /// Whether the view of a path is made from another view, and not from the user's own place.
    fn is_derived(&self, path: PathId) -> bool {
        let above =
            self.sketch.paths[path].origin.parent().map(|parent| self.sketch.lineage(parent));
        above.is_some_and(|steps| steps.iter().any(|&step| self.sketch.paths[step].rank > 0))
    }

    /// The type of what is at a path.
    pub(super) fn tag(&self, path: PathId) -> TokenStream {
        let (info, view) = (&self.sketch.paths[path], self.view_name(path));
        if self.is_derived(path) || info.rank > 0 || info.scalar.is_some() {
            quote!(#view.tag())
        } else {
            self.type_of(path)
        }
    }

    /// The same with no view, for a path that has no index.
    pub(super) fn type_of(&self, path: PathId) -> TokenStream {
        let (runtime, place) = (self.runtime, self.place(path));
        let borrow = if self.is_temporary(path) { quote!(&) } else { quote!(&raw const) };
        quote!((#runtime::type_of!(#borrow #place)))
    }

    /// The element type of containers that are not known. It has every field that the nest names, so
    /// that the views compile.
    pub(super) fn decoy(&self) -> TokenStream {
        let members = self.sketch.paths.iter().filter_map(|(_, path)| match &path.origin {
            Origin::Field(_, member) if path.rank > 0 => Some(member),
            _ => None,
        });
        let (mut named, mut numbered) = (Vec::new(), None);
        for member in members {
            match member {
                Member::Named(name) if !named.contains(&name) => named.push(name),
                Member::Named(_) => {}
                Member::Unnamed(position) => {
                    numbered = numbered.max(Some((position.index as usize).min(LONGEST_TUPLE)))
                }
            }
        }
        let links = (0..numbered.map_or(0, |last| last + 1)).map(|_| quote!(&'static XlangDecoy));
        match (&named[..], numbered) {
            ([], None) => quote!(
                type XlangDecoy = ();
            ),
            ([], Some(_)) => quote!(struct XlangDecoy(#(#links),*);),
            _ => quote! {
                struct XlangDecoy { #(#named: &'static XlangDecoy),* }
                impl ::core::ops::Deref for XlangDecoy {
                    type Target = (#(#links,)*);
                    fn deref(&self) -> &Self::Target { __xlang::never() }
                }
            },
        }
    }

    pub(super) fn views(&self) -> TokenStream {
        let paths = &self.sketch.paths;
        let has_view = |&id: &PathId| {
            self.is_outside(id)
                && (paths[id].rank > 0 || paths[id].scalar.is_some() || self.is_derived(id))
        };
        let borrows = |&id: &PathId| !self.is_derived(id);
        let (borrowed, derived): (Vec<_>, Vec<_>) = paths.ids().filter(has_view).partition(borrows);
        borrowed
            .into_iter()
            .map(|id| self.borrow(id))
            .chain(derived.into_iter().map(|id| self.derive(id)))
            .collect()
    }

    /// A view of a scalar, or of the elements of a container, that has a name.
    fn borrow(&self, id: PathId) -> TokenStream {
        let (path, view) = (&self.sketch.paths[id], self.view_name(id));
        let (whole, method) = match path.origin {
            Origin::Element(room)
                if matches!(self.sketch.paths[room].origin, Origin::Appended(_)) =>
            {
                (
                    self.sketch.paths[room].origin.parent().unwrap_or(room),
                    Some(format_ident!("appender")),
                )
            }
            Origin::Element(container) => (container, Some(format_ident!("elements"))),
            Origin::Cell(container, axes) => (container, Some(format_ident!("cells{axes}"))),
            _ => (id, None),
        };
        let (place, container) = (self.place(whole), &self.sketch.paths[whole]);
        let (keep, place) = if self.is_temporary(whole) {
            (quote!(let #view = &#place;), quote!((*#view)))
        } else {
            (TokenStream::new(), place)
        };
        let methods = container.as_slice;
        let value = match method {
            None if path.written => quote!(__xlang::exclusive(&raw mut #place)),
            None => quote!(__xlang::shared(&raw const #place)),
            Some(method) if !path.written => {
                quote!(#place.xlang_shared().#method::<XlangDecoy, #methods>())
            }
            Some(method) if container.maybe_fixed => {
                quote!(#place.xlang_lent().#method::<XlangDecoy, #methods>())
            }
            Some(method) => quote!(#place.xlang_exclusive().#method::<XlangDecoy, #methods>()),
        };
        quote!(#keep let #view = #value;)
    }

    /// A view of a part of each element of another.
    fn derive(&self, id: PathId) -> TokenStream {
        let (path, view) = (&self.sketch.paths[id], self.view_name(id));
        let whole = path.origin.parent().map(|parent| self.view_name(parent));
        match (&path.origin, self.sketch.separate_rows(id)) {
            (Origin::Pick(_, positions), _) => {
                let position = |Position { constant, terms }: &Position| {
                    let terms = terms.iter().map(|&(factor, path)| {
                        let value = self.view_name(path);
                        quote!((#factor, #value.get::<__xlang::usize>()))
                    });
                    quote!(__xlang::position(#constant, [#(#terms),*]))
                };
                let positions = positions.iter().map(position);
                quote!(let #view = #whole.pick([#(#positions),*]);)
            }
            (&(Origin::Element(pick) | Origin::Cell(pick, _)), _)
                if self.sketch.paths[pick].rank == 0 =>
            {
                let method = match path.origin {
                    Origin::Cell(_, axes) => format_ident!("cells{axes}"),
                    _ => format_ident!("elements"),
                };
                let relies = |&step: &PathId| self.sketch.paths[step].as_slice;
                let methods = [Some(pick), self.sketch.paths[pick].origin.parent()]
                    .iter()
                    .flatten()
                    .any(relies);
                let writes = path.written;
                quote!(let #view = #whole.probe::<#writes>().#method::<XlangDecoy, #methods>();)
            }
            (Origin::Field(_, member), _) => {
                let element = local("xlang_element");
                quote!(let #view = #whole.field(#whole.tag().lacks_deref() || #whole.tag().derefs_to_slice(), |#element| &raw const #element.#member);)
            }
            (_, Some(row)) => {
                let (table, writes) = (local(&format!("{view}_table")), path.written);
                let (uniform, heap) = (self.sketch.paths[row].as_slice, self.heap == Heap::Allowed);
                quote! {
                    let mut #table = __xlang::RowTable::new();
                    let #view = #whole.rows::<#writes, #uniform, #heap>(&mut #table);
                }
            }
            _ => quote!(let #view = #whole.inner::<XlangDecoy>();),
        }
    }
}
