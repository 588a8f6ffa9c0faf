//! Algorithms that consume their input, which is therefore restored before each call.

use super::Workload;
use crate::job::{Array, job_in_place};

pub fn workloads() -> Vec<Workload> {
    vec![
        Workload::new(kernel!(in_place::trmm), &[[20, 20], [250, 250]], |trmm, [m, n]| {
            let u = Array::random(1, m * m);
            job_in_place(Array::random(2, m * n), move |b| trmm(m, n, &u, b))
        }),
        Workload::new(kernel!(in_place::lu), &[[20], [300]], |lu, [n]| {
            // A dominant diagonal needs no pivoting.
            let mut a = Array::<f64>::random(1, n * n);
            a.iter_mut().step_by(n + 1).for_each(|diagonal| *diagonal += n as f64);
            job_in_place(a, move |a| lu(n, a))
        }),
        Workload::new(kernel!(in_place::floyd_warshall), &[[20], [200]], |shorten, [n]| {
            let mut lengths = Array::<f32>::random(1, n * n);
            lengths.iter_mut().filter(|edge| **edge < 0.0).for_each(|edge| *edge = f32::INFINITY);
            job_in_place(lengths, move |lengths| shorten(n, lengths))
        }),
    ]
}
