//! Operators that a visible `impl` gives to a visible struct.

use super::Reader;
use super::value::Value;
use crate::frontend::hint::Hint;
use crate::frontend::items::Helper;
use crate::frontend::syntax::{last_name, obstacle_at, type_name};
use crate::ir::BinaryOp;
use proc_macro2::Span;
use std::rc::Rc;
use syn::{FnArg, Result};

/// The name of the trait behind an operator, without `Assign`.
pub fn trait_of(op: BinaryOp) -> Option<&'static str> {
    let names = [
        (BinaryOp::Add, "Add"),
        (BinaryOp::Sub, "Sub"),
        (BinaryOp::Mul, "Mul"),
        (BinaryOp::Div, "Div"),
    ];
    names.into_iter().find(|&(other, _)| other == op).map(|(_, name)| name)
}

impl Reader<'_> {
    /// The name of the visible struct that a value is.
    pub(super) fn struct_of(&self, value: &Value) -> Option<String> {
        match (
            value.target(),
            value.location().map(|location| &self.sketch.paths[location.path].hint),
        ) {
            (Value::Record(name, _), _) => Some(name.clone()),
            (_, Some(Hint::Named(name, _))) => {
                self.around.items.structure(name).map(|_| name.clone())
            }
            _ => None,
        }
    }

    /// Inlines the one `impl` of `of_trait` that takes these operands.
    pub(super) fn overloaded(
        &mut self,
        of_trait: &str,
        operands: Vec<Value>,
        span: Span,
    ) -> Result<Value> {
        let structs: Vec<_> = operands.iter().map(|operand| self.struct_of(operand)).collect();
        let takes = |helper: &Rc<Helper>| {
            let Some(owner) = helper.owner.as_ref().filter(|owner| {
                owner.of_trait.as_ref().is_some_and(|path| last_name(path) == of_trait)
            }) else {
                return false;
            };
            let wanted = helper.signature.inputs.iter().map(|input| match input {
                FnArg::Typed(typed) if type_name(&typed.ty).as_deref() != Some("Self") => {
                    type_name(&typed.ty)
                }
                _ => type_name(&owner.ty),
            });
            let visible = |name: Option<String>| {
                name.map(|name| self.around.items.structure(&name).map(|_| name))
            };
            wanted.map(visible).eq(structs.iter().cloned().map(Some))
        };
        let method = of_trait.replace("Assign", "_assign").to_lowercase();
        let found: Vec<_> =
            self.around.items.methods(&method, None).into_iter().filter(takes).collect();
        let by_reference = operands.iter().any(|operand| matches!(operand, Value::Ref(_)));
        let ([helper], Some(owner), false) =
            (&found[..], found.first().and_then(|helper| helper.owner.clone()), by_reference)
        else {
            return obstacle_at(
                span,
                format!("xlang cannot see which `impl {of_trait}` this uses"),
            );
        };
        let mut operands = operands.into_iter();
        let mut arguments = Vec::new();
        if let Some(receiver) = operands.next() {
            let receiver = if structs[0].is_some() {
                self.receiver_for(helper, &receiver)?
            } else {
                self.ascribe(receiver, &owner.ty)?
            };
            arguments.push(receiver);
        }
        for operand in operands {
            arguments.push(self.own(operand)?);
        }
        self.inline(helper, arguments, span)
    }
}
