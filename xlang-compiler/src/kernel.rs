//! A compiled nest: its guard and its variants, before they are wrapped in a dispatcher.

use crate::analysis::Condition;
use crate::ir::Nest;
use crate::request::{Fp, Shape};
use crate::schedule::Schedule;
use crate::target::Isa;
use proc_macro2::TokenStream;

pub struct Kernel {
    /// The nest in the order of the source, with its requirements moved into the guard.
    pub nest: Nest,
    /// Where this holds, the source cannot panic and the analysis is sound.
    pub guard: Condition,
    pub fp: Fp,
    /// A body like a variant's, for the nest in the order of the source, scalar and unfused.
    pub original: TokenStream,
    pub original_cost: TokenStream,
    pub variants: Vec<Variant>,
}

pub struct Variant {
    pub schedule: Schedule,
    pub isa: Isa,
    /// The parameters that are constants in its code. It may run only where they have these values.
    pub shape: Shape,
    /// What it needs beyond the guard, on every call.
    pub condition: Condition,
    /// Statements that run the nest, given the arguments that `codegen::names` names. They are sound
    /// where the guard, the shape and the condition hold and the CPU has `isa`. They may
    /// `return false` before they write anything.
    pub body: TokenStream,
    /// A formula over the parameters: the cycles that the model expects a call to take.
    pub cost: TokenStream,
}
