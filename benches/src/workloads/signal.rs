//! Filters of noise. The sizes are the number of samples and the filter's order.

use super::Workload;
use crate::job::{Array, job};

pub fn workloads() -> Vec<Workload> {
    let (long, short) = ([[64, 16], [8000, 64]], [[64, 4], [8000, 16]]);
    vec![
        Workload::new(kernel!(signal::fir), &long, |fir, [n, order]| {
            let (taps, x) = (Array::random(1, order), history_and_samples(order, n));
            job(n, move |y| fir(&taps, &x, y))
        }),
        Workload::new(kernel!(signal::iir), &short, |iir, [n, order]| {
            // Feedback this weak keeps each section stable.
            let section = |&c: &f32| [0.8, 0.3 * c, 0.2, 0.4 * c, 0.3];
            let sections: Vec<_> = Array::random(1, order).iter().map(section).collect();
            let x = Array::random(2, n);
            job(n + 2 * order, move |written| {
                let (y, state) = written.split_at_mut(n);
                iir(&sections, state.as_chunks_mut().0, &x, y);
            })
        }),
        Workload::new(kernel!(signal::lms_fir), &long, |lms_fir, [n, order]| {
            let (wanted, x) = (Array::random(1, n), history_and_samples(order, n));
            job(n + order, move |written| {
                let (weights, y) = written.split_at_mut(order);
                lms_fir(0.01, weights, &x, &wanted, y);
            })
        }),
        Workload::new(kernel!(signal::lpc), &[[160, 10], [8000, 32]], |lpc, [n, order]| {
            let x = Array::random(1, n);
            job(order + 1, move |written| written[order] = lpc(&x, &mut written[..order]))
        }),
        Workload::new(kernel!(signal::lattice), &short, |lattice, [n, order]| {
            let turn = |angle: &f32| [angle.cos(), angle.sin()];
            let stages: Vec<_> = Array::random(1, order).iter().map(turn).collect();
            let (weights, x) = (Array::random(2, order + 1), Array::random(3, n));
            job(n + order + 1, move |written| {
                let (y, state) = written.split_at_mut(n);
                lattice(&stages, &weights, state, &x, y);
            })
        }),
    ]
}

fn history_and_samples(order: usize, n: usize) -> Array<f32> {
    Array::random(2, order.saturating_sub(1) + n)
}
