//! The test that a variant makes first when its schedule has `distinct`.

use super::{condition, names};
use crate::analysis::Condition;
use crate::ir::{Distinct, Nest};
use crate::request::Heap;
use proc_macro2::TokenStream;
use quote::quote;

/// Statements that return false if two of the values may be equal.
pub fn emit(nest: &Nest, heap: Heap) -> TokenStream {
    let test = |Distinct { array, start, end, when, .. }: &Distinct| {
        let reached = Condition::all(when.iter().cloned().map(Condition::non_negative));
        let (reached, array) = (condition::emit(nest, &reached), names::array(nest, *array));
        let [start, end] = [start, end].map(|bound| condition::value(nest, bound));
        let test = if heap == Heap::Allowed { quote!(all_differ) } else { quote!(increase) };
        quote! {
            if #reached {
                let (Some(start), Some(end)) = (#start, #end) else { return false };
                if !rt::distinct::#test(rt::distinct::run(#array, start, end)) {
                    return false;
                }
            }
        }
    };
    nest.distinct.iter().map(test).collect()
}
