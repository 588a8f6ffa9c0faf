//! What the user asks for, for one nest.

use crate::ir::{ParamId, Ty};
use crate::schedule::{Schedule, Space};
use crate::target::Isa;

/// How far floating-point results may stray from the plain loop's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fp {
    #[default]
    Exact,
    /// `a * b + c` may round once.
    Fused,
    /// Sums may also be reordered.
    Fast,
}

impl Fp {
    /// Whether a reduction of values of `ty` may run in any order.
    pub fn may_reorder(self, ty: Ty) -> bool {
        self == Fp::Fast || !ty.is_float()
    }
}

/// Values for some parameters, sorted by id. Empty for the general case.
pub type Shape = Vec<(ParamId, i64)>;

#[derive(Clone, Debug)]
pub struct Request {
    pub fp: Fp,
    /// The most general variants to plan. Each specialised shape adds up to half as many.
    /// With none, only `locked` is compiled.
    pub budget: usize,
    pub shapes: Vec<Shape>,
    pub heap: Heap,
    /// Whether variants may use the caller's pool.
    pub threads: bool,
    /// The user's directives.
    pub space: Space,
    pub locked: Vec<Locked>,
}

/// A winner from the lock file, to be compiled if it is legal.
#[derive(Clone, Debug, PartialEq)]
pub struct Locked {
    pub schedule: Schedule,
    pub isa: Isa,
    pub shape: Shape,
}

/// Whether variants may allocate buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heap {
    Allowed,
    /// Under `realtime`, and without `std`.
    Forbidden,
}

impl Default for Request {
    fn default() -> Self {
        Request {
            fp: Fp::Exact,
            budget: 16,
            shapes: Vec::new(),
            heap: Heap::Allowed,
            threads: false,
            space: Space::default(),
            locked: Vec::new(),
        }
    }
}
