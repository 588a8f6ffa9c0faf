//! A nest after iterators, slices, tuples and calls are evaluated away, but before it has types.
//!
//! A sketch is read once, and built into a [`Nest`](crate::ir::Nest) once for each guess.

use super::hint::Hint;
use super::items::Owner;
use super::types::{TypeVar, Types};
use crate::ir::{BinaryOp, Id, LoopId, LoopInfo, Table, UnaryOp};
use proc_macro2::{Ident, Span, TokenStream};
use std::collections::HashMap;
use std::rc::Rc;

crate::ir::ids! {
    /// A scalar variable of the nest's own.
    VarId,
    /// Something in memory, as reached from a variable. All elements of an array share one path.
    PathId,
    /// A value that was copied from memory before anything showed which parts of it are used.
    CopyId,
}

#[derive(Default)]
pub struct Sketch {
    pub steps: Vec<Step>,
    pub types: Types,
    pub vars: Table<VarId, Var>,
    /// Parents come before their children.
    pub paths: Table<PathId, Path>,
    /// The reads that each [`Step::Copy`] turned out to need.
    pub copies: Table<CopyId, Vec<Step>>,
    pub loops: Table<LoopId, LoopInfo>,
    /// For counters that indices divide: by what.
    pub divisors: HashMap<VarId, Term>,
    /// The attributes that stand on loops.
    pub attributes: Vec<(LoopId, syn::Attribute)>,
    pub callees: Vec<Callee>,
    pub witnesses: Vec<Witness>,
    /// Where the value of a nest that is an expression goes.
    pub outcome: Option<Outcome>,
    /// The elements that the nest adds to a `Vec`, and how many there are in the end.
    pub growths: Vec<(PathId, Term)>,
}

#[derive(Clone)]
pub struct Term {
    pub kind: Rc<TermKind>,
    pub ty: TypeVar,
    pub span: Span,
}

pub enum TermKind {
    /// Of any type: a `bool` is 0 or 1.
    Whole(i128),
    Float(String),
    /// What a reduction with this operator starts from. For a sum of floats that is -0.0.
    Identity(BinaryOp),
    Var(VarId),
    Read(Location),
    /// How far one of the indices of the elements at this path may go.
    Extent(PathId, usize),
    Unary(UnaryOp, Overflow, Term),
    Binary(BinaryOp, Overflow, Term, Term),
    Cast(Term),
    /// The same integer in another type. An earlier step has shown that it fits both.
    Retype(Term),
    CountOnes(Term),
    MulAdd(Term, Term, Term),
    Clamp(Term, Term, Term),
    /// The length of a chunk: the smaller of its size and what is left. The third is what is
    /// left after the last chunk of full size, which is not negative if all chunks are full.
    Chunk(Term, Term, Term),
    Select(Term, Term, Term),
    /// An index into [`Sketch::callees`].
    Call(usize, Vec<Term>),
}

/// What an integer operation does when its result does not fit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Overflow {
    /// It panics where the build has overflow checks, and wraps elsewhere.
    Checked,
    Wraps,
}

impl Term {
    pub fn operands(&self) -> Vec<&Term> {
        use TermKind::*;
        match &*self.kind {
            Whole(_) | Float(_) | Identity(_) | Var(_) | Extent(..) => Vec::new(),
            Read(location) => location.indices.iter().collect(),
            Unary(_, _, a) | Cast(a) | Retype(a) | CountOnes(a) => vec![a],
            Binary(_, _, a, b) => vec![a, b],
            MulAdd(a, b, c) | Clamp(a, b, c) | Chunk(a, b, c) | Select(a, b, c) => vec![a, b, c],
            Call(_, arguments) => arguments.iter().collect(),
        }
    }

    /// What it reads directly, if it is a variable or in memory.
    pub fn slot(&self) -> Option<Slot> {
        match &*self.kind {
            TermKind::Var(var) => Some(Slot::Var(*var)),
            TermKind::Read(location) => Some(Slot::Path(location.path)),
            _ => None,
        }
    }

    pub fn any(&self, test: &impl Fn(&Term) -> bool) -> bool {
        test(self) || self.operands().into_iter().any(|operand| operand.any(test))
    }

    pub fn as_whole(&self) -> Option<i128> {
        match *self.kind {
            TermKind::Whole(value) => Some(value),
            _ => None,
        }
    }
}

/// A place in memory, with an index for each axis along its path.
#[derive(Clone)]
pub struct Location {
    pub path: PathId,
    pub indices: Vec<Term>,
}

