//! Integer polynomials: every index, bound and stride is one.

use super::{LocalId, LoopId, ParamId};
use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sym {
    Param(ParamId),
    /// The counter of an enclosing loop.
    Loop(LoopId),
    /// An `i64` local that is assigned once in its scope: an index or bound that depends on data.
    Local(LocalId),
}

/// A product of symbols, sorted. It is never empty.
pub type Monomial = Vec<Sym>;

/// A polynomial over the integers, in a normal form, so `==` compares values.
///
/// Whoever brings numbers in from the user checks [`Poly::is_moderate`] after each step, which
/// keeps the compiler's own arithmetic far from the ends of `i128`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Poly {
    /// Sorted by monomial, with no zero coefficient.
    terms: Vec<(Monomial, i128)>,
    constant: i128,
}

impl Poly {
    pub const ZERO: Poly = Poly::constant(0);

    pub const fn constant(constant: i128) -> Poly {
        Poly { terms: Vec::new(), constant }
    }

    /// `coefficient` times the product of `factors`, which may be empty or unsorted.
    pub fn term(mut factors: Vec<Sym>, coefficient: i128) -> Poly {
        if factors.is_empty() || coefficient == 0 {
            return Poly::constant(coefficient);
        }
        factors.sort_unstable();
        Poly { terms: vec![(factors, coefficient)], constant: 0 }
    }

    /// The terms that are not constant.
    pub fn terms(&self) -> &[(Monomial, i128)] {
        &self.terms
    }

    pub fn constant_term(&self) -> i128 {
        self.constant
    }

    pub fn without_constant(&self) -> Poly {
        Poly { terms: self.terms.clone(), constant: 0 }
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn is_zero(&self) -> bool {
        self.terms.is_empty() && self.constant == 0
    }

    /// `self - other`, if that is a constant.
    pub fn distance_from(&self, other: &Poly) -> Option<i128> {
        (self.terms == other.terms).then(|| self.constant - other.constant)
    }

    /// `(small, large)`, with no negative number in either, such that `self` is `large - small`.
    pub fn sides(&self) -> (Poly, Poly) {
        let terms =
            self.terms.iter().filter(|(_, coefficient)| *coefficient > 0).cloned().collect();
        let large = Poly { terms, constant: self.constant.max(0) };
        (&large - self, large)
    }

    /// Whether it is small enough, in coefficients, degree and length, to compute with.
    pub fn is_moderate(&self) -> bool {
        const LIMIT: u128 = 1 << 48;
        let moderate =
            |(factors, c): &(Monomial, i128)| factors.len() <= 8 && c.unsigned_abs() <= LIMIT;
        self.constant.unsigned_abs() <= LIMIT
            && self.terms.len() <= 64
            && self.terms.iter().all(moderate)
    }

    /// Every symbol, with repeats.
    pub fn symbols(&self) -> impl Iterator<Item = Sym> + '_ {
        self.terms.iter().flat_map(|(factors, _)| factors.iter().copied())
    }

    pub fn mentions(&self, sym: impl Into<Sym>) -> bool {
        let sym = sym.into();
        self.terms.iter().any(|(factors, _)| factors.contains(&sym))
    }

    /// Whether it mentions parameters alone.
    pub fn is_invariant(&self) -> bool {
        self.symbols().all(|sym| matches!(sym, Sym::Param(_)))
    }

    /// How much it grows when `sym` grows by one. `None` if it is not linear in `sym`.
    pub fn coefficient(&self, sym: impl Into<Sym>) -> Option<Poly> {
        let sym = sym.into();
        let mut sum = Poly::ZERO;
        for (factors, coefficient) in &self.terms {
            if let Some(at) = factors.iter().position(|&factor| factor == sym) {
                let mut rest = factors.clone();
                rest.remove(at);
                if rest.contains(&sym) {
                    return None;
                }
                sum.absorb(Poly::term(rest, *coefficient));
            }
        }
        Some(sum)
    }

    /// The coefficient of `sym`, if it is a number.
    pub fn slope(&self, sym: impl Into<Sym>) -> Option<i128> {
        let sym = sym.into();
        let mut slope = 0;
        for (factors, coefficient) in &self.terms {
            if factors.contains(&sym) {
                if factors.len() > 1 {
                    return None;
                }
                slope = *coefficient;
            }
        }
        Some(slope)
    }

    pub fn substitute(&self, sym: impl Into<Sym>, value: &Poly) -> Poly {
        let sym = sym.into();
        if !self.mentions(sym) {
            return self.clone();
        }
        self.map_symbols(&|other| (other == sym).then(|| value.clone()))
    }

    /// Replaces, all at once, each symbol for which `value` gives a polynomial.
    pub fn map_symbols(&self, value: &impl Fn(Sym) -> Option<Poly>) -> Poly {
        let mut sum = Poly::constant(self.constant);
        for (factors, coefficient) in &self.terms {
            let mut kept = Vec::new();
            let mut replaced = Vec::new();
            for &factor in factors {
                match value(factor) {
                    Some(poly) => replaced.push(poly),
                    None => kept.push(factor),
                }
            }
            let term = Poly::term(kept, *coefficient);
            sum.absorb(replaced.iter().fold(term, |product, poly| product * poly));
        }
        sum
    }

