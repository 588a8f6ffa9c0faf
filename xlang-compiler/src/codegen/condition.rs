//! Code for conditions and for derived parameters. None of it can overflow or panic.
//!
//! Each comparison is made in the narrowest type that is known to hold both sides, given the limits
//! that the condition itself tests first. Only what may pass `i128` is checked step by step.

use super::names;
use crate::analysis::Condition;
use crate::ir::{DerivedOp, Nest, ParamId, ParamSource, Poly, Sign, Sym};
use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};
use std::collections::BTreeMap;
use syn::Token;
use syn::punctuated::Punctuated;

/// A `bool`: whether the condition holds. It is false where a number would overflow.
pub fn emit(nest: &Nest, condition: &Condition) -> TokenStream {
    let parts = match condition {
        Condition::All(parts) => &parts[..],
        single => std::slice::from_ref(single),
    };
    let mut writer = Writer::new(nest);
    let mut limited: BTreeMap<u32, Vec<_>> = BTreeMap::new();
    let mut rest = Vec::new();
    for part in parts {
        match power_of_two_limit(nest, part) {
            Some((id, bits)) => {
                writer.largest[id.0 as usize] = 1 << bits;
                limited.entry(bits).or_default().push(names::param(nest, id));
            }
            None => rest.push(part),
        }
    }
    let limits = limited.into_iter().map(|(bits, names)| {
        let bits = Literal::u32_unsuffixed(bits);
        quote!((#(#names)|*) >> #bits == 0)
    });
    let tests: Vec<_> = limits.chain(rest.into_iter().map(|part| writer.test(part))).collect();
    if tests.is_empty() { quote!(true) } else { quote!(#(#tests)&&*) }
}

/// An `Option<i64>`: the value of a polynomial over parameters, if it fits.
pub fn value(nest: &Nest, poly: &Poly) -> TokenStream {
    let writer = Writer::new(nest);
    match writer.width(poly) {
        Width::I64 => {
            let sum = writer.sum(poly, Width::I64);
            quote!(Some::<i64>(#sum))
        }
        Width::I128 => {
            let sum = writer.sum(poly, Width::I128);
            quote!(i64::try_from(#sum).ok())
        }
        Width::Checked => {
            let sum = writer.checked(poly);
            quote!(#sum.and_then(|sum| i64::try_from(sum).ok()))
        }
    }
}

/// Statements that bind every derived parameter, or else `return false`.
pub fn derive(nest: &Nest) -> TokenStream {
    let bindings = nest.params.iter().filter_map(|(id, info)| {
        let ParamSource::Derived(op, left, right) = &info.source else { return None };
        let (name, left, right) = (names::param(nest, id), value(nest, left), value(nest, right));
        let result = match op {
            DerivedOp::Div => quote!(left.checked_div(right)),
            DerivedOp::Rem => quote!(left.checked_rem(right)),
            DerivedOp::Min => quote!(Some(left.min(right))),
            DerivedOp::Max => quote!(Some(left.max(right))),
        };
        let pattern = if info.sign == Sign::Any { quote!(#name) } else { quote!(#name @ 0..) };
        Some(quote! {
            let (Some(left), Some(right)) = (#left, #right) else { return false };
            let Some(#pattern) = #result else { return false };
        })
    });
    quote!(#(#bindings)*)
}

/// For `param < 2^bits` on a parameter that is not negative: several of these are one test.
fn power_of_two_limit(nest: &Nest, condition: &Condition) -> Option<(ParamId, u32)> {
    let Condition::NonNegative(poly) = condition else { return None };
    let [(factors, -1)] = poly.terms() else { return None };
    let [Sym::Param(id)] = factors[..] else { return None };
    let limit = u64::try_from(poly.constant_term() + 1).ok()?;
    let applies = limit.is_power_of_two() && nest.params[id].sign == Sign::NonNegative;
    applies.then(|| (id, limit.trailing_zeros()))
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Width {
    I64,
    I128,
    Checked,
}

struct Writer<'a> {
    nest: &'a Nest,
    /// For each parameter, a bound on its size.
    largest: Vec<u128>,
}

impl<'a> Writer<'a> {
    fn new(nest: &'a Nest) -> Writer<'a> {
        let largest = nest.params.iter().map(|(_, info)| match info.sign {
            Sign::NonNegative => (1 << 63) - 1,
            Sign::Any => 1 << 63,
        });
        Writer { nest, largest: largest.collect() }
    }

    fn test(&self, condition: &Condition) -> TokenStream {
        match condition {
            Condition::NonNegative(poly) => self.comparison(poly),
            Condition::All(parts) if parts.is_empty() => quote!(true),
            Condition::Any(parts) if parts.is_empty() => quote!(false),
            Condition::All(parts) => {
                let parts = parts.iter().map(|part| self.test(part));
                quote!((#(#parts)&&*))
            }
            Condition::Any(parts) => {
                let parts = parts.iter().map(|part| self.test(part));
                quote!((#(#parts)||*))
            }
        }
    }

    fn comparison(&self, poly: &Poly) -> TokenStream {
        let (small, large) = poly.sides();
        match self.width(&small).max(self.width(&large)) {
            Width::Checked => {
                let sum = self.checked(poly);
                quote!(#sum.is_some_and(|sum| sum >= 0))
            }
            width => {
                let (small, large) = (self.sum(&small, width), self.sum(&large, width));
                quote!(#small <= #large)
            }
        }
    }

    fn width(&self, poly: &Poly) -> Width {
        if matches!(poly.terms(), [(factors, 1)] if factors.len() == 1) && poly.constant_term() == 0
        {
            return Width::I64;
        }
        let term = |(factors, coefficient): &(Vec<Sym>, i128)| {
            let sizes = factors.iter().map(|&sym| self.largest[param(sym).0 as usize]);
            sizes.fold(coefficient.unsigned_abs(), u128::saturating_mul)
        };
        let terms = poly.terms().iter().map(term);
        match terms.fold(poly.constant_term().unsigned_abs(), u128::saturating_add) {
            size if size < 1 << 63 => Width::I64,
            size if size < 1 << 127 => Width::I128,
            _ => Width::Checked,
        }
    }

    fn factors(&self, factors: &[Sym], width: Width) -> Vec<TokenStream> {
        let names = factors.iter().map(|&sym| names::param(self.nest, param(sym)));
        names.map(|n| if width == Width::I64 { quote!(#n) } else { quote!((#n as i128)) }).collect()
    }

    fn sum(&self, poly: &Poly, width: Width) -> TokenStream {
        let number = |number: i128| match i64::try_from(number) {
            Ok(number) if width == Width::I64 => Literal::i64_suffixed(number),
            _ => Literal::i128_suffixed(number),
        };
        let products = poly.terms().iter().map(|(factors, coefficient)| {
            let coefficient = (*coefficient != 1).then(|| number(*coefficient).into_token_stream());
            let factors = coefficient.into_iter().chain(self.factors(factors, width));
            Punctuated::<_, Token![*]>::from_iter(factors).into_token_stream()
        });
        let constant = number(poly.constant_term());
        let shown = poly.constant_term() != 0 || poly.terms().is_empty();
        let terms = products.chain(shown.then(|| quote!(#constant)));
        quote!(#(#terms)+*)
    }

    /// An `Option<i128>`.
    fn checked(&self, poly: &Poly) -> TokenStream {
        let products = poly.terms().iter().map(|(factors, coefficient)| {
            let factors = self.factors(factors, Width::Checked);
            quote!((#coefficient) #(.checked_mul #factors ?)*)
        });
        let constant = poly.constant_term();
        quote!((|| Some((#constant) #(.checked_add(#products)?)*))())
    }
}

fn param(sym: Sym) -> ParamId {
    match sym {
        Sym::Param(id) => id,
        _ => unreachable!("conditions mention parameters alone"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::ParamInfo;

    fn sizes() -> (Nest, [Poly; 4]) {
        let mut nest = Nest::default();
        let info = |name: &str| ParamInfo {
            name: name.into(),
            sign: Sign::NonNegative,
            source: ParamSource::Given,
        };
        let sizes = ["m", "n", "k", "len"].map(|name| nest.params.push(info(name)).into());
        (nest, sizes)
    }

    fn text(nest: &Nest, claims: &[Poly]) -> String {
        let condition = Condition::all(claims.iter().cloned().map(Condition::non_negative));
        emit(nest, &condition).to_string().replace(' ', "")
    }

    #[test]
    fn limits_are_one_test_and_narrow_what_follows() {
        let (nest, [m, n, _, len]) = sizes();
        let below = |size: &Poly, bits: u32| -size + ((1 << bits) - 1);
        let claims = [&len - &m * &n, below(&m, 20), below(&n, 20)];
        assert_eq!(text(&nest, &claims), "(m_p0|n_p1)>>20==0&&m_p0*n_p1<=len_p3");
        assert_eq!(text(&nest, &claims[..1]), "(m_p0asi128)*(n_p1asi128)<=(len_p3asi128)");
    }

    #[test]
    fn what_may_pass_i128_is_checked() {
        let (nest, [m, n, k, len]) = sizes();
        assert_eq!(text(&nest, &[len - m * n * k]).matches("checked_mul").count(), 4);
    }
}
