//! Operators and bit tricks on vectors of floats, so that the functions read as formulas.

use super::Reals;
use crate::simd::vector::each;
use crate::simd::{Fused, Mask};
use core::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

/// `f32` or `f64`, with what takes its bits apart.
pub trait Real: Fused {
    /// How many bits lie below the exponent.
    const FRACTION: u32;
    const BIAS: f64;
    const MIN_POSITIVE: f64;
    const MAX: f64;

    fn narrow(value: f64) -> Self;
    fn widen(self) -> f64;
    fn shift_left(self, by: u32) -> Self;
    fn shift_right(self, by: u32) -> Self;
}

macro_rules! real {
    ($($float:ident),*) => {$(
        #[allow(clippy::unnecessary_cast)]
        impl Real for $float {
            const FRACTION: u32 = $float::MANTISSA_DIGITS - 1;
            const BIAS: f64 = ($float::MAX_EXP - 1) as f64;
            const MIN_POSITIVE: f64 = $float::MIN_POSITIVE as f64;
            const MAX: f64 = $float::MAX as f64;

            #[inline(always)]
            fn narrow(value: f64) -> Self {
                value as $float
            }

            #[inline(always)]
            fn widen(self) -> f64 {
                self as f64
            }

            #[inline(always)]
            fn shift_left(self, by: u32) -> Self {
                Self::from_bits(self.to_bits() << by)
            }

            #[inline(always)]
            fn shift_right(self, by: u32) -> Self {
                Self::from_bits(self.to_bits() >> by)
            }
        }
    )*};
}

real!(f32, f64);

/// The coefficients of a power series, and how many of them each precision needs.
pub struct Series {
    coefficients: [f64; Series::LONGEST],
    single: usize,
    double: usize,
}

impl Series {
    const LONGEST: usize = 20;

    /// `1 / first!`, `sign / (first + step)!`, `sign² / (first + 2 step)!` and so on.
    pub const fn of_factorials(first: usize, step: usize, sign: f64) -> Series {
        let mut series = Series::of_signs(sign);
        each!(term < Series::LONGEST => {
            let mut factorial = 1.0;
            each!(factor < first + step * term => factorial *= (factor + 1) as f64);
            series.coefficients[term] /= factorial;
        });
        series
    }

    /// `1 / 3`, `sign / 5`, `sign² / 7` and so on.
    pub const fn of_odd_numbers(sign: f64) -> Series {
        let mut series = Series::of_signs(sign);
        each!(term < Series::LONGEST => series.coefficients[term] /= (3 + 2 * term) as f64);
        series
    }

    pub const fn with_terms(self, single: usize, double: usize) -> Series {
        Series { single, double, ..self }
    }

    const fn of_signs(sign: f64) -> Series {
        let mut coefficients = [1.0; Series::LONGEST];
        each!(pair < Series::LONGEST / 2 => coefficients[2 * pair + 1] = sign);
        Series { coefficients, single: 0, double: 0 }
    }
}

/// A vector whose existence proves that the CPU has its instructions, and fused multiply-add.
/// That is why every `unsafe` block here is sound.
#[derive(Clone, Copy)]
pub struct Lanes<V>(V);

macro_rules! operators {
    ($($operator:ident::$method:ident),*) => {$(
        impl<V: Reals> $operator for Lanes<V> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                unsafe { Lanes(V::$method(self.0, other.0)) }
            }
        }

        impl<V: Reals> $operator<f64> for Lanes<V> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(self.all(other))
            }
        }
    )*};
}

operators!(Add::add, Sub::sub, Mul::mul, Div::div);

impl<V: Reals> Neg for Lanes<V> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        unsafe { Lanes(V::neg(self.0)) }
    }
}

impl<V: Reals> Lanes<V> {
    /// The least number from which on all floats are whole.
    const WHOLE: f64 = (1_u64 << V::Lane::FRACTION) as f64;
    /// Adding this to a smaller number rounds it, and leaves it in the low bits as an integer.
    const ROUNDER: f64 = 1.5 * Self::WHOLE;

    #[inline(always)]
    pub unsafe fn new(vector: V) -> Self {
        Lanes(vector)
    }

    #[inline(always)]
    pub fn vector(self) -> V {
        self.0
    }

    /// A vector like this one, with `value` in every lane.
    #[inline(always)]
    pub fn all(self, value: f64) -> Self {
        unsafe { Lanes(V::broadcast(Real::narrow(value))) }
    }

