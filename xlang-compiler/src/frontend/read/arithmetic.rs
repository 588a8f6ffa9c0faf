//! Literals, operators and casts.

use super::Reader;
use super::overload::trait_of;
use super::value::Value;
use crate::frontend::hint::Hint;
use crate::frontend::sketch::{Location, Origin, Overflow, Step, Term, TermKind};
use crate::frontend::syntax::{obstacle, obstacle_at};
use crate::frontend::types::{Clue, Prim, TypeVar};
use crate::ir::{BinaryOp, UnaryOp};
use proc_macro2::Span;
use quote::ToTokens;
use syn::{BinOp, Lit, Result, UnOp};

/// What a binary operator does with its result.
enum Form {
    Value,
    /// `a > b` is `b < a`.
    Swapped,
    Assigns,
}

fn classify(op: &BinOp) -> Option<(BinaryOp, Form, Span)> {
    macro_rules! table {
        ($($token:ident => $op:ident $form:ident),*) => {
            match op {
                $(BinOp::$token(token) => Some((BinaryOp::$op, Form::$form, token.spans[0])),)*
                _ => None,
            }
        };
    }
    table! {
        Add => Add Value, Sub => Sub Value, Mul => Mul Value, Div => Div Value, Rem => Rem Value,
        BitAnd => And Value, BitOr => Or Value, BitXor => Xor Value, Shl => Shl Value, Shr => Shr Value,
        Eq => Eq Value, Ne => Ne Value, Lt => Lt Value, Le => Le Value, Gt => Lt Swapped, Ge => Le Swapped,
        AddAssign => Add Assigns, SubAssign => Sub Assigns, MulAssign => Mul Assigns,
        DivAssign => Div Assigns, RemAssign => Rem Assigns, BitAndAssign => And Assigns,
        BitOrAssign => Or Assigns, BitXorAssign => Xor Assigns, ShlAssign => Shl Assigns,
        ShrAssign => Shr Assigns
    }
}

