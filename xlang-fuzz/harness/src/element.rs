//! Random elements, and when two of them agree.

use fastrand::Rng;

/// What a program computes with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbers {
    Any,
    /// Any, in a program that takes a `min` or `max`: Rust leaves open which of two zeros that is.
    UnsignedZeros,
    /// Small whole numbers, whose sums are the same in any order but for the sign of a zero.
    Whole,
}

pub trait Element: bytemuck::Pod + std::fmt::Debug {
    /// `odd_percent` of the values are at the edges of the type, unless they must be whole.
    fn random(rng: &mut Rng, numbers: Numbers, odd_percent: u8) -> Self;
    fn agrees(self, other: Self, numbers: Numbers) -> bool;
}

macro_rules! floats {
    ($($ty:ident)*) => {$(
        impl Element for $ty {
            fn random(rng: &mut Rng, numbers: Numbers, odd_percent: u8) -> $ty {
                let odd = [$ty::NAN, $ty::INFINITY, -$ty::MAX, -0.0, $ty::MIN_POSITIVE / 4.0, 1e16];
                match numbers {
                    Numbers::Whole => rng.i8(-3..=3).into(),
                    _ if rng.u8(..100) < odd_percent => odd[rng.usize(..odd.len())],
                    _ => rng.$ty() * 5.0 - 2.0,
                }
            }

            fn agrees(self, other: $ty, numbers: Numbers) -> bool {
                let same_sign = numbers != Numbers::Any || self.to_bits() == other.to_bits();
                (self == other && same_sign) || (self.is_nan() && other.is_nan())
            }
        }
    )*};
}

macro_rules! integers {
    ($($ty:ident)*) => {$(
        impl Element for $ty {
            fn random(rng: &mut Rng, _: Numbers, odd_percent: u8) -> $ty {
                let odd = [$ty::MIN, $ty::MAX, 0, !0, rng.$ty(..)];
                if rng.u8(..100) < odd_percent { odd[rng.usize(..odd.len())] } else { rng.$ty(1..8) }
            }

            fn agrees(self, other: $ty, _: Numbers) -> bool {
                self == other
            }
        }
    )*};
}

floats!(f32 f64);
integers!(i8 u8 i16 u16 i32 u32 i64 u64);