    /// Adds in place, which spares the copies of every monomial.
    fn absorb(&mut self, other: Poly) {
        self.constant = self.constant.saturating_add(other.constant);
        let mut at = 0;
        for (factors, coefficient) in other.terms {
            let mut order = Ordering::Greater;
            while at < self.terms.len() {
                order = self.terms[at].0.cmp(&factors);
                if order != Ordering::Less {
                    break;
                }
                at += 1;
            }
            if order != Ordering::Equal {
                self.terms.insert(at, (factors, coefficient));
            } else {
                self.terms[at].1 = self.terms[at].1.saturating_add(coefficient);
                if self.terms[at].1 == 0 {
                    self.terms.remove(at);
                }
            }
        }
    }

    pub fn evaluate(&self, value: &impl Fn(Sym) -> i128) -> i128 {
        self.terms.iter().fold(self.constant, |sum, (factors, coefficient)| {
            let product = factors.iter().fold(*coefficient, |p, &sym| p.saturating_mul(value(sym)));
            sum.saturating_add(product)
        })
    }

    /// `self + factor * other`.
    fn add_scaled(&self, other: &Poly, factor: i128) -> Poly {
        let (left, right) = (&self.terms, &other.terms);
        let mut terms = Vec::with_capacity(left.len() + right.len());
        let (mut l, mut r) = (0, 0);
        while l < left.len() && r < right.len() {
            let order = left[l].0.cmp(&right[r].0);
            let scaled = right[r].1.saturating_mul(factor);
            let (factors, coefficient) = match order {
                Ordering::Less => (&left[l].0, left[l].1),
                Ordering::Greater => (&right[r].0, scaled),
                Ordering::Equal => (&left[l].0, left[l].1.saturating_add(scaled)),
            };
            if coefficient != 0 {
                terms.push((factors.clone(), coefficient));
            }
            l += usize::from(order != Ordering::Greater);
            r += usize::from(order != Ordering::Less);
        }
        terms.extend_from_slice(&left[l..]);
        if factor != 0 {
            terms.extend(right[r..].iter().map(|(m, c)| (m.clone(), c.saturating_mul(factor))));
        }
        Poly {
            terms,
            constant: self.constant.saturating_add(other.constant.saturating_mul(factor)),
        }
    }

    fn multiply(&self, other: &Poly) -> Poly {
        let mut product = Poly::ZERO.add_scaled(self, other.constant);
        for (factors, coefficient) in &other.terms {
            product.absorb(Poly::term(factors.clone(), coefficient.saturating_mul(self.constant)));
            for (more, by) in &self.terms {
                let all = [factors.as_slice(), more].concat();
                product.absorb(Poly::term(all, coefficient.saturating_mul(*by)));
            }
        }
        product
    }
}

macro_rules! symbols {
    ($($id:ty => $variant:ident),*) => {$(
        impl From<$id> for Sym {
            fn from(id: $id) -> Sym {
                Sym::$variant(id)
            }
        }

        impl From<$id> for Poly {
            fn from(id: $id) -> Poly {
                Sym::from(id).into()
            }
        }
    )*};
}

symbols!(ParamId => Param, LoopId => Loop, LocalId => Local);

impl From<Sym> for Poly {
    fn from(sym: Sym) -> Poly {
        Poly::term(vec![sym], 1)
    }
}

/// Implements an operator for owned and borrowed polynomials, and with a number on the right.
macro_rules! operator {
    ($trait:ident, $method:ident, |$left:ident, $right:ident| $body:expr) => {
        impl $trait<&Poly> for &Poly {
            type Output = Poly;

            fn $method(self, $right: &Poly) -> Poly {
                let $left = self;
                $body
            }
        }
        operator!(@forward $trait, $method, Poly, Poly, |l, r| (&l, &r));
        operator!(@forward $trait, $method, Poly, &Poly, |l, r| (&l, r));
        operator!(@forward $trait, $method, &Poly, Poly, |l, r| (l, &r));
        operator!(@forward $trait, $method, Poly, i128, |l, r| (&l, &Poly::constant(r)));
        operator!(@forward $trait, $method, &Poly, i128, |l, r| (l, &Poly::constant(r)));
    };
    (@forward $trait:ident, $method:ident, $left:ty, $right:ty, |$l:ident, $r:ident| ($a:expr, $b:expr)) => {
        impl $trait<$right> for $left {
            type Output = Poly;

            fn $method(self, $r: $right) -> Poly {
                let $l = self;
                <&Poly as $trait<&Poly>>::$method($a, $b)
            }
        }
    };
}

operator!(Add, add, |left, right| left.add_scaled(right, 1));
operator!(Sub, sub, |left, right| left.add_scaled(right, -1));
operator!(Mul, mul, |left, right| left.multiply(right));

impl Neg for &Poly {
    type Output = Poly;

    fn neg(self) -> Poly {
        Poly::ZERO.add_scaled(self, -1)
    }
}

impl Neg for Poly {
    type Output = Poly;

    fn neg(self) -> Poly {
        -&self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const N: ParamId = ParamId(0);
    const I: LoopId = LoopId(0);

    #[test]
    fn equal_values_have_one_form() {
        let (n, i) = (Poly::from(N), Poly::from(I));
        assert_eq!((&i + 1) * &n - &n, &n * &i);
        assert!((&i * &n - &n * &i).is_zero());
    }

    #[test]
    fn coefficients_and_substitution() {
        let (n, i) = (Poly::from(N), Poly::from(I));
        let index = &i * &n + &i * 2 + 7;
        assert_eq!(index.coefficient(I), Some(&n + 2));
        assert_eq!(index.slope(I), None);
        assert_eq!((&i * &i).coefficient(I), None);
        assert_eq!(index.substitute(N, &Poly::constant(3)).slope(I), Some(5));
        assert_eq!(index.substitute(I, &(&i + 1)), &index + &n + 2);
    }
}
