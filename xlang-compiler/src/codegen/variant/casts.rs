//! Prints `as` on vectors, in the steps that every register has.

use super::operations::constant;
use super::{Printer, scalar};
use crate::ir::Ty;
use crate::lower::code::Kind;
use proc_macro2::TokenStream;
use quote::quote;

impl Printer<'_> {
    /// `value`, an expression of kind `from`, as a vector of `to`.
    pub(super) fn convert(&mut self, value: TokenStream, from: Kind, to: Ty) -> TokenStream {
        let step = |this: &mut Self, next: Ty, value: TokenStream| {
            let next = Kind { ty: next, ..from };
            let vector = this.vector(next);
            let value =
                if next.ty.is_float() == from.ty.is_float() && next.ty.bytes() == from.ty.bytes() {
                    quote!(#vector::from_bits(#value))
                } else {
                    quote!(#vector::convert(#value))
                };
            this.convert(value, next, to)
        };
        let (bytes, is_signed) = (from.ty.bytes(), from.ty.is_signed());
        match (from.ty.is_float(), to.is_float()) {
            _ if from.ty == to => value,
            (true, true) => step(self, to, value),
            (true, false) if to.fits_i32() => {
                let clamped = self.saturate(value, from, to);
                self.convert(clamped, Kind { ty: Ty::I32, ..from }, to)
            }
            (false, true) if from.ty == Ty::I32 => step(self, to, value),
            (false, true) if from.ty.fits_i32() => {
                let whole = self.convert(value, from, Ty::I32);
                self.convert(whole, Kind { ty: Ty::I32, ..from }, to)
            }
            (false, false) if bytes < to.bytes() => {
                step(self, Ty::integer(2 * bytes, is_signed), value)
            }
            (false, false) if bytes == to.bytes() => step(self, to, value),
            (false, false) if is_signed => step(self, Ty::integer(bytes, false), value),
            (false, false) => step(self, Ty::integer(bytes / 2, false), value),
            _ => {
                let (vector, ty) = (self.vector(Kind { ty: to, ..from }), scalar(to));
                quote!(#vector::map(#value, |value| value as #ty))
            }
        }
    }

    /// Floats as `i32`s in the range of `to`, with zero for NaN.
    fn saturate(&mut self, value: TokenStream, from: Kind, to: Ty) -> TokenStream {
        let (floats, wholes) = (self.vector(from), self.vector(Kind { ty: Ty::I32, ..from }));
        let float = |value: f64| {
            let bits =
                if from.ty == Ty::F32 { (value as f32).to_bits().into() } else { value.to_bits() };
            let value = constant(from.ty, bits);
            quote!(#floats::broadcast(#value))
        };
        let end = f64::from(1_u32 << (8 * to.bytes() - u32::from(to.is_signed())));
        let low = float(if to.is_signed() { -end } else { 0.0 });
        // A NaN is raised to the lower bound, which is zero unless the type is signed.
        let number =
            if to.is_signed() { quote!(#floats::and(x, #floats::eq(x, x))) } else { quote!(x) };
        let above = quote!(#floats::raise(#number, #low));
        let whole = if (from.ty, to) == (Ty::F32, Ty::I32) {
            // `i32::MAX` is no `f32`.
            let end = float(end);
            quote! {
                #wholes::blend(
                    #wholes::from_bits(#floats::le(#end, x)),
                    #wholes::splat(i32::MAX),
                    #wholes::convert(#above),
                )
            }
        } else {
            let high = float(end - 1.0);
            quote!(#wholes::convert(#floats::cap(#above, #high)))
        };
        quote!({ let x = #value; #whole })
    }
}
