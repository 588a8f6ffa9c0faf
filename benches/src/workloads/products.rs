//! Other products, each at its specialised shape, at another small one and at a large one.

use super::Workload;
use crate::job::{Array, job, product};

pub fn workloads() -> Vec<Workload> {
    let cubes = [[12; 3], [15; 3], [200; 3]];
    let points = [[16, 8, 16], [20, 3, 20], [250, 32, 250]];
    vec![
        Workload::new(kernel!(products::column_major), &cubes, product),
        Workload::new(kernel!(products::single), &cubes, product),
        Workload::new(kernel!(products::scaled), &[[9], [15], [200]], |scaled, [n]| {
            product(move |_, _, n, a, b, c| scaled(n, 1.5, a, b, 0.5, c), [n; 3])
        }),
        Workload::new(kernel!(products::distances), &points, product),
        Workload::new(kernel!(products::min_plus), &[[14], [15], [200]], |min_plus, [n]| {
            product(move |_, _, n, a, b, c| min_plus(n, a, b, c), [n; 3])
        }),
        Workload::new(kernel!(products::syrk), &[[20, 20], [250, 200]], |syrk, [n, k]| {
            let a = Array::random(1, n * k);
            job(n * n, move |c| syrk(n, k, &a, c))
        }),
        Workload::new(kernel!(products::gaussian_fast), &points[1..], |gaussian, shape| {
            product(move |m, k, n, x, y, out| gaussian(m, k, n, 0.1, x, y, out), shape)
        })
        .rounded(),
    ]
}
