//! Elementary functions of whole vectors, for `fp = fast` on a CPU with fused multiply-add.
//!
//! Each reduces its argument to a short interval and sums a Taylor series there, without a branch.
//! That serves ordinary arguments to within 4 units in the last place. Lanes that hold others (NaN,
//! infinity, subnormals, huge angles) are left to the scalar method, so they get its very results.
#![cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]

mod lanes;
#[cfg(test)]
mod tests;

use super::{Floats, Mask, first_lanes};
use core::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, LOG10_E, PI, SQRT_2};
use lanes::{Lanes, Real, Series, Test};

/// Constants to more than the precision of `f64`, as sums.
const LONG_LN_2: [f64; 3] = [LN_2, 2.319_046_813_846_299_6e-17, 0.0];
const LONG_HALF_PI: [f64; 3] = [FRAC_PI_2, 6.123_233_995_736_766e-17, -1.497_384_904_859_169_8e-33];

/// `(exp(r) - 1 - r) / r²` in powers of `r`, for `|r| <= ln(2) / 2`.
const EXP: Series = Series::of_factorials(2, 1, 1.0).with_terms(6, 12);
/// `(r - sin(r)) / r³` and `(1 - cos(r)) / r²` in powers of `r²`, for `|r| <= π / 4`.
const SIN: Series = Series::of_factorials(3, 2, -1.0).with_terms(4, 8);
const COS: Series = Series::of_factorials(2, 2, -1.0).with_terms(4, 8);
/// `(atanh(r) - r) / r³` in powers of `r²`, for `|r| <= 3 - 2√2`.
const ATANH: Series = Series::of_odd_numbers(1.0).with_terms(4, 10);
/// `(r - atan(r)) / r³` in powers of `r²`, for `|r| <= √2 - 1`.
const ATAN: Series = Series::of_odd_numbers(-1.0).with_terms(8, 19);

/// A function's values, which are right in some lanes and arbitrary in the others.
pub struct Estimate<V> {
    value: Lanes<V>,
    right: Test<V>,
}

/// A vector of `f32` or `f64`.
pub trait Reals: Floats<Lane: Real> {}

impl<V: Floats<Lane: Real>> Reals for V {}

impl<V: Reals> Estimate<V> {
    /// Completes a function of `x` by its scalar form.
    #[inline(always)]
    pub unsafe fn or_map(self, x: V, exact: fn(V::Lane) -> V::Lane) -> V {
        self.or_else(move |lane| exact(x.lane(lane)))
    }

    /// Completes a function of `x` and `y` by its scalar form.
    #[inline(always)]
    pub unsafe fn or_zip(self, x: V, y: V, exact: fn(V::Lane, V::Lane) -> V::Lane) -> V {
        self.or_else(move |lane| exact(x.lane(lane), y.lane(lane)))
    }

    #[inline(always)]
    unsafe fn or_else(self, exact: impl Fn(usize) -> V::Lane) -> V {
        #[cold]
        #[inline(never)]
        unsafe fn mend<V: Reals>(value: V, wrong: Mask, exact: impl Fn(usize) -> V::Lane) -> V {
            V::from_fn(|lane| if wrong >> lane & 1 != 0 { exact(lane) } else { value.lane(lane) })
        }
        match !self.right.mask() & first_lanes(V::LANES as i64) {
            0 => self.value.vector(),
            wrong => mend(self.value.vector(), wrong, exact),
        }
    }

    /// Settles special arguments that are too common to leave to the scalar form.
    #[inline(always)]
    fn except(self, lanes: Test<V>, value: f64) -> Self {
        let value = Lanes::select(lanes, self.value.all(value), self.value);
        Estimate { value, right: self.right | lanes }
    }
}

/// `exp(x)` as `scale * (1 + excess)`.
struct Exponential<V> {
    scale: Lanes<V>,
    excess: Lanes<V>,
    right: Test<V>,
}

impl<V: Reals> Exponential<V> {
    /// The largest argument, and the negative of the least, whose result is a normal number.
    const LIMIT: f64 = (V::Lane::BIAS - 1.0) * LN_2;

    #[inline(always)]
    fn of(x: Lanes<V>) -> Self {
        let n = (x * LOG2_E).round();
        Self::reduced(x, n, x.less_multiple::<2>(n, LONG_LN_2))
    }

    /// `x` is about `n ln(2) + rest`.
    #[inline(always)]
    fn reduced(x: Lanes<V>, n: Lanes<V>, rest: Lanes<V>) -> Self {
        let excess = (rest * rest).mul_add(rest.sum(&EXP), rest);
        Exponential { scale: n.power_of_two(), excess, right: x.abs().at_most(Self::LIMIT) }
    }

