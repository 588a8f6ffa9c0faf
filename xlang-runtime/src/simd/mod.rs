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
#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]

mod lane;
pub mod maths;
mod memory;
mod vector;

pub use lane::{Fused, Integer, Lane};
pub use memory::{Layouts, at, prefetch};
pub use vector::{Floats, Mask, Narrow, Vector, first_lanes, lanes_where};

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

/// Declares a register type, and gives it the same [`Vector`] items for each type of lane.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! register {
    ($(#[$doc:meta])* $name:ident($bits:ty) in $class:ident, $features:literal { $($item:item)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name<T>($bits, core::marker::PhantomData<T>);

        impl<T: super::Lane> super::vector::Register for $name<T> {
            type Lane = T;
        }

        impl<T: super::Lane> super::Vector for $name<T> {
            #[inline]
            #[target_feature(enable = $features)]
            unsafe fn settle(self) {
                core::arch::asm!("/* {} */", in($class) self.0, options(nomem, nostack, preserves_flags));
            }

            $($item)*
        }
    };
}

/// Implements [`Floats`] for a register. Operands have the type that the intrinsics take.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! floats {
    ($name:ty as $native:ty, $features:literal, splat = $splat:ident;
        $($op:ident($($arg:ident),*) = $value:expr;)*
        @masks $($test:ident($a:ident, $b:ident) = $mask:expr;)*
    ) => {
        impl super::Floats for $name {
            #[inline]
            #[target_feature(enable = $features)]
            unsafe fn broadcast(value: Self::Lane) -> Self {
                core::mem::transmute::<$native, Self>($splat(value))
            }

            $(
                #[inline]
                #[target_feature(enable = $features)]
                unsafe fn $op($($arg: Self),*) -> Self {
                    $(let $arg = core::mem::transmute::<Self, $native>($arg);)*
                    core::mem::transmute::<$native, Self>($value)
                }
            )*

            $(
                #[inline]
                #[target_feature(enable = $features)]
                unsafe fn $test($a: Self, $b: Self) -> super::Mask {
                    let [$a, $b] = core::mem::transmute::<[Self; 2], [$native; 2]>([$a, $b]);
                    $mask as super::Mask
                }
            )*
        }
    };
}

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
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
