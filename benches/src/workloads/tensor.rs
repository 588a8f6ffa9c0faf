//! Contractions at the specialised size, at another small one and at a large one.

use super::Workload;
use crate::job::{Array, job};

pub fn workloads() -> Vec<Workload> {
    let axes =
        [kernel!(tensor::along_first), kernel!(tensor::along_second), kernel!(tensor::along_third)];
    Vec::from(axes.map(|axis| {
        Workload::new(axis, &[[10], [7], [44]], |contract, [n]| {
            let (d, u) = (Array::random(1, n * n), Array::random(2, n * n * n));
            job(n * n * n, move |v| contract(n, &d, &u, v))
        })
    }))
}
