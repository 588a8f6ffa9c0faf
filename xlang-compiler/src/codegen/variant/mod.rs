//! Prints lowered code as the statements of a variant.

mod buffers;
mod casts;
mod comparisons;
mod indices;
mod memory;
mod operations;
mod threads;

use super::names;
use crate::environment::Build;
use crate::ir::{LoopId, Nest, Ty};
use crate::lower::code::{Inst, Kind, Op, Program, Reg};
use crate::request::Heap;
use crate::target::Isa;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use std::collections::{BTreeMap, HashMap, HashSet};

/// `None` if the code needs memory that `heap` denies it.
///
/// The statements are `unsafe`. Lowering masks every access to the region in which the guard proves
/// it in bounds, and the dispatcher calls them only on a CPU that has `isa`.
pub fn emit(
    nest: &Nest,
    program: &Program,
    isa: Isa,
    heap: Heap,
    build: &Build,
) -> Option<TokenStream> {
    let (buffers, threads) = (buffers::allocate(nest, heap)?, threads::prepare(nest));
    let mut printer = Printer {
        nest,
        program,
        isa,
        build,
        params: nest.params.ids().map(|id| names::param(nest, id)).collect(),
        arrays: nest.arrays.ids().map(|id| names::array(nest, id)).collect(),
        counters: BTreeMap::new(),
        regs: Vec::new(),
        vectors: BTreeMap::new(),
        tests: HashMap::new(),
        numbers: HashSet::new(),
    };
    printer.regs = (0..program.regs.len()).map(|number| format_ident!("v{number}")).collect();
    let code = printer.block(&program.body);
    let aliases = printer.vectors.iter().map(|(kind, alias)| {
        // Vectors of as many lanes share a register type, so that they convert into each other.
        let peers = printer.vectors.keys().filter(|other| other.lanes == kind.lanes);
        let widest = peers.map(|other| other.ty.bytes()).max().unwrap_or(1);
        let (bytes, register) = isa.machine().register(kind.lanes * widest);
        let (register, lane) = (format_ident!("{register}"), scalar(kind.ty));
        if kind.lanes * kind.ty.bytes() == bytes {
            quote!(type #alias = #register<#lane>;)
        } else {
            let lanes = number(kind.lanes.into());
            quote!(type #alias = Low<#register<#lane>, #lanes>;)
        }
    });
    Some(quote!({ use rt::simd::*; #(#aliases)* #buffers #threads #code }))
}

struct Printer<'a> {
    nest: &'a Nest,
    program: &'a Program,
    isa: Isa,
    build: &'a Build,
    params: Vec<Ident>,
    arrays: Vec<Ident>,
    counters: BTreeMap<LoopId, Ident>,
    regs: Vec<Ident>,
    /// The vector types that the code names.
    vectors: BTreeMap<Kind, Ident>,
    /// The masks that are also at hand as lanes of this kind.
    tests: HashMap<Reg, Kind>,
    /// The constants that are floats and not NaN.
    numbers: HashSet<Reg>,
}

fn scalar(ty: Ty) -> Ident {
    format_ident!("{}", ty.name())
}

/// The low 64 bits.
fn number(value: i128) -> Literal {
    Literal::i64_unsuffixed(value as i64)
}

impl Printer<'_> {
    fn reg(&self, reg: Reg) -> &Ident {
        &self.regs[reg.0 as usize]
    }

    fn kind(&self, reg: Reg) -> Kind {
        self.program.regs[reg.0 as usize].kind
    }

    /// The name of a vector type: `F64x8`.
    fn vector(&mut self, kind: Kind) -> Ident {
        let alias = || format_ident!("{}x{}", kind.ty.name().to_uppercase(), kind.lanes);
        self.vectors.entry(kind).or_insert_with(alias).clone()
    }

    fn block(&mut self, block: &[Inst]) -> TokenStream {
        let mut tokens = TokenStream::new();
        for inst in block {
            tokens.extend(self.inst(inst));
        }
        tokens
    }

    fn inst(&mut self, inst: &Inst) -> TokenStream {
        match inst {
            Inst::Let(_, op @ Op::Prefetch(_)) => {
                let call = self.op(op, Kind::scalar(Ty::Bool));
                quote!(#call;)
            }
            Inst::Let(reg, op) => {
                let mutable = self.program.regs[reg.0 as usize].is_variable.then(|| quote!(mut));
                if mutable.is_none() {
                    self.note_number(*reg, op);
                    if let Some(test) = self.declare_test(*reg, op) {
                        return test;
                    }
                }
                let (value, name) = (self.op(op, self.kind(*reg)), self.reg(*reg));
                quote!(let #mutable #name = #value;)
            }
            Inst::Set(reg, op) => {
                let (value, name) = (self.op(op, self.kind(*reg)), self.reg(*reg));
                quote!(#name = #value;)
            }
            Inst::Store(memory, value) => self.store(memory, *value),
            Inst::LoadGroup(group) => self.load_group(group),
            Inst::StoreGroup(group) => self.store_group(group),
            Inst::Start(id, first) => {
                let (first, name) =
                    (self.poly(first), names::named(&self.nest.loops[*id].name, 'l', id.0));
                self.counters.insert(*id, name.clone());
                quote!(let mut #name: i64 = #first;)
            }
            Inst::Advance(id, step) => {
                let (step, name) = (self.poly(step), &self.counters[id]);
                quote!(#name += #step;)
            }
            Inst::While(room, body) => {
                let (condition, body) = (self.non_negative(room), self.block(body));
                quote!(while #condition { #body })
            }
            Inst::If(condition, then, otherwise) => {
                let otherwise = (!otherwise.is_empty())
                    .then(|| self.block(otherwise))
                    .map(|code| quote!(else { #code }));
                let (then, condition) = (self.block(then), self.reg(*condition));
                quote!(if #condition { #then } #otherwise)
            }
            Inst::Fork(fork) => self.fork(fork),
            Inst::AsScheduled => quote!(as_scheduled();),
            Inst::Settle(reg) => {
                let name = self.reg(*reg);
                quote!(#name.settle();)
            }
            Inst::Decline => quote!(return false;),
            Inst::Nothing => TokenStream::new(),
        }
    }
}
