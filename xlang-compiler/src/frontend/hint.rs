//! What declarations say about the type of something outside a nest. A hint is never trusted: it
//! only decides what to guess.

use super::items::Items;
use super::surroundings::Surroundings;
use super::syntax::{bare, integer_literal, last_name, repeat_macro, type_arguments};
use super::types::Prim;
use std::rc::Rc;
use syn::{BinOp, Expr, Lit, Member, Type};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Hint {
    #[default]
    Unknown,
    Prim(Prim),
    Float,
    Integer,
    /// A slice or a `Vec`.
    Sequence(Rc<Hint>),
    /// With its length, if that shows.
    Array(Rc<Hint>, Option<i128>),
    Tuple(Vec<Hint>),
    /// Any other type, with its arguments.
    Named(String, Vec<Hint>),
    /// Neither a number nor a container.
    Foreign,
}

/// Types that stand for what they point to.
const POINTERS: [&str; 8] =
    ["Box", "Rc", "Arc", "Cow", "Ref", "RefMut", "MutexGuard", "RwLockWriteGuard"];

/// Aliases may refer to each other in a circle.
const DEEPEST_TYPE: usize = 16;

impl Hint {
    pub fn of_type(ty: &Type, items: &Items) -> Hint {
        Hint::of_nested_type(ty, items, 0)
    }

