//! What generated code tells the runtime about a nest, and about one call of it.

use super::{Entry, Key, table};
use crate::Rows;
use crate::cpu::Isa;
use core::fmt;

/// One nest, for one guess of its types.
pub struct Kernel {
    pub name: Name,
    /// The names of the parameters that make up a shape. They come first among a call's parameters.
    pub sizes: &'static [&'static str],
    pub arrays: &'static [Array],
    /// The first is the loop as written. A *choice* is an index here, or [`Kernel::unchecked`], and
    /// is below 4096.
    pub variants: &'static [Variant],
    /// For each specialised shape that leaves nothing open, in the order of their cases.
    pub slots: &'static [Entry],
    /// For all other calls.
    pub table: &'static [Entry],
    /// Why the guard fails for these parameters, if it does.
    pub objection: fn(&[i64]) -> Option<&'static str>,
    /// The model's cycles for a choice, given the parameters.
    pub cost: fn(usize, &[i64]) -> f32,
    pub fp: Fp,
    pub realtime: bool,
    /// Whether data steers the nest's control flow, indices or calls.
    pub data_dependent: bool,
    /// The entries of `xlang.lock`.
    pub locked: &'static [Locked],
    pub origin: Origin,
    pub link: &'static super::Link,
}

/// Displays as `app::linalg::mxm#0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    pub module: &'static str,
    pub function: &'static str,
    pub nest: u32,
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}::{}#{}", self.module, self.function, self.nest)
    }
}

/// The path of the module that is `levels` above the one at `path`.
pub const fn ancestor(path: &'static str, mut levels: u32) -> &'static str {
    let mut end = path.len();
    while levels > 0 && end >= 2 {
        end -= 1;
        if path.as_bytes()[end] == b':' {
            end -= 1;
            levels -= 1;
        }
    }
    path.split_at(end).0
}

/// What the cache and the lock know a kernel by.
pub struct Origin {
    /// A hash of the nest's source and directives.
    pub source: u64,
    /// A hash of everything that was compiled for it.
    pub code: u64,
    /// The element types.
    pub types: &'static str,
    /// The source file, from the package's folder.
    pub file: &'static str,
    /// That folder. Only a build that can record winners holds it.
    pub package: &'static str,
    /// Hashes that the lock has for earlier versions of this nest.
    pub supersedes: &'static [u64],
}

/// How far floating-point results may stray from the plain loop's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fp {
    Exact,
    Fused,
    Fast,
}

/// One compiled form of a nest.
pub struct Variant {
    pub schedule: &'static str,
    pub isa: Isa,
    /// The specialised shape that it needs, as in [`Key::new`].
    pub case: u16,
    /// The conditions that it needs, as in [`Key::new`].
    pub conditions: u8,
    /// Bit `i` is set if size `i` is a constant in its code.
    pub fixed: u64,
}

impl Variant {
    /// Stands for the loop as written.
    pub const ORIGINAL: Variant = variant("original", Isa::Scalar, 0, 0, 0);
}

/// Builds a [`Variant`] in few tokens.
pub const fn variant(
    schedule: &'static str,
    isa: Isa,
    case: u16,
    conditions: u8,
    fixed: u64,
) -> Variant {
    Variant { schedule, isa, case, conditions, fixed }
}

/// A winner from `xlang.lock`.
pub struct Locked {
    pub cpu: &'static str,
    pub shape: &'static [i64],
    pub choice: usize,
}

/// An array of the caller's.
pub struct Array {
    pub name: &'static str,
    pub element: Element,
    pub usage: Usage,
    /// The parameter that is its length, if only the guard reads that. Then no variant touches
    /// more elements than the least value that the guard accepts.
    pub length: Option<usize>,
}

/// What a nest does with an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Read,
    /// It is never read, and may be uninitialised.
    Write,
    Update,
}

/// The type of an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
}

/// Where an array is, in one call.
#[derive(Clone, Copy)]
pub struct Operand {
    /// Its first element or, if it has `rows`, a table of pointers to them.
    pub start: *mut u8,
    /// In elements, of each row.
    pub len: i64,
    pub rows: Option<i64>,
}

impl Operand {
    pub fn flat<T>(start: *mut T, len: i64) -> Operand {
        Operand { start: start.cast(), len, rows: None }
    }

    pub fn of_rows<T>(table: Rows<T>, len: i64, rows: i64) -> Operand {
        Operand { start: table.as_ptr().cast_mut().cast(), len, rows: Some(rows) }
    }

    pub fn as_flat<T>(self) -> *mut T {
        self.start.cast()
    }

    pub fn as_rows<T>(self) -> Rows<T> {
        Rows::new(self.start.cast())
    }
}

/// Runs a choice a number of times on the given arrays. False if it declined, and wrote nothing.
pub type Invoke<'a> = dyn Fn(usize, &[Operand], u32) -> bool + 'a;

/// One call that missed the fast path.
pub struct Call<'a> {
    pub kernel: &'static Kernel,
    pub key: Key,
    pub parameters: &'a [i64],
    pub operands: &'a [Operand],
    /// Sound for a candidate, once the guard holds, on `operands` or on copies of them.
    pub invoke: &'a Invoke<'a>,
}

/// The choice that stands for the loop as written.
pub const ORIGINAL: usize = 0;

impl Kernel {
    /// The choice that runs the kernel's own copy of the loop as written, which has no bounds checks.
    /// It is that copy that the tuner times, since the caller's loop is out of its reach.
    pub fn unchecked(&self) -> usize {
        self.variants.len()
    }

    /// The description of a choice.
    pub fn variant(&self, choice: usize) -> &'static Variant {
        const UNCHECKED: Variant = variant("identity", Isa::Scalar, 0, 0, 0);
        self.variants.get(choice).unwrap_or(&UNCHECKED)
    }

    /// The index in `variants` of the code that a choice runs.
    pub(crate) fn code_of(&self, choice: usize) -> usize {
        if choice == self.unchecked() { ORIGINAL } else { choice }
    }

    /// The entry that holds `key`, with its choice, or else the entry to put it in.
    pub(crate) fn find(&self, key: Key) -> (&'static Entry, Option<usize>) {
        let slot = usize::from(key.case()).checked_sub(1).and_then(|slot| self.slots.get(slot));
        let window = slot.map_or_else(|| table::window(self.table, key), core::slice::from_ref);
        table::find(window, key)
    }
}

impl Call<'_> {
    pub(crate) fn shape(&self) -> &[i64] {
        &self.parameters[..self.kernel.sizes.len()]
    }

    /// The model's cycles for this call: a positive number.
    pub(crate) fn cycles(&self, choice: usize) -> f32 {
        let cycles = (self.kernel.cost)(self.kernel.code_of(choice), self.parameters);
        if cycles.is_nan() { f32::MAX } else { cycles.clamp(1.0, f32::MAX) }
    }

    /// Does the caller's work, or returns false to leave it to the caller's own loop.
    pub(crate) fn run(&self, choice: usize) -> bool {
        choice != ORIGINAL && (self.invoke)(self.kernel.code_of(choice), self.operands, 1)
    }
}
