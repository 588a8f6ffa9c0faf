//! The size of the caller's pool, as one more size in the key of a call.

use crate::codegen::names;
use crate::ir::{Nest, ParamId, Poly, Sym};
use proc_macro2::TokenStream;
use quote::quote;

/// A statement that binds the parameter, if the nest has it. It runs before the guard, so it wraps:
/// what may run never depends on the result.
pub fn bind(nest: &Nest) -> TokenStream {
    let Some((id, surplus)) = nest.pool_size() else { return TokenStream::new() };
    let terms = surplus.terms().iter().map(|(factors, coefficient)| {
        let name =
            |sym: &Sym| if let Sym::Param(id) = *sym { Some(names::param(nest, id)) } else { None };
        let (factors, coefficient) = (factors.iter().filter_map(name), *coefficient as i64);
        quote!(.wrapping_add((#coefficient) #(.wrapping_mul(#factors))*))
    });
    let (name, constant) = (names::param(nest, id), surplus.constant_term() as i64);
    quote! {
        let #name = if (#constant) #(#terms)* < 0 { 1 } else { rt::threads::pool_size() as i64 };
    }
}

/// Whether `id` is that parameter, and the shape makes every call too small for threads.
pub fn is_one(nest: &Nest, id: ParamId, shape: &[(ParamId, i64)]) -> bool {
    let value = |sym| {
        shape
            .iter()
            .find(|&&(fixed, _)| sym == Sym::Param(fixed))
            .map(|&(_, value)| Poly::constant(value.into()))
    };
    let surplus = nest.pool_size().filter(|&(pool, _)| pool == id);
    surplus
        .and_then(|(_, surplus)| surplus.map_symbols(&value).as_constant())
        .is_some_and(|surplus| surplus < 0)
}
