#![allow(unused_variables)]

#[xlang::interchange(t, i)]
fn needs_a_skew(steps: usize, n: usize, a: &mut [f64]) {
    for t in 0..steps {
        for i in 0..n {
            a[i] += a[i + 1];
        }
    }
}

#[xlang::schedule(unroll(i, 2), fuse(i, k), peel(i, 1))]
fn needs_a_shift(n: usize, t: &mut [f64], y: &mut [f64]) {
    for i in 0..n {
        t[i] *= 2.0;
    }
    for k in 0..n {
        y[k] = t[k + 1];
    }
}

#[xlang::tune]
fn needs_fast(n: usize, x: &[f64]) -> f64 {
    let mut sum = 0.0;
    #[xlang::vectorize]
    for i in 0..n {
        sum += x[i];
    }
    sum
}

#[xlang::vectorize(i, width = W in [8, 16])]
fn needs_narrower_vectors(n: usize, a: &mut [f32]) {
    for i in 4..n {
        a[i] += a[i - 4];
    }
}

fn main() {}
