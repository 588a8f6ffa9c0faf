//! A nest: its tree, and the tables of everything that the tree names.

use super::{
    ArrayId, FunctionId, InputId, LocalId, LoopId, Memo, Node, ParamId, Place, Poly, StmtId, Table,
    Ty,
};
use proc_macro2::Span;

/// One or more loop nests in sequence, with concrete types.
#[derive(Clone, Debug, Default)]
pub struct Nest {
    pub params: Table<ParamId, ParamInfo>,
    pub inputs: Table<InputId, InputInfo>,
    pub functions: Table<FunctionId, FunctionInfo>,
    pub arrays: Table<ArrayId, ArrayInfo>,
    pub locals: Table<LocalId, LocalInfo>,
    pub loops: Table<LoopId, LoopInfo>,
    /// Ids grow in the order of the source text.
    pub stmts: Table<StmtId, StmtInfo>,
    pub body: Vec<Node>,
    /// Each loop that a directive joined to another, with that one. Its name lives on as an alias.
    pub joined: Vec<(LoopId, LoopId)>,
    pub temporaries: Vec<Temporary>,
    /// The scratch arrays of which each thread has a copy, once storage is assigned.
    pub per_thread: Vec<ArrayId>,
    pub memos: Vec<Memo>,
    pub distinct: Vec<super::Distinct>,
}

/// An array of the caller's that each iteration of a source loop fills before it reads it. A schedule
/// that mixes those iterations gives each a copy, and the last one's is written back.
#[derive(Clone, Debug)]
pub struct Temporary {
    pub array: ArrayId,
    /// The statements under the loop that use the array. The first fills it.
    pub users: Vec<StmtId>,
    /// How many source loops enclose an iteration, that one included.
    pub depth: usize,
    /// Constraints on the source's counters that pick the last iteration.
    pub last: Vec<Poly>,
}

impl Nest {
    /// The parameter that is a [`ParamSource::PoolSize`], with its polynomial.
    pub fn pool_size(&self) -> Option<(ParamId, &Poly)> {
        self.params.iter().find_map(|(id, param)| match &param.source {
            ParamSource::PoolSize(surplus) => Some((id, surplus)),
            _ => None,
        })
    }

    pub fn type_of(&self, place: &Place) -> Ty {
        match place {
            Place::Element(access) => self.arrays[access.array].ty,
            Place::Local(local) => self.locals[*local].ty,
        }
    }
}

/// An `i64` at run time.
#[derive(Clone, Debug)]
pub struct ParamInfo {
    /// As the user writes it: `n`, `self.cols`, `x.len()`.
    pub name: String,
    pub sign: Sign,
    pub source: ParamSource,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    NonNegative,
    Any,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ParamSource {
    /// The caller passes it.
    Given,
    /// The kernel computes it from earlier parameters. If that fails, so does the guard.
    Derived(DerivedOp, Poly, Poly),
    /// The threads of the caller's pool, or one where this is negative: the call is then too small.
    /// Only keys and costs use it.
    PoolSize(Poly),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DerivedOp {
    /// Rust's `/`.
    Div,
    /// Rust's `%`.
    Rem,
    Min,
    Max,
}

#[derive(Clone, Debug)]
pub struct InputInfo {
    pub name: String,
    pub ty: Ty,
}

/// The caller passes it as a function pointer.
#[derive(Clone, Debug)]
pub struct FunctionInfo {
    pub name: String,
    pub arguments: Vec<Ty>,
    pub result: Ty,
}

/// No element is reachable through two arrays, unless both are `Shared`. A variable from outside the
/// nest that the nest assigns is an array of length one.
#[derive(Clone, Debug)]
pub struct ArrayInfo {
    pub name: String,
    pub ty: Ty,
    pub storage: Storage,
    /// Indices below this are in bounds, in every row. It mentions parameters alone.
    pub len: Poly,
    /// The number of rows, if they are separate `Vec`s.
    pub rows: Option<Poly>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// The caller's, and only read.
    Shared,
    /// The caller's, and written.
    Mutable,
    /// The nest's own, written before it is read. Like a local, it is a new array in each iteration
    /// of the first `depth` source loops around its statements.
    Scratch { depth: usize },
}

#[derive(Clone, Debug)]
pub struct LocalInfo {
    pub name: String,
    pub ty: Ty,
    /// How many source loops enclose its declaration. It is a new variable in each iteration of
    /// those: the first `depth` entries of a statement's origin tell which one the statement means.
    pub depth: usize,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct LoopInfo {
    /// Its variable, or `_`. Loops that share a name are numbered from 1 in the order of their ids.
    pub name: String,
    /// Without the tick.
    pub label: Option<String>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct StmtInfo {
    /// The loops around it in the source, outermost first.
    pub loops: Vec<LoopId>,
    pub span: Span,
}
