//! What expressions evaluate to.

use super::iterator::Iter;
use super::names::{Env, Frame};
use crate::frontend::sketch::{CopyId, Location, PathId, Term, VarId};
use std::rc::Rc;
use syn::Member;

#[derive(Clone)]
pub enum Value {
    /// It is computed where a step uses it, so it must be used before anything that it reads changes.
    Scalar(Term),
    /// A variable that can be assigned.
    Var(VarId),
    /// Something in memory, of a kind that only its use will show.
    Place(Location),
    /// Part of what was at this location when it was copied.
    Copied(CopyId, Location),
    /// An array of the nest's own that has no name yet.
    Fresh(Location),
    Ref(Rc<Value>),
    Slice(Slice),
    /// A tuple, or the fields of a struct.
    Fields(Vec<(Member, Value)>),
    /// A visible struct, by name, and its `Fields`.
    Record(String, Rc<Value>),
    Complex(Rc<[Value; 2]>),
    /// `[a, b, c]`.
    List(Vec<Value>),
    Iter(Rc<Iter>),
    Closure(Rc<Closure>),
    Function(Rc<syn::ExprPath>),
    /// An `Option` or a `Result` that holds this.
    Present(Rc<Value>),
    /// An `Option` that holds this where the condition is true. Nothing may read it elsewhere.
    Optional(Term, Rc<Value>),
    /// An `Ordering`, as whether it is `Greater`.
    Ordering(Term),
    /// What a panic gives.
    Never,
}

impl Value {
    pub const UNIT: Value = Value::Fields(Vec::new());

    pub fn at(path: PathId) -> Value {
        Value::Place(Location { path, indices: Vec::new() })
    }

    pub fn tuple(parts: Vec<Value>) -> Value {
        Value::Fields(parts.into_iter().enumerate().map(|(at, part)| (at.into(), part)).collect())
    }

    pub fn borrowed(self) -> Value {
        Value::Ref(self.into())
    }

    /// What is behind any references.
    pub fn target(&self) -> &Value {
        match self {
            Value::Ref(inner) => inner.target(),
            other => other,
        }
    }

    pub fn location(&self) -> Option<&Location> {
        match self.target() {
            Value::Place(location) | Value::Copied(_, location) | Value::Fresh(location) => {
                Some(location)
            }
            _ => None,
        }
    }
}

/// A run of the elements of a container. Its bounds are exact integers that never change.
#[derive(Clone)]
pub struct Slice {
    pub of: Location,
    pub start: Term,
    pub len: Term,
    /// For a row or a column of a matrix: the axis that is fixed, and the index along it.
    pub lane: Option<(usize, Term)>,
}

pub struct Closure {
    pub source: Rc<syn::ExprClosure>,
    pub env: Env,
    pub frame: Rc<Frame>,
    /// If it is written inside the nest, how many variables and writes came before it.
    pub born: Option<(usize, usize)>,
}

/// The variables that hold the parts of a copy.
pub struct Copied {
    pub name: String,
    pub of: PathId,
    pub mutability: Mutability,
    /// Each with its path, and those of its indices that are numbers.
    pub parts: Vec<(PathId, Vec<Option<i128>>, VarId)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mutability {
    Fixed,
    Mutable,
}
