//! Linear forms with dense coefficients.
//!
//! The macro runs unoptimised, where every iterator step and allocation is a call. So a row is a
//! plain array, and bit masks of its signs answer most questions without reading it.

/// How many variables a system may have.
pub const WIDTH: usize = 64;

/// Numbers stay below these, so that a combination of two rows fits in `i128`.
const LIMIT: i128 = 1 << 50;
const CONSTANT_LIMIT: i128 = 1 << 74;

/// `coefficients . x + constant`.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub(super) coefficients: [i64; WIDTH],
    pub constant: i128,
    /// The variables with a positive coefficient.
    pub(super) positive: u64,
    /// The variables with a negative coefficient.
    pub(super) negative: u64,
}

/// Runs `$body` for the position of each set bit.
macro_rules! for_bits {
    ($column:ident in $mask:expr => $body:block) => {
        let mut rest: u64 = $mask;
        while rest != 0 {
            let $column = rest.trailing_zeros() as usize;
            rest &= rest - 1;
            $body
        }
    };
}
pub(super) use for_bits;

impl Row {
    pub const ZERO: Row = Row { coefficients: [0; WIDTH], constant: 0, positive: 0, negative: 0 };

    pub fn variable(column: usize) -> Row {
        let mut row = Row { positive: 1 << column, ..Row::ZERO };
        row.coefficients[column] = 1;
        row
    }

    /// Whether the coefficient was small enough to be stored.
    #[must_use]
    pub fn set(&mut self, column: usize, coefficient: i128) -> bool {
        let bit = 1 << column;
        self.coefficients[column] = coefficient as i64;
        self.positive = if coefficient > 0 { self.positive | bit } else { self.positive & !bit };
        self.negative = if coefficient < 0 { self.negative | bit } else { self.negative & !bit };
        -LIMIT < coefficient && coefficient < LIMIT
    }

    /// Whether the constant was small enough to be stored.
    #[must_use]
    pub fn set_constant(&mut self, constant: i128) -> bool {
        self.constant = constant;
        -CONSTANT_LIMIT < constant && constant < CONSTANT_LIMIT
    }

    /// A mask of the variables that it mentions.
    pub fn variables(&self) -> u64 {
        self.positive | self.negative
    }

    pub fn coefficient(&self, column: usize) -> i128 {
        self.coefficients[column] as i128
    }

    /// `a * self + b * other`, unless its numbers grow too large.
    pub fn combine(&self, a: i128, other: &Row, b: i128) -> Option<Row> {
        let mut sum = Row::ZERO;
        let mut fits = sum.set_constant(a * self.constant + b * other.constant);
        for_bits!(column in self.positive | self.negative | other.positive | other.negative => {
            let (left, right) = (self.coefficients[column], other.coefficients[column]);
            fits &= sum.set(column, a * left as i128 + b * right as i128);
        });
        if fits { Some(sum) } else { None }
    }

    pub fn minus(&self, other: &Row) -> Option<Row> {
        self.combine(1, other, -1)
    }

    pub fn plus(&self, constant: i128) -> Row {
        Row { constant: self.constant + constant, ..*self }
    }

    pub fn negated(&self) -> Row {
        let mut negated = *self;
        for_bits!(column in self.positive | self.negative => {
            negated.coefficients[column] = -self.coefficients[column];
        });
        (negated.positive, negated.negative) = (self.negative, self.positive);
        negated.constant = -self.constant;
        negated
    }

    /// The same form with the variables of `mask` moved `by` columns up.
    pub fn shifted(&self, mask: u64, by: usize) -> Row {
        let mut shifted = *self;
        for_bits!(column in (self.positive | self.negative) & mask => {
            shifted.coefficients[column + by] = self.coefficients[column];
            shifted.coefficients[column] = 0;
        });
        shifted.positive = self.positive & !mask | (self.positive & mask) << by;
        shifted.negative = self.negative & !mask | (self.negative & mask) << by;
        shifted
    }

    /// Whether it and `other` face each other with no room for both to be at least zero.
    pub fn contradicts(&self, other: &Row) -> bool {
        (self.positive == other.negative && self.negative == other.positive)
            && self.constant + other.constant < 0
            && self.is_parallel(other, -1)
    }

    /// The highest of `candidates` whose coefficient is 1 or -1.
    pub fn unit_variable(&self, candidates: u64) -> Option<usize> {
        let mut found = None;
        for_bits!(column in (self.positive | self.negative) & candidates => {
            if self.coefficients[column] == 1 || self.coefficients[column] == -1 {
                found = Some(column);
            }
        });
        found
    }

    /// The greatest common divisor of the coefficients; 0 if there are none.
    pub(super) fn divisor(&self) -> i64 {
        let mut divisor = 0;
        for_bits!(column in self.positive | self.negative => {
            let coefficient = self.coefficients[column];
            if coefficient == 1 || coefficient == -1 {
                return 1;
            }
            divisor = gcd(divisor, coefficient as i128);
        });
        divisor as i64
    }

    /// Divides the coefficients exactly and rounds the constant down, which keeps every integer
    /// solution of `self >= 0`.
    pub(super) fn divide(&mut self, divisor: i64) {
        for_bits!(column in self.positive | self.negative => {
            self.coefficients[column] /= divisor;
        });
        self.constant = self.constant.div_euclid(divisor as i128);
    }

    /// Whether its coefficients are `sign` times the other's, given that both mention the same variables.
    pub(super) fn is_parallel(&self, other: &Row, sign: i64) -> bool {
        for_bits!(column in self.positive | self.negative => {
            if self.coefficients[column] != sign * other.coefficients[column] {
                return false;
            }
        });
        true
    }
}

pub fn gcd(mut a: i128, mut b: i128) -> i128 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a.saturating_abs()
}
