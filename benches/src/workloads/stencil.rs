//! Stencils on grids within the first cache and beyond the second.

use super::Workload;
use crate::job::{Array, job};

pub fn workloads() -> Vec<Workload> {
    vec![
        Workload::new(kernel!(stencil::jacobi), &[[4, 30], [8, 500]], |jacobi, [rounds, n]| {
            job(2 * n * n, move |grids| {
                let (u, spare) = grids.split_at_mut(n * n);
                jacobi(rounds, n, u, spare);
            })
        }),
        Workload::new(kernel!(stencil::heat), &[[12], [70]], |heat, [n]| {
            let u = Array::random(1, n * n * n);
            job(n * n * n, move |next| heat(n, 0.1, &u, next))
        }),
        Workload::new(
            kernel!(stencil::gauss_seidel),
            &[[4, 30], [4, 400]],
            |relax, [sweeps, n]| job(n * n, move |u| relax(sweeps, n, u)),
        ),
    ]
}
