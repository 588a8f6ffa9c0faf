//! The methods of the primitive types.

use super::Reader;
use super::value::Value;
use crate::frontend::sketch::{Overflow, Step, Term, TermKind, Vocabulary, Witness};
use crate::frontend::syntax::{obstacle, obstacle_at};
use crate::frontend::types::{Clue, Prim, TypeVar};
use crate::ir::BinaryOp::{self, Add, Div, Lt, Max, Min, Mul, Rem, Sub};
use crate::ir::{Ty, UnaryOp};
use proc_macro2::Ident;
use syn::Result;

const FLOAT_UNARY: [&str; 25] = [
    "exp",
    "exp2",
    "exp_m1",
    "ln",
    "ln_1p",
    "log2",
    "log10",
    "cbrt",
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "sinh",
    "cosh",
    "tanh",
    "asinh",
    "acosh",
    "atanh",
    "round",
    "round_ties_even",
    "fract",
    "to_degrees",
    "to_radians",
];
const FLOAT_BINARY: [&str; 5] = ["powf", "atan2", "hypot", "copysign", "log"];

/// The largest exponent that is spelt out as multiplications.
const LARGEST_EXPONENT: i128 = 64;

/// Which types have a method.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Domain {
    Floats,
    Integers,
    /// Integers, with a result that depends on their width.
    Widths,
    Numbers,
    Ordered,
}

/// The number of arguments of a known method, and its domain.
fn signature(name: &str) -> Option<(usize, Domain)> {
    Some(match name {
        "sqrt" | "floor" | "ceil" | "trunc" | "recip" | "is_nan" | "is_finite" | "is_infinite"
        | "sin_cos" => (0, Domain::Floats),
        _ if FLOAT_UNARY.contains(&name) => (0, Domain::Floats),
        _ if FLOAT_BINARY.contains(&name) || name == "powi" => (1, Domain::Floats),
        "mul_add" => (2, Domain::Floats),
        "abs" | "signum" => (0, Domain::Numbers),
        "min" | "max" => (1, Domain::Ordered),
        "clamp" => (2, Domain::Ordered),
        "pow" | "div_ceil" | "rem_euclid" | "checked_sub" => (1, Domain::Integers),
        "wrapping_neg" | "wrapping_abs" | "unsigned_abs" | "count_ones" | "swap_bytes"
        | "reverse_bits" => (0, Domain::Widths),
        "wrapping_add" | "wrapping_sub" | "wrapping_mul" | "wrapping_shl" | "wrapping_shr"
        | "saturating_add" | "saturating_sub" | "saturating_mul" | "abs_diff" | "rotate_left"
        | "rotate_right" => (1, Domain::Widths),
        _ => return None,
    })
}

pub fn is_maths(name: &Ident, operands: usize) -> bool {
    signature(&name.to_string()).is_some_and(|(arguments, _)| arguments + 1 == operands)
}

