//! Tuned code as firmware has it, with neither `std` nor an allocator.
#![cfg_attr(not(feature = "std"), no_std)]
#![deny(warnings)]
#![allow(clippy::needless_range_loop)]

use core::hint::black_box;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Were `std` linked, this handler would be a duplicate.
#[cfg(not(feature = "std"))]
#[panic_handler]
fn trap(_: &core::panic::PanicInfo) -> ! {
    #[cfg(target_arch = "wasm32")]
    core::arch::wasm32::unreachable();
    #[cfg(not(target_arch = "wasm32"))]
    loop {}
}

static LAST_SEEN: AtomicU32 = AtomicU32::new(0);

/// Without `std` nothing logs a decision, so the order of these calls tells which code ran.
fn observed(value: u32) -> u32 {
    LAST_SEEN.store(value, Relaxed);
    value
}

#[xlang::schedule(pure(observed), reverse(i))]
fn copy_backwards(x: &[u32], y: &mut [u32]) {
    for i in 0..x.len() {
        y[i] = observed(x[i]);
    }
}

#[xlang::specialize(n = 3)]
fn square(n: usize, a: &[f32], c: &mut [f32]) {
    for i in 0..n {
        for j in 0..n {
            for p in 0..n {
                c[i * n + j] += a[i * n + p] * a[p * n + j];
            }
        }
    }
}

pub const WRONG: i32 = 1;
pub const RAN_AS_WRITTEN: i32 = 2;

/// Zero if the results are right and a variant ran.
#[unsafe(no_mangle)]
pub extern "C" fn check() -> i32 {
    let (a, mut copy) = ([1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0], [0; 3]);
    let (mut small, mut specialised) = ([0.0; 4], [0.0; 9]);
    square(black_box(2), &a, &mut small);
    square(black_box(3), &a, &mut specialised);
    copy_backwards(black_box(&[1, 2, 3]), &mut copy);
    let is_right = small == [7.0, 10.0, 15.0, 22.0]
        && specialised == [30.0, 36.0, 42.0, 66.0, 81.0, 96.0, 102.0, 126.0, 150.0]
        && copy == [1, 2, 3];
    match LAST_SEEN.load(Relaxed) {
        _ if !is_right => WRONG,
        1 => 0,
        _ => RAN_AS_WRITTEN,
    }
}
