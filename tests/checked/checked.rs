//! Tuned loops where overflow panics, debug assertions run, and memory ends after the last element.
#![deny(warnings)]

#[macro_use]
#[path = "../harness/mod.rs"]
mod harness;

use xlang_fuzz_harness::{Fenced, Side};

differential! { a_sum_that_may_overflow: AsWritten;
    [] fn f(x: &[i32]) -> i32 {
        let mut s = 0;
        for i in 0..x.len() { s += x[i]; }
        s
    }
    |n| [[i32::MAX, -1, 1], [i32::MAX, 1, -1]].map(|x| outcome(|| f(&x[..n.min(3)])))
}

differential! { arithmetic_that_fits_or_wraps: Tuned;
    [] fn f(x: &[u8], y: &[u8], out: &mut [u16]) {
        for i in 0..x.len() { out[i] = (x[i] as u16 * 3 + y[i] as u16).wrapping_mul(999); }
    }
    |n| { let mut out = data(n, 3); f(&data(n, 1), &data(n, 2), &mut out); out }
}

differential! { an_index_that_overflows_on_its_way: Mixed;
    [] fn f(back: usize, x: &[f32], y: &mut [f32]) {
        for i in 1..y.len() { y[i] = x[i - back + 2]; }
    }
    |n| [1, 2].map(|back| { let mut y = data(n, 2); (outcome(|| f(back, &data(n + 2, 1), &mut y)), y) })
}

differential! { debug_assertions: Mixed;
    [] fn f(x: &[f32], y: &mut [f32]) {
        for i in 0..y.len() { debug_assert!(x[i] < 99.0); y[i] += x[i]; }
    }
    |n| [0.0, 100.0].map(|last| { let (mut x, mut y) = (data(n + 1, 1), data(n + 1, 2)); x[n] = last; (outcome(|| f(&x, &mut y)), y) })
}

differential! { unchecked_access: Tuned;
    [] unsafe fn f(n: usize, a: &[f64], y: &mut [f64]) {
        for i in 0..n { for j in 0..n { *y.get_unchecked_mut(i) += a.get_unchecked(i * n..).get_unchecked(j); } }
    }
    |n| { let mut y = data(n, 2); unsafe { f(n, &data(n * n, 1), &mut y) }; y }
}

differential! { slices_beside_an_unmapped_page: Tuned;
    [xlang::tune(variants = 8)] fn f(a: &[f32], x: &[u8], y: &mut [f32]) {
        for i in 0..y.len() {
            if i + 1 < y.len() { y[i] += x[i + 1] as f32; }
            for j in 0..x.len() { y[i] += a[i * x.len() + j]; }
        }
    }
    |n| [Side::Before, Side::After].map(|side| {
        let n = n.min(19);
        let mut y = Fenced::new(&data(n, 3), side);
        f(&Fenced::new(&data(n * n, 1), side), &Fenced::new(&data(n, 2), side), &mut y);
        y.to_vec()
    })
}

differential! { sizes_that_are_quotients: Tuned;
    [xlang::tune(variants = 1)] fn f(w: usize, h: usize, x: &[f32], y: &mut [f32]) {
        for i in 0..w * h / 3 { y[i] = x[2 * i]; }
    }
    |n| { let mut y = data(n, 2); f(n, 3, &data(2 * n, 1), &mut y); y }
}
