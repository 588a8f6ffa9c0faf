//! Sets of pairs of statement instances, in the solver's dense form.
//!
//! The first columns describe the earlier instance, the next the later one, and the last are the
//! parameters. Equalities are solved as they come, which settles most questions with no search.

use super::solver::{Row, System, WIDTH};
use crate::ir::{Located, Loop, LoopId, Monomial, Nest, Poly, Quotient, Stmt, Sym};
use std::cell::RefCell;

/// How many columns one instance has. It is also the most loops around a statement.
pub const SIDE: usize = 24;
const EARLIER: u64 = (1 << SIDE) - 1;
/// The columns of both instances.
pub const INSTANCES: u64 = (1 << (2 * SIDE)) - 1;

/// The products of parameters that have a column.
#[derive(Clone, Debug, Default)]
pub struct Parameters(RefCell<Vec<Monomial>>);

impl Parameters {
    /// The polynomial of a row that mentions parameters alone.
    pub fn poly(&self, row: &Row) -> Poly {
        let monomials = self.0.borrow();
        let terms = monomials.iter().enumerate();
        terms.fold(Poly::constant(row.constant), |sum, (at, factors)| {
            sum + Poly::term(factors.clone(), row.coefficient(2 * SIDE + at))
        })
    }

    /// The parameters of a system, with their columns. None if it has a product of them, since the
    /// solver would not give that the product of their values.
    pub fn plain_in(&self, system: &System) -> Vec<(Sym, usize)> {
        let monomials = self.0.borrow();
        let used = monomials.iter().zip(2 * SIDE..).filter(|&(_, column)| system.mentions(column));
        let plain =
            used.map(|(factors, column)| (factors.len() == 1).then_some((factors[0], column)));
        plain.collect::<Option<_>>().unwrap_or_default()
    }

    /// The rows of those `facts` whose terms all have a column.
    pub fn rows(&self, facts: &[Poly]) -> Vec<Row> {
        let known = |fact: &&Poly| fact.terms().iter().all(|(m, _)| self.0.borrow().contains(m));
        facts.iter().filter(known).filter_map(|fact| self.row(fact, &mut Vec::new())).collect()
    }

    /// `None` if it needs too many columns, or its numbers are too large.
    fn row(&self, poly: &Poly, own: &mut Vec<Monomial>) -> Option<Row> {
        let mut row = Row::ZERO;
        let mut fits = row.set_constant(poly.constant_term());
        for (factors, coefficient) in poly.terms() {
            // Parameters sort first, so the last factor tells whether there is anything else.
            let column = match factors.as_slice() {
                [.., Sym::Param(_)] => {
                    2 * SIDE + column(&mut self.0.borrow_mut(), factors, WIDTH - 2 * SIDE)?
                }
                _ => column(own, factors, SIDE)?,
            };
            fits &= row.set(column, *coefficient);
        }
        if fits { Some(row) } else { None }
    }
}

fn column(columns: &mut Vec<Monomial>, factors: &[Sym], room: usize) -> Option<usize> {
    let (known, mut at) = (columns.as_slice(), 0);
    while at < known.len() && !(known[at][0] == factors[0] && known[at] == factors) {
        at += 1;
    }
    if at == known.len() && at < room {
        columns.push(factors.to_vec());
    }
    if at < room { Some(at) } else { None }
}

/// One statement of a tree. Its counters have the first columns, outermost first.
pub struct Instances<'a> {
    pub stmt: &'a Stmt,
    pub loops: &'a [&'a Loop],
    nest: &'a Nest,
    parameters: &'a Parameters,
    columns: RefCell<Vec<Monomial>>,
    /// The domain, as the earlier instance and as the later one.
    domain: [Vec<Row>; 2],
    pub origin: Vec<Option<Row>>,
}

impl<'a> Instances<'a> {
    pub fn new(nest: &'a Nest, at: &'a Located<Stmt>, parameters: &'a Parameters) -> Self {
        let (stmt, loops) = (at.item, &at.loops[..]);
        let counters = loops.iter().take(SIDE).map(|around| vec![Sym::Loop(around.id)]);
        let (columns, domain) = (RefCell::new(counters.collect()), Default::default());
        let mut this = Instances { stmt, loops, nest, parameters, columns, domain, origin: vec![] };
        let mut domain: Vec<_> = stmt.domain.iter().filter_map(|c| this.row(c)).collect();
        let hidden = stmt.quotients.iter().flat_map(Quotient::constraints);
        domain.extend(hidden.filter_map(|constraint| this.row(&constraint)));
        let later = domain.iter().map(as_later).collect();
        this.domain = [domain, later];
        this.origin = stmt.origin.iter().map(|poly| this.row(poly)).collect();
        this
    }

