//! Linear algebra on vectors, and on a matrix with vectors.

/// `y += alpha x`, as far as the shorter of the two goes.
///
/// ```
/// let mut y = [1.0, 1.0];
/// xlang_kernels::linear::axpy(2.0, &[3.0, 4.0], &mut y);
/// assert_eq!(y, [7.0, 9.0]);
/// ```
#[xlang::tune]
pub fn axpy(alpha: f64, x: &[f64], y: &mut [f64]) {
    for (y, x) in y.iter_mut().zip(x) {
        *y += alpha * x;
    }
}

/// The sum of `x[i] * y[i]`, from first to last. Each addition waits for the one before, so no
/// schedule can be much faster than the plain loop: see [`dot_fast`].
///
/// ```
/// assert_eq!(xlang_kernels::linear::dot(&[1e16, 1.0, -1e16, 3.0], &[1.0; 4]), 3.0);
/// ```
#[xlang::tune]
pub fn dot(x: &[f64], y: &[f64]) -> f64 {
    let mut sum = 0.0;
    for i in 0..x.len() {
        sum += x[i] * y[i];
    }
    sum
}

/// The sum of `x[i] * y[i]` in any order, as far as the shorter of the two goes.
///
/// ```
/// assert_eq!(xlang_kernels::linear::dot_fast(&[1.0, 2.0, 3.0], &[4.0, 5.0, 6.0]), 32.0);
/// ```
#[xlang::tune(fp = fast)]
pub fn dot_fast(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(x, y)| x * y).sum::<f64>()
}

/// `y = A x`, where `A` is `m` by `n`.
///
/// ```
/// let mut y = [0.0; 2];
/// xlang_kernels::linear::matrix_vector(2, 2, &[1.0, 2.0, 3.0, 4.0], &[5.0, 6.0], &mut y);
/// assert_eq!(y, [17.0, 39.0]);
/// ```
#[xlang::tune]
pub fn matrix_vector(m: usize, n: usize, a: &[f64], x: &[f64], y: &mut [f64]) {
    for i in 0..m {
        let mut sum = 0.0;
        for j in 0..n {
            sum += a[i * n + j] * x[j];
        }
        y[i] = sum;
    }
}

/// `A += x yᵀ`, where `A` has a row for each element of `x`.
///
/// ```
/// let mut a = [1.0; 6];
/// xlang_kernels::linear::outer_product(&[1.0, 2.0], &[3.0, 4.0, 5.0], &mut a);
/// assert_eq!(a, [4.0, 5.0, 6.0, 7.0, 9.0, 11.0]);
/// ```
#[xlang::tune]
pub fn outer_product(x: &[f64], y: &[f64], a: &mut [f64]) {
    let n = y.len();
    for i in 0..x.len() {
        for j in 0..n {
            a[i * n + j] += x[i] * y[j];
        }
    }
}
