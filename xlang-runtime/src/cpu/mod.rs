//! What this processor can run, and the class under which its winners are kept.

mod class;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2", not(target_env = "sgx"), not(miri)))]
#[path = "x86.rs"]
mod probe;
#[cfg(not(all(
    target_arch = "x86_64",
    target_feature = "sse2",
    not(target_env = "sgx"),
    not(miri)
)))]
#[path = "other.rs"]
mod probe;

pub use class::CpuClass;
pub(crate) use class::cache_kib;

use core::fmt;
use core::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// An instruction set that variants are compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Isa {
    /// No explicit vectors.
    Scalar,
    /// 128-bit vectors on x86-64.
    Sse2,
    /// AVX2 with FMA.
    Avx2,
    /// AVX-512 F, VL, DQ and BW, with BMI2.
    Avx512,
    /// 128-bit vectors on AArch64.
    Neon,
}

impl Isa {
    pub(crate) const ALL: [Isa; 5] = [Isa::Scalar, Isa::Sse2, Isa::Avx2, Isa::Avx512, Isa::Neon];

    /// The widest that this processor and its operating system support.
    pub fn best() -> Isa {
        static FOUND: AtomicU8 = AtomicU8::new(u8::MAX);
        Isa::ALL.get(usize::from(FOUND.load(Relaxed))).copied().unwrap_or_else(|| {
            let best = probe::best_isa();
            FOUND.store(best as u8, Relaxed);
            best
        })
    }

    /// Every one that can run here, narrowest first.
    pub fn supported() -> impl DoubleEndedIterator<Item = Isa> {
        Isa::ALL.into_iter().filter(|&isa| Isa::best().includes(isa))
    }

    /// The name in `XLANG_ISA`, in logs and in `xlang.lock`.
    pub fn name(self) -> &'static str {
        ["scalar", "sse2", "avx2", "avx512", "neon"][self as usize]
    }

    /// The inverse of [`Isa::name`].
    pub fn from_name(name: &str) -> Option<Isa> {
        Isa::ALL.into_iter().find(|isa| isa.name().eq_ignore_ascii_case(name))
    }

    /// Whether a processor that has `self` has `other` too.
    pub(crate) fn includes(self, other: Isa) -> bool {
        match self {
            Isa::Neon => matches!(other, Isa::Neon | Isa::Scalar),
            _ => other <= self,
        }
    }

    #[cfg(target_has_atomic = "64")]
    pub(crate) fn has_fma(self) -> bool {
        matches!(self, Isa::Avx2 | Isa::Avx512 | Isa::Neon)
    }

    /// Orders them by vector width, across architectures.
    pub(crate) fn rank(self) -> u32 {
        [0, 1, 2, 3, 1][self as usize]
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.name())
    }
}
