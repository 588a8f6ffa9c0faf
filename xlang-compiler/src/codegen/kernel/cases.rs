//! Sorts calls into cases, one for each specialised shape and one for the rest, and builds their keys.
//!
//! A key holds its case and the truth of each of that case's conditions exactly. That is what lets
//! the runtime remember a choice without ever running a variant where it does not apply.

use super::pool;
use super::signature::{Signature, parameters_in, sources};
use crate::analysis::Condition;
use crate::codegen::condition;
use crate::ir::ParamId;
use crate::kernel::{Kernel, Variant};
use crate::request::Shape;
use proc_macro2::{Literal, TokenStream};
use quote::quote;
use std::collections::BTreeSet;

/// A key has this many bits for conditions. Any further conditions share the last.
const CONDITION_BITS: usize = 6;

pub struct Cases<'a> {
    /// In the order in which they are tried. The general case is last.
    pub list: Vec<Case<'a>>,
    /// The parameters that some shape fixes.
    pub matched: Vec<ParamId>,
}

pub struct Case<'a> {
    /// From 1, or 0 for the general case.
    pub number: u16,
    /// If all its calls have one key, the slot that it has to itself.
    pub slot: Option<usize>,
    shape: &'a [(ParamId, i64)],
    /// Those of the general variants, which are candidates here too, and then its own variants'.
    conditions: Vec<&'a Condition>,
}

impl<'a> Cases<'a> {
    /// The specialised shapes, each once.
    pub fn shapes(kernel: &Kernel) -> BTreeSet<&Shape> {
        kernel
            .variants
            .iter()
            .map(|variant| &variant.shape)
            .filter(|shape| !shape.is_empty())
            .collect()
    }

    pub fn new(kernel: &'a Kernel, signature: &Signature) -> Cases<'a> {
        let case = |shape: &'a [(ParamId, i64)]| {
            let mut conditions = Vec::new();
            let of_shape =
                |shape| kernel.variants.iter().filter(move |variant| variant.shape == shape);
            for Variant { condition, .. } in of_shape(&[][..]).chain(of_shape(shape)) {
                if *condition != Condition::TRUE && !conditions.contains(&condition) {
                    conditions.push(condition);
                }
            }
            Case { number: 0, slot: None, shape, conditions }
        };
        let has_one_key = |case: &Case| {
            let tested =
                case.conditions.iter().flat_map(|condition| parameters_in(condition)).collect();
            sources(&kernel.nest, tested)
                .iter()
                .chain(&signature.sizes)
                .all(|&id| case.value(id).is_some() || pool::is_one(&kernel.nest, id, case.shape))
        };
        let mut list: Vec<_> = Cases::shapes(kernel).into_iter().map(|shape| case(shape)).collect();
        // Where shapes overlap, the one that fixes more is taken.
        list.sort_by_cached_key(|case| (!has_one_key(case), usize::MAX - case.shape.len()));
        for (index, case) in list.iter_mut().enumerate() {
            (case.number, case.slot) = (index as u16 + 1, has_one_key(case).then_some(index));
        }
        let is_matched = |&id: &ParamId| list.iter().any(|case| case.value(id).is_some());
        let matched = signature.sizes.iter().copied().filter(is_matched).collect();
        list.push(case(&[]));
        Cases { list, matched }
    }

    pub fn slots(&self) -> usize {
        self.list.iter().filter(|case| case.slot.is_some()).count()
    }

    /// The case number and the condition bits that a key must have for `variant` to run.
    pub fn needs(&self, variant: &Variant) -> (u16, u8) {
        let mut cases = self.list.iter();
        let case = cases.find(|case| case.shape == variant.shape).expect("every shape has a case");
        let position = case.conditions.iter().position(|&other| *other == variant.condition);
        (case.number, position.map_or(0, |position| 1 << position.min(CONDITION_BITS - 1)))
    }

    /// Matches the tuple of the `matched` parameters.
    pub fn pattern(&self, case: &Case) -> TokenStream {
        let value = |&id| {
            case.value(id).map(Literal::i64_unsuffixed).map_or(quote!(_), |value| quote!(#value))
        };
        let values = self.matched.iter().map(value);
        quote!((#(#values,)*))
    }

    pub fn key(&self, case: &Case, signature: &Signature) -> TokenStream {
        let (single, shared) =
            case.conditions.split_at(case.conditions.len().min(CONDITION_BITS - 1));
        let shared = (!shared.is_empty())
            .then(|| Condition::All(shared.iter().map(|&part| part.clone()).collect()));
        let bits = single.iter().copied().chain(&shared).enumerate().map(|(bit, tested)| {
            let holds = condition::emit(signature.nest, tested);
            quote!(| u8::from(#holds) << #bit)
        });
        let open: Vec<_> =
            signature.sizes.iter().copied().filter(|&id| case.value(id).is_none()).collect();
        let (number, open) = (case.number, signature.names(&open));
        quote!(rt::dispatch::Key::new(#number, 0 #(#bits)*, &[#(#open),*]))
    }
}

impl Case<'_> {
    fn value(&self, id: ParamId) -> Option<i64> {
        self.shape.iter().find(|&&(fixed, _)| fixed == id).map(|&(_, value)| value)
    }
}
