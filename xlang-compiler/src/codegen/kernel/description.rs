//! The slow path: constant data that describes a kernel, and the function that describes a call.
//!
//! Everything that is the same for all kernels lives in the runtime, so a kernel adds little code.

use super::KernelSite;
use super::cases::Cases;
use super::signature::Signature;
use crate::codegen::{condition, names};
use crate::environment::{Build, Mode};
use crate::ir::{ArrayId, ExprKind, Nest, Place, Poly, Storage, Sym, statements};
use crate::kernel::Kernel;
use crate::request::Fp;
use crate::{lock, record};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use std::fmt::Debug;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

pub fn emit(
    kernel: &Kernel,
    site: &KernelSite,
    build: &Build,
    signature: &Signature,
    cases: &Cases,
    winners: &lock::Winners,
) -> TokenStream {
    let nest = &kernel.nest;
    // Pages that are never touched cost nothing, but a bare machine has no pages.
    let (slots, entries) = (cases.slots(), if build.std { 2048usize } else { 64 });
    let (function, number, realtime) = (&site.function, site.number as u32, site.realtime);
    let sizes = signature.sizes.iter().map(|&id| &nest.params[id].name);
    let arrays = signature.arrays().map(|id| array(signature, id));
    let variants = kernel.variants.iter().map(|variant| {
        let (schedule, isa) = (variant.schedule.to_string(), namesake(variant.isa));
        let (case, conditions) = cases.needs(variant);
        let is_fixed = |id| variant.shape.iter().any(|&(fixed, _)| fixed == id);
        let fixed =
            signature.sizes.iter().rfold(0u64, |bits, &id| bits << 1 | u64::from(is_fixed(id)));
        quote!(variant(#schedule, Isa::#isa, #case, #conditions, #fixed))
    });
    let cost = cost(kernel, signature, build);
    let costs = [&kernel.original_cost]
        .into_iter()
        .chain(kernel.variants.iter().map(|variant| &variant.cost));
    let (fp, data_dependent) = (namesake(kernel.fp), is_data_dependent(nest));
    let locked = winners.list.iter().filter_map(|winner| {
        let (cpu, choice) = (&winner.cpu, winner.variant.map_or(0, |index| index + 1));
        let value = |&id| {
            winner.shape.iter().find(|(name, _)| *name == nest.params[id].name).map(|size| size.1)
        };
        let shape: Vec<i64> = signature.sizes.iter().map(value).collect::<Option<_>>()?;
        Some(quote!(Locked { cpu: #cpu, shape: &[#(#shape),*], choice: #choice }))
    });
    let (origin, decide) = (origin(kernel, winners), decide(signature, build));
    quote! {
        static SLOTS: [rt::dispatch::Entry; #slots] = [const { rt::dispatch::Entry::new() }; #slots];
        static TABLE: [rt::dispatch::Entry; #entries] = [const { rt::dispatch::Entry::new() }; #entries];
        static FORMULAS: &[&[u8]] = &[#(#costs),*];
        static LINK: rt::dispatch::Link = rt::dispatch::Link::new();

        static KERNEL: rt::dispatch::Kernel = {
            use rt::{cpu::Isa, dispatch::*};
            Kernel {
                name: Name { module: ancestor(::core::module_path!(), 2), function: #function, nest: #number },
                sizes: &[#(#sizes),*],
                arrays: &[#(#arrays),*],
                variants: &[Variant::ORIGINAL, #(#variants),*],
                slots: &SLOTS,
                table: &TABLE,
                objection,
                cost: #cost,
                fp: Fp::#fp,
                realtime: #realtime,
                data_dependent: #data_dependent,
                locked: &[#(#locked),*],
                origin: #origin,
                link: &LINK,
            }
        };

        #decide
    }
}

fn cost(kernel: &Kernel, signature: &Signature, build: &Build) -> TokenStream {
    let by_id = signature.names(&Vec::from_iter(kernel.nest.params.ids()));
    let mut cycles = quote!(rt::estimate::evaluate(FORMULAS[choice], &[#(#by_id),*]));
    // Frozen results are repeatable, whichever of a bucket's sizes comes first.
    if build.mode == Mode::Frozen && kernel.fp == Fp::Fast {
        let (sizes, derived) = (signature.names(&signature.sizes), condition::derive(&kernel.nest));
        cycles = quote!({
            #(let #sizes = typical(#sizes);)*
            let mut cycles = 0.0;
            (|| { #derived cycles = #cycles; true })();
            cycles
        });
    }
    let parameters = signature.names(&signature.all);
    quote!(|choice, parameters| if let [#(#parameters),*] = *parameters { #cycles } else { 0.0 })
}

/// The runtime's enums name their values as the compiler's do.
fn namesake(value: impl Debug) -> Ident {
    format_ident!("{}", format!("{value:?}"))
}

fn array(signature: &Signature, id: ArrayId) -> TokenStream {
    let info = &signature.nest.arrays[id];
    let is_this = |place: &&Place| matches!(place, Place::Element(access) if access.array == id);
    let is_read = || {
        statements(&signature.nest.body).iter().any(|stmt| stmt.item.reads().iter().any(is_this))
    };
    let usage = match info.storage {
        Storage::Shared => quote!(Read),
        _ if is_read() => quote!(Update),
        _ => quote!(Write),
    };
    let length =
        signature.length_for_guard(id).map_or(quote!(None), |position| quote!(Some(#position)));
    let (name, element) = (&info.name, namesake(info.ty));
    quote!(Array { name: #name, element: Element::#element, usage: Usage::#usage, length: #length })
}

fn is_data_dependent(nest: &Nest) -> bool {
    statements(&nest.body).iter().any(|located| {
        let mut found = located.item.when.is_some();
        for expr in located.item.exprs() {
            expr.visit(&mut |expr| found |= matches!(expr.kind, ExprKind::Call(..)));
        }
        located.item.clone().map_polys(&mut |poly| {
            found |= poly.symbols().any(|sym| matches!(sym, Sym::Local(_)));
            Poly::ZERO
        });
        found
    })
}

fn origin(kernel: &Kernel, winners: &lock::Winners) -> TokenStream {
    let lock::Identity { source, types, file, supersedes } = &winners.identity;
    let variants: Vec<_> =
        kernel.variants.iter().map(|v| (&v.schedule, v.isa, &v.shape, &v.condition)).collect();
    let code = (source, types, kernel.nest.to_string(), variants, env!("CARGO_PKG_VERSION"));
    let code = BuildHasherDefault::<DefaultHasher>::new().hash_one(code);
    quote!(Origin { source: #source, code: #code, types: #types, file: #file, package: rt::package!(), supersedes: &[#(#supersedes),*] })
}

fn decide(signature: &Signature, build: &Build) -> TokenStream {
    let nest = signature.nest;
    let (arguments, parameters) =
        (signature.declare(&signature.all), signature.names(&signature.all));
    // A size that overflows is too large to copy.
    let size = |poly| {
        let value = condition::value(nest, poly);
        quote!((#value).unwrap_or(i64::MAX))
    };
    let (operands, arrays): (Vec<_>, Vec<_>) = signature
        .arrays()
        .enumerate()
        .map(|(position, id)| {
            let (name, len) = (names::array(nest, id), size(&nest.arrays[id].len));
            match nest.arrays[id].rows.as_ref().map(size) {
                None => (
                    quote!(Operand::flat(#name, #len)),
                    quote!(#name = operands[#position].as_flat()),
                ),
                Some(rows) => (
                    quote!(Operand::of_rows(#name, #len, #rows)),
                    quote!(#name = operands[#position].as_rows()),
                ),
            }
        })
        .unzip();
    let passed = signature.pass(&signature.passed);
    let (decide, more) = match build.mode {
        Mode::Frozen => (quote!(dispatch::decide_frozen), None),
        _ if record::is_wanted() => {
            (quote!(tuner::tool::profile::call), Some(record::profile_arguments(nest)))
        }
        _ => (quote!(dispatch::decide), None),
    };
    quote! {
        #[cold]
        #[inline(never)]
        unsafe fn decide(key: rt::dispatch::Key, #arguments) -> bool {
            use rt::dispatch::{Call, Operand};
            let invoke = |choice: usize, operands: &[Operand], repeats: u32| {
                let code = CODE[choice];
                #(let #arrays;)*
                (0..repeats).all(|_| unsafe { code(#passed) })
            };
            let (parameters, operands) = (&[#(#parameters),*], &[#(#operands),*]);
            unsafe { rt::#decide(&Call { kernel: &KERNEL, key, parameters, operands, invoke: &invoke }, #more) }
        }
    }
}
