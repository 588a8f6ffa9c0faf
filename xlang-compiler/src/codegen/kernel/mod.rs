//! Wraps a kernel's variants in the module that guards, dispatches and describes them.

mod cases;
mod choices;
mod description;
mod guard;
mod pool;
mod signature;
#[cfg(test)]
mod tests;

use crate::environment::{Build, Mode};
use crate::ir::Nest;
use crate::kernel::Kernel;
use crate::lock;
use crate::request::Request;
use crate::target::Arch;
use cases::{Case, Cases};
pub(super) use choices::may_decline;
use proc_macro2::{Span, TokenStream};
use quote::quote;
use signature::Signature;

/// The most that the runtime's keys have room for.
const MOST_VARIANTS: usize = 4094;
const MOST_SHAPES: usize = 1023;

/// Where a nest stands in the user's code.
#[derive(Clone, Debug)]
pub struct KernelSite {
    pub function: String,
    /// The nest's position in the function, from 0.
    pub number: usize,
    /// The path of the runtime crate.
    pub runtime: TokenStream,
    pub realtime: bool,
    /// The function's parameters. A shape lists its sizes in their order.
    pub arguments: Vec<String>,
    /// The nest and its directives. When they change, its entries in the lock are stale.
    pub source: TokenStream,
    /// Where messages about the kernel as a whole point.
    pub span: Span,
}

/// The contents of a module that must be declared directly in the user's function.
pub struct Module {
    pub items: TokenStream,
    pub warnings: Vec<(Span, String)>,
}

/// Compiles a nest, with its winners from the lock, into a module that defines `run`.
pub fn build(
    nest: Nest,
    request: &Request,
    site: &KernelSite,
    build: &Build,
) -> syn::Result<Module> {
    let mut entries = lock_entries(&nest, request, site, build)?;
    let request = Request { locked: entries.requests(), ..request.clone() };
    let kernel = crate::pipeline::compile(nest, &request, build)?;
    if kernel.variants.len() > MOST_VARIANTS || Cases::shapes(&kernel).len() > MOST_SHAPES {
        let message = format!(
            "a nest can have at most {MOST_SHAPES} specialised shapes and {MOST_VARIANTS} variants"
        );
        return Err(syn::Error::new(site.span, message));
    }
    let winners = entries.resolve(&kernel);
    Ok(module(emit(&kernel, site, build, &winners), entries, site))
}

/// For a build without variants: the lock's errors and warnings, and items that watch it.
pub fn review(
    nest: &Nest,
    request: &Request,
    site: &KernelSite,
    build: &Build,
) -> syn::Result<Module> {
    Ok(module(TokenStream::new(), lock_entries(nest, request, site, build)?, site))
}

fn lock_entries(
    nest: &Nest,
    request: &Request,
    site: &KernelSite,
    build: &Build,
) -> syn::Result<lock::Entries> {
    let place = lock::Place::current(&site.function, site.number, site.span);
    let identity = lock::Identity::new(nest, request.fp, site.source.clone(), &place);
    lock::Entries::find(nest, identity, &place, build)
        .map_err(|error| syn::Error::new(site.span, error))
}

