//! Prints polynomials and bounds as `i64` expressions.

use super::{Printer, number};
use crate::ir::{Poly, Sym};
use crate::lower::code::{Bound, LANE, Reg};
use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};

impl Printer<'_> {
    /// Inside a closure over lanes, the lane is `lane`.
    fn symbol(&self, sym: Sym) -> TokenStream {
        match sym {
            Sym::Param(id) => self.params[id.0 as usize].to_token_stream(),
            Sym::Loop(LANE) => quote!((lane as i64)),
            Sym::Loop(id) => self.counters[&id].to_token_stream(),
            Sym::Local(id) => {
                let name = self.reg(Reg(id.0));
                if self.kind(Reg(id.0)).is_vector() {
                    quote!(#name.lane(lane))
                } else {
                    name.to_token_stream()
                }
            }
        }
    }

    /// A sum, which needs parentheses before it is used as an operand. Its terms may overflow on
    /// the way to a value that does not, so it wraps.
    pub(super) fn poly(&self, poly: &Poly) -> TokenStream {
        let constant = poly.constant_term();
        if poly.terms().is_empty() {
            return Literal::i64_suffixed(constant as i64).to_token_stream();
        }
        let mut terms: Vec<_> =
            poly.terms().iter().map(|(factors, c)| (factors.as_slice(), *c)).collect();
        terms.sort_by_key(|&(_, coefficient)| coefficient < 0);
        terms.extend((constant != 0).then_some((&[][..], constant)));
        // The operators are less to compile, where they wrap too.
        let wraps = !self.build.overflow_checks;
        let mut sum = TokenStream::new();
        for (factors, coefficient) in terms {
            let is_first = sum.is_empty();
            let size = if is_first { coefficient } else { coefficient.abs() };
            let scale = (size != 1 || factors.is_empty()).then(|| number(size).to_token_stream());
            let mut operands = factors.iter().rev().map(|&sym| self.symbol(sym)).chain(scale);
            let first = operands.next();
            let product = if wraps {
                quote!(#first #(* #operands)*)
            } else {
                quote!(#first #(.wrapping_mul(#operands))*)
            };
            sum.extend(match (is_first, coefficient < 0, wraps) {
                (true, ..) => product,
                (false, false, true) => quote!(+ #product),
                (false, true, true) => quote!(- #product),
                (false, false, false) => quote!(.wrapping_add(#product)),
                (false, true, false) => quote!(.wrapping_sub(#product)),
            });
        }
        sum
    }

    pub(super) fn non_negative(&self, poly: &Poly) -> TokenStream {
        let negative = poly.terms().iter().filter(|(_, coefficient)| *coefficient < 0);
        let small =
            negative.fold(Poly::ZERO, |sum, (factors, c)| sum + Poly::term(factors.clone(), -c));
        // A strict comparison with the constant on the far side is the form that LLVM can count.
        let (large, small) = (self.poly(&(poly + &small + 1)), self.poly(&small));
        quote!(#small < #large)
    }

    pub(super) fn bound(&self, bound: &Bound) -> TokenStream {
        let fold = |bounds: &[Bound], function: TokenStream| {
            let values = bounds.iter().map(|bound| self.bound(bound));
            values.reduce(|a, b| quote!(#function(#a, #b))).unwrap_or_default()
        };
        match bound {
            Bound::Ceil(value, 1) => self.poly(value),
            Bound::Ceil(dividend, divisor) => {
                let (dividend, divisor) =
                    (self.poly(&(dividend + (divisor - 1))), number(*divisor));
                quote!(i64::div_euclid(#dividend, #divisor))
            }
            Bound::Min(bounds) => fold(bounds, quote!(i64::min)),
            Bound::Max(bounds) => fold(bounds, quote!(i64::max)),
        }
    }
}
