//! What each parameter of a nest is for, and the argument lists that follow from that.

use crate::analysis::Condition;
use crate::codegen::names;
use crate::ir::{ArrayId, Nest, ParamId, ParamSource, Poly, Storage, Sym, Ty, statements};
use crate::kernel::Kernel;
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{format_ident, quote};
use std::collections::BTreeSet;

pub struct Signature<'a> {
    pub nest: &'a Nest,
    /// What the caller passes.
    pub given: Vec<ParamId>,
    /// What variants use. The fewer they are, the more arguments travel in registers.
    pub passed: Vec<ParamId>,
    /// Those that shape the work, in the order in which users read them. Mere offsets are not here.
    pub sizes: Vec<ParamId>,
    /// `sizes`, and then the rest.
    pub all: Vec<ParamId>,
    /// Those whose values matter to more than the guard.
    consulted: BTreeSet<ParamId>,
}

impl<'a> Signature<'a> {
    /// `arguments` are the parameters of the user's function.
    pub fn new(kernel: &'a Kernel, arguments: &[String]) -> Signature<'a> {
        let nest = &kernel.nest;
        let (mut used, mut shaping) = (BTreeSet::new(), BTreeSet::new());
        for located in statements(&nest.body) {
            shaping.extend(located.item.domain.iter().flat_map(parameters_of));
            located.item.clone().map_polys(&mut |poly| {
                used.extend(parameters_of(poly));
                shaping.extend(strides_of(poly));
                Poly::ZERO
            });
        }
        // The copies of a temporary may be as long as it is.
        let scratch = nest.arrays.iter().filter(|(id, array)| {
            matches!(array.storage, Storage::Scratch { .. })
                || nest.temporaries.iter().any(|temporary| temporary.array == *id)
        });
        used.extend(scratch.flat_map(|(_, array)| parameters_of(&array.len)));
        // The inspector is part of every body, but not of the nest.
        let mut words = BTreeSet::new();
        collect_words(kernel.original.clone(), &mut words);
        used.extend(
            nest.params.ids().filter(|&id| words.contains(&names::param(nest, id).to_string())),
        );

        let mut sizes = sources(nest, shaping);
        sizes.extend(kernel.variants.iter().flat_map(|variant| &variant.shape).map(|&(id, _)| id));
        let mut consulted = &used | &sizes;
        kernel
            .variants
            .iter()
            .for_each(|variant| consulted.extend(parameters_in(&variant.condition)));
        consulted.extend(nest.params.ids().flat_map(|id| operands(nest, id)));

        let pool = nest.pool_size().map(|(id, _)| id);
        let rest: Vec<_> =
            nest.params.ids().filter(|&id| !sizes.contains(&id) && Some(id) != pool).collect();
        let mut sizes = Vec::from_iter(sizes);
        sizes.sort_by_key(|&id| {
            let root = nest.params[id].name.split(['.', '[']).next();
            arguments.iter().position(|name| Some(name.as_str()) == root).unwrap_or(usize::MAX)
        });
        sizes.extend(pool);
        let given =
            nest.params.ids().filter(|&id| nest.params[id].source == ParamSource::Given).collect();
        let all = [sizes.as_slice(), &rest].concat();
        Signature { nest, given, passed: Vec::from_iter(used), sizes, all, consulted }
    }

    /// The caller's arrays.
    pub fn arrays(&self) -> impl Iterator<Item = ArrayId> + use<'a> {
        let nest = self.nest;
        nest.arrays.ids().filter(|&id| !matches!(nest.arrays[id].storage, Storage::Scratch { .. }))
    }

    /// The position in `all` of the array's length, if that is a parameter that only the guard reads.
    pub fn length_for_guard(&self, array: ArrayId) -> Option<usize> {
        let len = &self.nest.arrays[array].len;
        let is_length = |id: &ParamId| *len == Poly::from(*id) && self.given.contains(id);
        self.all.iter().position(|id| is_length(id) && !self.consulted.contains(id))
    }

