//! Every variant of every kernel as a benchmark. The winners are recorded in `kernels/xlang.lock`.

use std::time::Duration;
use xlang::criterion::Criterion;
use xlang_benches::{Build, show_sizes, workloads};

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(10))
        .measurement_time(Duration::from_millis(40))
        .sample_size(10)
        .nresamples(2000)
        .configure_from_args();
    for workload in workloads() {
        for sizes in &workload.sizes {
            let name = format!("{} {}", workload.name, show_sizes(sizes));
            let mut job = workload.job(Build::Tuned, sizes);
            xlang::bench_custom(&mut criterion, &name, |calls| job.time(calls));
        }
    }
    criterion.final_summary();
}
