//! What declarations say about the type of something outside a nest. A hint is never trusted: it
//! only decides what to guess.

use super::items::Items;

use super::syntax::{bare, integer_literal, last_name, type_arguments};
use super::types::Prim;
use std::rc::Rc;
use syn::{Expr, Lit, Member, Type};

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
    Optional(Rc<Hint>),
    /// With its items.
    Iterator(Rc<Hint>),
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
                    ("Range" | "RangeInclusive", ..) => Hint::Iterator(first().into()),
                    ("Option", ..) => Hint::Optional(first().into()),
                    ("Vec", ..) => Hint::Sequence(first().into()),
                    ("i128" | "u128" | "char" | "str" | "String", ..)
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

    pub(super) fn is_number(&self) -> bool {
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
            Hint::Sequence(element)
            | Hint::Array(element, _)
            | Hint::Iterator(element)
            | Hint::Optional(element) => (**element).clone(),
            Hint::Named(name, arguments) if self.is_library_array() && name != "ArrayBase" => {
                arguments.first().cloned().unwrap_or_default()
            }
            _ => Hint::Unknown,
        }
    }

    /// Whether it is named like an array of ndarray or nalgebra.
    pub fn is_library_array(&self) -> bool {
        const STEMS: [&str; 6] = ["Array", "ArcArray", "DMatrix", "DVector", "SMatrix", "SVector"];
        matches!(self, Hint::Named(name, _)
            if STEMS.iter().any(|stem| name.starts_with(stem)))
    }

    /// Whether it is named like one whose elements may lie at any distance.
    pub fn is_library_view(&self) -> bool {
        self.is_library_array()
            && matches!(self, Hint::Named(name, _) if ["View", "Base", "Ref"].iter().any(|part| name.contains(part)))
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
            (Hint::Sequence(_) | Hint::Iterator(_) | Hint::Optional(_) | Hint::Foreign, _) => None,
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

    pub(super) fn substitute(&self, names: &[String], values: &[Hint]) -> Hint {
        let inner = |hint: &Hint| hint.substitute(names, values);
        match self {
            Hint::Sequence(element) => Hint::Sequence(inner(element).into()),
            Hint::Optional(inner_hint) => Hint::Optional(inner(inner_hint).into()),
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
    /// The value of simple arithmetic on integer literals and on visible constants.
    pub fn value(&self, expr: &Expr) -> Option<i128> {
        self.value_within(expr, &mut 64)
    }

    /// Constants may refer to each other in a circle, so each step costs `fuel`.
    fn value_within(&self, expr: &Expr, fuel: &mut u32) -> Option<i128> {
        *fuel = fuel.checked_sub(1)?;
        match bare(expr) {
            Expr::Path(path) => self.value_within(&self.constant(path.path.get_ident()?)?.1, fuel),
            Expr::Binary(binary) => {
                let (left, right) = (
                    self.value_within(&binary.left, fuel)?,
                    self.value_within(&binary.right, fuel)?,
                );
                match binary.op {
                    syn::BinOp::Add(_) => left.checked_add(right),
                    syn::BinOp::Sub(_) => left.checked_sub(right),
                    syn::BinOp::Mul(_) => left.checked_mul(right),
                    syn::BinOp::Div(_) => left.checked_div(right),
                    syn::BinOp::Shl(_) => {
                        left.checked_mul(2i128.checked_pow(right.try_into().ok()?)?)
                    }
                    _ => None,
                }
            }
            other => integer_literal(other),
        }
    }
}
