pub mod linalg {
    #[xlang::tune(variants = 3)]
    pub fn mxm(m: usize, k: usize, n: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
        for i in 0..m {
            for j in 0..n {
                for p in 0..k {
                    c[i * n + j] += a[i * k + p] * b[p * n + j];
                }
            }
        }
    }
}

xlang::transform! {
    pub fn lanes(l) { vectorize(l) }
}

macro_rules! scaler {
    ($name:ident, $ty:ty, $factor:expr) => {
        #[cfg_attr(all(), xlang::schedule($crate::lanes!(i)))]
        pub fn $name(offset: $ty, x: &mut [$ty]) {
            for i in 0..x.len() {
                x[i] = x[i] * $factor + offset;
            }
        }
    };
}
scaler!(triple, f32, 1.0 + 2.0);

#[xlang::tune(variants = 1)]
pub fn square<T: Copy + std::ops::Mul<Output = T>>(x: &mut [T]) {
    for i in 0..x.len() {
        x[i] = x[i] * x[i];
    }
}

#[xlang::tune]
pub fn first_negative(x: &[f64]) -> Option<usize> {
    for i in 0..x.len() {
        if x[i] < 0.0 {
            return Some(i);
        }
    }
    None
}

#[xlang::tune(variants = 1)]
pub fn scatter(to: &[u32], x: &[f64], y: &mut [f64]) {
    for i in 0..to.len() {
        y[to[i] as usize] += x[i].sqrt();
    }
}
