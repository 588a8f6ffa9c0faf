//! Filters and transforms of small and large images.

use super::Workload;
use crate::job::{Array, job};

pub fn workloads() -> Vec<Workload> {
    let filtered = [[30, 30, 3], [300, 400, 3], [300, 400, 7]];
    vec![
        Workload::new(kernel!(image::convolve), &filtered, |convolve, [rows, columns, k]| {
            let margin = k.saturating_sub(1);
            let image = Array::random(1, (rows + margin) * (columns + margin));
            let filter = Array::random(2, k * k);
            job(rows * columns, move |out| convolve(rows, columns, k, &image, &filter, out))
        }),
        Workload::new(kernel!(image::edges), &[[30, 30], [480, 640]], |edges, [rows, columns]| {
            let image = Array::random(1, rows * columns);
            job(rows * columns, move |out| edges(rows, columns, 250, &image, out))
        }),
        Workload::new(kernel!(image::dct), &[[8], [24]], |dct, [n]| {
            let block = Array::random(1, n * n);
            job(n * n, move |out| dct(n, &block, out))
        }),
    ]
}
