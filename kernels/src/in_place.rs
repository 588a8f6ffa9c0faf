//! Matrix algorithms that overwrite their input, so that later iterations read what earlier ones wrote.

/// `B = U B`, where `B` is `m` by `n`. `U` is `m` by `m` and upper triangular with ones on its
/// diagonal; only the elements above that are read.
///
/// ```
/// let mut b = [1.0, 2.0, 3.0, 4.0];
/// xlang_kernels::in_place::trmm(2, 2, &[1.0, 10.0, 0.0, 1.0], &mut b);
/// assert_eq!(b, [31.0, 42.0, 3.0, 4.0]);
/// ```
#[xlang::tune]
pub fn trmm(m: usize, n: usize, u: &[f64], b: &mut [f64]) {
    for i in 0..m {
        for j in 0..n {
            for p in i + 1..m {
                b[i * n + j] += u[i * m + p] * b[p * n + j];
            }
        }
    }
}

/// Factors the `n` by `n` matrix `A` into `L U` without pivoting. `U` takes the diagonal and what is
/// above it. `L`, whose diagonal of ones is not stored, takes the rest.
///
/// ```
/// let mut a = [2.0, 1.0, 1.0, 4.0, 3.0, 3.0, 8.0, 7.0, 9.0];
/// xlang_kernels::in_place::lu(3, &mut a);
/// assert_eq!(a, [2.0, 1.0, 1.0, 2.0, 1.0, 1.0, 4.0, 3.0, 2.0]);
/// ```
#[xlang::tune]
pub fn lu(n: usize, a: &mut [f64]) {
    for p in 0..n {
        for i in p + 1..n {
            a[i * n + p] /= a[p * n + p];
            for j in p + 1..n {
                a[i * n + j] -= a[i * n + p] * a[p * n + j];
            }
        }
    }
}

/// Turns the lengths of the edges among `n` nodes into those of the shortest paths. Infinity stands
/// for no edge.
///
/// ```
/// let none = f32::INFINITY;
/// let mut length = [0.0, 1.0, 9.0, none, 0.0, 2.0, 4.0, none, 0.0];
/// xlang_kernels::in_place::floyd_warshall(3, &mut length);
/// assert_eq!(length, [0.0, 1.0, 3.0, 6.0, 0.0, 2.0, 4.0, 5.0, 0.0]);
/// ```
#[xlang::tune]
pub fn floyd_warshall(n: usize, length: &mut [f32]) {
    for via in 0..n {
        for i in 0..n {
            for j in 0..n {
                let detour = length[i * n + via] + length[via * n + j];
                length[i * n + j] = length[i * n + j].min(detour);
            }
        }
    }
}
