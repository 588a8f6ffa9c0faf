//! A workload for each function of `xlang-kernels`, which tests and benchmarks share.
//!
//! A [`Workload`] makes a [`Job`] of any size: seeded data and one call, of either [`Build`].

#[cfg_attr(not(feature = "default"), allow(dead_code, reason = "some modules are left out"))]
mod job;
#[cfg(feature = "peers")]
pub mod peers;
pub mod timing;
mod workloads;

pub use job::Job;
pub use workloads::{Build, Results, Workload, show_sizes, workloads};
