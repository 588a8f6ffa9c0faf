//! How a loop is to be compiled. Forms are marks on the tree; lowering spells them out.

use super::{ArrayId, LoopId};

/// A loop with a [`LoopForm::block`] above one runs its iterations in blocks of at most that many
/// consecutive ones. Within a block, the loops below run once, over the union of their ranges, and
/// each statement runs for the whole block before the next statement does: jammed copies and whole
/// vectors in increasing order (an outer loop's copies vary slowest), and the lanes of one vector at
/// once, all reads before any write. Where blocks begin is up to lowering, so a form is legal only
/// if it is legal for every such partition, and for every narrower vector.
#[derive(Clone, Debug, PartialEq)]
pub struct LoopForm {
    /// Copies of the body that run one after another. It never changes the order.
    pub unroll: Unroll,
    /// Copies of the body that run interleaved. On a vector loop, each copy is one vector.
    pub jam: u32,
    /// At most one loop above a statement has this.
    pub vector: Option<Vector>,
    /// On a vector loop: a reduction that all lanes share takes their terms one after another.
    pub ordered: bool,
    /// On a vector loop: its first vector is cut short, so that the others start at aligned addresses.
    pub aligned: bool,
    /// Just before the loop, what it reads of these arrays is copied to contiguous buffers.
    pub packs: Vec<ArrayId>,
    pub prefetches: Vec<Prefetch>,
    /// Threads divide its iterations. At most one loop above a statement has this.
    pub parallel: Option<Distribution>,
    /// On the outermost loops that threads run between one fork and its join: the first of them.
    pub region: Option<LoopId>,
}

impl Default for LoopForm {
    fn default() -> Self {
        let (packs, prefetches) = (Vec::new(), Vec::new());
        let (vector, parallel, region) = (None, None, None);
        LoopForm {
            unroll: Unroll::By(1),
            jam: 1,
            vector,
            ordered: false,
            aligned: false,
            packs,
            prefetches,
            parallel,
            region,
        }
    }
}

impl LoopForm {
    pub fn lanes(&self) -> u32 {
        self.vector.map_or(1, |vector| vector.lanes)
    }

    /// The most iterations that run interleaved.
    pub fn block(&self) -> u32 {
        self.jam * self.lanes()
    }

    /// Whether everything in the loop runs between a fork and its join.
    pub fn is_threaded(&self) -> bool {
        self.parallel.is_some() || self.region.is_some()
    }
}

/// Which iterations of a parallel loop go to one thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Distribution {
    /// Long stretches of equal work.
    Block,
    /// One [`LoopForm::block`] at a time, in turn.
    Cyclic,
    /// So many iterations at a time, in turn.
    BlockCyclic(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unroll {
    By(u32),
    /// The loop's trip count must have a constant bound.
    Full,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vector {
    /// A power of two.
    pub lanes: u32,
    pub tail: Tail,
}

/// What happens to the iterations that do not fill a vector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Tail {
    /// They run in a last, partly filled vector.
    #[default]
    Mask,
    /// The tails of several jammed rows share a vector, where their length is a constant.
    /// Elsewhere this is `Mask`.
    Fold,
    /// They run in half a vector, then a quarter and so on, so that no store needs a mask.
    Split,
    /// They run one by one.
    Scalar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Prefetch {
    pub array: ArrayId,
    /// How many iterations ahead.
    pub distance: u32,
}