/// Something that can be assigned, whatever the index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Var(VarId),
    Path(PathId),
}

pub enum Step {
    Let(VarId, Term),
    /// The target is a [`TermKind::Var`] or a [`TermKind::Read`].
    Assign(Term, Term),
    Copy(CopyId),
    /// Unless `0 <= value <= limit`, the source panics.
    Within {
        value: Term,
        limit: Term,
    },
    Assert(Term),
    /// The innermost loop ends where this is false. The steps after it are under an `if` on the same.
    Until(Term),
    For(For),
    If(If),
}

/// `counter` takes the values from `start` up to, and without, `end`. Both are exact integers.
pub struct For {
    pub id: LoopId,
    pub counter: VarId,
    pub start: Term,
    pub end: Term,
    pub body: Vec<Step>,
}

pub struct If {
    pub condition: Term,
    pub arms: [Vec<Step>; 2],
    /// Variables that take one of two values, as computed at the end of an arm.
    pub results: Vec<(VarId, [Term; 2])>,
}

impl Sketch {
    /// Visits every step, each before those inside it.
    pub fn walk<'a>(&'a self, steps: &'a [Step], visit: &mut impl FnMut(&'a Step)) {
        for step in steps {
            visit(step);
            match step {
                Step::Copy(copy) => self.walk(&self.copies[*copy], visit),
                Step::For(inner) => self.walk(&inner.body, visit),
                Step::If(inner) => inner.arms.iter().for_each(|arm| self.walk(arm, visit)),
                _ => {}
            }
        }
    }

    pub fn is_mutable(&self, slot: Slot) -> bool {
        match slot {
            Slot::Var(var) => self.vars[var].mutable,
            Slot::Path(path) => self.paths[path].written,
        }
    }

    /// The paths from a root down to `path`.
    pub fn lineage(&self, path: PathId) -> Vec<PathId> {
        let parent = |&id: &PathId| self.paths[id].origin.parent();
        let mut lineage: Vec<_> = std::iter::successors(Some(path), parent).collect();
        lineage.reverse();
        lineage
    }

    pub fn root(&self, path: PathId) -> PathId {
        self.paths[path].origin.parent().map_or(path, |parent| self.root(parent))
    }

    /// The steps to `path` that take an index, or lie within what one leads to.
    pub fn indexed_steps(&self, path: PathId) -> Vec<PathId> {
        let lineage = self.lineage(path);
        lineage.rsplit(|&step| self.paths[step].rank == 0).next().unwrap_or_default().to_vec()
    }

    /// For numbers in rows that may lie apart: the path of the rows.
    pub fn separate_rows(&self, path: PathId) -> Option<PathId> {
        let Origin::Element(row) = self.paths[path].origin else { return None };
        let Origin::Element(table) = self.paths[row].origin else { return None };
        let is_inline = match self.paths[row].hint {
            Hint::Unknown => !self.paths[row].is_long,
            ref hint => matches!(hint, Hint::Array(..)),
        };
        let has_parts = self.paths.iter().any(|(_, part)| part.origin.parent() == Some(path));
        (self.paths[table].rank == 0 && !is_inline && !has_parts).then_some(row)
    }

    /// Whether two paths are parts of the elements of one array.
    pub fn are_interleaved(&self, one: PathId, other: PathId) -> bool {
        let elements =
            |path| self.lineage(path).into_iter().find(|&step| self.paths[step].rank > 0);
        elements(one).is_some() && elements(one) == elements(other)
    }

    /// Whether one path leads through the other, or may be another name for it.
    pub fn may_overlap(&self, one: PathId, other: PathId) -> bool {
        let steps = |path| {
            let lineage = self.lineage(path).into_iter();
            lineage.filter_map(|id| match &self.paths[id].origin {
                Origin::Field(_, member) => Some(member),
                _ => None,
            })
        };
        self.root(one) == self.root(other) && steps(one).zip(steps(other)).all(|(a, b)| a == b)
    }
}

pub struct Var {
    pub name: String,
    pub ty: TypeVar,
    pub span: Span,
    /// Whether a [`Step::Assign`] may change it.
    pub mutable: bool,
}

