//! Whether linear constraints have an integer solution: equalities are solved exactly, and the rest
//! goes through Fourier-Motzkin elimination with GCD tightening.
//!
//! Whatever is too large to handle is forgotten. That only ever adds solutions.

use super::row::{Row, WIDTH, for_bits};

/// How many rows one question may derive before the answer is "maybe".
const WORK_CAP: usize = 1500;

/// A conjunction of constraints over integer variables.
#[derive(Clone, Debug, Default)]
pub struct System {
    /// Each is at least zero. No two are parallel and point the same way.
    inequalities: Vec<Row>,
    /// Each is zero.
    equalities: Vec<Row>,
    contradictory: bool,
}

impl System {
    /// Adds `row >= 0`.
    pub fn at_least_zero(&mut self, row: &Row) {
        if row.positive | row.negative == 0 {
            self.contradictory |= row.constant < 0;
            return;
        }
        let mut row = *row;
        let divisor = row.divisor();
        if divisor > 1 {
            row.divide(divisor);
        }
        let rows = self.inequalities.as_mut_slice();
        let (mut at, mut twin) = (0, usize::MAX);
        while at < rows.len() {
            let other = &rows[at];
            if other.positive == row.positive && other.negative == row.negative {
                if row.is_parallel(other, 1) {
                    if other.constant <= row.constant {
                        return;
                    }
                    twin = at;
                }
            } else if other.positive == row.negative
                && other.negative == row.positive
                && other.constant + row.constant <= 0
                && row.is_parallel(other, -1)
            {
                self.contradictory |= other.constant + row.constant < 0;
                self.equalities.push(row);
            }
            at += 1;
        }
        if twin < rows.len() {
            rows[twin].constant = row.constant;
        } else {
            self.inequalities.push(row);
        }
    }

    /// Adds `row == 0`.
    fn zero(&mut self, row: &Row) {
        if row.positive | row.negative == 0 {
            self.contradictory |= row.constant != 0;
        } else {
            self.equalities.push(*row);
        }
    }

    pub fn mentions(&self, column: usize) -> bool {
        self.inequalities.iter().any(|row| row.variables() & 1 << column != 0)
    }

    /// False only if there is no integer solution.
    pub fn feasible(mut self) -> bool {
        let mut work = 0;
        loop {
            while !self.contradictory
                && let Some(equality) = self.equalities.pop()
            {
                self.solve(equality);
            }
            if self.contradictory {
                return false;
            }
            let Some((column, cost)) = self.cheapest_variable(u64::MAX) else { return true };
            work += cost;
            if work > WORK_CAP {
                return true;
            }
            self.eliminate(column);
        }
    }

    /// Constraints on the other variables that hold wherever some values of `variables` satisfy
    /// the inequalities. `None` if nothing does.
    pub fn project(mut self, variables: u64) -> Option<Vec<Row>> {
        let mut work = 0;
        while !self.contradictory
            && let Some((column, cost)) = self.cheapest_variable(variables)
        {
            work += cost;
            if work > WORK_CAP {
                take_rows(&mut self.inequalities, variables);
            } else {
                self.eliminate(column);
            }
        }
        (!self.contradictory).then_some(self.inequalities)
    }

    /// Fixes `row` at the value nearest to zero that it may take, a positive one by preference.
    pub fn settle(&mut self, row: &Row) -> Option<i128> {
        let narrowed = |row: &Row, low: i128, high: i128| {
            let mut system = self.clone();
            system.at_least_zero(&row.plus(-low));
            system.at_least_zero(&row.negated().plus(high));
            system
        };
        let (value, settled) =
            [(1, *row), (-1, row.negated())].iter().find_map(|(sign, row)| {
                let (mut low, mut high) = (0, 1 << 50);
                while low < high {
                    let middle = low + (high - low) / 2;
                    if narrowed(row, low, middle).feasible() {
                        high = middle
                    } else {
                        low = middle + 1
                    }
                }
                let settled = narrowed(row, low, low);
                settled.clone().feasible().then_some((sign * low, settled))
            })?;
        *self = settled;
        Some(value)
    }

