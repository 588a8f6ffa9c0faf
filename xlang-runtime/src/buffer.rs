//! Scratch memory for packed operands and expanded temporaries.
//!
//! Every byte is initialised, so a variant may read a lane that it has not written.

/// A cache line, so that packed vectors are aligned.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u8; 64]);

/// Memory of a constant size, on the stack.
pub struct Stack<const LINES: usize>([Line; LINES]);

impl<const LINES: usize> Stack<LINES> {
    #[inline(always)]
    pub fn zeroed() -> Self {
        Stack([Line([0; 64]); LINES])
    }

    #[inline(always)]
    pub fn start<T>(&mut self) -> *mut T {
        self.0.as_mut_ptr().cast()
    }
}

#[cfg(feature = "std")]
pub use heap::Heap;

#[cfg(feature = "std")]
mod heap {
    use super::Line;
    use std::cell::RefCell;

    /// A thread keeps at most this many buffers between calls, each of at most `KEPT_LINES`.
    const KEPT: usize = 4;
    const KEPT_LINES: usize = (2 << 20) / size_of::<Line>();

    thread_local! {
        static SPARE: RefCell<Vec<Vec<Line>>> = const { RefCell::new(Vec::new()) };
    }

    /// Memory that goes back to its thread when it is dropped, so that the next call allocates none.
    pub struct Heap(Vec<Line>);

    impl Heap {
        /// Room for `len` values of `size` bytes, or `None` if there is not that much memory.
        pub fn new(len: i64, size: usize) -> Option<Heap> {
            let needed =
                usize::try_from(len.max(0)).ok()?.checked_mul(size)?.div_ceil(size_of::<Line>());
            let mut lines =
                SPARE.try_with(|spare| spare.borrow_mut().pop()).ok().flatten().unwrap_or_default();
            if lines.len() < needed {
                lines = Vec::new();
                lines.try_reserve_exact(needed).ok()?;
                lines.resize(needed, Line([0; 64]));
            }
            Some(Heap(lines))
        }

        #[inline(always)]
        pub fn start<T>(&mut self) -> *mut T {
            self.0.as_mut_ptr().cast()
        }
    }

    impl Drop for Heap {
        fn drop(&mut self) {
            // While its thread ends there is nowhere to keep it, and it is freed.
            let _ = SPARE.try_with(|spare| {
                let mut spare = spare.borrow_mut();
                if spare.len() < KEPT && self.0.len() <= KEPT_LINES {
                    spare.push(std::mem::take(&mut self.0));
                }
            });
        }
    }

    #[cfg(test)]
    mod tests {
        use super::Heap;

        #[test]
        fn a_buffer_is_aligned_and_used_again() {
            let first = Heap::new(1000, 8).unwrap().start::<f64>();
            assert_eq!(first.addr() % 64, 0);
            assert_eq!(Heap::new(500, 8).unwrap().start::<f64>(), first);
        }

        #[test]
        fn an_impossible_size_is_refused() {
            assert!(Heap::new(i64::MAX, 8).is_none());
            assert!(Heap::new(1 << 58, 8).is_none());
        }
    }
}
