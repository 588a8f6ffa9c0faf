//! Relatives of the matrix product, with other layouts, types and bodies.

/// `C += A B` in column-major order. `A` is `m` by `k` and `B` is `k` by `n`.
///
/// ```
/// let (a, b, mut c) = ([1.0, 3.0, 2.0, 4.0], [5.0, 7.0, 6.0, 8.0], [0.0; 4]);
/// xlang_kernels::products::column_major(2, 2, 2, &a, &b, &mut c);
/// assert_eq!(c, [19.0, 43.0, 22.0, 50.0]);
/// ```
#[xlang::specialize(m = 12, k = 12, n = 12)]
pub fn column_major(m: usize, k: usize, n: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
    for j in 0..n {
        for i in 0..m {
            for p in 0..k {
                c[i + j * m] += a[i + p * m] * b[p + j * k];
            }
        }
    }
}

/// `C = A B` in single precision. `A` is `m` by `k` and `B` is `k` by `n`.
///
/// ```
/// let mut c = [9.0; 2];
/// xlang_kernels::products::single(1, 2, 2, &[1.0, 2.0], &[3.0, 4.0, 5.0, 6.0], &mut c);
/// assert_eq!(c, [13.0, 16.0]);
/// ```
#[xlang::specialize(m = 12, k = 12, n = 12)]
pub fn single(m: usize, k: usize, n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    for i in 0..m {
        for j in 0..n {
            c[i * n + j] = (0..k).map(|p| a[i * k + p] * b[p * n + j]).sum::<f32>();
        }
    }
}

/// `C = alpha A B + beta C`, for `n` by `n` matrices.
///
/// ```
/// let (a, b, mut c) = ([1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0], [1.0; 4]);
/// xlang_kernels::products::scaled(2, 2.0, &a, &b, -1.0, &mut c);
/// assert_eq!(c, [37.0, 43.0, 85.0, 99.0]);
/// ```
#[xlang::specialize(n = 9)]
pub fn scaled(n: usize, alpha: f64, a: &[f64], b: &[f64], beta: f64, c: &mut [f64]) {
    for i in 0..n {
        for j in 0..n {
            let mut sum = 0.0;
            for p in 0..n {
                sum += a[i * n + p] * b[p * n + j];
            }
            c[i * n + j] = alpha * sum + beta * c[i * n + j];
        }
    }
}

/// The squared distance from each of the `m` points of `x` to each of the `n` points of `y`. A point
/// is a row of `k` coordinates.
///
/// ```
/// let mut out = [0.0; 2];
/// xlang_kernels::products::distances(1, 2, 2, &[1.0, 1.0], &[4.0, 5.0, 1.0, 3.0], &mut out);
/// assert_eq!(out, [25.0, 4.0]);
/// ```
#[xlang::specialize(m = 16, k = 8, n = 16)]
pub fn distances(m: usize, k: usize, n: usize, x: &[f64], y: &[f64], out: &mut [f64]) {
    for i in 0..m {
        for j in 0..n {
            let mut sum = 0.0;
            for p in 0..k {
                let difference = x[i * k + p] - y[j * k + p];
                sum += difference * difference;
            }
            out[i * n + j] = sum;
        }
    }
}

/// Lowers each `C[i][j]` to the least `A[i][p] + B[p][j]`: one step of shortest paths among `n` nodes.
///
/// ```
/// let (a, b, mut c) = ([0.0, 4.0, 1.0, 0.0], [3.0, 9.0, 1.0, 2.0], [5.0; 4]);
/// xlang_kernels::products::min_plus(2, &a, &b, &mut c);
/// assert_eq!(c, [3.0, 5.0, 1.0, 2.0]);
/// ```
#[xlang::specialize(n = 14)]
pub fn min_plus(n: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
    for i in 0..n {
        for j in 0..n {
            for p in 0..n {
                c[i * n + j] = c[i * n + j].min(a[i * n + p] + b[p * n + j]);
            }
        }
    }
}

/// Adds `A Aᵀ` to the lower triangle of `C`. `A` is `n` by `k`.
///
/// ```
/// let mut c = [0.0; 4];
/// xlang_kernels::products::syrk(2, 2, &[1.0, 2.0, 3.0, 4.0], &mut c);
/// assert_eq!(c, [5.0, 0.0, 11.0, 25.0]);
/// ```
#[xlang::tune]
pub fn syrk(n: usize, k: usize, a: &[f64], c: &mut [f64]) {
    for i in 0..n {
        for j in 0..=i {
            for p in 0..k {
                c[i * n + j] += a[i * k + p] * a[j * k + p];
            }
        }
    }
}

/// The Gaussian similarity `exp(-gamma |x - y|²)` of each of the `m` points of `x` to each of the `n`
/// points of `y`, to within a few units in the last place. A point is a row of `k` coordinates.
///
/// ```
/// let mut out = [0.0; 2];
/// xlang_kernels::products::gaussian_fast(1, 1, 2, 0.25, &[1.0], &[1.0, 3.0], &mut out);
/// assert!(out[0] == 1.0 && (out[1] * std::f64::consts::E - 1.0).abs() < 1e-15);
/// ```
#[xlang::tune(fp = fast)]
pub fn gaussian_fast(
    m: usize,
    k: usize,
    n: usize,
    gamma: f64,
    x: &[f64],
    y: &[f64],
    out: &mut [f64],
) {
    for i in 0..m {
        for j in 0..n {
            let square: f64 = (0..k).map(|p| (x[i * k + p] - y[j * k + p]).powi(2)).sum();
            out[i * n + j] = (-gamma * square).exp();
        }
    }
}
