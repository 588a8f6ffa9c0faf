//! Provides the memory of a variant's scratch arrays.

use super::scalar;
use crate::codegen::{condition, names};
use crate::ir::{ArrayId, Nest, Storage, statements};
use crate::request::Heap;
use crate::target::CACHE_LINE;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use std::collections::BTreeSet;

/// Up to here, clearing a buffer on the stack costs less than fetching the thread's spare one.
pub const CHEAP_STACK_BYTES: i128 = 2 << 10;
/// The most stack that a variant takes, in all, when it has no heap.
const MAX_STACK_BYTES: i128 = 32 << 10;

/// `None` if they need a heap that they cannot have.
pub fn allocate(nest: &Nest, heap: Heap) -> Option<TokenStream> {
    let all = statements(&nest.body);
    let mut used: BTreeSet<_> =
        all.iter().flat_map(|stmt| stmt.item.accesses()).map(|access| access.array).collect();
    used.retain(|id| !nest.per_thread.contains(id));
    let mut stack = if heap == Heap::Allowed { CHEAP_STACK_BYTES } else { MAX_STACK_BYTES };
    let mut body = TokenStream::new();
    for id in
        used.into_iter().filter(|&id| matches!(nest.arrays[id].storage, Storage::Scratch { .. }))
    {
        let (array, name) = (&nest.arrays[id], names::array(nest, id));
        let (ty, size, owner) =
            (scalar(array.ty), array.ty.bytes() as usize, format_ident!("{name}_buffer"));
        let bytes = array.len.as_constant().map(|len| len.max(0).saturating_mul(size as i128));
        if let Some(bytes) = bytes.filter(|&bytes| bytes <= stack) {
            stack -= bytes;
            body.extend(on_stack(nest, id, bytes));
        } else if heap == Heap::Allowed {
            let len = condition::value(nest, &array.len);
            body.extend(quote! {
                let Some(mut #owner) = (#len).and_then(|len| rt::buffer::Heap::new(len, #size)) else { return false };
                let #name = #owner.start::<#ty>();
            });
        } else {
            return None;
        }
    }
    Some(body)
}

pub fn on_stack(nest: &Nest, id: ArrayId, bytes: i128) -> TokenStream {
    let (name, ty) = (names::array(nest, id), scalar(nest.arrays[id].ty));
    let (owner, lines) =
        (format_ident!("{name}_buffer"), (bytes as usize).div_ceil(CACHE_LINE as usize));
    quote!(let mut #owner = rt::buffer::Stack::<#lines>::zeroed(); let #name = #owner.start::<#ty>();)
}
