//! The names by which a variant's body knows its arguments.
//!
//! A body stands in a module of its own, where `rt` is the runtime crate and nothing of the user's
//! is in scope. Names carry the user's own, so that generated code can be read.

use crate::ir::{ArrayId, FunctionId, InputId, Nest, ParamId};
use proc_macro2::Ident;
use quote::format_ident;

/// An `i64`.
pub fn param(nest: &Nest, id: ParamId) -> Ident {
    named(&nest.params[id].name, 'p', id.0)
}

/// A value of the input's type.
pub fn input(nest: &Nest, id: InputId) -> Ident {
    named(&nest.inputs[id].name, 'x', id.0)
}

/// A function pointer.
pub fn function(nest: &Nest, id: FunctionId) -> Ident {
    named(&nest.functions[id].name, 'f', id.0)
}

/// A `*mut T`, or an `rt::Rows<T>` for an array of rows. A scratch array is no argument.
pub fn array(nest: &Nest, id: ArrayId) -> Ident {
    named(&nest.arrays[id].name, 'a', id.0)
}

/// The kind and the number keep it apart from keywords and from every other name.
pub fn named(name: &str, kind: char, number: u32) -> Ident {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let stem = words.take(3).collect::<Vec<_>>().join("_").to_lowercase();
    let lead = if stem.starts_with(|c: char| c.is_ascii_alphabetic()) { "" } else { "v" };
    format_ident!("{lead}{stem}_{kind}{number}")
}
