//! A `realtime` call never allocates, not even the first of a process.

use crate::model::*;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use xlang_runtime::tuner::warm_up;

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

#[test]
fn calls_neither_allocate_nor_tune_outside_warm_up() {
    if !is_child() {
        let folder = concat!(env!("CARGO_TARGET_TMPDIR"), "/realtime-cache");
        let log =
            log(child(&[("XLANG_TUNE", "eager"), ("XLANG_LOG", "1"), ("XLANG_CACHE", folder)])
                .output());
        std::fs::remove_dir_all(folder).unwrap();
        return assert_eq!(log.matches("tuned").count(), 1, "{log}");
    }
    let adder = adder_with(|kernel| kernel.realtime = true);
    let strictly = |n: usize, len: usize| {
        FORBIDDEN.set(true);
        let choices =
            (0..11_000).map(|_| adder.add(&[1.0; 30][..n], &mut [0.0; 30][..len], 0)).max();
        FORBIDDEN.set(false);
        choices.unwrap()
    };
    assert_eq!((strictly(20, 20), strictly(20, 19)), (1, 0));
    warm_up(|| {
        adder.call(20);
        std::thread::scope(|scope| scope.spawn(|| assert_eq!(strictly(30, 30), 1)).join().unwrap());
    });
    assert_eq!((strictly(20, 20), strictly(30, 30)), (2, 1));
}
