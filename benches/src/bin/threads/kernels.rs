//! The loops that are timed on pools.
#![allow(clippy::needless_range_loop)]

/// The same function under several attributes.
macro_rules! multiplies {
    ($(#[$($attribute:tt)*] $name:ident;)*) => {$(
        #[$($attribute)*]
        #[inline(never)]
        pub fn $name(m: usize, k: usize, n: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
            for i in 0..m {
                for j in 0..n {
                    for p in 0..k {
                        c[i * n + j] += a[i * k + p] * b[p * n + j];
                    }
                }
            }
        }
    )*};
}

multiplies! {
    #[xlang::tune(threads)] multiply;
    #[xlang::tune(threads, fp = fused)] multiply_fused;
    #[xlang::tune] multiply_without_threads;
}

#[xlang::tune(threads)]
pub fn syrk(n: usize, k: usize, a: &[f64], c: &mut [f64]) {
    for i in 0..n {
        for j in 0..=i {
            for p in 0..k {
                c[i * n + j] += a[i * k + p] * a[j * k + p];
            }
        }
    }
}

/// Each body has three coordinates and a mass, and gets three components of an acceleration.
#[xlang::tune(threads)]
pub fn n_body(n: usize, bodies: &[f64], pull: &mut [f64]) {
    for i in 0..n {
        let (mut x, mut y, mut z) = (0.0, 0.0, 0.0);
        for j in 0..n {
            let dx = bodies[4 * j] - bodies[4 * i];
            let dy = bodies[4 * j + 1] - bodies[4 * i + 1];
            let dz = bodies[4 * j + 2] - bodies[4 * i + 2];
            let square = dx * dx + dy * dy + dz * dz + 0.01;
            let strength = bodies[4 * j + 3] / (square * square.sqrt());
            x += strength * dx;
            y += strength * dy;
            z += strength * dz;
        }
        pull[3 * i] = x;
        pull[3 * i + 1] = y;
        pull[3 * i + 2] = z;
    }
}

/// Two joins in each step.
#[xlang::tune(threads)]
pub fn jacobi(steps: usize, n: usize, a: &mut [f64], b: &mut [f64]) {
    for _ in 0..steps {
        for i in 1..n - 1 {
            for j in 1..n - 1 {
                b[i * n + j] = 0.25
                    * (a[i * n + j - 1]
                        + a[i * n + j + 1]
                        + a[(i - 1) * n + j]
                        + a[(i + 1) * n + j]);
            }
        }
        for i in 1..n - 1 {
            for j in 1..n - 1 {
                a[i * n + j] = 0.5 * (a[i * n + j] + b[i * n + j]);
            }
        }
    }
}

/// No loop is parallel.
#[xlang::tune(threads)]
pub fn gauss_seidel(n: usize, a: &mut [f64]) {
    for i in 1..n - 1 {
        for j in 1..n - 1 {
            a[i * n + j] = 0.25
                * (a[i * n + j - 1] + a[i * n + j + 1] + a[(i - 1) * n + j] + a[(i + 1) * n + j]);
        }
    }
}
