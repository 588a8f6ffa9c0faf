//! An allocator that panics where it is forbidden.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static FORBIDDEN: Cell<bool> = const { Cell::new(false) };
}

struct Strict;

// SAFETY: it hands everything to the system's allocator, and never unwinds.
unsafe impl GlobalAlloc for Strict {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        extern "C" fn panic_without_unwinding() {
            panic!("a realtime call allocated");
        }
        if FORBIDDEN.replace(false) {
            panic_without_unwinding();
        }
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Strict = Strict;

pub fn without_allocating<R>(work: impl FnOnce() -> R) -> R {
    FORBIDDEN.set(true);
    let result = work();
    FORBIDDEN.set(false);
    result
}
