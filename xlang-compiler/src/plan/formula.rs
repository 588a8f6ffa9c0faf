//! Writes an open [`Number`] as the steps that the runtime's `estimate` evaluates.

use super::number::{Formula, Number, Operator};
use crate::ir::{Poly, Sym};
use proc_macro2::{Literal, TokenStream};
use quote::ToTokens;
use std::collections::BTreeMap;
use std::rc::Rc;

/// Stands in for a formula that needs more registers than there are. It leaves the planner's order.
const UNKNOWN_CYCLES: f32 = 1e4;

impl Number {
    /// A byte string: its formula over the nest's parameters, in which each part is computed once.
    pub fn emit(&self) -> TokenStream {
        Literal::byte_string(&self.encode()).into_token_stream()
    }

    fn encode(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        let result = writer.term(self);
        writer.push(b'+', result, Term::constant(0.0));
        assemble(&writer.steps).unwrap_or_else(|| Number::Known(UNKNOWN_CYCLES).encode())
    }
}

/// A multiple of a step's result. Steps count from 1, and 0 stands for the number one.
#[derive(Clone, Copy)]
struct Term {
    step: usize,
    factor: f32,
}

impl Term {
    fn constant(factor: f32) -> Term {
        Term { step: 0, factor }
    }

    fn times(self, factor: f32) -> Term {
        Term { step: self.step, factor: self.factor * factor }
    }

    fn bits(self) -> u128 {
        (self.step as u128) << 32 | u128::from(self.factor.to_bits())
    }
}

struct Step(u8, Term, Term);

#[derive(Default)]
struct Writer {
    steps: Vec<Step>,
    /// What is already computed: by its place in memory, and by its operation and operands.
    formulas: BTreeMap<*const Formula, Term>,
    results: BTreeMap<u128, Term>,
}

impl Writer {
    fn push(&mut self, operation: u8, left: Term, right: Term) -> Term {
        self.steps.push(Step(operation, left, right));
        Term { step: self.steps.len(), factor: 1.0 }
    }

    fn apply(&mut self, operation: u8, left: Term, right: Term) -> Term {
        let key = u128::from(operation) << 120 | left.bits() << 60 | right.bits();
        if let Some(&known) = self.results.get(&key) {
            return known;
        }
        let result = self.push(operation, left, right);
        self.results.insert(key, result);
        result
    }

    /// Constant factors take no step, and products that differ only in them share one.
    fn product(&mut self, left: Term, right: Term) -> Term {
        match (left.step, right.step) {
            (0, _) => right.times(left.factor),
            (_, 0) => left.times(right.factor),
            (one, other) => {
                let [one, other] = [one, other].map(|step| Term { step, factor: 1.0 });
                self.apply(b'*', one, other).times(left.factor * right.factor)
            }
        }
    }

    fn sum(&mut self, left: Term, right: Term) -> Term {
        match () {
            _ if left.factor == 0.0 => right,
            _ if left.step == right.step => Term { factor: left.factor + right.factor, ..left },
            _ => self.apply(b'+', left, right),
        }
    }

    fn term(&mut self, number: &Number) -> Term {
        let formula = match number {
            Number::Known(value) => return Term::constant(*value),
            Number::Open(formula) => formula,
        };
        if let Some(&known) = self.formulas.get(&Rc::as_ptr(formula)) {
            return known;
        }
        let term = match &**formula {
            Formula::Size(poly) => self.size(poly),
            Formula::Cache(level) => self.fetch(b'k', *level as f32),
            Formula::Apply(operator, operands) => self.operation(*operator, operands),
            Formula::Beyond([size, limit, excess]) => self.beyond(size, limit, excess),
        };
        self.formulas.insert(Rc::as_ptr(formula), term);
        term
    }

    fn fetch(&mut self, operation: u8, index: f32) -> Term {
        self.apply(operation, Term::constant(index), Term::constant(0.0))
    }

    fn size(&mut self, poly: &Poly) -> Term {
        let mut sum = Term::constant(poly.constant_term() as f32);
        for (factors, coefficient) in poly.terms() {
            let mut product = Term::constant(*coefficient as f32);
            for factor in factors {
                if let Sym::Param(id) = factor {
                    let value = self.fetch(b'p', id.0 as f32);
                    product = self.product(product, value);
                }
            }
            sum = self.sum(sum, product);
        }
        self.apply(b'>', sum, Term::constant(1.0))
    }

