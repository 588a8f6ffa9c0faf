//! Constant conditions that prove what the front end assumed about names and types.

use super::{Writer, local};
use crate::frontend::Guess;
use crate::frontend::sketch::{Origin, PathId, Vocabulary, Witness};
use crate::frontend::syntax::{last_name, writes};
use crate::frontend::types::{Prim, TypeVar};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

/// The name of a primitive type, whatever the user has called by it.
pub fn primitive(prim: Prim) -> TokenStream {
    let name = format_ident!("{}", if prim.is_loose() { "i32" } else { prim.name() });
    quote!(__xlang::#name)
}

/// The types in the source that are in each class, as tags.
struct Anchors<'a> {
    writer: &'a Writer<'a>,
    guess: &'a Guess,
    tags: Vec<(TypeVar, TokenStream)>,
}

impl Anchors<'_> {
    fn of(&self, class: TypeVar) -> impl Iterator<Item = &TokenStream> {
        self.tags
            .iter()
            .filter(move |(other, _)| self.writer.sketch.types.same(class, *other))
            .map(|(_, tag)| tag)
    }

    /// A class that the source names nowhere has one guess.
    fn first(&self, class: TypeVar) -> TokenStream {
        self.of(class).next().cloned().unwrap_or_else(|| {
            let ty = primitive(self.guess.typing.get(class).unwrap_or(Prim::Count));
            quote!(__xlang::Tag::<#ty>::NEW)
        })
    }
}