    #[inline(always)]
    fn value(&self) -> Lanes<V> {
        self.scale.mul_add(self.excess, self.scale)
    }

    #[inline(always)]
    fn less_one(&self) -> Lanes<V> {
        self.scale.mul_add(self.excess, self.scale - 1.0)
    }

    #[inline(always)]
    fn estimate(&self, x: Lanes<V>) -> Estimate<V> {
        let vanishes = x.at_most(-Self::LIMIT - f64::from(V::Lane::FRACTION + 2) * LN_2);
        Estimate { value: self.value(), right: self.right }.except(vanishes, 0.0)
    }
}

/// `ln(x)` as `exponent * ln(2) + excess + correction`, of which only the last is rounded.
struct Logarithm<V> {
    exponent: Lanes<V>,
    excess: Lanes<V>,
    correction: Lanes<V>,
    right: Test<V>,
}

impl<V: Reals> Logarithm<V> {
    #[inline(always)]
    fn of(x: Lanes<V>) -> Self {
        // This leaves `1 + excess` within a factor of √2 of 1.
        let (exponent, twice_inverse) = (x * SQRT_2).exponent();
        let excess = (x * twice_inverse).mul_add(x.all(0.5), x.all(-1.0));
        // ln(1 + f) = 2 atanh(s) for s = f / (2 + f), and 2 s = f - s f.
        let s = excess / (excess + 2.0);
        let square = s * s;
        let correction = s * (square + square).mul_add(square.sum(&ATANH), -excess);
        Logarithm { exponent, excess, correction, right: x.is_moderate() }
    }

    #[inline(always)]
    fn value(&self) -> Lanes<V> {
        let [high, low, _] = self.exponent.split(LONG_LN_2);
        self.exponent.mul_add(high, self.excess + self.exponent.mul_add(low, self.correction))
    }

    /// Inactive lanes are zero, so that must not be slow.
    #[inline(always)]
    fn estimate(&self, x: Lanes<V>, value: Lanes<V>) -> Estimate<V> {
        Estimate { value, right: self.right }.except(x.equals(0.0), f64::NEG_INFINITY)
    }
}

/// `|x|` as a number of quarter turns, and the sine and cosine of what is left.
struct Angle<V> {
    quarters: Lanes<V>,
    sine: Lanes<V>,
    cosine: Lanes<V>,
    right: Test<V>,
}

impl<V: Reals> Angle<V> {
    #[inline(always)]
    fn of(x: Lanes<V>) -> Self {
        let quarters = (x.abs() * FRAC_2_PI).round();
        let rest = x.abs().less_multiple::<3>(quarters, LONG_HALF_PI);
        let square = rest * rest;
        let sine = (-rest * square).mul_add(square.sum(&SIN), rest);
        let cosine = (-square).mul_add(square.sum(&COS), x.all(1.0));
        // Beyond this, three words of π leave too few digits near the zeros.
        let limit = (1_u64 << (V::Lane::FRACTION * 2 / 3)) as f64;
        Angle { quarters, sine, cosine, right: x.abs().at_most(limit) }
    }

    /// The sine after turning through `quarters` in all.
    #[inline(always)]
    fn sine_after(&self, quarters: Lanes<V>) -> Lanes<V> {
        let is_odd = quarters.bit_as_sign(0).is_sign_negative();
        Lanes::select(is_odd, self.cosine, self.sine).times_sign(quarters.bit_as_sign(1))
    }
}

/// The direction of the point `(x, y)`.
#[inline(always)]
fn direction<V: Reals>(y: Lanes<V>, x: Lanes<V>) -> Estimate<V> {
    let is_steep = x.abs().below(y.abs());
    let rise = Lanes::select(is_steep, x.abs(), y.abs());
    let run = Lanes::select(is_steep, y.abs(), x.abs());
    // Past a sixteenth of a turn, measure from the diagonal.
    let is_far = (run * (SQRT_2 - 1.0)).below(rise);
    let slope = Lanes::select(is_far, rise - run, rise) / Lanes::select(is_far, rise + run, run);
    let square = slope * slope;
    let angle = (-slope * square).mul_add(square.sum(&ATAN), slope);
    let angle = Lanes::select(is_far, angle + FRAC_PI_4, angle);
    let angle = Lanes::select(is_steep, -angle + FRAC_PI_2, angle);
    let angle = Lanes::select(x.is_sign_negative(), -angle + PI, angle);
    Estimate { value: angle.times_sign(y), right: (rise + run).is_moderate() }
}