    #[inline(always)]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        unsafe { Lanes(V::mul_add(self.0, factor.0, term.0)) }
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        unsafe { Lanes(V::abs(self.0)) }
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        unsafe { Lanes(V::sqrt(self.0)) }
    }

    #[inline(always)]
    pub fn select(test: Test<V>, set: Self, clear: Self) -> Self {
        unsafe { Lanes(V::blend(test.0, set.0, clear.0)) }
    }

    #[inline(always)]
    pub fn below(self, other: Self) -> Test<V> {
        unsafe { Test(V::lt(self.0, other.0)) }
    }

    #[inline(always)]
    pub fn at_most(self, limit: f64) -> Test<V> {
        unsafe { Test(V::le(self.0, self.all(limit).0)) }
    }

    #[inline(always)]
    pub fn equals(self, value: f64) -> Test<V> {
        unsafe { Test(V::eq(self.0, self.all(value).0)) }
    }

    #[inline(always)]
    pub fn is_sign_negative(self) -> Test<V> {
        self.all(1.0).times_sign(self).below(self.all(0.0))
    }

    /// The lanes that are positive and normal, and would still be if they were doubled.
    #[inline(always)]
    pub fn is_moderate(self) -> Test<V> {
        self.all(V::Lane::MIN_POSITIVE).below(self) & self.at_most(V::Lane::MAX / 2.0)
    }

    /// Negates the lanes in which `other` has its sign bit set.
    #[inline(always)]
    pub fn times_sign(self, other: Self) -> Self {
        self.xor(other.and(self.all(-0.0)))
    }

    /// The nearest whole number, for lanes well below [`Self::WHOLE`].
    #[inline(always)]
    pub fn round(self) -> Self {
        self + Self::ROUNDER - Self::ROUNDER
    }

    /// Two to the power of a whole number, where that is normal.
    #[inline(always)]
    pub fn power_of_two(self) -> Self {
        (self + (Self::ROUNDER + V::Lane::BIAS)).shift_left(V::Lane::FRACTION)
    }

    /// A value whose sign is this bit of a whole number.
    #[inline(always)]
    pub fn bit_as_sign(self, bit: u32) -> Self {
        (self + Self::ROUNDER).shift_left(8 * size_of::<V::Lane>() as u32 - 1 - bit)
    }

    /// The exponent `e` of a positive normal number, and two to the power of `1 - e`.
    #[inline(always)]
    pub fn exponent(self) -> (Self, Self) {
        let biased = unsafe { Lanes(V::map(self.0, |x| x.shift_right(V::Lane::FRACTION))) };
        let exponent = biased.xor(self.all(Self::WHOLE)) - (Self::WHOLE + V::Lane::BIAS);
        let field = self.all(f64::INFINITY);
        (exponent, self.and(field).xor(field))
    }

    /// A long constant as three words of the lanes' precision, largest first.
    #[inline(always)]
    pub fn split(self, [first, second, third]: [f64; 3]) -> [Self; 3] {
        let high = V::Lane::narrow(first).widen();
        let middle = V::Lane::narrow(first - high + second).widen();
        [self.all(high), self.all(middle), self.all(first - high - middle + second + third)]
    }

    /// Subtracts `count` times the first `WORDS` words of a long constant.
    #[inline(always)]
    pub fn less_multiple<const WORDS: usize>(mut self, count: Self, constant: [f64; 3]) -> Self {
        let words = self.split(constant);
        each!(word < WORDS => self = (-count).mul_add(words[word], self));
        self
    }

    /// The series at this value, by Horner's rule.
    #[inline(always)]
    pub fn sum(self, series: &Series) -> Self {
        let last = if size_of::<V::Lane>() == 4 { series.single } else { series.double } - 1;
        let mut sum = self.all(series.coefficients[last]);
        each!(step < last => sum = sum.mul_add(self, self.all(series.coefficients[last - 1 - step])));
        sum
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        unsafe { Lanes(V::and(self.0, other.0)) }
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        unsafe { Lanes(V::xor(self.0, other.0)) }
    }

    #[inline(always)]
    fn shift_left(self, by: u32) -> Self {
        unsafe { Lanes(V::map(self.0, |x| x.shift_left(by))) }
    }
}

/// The lanes in which a comparison holds.
#[derive(Clone, Copy)]
pub struct Test<V>(V);

impl<V: Reals> Test<V> {
    #[inline(always)]
    pub fn mask(self) -> Mask {
        unsafe { self.0.top_bits() }
    }
}

impl<V: Reals> BitAnd for Test<V> {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        unsafe { Test(V::and(self.0, other.0)) }
    }
}

impl<V: Reals> BitOr for Test<V> {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        unsafe { Test(V::or(self.0, other.0)) }
    }
}

impl<V: Reals> Not for Test<V> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        unsafe { Test(V::not(self.0)) }
    }
}
