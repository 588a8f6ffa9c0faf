//! A function for each choice, and the table of them.

use super::signature::Signature;
use crate::environment::{Build, Mode};
use crate::kernel::{Kernel, Variant};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

/// Whether a body can give up, for its data or for want of memory.
pub fn may_decline(body: &TokenStream) -> bool {
    body.to_string().contains("return")
}

/// No choice declines unless the original may. So most call sites need not keep their arguments.
pub fn emit(kernel: &Kernel, signature: &Signature, build: &Build) -> TokenStream {
    let (arguments, passed) =
        (signature.declare(&signature.passed), signature.pass(&signature.passed));
    let (mut entries, mut items) = (Vec::new(), TokenStream::new());
    let (is_sure, mut is_fallback) = (!may_decline(&kernel.original), false);
    for (variant, choice) in kernel.variants.iter().zip(1usize..) {
        let name = format_ident!("variant_{choice}");
        items.extend(function(variant, &name, &arguments));
        if is_sure && may_decline(&variant.body) {
            let either = format_ident!("{name}_or_original");
            items.extend(quote! {
                unsafe fn #either(#arguments) -> bool {
                    unsafe { #name::run(#passed) || original(#passed) }
                }
            });
            entries.push(quote!(#either));
            is_fallback = true;
        } else {
            entries.push(quote!(#name::run));
        }
    }
    // Otherwise only the tuner has a use for this copy of the loop as written.
    let original = match &kernel.original {
        _ if build.mode == Mode::Frozen && !is_fallback => quote!(false),
        body => quote!(unsafe { #body } true),
    };
    let count = Literal::usize_unsuffixed(entries.len() + 2);
    quote! {
        static CODE: [unsafe fn(#arguments) -> bool; #count] = [original, #(#entries,)* original];

        #[inline(never)]
        unsafe fn original(#arguments) -> bool {
            #original
        }

        #items
    }
}

/// Codegen units follow modules, so with one each, even a single kernel is optimised on every core.
fn function(variant: &Variant, name: &Ident, arguments: &TokenStream) -> TokenStream {
    let (features, body) = (variant.isa.machine().features, &variant.body);
    let enable = (!features.is_empty()).then(|| quote!(#[target_feature(enable = #features)]));
    let schedule = format!(" {}", variant.schedule);
    quote! {
        #[doc = #schedule]
        mod #name {
            use super::{rt, *};

            #enable
            #[inline(never)]
            pub unsafe fn run(#arguments) -> bool {
                unsafe { #body }
                true
            }
        }
    }
}
