//! The arithmetic that hot loops are made of, and conversions between types of lane.
//!
//! A comparison sets every bit of the lanes in which it holds, and clears the others.

use super::{Fused, Integer, Lane, Vector};

pub trait Floats: Vector<Lane: Fused> {
    unsafe fn broadcast(value: Self::Lane) -> Self;
    unsafe fn add(a: Self, b: Self) -> Self;
    unsafe fn sub(a: Self, b: Self) -> Self;
    unsafe fn mul(a: Self, b: Self) -> Self;
    unsafe fn div(a: Self, b: Self) -> Self;
    unsafe fn sqrt(a: Self) -> Self;
    unsafe fn neg(a: Self) -> Self;
    unsafe fn abs(a: Self) -> Self;
    /// As `f64::min` compiles on this architecture: a NaN loses.
    unsafe fn min(a: Self, b: Self) -> Self;
    unsafe fn max(a: Self, b: Self) -> Self;
    /// `min` and `max` with a constant that is not NaN, which also wins a tie of zeros.
    unsafe fn cap(a: Self, limit: Self) -> Self;
    unsafe fn raise(a: Self, limit: Self) -> Self;
    unsafe fn eq(a: Self, b: Self) -> Self;
    unsafe fn lt(a: Self, b: Self) -> Self;
    unsafe fn le(a: Self, b: Self) -> Self;

    /// Only for a CPU with fused multiply-add.
    #[inline(always)]
    unsafe fn mul_add(a: Self, b: Self, c: Self) -> Self {
        Self::from_fn(|lane| Fused::fused(a.lane(lane), b.lane(lane), c.lane(lane)))
    }
}

macro_rules! lane_by_lane {
    ($($op:ident),*) => {$(
        #[inline(always)]
        unsafe fn $op(a: Self, b: Self) -> Self {
            Self::zip(a, b, Integer::$op)
        }
    )*};
}

/// The operations of [`Integer`], in each lane. LLVM turns the composed ones into one instruction
/// where there is one.
pub trait Integers: Vector<Lane: Integer> {
    lane_by_lane!(wrapping_add, wrapping_sub, wrapping_mul, saturating_add, saturating_sub);
    lane_by_lane!(total_div, total_rem, total_shl, total_shr, least, most);

    #[inline(always)]
    unsafe fn equal(a: Self, b: Self) -> Self {
        Self::zip(a, b, |a, b| if a == b { Lane::ONES } else { Lane::ZERO })
    }

    #[inline(always)]
    unsafe fn at_most(a: Self, b: Self) -> Self {
        Self::equal(Self::least(a, b), a)
    }

    #[inline(always)]
    unsafe fn below(a: Self, b: Self) -> Self {
        Self::not(Self::at_most(b, a))
    }

    /// Its bits are those of the unsigned result.
    #[inline(always)]
    unsafe fn abs_diff(a: Self, b: Self) -> Self {
        Self::wrapping_sub(Self::most(a, b), Self::least(a, b))
    }

    #[inline(always)]
    unsafe fn wrapping_neg(a: Self) -> Self {
        Self::wrapping_sub(Self::zero(), a)
    }

    /// Of signed lanes.
    #[inline(always)]
    unsafe fn wrapping_abs(a: Self) -> Self {
        Self::most(a, Self::wrapping_neg(a))
    }
}

/// One step of `as`, on as many low lanes as both registers hold. The other lanes mean nothing.
///
/// Each register has the steps that double or halve an integer, and those between `i32`, `f32` and
/// `f64`. A float that is outside the range of `i32` becomes some integer.
pub trait Convert<From: Vector>: Vector {
    unsafe fn step(from: From) -> Self;
}
