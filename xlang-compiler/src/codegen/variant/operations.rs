//! Prints operations on scalars, masks and vectors.
//!
//! Each operation has one scalar function. A vector applies that to every lane, unless its register
//! has an intrinsic for it.

use super::{Printer, number, scalar};
use crate::codegen::names;
use crate::ir::{BinaryOp, Ty, UnaryOp};
use crate::lower::code::{Kind, Op, Reg};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};

impl Printer<'_> {
    /// An expression of the given kind.
    pub(super) fn op(&mut self, op: &Op, kind: Kind) -> TokenStream {
        match op {
            Op::Const(bits) if kind.is_vector() => Literal::u64_suffixed(*bits).to_token_stream(),
            Op::Const(bits) => constant(kind.ty, *bits),
            Op::Input(id) => names::input(self.nest, *id).to_token_stream(),
            Op::Copy(reg) => self.reg(*reg).to_token_stream(),
            Op::Index(poly) => {
                let (value, ty) = (self.poly(poly), scalar(kind.ty));
                self.per_lane(kind, quote!((#value) as #ty))
            }
            Op::Opaque(value) => {
                let (value, as_mask) = (self.poly(value), kind.is_vector().then(|| quote!(as u64)));
                quote!(opaque(#value) #as_mask)
            }
            Op::Bound(bound) => self.bound(bound),
            Op::NonNegative(poly) => self.per_lane(kind, self.non_negative(poly)),
            Op::FirstLanes(count) => {
                let count = self.bound(count);
                quote!(first_lanes(#count))
            }
            Op::Pointer { array, row, index } => self.pointer(*array, row.as_ref(), index),
            Op::Misalignment(pointer, lanes) => {
                let (pointer, lanes) = (self.reg(*pointer), *lanes as usize);
                quote!(misalignment(#pointer, #lanes))
            }
            Op::Prefetch(address) => {
                let address = self.address(*address);
                quote!(prefetch(#address))
            }
            Op::Load(memory) => self.load(memory, kind),
            Op::Splat(value) => self.splat(*value, kind),
            Op::Unary(op, operand) => self.unary(*op, *operand),
            Op::Binary(op, operands) => self.binary(*op, *operands, kind),
            Op::Cast(operand) => self.cast(*operand, kind),
            Op::MulAdd(operands) => self.mul_add(*operands, kind),
            Op::Select(operands) => self.select(*operands, kind),
            Op::Lane(vector, lane) => {
                let (value, lane) = (self.in_lane(*vector), *lane as usize);
                quote!({ let lane = #lane; #value })
            }
            Op::Reduce(op, operand) => self.reduce(*op, *operand),
            Op::Call { function, arguments, mask } => {
                let (function, arguments) = (
                    names::function(self.nest, *function),
                    arguments.iter().map(|&reg| self.in_lane(reg)),
                );
                let mut call = quote!(#function(#(#arguments),*));
                if let Some(mask) = mask {
                    let (active, zero) = (self.in_lane(*mask), constant(kind.ty, 0));
                    call = quote!(if #active { #call } else { #zero });
                }
                self.per_lane(kind, call)
            }
        }
    }

    pub(super) fn intrinsic(&mut self, name: &str, operands: &[Reg]) -> TokenStream {
        let (vector, name) = (self.vector(self.kind(operands[0])), format_ident!("{name}"));
        let operands = operands.iter().map(|&reg| self.reg(reg));
        quote!(#vector::#name(#(#operands),*))
    }

    /// The register's value in lane `lane`.
    fn in_lane(&self, reg: Reg) -> TokenStream {
        let (name, kind) = (self.reg(reg), self.kind(reg));
        match kind.ty {
            _ if !kind.is_vector() => name.to_token_stream(),
            Ty::Bool => quote!((#name >> lane & 1 != 0)),
            _ => quote!(#name.lane(lane)),
        }
    }

    fn per_lane(&mut self, kind: Kind, value: TokenStream) -> TokenStream {
        match kind.ty {
            _ if !kind.is_vector() => value,
            Ty::Bool => {
                let lanes = number(kind.lanes.into());
                quote!(lanes_where::<#lanes>(|lane| #value))
            }
            _ => {
                let vector = self.vector(kind);
                quote!(#vector::from_fn(|lane| #value))
            }
        }
    }

    fn splat(&mut self, value: Reg, kind: Kind) -> TokenStream {
        let name = self.reg(value).clone();
        if kind.ty == Ty::Bool {
            return quote!((#name as u64).wrapping_neg());
        }
        let vector = self.vector(kind);
        if kind.is_floats() {
            quote!(#vector::broadcast(#name))
        } else {
            quote!(#vector::splat(#name))
        }
    }

    fn unary(&mut self, op: UnaryOp, operand: Reg) -> TokenStream {
        let (kind, name) = (self.kind(operand), self.reg(operand).clone());
        let method = |name: &str| method(kind.ty, name);
        let function = match (op, kind.ty.is_float()) {
            (UnaryOp::Neg, _) if kind.is_floats() => {
                return self.intrinsic("neg", &[operand]);
            }
            (UnaryOp::Abs, _) if kind.is_floats() => {
                return self.intrinsic("abs", &[operand]);
            }
            (UnaryOp::Sqrt, _) if kind.is_floats() => {
                return self.intrinsic("sqrt", &[operand]);
            }
            (UnaryOp::Approximate(function), _) if kind.is_floats() => {
                let (estimate, exact) = (format_ident!("{function}"), method(function));
                return quote!(maths::#estimate(#name).or_map(#name, #exact));
            }
            (UnaryOp::Not, _) if kind.ty == Ty::Bool => return quote!(!#name),
            (UnaryOp::Not, _) if kind.is_vector() => return self.intrinsic("not", &[operand]),
            (UnaryOp::Neg, false) if kind.is_vector() => {
                return self.intrinsic("wrapping_neg", &[operand]);
            }
            (UnaryOp::Abs, false) if kind.is_vector() && kind.ty.is_signed() => {
                return self.intrinsic("wrapping_abs", &[operand]);
            }
            (UnaryOp::Not, _) => quote!(::core::ops::Not::not),
            (UnaryOp::Neg, true) => quote!(::core::ops::Neg::neg),
            (UnaryOp::Neg, false) => method("wrapping_neg"),
            (UnaryOp::Abs, true) => method("abs"),
            (UnaryOp::Abs, false) if kind.ty.is_signed() => method("wrapping_abs"),
            (UnaryOp::Abs, false) => return name.to_token_stream(),
            (UnaryOp::Sqrt, _) => method("sqrt"),
            (UnaryOp::Floor, _) => method("floor"),
            (UnaryOp::Ceil, _) => method("ceil"),
            (UnaryOp::Trunc, _) => method("trunc"),
            (UnaryOp::Method(name) | UnaryOp::Approximate(name), _) => method(name),
        };
        if !kind.is_vector() {
            return quote!(#function(#name));
        }
        let vector = self.vector(kind);
        quote!(#vector::map(#name, #function))
    }

    fn binary(&mut self, op: BinaryOp, operands: [Reg; 2], result: Kind) -> TokenStream {
        let kind = self.kind(operands[0]);
        if kind.is_vector() && kind.ty != Ty::Bool {
            if let Some((lanes, _)) = self.test(&Op::Binary(op, operands)) {
                return quote!(#lanes.top_bits());
            } else if let Some(limited) = self.limited(op, operands) {
                return limited;
            } else if let Some(name) = vector_operation(op, kind.ty) {
                return self.intrinsic(name, &operands);
            } else if op == BinaryOp::AbsDiff {
                let (vector, distance) =
                    (self.vector(result), self.intrinsic("abs_diff", &operands));
                return quote!(#vector::from_bits(#distance));
            } else if let BinaryOp::Approximate(function) = op {
                let (estimate, exact) = (format_ident!("{function}"), method(kind.ty, function));
                let [a, b] = operands.map(|reg| self.reg(reg));
                return quote!(maths::#estimate(#a, #b).or_zip(#a, #b, #exact));
            }
        }
        let [a, b] = operands.map(|reg| self.reg(reg).clone());
        if kind.ty == Ty::Bool {
            return logic(op, &a, &b);
        }
        if !kind.is_vector()
            && let Some(operator) = operator(op, kind.ty)
        {
            return quote!(#a #operator #b);
        }
        let function = function(op, kind.ty);
        if !kind.is_vector() {
            quote!(#function(#a, #b))
        } else {
            let vector = self.vector(result);
            quote!(#vector::zip(#a, #b, #function))
        }
    }

    pub(super) fn note_number(&mut self, reg: Reg, op: &Op) {
        let is_number = match (op, self.kind(reg).ty) {
            (Op::Const(bits), Ty::F32) => !f32::from_bits(*bits as u32).is_nan(),
            (Op::Const(bits), Ty::F64) => !f64::from_bits(*bits).is_nan(),
            (Op::Splat(scalar), _) => self.numbers.contains(scalar),
            _ => false,
        };
        self.numbers.extend(is_number.then_some(reg));
    }

    /// `min` or `max` with a constant is one instruction, in the plain loop too.
    fn limited(&mut self, op: BinaryOp, [a, b]: [Reg; 2]) -> Option<TokenStream> {
        let name = match op {
            BinaryOp::Min => "cap",
            BinaryOp::Max => "raise",
            _ => return None,
        };
        let operands =
            [[a, b], [b, a]].into_iter().find(|[_, limit]| self.numbers.contains(limit))?;
        Some(self.intrinsic(name, &operands))
    }

    fn cast(&mut self, operand: Reg, kind: Kind) -> TokenStream {
        let (from, name, ty) = (self.kind(operand).ty, self.reg(operand).clone(), scalar(kind.ty));
        if from == kind.ty {
            return name.to_token_stream();
        } else if !kind.is_vector() {
            return quote!(#name as #ty);
        }
        if from != Ty::Bool {
            return self.convert(name.to_token_stream(), self.kind(operand), kind.ty);
        }
        let vector = self.vector(kind);
        self.choose(operand, [quote!(#vector::splat(1)), quote!(#vector::zero())], kind)
    }

    fn mul_add(&mut self, operands: [Reg; 3], kind: Kind) -> TokenStream {
        let has_fma = self.isa.machine().has_fma;
        if has_fma && kind.is_floats() {
            return self.intrinsic("mul_add", &operands);
        }
        let function = if has_fma { quote!(Fused::fused) } else { method(kind.ty, "mul_add") };
        let operands = operands.map(|reg| self.in_lane(reg));
        self.per_lane(kind, quote!(#function(#(#operands),*)))
    }

    fn select(&mut self, operands: [Reg; 3], kind: Kind) -> TokenStream {
        let [condition, set, clear] = operands.map(|reg| self.reg(reg).clone());
        match kind.ty {
            _ if !kind.is_vector() => quote!(if #condition { #set } else { #clear }),
            Ty::Bool => quote!(#condition & #set | !#condition & #clear),
            _ => self.choose(operands[0], [quote!(#set), quote!(#clear)], kind),
        }
    }

    fn reduce(&mut self, op: BinaryOp, operand: Reg) -> TokenStream {
        let (kind, name) = (self.kind(operand), self.reg(operand));
        if kind.ty == Ty::Bool {
            debug_assert_eq!(op, BinaryOp::Or);
            let lanes = Literal::u64_unsuffixed(u64::MAX >> (64 - kind.lanes));
            return quote!(#name & #lanes != 0);
        }
        let function = function(op, kind.ty);
        quote!(#name.reduce(#function))
    }
}

fn method(ty: Ty, name: &str) -> TokenStream {
    let (ty, name) = (scalar(ty), format_ident!("{name}"));
    quote!(#ty::#name)
}

pub fn constant(ty: Ty, bits: u64) -> TokenStream {
    let (name, wide) = (scalar(ty), Literal::u64_suffixed(bits));
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    match ty {
        Ty::Bool => (bits != 0).to_token_stream(),
        Ty::F32 if single.is_finite() => Literal::f32_suffixed(single).to_token_stream(),
        Ty::F64 if double.is_finite() => Literal::f64_suffixed(double).to_token_stream(),
        Ty::F32 | Ty::F64 => quote!(#name::from_bits(#wide as _)),
        _ => quote!(#wide as #name),
    }
}

/// The same for `bool`s and for masks.
fn logic(op: BinaryOp, a: &Ident, b: &Ident) -> TokenStream {
    match op {
        BinaryOp::Or | BinaryOp::Max => quote!(#a | #b),
        BinaryOp::Xor | BinaryOp::Ne => quote!(#a ^ #b),
        BinaryOp::Eq => quote!(!(#a ^ #b)),
        BinaryOp::Lt => quote!(!#a & #b),
        BinaryOp::Le => quote!(!#a | #b),
        _ => quote!(#a & #b),
    }
}

/// The operator, where it means the operation and cannot panic.
fn operator(op: BinaryOp, ty: Ty) -> Option<TokenStream> {
    Some(match (op, ty.is_float()) {
        (BinaryOp::Add, true) => quote!(+),
        (BinaryOp::Sub, true) => quote!(-),
        (BinaryOp::Mul, true) => quote!(*),
        (BinaryOp::Div, true) => quote!(/),
        (BinaryOp::Eq, _) => quote!(==),
        (BinaryOp::Ne, _) => quote!(!=),
        (BinaryOp::Lt, _) => quote!(<),
        (BinaryOp::Le, _) => quote!(<=),
        _ => return None,
    })
}

/// The name of the operation in the runtime's `Floats` or `Integers`.
fn vector_operation(op: BinaryOp, ty: Ty) -> Option<&'static str> {
    use BinaryOp::*;
    let (float, integer) = match op {
        Add => ("add", "wrapping_add"),
        Sub => ("sub", "wrapping_sub"),
        Mul => ("mul", "wrapping_mul"),
        Div => ("div", "total_div"),
        Min => ("min", "least"),
        Max => ("max", "most"),
        Rem => ("", "total_rem"),
        Shl => ("", "total_shl"),
        Shr => ("", "total_shr"),
        And => ("", "and"),
        Or => ("", "or"),
        Xor => ("", "xor"),
        SaturatingAdd => ("", "saturating_add"),
        SaturatingSub => ("", "saturating_sub"),
        _ => ("", ""),
    };
    Some(if ty.is_float() { float } else { integer }).filter(|name| !name.is_empty())
}

/// The scalar function. A comparison takes references.
fn function(op: BinaryOp, ty: Ty) -> TokenStream {
    let method = |name| method(ty, name);
    match (op, ty.is_float()) {
        (BinaryOp::Add, true) => quote!(::core::ops::Add::add),
        (BinaryOp::Sub, true) => quote!(::core::ops::Sub::sub),
        (BinaryOp::Mul, true) => quote!(::core::ops::Mul::mul),
        (BinaryOp::Div, true) => quote!(::core::ops::Div::div),
        (BinaryOp::Rem, true) => quote!(::core::ops::Rem::rem),
        (BinaryOp::Add, false) => method("wrapping_add"),
        (BinaryOp::Sub, false) => method("wrapping_sub"),
        (BinaryOp::Mul, false) => method("wrapping_mul"),
        (BinaryOp::Div, false) => method("total_div"),
        (BinaryOp::Rem, false) => method("total_rem"),
        (BinaryOp::Shl, _) => method("total_shl"),
        (BinaryOp::Shr, _) => method("total_shr"),
        (BinaryOp::Min, _) => method("min"),
        (BinaryOp::Max, _) => method("max"),
        (BinaryOp::And, _) => quote!(::core::ops::BitAnd::bitand),
        (BinaryOp::Or, _) => quote!(::core::ops::BitOr::bitor),
        (BinaryOp::Xor, _) => quote!(::core::ops::BitXor::bitxor),
        (BinaryOp::SaturatingAdd, _) => method("saturating_add"),
        (BinaryOp::SaturatingSub, _) => method("saturating_sub"),
        (BinaryOp::AbsDiff, _) => method("abs_diff"),
        (BinaryOp::Eq, _) => method("eq"),
        (BinaryOp::Ne, _) => method("ne"),
        (BinaryOp::Lt, _) => method("lt"),
        (BinaryOp::Le, _) => method("le"),
        (BinaryOp::Method(name) | BinaryOp::Approximate(name), _) => method(name),
    }
}
