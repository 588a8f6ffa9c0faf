//! Prints addresses, loads and stores.

use super::{Printer, number};
use crate::ir::{ArrayId, Poly, Ty};
use crate::lower::code::{Address, Group, Kind, Lanes, Memory, Op, Reg, Row, Shuffle};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

impl Printer<'_> {
    pub(super) fn pointer(&self, array: ArrayId, row: Option<&Row>, index: &Poly) -> TokenStream {
        let mut start = self.arrays[array.0 as usize].to_token_stream();
        if let Some(Row { index, found_if }) = row {
            let index = self.poly(index);
            start = match found_if.map(|reg| self.reg(reg)) {
                Some(exists) => {
                    quote!(if #exists { #start.row(#index) } else { ::core::ptr::null_mut() })
                }
                None => quote!(#start.row(#index)),
            };
        }
        if index.is_zero() {
            return start;
        }
        let index = self.poly(index);
        quote!(at(#start, #index))
    }

    pub(super) fn address(&self, address: Address) -> TokenStream {
        let (base, offset) = (self.reg(address.base), number(address.offset));
        if address.offset == 0 { base.to_token_stream() } else { quote!(at(#base, #offset)) }
    }

    /// The address of a scalar, or of lane `lane`.
    fn lane_address(&self, memory: &Memory) -> TokenStream {
        match &memory.lanes {
            Lanes::Strided { first, stride, .. } => {
                let (first, stride) = (self.address(*first), self.poly(stride));
                quote!(at(#first, i64::wrapping_mul(lane as i64, #stride)))
            }
            Lanes::Each { row, index } => {
                let row = row.clone().map(|index| Row { index, found_if: None });
                self.pointer(memory.array, row.as_ref(), index)
            }
            Lanes::Adjacent(address) | Lanes::Reversed(address) => self.address(*address),
            Lanes::Parts { addresses, .. } => self.address(addresses[0]),
        }
    }

    fn parts(&self, parts: u32, count: u32, addresses: &[Address]) -> (TokenStream, TokenStream) {
        let sizes = [parts, count, addresses.len() as u32].map(|size| number(size.into()));
        let addresses = addresses.iter().map(|&address| self.address(address));
        (quote!(::<#(#sizes),*>), quote!([#(#addresses),*]))
    }

    fn mask(&self, memory: &Memory) -> TokenStream {
        memory.mask.map_or(quote!(!0), |mask| self.reg(mask).to_token_stream())
    }

    pub(super) fn load(&mut self, memory: &Memory, kind: Kind) -> TokenStream {
        if !kind.is_vector() {
            let address = self.lane_address(memory);
            // Where a buffer has not been written yet, it may hold any byte.
            let value = match kind.ty {
                Ty::Bool => quote!(*#address.cast::<u8>() != 0),
                _ => quote!(*#address),
            };
            let Some(mask) = memory.mask else { return value };
            let (zero, mask) = (self.op(&Op::Const(0), kind), self.reg(mask));
            return quote!(if #mask { #value } else { #zero });
        }
        debug_assert_ne!(kind.ty, Ty::Bool);
        let vector = self.vector(kind);
        match (&memory.lanes, memory.mask) {
            (Lanes::Adjacent(address), Some(mask)) => {
                let (address, mask) = (self.address(*address), self.reg(mask));
                quote!(#vector::load_masked(#address, #mask))
            }
            (Lanes::Adjacent(address) | Lanes::Reversed(address), _) => {
                let (base, offset) = (self.reg(address.base), number(address.offset));
                let reverse =
                    matches!(memory.lanes, Lanes::Reversed(_)).then(|| quote!(.reverse()));
                quote!(#vector::load(#base, #offset) #reverse)
            }
            (Lanes::Parts { parts, count, addresses }, _) => {
                let (sizes, addresses) = self.parts(*parts, *count, addresses);
                quote!(#vector::load_parts #sizes(#addresses))
            }
            (Lanes::Strided { .. } | Lanes::Each { .. }, _) => {
                let (mask, address) = (self.mask(memory), self.lane_address(memory));
                quote!(#vector::gather(#mask, |lane| #address))
            }
        }
    }

    pub(super) fn store(&mut self, memory: &Memory, value: Reg) -> TokenStream {
        let kind = self.kind(value);
        if !kind.is_vector() {
            let (address, value) = (self.lane_address(memory), self.reg(value));
            return match memory.mask.map(|mask| self.reg(mask)) {
                Some(mask) => quote!(if #mask { *#address = #value; }),
                None => quote!(*#address = #value;),
            };
        }
        let (vector, value) = (self.vector(kind), self.reg(value));
        match (&memory.lanes, memory.mask) {
            (Lanes::Adjacent(address), Some(mask)) => {
                let (address, mask) = (self.address(*address), self.reg(mask));
                quote!(#vector::store_masked(#address, #mask, #value);)
            }
            (Lanes::Adjacent(address) | Lanes::Reversed(address), _) => {
                let (base, offset) = (self.reg(address.base), number(address.offset));
                let reverse =
                    matches!(memory.lanes, Lanes::Reversed(_)).then(|| quote!(.reverse()));
                quote!(#vector::store(#base, #offset, #value #reverse);)
            }
            (Lanes::Parts { parts, count, addresses }, _) => {
                let (sizes, addresses) = self.parts(*parts, *count, addresses);
                quote!(#vector::store_parts #sizes(#addresses, #value);)
            }
            (Lanes::Strided { .. } | Lanes::Each { .. }, _) => {
                let (mask, address) = (self.mask(memory), self.lane_address(memory));
                quote!(#vector::scatter(#mask, |lane| #address, #value);)
            }
        }
    }

    /// The vector type, the first address and the registers, with `_` for a gap.
    fn group(&mut self, group: &Group) -> (TokenStream, TokenStream, TokenStream) {
        let first = group.regs[0].expect("a group starts with a member");
        let vector = self.vector(self.kind(first));
        let regs = group
            .regs
            .iter()
            .map(|reg| reg.map_or(quote!(_), |reg| self.reg(reg).to_token_stream()));
        (vector.to_token_stream(), self.address(group.first), quote!(#(#regs),*))
    }

    pub(super) fn load_group(&mut self, group: &Group) -> TokenStream {
        let (vector, first, regs) = self.group(group);
        match &group.shuffle {
            Shuffle::Transpose { stride } => {
                let stride = self.poly(stride);
                quote!(let [#regs] = #vector::load_transposed(#first, #stride);)
            }
            Shuffle::Interleave { fields } => {
                let used =
                    group.regs.iter().rfold(0, |bits, reg| bits << 1 | i128::from(reg.is_some()));
                let (fields, used) = (number((*fields).into()), number(used));
                quote!(let [#regs, ..] = #vector::load_interleaved::<#fields, #used>(#first);)
            }
        }
    }

    pub(super) fn store_group(&mut self, group: &Group) -> TokenStream {
        let (vector, first, regs) = self.group(group);
        match &group.shuffle {
            Shuffle::Transpose { stride } => {
                let stride = self.poly(stride);
                quote!(#vector::store_transposed(#first, #stride, [#regs]);)
            }
            Shuffle::Interleave { .. } => quote!(#vector::store_interleaved(#first, [#regs]);),
        }
    }
}
