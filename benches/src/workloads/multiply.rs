//! Matrix multiplication at specialised shapes, other small ones and large ones.

use super::Workload;
use crate::job::product;

pub fn workloads() -> Vec<Workload> {
    let shapes = [
        [10, 10, 10],
        [10, 10, 100],
        [100, 10, 10],
        [4, 4, 4],
        [7, 7, 7],
        [13, 13, 13],
        [24, 24, 24],
        [300, 300, 300],
    ];
    vec![
        Workload::new(kernel!(multiply::exact), &shapes, product),
        Workload::new(kernel!(multiply::fused), &shapes, product).rounded(),
    ]
}
