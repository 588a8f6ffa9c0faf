//! Random programs: one function of loops over a fixed set of sizes and arrays.
//!
//! ```text
//! fn f(n, m, k, d, ld: usize, s: T, x: &[T], y: &[U], at: &[u32], pairs: &[[U; 2]],
//!      a: &mut [T], b: &mut [U], t: &mut [T], rgb: &mut [[U; 3]], rows: &mut [Vec<T>],
//!      grown: &mut Vec<T>) -> T {
//!     let mut r = s;
//!     /* loops */
//!     r
//! }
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
    Block(Vec<Item>),
    /// `if test { break; }`.
    Break(Test),
    /// Onto `grown`.
    Push(Ty, Value),
    /// `*grown = range.map(..).collect()`.
    Collect(Range, Ty, Value),
    LetRow(Row),
    Zip(Box<Zip>),
    /// A method of the slice that starts at the place and has that length.
    Bulk(Place, Int, Bulk),
}

/// `let name = &of[number * width..][..width]`. While it is in scope, `of` is not used.
#[derive(Clone, Debug)]
pub struct Row {
    pub name: Name,
    pub of: Name,
    pub is_mutable: bool,
    pub number: Name,
    pub width: Int,
}

/// Updates each item of one iterator by the matching item of another.
#[derive(Clone, Debug)]
pub struct Zip {
    pub target: Walk,
    pub update: Update,
    pub source: Walk,
    /// Of the pairs, once they are enumerated.
    pub adapters: Vec<Adapter>,
    pub idiom: ZipIdiom,
}

/// An iterator over a slice.
#[derive(Clone, Debug)]
pub struct Walk {
    pub first: Place,
    pub len: Option<Int>,
    pub pieces: Option<(Pieces, Int)>,
    pub adapters: Vec<Adapter>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pieces {
    Chunks,
    ExactChunks,
    Windows,
}

#[derive(Clone, Debug)]
pub enum Adapter {
    Skip(Int),
    Take(Int),
    StepBy(Int),
    Rev,
}

#[derive(Clone, Debug)]
pub enum Bulk {
    Fill,
    CopyFrom(Place),
    /// Swaps its ends.
    Swap,
    /// Updates the elements that follow it by its own, through `split_at_mut`.
    Split(Update),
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
    /// The counter has this type.
    Counter(Ty),
    Enumerate,
    /// The counter is a variable that the body advances.
    Running,
    /// `chunks_exact` gives the row that the body starts by taking.
    Rows,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfIdiom {
    Block,
    /// At the end of a `for` loop: `if !test { ..; continue }`.
    Continue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ZipIdiom {
    /// A piece is used by a loop of its own.
    For,
    /// A piece is indexed.
    ForEach,
    /// The position is added to the source.
    Enumerated,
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
    Rem,
    Min,
    SaturatingSub,
}

#[derive(Clone, Debug)]
pub struct Place {
    pub name: Name,
    pub ty: Ty,
    pub indices: Vec<Int>,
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
    /// Computed in this type, and then converted.
    Converted(Ty, Box<Value>),
    /// One or zero.
    Flag(Box<Test>),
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
    SaturatingSub,
    WrappingSub,
    Rem,
    And,
    Or,
    Shl,
    Shr,
    AbsDiff,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    /// `abs` of a float, `!` of an integer.
    Flip,
    /// `sqrt` of a float, `>> 1` of an integer.
    Shrink,
    Negate,
    /// `floor` of a float, `swap_bytes` of an integer.
    Round,
    Clamp,
    /// `mul_add` of a float, `count_ones` of an integer.
    Mix,
    /// A local closure.
    Square,
    /// `sin` of a float, `rotate_left` of an integer.
    Sine,
}

#[derive(Clone, Debug)]
pub enum Test {
    Less(Int, Int),
    Equal(Int, Int),
    Unequal(Int, Int),
    /// The comparison is given by its operator.
    Data(Ty, Value, Name, Value),
    Both(Box<[Test; 2]>),
    Either(Box<[Test; 2]>),
}
