//! Polynomials on [-1, 1], given by their values at the Gauss-Lobatto-Legendre points.

use std::f64::consts::PI;

pub struct Basis {
    /// One more than the order.
    pub n: usize,
    pub points: Vec<f64>,
    /// For integration.
    pub weights: Vec<f64>,
    /// `d[i * n + l]` is the slope, at point `i`, of the polynomial that is 1 at point `l` alone.
    pub d: Vec<f64>,
}

impl Basis {
    pub fn new(order: usize) -> Basis {
        let (n, scale) = (order + 1, (order * (order + 1)) as f64);
        let points: Vec<_> = (0..n).map(|i| point(order, i)).collect();
        let heights: Vec<_> = points.iter().map(|&x| legendre(order, x).1).collect();
        let weights = heights.iter().map(|height| 2.0 / (scale * height * height)).collect();
        let mut d = vec![0.0; n * n];
        for i in 0..n {
            for l in (0..n).filter(|&l| l != i) {
                d[i * n + l] = heights[i] / (heights[l] * (points[i] - points[l]));
                // A constant has no slope.
                d[i * n + i] -= d[i * n + l];
            }
        }
        Basis { n, points, weights, d }
    }
}

/// Newton's method, from the Chebyshev point of the same number.
fn point(order: usize, number: usize) -> f64 {
    let mut x = -(PI * number as f64 / order as f64).cos();
    for _ in 0..20 {
        let (lower, height) = legendre(order, x);
        x -= (x * height - lower) / ((order + 1) as f64 * height);
    }
    x
}

/// The Legendre polynomials of `order - 1` and `order`.
fn legendre(order: usize, x: f64) -> (f64, f64) {
    (1..order).map(|k| k as f64).fold((1.0, x), |(lower, height), k| {
        (height, ((2.0 * k + 1.0) * x * height - k * lower) / (k + 1.0))
    })
}
