//! An `n` by `n` matrix `D` applied along one axis of an `n` by `n` by `n` array `u`.
//!
//! With a differentiation matrix, these are the three derivatives on a spectral element.

/// `v[i][j][k]` becomes the sum over `p` of `D[i][p] u[p][j][k]`.
///
/// ```
/// let (u, mut v) = ([0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0], [0.0; 8]);
/// xlang_kernels::tensor::along_first(2, &[1.0, 1.0, -1.0, 1.0], &u, &mut v);
/// assert_eq!(v, [4.0, 6.0, 8.0, 10.0, 4.0, 4.0, 4.0, 4.0]);
/// ```
#[xlang::specialize(n = 10)]
pub fn along_first(n: usize, d: &[f64], u: &[f64], v: &mut [f64]) {
    for i in 0..n {
        for j in 0..n {
            for k in 0..n {
                v[(i * n + j) * n + k] =
                    (0..n).map(|p| d[i * n + p] * u[(p * n + j) * n + k]).sum::<f64>();
            }
        }
    }
}

/// `v[i][j][k]` becomes the sum over `p` of `D[j][p] u[i][p][k]`.
///
/// ```
/// let (u, mut v) = ([0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0], [0.0; 8]);
/// xlang_kernels::tensor::along_second(2, &[1.0, 1.0, -1.0, 1.0], &u, &mut v);
/// assert_eq!(v, [2.0, 4.0, 2.0, 2.0, 10.0, 12.0, 2.0, 2.0]);
/// ```
#[xlang::specialize(n = 10)]
pub fn along_second(n: usize, d: &[f64], u: &[f64], v: &mut [f64]) {
    for i in 0..n {
        for j in 0..n {
            for k in 0..n {
                v[(i * n + j) * n + k] =
                    (0..n).map(|p| d[j * n + p] * u[(i * n + p) * n + k]).sum::<f64>();
            }
        }
    }
}

/// `v[i][j][k]` becomes the sum over `p` of `D[k][p] u[i][j][p]`.
///
/// ```
/// let (u, mut v) = ([0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0], [0.0; 8]);
/// xlang_kernels::tensor::along_third(2, &[1.0, 1.0, -1.0, 1.0], &u, &mut v);
/// assert_eq!(v, [1.0, 1.0, 5.0, 1.0, 9.0, 1.0, 13.0, 1.0]);
/// ```
#[xlang::specialize(n = 10)]
pub fn along_third(n: usize, d: &[f64], u: &[f64], v: &mut [f64]) {
    for i in 0..n {
        for j in 0..n {
            for k in 0..n {
                v[(i * n + j) * n + k] =
                    (0..n).map(|p| d[k * n + p] * u[(i * n + j) * n + p]).sum::<f64>();
            }
        }
    }
}
