//! The numbers that the cost model computes with.
//!
//! With sizes filled in they are plain floats, which rank candidates while planning. With sizes left
//! open the same code builds a formula, which ranks the compiled variants for each shape at run time.

use crate::ir::Poly;
use std::ops::{Add, Div, Mul, Sub};
use std::rc::Rc;

#[derive(Clone, Debug)]
pub enum Number {
    Known(f32),
    Open(Rc<Formula>),
}

#[derive(Debug)]
pub enum Formula {
    /// A polynomial over parameters, and at least one.
    Size(Poly),
    /// The bytes in a level of the data cache, from 0.
    Cache(usize),
    Apply(Operator, Vec<Number>),
    /// See [`Number::beyond`].
    Beyond([Number; 3]),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
    /// The quotient, rounded up.
    Blocks,
    /// The whole quotient, plus the ones in the remainder: what a cascade of halving blocks runs.
    Cascade,
    /// The third operand if the first is at most the second, else the fourth.
    IfAtMost,
}

/// Values for what formulas leave open.
pub trait Sizes {
    fn size(&self, poly: &Poly) -> Number;
    fn cache(&self, level: usize) -> Number;
}

/// Leaves everything open but constants.
pub struct Unknown;

impl Sizes for Unknown {
    fn size(&self, poly: &Poly) -> Number {
        match poly.as_constant() {
            Some(constant) => Number::Known(constant.max(1) as f32),
            None => Number::Open(Rc::new(Formula::Size(poly.clone()))),
        }
    }

    fn cache(&self, level: usize) -> Number {
        Number::Open(Rc::new(Formula::Cache(level)))
    }
}

impl Operator {
    fn apply(self, a: f32, b: f32) -> f32 {
        match self {
            Operator::Add => a + b,
            Operator::Sub => a - b,
            Operator::Mul => a * b,
            Operator::Div => a / b,
            Operator::Min => a.min(b),
            Operator::Max => a.max(b),
            Operator::Blocks => (a / b).ceil(),
            Operator::Cascade => {
                (a.ceil() / b).floor() + ((a.ceil() % b) as u32).count_ones() as f32
            }
            Operator::IfAtMost => unreachable!("it has four operands"),
        }
    }
}

impl Number {
    pub const ZERO: Number = Number::Known(0.0);
    pub const ONE: Number = Number::Known(1.0);

    fn combine(&self, operator: Operator, other: &Number) -> Number {
        use Number::Known;
        use Operator::{Add, Blocks, Cascade, Div, Max, Mul, Sub};
        match (self, other) {
            (Known(a), Known(b)) => Known(operator.apply(*a, *b)),
            (Known(0.0), _) | (_, Known(0.0)) if operator == Mul => Number::ZERO,
            (Known(0.0), _) if matches!(operator, Add | Max) => other.clone(),
            (_, Known(0.0)) if matches!(operator, Add | Sub) => self.clone(),
            (Known(1.0), _) if operator == Mul => other.clone(),
            (_, Known(1.0)) if matches!(operator, Mul | Div | Blocks | Cascade) => self.clone(),
            _ => Number::Open(Rc::new(Formula::Apply(operator, vec![self.clone(), other.clone()]))),
        }
    }

    pub fn min(&self, other: &Number) -> Number {
        self.combine(Operator::Min, other)
    }

    pub fn max(&self, other: &Number) -> Number {
        self.combine(Operator::Max, other)
    }

    pub fn blocks(&self, size: u32) -> Number {
        self.combine(Operator::Blocks, &Number::Known(size as f32))
    }

    pub fn cascade(&self, size: u32) -> Number {
        self.combine(Operator::Cascade, &Number::Known(size as f32))
    }

    pub fn if_at_most(&self, limit: &Number, then: Number, otherwise: Number) -> Number {
        match (self, limit) {
            (Number::Known(value), Number::Known(limit)) => {
                if value <= limit {
                    then
                } else {
                    otherwise
                }
            }
            _ => Number::Open(Rc::new(Formula::Apply(
                Operator::IfAtMost,
                vec![self.clone(), limit.clone(), then, otherwise],
            ))),
        }
    }

    /// Zero while `self` is within `limit`. Only past that is `excess` computed, at run time too.
    pub fn beyond(&self, limit: &Number, excess: impl FnOnce() -> Number) -> Number {
        match (self, limit) {
            (Number::Known(size), Number::Known(limit)) => {
                if size <= limit {
                    Number::ZERO
                } else {
                    excess()
                }
            }
            _ => Number::Open(Rc::new(Formula::Beyond([self.clone(), limit.clone(), excess()]))),
        }
    }

    /// Its value, if it was computed from known sizes.
    pub fn value(&self) -> f32 {
        if let Number::Known(value) = self { *value } else { f32::INFINITY }
    }
}

macro_rules! operators {
    ($($trait:ident::$method:ident),*) => {$(
        impl $trait<&Number> for Number {
            type Output = Number;

            fn $method(self, other: &Number) -> Number {
                self.combine(Operator::$trait, other)
            }
        }

        impl $trait<Number> for Number {
            type Output = Number;

            fn $method(self, other: Number) -> Number {
                self.combine(Operator::$trait, &other)
            }
        }

        impl $trait<f32> for Number {
            type Output = Number;

            fn $method(self, other: f32) -> Number {
                self.combine(Operator::$trait, &Number::Known(other))
            }
        }
    )*};
}

operators!(Add::add, Sub::sub, Mul::mul, Div::div);