pub struct Path {
    /// As the user would write it, without indices.
    pub name: String,
    pub origin: Origin,
    pub hint: Hint,
    /// The integer that it most likely holds.
    pub likely: Option<i128>,
    /// How many numbers it is made of, if they show to be of one type.
    pub scalars: Option<i128>,
    /// How many indices lead to it.
    pub rank: usize,
    /// Its type, once it has been used as a scalar.
    pub scalar: Option<TypeVar>,
    /// Whether it, or anything reached through it, is assigned.
    pub written: bool,
    /// Whether the source relies on more than its `Index`, so that it must be a container of `std`.
    pub as_slice: bool,
    /// Whether it receives a method call, which a trait could take if it were a reference.
    pub by_value: bool,
    /// Whether an index into it may be more than a few. If not, it is likely a small array.
    pub is_long: bool,
    /// Whether `specialize` names it.
    pub specialized: bool,
    /// Whether the source may not need it to be mutable, as when a loop consumes it.
    pub maybe_fixed: bool,
    /// When it was last used. All uses in the body of one top-level loop count as simultaneous.
    pub last_use: u32,
    pub span: Span,
}

impl Path {
    /// Whether it is one value, which the nest does not change.
    pub fn is_invariant(&self) -> bool {
        self.rank == 0 && !self.written
    }
}

pub enum Origin {
    /// With its position among the function's bindings.
    Variable(Ident, usize),
    /// An expression with no side effects, which the call site evaluates once.
    Constant(TokenStream),
    /// An array of the nest's own, inside this many loops.
    Scratch {
        extents: Vec<Term>,
        depth: usize,
    },
    Outcome,
    Deref(PathId),
    /// The parent after `as` with this type.
    Cast(PathId, TokenStream),
    /// What a pure method with no arguments gives for the parent.
    Accessor(PathId, Ident),
    /// Whether the parent matches this pattern.
    Matches(PathId, TokenStream),
    /// One of the containers at the parent, at indices that the nest does not change.
    Pick(PathId, Vec<Position>),
    Field(PathId, syn::Member),
    /// What the nest pushes onto a `Vec`.
    Appended(PathId),
    Element(PathId),
    /// An element of an array that takes several indices at once.
    Cell(PathId, usize),
}

/// A sum of multiples of `usize`s from outside the nest.
#[derive(Clone, Default, PartialEq)]
pub struct Position {
    pub constant: i32,
    pub terms: Vec<(i32, PathId)>,
}

impl Origin {
    /// Whether the call site computes it from its parent, so that it is no place of the user's.
    pub fn is_computed(&self) -> bool {
        matches!(self, Origin::Cast(..) | Origin::Accessor(..) | Origin::Matches(..))
    }

    pub fn parent(&self) -> Option<PathId> {
        match self {
            Origin::Deref(parent)
            | Origin::Cast(parent, _)
            | Origin::Accessor(parent, _)
            | Origin::Matches(parent, _)
            | Origin::Pick(parent, _)
            | Origin::Field(parent, _)
            | Origin::Appended(parent)
            | Origin::Element(parent)
            | Origin::Cell(parent, _) => Some(*parent),
            _ => None,
        }
    }
}

pub enum Outcome {
    Scalar(PathId),
    /// The elements of a new `Vec`.
    Collected(PathId),
}

/// An outside function that the user declared pure.
pub struct Callee {
    pub path: syn::ExprPath,
    pub arguments: Vec<TypeVar>,
    pub result: TypeVar,
}

/// An assumption about names, which the call site proves.
pub enum Witness {
    /// This written type is the guessed one.
    Type(TokenStream, TypeVar),
    /// The methods of this type mean what those of the primitive types do.
    Methods(TypeVar, Vocabulary),
    /// No trait takes this call, with this many arguments, on a reference to the type.
    Unshadowed(TypeVar, Ident, usize),
    /// No trait takes this call, with this many arguments, from the slice in a container.
    SliceMethod(PathId, Ident, usize),
    /// This path names the function of this name in `core::cmp`.
    Comparison(syn::Path, TypeVar),
    /// These two identifiers, though spelt alike, are different variables.
    Distinct(Ident, Ident),
    /// What is at this path holds its parts itself, and nothing happens when it is dropped.
    Inline(PathId),
    /// What is at this path is a complex number of num-complex.
    Complex(PathId),
    /// What is at this path has this type, behind any references.
    Receiver(PathId, Rc<Owner>),
    /// This path names num-complex's `Complex::new`.
    Constructor(syn::Path, TypeVar),
}

/// Where a generic type must have its methods from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Vocabulary {
    /// Nowhere: it must be a primitive type on the page.
    Primitive,
    Float,
    /// `Float` or `Ord`.
    Order,
    NumCast,
    FromPrimitive,
}