    /// Removes a variable by an equality. Where no coefficient is 1, steps of Euclid's algorithm
    /// change variables until one is.
    fn solve(&mut self, mut equality: Row) {
        let divisor = equality.divisor();
        if divisor != 1 {
            if divisor == 0 || equality.constant % divisor as i128 != 0 {
                self.contradictory |= equality.constant != 0;
                return;
            }
            equality.divide(divisor);
        }
        loop {
            let (mut pivot, mut smallest) = (0, i64::MAX);
            for_bits!(column in equality.positive | equality.negative => {
                let size = equality.coefficients[column].abs();
                if size <= smallest {
                    (pivot, smallest) = (column, size);
                }
            });
            let coefficient = equality.coefficient(pivot);
            if smallest == 1 {
                return self.add_multiples(pivot, &equality, -coefficient);
            }
            let mut quotients = Row::ZERO;
            for_bits!(column in equality.variables() & !(1 << pivot) => {
                // A quotient is smaller than the coefficient, so it fits.
                let _ = quotients.set(column, equality.coefficient(column) / coefficient);
            });
            self.add_multiples(pivot, &quotients, -1);
            let Some(reduced) = equality.combine(1, &quotients, -coefficient) else { return };
            equality = reduced;
        }
    }

    /// Replaces the variable `x` of `column` by `x + sign * step`.
    fn add_multiples(&mut self, column: usize, step: &Row, sign: i128) {
        let moved = |row: &Row| row.combine(1, step, sign * row.coefficients[column] as i128);
        let equalities = take_rows(&mut self.equalities, 1 << column);
        let inequalities = take_rows(&mut self.inequalities, 1 << column);
        for row in &equalities {
            if let Some(row) = &moved(row) {
                self.zero(row);
            }
        }
        for row in &inequalities {
            if let Some(row) = &moved(row) {
                self.at_least_zero(row);
            }
        }
    }

    /// Drops the rows that one of `among` can satisfy by itself, and picks the one whose
    /// elimination derives the fewest rows, with their number.
    fn cheapest_variable(&mut self, among: u64) -> Option<(usize, usize)> {
        let variables = loop {
            let rows = self.inequalities.as_slice();
            let (mut positive, mut negative, mut at) = (0, 0, 0);
            while at < rows.len() {
                positive |= rows[at].positive;
                negative |= rows[at].negative;
                at += 1;
            }
            if (positive ^ negative) & among == 0 {
                break positive & among;
            }
            take_rows(&mut self.inequalities, (positive ^ negative) & among);
        };
        let (mut lower, mut upper) = ([0; WIDTH], [0; WIDTH]);
        let (mut scaled_lower, mut scaled_upper) = (0u64, 0u64);
        for row in &self.inequalities {
            for_bits!(column in row.positive | row.negative => {
                let coefficient = row.coefficients[column];
                if coefficient > 0 { lower[column] += 1 } else { upper[column] += 1 }
                scaled_lower |= ((coefficient > 1) as u64) << column;
                scaled_upper |= ((coefficient < -1) as u64) << column;
            });
        }
        // With unit coefficients on one side, elimination adds no integer point.
        let exact = variables & !(scaled_lower & scaled_upper);
        let (mut best, mut least) = (None, usize::MAX);
        for_bits!(column in if exact == 0 { variables } else { exact } => {
            let cost = lower[column] * upper[column];
            if cost < least {
                (best, least) = (Some((column, cost)), cost);
            }
        });
        best
    }

    fn eliminate(&mut self, column: usize) {
        let bounds = take_rows(&mut self.inequalities, 1 << column);
        for lower in &bounds {
            let a = lower.coefficients[column];
            if a < 0 {
                continue;
            }
            for upper in &bounds {
                let b = upper.coefficients[column];
                if b < 0
                    && let Some(row) = &lower.combine(-b as i128, upper, a as i128)
                {
                    self.at_least_zero(row);
                }
            }
        }
    }
}

/// Removes and returns the rows that mention any of `variables`.
fn take_rows(rows: &mut Vec<Row>, variables: u64) -> Vec<Row> {
    let mut taken = Vec::new();
    let slice = rows.as_mut_slice();
    let (mut at, mut len) = (0, slice.len());
    while at < len {
        if (slice[at].positive | slice[at].negative) & variables == 0 {
            at += 1;
        } else {
            taken.push(slice[at]);
            len -= 1;
            slice[at] = slice[len];
        }
    }
    rows.truncate(len);
    taken
}
