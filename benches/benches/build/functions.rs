// Twelve functions with one nest each. `SEED` stands for a number that differs from copy to copy.

#[xlang::tune]
pub fn multiply(m: usize, k: usize, n: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
    for i in 0..m {
        for j in 0..n {
            for p in 0..k {
                c[i * n + j] += a[i * k + p] * b[p * n + j];
            }
        }
    }
}

#[xlang::tune]
pub fn matrix_vector(m: usize, n: usize, a: &[f64], x: &[f64], y: &mut [f64]) {
    for i in 0..m {
        let mut sum = SEED.0;
        for j in 0..n {
            sum += a[i * n + j] * x[j];
        }
        y[i] = sum;
    }
}

#[xlang::tune]
pub fn axpy(alpha: f32, x: &[f32], y: &mut [f32]) {
    for (y, x) in y.iter_mut().zip(x) {
        *y += alpha * x;
    }
}

#[xlang::tune(fp = fast)]
pub fn dot(x: &[f32], y: &[f32]) -> f32 {
    let mut sum = SEED.0;
    for i in 0..x.len() {
        sum += x[i] * y[i];
    }
    sum
}

#[xlang::tune]
pub fn outer(x: &[f64], y: &[f64], a: &mut [f64]) {
    for i in 0..x.len() {
        for j in 0..y.len() {
            a[i * y.len() + j] += SEED.0 * x[i] * y[j];
        }
    }
}

#[xlang::tune]
pub fn transpose(m: usize, n: usize, a: &[f32], b: &mut [f32]) {
    for i in 0..m {
        for j in 0..n {
            b[j * m + i] = a[i * n + j];
        }
    }
}

#[xlang::tune]
pub fn smooth(h: usize, w: usize, u: &[f64], v: &mut [f64]) {
    for i in 1..h - 1 {
        for j in 1..w - 1 {
            let around = u[(i - 1) * w + j] + u[(i + 1) * w + j] + u[i * w + j - 1] + u[i * w + j + 1];
            v[i * w + j] = around / SEED.0;
        }
    }
}

#[xlang::tune]
pub fn filter(taps: &[f32], x: &[f32], y: &mut [f32]) {
    for i in 0..y.len() {
        let mut sum = SEED.0;
        for k in 0..taps.len() {
            sum += taps[k] * x[i + k];
        }
        y[i] = sum;
    }
}

#[xlang::tune]
pub fn distances(m: usize, n: usize, dim: usize, x: &[f32], y: &[f32], d: &mut [f32]) {
    for i in 0..m {
        for j in 0..n {
            let mut sum = SEED.0;
            for k in 0..dim {
                let gap = x[i * dim + k] - y[j * dim + k];
                sum += gap * gap;
            }
            d[i * n + j] = sum;
        }
    }
}

#[xlang::tune]
pub fn column_maxima(m: usize, n: usize, a: &[i32], most: &mut [i32]) {
    for j in 0..n {
        for i in 0..m {
            most[j] = most[j].max(a[i * n + j]);
        }
    }
}

#[xlang::tune]
pub fn brighten(by: u8, pixels: &mut [u8]) {
    for pixel in pixels {
        *pixel = pixel.saturating_add(by);
    }
}

#[xlang::tune]
#[xlang::unroll(k, 2)]
pub fn contract(n: usize, d: &[f64], u: &[f64], v: &mut [f64]) {
    for z in 0..n {
        for y in 0..n {
            for x in 0..n {
                let mut sum = SEED.0;
                for k in 0..n {
                    sum += d[y * n + k] * u[(z * n + k) * n + x];
                }
                v[(z * n + y) * n + x] = sum;
            }
        }
    }
}
