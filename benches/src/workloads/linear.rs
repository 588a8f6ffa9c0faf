//! Vectors and matrices, within the first cache and beyond it.

use super::Workload;
use crate::job::{Array, Job, job};

fn dot(dot: fn(&[f64], &[f64]) -> f64, [n]: [usize; 1]) -> Box<dyn Job> {
    let (x, y) = (Array::random(1, n), Array::random(2, n));
    job(1, move |sum| sum[0] = dot(&x, &y))
}

pub fn workloads() -> Vec<Workload> {
    let (vectors, matrices) = ([[100], [20_000]], [[20, 20], [500, 500]]);
    vec![
        Workload::new(kernel!(linear::axpy), &vectors, |axpy, [n]| {
            let x = Array::random(1, n);
            job(n, move |y| axpy(0.3, &x, y))
        }),
        Workload::new(kernel!(linear::dot), &vectors, dot),
        Workload::new(kernel!(linear::dot_fast), &vectors, dot).rounded(),
        Workload::new(kernel!(linear::matrix_vector), &matrices, |multiply, [m, n]| {
            let (a, x) = (Array::random(1, m * n), Array::random(2, n));
            job(m, move |y| multiply(m, n, &a, &x, y))
        }),
        Workload::new(kernel!(linear::outer_product), &matrices, |update, [m, n]| {
            let (x, y) = (Array::random(1, m), Array::random(2, n));
            job(m * n, move |a| update(&x, &y, a))
        }),
    ]
}
