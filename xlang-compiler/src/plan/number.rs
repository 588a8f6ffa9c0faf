//! The numbers that the cost model computes with.
//!
//! With sizes filled in they are plain floats, which rank candidates while planning. With sizes left
//! open the same code builds a formula, which ranks the compiled variants for each shape at run time.

use crate::codegen::names;
use crate::ir::{Nest, Poly, Sym};
use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};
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

    /// An `f32` expression over the parameters, in which each part is computed once.
    pub fn emit(&self, nest: &Nest) -> TokenStream {
        let mut steps =
            Steps { nest, seen: Vec::new(), keys: Vec::new(), code: TokenStream::new() };
        let result = steps.term(self).into_token_stream();
        let code = steps.code;
        quote!({ #code #result })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Term {
    Constant(f32),
    Step(usize),
}

impl ToTokens for Term {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match *self {
            Term::Constant(value) => Literal::f32_suffixed(value.min(f32::MAX)).to_tokens(tokens),
            Term::Step(number) => format_ident!("t{number}").to_tokens(tokens),
        }
    }
}

enum Key<'a> {
    Size(&'a Poly),
    Cache(usize),
    Apply(Operator, Vec<Term>),
    Code(TokenStream),
}

impl PartialEq for Key<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Key::Size(a), Key::Size(b)) => a == b,
            (Key::Cache(a), Key::Cache(b)) => a == b,
            (Key::Apply(a, these), Key::Apply(b, those)) => a == b && these == those,
            _ => false,
        }
    }
}

struct Steps<'a> {
    nest: &'a Nest,
    seen: Vec<(*const Formula, Term)>,
    keys: Vec<Key<'a>>,
    code: TokenStream,
}

impl<'a> Steps<'a> {
    fn term(&mut self, number: &'a Number) -> Term {
        let formula = match number {
            Number::Known(value) => return Term::Constant(*value),
            Number::Open(formula) => formula,
        };
        if let Some(&(_, term)) = self.seen.iter().find(|(other, _)| *other == Rc::as_ptr(formula))
        {
            return term;
        }
        let key = match &**formula {
            Formula::Size(poly) => Key::Size(poly),
            Formula::Cache(level) => Key::Cache(*level),
            Formula::Apply(operator, operands) => {
                Key::Apply(*operator, operands.iter().map(|operand| self.term(operand)).collect())
            }
            Formula::Beyond([size, limit, excess]) => {
                let (size, limit) = (self.term(size), self.term(limit));
                let (outer, seen, keys) =
                    (std::mem::take(&mut self.code), self.seen.len(), self.keys.len());
                let excess = self.term(excess);
                let inner = std::mem::replace(&mut self.code, outer);
                self.seen.truncate(seen);
                self.keys.truncate(keys);
                Key::Code(quote!(if #size <= #limit { 0.0 } else { #inner #excess }))
            }
        };
        let term =
            Term::Step(self.keys.iter().position(|other| *other == key).unwrap_or(self.keys.len()));
        if term == Term::Step(self.keys.len()) {
            let value = self.expression(&key);
            self.code.extend(quote!(let #term = #value;));
            self.keys.push(key);
        }
        self.seen.push((Rc::as_ptr(formula), term));
        term
    }

    fn expression(&self, key: &Key) -> TokenStream {
        let (operator, operands) = match key {
            Key::Size(poly) => {
                let terms = poly.terms().iter().map(|(factors, coefficient)| {
                    let params = factors.iter().filter_map(|&sym| {
                        if let Sym::Param(id) = sym {
                            Some(names::param(self.nest, id))
                        } else {
                            None
                        }
                    });
                    let coefficient = Term::Constant(*coefficient as f32);
                    quote!(#coefficient #(* #params as f32)*)
                });
                let constant = Term::Constant(poly.constant_term() as f32);
                return quote!(rt::estimate::max(#(#terms +)* #constant, 1.0));
            }
            Key::Cache(level) => return quote!(rt::estimate::cache(#level)),
            Key::Code(code) => return code.clone(),
            Key::Apply(operator, operands) => (operator, operands),
        };
        let (a, b) = (operands[0], operands[1]);
        match operator {
            Operator::Add => quote!(#a + #b),
            Operator::Sub => quote!(#a - #b),
            Operator::Mul => quote!(#a * #b),
            Operator::Div => quote!(#a / #b),
            Operator::Min => quote!(rt::estimate::min(#a, #b)),
            Operator::Max => quote!(rt::estimate::max(#a, #b)),
            Operator::Blocks => quote!(rt::estimate::blocks(#a, #b)),
            Operator::Cascade => quote!(rt::estimate::cascade(#a, #b as u32)),
            Operator::IfAtMost => {
                let (then, otherwise) = (operands[2], operands[3]);
                quote!(if #a <= #b { #then } else { #otherwise })
            }
        }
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
