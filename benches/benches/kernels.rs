//! Each kernel beside its plain loop and, with the feature `peers`, the multiply beside other crates.

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, BenchmarkId, Criterion, SamplingMode};
use std::time::Duration;
use xlang_benches::{Build, Job, workloads};

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(500))
        .sample_size(20)
        .configure_from_args();
    xlang::set_tune(xlang::Tune::Eager);
    for workload in workloads() {
        let mut group = criterion.benchmark_group(workload.name);
        group.sampling_mode(SamplingMode::Flat);
        for sizes in &workload.sizes {
            measure(&mut group, "plain", sizes, workload.job(Build::Plain, sizes));
            measure(&mut group, "tuned", sizes, workload.job(Build::Tuned, sizes));
            #[cfg(feature = "peers")]
            if let ("multiply::fused", &[m, k, n]) = (workload.name, sizes.as_slice()) {
                for (name, job) in xlang_benches::peers::multiplies([m, k, n]) {
                    measure(&mut group, name, sizes, job);
                }
            }
        }
    }
    criterion.final_summary();
}

fn measure(
    group: &mut BenchmarkGroup<WallTime>,
    name: &str,
    sizes: &[usize],
    mut job: Box<dyn Job>,
) {
    group.bench_function(BenchmarkId::new(name, xlang_benches::show_sizes(sizes)), |bencher| {
        // The first call tunes the shape.
        job.time(1);
        bencher.iter_custom(|calls| job.time(calls));
    });
}
