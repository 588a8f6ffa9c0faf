//! Runs a loop of a variant on the caller's rayon pool.
//!
//! `split` cuts the loop's range into pieces and deals them into shares, one for each thread. The
//! calling thread then works through them with a `crew` of jobs on the pool.

mod crew;
mod split;

pub use split::{Layout, Loop, SUM_PIECES};

use crate::buffer::Heap;
use crew::Crew;
use split::Split;

/// The threads in the pool that the caller is on, or else in the global pool, which this starts.
#[cold]
pub fn pool_size() -> usize {
    rayon_core::current_num_threads()
}

/// What a variant does with the iterations `first..end`: `work(first, end, seat, piece)`.
///
/// Calls that overlap in time differ in `seat`, which is below the number of threads, and in `piece`.
pub type Work<'a> = dyn Fn(i64, i64, usize, usize) + 'a;

/// Calls `work` on ranges that cover the loop once, and returns when all calls have. If one of them
/// panics, so does this.
///
/// # Safety
/// `work` may be called from several threads at once, for ranges that do not overlap.
pub unsafe fn run(target: &Loop, threads: usize, work: &Work) {
    let split = Split::new(target, threads);
    let task = |share, round, seat| {
        split.visit(share, round, |first, end, piece| work(first, end, seat, piece))
    };
    if split.shares > 1 {
        // SAFETY: no two pieces overlap, and `split` is only read.
        unsafe { Crew::run(threads, split.shares, split.rounds, &task) }
    } else {
        (0..split.rounds).for_each(|round| task(0, round, 0));
    }
}

/// A scratch array for each thread, in cache lines of its own.
pub struct Buffers {
    memory: Heap,
    bytes_each: usize,
}

impl Buffers {
    /// Room for `len` values of `size` bytes each, or `None` if there is not that much memory.
    pub fn new(len: i64, size: usize, threads: usize) -> Option<Buffers> {
        let bytes = usize::try_from(len.max(0)).ok()?.checked_mul(size)?;
        let bytes_each = bytes.checked_next_multiple_of(split::CACHE_LINE)?;
        Some(Buffers { memory: Heap::new(threads.try_into().ok()?, bytes_each)?, bytes_each })
    }

    /// Gives the array of each seat.
    pub fn by_seat<T>(&mut self) -> impl Fn(usize) -> *mut T + Copy + use<T> {
        let (start, bytes_each) = (self.memory.start::<T>(), self.bytes_each);
        move |seat| start.wrapping_byte_add(seat * bytes_each)
    }
}
