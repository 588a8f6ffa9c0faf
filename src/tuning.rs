//! The calls that steer tuning. Without `std`, those that a library may use do nothing.

#[cfg(all(feature = "std", target_has_atomic = "64"))]
pub use xlang_runtime::{
    decision::{Basis, Decision, on_decision},
    settings::{Cache, Pin, Tune, freeze},
    settings::{set_cache, set_isa, set_log, set_tune, set_variant, set_verify},
    testing,
    tuner::warm_up,
};

pub use xlang_runtime::cpu::Isa;

/// Runs `work`. This build has no tuner.
#[cfg(not(all(feature = "std", target_has_atomic = "64")))]
pub fn warm_up<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// Does nothing. This build has no tuner.
#[cfg(not(all(feature = "std", target_has_atomic = "64")))]
pub fn freeze() {}