fn module(items: TokenStream, entries: lock::Entries, site: &KernelSite) -> Module {
    let watch = entries.watch();
    let warnings = entries.warnings.into_iter().map(|warning| (site.span, warning)).collect();
    Module { items: quote!(#watch #items), warnings }
}

/// A statement to put before a nest that has no variants in this build.
pub fn absent(site: &KernelSite, build: &Build) -> TokenStream {
    if build.sealed {
        return TokenStream::new();
    }
    let (runtime, function, nest) = (&site.runtime, &site.function, site.number as u32);
    let realtime = site.realtime;
    quote!(#runtime::absent!(#function, #nest, #realtime);)
}

/// Items that define
/// `unsafe fn run(<given parameters>, <inputs>, <functions>, <the caller's arrays>) -> bool`.
///
/// `run` returns false, having written nothing, if the loop as written must run. Its caller promises
/// that each array is valid for its length, and that those that are written overlap no other. While
/// that loop runs, it keeps what `watch()` gives, so that the tuner can time it.
pub fn emit(
    kernel: &Kernel,
    site: &KernelSite,
    build: &Build,
    winners: &lock::Winners,
) -> TokenStream {
    let signature = Signature::new(kernel, &site.arguments);
    let cases = Cases::new(kernel, &signature);
    let runtime = super::import::from_parent(&site.runtime, &quote!(rt));
    let target = target_predicate(build);
    let given = signature.declare(&signature.given);
    let (guard, variants) =
        (guard::emit(&kernel.guard, &signature, build), choices::emit(kernel, &signature, build));
    let watch = (build.mode != Mode::Frozen).then(|| quote!(LINK.watch()));
    let run = run(kernel, &signature, &cases);
    let description = description::emit(kernel, site, build, &signature, &cases, winners);
    quote! {
        #[cfg(#target)]
        pub use tuned::{run, watch};

        #[cfg(not(#target))]
        pub fn watch() {}

        #[cfg(not(#target))]
        pub unsafe fn run(#given) -> bool {
            false
        }

        #runtime

        #[cfg(#target)]
        mod tuned {
            use super::rt;
            use ::core::prelude::rust_2021::*;

            #run

            #[inline]
            pub fn watch() -> impl Sized {
                #watch
            }

            #guard
            #description
            #variants
        }
    }
}

/// What the macro assumed about the target. Where it was wrong, the loop runs as written.
fn target_predicate(build: &Build) -> TokenStream {
    let width = build.pointer_width.to_string();
    let arch = match build.arch {
        Arch::X86_64 => quote!(target_arch = "x86_64", target_feature = "sse2"),
        Arch::Aarch64 => quote!(target_arch = "aarch64", target_feature = "neon"),
        Arch::Other => quote!(),
    };
    quote!(all(target_pointer_width = #width, target_has_atomic = "64", #arch))
}

/// The fast path: a few compares, one atomic load and an indirect call.
fn run(kernel: &Kernel, signature: &Signature, cases: &Cases) -> TokenStream {
    let given = signature.declare(&signature.given);
    let (derived, pool) = (super::condition::derive(&kernel.nest), pool::bind(&kernel.nest));
    let (passed, all) = (signature.pass(&signature.passed), signature.pass(&signature.all));
    let parameters = signature.names(&signature.all);
    let matched = signature.names(&cases.matched);
    let count = kernel.variants.len() as u64 + 2;
    let call = quote!(unsafe { CODE[choice as usize](#passed) });
    let finish = if choices::may_decline(&kernel.original) {
        quote!(return #call || rt::dispatch::declined();)
    } else {
        quote!(#call; return true;)
    };
    let arms = cases.list.iter().map(|case: &Case| {
        let (pattern, key) = (cases.pattern(case), cases.key(case, signature));
        let lookup = match case.slot {
            Some(slot) => quote!(SLOTS[#slot].get(key)),
            None => quote!(rt::dispatch::lookup(&TABLE, key, #count)),
        };
        // SAFETY, of the generated call: the guard holds, and a choice is published only under keys
        // at which its shape and condition hold, on a processor that has its instruction set.
        quote! {
            #pattern => {
                let key = #key;
                if guard(#(#parameters),*) {
                    let choice = #lookup;
                    if choice.wrapping_sub(1) < #count - 1 {
                        #finish
                    } else if choice == 0 {
                        return false;
                    }
                }
                key
            }
        }
    });
    quote! {
        #[inline]
        pub unsafe fn run(#given) -> bool {
            #derived
            #pool
            let key = match (#(#matched,)*) { #(#arms)* };
            unsafe { decide(key, #all) }
        }
    }
}
