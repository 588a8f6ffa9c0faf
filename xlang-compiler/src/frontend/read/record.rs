//! Values of struct types that are made inside a nest.

use super::Reader;
use super::call::associated;
use super::value::Value;
use crate::frontend::hint::Hint;
use crate::frontend::sketch::Witness;
use crate::frontend::syntax::{last_name, obstacle, type_name};
use crate::frontend::types::Clue;
use crate::ir::{BinaryOp, UnaryOp};
use proc_macro2::Span;
use syn::{Result, Type};

impl Reader<'_> {
    pub(super) fn structure(&mut self, literal: &syn::ExprStruct) -> Result<Value> {
        let fields = self.fields_of(literal)?;
        self.record(&literal.path, fields)
    }

    pub(super) fn fields_of(&mut self, literal: &syn::ExprStruct) -> Result<Value> {
        if literal.rest.is_some() || literal.path.segments.len() > 1 {
            return obstacle(
                literal,
                "xlang reads a struct only by its plain name, with all its fields",
            );
        }
        let values = self.arguments(literal.fields.iter().map(|field| &field.expr))?;
        Ok(Value::Fields(
            literal.fields.iter().map(|field| field.member.clone()).zip(values).collect(),
        ))
    }

    /// `Complex::new(re, im)`, `from_polar`, and a visible tuple struct.
    pub(super) fn constructor(
        &mut self,
        path: &syn::ExprPath,
        arguments: &[Value],
        span: Span,
    ) -> Result<Option<Value>> {
        let is_complex = |ty: &Type| Hint::of_type(ty, &self.around.items).complex_part().is_some();
        match (associated(path), arguments) {
            (Some((ty, name)), [re, im])
                if (name == "new" || name == "from_polar") && is_complex(&ty) =>
            {
                self.check_portable(path)?;
                let (re, im) = (self.scalar(re.clone(), span)?, self.scalar(im.clone(), span)?);
                self.unify(re.ty, im.ty, span)?;
                self.note(&re, Clue::Open);
                self.sketch.witnesses.push(Witness::Constructor(path.path.clone(), re.ty));
                let parts = if name == "new" {
                    [re, im]
                } else {
                    let (length, angle) = (self.fix(re), self.fix(im));
                    ["cos", "sin"]
                        .map(|part| length.with(BinaryOp::Mul, &angle.map(UnaryOp::Method(part))))
                };
                Ok(Some(Value::Complex(parts.map(Value::Scalar).into())))
            }
            _ if path
                .path
                .get_ident()
                .is_some_and(|name| self.around.items.structure(&name.to_string()).is_some()) =>
            {
                let fields = arguments
                    .iter()
                    .enumerate()
                    .map(|(at, value)| (at.into(), value.clone()))
                    .collect();
                self.record(&path.path, Value::Fields(fields)).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn record(&mut self, path: &syn::Path, fields: Value) -> Result<Value> {
        let name = match last_name(path) {
            name if name == "Self" => {
                self.frame.owner.as_ref().and_then(|owner| type_name(&owner.ty)).unwrap_or(name)
            }
            name => self.around.items.alias(&name).and_then(type_name).unwrap_or(name),
        };
        let items = &self.around.items;
        if items.structure(&name).is_none() || !items.methods("drop", Some(&name)).is_empty() {
            return obstacle(path, format!("`{name}` may run code when it is dropped"));
        }
        let span = path.segments[0].ident.span();
        for (member, hint) in
            Hint::Named(name.clone(), Vec::new()).fields(items).unwrap_or_default()
        {
            let part = self.field(fields.clone(), &member, span)?;
            self.open(&part);
            if let (Value::Scalar(term), Hint::Prim(prim)) = (part, hint) {
                self.expect(&term, prim)?;
            }
        }
        Ok(Value::Record(name, fields.into()))
    }
}
