#![no_std]

#[xlang::tune(variants = 1)]
pub fn blend(n: usize, ld: usize, x: &[f64], y: &mut [f64]) {
    for i in 0..n {
        for j in 0..n {
            y[i * ld + j] += x[j];
        }
    }
}
