//! Matrix multiplication: `C += A B`, where `A` is `m` by `k` and `B` is `k` by `n`.
//!
//! The specialised shapes are those of a spectral element with ten points along each edge.

/// `C += A B`, rounding each product and each sum.
///
/// ```
/// let mut c = [1.0, 0.0, 0.0, 1.0];
/// xlang_kernels::multiply::exact(2, 2, 2, &[1.0, 2.0, 3.0, 4.0], &[5.0, 6.0, 7.0, 8.0], &mut c);
/// assert_eq!(c, [20.0, 22.0, 43.0, 51.0]);
/// ```
#[xlang::tune]
#[xlang::specialize(m = 10, k = 10, n = 10)]
#[xlang::specialize(m = 10, k = 10, n = 100)]
#[xlang::specialize(m = 100, k = 10, n = 10)]
pub fn exact(m: usize, k: usize, n: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
    for i in 0..m {
        for j in 0..n {
            for p in 0..k {
                c[i * n + j] += a[i * k + p] * b[p * n + j];
            }
        }
    }
}

/// `C += A B`, rounding once for each multiply and add on a CPU that can.
///
/// ```
/// let mut c = [1.0];
/// xlang_kernels::multiply::fused(1, 3, 1, &[1.0, 2.0, 3.0], &[4.0, 5.0, 6.0], &mut c);
/// assert_eq!(c, [33.0]);
/// ```
#[xlang::tune(fp = fused)]
#[xlang::specialize(m = 10, k = 10, n = 10)]
#[xlang::specialize(m = 10, k = 10, n = 100)]
#[xlang::specialize(m = 100, k = 10, n = 10)]
pub fn fused(m: usize, k: usize, n: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
    for i in 0..m {
        for p in 0..k {
            for j in 0..n {
                c[i * n + j] += a[i * k + p] * b[p * n + j];
            }
        }
    }
}
