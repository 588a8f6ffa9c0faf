//! Arrays that touch a page which may not be read or written.

use region::{Allocation, Protection, page};
use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

/// Room for the longest array of the widest elements.
const BYTES: usize = super::LONGEST * 8;

#[derive(Clone, Copy)]
pub enum Side {
    Before,
    After,
}

thread_local! {
    /// Mapping memory costs more than most nests, so it is used again.
    static SPARE: RefCell<Vec<Allocation>> = const { RefCell::new(Vec::new()) };
}

pub struct Fenced<T> {
    memory: Option<Allocation>,
    start: *mut T,
    len: usize,
}

impl<T: bytemuck::Pod> Fenced<T> {
    pub fn new(elements: &[T], fence: Side) -> Fenced<T> {
        let room = BYTES.next_multiple_of(page::size());
        assert!(size_of_val(elements) <= room);
        let mut memory = SPARE.with_borrow_mut(Vec::pop).unwrap_or_else(|| {
            let memory = region::alloc(room + 2 * page::size(), Protection::NONE).expect("memory");
            // SAFETY: the range lies within the allocation, which nothing else refers to.
            unsafe {
                region::protect(
                    memory.as_ptr::<u8>().add(page::size()),
                    room,
                    Protection::READ_WRITE,
                )
            }
            .expect("access to it");
            memory
        });
        let offset = match fence {
            Side::Before => page::size(),
            Side::After => page::size() + room - size_of_val(elements),
        };
        let start = memory.as_mut_ptr::<u8>().wrapping_add(offset).cast();
        let mut fenced = Fenced { memory: Some(memory), start, len: elements.len() };
        fenced.copy_from_slice(elements);
        fenced
    }
}

impl<T: bytemuck::Pod> Deref for Fenced<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the elements are aligned and accessible, and any bytes are a `Pod`.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }
}

impl<T: bytemuck::Pod> DerefMut for Fenced<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and `self` owns the memory.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.len) }
    }
}

impl<T> Drop for Fenced<T> {
    fn drop(&mut self) {
        SPARE.with_borrow_mut(|spare| spare.extend(self.memory.take()));
    }
}
