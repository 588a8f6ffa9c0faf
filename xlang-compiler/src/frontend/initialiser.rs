//! Hints from the expressions that variables start from.

use super::hint::Hint;
use super::items::{Helper, Items};
use super::surroundings::Surroundings;
use super::syntax::{bare, last_name, repeat_macro, type_arguments, type_name};
use super::types::Prim;
use syn::{BinOp, Expr, ReturnType, Type};

/// Associated functions that give their own type, by custom.
const CONSTRUCTORS: [&str; 10] = [
    "new",
    "zero",
    "one",
    "zeros",
    "ones",
    "identity",
    "with_capacity",
    "from_elem",
    "from_element",
    "from_fn",
];

impl Hint {
    /// The type of a variable's initialiser.
    pub fn of_expr(expr: &Expr, around: &Surroundings) -> Hint {
        let inner = |expr| Hint::of_expr(expr, around);
        match bare(expr) {
            Expr::Lit(literal) => Hint::of_literal(&literal.lit),
            Expr::Path(path) => around.hint_of(&path.path),
            Expr::Cast(cast) => Hint::of_type(&cast.ty, &around.items),
            Expr::Reference(reference) => inner(&reference.expr),
            Expr::Unary(unary) => inner(&unary.expr),
            Expr::Field(field) => inner(&field.base).field(&field.member, &around.items),
            Expr::Tuple(tuple) => Hint::Tuple(tuple.elems.iter().map(inner).collect()),
            Expr::Index(index) => match (bare(&index.index), inner(&index.expr).element()) {
                (Expr::Range(_), element) => Hint::Sequence(element.into()),
                (_, element) if inner(&index.index).is_number() => element,
                _ => Hint::Unknown,
            },
            Expr::Repeat(repeat) => {
                Hint::Array(inner(&repeat.expr).into(), around.items.value(&repeat.len))
            }
            Expr::Array(array) => {
                let element = array.elems.first().map(inner).unwrap_or_default();
                Hint::Array(element.into(), Some(array.elems.len() as i128))
            }
            Expr::Macro(call) => match repeat_macro(&call.mac) {
                Some((element, _)) => Hint::Sequence(Hint::of_expr(&element, around).into()),
                None => Hint::Unknown,
            },
            Expr::Range(range) => {
                let ends = range.start.iter().chain(&range.end);
                let element = ends.map(|end| inner(end)).fold(Hint::Unknown, Hint::or);
                Hint::Iterator(element.into())
            }
            Expr::Binary(binary) => match binary.op {
                BinOp::Add(_) | BinOp::Sub(_) | BinOp::Mul(_) | BinOp::Div(_) | BinOp::Rem(_) => {
                    match (inner(&binary.left), inner(&binary.right)) {
                        (left, right) if left.is_number() && right.is_number() => left.or(right),
                        _ => Hint::Unknown,
                    }
                }
                _ => Hint::Unknown,
            },
            Expr::Struct(literal) => Hint::of_named(&literal.path, around),
            Expr::Call(call) => match bare(&call.func) {
                Expr::Path(function) => Hint::of_call(&function.path, around),
                _ => Hint::Unknown,
            },
            Expr::MethodCall(call) => inner(&call.receiver).after(call, around),
            _ => Hint::Unknown,
        }
    }

    /// The lengths of `[[value; N]; M]`, whatever its variables mean.
    pub fn of_repetition(expr: &Expr, items: &Items) -> Hint {
        match bare(expr) {
            Expr::Repeat(repeat) => Hint::Array(
                Hint::of_repetition(&repeat.expr, items).into(),
                items.value(&repeat.len),
            ),
            _ => Hint::Unknown,
        }
    }

    fn of_named(path: &syn::Path, around: &Surroundings) -> Hint {
        if path.is_ident("Self") {
            return around.hint_of_self();
        }
        Hint::of_type(&Type::Path(syn::TypePath { qself: None, path: path.clone() }), &around.items)
    }