    /// A polynomial over its counters, for the earlier instance.
    pub fn row(&self, poly: &Poly) -> Option<Row> {
        self.parameters.row(poly, &mut self.columns.borrow_mut())
    }

    /// How many loops it shares with another statement.
    pub fn common_loops(&self, other: &Instances) -> usize {
        self.loops.iter().zip(other.loops).take_while(|(a, b)| a.id == b.id).count()
    }
}

/// The same form, about the later instance.
pub fn as_later(row: &Row) -> Row {
    row.shifted(EARLIER, SIDE)
}

/// `later - earlier`, given a form about each. `None`, which constrains nothing, if either is missing.
pub fn difference(earlier: &Option<Row>, later: &Option<Row>) -> Option<Row> {
    as_later(later.as_ref()?).minus(earlier.as_ref()?)
}

/// How far the later instance is ahead, in the common loop at `depth`.
pub fn distance(depth: usize) -> Option<Row> {
    let counter = if depth < SIDE { Some(Row::variable(depth)) } else { None };
    difference(&counter, &counter)
}

/// Some of the pairs of an instance of `earlier` and an instance of `later`.
#[derive(Clone)]
pub struct Pairs<'a> {
    pub earlier: &'a Instances<'a>,
    pub later: &'a Instances<'a>,
    facts: &'a [Row],
    /// Equalities, each with the column that it removes.
    solved: Vec<(usize, Row)>,
    /// Each is at least zero, and mentions no column that is solved.
    constraints: Vec<Row>,
    /// How many entries of the origins are known to be equal.
    same_origin: usize,
    /// The hidden counters whose order is decided.
    split: Vec<LoopId>,
    void: bool,
}

/// Pairs that may exist, with all that is known of the columns that they have not solved.
pub struct Part<'a> {
    pub pairs: Pairs<'a>,
    pub system: System,
}

impl<'a> Pairs<'a> {
    pub fn all(earlier: &'a Instances, later: &'a Instances, facts: &'a [Row]) -> Pairs<'a> {
        let (solved, constraints, split) = (Vec::new(), Vec::new(), Vec::new());
        Pairs { earlier, later, facts, solved, constraints, same_origin: 0, split, void: false }
    }

    /// The form in terms of the columns that are not solved.
    pub fn reduce(&self, row: &Row) -> Option<Row> {
        let (solved, mut row, mut at) = (self.solved.as_slice(), *row, 0);
        while at < solved.len() {
            let (column, equality) = &solved[at];
            if row.variables() & 1 << *column != 0 {
                let factor = -row.coefficient(*column) * equality.coefficient(*column);
                row = row.combine(1, equality, factor)?;
            }
            at += 1;
        }
        Some(row)
    }

    /// Keeps the pairs at which `row >= least`.
    pub fn at_least(&mut self, row: &Option<Row>, least: i128) {
        match row.as_ref().and_then(|row| self.reduce(row)) {
            Some(row) if row.variables() == 0 => self.void |= row.constant < least,
            Some(row) => {
                let row = row.plus(-least);
                self.void |= self.constraints.iter().any(|other| other.contradicts(&row));
                self.constraints.push(row);
            }
            None => {}
        }
    }

    /// Keeps the pairs at which `row <= most`.
    pub fn at_most(&mut self, row: &Option<Row>, most: i128) {
        self.at_least(&row.as_ref().map(Row::negated), -most);
    }

    /// Keeps the pairs at which `row == 0`.
    pub fn equate(&mut self, row: &Option<Row>) {
        if self.solve(row) {
            self.equate_products();
        }
    }

    /// Keeps the pairs that are in one iteration of the first `depth` source loops.
    pub fn share_origin(&mut self, depth: usize) {
        for level in self.same_origin..depth {
            self.solve(&self.origin_distance(level));
            self.same_origin = level + 1;
        }
        self.equate_products();
    }

    pub fn origin_distance(&self, level: usize) -> Option<Row> {
        difference(self.earlier.origin.get(level)?, self.later.origin.get(level)?)
    }

    /// Whether that solved a column.
    fn solve(&mut self, row: &Option<Row>) -> bool {
        let Some(reduced) = row.as_ref().and_then(|row| self.reduce(row)) else { return false };
        let Some(column) = reduced.unit_variable(INSTANCES) else {
            self.at_least(row, 0);
            self.at_most(row, 0);
            return false;
        };
        self.solved.push((column, reduced));
        for constraint in std::mem::take(&mut self.constraints) {
            self.at_least(&Some(constraint), 0);
        }
        true
    }

    /// A product has the same value at both instances if each of its factors has.
    fn equate_products(&mut self) {
        let (earlier, later) = (self.earlier.columns.borrow(), self.later.columns.borrow());
        let apart = |a: usize, b: usize| Row::variable(b + SIDE).minus(&Row::variable(a));
        let column = |columns: &[Monomial], sym: Sym| columns.iter().position(|m| m[..] == [sym]);
        for (a, product) in earlier.iter().enumerate().skip(self.earlier.loops.len()) {
            for (b, other) in later.iter().enumerate().skip(self.later.loops.len()) {
                let same = |(&x, &y): (&Sym, &Sym)| match x {
                    Sym::Param(_) => x == y,
                    Sym::Local(id)
                        if x == y && self.earlier.nest.locals[id].depth <= self.same_origin =>
                    {
                        true
                    }
                    _ => (column(&earlier, x).zip(column(&later, y)))
                        .and_then(|(x, y)| self.reduce(&apart(x, y)?))
                        .is_some_and(|row| row.variables() == 0 && row.constant == 0),
                };
                if product.len() == other.len() && product.iter().zip(other).all(same) {
                    self.solve(&apart(a, b));
                }
            }
        }
    }

    /// Parts that together hold all the pairs. If there are none, there is no pair.
    pub fn parts(&self) -> Vec<Part<'a>> {
        if self.void {
            return Vec::new();
        }
        if let Some(cases) = self.split_on_quotient() {
            return cases.iter().flat_map(Pairs::parts).collect();
        }
        let mut system = System::default();
        self.constraints.iter().for_each(|row| system.at_least_zero(row));
        for rows in [&self.earlier.domain[0][..], &self.later.domain[1], self.facts] {
            for row in rows {
                if let Some(row) = &self.reduce(row) {
                    system.at_least_zero(row);
                }
            }
        }
        if system.clone().feasible() {
            vec![Part { pairs: self.clone(), system }]
        } else {
            Vec::new()
        }
    }