    pub fn names(&self, parameters: &[ParamId]) -> Vec<Ident> {
        parameters.iter().map(|&id| names::param(self.nest, id)).collect()
    }

    /// These parameters, and then the inputs, functions and arrays, with their types.
    pub fn declare(&self, parameters: &[ParamId]) -> TokenStream {
        let nest = self.nest;
        let inputs = nest.inputs.iter().map(|(_, input)| primitive(input.ty));
        let functions = nest.functions.iter().map(|(_, function)| {
            let (arguments, result) =
                (function.arguments.iter().copied().map(primitive), primitive(function.result));
            quote!(fn(#(#arguments),*) -> #result)
        });
        let arrays = self.arrays().map(|id| {
            let element = primitive(nest.arrays[id].ty);
            if nest.arrays[id].rows.is_some() {
                quote!(rt::Rows<#element>)
            } else {
                quote!(*mut #element)
            }
        });
        let types =
            parameters.iter().map(|_| quote!(i64)).chain(inputs).chain(functions).chain(arrays);
        let names = self.scalars(parameters).into_iter().chain(self.array_names());
        quote!(#(#names: #types),*)
    }

    /// The arguments for what [`Signature::declare`] declares.
    pub fn pass(&self, parameters: &[ParamId]) -> TokenStream {
        let names = self.scalars(parameters).into_iter().chain(self.array_names());
        quote!(#(#names),*)
    }

    /// These parameters, and then the inputs and functions.
    pub fn scalars(&self, parameters: &[ParamId]) -> Vec<Ident> {
        let nest = self.nest;
        let mut names = self.names(parameters);
        names.extend(nest.inputs.ids().map(|id| names::input(nest, id)));
        names.extend(nest.functions.ids().map(|id| names::function(nest, id)));
        names
    }

    fn array_names(&self) -> impl Iterator<Item = Ident> {
        self.arrays().map(|id| names::array(self.nest, id))
    }
}

fn primitive(ty: Ty) -> TokenStream {
    let name = format_ident!("{}", ty.name());
    quote!(#name)
}

fn as_parameter(sym: Sym) -> Option<ParamId> {
    if let Sym::Param(id) = sym { Some(id) } else { None }
}

fn parameters_of(poly: &Poly) -> impl Iterator<Item = ParamId> {
    poly.symbols().filter_map(as_parameter)
}

/// The parameters that multiply something that varies.
fn strides_of(poly: &Poly) -> impl Iterator<Item = ParamId> {
    let varies = |factors: &&Vec<Sym>| factors.iter().any(|&sym| as_parameter(sym).is_none());
    poly.terms()
        .iter()
        .map(|(factors, _)| factors)
        .filter(varies)
        .flatten()
        .filter_map(|&sym| as_parameter(sym))
}

pub fn parameters_in(condition: &Condition) -> Vec<ParamId> {
    match condition {
        Condition::NonNegative(poly) => parameters_of(poly).collect(),
        Condition::All(parts) | Condition::Any(parts) => {
            parts.iter().flat_map(parameters_in).collect()
        }
    }
}

fn operands(nest: &Nest, id: ParamId) -> Vec<ParamId> {
    match &nest.params[id].source {
        ParamSource::Given | ParamSource::PoolSize(_) => Vec::new(),
        ParamSource::Derived(_, left, right) => {
            parameters_of(left).chain(parameters_of(right)).collect()
        }
    }
}

/// The given parameters from which these are computed.
pub fn sources(nest: &Nest, mut parameters: BTreeSet<ParamId>) -> BTreeSet<ParamId> {
    for (id, info) in nest.params.iter().rev() {
        if info.source != ParamSource::Given && parameters.remove(&id) {
            parameters.extend(operands(nest, id));
        }
    }
    parameters
}

fn collect_words(tokens: TokenStream, words: &mut BTreeSet<String>) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => collect_words(group.stream(), words),
            TokenTree::Ident(word) => drop(words.insert(word.to_string())),
            TokenTree::Punct(_) | TokenTree::Literal(_) => {}
        }
    }
}
