//! Complex numbers, with the operations in the order that num-complex has them.

use super::Reader;
use super::value::Value;
use crate::frontend::hint::complex_members;
use crate::frontend::sketch::{Term, Witness};
use crate::frontend::syntax::obstacle_at;
use crate::frontend::types::Clue;
use crate::ir::BinaryOp::{self, Add, Div, Mul, Sub};
use crate::ir::UnaryOp;
use proc_macro2::Span;
use syn::Result;

fn complex(re: Term, im: Term) -> Value {
    Value::Complex([Value::Scalar(re), Value::Scalar(im)].into())
}

fn norm_sqr([re, im]: &[Term; 2]) -> Term {
    re.with(Mul, re).with(Add, &im.with(Mul, im))
}

impl Reader<'_> {
    pub(super) fn is_complex(&self, value: &Value) -> bool {
        let is_named = |path| self.sketch.paths[path].hint.complex_part().is_some();
        matches!(value.target(), Value::Complex(_))
            || value.location().is_some_and(|at| {
                is_named(at.path) && self.around.items.structure("Complex").is_none()
            })
    }

    /// The places of the real and the imaginary part.
    pub(super) fn complex_parts(&mut self, value: Value, span: Span) -> Result<[Value; 2]> {
        if !self.is_complex(&value) {
            return obstacle_at(span, "xlang cannot see that this is a complex number");
        }
        if let Some(location) = value.location() {
            self.sketch.witnesses.push(Witness::Complex(location.path));
        }
        let [re, im] = complex_members();
        Ok([self.field(value.clone(), &re, span)?, self.field(value, &im, span)?])
    }

    fn complex_terms(&mut self, value: Value, span: Span) -> Result<[Term; 2]> {
        let [re, im] = self.complex_parts(value, span)?;
        let (re, im) = (self.scalar(re, span)?, self.scalar(im, span)?);
        self.unify(re.ty, im.ty, span)?;
        self.note(&re, Clue::Float);
        Ok([re, im])
    }

    /// Parts that are cheap to use twice.
    fn complex_factor(&mut self, value: Value, span: Span) -> Result<[Term; 2]> {
        Ok(self.complex_terms(value, span)?.map(|part| self.fix(part)))
    }

    pub(super) fn complex_negation(&mut self, value: Value, span: Span) -> Result<Value> {
        let [re, im] = self.complex_terms(value, span)?;
        Ok(complex(re.map(UnaryOp::Neg), im.map(UnaryOp::Neg)))
    }

    pub(super) fn complex_operation(
        &mut self,
        op: BinaryOp,
        left: Value,
        right: Value,
        span: Span,
    ) -> Result<Value> {
        let (re, im) = match (op, self.is_complex(&left), self.is_complex(&right)) {
            (Add | Sub, true, true) => {
                let ([a, b], [c, d]) =
                    (self.complex_terms(left, span)?, self.complex_terms(right, span)?);
                self.unify(a.ty, c.ty, span)?;
                (a.with(op, &c), b.with(op, &d))
            }
            (Mul | Div, true, true) => {
                let ([a, b], [c, d]) =
                    (self.complex_factor(left, span)?, self.complex_factor(right, span)?);
                self.unify(a.ty, c.ty, span)?;
                let [ac, ad, bc, bd] =
                    [(&a, &c), (&a, &d), (&b, &c), (&b, &d)].map(|(x, y)| x.with(Mul, y));
                if op == Mul {
                    (ac.with(Sub, &bd), ad.with(Add, &bc))
                } else {
                    let scale = self.fix(norm_sqr(&[c, d]));
                    (ac.with(Add, &bd).with(Div, &scale), bc.with(Sub, &ad).with(Div, &scale))
                }
            }
            (Mul, false, true) => return self.complex_operation(op, right, left, span),
            (Add | Sub | Mul | Div, true, false) => {
                let [a, b] = self.complex_terms(left, span)?;
                let real = self.scalar(right, span)?;
                let real = self.fix(real);
                self.unify(a.ty, real.ty, span)?;
                (a.with(op, &real), if matches!(op, Add | Sub) { b } else { b.with(op, &real) })
            }
            _ => return obstacle_at(span, "xlang does not know this operation on complex numbers"),
        };
        Ok(complex(re, im))
    }

    pub(super) fn complex_method(
        &mut self,
        name: &syn::Ident,
        receiver: Value,
        arguments: &[Value],
    ) -> Result<Value> {
        let span = name.span();
        match (name.to_string().as_str(), arguments) {
            ("conj", []) => {
                self.complex_terms(receiver, span).map(|[re, im]| complex(re, im.map(UnaryOp::Neg)))
            }
            ("clone", []) => self.complex_terms(receiver, span).map(|[re, im]| complex(re, im)),
            ("norm_sqr", []) => {
                self.complex_factor(receiver, span).map(|parts| Value::Scalar(norm_sqr(&parts)))
            }
            ("norm", []) => {
                let [re, im] = self.complex_terms(receiver, span)?;
                Ok(Value::Scalar(re.with(BinaryOp::Method("hypot"), &im)))
            }
            ("scale", [factor]) => self.complex_operation(Mul, receiver, factor.clone(), span),
            ("unscale", [divisor]) => self.complex_operation(Div, receiver, divisor.clone(), span),
            _ => obstacle_at(span, format!("xlang does not know `{name}` on complex numbers")),
        }
    }
}
