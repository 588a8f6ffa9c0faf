//! One guess at a call site: the checks of its types, and the arguments of its kernel.

use super::proofs::primitive;
use super::{Writer, local};
use crate::frontend::sketch::{Origin, Outcome, PathId, Witness};
use crate::frontend::types::Prim;
use crate::frontend::{Given, Guess};
use crate::ir::{DerivedOp, ParamId, ParamSource, Poly, Sym};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

/// Drops the repeats of earlier entries.
pub fn distinct(list: Vec<TokenStream>) -> Vec<TokenStream> {
    let mut seen = std::collections::HashSet::new();
    list.into_iter().filter(|tokens| seen.insert(tokens.to_string())).collect()
}

/// Each expression leaves its closure through `?` if the guess is wrong.
struct Attempt<'a> {
    writer: &'a Writer<'a>,
    guess: &'a Guess,
    pointer_width: u32,
}

impl Writer<'_> {
    /// A `bool`: whether the guess is right and its kernel has run the nest.
    pub(super) fn attempt(&self, module: &Ident, guess: &Guess) -> TokenStream {
        let attempt = Attempt { writer: self, guess, pointer_width: guess.target.pointer_width };
        let interface = &guess.interface;
        let params = interface.params.iter().map(|&(_, given)| attempt.given(given));
        let inputs = interface.inputs.iter().map(|&path| attempt.input(path));
        let functions = interface.functions.iter().map(|&callee| attempt.function(callee));
        let arrays = interface.arrays.iter().map(|array| array.path);
        let arrays = arrays.filter(|&path| {
            !matches!(self.sketch.paths[self.sketch.root(path)].origin, Origin::Scratch { .. })
        });
        let arguments =
            params.chain(inputs).chain(functions).chain(arrays.map(|path| attempt.array(path)));
        let (types, outcome, checks) =
            (attempt.type_checks(), attempt.allocations(), attempt.checks());
        let commit = |&(path, _): &(PathId, Poly)| {
            let (appender, view) = (attempt.appender(path)?, self.view_name(path));
            Some(quote!(#appender.commit(#view);))
        };
        let (ran, proved) = (local("xlang_ran"), local("xlang_proved"));
        let commits = interface.growths.iter().filter_map(commit);
        quote!(__xlang::attempt(|| {
            #(#types;)*
            #outcome
            #(#checks;)*
            let #ran = #module::run(#(#arguments),*);
            #proved = true;
            __xlang::check(#ran)?;
            #(#commits)*
            __xlang::check(true)
        }))
    }
}

impl Attempt<'_> {
    fn prim(&self, path: PathId) -> Prim {
        self.writer.sketch.paths[path]
            .scalar
            .and_then(|class| self.guess.typing.get(class))
            .unwrap_or(Prim::Count)
    }

    /// The type that the kernel has for `usize` and `isize` is another one of the same size.
    fn in_kernel(&self, prim: Prim) -> Option<TokenStream> {
        matches!(prim, Prim::Usize | Prim::Isize)
            .then(|| primitive(Prim::Sized(prim.in_ir(self.pointer_width))))
    }

    /// For the types that no argument proves.
    fn type_checks(&self) -> Vec<TokenStream> {
        let (sketch, interface) = (self.writer.sketch, &self.guess.interface);
        let mut checks = Vec::new();
        for (id, path) in sketch
            .paths
            .iter()
            .filter(|&(id, path)| path.scalar.is_some() && self.writer.is_outside(id))
        {
            let is_given = interface.params.iter().any(|&(_, given)| given == Given::Scalar(id));
            if !is_given
                && !interface.inputs.contains(&id)
                && interface.arrays.iter().all(|array| array.path != id)
            {
                checks.push(match path.is_invariant() {
                    true if self.prim(id).is_loose() => self.given(Given::Scalar(id)),
                    true => self.input(id),
                    false => self.array(id),
                });
            }
        }
        for witness in &sketch.witnesses {
            let Witness::Type(written, class) = witness else { continue };
            let test = match self.guess.typing.get(*class) {
                Some(Prim::Count) => quote!(is_count()),
                Some(Prim::Offset) => quote!(is_offset()),
                prim => {
                    let ty = primitive(prim.unwrap_or(Prim::Count));
                    quote!(is::<#ty>())
                }
            };
            checks.push(quote!(__xlang::check(__xlang::Tag::<#written>::NEW.#test)?));
        }
        distinct(checks).into_iter().map(|check| quote!(let _ = #check)).collect()
    }

    /// Makes the views that depend on the guess: the result, and room in `Vec`s.
    fn allocations(&self) -> TokenStream {
        let (sketch, outcome) = (self.writer.sketch, local("xlang_outcome"));
        let mut statements = TokenStream::new();
        if let Some(Outcome::Scalar(path)) = sketch.outcome {
            let (view, ty) = (self.writer.view_name(path), primitive(self.prim(path)));
            statements.extend(quote!(let #view = #outcome.scalar::<#ty>();));
        }
        for (path, len) in &self.guess.interface.growths {
            let (view, ty, len) =
                (self.writer.view_name(*path), primitive(self.prim(*path)), self.poly(len));
            statements.extend(match self.appender(*path) {
                Some(appender) => {
                    quote!(let #appender = #view; let #view = #appender.reserve::<#ty>(#len);)
                }
                None => quote!(let #view = #outcome.collect::<#ty>(#len);),
            });
        }
        statements
    }

    /// For elements that go into a `Vec` of the user's.
    fn appender(&self, path: PathId) -> Option<Ident> {
        self.writer.is_outside(path).then(|| local(&format!("xlang_vector{}", path.0)))
    }

    /// What the nest assumes of sizes and of addresses.
    fn checks(&self) -> Vec<TokenStream> {
        let paths = &self.writer.sketch.paths;
        let assumed = self.guess.interface.assumed.iter().map(|(given, value)| {
            let (given, value) = (self.given(*given), self.poly(value));
            quote!(__xlang::check(#given == #value)?)
        });
        let addresses = |path: PathId| {
            let (view, ty) = (self.writer.view_name(path), primitive(self.prim(path)));
            if paths[path].is_invariant() && paths[path].scalar.is_some() {
                quote!(#view.addresses::<#ty>())
            } else {
                quote!(#view.addresses())
            }
        };
        let apart = self
            .writer
            .site
            .suspects
            .iter()
            .map(|pair| pair.map(addresses))
            .map(|[one, other]| quote!(__xlang::apart(#one, #other)?));
        let conditions = self.guess.interface.conditions.iter().map(|poly| self.poly(poly));
        assumed
            .chain(conditions.map(|value| quote!(__xlang::check(#value >= 0)?)))
            .chain(apart)
            .collect()
    }

    fn given(&self, given: Given) -> TokenStream {
        let (Given::Scalar(path)
        | Given::Extent(path, _)
        | Given::Stride(path, _)
        | Given::Span(path)) = given;
        let (view, ty) = (self.writer.view_name(path), primitive(self.prim(path)));
        match (given, self.prim(path)) {
            (Given::Extent(_, axis), _) => quote!(#view.extent(#axis)?),
            (Given::Stride(_, axis), _) => quote!(#view.stride(#axis)?),
            (Given::Span(_), _) => quote!(#view.span()?),
            _ if self.writer.sketch.paths[path].written => {
                quote!(__xlang::shared(#view.aligned::<#ty>()?).param::<#ty>()?)
            }
            (_, Prim::Count) => quote!(#view.count()?),
            (_, Prim::Offset) => quote!(#view.offset()?),
            _ => quote!(#view.param::<#ty>()?),
        }
    }

    fn input(&self, path: PathId) -> TokenStream {
        let (view, prim) = (self.writer.view_name(path), self.prim(path));
        let (ty, converted) = (primitive(prim), self.in_kernel(prim).map(|ty| quote!(as #ty)));
        quote!(#view.get::<#ty>()? #converted)
    }

    fn function(&self, at: usize) -> TokenStream {
        let (callee, name) = (&self.writer.sketch.callees[at], self.writer.callee_name(at));
        let types = callee
            .arguments
            .iter()
            .chain([&callee.result])
            .map(|&class| self.guess.typing.get(class).unwrap_or(Prim::Count));
        let (guessed, blanks) = (types.clone().map(primitive), types.clone().map(|_| quote!(_)));
        let convert = format_ident!("callee{}", callee.arguments.len());
        let pointer = quote!(__xlang::#convert::<#(#guessed,)* #(#blanks,)* _>(#name)?);
        if types.clone().any(|prim| self.in_kernel(prim).is_some()) {
            // `usize` is passed as the integer of its size is.
            return quote!(::core::mem::transmute(#pointer));
        }
        pointer
    }

    fn array(&self, path: PathId) -> TokenStream {
        let (sketch, view, prim) =
            (self.writer.sketch, self.writer.view_name(path), self.prim(path));
        let (ty, converted) =
            (primitive(prim), self.in_kernel(prim).map(|ty| quote!(.cast::<#ty>())));
        let has_field = sketch
            .lineage(path)
            .into_iter()
            .any(|step| matches!(sketch.paths[step].origin, Origin::Field(..)));
        let is_borrowed = sketch.separate_rows(path).is_some()
            || matches!(sketch.paths[path].origin, Origin::Element(of) if sketch.paths[of].rank == 0);
        if has_field && !is_borrowed {
            quote!(#view.aligned::<#ty>()? #converted)
        } else {
            quote!(#view.of::<#ty>()? #converted)
        }
    }

    fn param(&self, id: ParamId) -> TokenStream {
        let given = self.guess.interface.params.iter().find(|(other, _)| *other == id);
        match (&self.guess.nest.params[id].source, given) {
            (ParamSource::Derived(op, one, other), _) => {
                let (one, other) = (self.poly(one), self.poly(other));
                match op {
                    DerivedOp::Div => quote!(__xlang::i64::checked_div(#one, #other)?),
                    DerivedOp::Rem => quote!(__xlang::i64::checked_rem(#one, #other)?),
                    DerivedOp::Min => quote!(::core::cmp::min(#one, #other)),
                    DerivedOp::Max => quote!(::core::cmp::max(#one, #other)),
                }
            }
            (ParamSource::Given | ParamSource::PoolSize(_), given) => {
                given.map(|&(_, given)| self.given(given)).unwrap_or_default()
            }
        }
    }

    /// A polynomial in the parameters.
    fn poly(&self, poly: &Poly) -> TokenStream {
        let number = |value: i128| proc_macro2::Literal::i64_suffixed(value as i64);
        let constant = number(poly.constant_term());
        poly.terms().iter().fold(quote!(#constant), |sum, (factors, coefficient)| {
            let params = factors.iter().filter_map(|&sym| {
                if let Sym::Param(id) = sym { Some(self.param(id)) } else { None }
            });
            let coefficient = number(*coefficient);
            let term = params.fold(
                quote!(#coefficient),
                |product, param| quote!(__xlang::i64::checked_mul(#product, #param)?),
            );
            quote!(__xlang::i64::checked_add(#sum, #term)?)
        })
    }
}
