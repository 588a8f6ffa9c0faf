//! Prints a fork as a closure for the runtime to call. A closure has the target features of the
//! function around it, so intrinsics are inlined in it too.

use super::{Printer, buffers, number, scalar};
use crate::codegen::kernel::may_decline;
use crate::codegen::{condition, names};
use crate::ir::{ArrayId, Nest};
use crate::lower::code::{Fork, Layout, Sum};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// What comes before anything is written: the size of the pool, and the large buffers of its threads.
pub fn prepare(nest: &Nest) -> TokenStream {
    if !nest.has_parallel_loop() {
        return TokenStream::new();
    }
    let large = nest.per_thread.iter().filter(|&&id| on_stack(nest, id).is_none());
    let buffers = large.map(|&id| {
        let (array, name) = (&nest.arrays[id], names::array(nest, id));
        let (len, ty, size) = (condition::value(nest, &array.len), scalar(array.ty), array.ty.bytes() as usize);
        let owner = format_ident!("{name}_buffers");
        quote! {
            let Some(mut #owner) = (#len).and_then(|len| rt::threads::Buffers::new(len, #size, threads)) else { return false };
            let #name = #owner.by_seat::<#ty>();
        }
    });
    quote!(let threads = rt::threads::pool_size(); #(#buffers)*)
}

/// Statements that put a small buffer on a thread's stack, where it may become registers.
fn on_stack(nest: &Nest, id: ArrayId) -> Option<TokenStream> {
    let array = &nest.arrays[id];
    let bytes = array.len.as_constant()?.max(0).saturating_mul(array.ty.bytes().into());
    (bytes <= buffers::CHEAP_STACK_BYTES).then(|| buffers::on_stack(nest, id, bytes))
}

impl Printer<'_> {
    pub(super) fn fork(&mut self, fork: &Fork) -> TokenStream {
        let (start, stop, block) =
            (self.poly(&fork.start), self.poly(&fork.stop), number(fork.block.into()));
        let layout = match fork.layout {
            Layout::Even(pieces) => quote!(Even(#pieces)),
            Layout::Uneven(pieces) => quote!(Uneven(#pieces)),
            Layout::Cyclic => quote!(Cyclic),
        };
        let written = fork.written.as_ref().map_or(quote!(None), |(pointer, stride)| {
            let (pointer, stride) = (self.reg(*pointer), self.poly(stride));
            quote!(Some((#pointer.addr(), #stride)))
        });
        let [mut before, mut enter, mut leave, mut after] = [const { Vec::new() }; 4];
        for &id in &fork.private {
            let name = names::array(self.nest, id);
            enter.push(on_stack(self.nest, id).unwrap_or_else(|| quote!(let #name = #name(seat);)));
        }
        for Sum { total, part, combine } in &fork.sums {
            let (combine, total, part) = (self.block(combine), self.reg(*total), self.reg(*part));
            let (parts, first) = (format_ident!("{part}_parts"), format_ident!("{part}_first"));
            before.push(quote! {
                let mut #parts = [#part; rt::threads::SUM_PIECES];
                let #first = #parts.as_mut_ptr();
            });
            enter.push(quote!(let mut #total = *#first.add(piece);));
            leave.push(quote!(*#first.add(piece) = #total;));
            after.push(quote!(for #part in #parts { #combine }));
        }
        let (mut body, has_sums) = (self.block(&fork.body), !fork.sums.is_empty());
        if may_decline(&body) {
            let relaxed = quote!(::core::sync::atomic::Ordering::Relaxed);
            before.push(quote!(let is_declined = &::core::sync::atomic::AtomicBool::new(false);));
            body = quote!(if !(|| { #body true })() { is_declined.store(true, #relaxed); });
            after.push(quote!(if is_declined.load(#relaxed) { return false; }));
        }
        let [first, end] = [fork.first, fork.end].map(|id| names::param(self.nest, id));
        quote! {
            #(#before)*
            rt::threads::run(
                &rt::threads::Loop {
                    first: #start,
                    end: #stop,
                    block: #block,
                    layout: rt::threads::Layout::#layout,
                    written: #written,
                    has_sums: #has_sums,
                },
                threads,
                &move |#first: i64, #end: i64, seat: usize, piece: usize| { #(#enter)* #body #(#leave)* },
            );
            #(#after)*
        }
    }
}
