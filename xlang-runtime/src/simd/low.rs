//! Vectors that do not fill their register: the narrow side of a conversion.

use super::vector::Register;
use super::{Floats, Integers, Mask, Vector, at, first_lanes};
use core::mem::MaybeUninit;
use core::ptr::copy_nonoverlapping as copy;

/// The first `LANES` lanes of a register. Arithmetic runs in all of them, which is harmless.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Low<V, const LANES: usize>(V);

impl<V: Vector, const LANES: usize> Register for Low<V, LANES> {
    type Lane = V::Lane;
    type Whole = V;
}

macro_rules! as_the_register {
    ($($($op:ident),* => $arguments:tt;)*) => {
        $($(as_the_register!(@one $op $arguments);)*)*
    };
    (@one $op:ident($($argument:ident),*)) => {
        #[inline(always)]
        unsafe fn $op($($argument: Self),*) -> Self {
            Low(V::$op($($argument.0),*))
        }
    };
}

impl<V: Vector, const LANES: usize> Vector for Low<V, LANES> {
    const LANES: usize = {
        assert!(LANES <= V::LANES);
        LANES
    };

    as_the_register! {
        and, or, xor => (a, b);
        blend => (test, set, clear);
    }

    #[inline(always)]
    unsafe fn splat(value: V::Lane) -> Self {
        Low(V::splat(value))
    }

    #[inline(always)]
    unsafe fn top_bits(self) -> Mask {
        self.0.top_bits()
    }

    #[inline(always)]
    unsafe fn select(mask: Mask, set: Self, clear: Self) -> Self {
        Low(V::select(mask, set.0, clear.0))
    }

    #[inline(always)]
    unsafe fn load(base: *mut V::Lane, index: i64) -> Self {
        Self::load_bytes(at(base, index)).assume_init()
    }

    #[inline(always)]
    unsafe fn load_bytes(from: *mut V::Lane) -> MaybeUninit<Self> {
        let mut vector = MaybeUninit::new(Self::zero());
        copy(from, (&raw mut vector).cast(), Self::LANES);
        vector
    }

    #[inline(always)]
    unsafe fn store(base: *mut V::Lane, index: i64, value: Self) {
        copy((&raw const value).cast(), at(base, index), Self::LANES);
    }

    #[inline(always)]
    unsafe fn load_masked(from: *mut V::Lane, mask: Mask) -> Self {
        Low(V::load_masked(from, mask & first_lanes(LANES as i64)))
    }

    #[inline(always)]
    unsafe fn store_masked(to: *mut V::Lane, mask: Mask, value: Self) {
        V::store_masked(to, mask & first_lanes(LANES as i64), value.0);
    }
}

impl<V: Floats, const LANES: usize> Floats for Low<V, LANES> {
    as_the_register! {
        sqrt, neg, abs => (a);
        add, sub, mul, div, min, max, cap, raise, eq, lt, le => (a, b);
        mul_add => (a, b, c);
    }

    #[inline(always)]
    unsafe fn broadcast(value: V::Lane) -> Self {
        Low(V::broadcast(value))
    }
}

impl<V: Integers, const LANES: usize> Integers for Low<V, LANES> {
    as_the_register! {
        wrapping_add, wrapping_sub, wrapping_mul, saturating_add, saturating_sub => (a, b);
        total_shl, total_shr, least, most, equal => (a, b);
    }
}