    fn of_call(path: &syn::Path, around: &Surroundings) -> Hint {
        let (name, segments) = (last_name(path), path.segments.len());
        if let Some(helper) = path.get_ident().and_then(|name| around.items.function(name)) {
            return Hint::Unknown.returned_by(helper, around);
        }
        if segments < 2 {
            return Hint::Unknown;
        }
        let owner = Hint::of_named(&path.segments[segments - 2].clone().into(), around);
        match &owner {
            Hint::Named(ty, _)
                if ty == "Zero" || ty == "One" || ty.starts_with(char::is_lowercase) =>
            {
                Hint::Unknown
            }
            Hint::Named(ty, _) if !around.items.methods(&name, Some(ty)).is_empty() => {
                owner.returned_by(&around.items.methods(&name, Some(ty))[0], around)
            }
            Hint::Prim(_) if name == "from" => owner,
            _ if CONSTRUCTORS.contains(&name.as_str()) => owner,
            _ => Hint::Unknown,
        }
    }

    /// The result of a helper, where `self` is its `Self`.
    fn returned_by(&self, helper: &Helper, around: &Surroundings) -> Hint {
        let ReturnType::Type(_, result) = &helper.signature.output else { return Hint::Unknown };
        let (mut names, mut values) = (vec!["Self".to_owned()], vec![self.clone()]);
        if let (Some(Type::Path(owner)), Hint::Named(_, arguments)) =
            (helper.owner.as_ref().map(|owner| &owner.ty), self)
        {
            names.extend(type_arguments(&owner.path).map(|ty| type_name(ty).unwrap_or_default()));
            values.extend(arguments.iter().cloned());
        }
        values.resize(names.len(), Hint::Unknown);
        names.extend(
            helper.signature.generics.type_params().map(|parameter| parameter.ident.to_string()),
        );
        Hint::of_type(result, &around.items).substitute(&names, &values)
    }

    /// The result of a method call on `self`.
    fn after(self, call: &syn::ExprMethodCall, around: &Surroundings) -> Hint {
        let name = call.method.to_string();
        if let Hint::Named(ty, _) = &self
            && let [helper] = &around.items.methods(&name, Some(ty))[..]
        {
            return self.returned_by(helper, around);
        }
        let (element, size) = (self.element(), Hint::Prim(Prim::Usize));
        let (items, is_iterator) =
            (|item: Hint| Hint::Iterator(item.into()), matches!(self, Hint::Iterator(_)));
        let stem = name.strip_prefix("par_").unwrap_or(&name);
        match stem.strip_suffix("_mut").unwrap_or(stem) {
            "len" | "nrows" | "ncols" => size,
            "clone" => self,
            "min" | "max" | "sqrt" | "abs" if self.is_number() => self,
            "to_vec" | "as_slice" | "as_mut_slice" => Hint::Sequence(element.into()),
            "split_at" => Hint::Tuple(vec![Hint::Sequence(element.into()); 2]),
            "iter" | "into_iter" | "into_par_iter" => items(element),
            "chunks" | "chunks_exact" | "windows" => items(Hint::Sequence(element.into())),
            "row" | "column" if self.is_library_array() => {
                Hint::Named("ArrayView".into(), vec![element])
            }
            "rows" | "columns" | "outer_iter" | "axis_iter" if self.is_library_array() => {
                items(Hint::Named("ArrayView".into(), vec![element]))
            }
            "rev" | "skip" | "take" | "step_by" | "filter" | "copied" | "cloned" if is_iterator => {
                self
            }
            "enumerate" => items(Hint::Tuple(vec![size, element])),
            "zip" if is_iterator => {
                let other = call.args.first().map(|other| Hint::of_expr(other, around).element());
                items(Hint::Tuple(vec![element, other.unwrap_or_default()]))
            }
            "map" if is_iterator => items(Hint::Unknown),
            _ => Hint::Unknown,
        }
    }
}
