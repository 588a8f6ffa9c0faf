//! Prints comparisons of vectors, and what selects by them.
//!
//! A mask is a word of bits, but most instruction sets compare into lanes and blend by lanes. So a
//! mask that comes from comparisons alone is also kept in that form, and LLVM drops the unused one.

use super::Printer;
use crate::ir::{BinaryOp, Ty, UnaryOp};
use crate::lower::code::{Kind, Op, Reg};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};

fn lanes_name(mask: Reg) -> Ident {
    format_ident!("lanes{}", mask.0)
}

impl Printer<'_> {
    /// Declares a mask that never changes in both forms, if it has both.
    pub(super) fn declare_test(&mut self, mask: Reg, op: &Op) -> Option<TokenStream> {
        let (value, kind) = self.test(op)?;
        self.tests.insert(mask, kind);
        let (lanes, bits) = (lanes_name(mask), self.reg(mask));
        Some(quote!(let #lanes = #value; let #bits = #lanes.top_bits();))
    }

    /// The mask as lanes, and their kind.
    pub(super) fn test(&mut self, op: &Op) -> Option<(TokenStream, Kind)> {
        let (op, [a, b]) = match *op {
            Op::Unary(UnaryOp::Not, mask) => {
                let kind = *self.tests.get(&mask)?;
                let (vector, lanes) = (self.vector(kind), lanes_name(mask));
                return Some((quote!(#vector::not(#lanes)), kind));
            }
            Op::Binary(op, operands) if self.kind(operands[0]).is_vector() => (op, operands),
            _ => return None,
        };
        let kind = self.kind(a);
        if kind.ty == Ty::Bool {
            let name = match op {
                BinaryOp::And => quote!(and),
                BinaryOp::Or => quote!(or),
                BinaryOp::Xor | BinaryOp::Ne => quote!(xor),
                _ => return None,
            };
            let kind = *self.tests.get(&a)?;
            let (vector, a, b) = (self.vector(kind), lanes_name(a), self.as_lanes(b, kind)?);
            return Some((quote!(#vector::#name(#a, #b)), kind));
        }
        let name = match (op, kind.ty.is_float()) {
            (BinaryOp::Eq | BinaryOp::Ne, true) => "eq",
            (BinaryOp::Eq | BinaryOp::Ne, false) => "equal",
            (BinaryOp::Lt, true) => "lt",
            (BinaryOp::Lt, false) => "below",
            (BinaryOp::Le, true) => "le",
            (BinaryOp::Le, false) => "at_most",
            _ => return None,
        };
        let (vector, test) = (self.vector(kind), self.intrinsic(name, &[a, b]));
        Some((if op == BinaryOp::Ne { quote!(#vector::not(#test)) } else { test }, kind))
    }

    fn as_lanes(&mut self, mask: Reg, kind: Kind) -> Option<TokenStream> {
        let (own, lanes) = (*self.tests.get(&mask)?, lanes_name(mask));
        if own == kind {
            return Some(lanes.to_token_stream());
        }
        let signed = |kind: Kind| Kind { ty: Ty::integer(kind.ty.bytes(), true), ..kind };
        let (source, target) = (self.vector(signed(own)), self.vector(kind));
        let resized =
            self.convert(quote!(#source::from_bits(#lanes)), signed(own), signed(kind).ty);
        Some(quote!(#target::from_bits(#resized)))
    }

    /// `set` and `clear` are vectors of the given kind.
    pub(super) fn choose(
        &mut self,
        mask: Reg,
        [set, clear]: [TokenStream; 2],
        kind: Kind,
    ) -> TokenStream {
        let vector = self.vector(kind);
        match self.as_lanes(mask, kind).filter(|_| !self.isa.machine().has_mask_registers) {
            Some(lanes) => quote!(#vector::blend(#lanes, #set, #clear)),
            None => {
                let mask = self.reg(mask);
                quote!(#vector::select(#mask, #set, #clear))
            }
        }
    }
}
