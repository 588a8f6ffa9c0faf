//! Other crates' matrix multiplies, on the data of this library's.
//!
//! They prefer column-major order, so they compute `Cᵀ += Bᵀ Aᵀ`, which needs no copy.

use crate::Job;
use crate::job::product;
use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

/// A job for each crate that does `C += A B` at this shape. Planning is not timed.
pub fn multiplies(shape: [usize; 3]) -> [(&'static str, Box<dyn Job>); 2] {
    [("nano-gemm", with_nano_gemm(shape)), ("faer", with_faer(shape))]
}

fn with_nano_gemm([m, k, n]: [usize; 3]) -> Box<dyn Job> {
    let plan = nano_gemm::Plan::new_colmajor_lhs_and_dst_f64(n, m, k);
    let multiply = move |m, k, n, a: &[f64], b: &[f64], c: &mut [f64]| {
        let (a, b, c) = (a.as_ptr(), b.as_ptr(), c.as_mut_ptr());
        let (a_row, row) = (k as isize, n as isize);
        // SAFETY: `product` passes the planned shape, and whole row-major matrices of it.
        unsafe {
            plan.execute_unchecked(
                n, m, k, c, 1, row, b, 1, row, a, 1, a_row, 1.0, 1.0, false, false,
            );
        }
    };
    product(multiply, [m, k, n])
}

fn with_faer(shape: [usize; 3]) -> Box<dyn Job> {
    product(|m, k, n, a, b, c| faer_multiply([m, k, n], a, b, c, Par::Seq), shape)
}

/// `C += A B`. The slices may be longer than the matrices.
pub fn faer_multiply([m, k, n]: [usize; 3], a: &[f64], b: &[f64], c: &mut [f64], threads: Par) {
    let a = MatRef::from_row_major_slice(&a[..m * k], m, k).transpose();
    let b = MatRef::from_row_major_slice(&b[..k * n], k, n).transpose();
    let c = MatMut::from_row_major_slice_mut(&mut c[..m * n], m, n).transpose_mut();
    matmul(c, Accum::Add, b, a, 1.0, threads);
}
