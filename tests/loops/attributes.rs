//! The attributes, alone and stacked.

use xlang::{specialize, unroll};

differential! { stacked_and_imported: Tuned;
    [unroll(U in 1..=2), specialize(m = 5, k = 5, n = 5), xlang::tune(variants = 4)]
    pub fn mxm(m: usize, k: usize, n: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
        for i in 0..m {
            for j in 0..n {
                for p in 0..k {
                    c[i * n + j] += a[i * k + p] * b[p * n + j];
                }
            }
        }
    }
    |n| { let mut c = data(n * n, 3); mxm(n, n, n, &data(n * n, 1), &data(n * n, 2), &mut c); c }
}
