//! The guard, and the function that tells the log which of its requirements failed.
//!
//! The guard is inlined into each case, where the sizes of a specialised shape fold most of it away.

use super::signature::Signature;
use crate::analysis::Condition;
use crate::codegen::condition;
use crate::environment::{Build, Mode};
use crate::ir::{Nest, Poly, Storage, Sym};
use proc_macro2::TokenStream;
use quote::quote;

pub fn emit(guard: &Condition, signature: &Signature, build: &Build) -> TokenStream {
    let (nest, parameters) = (signature.nest, signature.names(&signature.all));
    let holds = condition::emit(nest, guard);
    let checks = (build.mode != Mode::Frozen).then(|| checks(signature, guard));
    quote! {
        #[inline(always)]
        fn guard(#(#parameters: i64),*) -> bool {
            #holds
        }

        fn objection(parameters: &[i64]) -> Option<&'static str> {
            if let [#(#parameters),*] = *parameters {
                if guard(#(#parameters),*) {
                    return None;
                }
                #checks
            }
            Some("the guard fails")
        }
    }
}

/// Statements that return a reason unless `required` holds.
fn checks(signature: &Signature, required: &Condition) -> TokenStream {
    let nest = signature.nest;
    match required {
        Condition::All(parts) => return parts.iter().map(|part| checks(signature, part)).collect(),
        // The other parts excuse the requirement, as when a loop is empty.
        Condition::Any(parts) => {
            if let Some(main) = parts.iter().rposition(|part| matches!(part, Condition::All(_))) {
                let excuses = Condition::Any([&parts[..main], &parts[main + 1..]].concat());
                let (excused, checks) =
                    (condition::emit(nest, &excuses), checks(signature, &parts[main]));
                return quote!(if !(#excused) { #checks });
            }
        }
        Condition::NonNegative(_) => {}
    }
    let holds = condition::emit(nest, required);
    let reason =
        shortage(signature, required).unwrap_or_else(|| format!("needs {}", required.show(nest)));
    quote!(if !(#holds) { return Some(#reason); })
}

/// The failure in plain words, if it is that of an array that is too short.
fn shortage(signature: &Signature, required: &Condition) -> Option<String> {
    let nest = signature.nest;
    let spare = match required {
        Condition::NonNegative(spare) => spare,
        Condition::Any(parts) => return parts.iter().find_map(|part| shortage(signature, part)),
        Condition::All(_) => return None,
    };
    let needed = |size: &Poly| {
        let sym = size.symbols().next().filter(|&sym| *size == Poly::from(sym))?;
        (spare.slope(sym) == Some(1)).then(|| show_size(signature, &(size - spare)))
    };
    let mut arrays =
        nest.arrays.iter().filter(|(_, array)| !matches!(array.storage, Storage::Scratch { .. }));
    arrays.find_map(|(_, array)| match (&array.rows, needed(&array.len)) {
        (None, len) => Some(format!("{} is shorter than {}", array.name, len?)),
        (Some(_), Some(len)) => Some(format!("a row of {} is shorter than {len}", array.name)),
        (Some(rows), None) => Some(format!("{} is shorter than {}", array.name, needed(rows)?)),
    })
}

/// With the factors of a product in the order of the function's parameters: `m * n`.
fn show_size(signature: &Signature, size: &Poly) -> String {
    // A product is printed from its highest id down.
    let mut renumbered = Nest::default();
    let ids = signature.all.iter().rev();
    let ids: Vec<_> = ids
        .map(|&id| (Sym::from(id), renumbered.params.push(signature.nest.params[id].clone())))
        .collect();
    renumbered.show_poly(
        &size.map_symbols(&|sym| Some(ids.iter().find(|(old, _)| *old == sym)?.1.into())),
    )
}
