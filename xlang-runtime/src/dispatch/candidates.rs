//! Which variants may run for a call, and which of them to start on before any is timed.

use super::key::size_class;
use super::{Call, Fp, Locked, ORIGINAL, Variant};
use crate::cpu::{CpuClass, Isa};

/// The choices that are sound, and allowed, for every call with one key.
#[derive(Clone, Copy)]
pub(crate) struct Candidates<'a> {
    pub call: &'a Call<'a>,
    /// The widest instruction set in use. The processor has it.
    pub isa: Isa,
    /// Under `fp = fused`, results must not depend on the choice, so either all fuse or none does.
    pub fused: bool,
}

/// The model's opinion of a call.
pub(crate) struct Estimate {
    pub choice: usize,
    pub cycles: f32,
}

impl<'a> Candidates<'a> {
    pub fn new(call: &'a Call<'a>, isa: Isa) -> Candidates<'a> {
        let mut candidates = Candidates { call, isa, fused: call.kernel.fp == Fp::Fused };
        candidates.fused = candidates.fused && candidates.variants().next().is_some();
        candidates
    }

    pub fn contains(&self, choice: usize) -> bool {
        let kernel = self.call.kernel;
        choice <= kernel.unchecked() && self.admits(kernel.variant(choice))
    }

    fn admits(&self, variant: &Variant) -> bool {
        let key = self.call.key;
        (variant.case == 0 || variant.case == key.case())
            && variant.conditions & !key.conditions() == 0
            && self.isa.includes(variant.isa)
            && (!self.fused || variant.isa.has_fma())
    }

    /// All but the loop as written.
    pub fn variants(self) -> impl Iterator<Item = usize> + Clone + 'a {
        let all = self.call.kernel.variants.iter().enumerate().skip(1);
        all.filter(move |(_, variant)| self.admits(variant)).map(|(choice, _)| choice)
    }

    /// The cheapest variant. Only a measurement can favour the loop as written.
    pub fn by_model(self) -> Estimate {
        let estimates =
            self.variants().map(|choice| Estimate { choice, cycles: self.call.cycles(choice) });
        let best = estimates.min_by(|a, b| a.cycles.total_cmp(&b.cycles));
        best.unwrap_or(Estimate { choice: ORIGINAL, cycles: 0.0 })
    }

    /// The lock's winner for this class of shapes, on the nearest class of processor.
    pub fn by_lock(self) -> Option<usize> {
        let shape = self.call.shape();
        let applies = |locked: &&Locked| {
            locked.shape.iter().zip(shape).all(|(&a, &b)| size_class(a) == size_class(b))
                && self.contains(locked.choice)
        };
        // Where the choice changes results, it must not depend on which of a bucket's sizes came first.
        let prefers_exact = self.call.kernel.fp != Fp::Fast || self.call.key.case() != 0;
        let distance = |locked: &&Locked| {
            let cpu =
                CpuClass::parse(locked.cpu).map(|cpu| CpuClass::current(self.isa).distance(&cpu));
            (cpu.is_none(), cpu, prefers_exact && locked.shape != shape)
        };
        self.call.kernel.locked.iter().filter(applies).min_by_key(distance).map(|won| won.choice)
    }
}
