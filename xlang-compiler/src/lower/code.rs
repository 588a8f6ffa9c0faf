//! Lowered code: explicit loops, registers, vectors and masks.
//!
//! In its polynomials a `Sym::Loop` is that loop's counter, [`LANE`] is the lane of a vector, and a
//! `Sym::Local` is the `i64` register of the same number, or its value in that lane.

use crate::ir::{
    ArrayId, BinaryOp, FunctionId, InputId, LocalId, LoopId, ParamId, Poly, Sym, Ty, UnaryOp,
};

pub const LANE: LoopId = LoopId(u32::MAX);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg(pub u32);

impl From<Reg> for Poly {
    fn from(reg: Reg) -> Poly {
        Sym::Local(LocalId(reg.0)).into()
    }
}

/// With one lane, a scalar. A vector of `bool` is a mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Kind {
    pub ty: Ty,
    pub lanes: u32,
}

impl Kind {
    pub const fn scalar(ty: Ty) -> Kind {
        Kind { ty, lanes: 1 }
    }

    pub fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub fn is_floats(self) -> bool {
        self.is_vector() && self.ty.is_float()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct RegInfo {
    pub kind: Kind,
    /// Whether an [`Inst::Set`] may change it.
    pub is_variable: bool,
}

pub struct Program {
    pub regs: Vec<RegInfo>,
    pub body: Vec<Inst>,
    /// Its instructions, weighted by what they cost to compile.
    pub size: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    /// The quotient by a positive number, rounded up.
    Ceil(Poly, i128),
    Min(Vec<Bound>),
    Max(Vec<Bound>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Row {
    pub index: Poly,
    /// Where this scalar is false the row may not exist, and the pointer is null.
    pub found_if: Option<Reg>,
}

/// A pointer register, plus a number of elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Reg,
    pub offset: i128,
}

/// Where the lanes of a load or store are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Lanes {
    /// One after another. This is also how a scalar is addressed.
    Adjacent(Address),
    /// One after another, with the last lane at the address.
    Reversed(Address),
    /// The vector is cut into `parts`, and the first `count` lanes of each lie at an address.
    Parts {
        parts: u32,
        count: u32,
        addresses: Vec<Address>,
    },
    Strided {
        first: Address,
        stride: Poly,
        rows: Rows,
    },
    /// Anywhere.
    Each {
        row: Option<Poly>,
        index: Poly,
    },
}

/// Whether a run of elements that starts at one lane can reach the next lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rows {
    Apart,
    MayOverlap,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Memory {
    pub array: ArrayId,
    pub lanes: Lanes,
    /// Has as many lanes as the value. An inactive lane is not touched, and loads as zero.
    pub mask: Option<Reg>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A scalar's bits, or a mask.
    Const(u64),
    Input(InputId),
    Copy(Reg),
    /// A mask or a number whose value the backend must not exploit.
    Opaque(Poly),
    /// A polynomial's value in each lane.
    Index(Poly),
    Bound(Bound),
    /// Whether a polynomial is at least zero, in each lane.
    NonNegative(Poly),
    /// The mask of that many first lanes.
    FirstLanes(Bound),
    Pointer {
        array: ArrayId,
        row: Option<Row>,
        index: Poly,
    },
    /// How many elements lie between an aligned vector of so many lanes and the pointer.
    Misalignment(Reg, u32),
    /// Its value means nothing.
    Prefetch(Address),
    Load(Memory),
    Splat(Reg),
    Unary(UnaryOp, Reg),
    Binary(BinaryOp, [Reg; 2]),
    Cast(Reg),
    MulAdd([Reg; 3]),
    /// The condition has as many lanes as the values.
    Select([Reg; 3]),
    /// One lane of a vector or a mask.
    Lane(Reg, u32),
    /// Combines a vector's lanes.
    Reduce(BinaryOp, Reg),
    /// Zero where the mask is clear.
    Call {
        function: FunctionId,
        arguments: Vec<Reg>,
        mask: Option<Reg>,
    },
}

/// Several strided vectors that cover runs of adjacent elements, moved together through shuffles.
#[derive(Clone, Debug)]
pub struct Group {
    pub first: Address,
    pub shuffle: Shuffle,
    /// By offset from `first`. A load may leave gaps.
    pub regs: Vec<Option<Reg>>,
}

#[derive(Clone, Debug)]
pub enum Shuffle {
    Transpose {
        stride: Poly,
    },
    /// The stride is this small constant.
    Interleave {
        fields: u32,
    },
}

/// Code that threads run for the stretches of a range, and a join.
#[derive(Clone, Debug)]
pub struct Fork {
    pub start: Poly,
    pub stop: Poly,
    /// The bounds of a stretch, in `body`.
    pub first: ParamId,
    pub end: ParamId,
    /// The iterations that should stay together.
    pub block: u32,
    pub layout: Layout,
    /// A pointer to what iteration zero would write, and the bytes from one iteration to the next.
    pub written: Option<(Reg, Poly)>,
    /// The scratch arrays of which each thread has a copy.
    pub private: Vec<ArrayId>,
    /// The arrays of which `body` must read no element that it does not use.
    pub contended: Vec<ArrayId>,
    pub sums: Vec<Sum>,
    pub body: Vec<Inst>,
}

/// As the runtime's type of this name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Even(usize),
    Uneven(usize),
    Cyclic,
}

/// A variable that each piece of a fork has a part of.
#[derive(Clone, Debug)]
pub struct Sum {
    pub total: Reg,
    /// Before the fork, what each part starts as. In `combine`, a finished part.
    pub part: Reg,
    pub combine: Vec<Inst>,
}

#[derive(Clone, Debug)]
pub enum Inst {
    Let(Reg, Op),
    Set(Reg, Op),
    Store(Memory, Reg),
    LoadGroup(Group),
    StoreGroup(Group),
    /// Declares a counter.
    Start(LoopId, Poly),
    Advance(LoopId, Poly),
    /// Repeats while the polynomial is at least zero.
    While(Poly, Vec<Inst>),
    If(Reg, Vec<Inst>, Vec<Inst>),
    Fork(Box<Fork>),
    /// Keeps the backend from unrolling or vectorising the enclosing loop.
    AsScheduled,
    /// The backend must have computed this vector by here.
    Settle(Reg),
    /// Gives up before anything is written, so that the original runs.
    Decline,
    /// Stands where an instruction was removed.
    Nothing,
}
