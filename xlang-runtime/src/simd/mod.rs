//! The vectors that variants compute with.
//!
//! [`Vector`] defines every operation lane by lane, in a form that LLVM turns into vector code. An
//! instruction set is one table: a register type, and the intrinsics that do better than that.
//!
//! # Safety
//!
//! Every operation needs a CPU with its register's instruction set, which the dispatcher checks
//! before it calls a variant. An operation on memory touches its active lanes alone, and those must
//! be in bounds, which the guard proves. Pointers move by wrapping arithmetic, so the address of an
//! inactive lane may lie anywhere.
#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc, clippy::missing_transmute_annotations)]

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[macro_use]
mod table;

mod arithmetic;
mod lane;
mod low;
pub mod maths;
mod memory;
mod vector;

pub use arithmetic::{Convert, Floats, Integers};
pub use lane::{Fused, Integer, Lane};
pub use low::Low;
pub use memory::{Layouts, at, misalignment, prefetch};
pub use vector::{Mask, Vector, first_lanes, lanes_where};

/// Keeps LLVM from unrolling or vectorising the loop that it stands in, which the schedule has
/// already done. It compiles to nothing.
#[inline(always)]
pub fn as_scheduled() {
    // SAFETY: there is no instruction.
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    unsafe {
        core::arch::asm!("", options(nomem, nostack, preserves_flags));
    }
}

/// The same value, which LLVM can no longer see through. A constant mask then stays a blend instead
/// of becoming slower shuffles, and a loop with a constant count stays a loop.
#[inline(always)]
pub fn opaque(value: i64) -> i64 {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    let mut value = value;
    // SAFETY: there is no instruction.
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    unsafe {
        core::arch::asm!("/* {} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags));
    }
    value
}

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(all(target_arch = "x86_64", xlang_emulate_avx512))]
mod emulated;
#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(target_arch = "x86_64")]
mod sse2;

#[cfg(target_arch = "aarch64")]
pub use neon::Neon;
#[cfg(target_arch = "x86_64")]
pub use {avx2::Ymm, avx512::Zmm, sse2::Xmm};

#[cfg(test)]
mod tests;