    pub fn exist(&self) -> bool {
        !self.parts().is_empty()
    }

    /// Ties `divisor * counter` to a counter that coalescing has hidden, by cases: the later
    /// instance's is the same, larger or smaller.
    fn split_on_quotient(&self) -> Option<[Pairs<'a>; 3]> {
        self.earlier.stmt.quotients.iter().find_map(|quotient| {
            let divisor = &quotient.divisor;
            let size = self.earlier.row(divisor).filter(|size| size.variables() != 0)?;
            let alike =
                || self.later.stmt.quotients.iter().filter(|other| other.divisor == *divisor);
            let other =
                alike().find(|other| other.counter == quotient.counter).or(alike().next())?;
            let apart = |by: &Poly| {
                let [a, b] = [quotient, other].map(|hidden| by * Poly::from(hidden.counter));
                difference(&self.earlier.row(&a), &self.later.row(&b))
            };
            if self.split.contains(&quotient.counter) {
                return None;
            }
            let (steps, cells) = (apart(&Poly::constant(1))?, apart(divisor)?);
            let mut cases = [self.clone(), self.clone(), self.clone()];
            cases.iter_mut().for_each(|case| case.split.push(quotient.counter));
            cases[0].solve(&Some(steps));
            cases[0].solve(&Some(cells));
            cases[1].at_least(&Some(steps), 1);
            cases[1].at_least(&cells.minus(&size), 0);
            cases[2].at_most(&Some(steps), -1);
            cases[2].at_least(&cells.negated().minus(&size), 0);
            Some(cases)
        })
    }

    /// The pairs at which the later instance of the source runs in an earlier iteration of a loop,
    /// or in an earlier statement. `text` compares the positions of the two statements. What remains
    /// of `self` is the pairs that share every block.
    pub fn inversions(&mut self, text: std::cmp::Ordering) -> Vec<Part<'a>> {
        let mut found = Vec::new();
        for depth in 0..self.earlier.common_loops(self.later) {
            let distance = distance(depth);
            if self.void {
                return found;
            }
            match distance.as_ref().and_then(|row| self.reduce(row)) {
                Some(row) if row.variables() == 0 && row.constant == 0 => continue,
                _ => {}
            }
            let mut backwards = self.clone();
            backwards.at_most(&distance, -1);
            found.extend(backwards.parts());
            match self.earlier.loops[depth].form.block() {
                1 => self.equate(&distance),
                block => {
                    self.at_least(&distance, 0);
                    self.at_most(&distance, i128::from(block) - 1);
                }
            }
        }
        if text.is_gt() {
            found.extend(self.parts());
        }
        found
    }
}