/// `sqrt(1 - x²)`, without cancellation.
#[inline(always)]
fn other_leg<V: Reals>(x: Lanes<V>) -> Lanes<V> {
    (-x).mul_add(x, x.all(1.0)).sqrt()
}

/// Defines functions of vectors, each named as the scalar method is.
macro_rules! functions {
    ($(fn $name:ident($($argument:ident),*) $body:block)*) => {$(
        #[doc = concat!("`", stringify!($name), "` of each lane.")]
        #[inline(always)]
        pub unsafe fn $name<V: Reals>($($argument: V),*) -> Estimate<V> {
            $(let $argument = Lanes::new($argument);)*
            $body
        }
    )*};
}

functions! {
    fn exp(x) {
        Exponential::of(x).estimate(x)
    }

    fn exp2(x) {
        let (natural, n) = (x * LN_2, x.round());
        Exponential::reduced(natural, n, (x - n) * LN_2).estimate(natural)
    }

    fn exp_m1(x) {
        let exp = Exponential::of(x);
        Estimate { value: exp.less_one().abs().times_sign(x), right: exp.right }
    }

    fn sinh(x) {
        let exp = Exponential::of(x.abs());
        let twice = exp.less_one() + exp.less_one() / exp.value();
        Estimate { value: (twice * 0.5).times_sign(x), right: exp.right }
    }

    fn cosh(x) {
        let exp = Exponential::of(x.abs());
        Estimate { value: (exp.value() + x.all(1.0) / exp.value()) * 0.5, right: exp.right }
    }

    fn tanh(x) {
        // From 20 on it rounds to 1.
        let clamped = Lanes::select(x.all(20.0).below(x.abs()), x.all(20.0), x.abs());
        let exp = Exponential::of(clamped + clamped);
        let value = exp.less_one() / (exp.less_one() + 2.0);
        Estimate { value: value.times_sign(x), right: exp.right }
    }

    fn ln(x) {
        let ln = Logarithm::of(x);
        ln.estimate(x, ln.value())
    }

    fn log2(x) {
        let ln = Logarithm::of(x);
        ln.estimate(x, (ln.excess + ln.correction).mul_add(x.all(LOG2_E), ln.exponent))
    }

    fn log10(x) {
        let ln = Logarithm::of(x);
        ln.estimate(x, ln.value() * LOG10_E)
    }

    fn ln_1p(x) {
        let sum = x + 1.0;
        let (ln, lost) = (Logarithm::of(sum), x - (sum - 1.0));
        Estimate { value: (ln.value() + lost / sum).abs().times_sign(x), right: ln.right }
    }

    fn powf(x, y) {
        // The exponential magnifies any error in `y ln(x)`, so that is kept in two words.
        let Logarithm { exponent, excess, correction, right } = Logarithm::of(x);
        let [ln_2, ln_2_low, _] = x.split(LONG_LN_2);
        let whole = exponent * ln_2;
        let ln = whole + excess;
        let lost = exponent.mul_add(ln_2, -whole) + (whole - ln + excess);
        let ln_low = exponent.mul_add(ln_2_low, lost) + correction;
        let high = y * ln;
        let low = y.mul_add(ln_low, y.mul_add(ln, -high));

        let n = ((high + low) * LOG2_E).round();
        let rest = (-n).mul_add(ln_2, high) + (-n).mul_add(ln_2_low, low);
        let exp = Exponential::reduced(high + low, n, rest);
        let right = right & exp.right & low.abs().at_most(0.5);
        let vanishes = x.equals(0.0) & !x.is_sign_negative() & x.all(0.0).below(y);
        Estimate { value: exp.value(), right }.except(vanishes, 0.0)
    }

    fn sin(x) {
        let angle = Angle::of(x);
        Estimate { value: angle.sine_after(angle.quarters).times_sign(x), right: angle.right }
    }

    fn cos(x) {
        let angle = Angle::of(x);
        Estimate { value: angle.sine_after(angle.quarters + 1.0), right: angle.right }
    }

    fn tan(x) {
        let angle = Angle::of(x);
        let value = angle.sine_after(angle.quarters) / angle.sine_after(angle.quarters + 1.0);
        Estimate { value: value.times_sign(x), right: angle.right }
    }

    fn asin(x) {
        direction(x, other_leg(x))
    }

    fn acos(x) {
        direction(other_leg(x), x)
    }

    fn atan(x) {
        direction(x, x.all(1.0))
    }

    fn atan2(y, x) {
        direction(y, x)
    }
}