    fn operation(&mut self, operator: Operator, operands: &[Number]) -> Term {
        let (left, right) = (self.term(&operands[0]), self.term(&operands[1]));
        match operator {
            Operator::Add => self.sum(left, right),
            Operator::Sub => self.sum(left, right.times(-1.0)),
            Operator::Mul => self.product(left, right),
            Operator::Div if right.step == 0 => left.times(1.0 / right.factor),
            Operator::Div => self.apply(b'/', left, right),
            Operator::Min => self.apply(b'<', left, right),
            Operator::Max => self.apply(b'>', left, right),
            Operator::Blocks => self.apply(b'b', left, right),
            Operator::Cascade => self.apply(b'c', left, right),
            Operator::IfAtMost if left.bits() == right.bits() => self.term(&operands[2]),
            Operator::IfAtMost => {
                let (then, otherwise) = (self.term(&operands[2]), self.term(&operands[3]));
                self.push(b'=', left, right);
                self.push(b'?', then, otherwise)
            }
        }
    }

    fn beyond(&mut self, size: &Number, limit: &Number, excess: &Number) -> Term {
        let (size, limit, zero) = (self.term(size), self.term(limit), Term::constant(0.0));
        self.push(b'=', size, limit);
        let skip = self.push(b's', zero, zero).step;
        let excess = self.term(excess);
        self.steps[skip - 1].1 = Term::constant((self.steps.len() - skip) as f32);
        // What may be skipped cannot be used later.
        self.formulas.retain(|_, term| term.step < skip);
        self.results.retain(|_, term| term.step < skip);
        self.push(b'=', size, limit);
        self.push(b'?', zero, excess)
    }
}

/// Gives each result a register until its last use. `None` if there are too few.
fn assemble(steps: &[Step]) -> Option<Vec<u8>> {
    let mut last_use = vec![0; steps.len() + 1];
    for (at, Step(_, left, right)) in steps.iter().enumerate() {
        (last_use[left.step], last_use[right.step]) = (at + 1, at + 1);
    }
    let (mut registers, mut free) = (vec![0u8], Vec::from_iter((1..=u8::MAX).rev()));
    let mut bytes = Vec::new();
    for Step(operation, left, right) in steps {
        let (this, result) = (registers.len(), free.pop()?);
        registers.push(result);
        bytes.extend_from_slice(&[*operation, result, registers[left.step], registers[right.step]]);
        for term in [left, right] {
            bytes.extend_from_slice(&term.factor.clamp(f32::MIN, f32::MAX).to_le_bytes());
        }
        for step in [left.step, right.step, this] {
            if step != 0 && last_use[step] <= this {
                last_use[step] = usize::MAX;
                free.push(registers[step]);
            }
        }
    }
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::ParamId;
    use crate::plan::number::{Sizes, Unknown};
    use xlang_runtime::estimate::evaluate;

    /// The same seed combines any `sizes` in the same way.
    fn mixture(seed: u64, sizes: [Number; 2]) -> Number {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut parts = Vec::from(sizes);
        parts.extend([0.5, 4.0].map(Number::Known));
        for _ in 0..12 {
            let [a, b, c, d] = [(); 4].map(|()| parts[random.usize(..parts.len())].clone());
            parts.push(match random.u8(..10) {
                0 => a + b,
                1 => (a - b).max(&Number::ONE),
                2 => (a * b).min(&Number::Known(512.0)),
                3 => a / 2.0,
                4 => a.min(&b),
                5 => a.max(&b),
                6 => (a + 1.0).blocks(4),
                7 => (a + 1.0).blocks(2).cascade(4),
                8 => a.if_at_most(&b, c, d),
                _ => a.beyond(&b, || c.clone() * 2.0 + &d) + (c * 2.0 + &d),
            });
        }
        parts.into_iter().fold(Number::ZERO, |sum, part| sum + part)
    }

    #[test]
    fn the_runtime_finds_what_known_sizes_give() {
        let [m, n] = [0, 1].map(|id| Poly::from(ParamId(id)));
        for seed in 0..300 {
            let open = [Unknown.size(&(&m * &n + 2)), Unknown.size(&(&n - &m))];
            let formula = mixture(seed, open).encode();
            for [m, n] in [[1, 2], [7, 3], [5, 40]] {
                let known = [m * n + 2, (n - m).max(1)].map(|size| Number::Known(size as f32));
                let (wanted, found) = (mixture(seed, known).value(), evaluate(&formula, &[m, n]));
                assert!((found - wanted).abs() <= 1e-4 * wanted, "seed {seed}: {found}, {wanted}");
            }
        }
    }

    #[test]
    fn registers_are_used_again_and_running_out_is_harmless() {
        let size = Unknown.size(&Poly::from(ParamId(0)));
        let parts: Vec<_> = (2..302).map(|limit| size.min(&Number::Known(limit as f32))).collect();
        let sum = |factor| parts.iter().fold(Number::ZERO, |sum, part| sum + part.clone() * factor);
        assert_eq!(evaluate(&sum(1.0).encode(), &[2]), 600.0);
        assert_eq!(evaluate(&(sum(1.0) / sum(2.0)).encode(), &[2]), UNKNOWN_CYCLES);
    }
}