    fn of_nested_type(ty: &Type, items: &Items, depth: usize) -> Hint {
        let inner = |ty| Hint::of_nested_type(ty, items, depth + 1);
        match ty {
            _ if depth > DEEPEST_TYPE => Hint::Unknown,
            Type::Group(group) => inner(&group.elem),
            Type::Paren(paren) => inner(&paren.elem),
            Type::Reference(reference) => inner(&reference.elem),
            Type::Slice(slice) => Hint::Sequence(inner(&slice.elem).into()),
            Type::Array(array) => Hint::Array(inner(&array.elem).into(), items.value(&array.len)),
            Type::Tuple(tuple) => Hint::Tuple(tuple.elems.iter().map(inner).collect()),
            Type::Path(path) if path.qself.is_none() => {
                let name = last_name(&path.path);
                let arguments: Vec<_> = type_arguments(&path.path).map(inner).collect();
                let first = || arguments.first().cloned().unwrap_or_default();
                match (name.as_str(), Prim::named(&name), items.alias(&name)) {
                    // `other::Point` is not the `Point` that shows.
                    _ if path.path.segments.len() > 1
                        && (items.alias(&name).is_some() || items.structure(&name).is_some()) =>
                    {
                        Hint::Unknown
                    }
                    (_, _, Some(aliased)) => inner(aliased),
                    (_, Some(prim), _) => Hint::Prim(prim),
                    ("Vec", ..) => Hint::Sequence(first().into()),
                    ("i128" | "u128" | "char" | "str" | "String" | "Option", ..)
                    | ("VecDeque" | "HashMap" | "BTreeMap" | "HashSet" | "BTreeSet", ..) => {
                        Hint::Foreign
                    }
                    _ if POINTERS.contains(&name.as_str()) => first(),
                    _ => Hint::Named(name, arguments),
                }
            }
            Type::ImplTrait(_) | Type::TraitObject(_) | Type::Ptr(_) => Hint::Foreign,
            _ => Hint::Unknown,
        }
    }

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
                (_, element) if inner(&index.index) == Hint::Prim(Prim::Usize) => element,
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
                Hint::Named("Range".into(), vec![element])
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
            Expr::MethodCall(call) => {
                match (call.method.to_string().as_str(), inner(&call.receiver)) {
                    ("len", _) => Hint::Prim(Prim::Usize),
                    ("clone", receiver) => receiver,
                    ("min" | "max" | "sqrt" | "abs", receiver) if receiver.is_number() => receiver,
                    ("to_vec" | "as_slice" | "as_mut_slice", receiver) => {
                        Hint::Sequence(receiver.element().into())
                    }
                    ("split_at" | "split_at_mut", receiver) => {
                        Hint::Tuple(vec![Hint::Sequence(receiver.element().into()); 2])
                    }
                    _ => Hint::Unknown,
                }
            }
            _ => Hint::Unknown,
        }
    }

    pub fn of_literal(literal: &Lit) -> Hint {
        match (Prim::named(literal.suffix()), literal) {
            (Some(prim), _) => Hint::Prim(prim),
            _ if !literal.suffix().is_empty() => Hint::Foreign,
            (_, Lit::Int(_)) => Hint::Integer,
            (_, Lit::Float(_)) => Hint::Float,
            (_, Lit::Bool(_)) => Hint::Prim(Prim::BOOL),
            (_, Lit::Byte(_)) => Hint::Prim(Prim::Sized(crate::ir::Ty::U8)),
            _ => Hint::Foreign,
        }
    }

    fn is_number(&self) -> bool {
        matches!(self, Hint::Prim(_) | Hint::Float | Hint::Integer)
    }

    /// The more precise of two hints about one type.
    pub fn or(self, other: Hint) -> Hint {
        match (&self, &other) {
            (Hint::Unknown, _) | (Hint::Float | Hint::Integer, Hint::Prim(_)) => other,
            (Hint::Sequence(one), Hint::Sequence(two)) => {
                Hint::Sequence((**one).clone().or((**two).clone()).into())
            }
            _ => self,
        }
    }

    pub fn element(&self) -> Hint {
        match self {
            Hint::Sequence(element) | Hint::Array(element, _) => (**element).clone(),
            Hint::Named(name, arguments) if self.is_library_array() || name == "Range" => {
                arguments.first().cloned().unwrap_or_default()
            }
            _ => Hint::Unknown,
        }
    }

    /// Whether it is named like an array of ndarray or nalgebra.
    pub fn is_library_array(&self) -> bool {
        const STEMS: [&str; 6] = ["Array", "ArcArray", "DMatrix", "DVector", "SMatrix", "SVector"];
        matches!(self, Hint::Named(name, _)
            if name != "ArrayBase" && STEMS.iter().any(|stem| name.starts_with(stem)))
    }

    pub fn field(&self, member: &Member, items: &Items) -> Hint {
        let fields = self.fields(items).unwrap_or_default();
        fields
            .into_iter()
            .find(|(other, _)| other == member)
            .map(|(_, hint)| hint)
            .unwrap_or_default()
    }

    /// All fields, in the order of their declaration, if that shows.
    pub fn fields(&self, items: &Items) -> Option<Vec<(Member, Hint)>> {
        match self {
            Hint::Tuple(parts) => {
                Some((0..).map(Member::from as fn(usize) -> _).zip(parts.clone()).collect())
            }
            Hint::Named(name, arguments) => match items.structure(name) {
                Some(item) => {
                    let names: Vec<_> =
                        item.generics.type_params().map(|p| p.ident.to_string()).collect();
                    let hint = |field: &syn::Field| {
                        Hint::of_type(&field.ty, items).substitute(&names, arguments)
                    };
                    Some(item.fields.members().zip(item.fields.iter().map(hint)).collect())
                }
                None => self
                    .complex_part()
                    .map(|part| complex_members().map(|m| (m, part.clone())).to_vec()),
            },
            _ => None,
        }
    }

    /// How many numbers it is made of, and their type, if they all have the same.
    pub fn scalars(&self, items: &Items, depth: usize) -> Option<(i128, Hint)> {
        match (self, self.fields(items)) {
            _ if depth > DEEPEST_TYPE / 4 => None,
            (Hint::Array(element, len), _) => {
                let (count, scalar) = element.scalars(items, depth + 1)?;
                Some((count.checked_mul((*len)?).filter(|&count| count < 1 << 32)?, scalar))
            }
            (_, Some(fields)) => {
                let parts = fields.iter().map(|(_, part)| part.scalars(items, depth + 1));
                parts.reduce(|one, other| {
                    one.zip(other).filter(|(a, b)| a.1 == b.1).map(|(a, b)| (a.0 + b.0, a.1))
                })?
            }
            (Hint::Sequence(_) | Hint::Foreign, _) => None,
            _ => Some((1, self.clone())).filter(|_| depth > 0),
        }
    }

    /// The type of the parts, if it is named like a complex number.
    pub fn complex_part(&self) -> Option<Hint> {
        let Hint::Named(name, arguments) = self else { return None };
        match name.as_str() {
            "Complex" => Some(arguments.first().cloned().unwrap_or_default()),
            "Complex32" => Prim::named("f32").map(Hint::Prim),
            "Complex64" => Prim::named("f64").map(Hint::Prim),
            _ => None,
        }
    }

    fn substitute(&self, names: &[String], values: &[Hint]) -> Hint {
        let inner = |hint: &Hint| hint.substitute(names, values);
        match self {
            Hint::Sequence(element) => Hint::Sequence(inner(element).into()),
            Hint::Array(element, len) => Hint::Array(inner(element).into(), *len),
            Hint::Tuple(parts) => Hint::Tuple(parts.iter().map(inner).collect()),
            Hint::Named(name, arguments) => match names.iter().position(|other| other == name) {
                Some(at) => values.get(at).cloned().unwrap_or_default(),
                None => Hint::Named(name.clone(), arguments.iter().map(inner).collect()),
            },
            other => other.clone(),
        }
    }
}

pub fn complex_members() -> [Member; 2] {
    ["re", "im"].map(|name| Member::Named(syn::Ident::new(name, proc_macro2::Span::call_site())))
}

impl Items {
    /// The value of an integer literal, or of a constant that is defined as one.
    pub fn value(&self, expr: &Expr) -> Option<i128> {
        match bare(expr) {
            Expr::Path(path) => integer_literal(&self.constant(path.path.get_ident()?)?.1),
            other => integer_literal(other),
        }
    }
}