impl Reader<'_> {
    pub(super) fn literal(&mut self, literal: &Lit) -> Result<Value> {
        let types = &mut self.sketch.types;
        let ty = match Hint::of_literal(literal) {
            Hint::Prim(prim) => types.known(prim),
            Hint::Integer => types.with(Clue::Integer),
            Hint::Float => types.with(Clue::Float),
            _ => return obstacle(literal, "this is not a primitive number of at most 64 bits"),
        };
        let kind = match literal {
            Lit::Int(number) if !literal.suffix().starts_with('f') => {
                TermKind::Whole(number.base10_parse()?)
            }
            Lit::Int(number) => TermKind::Float(number.base10_digits().into()),
            Lit::Float(number) => TermKind::Float(number.base10_digits().into()),
            Lit::Bool(truth) => TermKind::Whole(truth.value.into()),
            Lit::Byte(byte) => TermKind::Whole(byte.value().into()),
            _ => return obstacle(literal, "this is not a primitive number"),
        };
        if matches!(kind, TermKind::Whole(value) if i32::try_from(value).is_err()) {
            types.note(ty, Clue::Width);
        }
        Ok(Value::Scalar(Term::new(kind, ty, literal.span())))
    }

    pub(super) fn unary(&mut self, unary: &syn::ExprUnary) -> Result<Value> {
        let operand = self.expr(&unary.expr)?;
        let term = match unary.op {
            UnOp::Deref(star) => return self.deref(operand, star.span),
            UnOp::Neg(minus) if self.struct_of(&operand).is_some() => {
                return self.overloaded("Neg", vec![operand], minus.span);
            }
            UnOp::Neg(minus) if self.is_complex(&operand) => {
                return self.complex_negation(operand, minus.span);
            }
            UnOp::Neg(minus) => {
                let operand = self.scalar(operand, minus.span)?;
                self.note(&operand, Clue::Negative);
                match operand.as_whole() {
                    Some(value) if value != 0 => operand.whole(-value),
                    _ => operand.like(TermKind::Unary(
                        UnaryOp::Neg,
                        Overflow::Checked,
                        operand.clone(),
                    )),
                }
            }
            UnOp::Not(bang) => {
                let operand = self.scalar(operand, bang.span)?;
                self.note(&operand, Clue::Bits);
                self.note(&operand, Clue::Width);
                operand.map(UnaryOp::Not)
            }
            _ => return obstacle(unary, "xlang does not know this operator"),
        };
        Ok(Value::Scalar(term))
    }

    pub(super) fn binary(&mut self, binary: &syn::ExprBinary) -> Result<Value> {
        let Some((op, form, span)) = classify(&binary.op) else { return self.lazy_boolean(binary) };
        let reads = self.reads.len();
        let left = self.expr(&binary.left)?;
        if let Form::Assigns = form {
            let (read, writes) = (reads..self.reads.len(), self.writes.len());
            let right = self.expr(&binary.right)?;
            // Which side Rust evaluates first depends on whether the types are generic.
            if self.writes[writes..].iter().any(|slot| self.reads[read.clone()].contains(slot)) {
                return obstacle_at(span, "the right side changes which place the left side is");
            }
            if let (Some(name), Some(_)) = (trait_of(op), self.struct_of(&left)) {
                return self.overloaded(&format!("{name}Assign"), vec![left, right], span);
            }
            let target = left.target().clone();
            let value = self.operate(op, target.clone(), right, span)?;
            let value = if let Value::Complex(_) = value { self.own(value)? } else { value };
            self.assign(target, value, span)?;
            return Ok(Value::UNIT);
        }
        let (left, right) = if self.is_complex(&left)
            || self.struct_of(&left).is_some()
            || matches!(left, Value::Fields(_))
        {
            (self.own(left)?, self.expr(&binary.right)?)
        } else {
            let left = self.scalar(left, span)?;
            let (left, right) = self.then(left, |reader| reader.expr(&binary.right))?;
            (Value::Scalar(left), right)
        };
        match form {
            Form::Swapped => self.operate(op, right, left, span),
            _ => self.operate(op, left, right, span),
        }
    }

    pub(super) fn operate(
        &mut self,
        op: BinaryOp,
        left: Value,
        right: Value,
        span: Span,
    ) -> Result<Value> {
        if let (Some(name), Some(_)) =
            (trait_of(op), self.struct_of(&left).or_else(|| self.struct_of(&right)))
        {
            return self.overloaded(name, vec![left, right], span);
        }
        if self.is_complex(&left) || self.is_complex(&right) {
            return self.complex_operation(op, left, right, span);
        }
        if let (BinaryOp::Eq | BinaryOp::Ne, Value::Fields(parts)) = (op, &left) {
            let mut all = self.typed(TermKind::Whole(1), Prim::BOOL, span);
            for (member, part) in parts {
                let other = self.field(right.clone(), member, span)?;
                let is_equal = self.operate(BinaryOp::Eq, part.clone(), other, span)?;
                all = all.checked(BinaryOp::And, &self.scalar(is_equal, span)?);
            }
            return Ok(Value::Scalar(if op == BinaryOp::Ne { all.map(UnaryOp::Not) } else { all }));
        }
        let (left, right) = (self.scalar(left, span)?, self.scalar(right, span)?);
        match op {
            BinaryOp::Shl | BinaryOp::Shr => {
                self.note(&left, Clue::Integer);
                self.note(&right, Clue::Integer);
                if right.as_whole().is_none_or(|count| count > 30) {
                    self.note(&left, Clue::Width);
                }
            }
            _ => self.unify(left.ty, right.ty, span)?,
        }
        if matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) {
            self.note(&left, Clue::Bits);
        }
        let term = if op.is_comparison() {
            self.compare(op, &left, &right)
        } else {
            left.checked(op, &right)
        };
        Ok(Value::Scalar(Term { span, ..term }))
    }

    /// `&&` and `||`.
    fn lazy_boolean(&mut self, binary: &syn::ExprBinary) -> Result<Value> {
        let (op, span) = match binary.op {
            BinOp::And(token) => (BinaryOp::And, token.spans[0]),
            BinOp::Or(token) => (BinaryOp::Or, token.spans[0]),
            _ => return obstacle(&binary.op, "xlang does not know this operator"),
        };
        let left = self.condition(&binary.left, span)?;
        let right = self.nested(|reader| reader.condition(&binary.right, span))?;
        self.lazily(op, left, right).map(Value::Scalar)
    }

    /// The steps of the right side run only where the left does not decide.
    pub(super) fn lazily(
        &mut self,
        op: BinaryOp,
        left: Term,
        (steps, right): (Vec<Step>, Term),
    ) -> Result<Term> {
        let span = left.span;
        if steps.is_empty() {
            return Ok(left.with(op, &right));
        }
        let decided = (Vec::new(), Value::Scalar(left.whole((op == BinaryOp::Or).into())));
        let evaluated = (steps, Value::Scalar(right));
        let arms = if op == BinaryOp::And { [evaluated, decided] } else { [decided, evaluated] };
        let value = self.join(left, arms)?;
        self.scalar(value, span)
    }

    pub(super) fn condition(&mut self, expr: &syn::Expr, span: Span) -> Result<Term> {
        let term = self.scalar_expr(expr, span)?;
        self.expect(&term, Prim::BOOL)?;
        Ok(term)
    }

    pub(super) fn cast(&mut self, cast: &syn::ExprCast) -> Result<Value> {
        let span = cast.as_token.span;
        let operand = self.expr(&cast.expr)?;
        let ty = self.written_type(&cast.ty)?;
        if let Value::Place(location) = &operand
            && self.casts_outside(location, ty)
        {
            let path = self.child(
                location.path,
                Origin::Cast(location.path, cast.ty.to_token_stream()),
                span,
            );
            self.frozen.push((location.path, span));
            let converted = self.scalar(Value::at(path), span)?;
            self.unify(converted.ty, ty, span)?;
            return Ok(Value::Scalar(converted));
        }
        let operand = self.scalar(operand, span)?;
        // An integer literal takes the type that it is cast to, if it can.
        let prim = self.sketch.types.prim(ty);
        if let (true, syn::Expr::Lit(_) | syn::Expr::Unary(_)) = (
            self.sketch.types.prim(operand.ty).is_none(),
            crate::frontend::syntax::bare(&cast.expr),
        ) {
            let is_float = |term: &Term| matches!(*term.kind, TermKind::Float(_));
            let is_literal =
                !operand.any(&|term| term.slot().is_some() || term.operands().len() > 1);
            match prim {
                Some(prim) if is_literal && prim.is_float() == operand.any(&is_float) => {
                    self.unify(operand.ty, ty, span)?
                }
                None if is_literal => self.note(&operand, Clue::Open),
                _ => {}
            }
        }
        Ok(Value::Scalar(self.convert(operand, ty)))
    }

    /// Whether the call site should do a cast, which spares a guess at the type of its operand.
    fn casts_outside(&self, location: &Location, ty: TypeVar) -> bool {
        let (sketch, path) = (&self.sketch, &self.sketch.paths[location.path]);
        let is_fixed = match sketch.paths[sketch.root(location.path)].origin {
            Origin::Variable(_, at) => !self.around.bindings[at].mutable,
            _ => true,
        };
        let is_unknown =
            path.scalar.is_none() && matches!(path.hint, Hint::Unknown | Hint::Named(..));
        path.rank == 0
            && is_fixed
            && is_unknown
            && sketch.types.prim(ty).is_some()
            && self.frame.hidden.is_empty()
    }

    /// `as`.
    pub(super) fn convert(&mut self, operand: Term, ty: TypeVar) -> Term {
        let to_position = self.sketch.types.prim(ty) == Some(Prim::Usize);
        self.note(&operand, if to_position { Clue::Position } else { Clue::Converted });
        self.sketch.types.note(ty, Clue::Width);
        Term::new(TermKind::Cast(operand.clone()), ty, operand.span)
    }
}
