//! Random programs: one function of loops over a fixed set of sizes and arrays.
//!
//! ```text
//! fn f(n, m, k, d, ld: usize, s: T, x: &[T], y: &[U], at: &[u32],
//!      a: &mut [T], b: &mut [U], t: &mut [T]) -> T { let mut r = s; /* loops */ r }
//! ```

mod generate;
mod print;
mod shrink;

use xlang_compiler::ir::Ty;

pub type Name = &'static str;

#[derive(Clone, Debug)]
pub struct Program {
    /// `T` and `U`.
    pub types: [Ty; 2],
    pub numbers: Numbers,
    pub body: Vec<Item>,
}

/// What the program computes with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbers {
    Any,
    /// Small whole numbers, whose sums are the same in any order: fit for `fp = fused` and `fast`.
    Whole,
}

#[derive(Clone, Debug)]
pub enum Item {
    Loop(Range, LoopIdiom, Vec<Item>),
    Let(Name, Ty, Value),
    /// A local array of four zeros.
    LetArray(Name, Ty),
    LetIndex(Name, Int),
    Assign(Place, Update, Value),
    If(Test, IfIdiom, Vec<Item>, Vec<Item>),
    /// Updates `len` elements from the target on, each by the matching one from the source on.
    Zip {
        target: Place,
        update: Update,
        source: Place,
        len: Int,
        idiom: ZipIdiom,
    },
}

#[derive(Clone, Debug)]
pub struct Range {
    pub counter: Name,
    pub start: Int,
    pub end: Int,
    pub step: usize,
    pub reversed: bool,
}

/// Ways to write one loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopIdiom {
    For,
    Inclusive,
    While,
    ForEach,
    SignedCounter,
    Enumerate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfIdiom {
    Block,
    /// At the end of a `for` loop: `if !test { ..; continue }`.
    Continue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ZipIdiom {
    Slices,
    SkipTake,
    Chunks,
    Windows,
}

/// A `usize`.
#[derive(Clone, Debug, PartialEq)]
pub enum Int {
    Number(usize),
    Name(Name),
    Binary(IntOp, Box<[Int; 2]>),
    /// `at[..] as usize`.
    Gather(Box<Int>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    Div,
    Min,
}

#[derive(Clone, Debug)]
pub struct Place {
    pub name: Name,
    pub ty: Ty,
    pub index: Option<Int>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    Set,
    With(Op),
}

/// An expression. Its type is that of its context; a place of another type is cast.
#[derive(Clone, Debug)]
pub enum Value {
    Number(u8),
    Read(Place),
    Int(Int),
    Binary(Op, Box<[Value; 2]>),
    Unary(Function, Box<Value>),
    Select(Box<Test>, Box<[Value; 2]>),
    /// `range.map(..).fold(..)`, or `sum()`.
    Fold(Range, Op, Box<Value>),
}

/// An operator that a type lacks is printed as one that it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
    Xor,
    WrappingAdd,
    WrappingMul,
    SaturatingAdd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    /// `abs` of a float, `!` of an integer.
    Flip,
    /// `sqrt` of a float, `>> 1` of an integer.
    Shrink,
}

#[derive(Clone, Debug)]
pub enum Test {
    Less(Int, Int),
    Equal(Int, Int),
    Unequal(Int, Int),
    Data(Ty, Value, Value),
}