impl Writer<'_> {
    /// That reaching each path runs no `Deref` of the user's. They come before any view is taken.
    pub(super) fn access_proofs(&self) -> Vec<(PathId, TokenStream)> {
        let (paths, tag) = (&self.sketch.paths, local("xlang_tag"));
        let (mut proofs, mut proved) = (Vec::new(), Vec::new());
        for (id, path) in paths.iter().filter(|&(id, path)| path.rank == 0 && self.is_outside(id)) {
            let is_declared_reference = |parent: PathId| matches!(paths[parent].origin, Origin::Variable(_, at) if self.site.bindings[at].is_reference);
            match path.origin {
                Origin::Deref(parent) if !is_declared_reference(parent) => {
                    let pointer = self.type_of(parent);
                    proofs.push((id, quote!(#pointer.is_pointer())));
                }
                Origin::Field(parent, _) if !proved.contains(&parent) => {
                    let whole = self.type_of(parent);
                    proofs.push((id, quote!(({ let #tag = #whole.peel().peel(); #tag.lacks_deref() || #tag.derefs_to_slice() }))));
                    proved.push(parent);
                }
                _ => {}
            }
        }
        proofs
    }

    pub(super) fn callee_name(&self, callee: usize) -> Ident {
        local(&format!("xlang_callee{callee}"))
    }

    /// Statements that name the pure functions, and the conditions that hold for every guess.
    pub(super) fn type_proofs(&self, guess: &Guess) -> (TokenStream, Vec<TokenStream>) {
        let (sketch, runtime) = (self.sketch, self.runtime);
        let mut anchors = Anchors { writer: self, guess, tags: Vec::new() };
        let mut proofs = Vec::new();
        for (id, path) in sketch.paths.iter().filter(|&(id, _)| self.is_outside(id)) {
            let (Some(class), tag) = (path.scalar, self.tag(id)) else { continue };
            proofs
                .extend((path.by_value && path.is_invariant()).then(|| quote!(!#tag.is_pointer())));
            anchors
                .tags
                .push((class, if path.is_invariant() { quote!(#tag.number()) } else { tag }));
        }
        for witness in &sketch.witnesses {
            if let Witness::Type(ty, class) = witness {
                anchors.tags.push((*class, quote!(__xlang::Tag::<#ty>::NEW)));
            }
        }
        let mut statements = TokenStream::new();
        for (at, callee) in sketch.callees.iter().enumerate() {
            let (name, path) = (self.callee_name(at), &callee.path);
            let parameters: Vec<_> =
                (0..callee.arguments.len()).map(|at| local(&format!("xlang_{at}"))).collect();
            let value = |&class: &TypeVar| {
                anchors.of(class).next().map_or(quote!(__xlang::any()), |tag| quote!(#tag.value()))
            };
            let (values, result) =
                (callee.arguments.iter().map(value), local(&format!("{name}_result")));
            statements.extend(quote! {
                let #name = |#(#parameters),*| #path(#(#parameters),*);
                let #result = #runtime::type_of!(&#name(#(#values),*));
            });
            anchors.tags.push((callee.result, quote!(#result)));
        }
        proofs.extend(sketch.witnesses.iter().flat_map(|witness| self.prove(witness, &anchors)));
        (statements, super::arguments::distinct(proofs))
    }

    fn prove(&self, witness: &Witness, anchors: &Anchors) -> Vec<TokenStream> {
        let runtime = self.runtime;
        let proof = match witness {
            Witness::Type(..) => return Vec::new(),
            Witness::SliceMethod(path, ..) if !self.is_outside(*path) => return Vec::new(),
            Witness::SliceMethod(path, method, arguments) => {
                let tag = self.tag(*path);
                self.unshadowed(&quote!(#tag.number().container()), method, *arguments)
            }
            Witness::Inline(path) | Witness::Complex(path) | Witness::Receiver(path, _)
                if !self.is_outside(*path) =>
            {
                quote!(false)
            }
            Witness::Methods(class, vocabulary) => {
                let speaks = |tag| match vocabulary {
                    Vocabulary::Primitive => quote!(#tag.is_primitive()),
                    Vocabulary::Float => quote!((#tag.is_primitive() || #tag.is_float())),
                    Vocabulary::Order => {
                        quote!((#tag.is_primitive() || #tag.is_float() || #tag.is_ord()))
                    }
                    Vocabulary::NumCast => quote!(#tag.is_num_cast()),
                    Vocabulary::FromPrimitive => quote!(#tag.is_from_primitive()),
                };
                return anchors.of(*class).map(speaks).collect();
            }
            Witness::Unshadowed(class, method, arguments) => {
                self.unshadowed(&anchors.first(*class), method, *arguments)
            }
            Witness::Comparison(path, class) => {
                let (tag, function) = (anchors.first(*class), local("xlang_function"));
                let test = format_ident!("is_{}", last_name(path));
                quote!(({ let #function = #path; if false { let _ = #function(#tag.value(), #tag.value()); } __xlang::tag(&raw const #function).#test() }))
            }
            Witness::Constructor(path, class) => {
                let tag = anchors.first(*class);
                quote!(#runtime::type_of!(&#path(#tag.value(), #tag.value())).is_complex())
            }
            Witness::Distinct(one, other) => {
                quote!(({ let #one = true; #[allow(unused_variables)] let #other = false; #one }))
            }
            Witness::Inline(path) => {
                let tag = self.tag(*path);
                quote!((#tag.lacks_deref() && !#tag.needs_drop()))
            }
            Witness::Complex(path) => {
                let tag = self.tag(*path);
                quote!(#tag.peel().is_complex())
            }
            Witness::Receiver(path, owner) => {
                let (tag, ty, (generics, _, bounds)) =
                    (self.tag(*path), &owner.ty, owner.generics.split_for_impl());
                quote!(({
                    trait XlangOwner { fn xlang_is_owner(self) -> __xlang::bool where Self: ::core::marker::Sized { true } }
                    impl #generics XlangOwner for __xlang::Tag<#ty> #bounds {}
                    #tag.peel().peel().xlang_is_owner()
                }))
            }
        };
        vec![proof]
    }

    /// On a reference, a trait's method comes before the type's own. A decoy on `&mut &T` is chosen
    /// only if there is none, or if it is that of `Ord`, which agrees.
    fn unshadowed(&self, tag: &TokenStream, method: &Ident, arguments: usize) -> TokenStream {
        let runtime = self.runtime;
        let (ty, value) = if method == "pow" {
            (quote!(__xlang::u32), quote!(2u32))
        } else {
            (quote!(__xlang::Decoy), quote!(__xlang::any()))
        };
        let (types, values) = (vec![ty; arguments], vec![value; arguments]);
        let (mutable, borrow) = if writes(method) {
            (quote!(mut), quote!(exclusive))
        } else {
            (quote!(), quote!(reference))
        };
        let method = local(&method.to_string());
        let is_order = ["min", "max", "clamp"]
            .iter()
            .any(|name| method == name)
            .then(|| quote!(|| #tag.is_ord()));
        quote!(({
            trait XlangFallback { fn #method(&mut self, #(_: #types),*) -> __xlang::Decoy { __xlang::Decoy } }
            impl<T> XlangFallback for &#mutable T {}
            #runtime::type_of!(&#tag.#borrow().#method(#(#values),*)).is::<__xlang::Decoy>() #is_order
        }))
    }
}
