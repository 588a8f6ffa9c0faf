//! The scalars that fill vectors, and the operations on them that Rust has no total form of.

/// A primitive number.
pub trait Lane: Copy + PartialOrd + 'static {
    const ZERO: Self;
    /// Every bit is set.
    const ONES: Self;

    fn top_bit(self) -> bool;
}

/// Operations that never panic. Where the source would have, the variant does not run.
pub trait Integer: Lane {
    fn wrapping_add(self, other: Self) -> Self;
    fn wrapping_sub(self, other: Self) -> Self;
    fn wrapping_mul(self, other: Self) -> Self;
    fn saturating_add(self, other: Self) -> Self;
    fn saturating_sub(self, other: Self) -> Self;
    fn least(self, other: Self) -> Self;
    fn most(self, other: Self) -> Self;
    fn total_div(self, divisor: Self) -> Self;
    fn total_rem(self, divisor: Self) -> Self;
    fn total_shl(self, count: Self) -> Self;
    fn total_shr(self, count: Self) -> Self;
}

/// `a * b + c` rounded once, on a CPU that has an instruction for it.
pub trait Fused: Lane {
    unsafe fn fused(a: Self, b: Self, c: Self) -> Self;
}

macro_rules! as_the_method {
    ($($op:ident = $method:ident),*) => {$(
        #[inline(always)]
        fn $op(self, other: Self) -> Self {
            self.$method(other)
        }
    )*};
}

macro_rules! integer {
    ($($int:ty),*) => {$(
        impl Lane for $int {
            const ZERO: Self = 0;
            const ONES: Self = !0;

            #[inline(always)]
            fn top_bit(self) -> bool {
                self.leading_zeros() == 0
            }
        }

        impl Integer for $int {
            as_the_method!(wrapping_add = wrapping_add, wrapping_sub = wrapping_sub);
            as_the_method!(saturating_add = saturating_add, saturating_sub = saturating_sub);
            as_the_method!(wrapping_mul = wrapping_mul, least = min, most = max);

            #[inline(always)]
            fn total_div(self, divisor: Self) -> Self {
                if divisor == 0 { 0 } else { self.wrapping_div(divisor) }
            }

            #[inline(always)]
            fn total_rem(self, divisor: Self) -> Self {
                if divisor == 0 { 0 } else { self.wrapping_rem(divisor) }
            }

            #[inline(always)]
            fn total_shl(self, count: Self) -> Self {
                self.wrapping_shl(count as u32)
            }

            #[inline(always)]
            fn total_shr(self, count: Self) -> Self {
                self.wrapping_shr(count as u32)
            }
        }
    )*};
}

integer!(i8, i16, i32, i64, u8, u16, u32, u64);

macro_rules! float {
    ($float:ident in $wide:ident) => {
        impl Lane for $float {
            const ZERO: Self = 0.0;
            const ONES: Self = $float::from_bits(!0);

            #[inline(always)]
            fn top_bit(self) -> bool {
                self.is_sign_negative()
            }
        }

        // `core` has no `mul_add`, so without `std` it takes one lane of a vector.
        #[cfg(any(feature = "std", target_arch = "x86_64", target_arch = "aarch64"))]
        impl Fused for $float {
            #[inline(always)]
            unsafe fn fused(a: Self, b: Self, c: Self) -> Self {
                #[cfg(feature = "std")]
                return a.mul_add(b, c);
                #[cfg(not(feature = "std"))]
                {
                    use super::{Floats, Vector};
                    let [a, b, c] = [a, b, c].map(|x| super::$wide::<Self>::broadcast(x));
                    Floats::mul_add(a, b, c).lane(0)
                }
            }
        }
    };
}

#[cfg(not(target_arch = "aarch64"))]
float!(f32 in Ymm);
#[cfg(not(target_arch = "aarch64"))]
float!(f64 in Ymm);
#[cfg(target_arch = "aarch64")]
float!(f32 in Neon);
#[cfg(target_arch = "aarch64")]
float!(f64 in Neon);