impl Reader<'_> {
    /// `None` if the primitive types have no such method.
    pub(super) fn scalar_method(
        &mut self,
        call: &syn::ExprMethodCall,
        receiver: &Value,
    ) -> Result<Option<Value>> {
        let (name, span) = (&call.method, call.method.span());
        if let ("to_f32" | "to_f64", true) = (name.to_string().as_str(), call.args.is_empty()) {
            let operand = self.scalar(receiver.clone(), span)?;
            self.sketch.witnesses.push(Witness::Methods(operand.ty, Vocabulary::NumCast));
            let ty = self.sketch.types.known(Prim::Sized(if name == "to_f32" {
                Ty::F32
            } else {
                Ty::F64
            }));

            return Ok(Some(Value::Present(
                Value::Scalar(Term::new(TermKind::Cast(operand), ty, span)).into(),
            )));
        }
        let is_conversion = call.args.is_empty() && (name == "clone" || name == "into");
        if !is_conversion && !is_maths(name, call.args.len() + 1) {
            return Ok(None);
        }
        let first = self.scalar(receiver.clone(), span)?;
        if is_conversion {
            let ty = self.sketch.types.with(Clue::Open);
            return Ok(Some(Value::Scalar(if name == "into" {
                self.convert(first, ty)
            } else {
                first
            })));
        }
        match receiver {
            Value::Ref(_) => self.sketch.witnesses.push(Witness::Unshadowed(
                first.ty,
                name.clone(),
                call.args.len(),
            )),
            Value::Place(location) | Value::Copied(_, location) => {
                self.sketch.paths[location.path].by_value = true
            }
            _ => {}
        }
        let (first, mut operands) = self
            .then(first, |reader| reader.operands(&call.args.iter().collect::<Vec<_>>(), span))?;
        operands.insert(0, first);
        self.maths(name, operands).map(Some)
    }

    fn operands(&mut self, exprs: &[&syn::Expr], span: proc_macro2::Span) -> Result<Vec<Term>> {
        let Some((first, others)) = exprs.split_first() else { return Ok(Vec::new()) };
        let first = self.scalar_expr(first, span)?;
        let (first, others) = self.then(first, |reader| reader.operands(others, span))?;
        Ok([vec![first], others].concat())
    }

    /// A known method, with its receiver as the first operand.
    pub(super) fn maths(&mut self, method: &Ident, operands: Vec<Term>) -> Result<Value> {
        let (name, span) = (method.to_string(), method.span());
        let (Some((_, domain)), Some(first)) = (signature(&name), operands.first()) else {
            return obstacle(method, format!("xlang does not know `{name}`"));
        };
        if self.frame.is_generic {
            return obstacle(
                method,
                format!(
                    "`{name}` could be anyone's in a helper whose bounds differ from its caller's"
                ),
            );
        }
        let (clues, vocabulary): (&[Clue], _) = match domain {
            Domain::Floats => (&[Clue::Float], Vocabulary::Float),
            Domain::Integers => (&[Clue::Integer], Vocabulary::Primitive),
            Domain::Widths => (&[Clue::Integer, Clue::Width], Vocabulary::Primitive),
            Domain::Numbers => (&[Clue::Negative], Vocabulary::Float),
            Domain::Ordered => (&[], Vocabulary::Order),
        };
        // A generic type has from `Float` only what `Float` has.
        let vocabulary = if name == "round_ties_even" { Vocabulary::Primitive } else { vocabulary };
        clues.iter().for_each(|&clue| self.note(first, clue));
        self.sketch.witnesses.push(Witness::Methods(first.ty, vocabulary));
        for operand in &operands[1..] {
            match name.as_str() {
                "powi" => self.expect(operand, Prim::Sized(Ty::I32))?,
                "pow" | "wrapping_shl" | "wrapping_shr" | "rotate_left" | "rotate_right" => {
                    self.expect(operand, Prim::Sized(Ty::U32))?
                }
                _ => self.unify(first.ty, operand.ty, span)?,
            }
        }
        let x = Term { span, ..first.clone() };
        let term = match &operands[1..] {
            [] if name == "sin_cos" => {
                let x = self.fix(x);
                return Ok(Value::tuple(
                    ["sin", "cos"].map(|part| Value::Scalar(x.map(UnaryOp::Method(part)))).into(),
                ));
            }
            [] => self.unary_maths(&name, x),
            [y] if name == "checked_sub" => return self.checked_difference(x, y.clone()),
            [y] => self.binary_maths(&name, x, y)?,
            [y, z] if name == "mul_add" => {
                x.like(TermKind::MulAdd(x.clone(), y.clone(), z.clone()))
            }
            [low, high, ..] => {
                let [x, low, high] = [&x, low, high].map(|operand| self.fix(operand.clone()));
                let ordered = self.compare(BinaryOp::Le, &low, &high);
                self.block.push(Step::Assert(ordered));
                x.like(TermKind::Clamp(x.clone(), low, high))
            }
        };
        Ok(Value::Scalar(term))
    }

    /// The integer that has these bytes, the highest first.
    pub(super) fn joined(
        &mut self,
        bytes: Vec<Value>,
        ty: TypeVar,
        span: proc_macro2::Span,
    ) -> Result<Value> {
        if !self.sketch.types.prim(ty).is_some_and(Prim::is_integer) {
            return obstacle_at(span, "xlang makes only integers from bytes");
        }
        let mut sum = Term::new(TermKind::Whole(0), ty, span);
        for (at, byte) in bytes.into_iter().enumerate() {
            let byte = self.scalar(byte, span)?;
            self.expect(&byte, Prim::Sized(Ty::U8))?;
            let byte = self.convert(byte, ty);
            sum = if at == 0 {
                byte
            } else {
                sum.with(BinaryOp::Shl, &sum.whole(8)).with(BinaryOp::Or, &byte)
            };
        }
        Ok(Value::Scalar(sum))
    }

    fn unary_maths(&mut self, name: &str, x: Term) -> Term {
        let infinity = x.like(TermKind::Float("inf".into()));
        match name {
            "sqrt" => x.map(UnaryOp::Sqrt),
            "floor" => x.map(UnaryOp::Floor),
            "ceil" => x.map(UnaryOp::Ceil),
            "trunc" => x.map(UnaryOp::Trunc),
            "recip" => x.whole(1).with(Div, &x),
            "abs" => x.like(TermKind::Unary(UnaryOp::Abs, Overflow::Checked, x.clone())),
            "wrapping_abs" => x.map(UnaryOp::Abs),
            "wrapping_neg" => x.map(UnaryOp::Neg),
            "unsigned_abs" => Term {
                ty: self.sketch.types.unsigned_of(x.ty),
                ..x.with(BinaryOp::AbsDiff, &x.whole(0))
            },
            "count_ones" => {
                self.typed(TermKind::CountOnes(x.clone()), Prim::Sized(Ty::U32), x.span)
            }
            "is_finite" => self.compare(Lt, &x.map(UnaryOp::Abs), &infinity),
            "is_infinite" => self.compare(BinaryOp::Eq, &x.map(UnaryOp::Abs), &infinity),
            "is_nan" => {
                let x = self.fix(x);
                self.compare(BinaryOp::Ne, &x, &x)
            }
            _ => {
                let mut names = FLOAT_UNARY.into_iter().chain(["swap_bytes", "reverse_bits"]);
                x.map(UnaryOp::Method(names.find(|other| *other == name).unwrap_or("signum")))
            }
        }
    }

    fn binary_maths(&mut self, name: &str, x: Term, y: &Term) -> Result<Term> {
        let op = match name {
            "min" => Min,
            "max" => Max,
            "wrapping_add" => Add,
            "wrapping_sub" => Sub,
            "wrapping_mul" => Mul,
            "wrapping_shl" => BinaryOp::Shl,
            "wrapping_shr" => BinaryOp::Shr,
            "saturating_add" => BinaryOp::SaturatingAdd,
            "saturating_sub" => BinaryOp::SaturatingSub,
            "saturating_mul" => BinaryOp::Method("saturating_mul"),
            "abs_diff" => {
                return Ok(Term {
                    ty: self.sketch.types.unsigned_of(x.ty),
                    ..x.with(BinaryOp::AbsDiff, y)
                });
            }
            "powi" | "pow" => return self.power(x, y),
            "rotate_left" | "rotate_right" => {
                let (x, by) = (self.fix(x), self.fix(y.clone()));
                let back = by.map(UnaryOp::Neg);
                let (left, right) = if name == "rotate_left" { (&by, &back) } else { (&back, &by) };
                let bits = Term::new(
                    TermKind::Cast(x.clone()),
                    self.sketch.types.unsigned_of(x.ty),
                    x.span,
                );
                let rotated = bits
                    .with(BinaryOp::Shl, left)
                    .with(BinaryOp::Or, &bits.with(BinaryOp::Shr, right));
                return Ok(x.like(TermKind::Cast(rotated)));
            }
            "div_ceil" | "rem_euclid" => {
                let (x, y) = (self.fix(x), self.fix(y.clone()));
                self.assert(Lt, &y.whole(0), &y);
                if name == "div_ceil" {
                    return Ok(
                        x.like(TermKind::Cast(self.exact(x.clone()).divided_up(&self.exact(y))))
                    );
                }
                let rest = self.fix(x.with(Rem, &y));
                return Ok(self
                    .compare(Lt, &rest, &rest.whole(0))
                    .select(&rest.with(Add, &y), &rest));
            }
            _ => BinaryOp::Method(
                FLOAT_BINARY.into_iter().find(|other| *other == name).unwrap_or("powf"),
            ),
        };
        Ok(x.with(op, y))
    }

    /// Squares and multiplies from the lowest bit up, as `powi` does.
    fn power(&mut self, base: Term, exponent: &Term) -> Result<Term> {
        let Some(exponent) =
            exponent.as_whole().filter(|exponent| exponent.abs() <= LARGEST_EXPONENT)
        else {
            return obstacle_at(
                exponent.span,
                format!("the exponent must be a literal of at most {LARGEST_EXPONENT}"),
            );
        };
        let (mut square, mut bits, mut product) = (self.fix(base), exponent.abs(), None::<Term>);
        while bits > 0 {
            if bits % 2 == 1 {
                product = Some(
                    product.map_or_else(|| square.clone(), |product| product.checked(Mul, &square)),
                );
            }
            bits /= 2;
            if bits > 0 {
                let squared = square.checked(Mul, &square);
                square = if bits == 1 { squared } else { self.fix(squared) };
            }
        }
        let product = product.unwrap_or_else(|| square.whole(1));
        Ok(if exponent < 0 { product.whole(1).with(Div, &product) } else { product })
    }
}
