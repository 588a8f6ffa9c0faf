//! Chooses the variant for a call.
//!
//! Generated code tests the guard, builds a [`Key`] and looks it up. Only when that finds nothing
//! does it describe the call and hand it to [`decide`] or, in a frozen build, to [`decide_frozen`].

mod candidates;
mod kernel;
mod key;
pub(crate) mod start;
pub(crate) mod table;

pub(crate) use candidates::Candidates;
pub use kernel::{
    Array, Call, Element, Fp, Invoke, Kernel, Locked, Name, ORIGINAL, Operand, Origin, Usage,
    Variant, ancestor, variant,
};
pub use key::{Key, typical};
pub use table::{Entry, lookup};

#[cfg(feature = "std")]
pub use crate::tuner::{Link, decide};

use crate::cpu::Isa;

/// Without `std` there is no list of kernels to be a part of.
#[cfg(not(feature = "std"))]
#[derive(Default)]
pub struct Link {
    shapes: core::sync::atomic::AtomicU32,
}

#[cfg(not(feature = "std"))]
impl Link {
    pub const fn new() -> Link {
        Link { shapes: core::sync::atomic::AtomicU32::new(0) }
    }

    pub fn watch(&self) {}
}

// Cargo may turn `std` on for the macro alone, when a build script uses xlang too.
#[cfg(not(feature = "std"))]
pub use decide_frozen as decide;

/// False. Calling it tells the optimiser that a variant seldom declines.
#[cold]
#[inline(never)]
pub fn declined() -> bool {
    false
}

/// Takes the lock's winner, or else the model's choice, for good. It reads no clock, file or
/// variable, and neither allocates nor locks. False if the loop as written must run.
///
/// # Safety
/// `call` describes its kernel and its arrays truly, as the fields of those types say.
pub unsafe fn decide_frozen(call: &Call) -> bool {
    if (call.kernel.objection)(call.parameters).is_some() {
        return false;
    }
    let candidates = Candidates::new(call, Isa::best());
    let locked = candidates.by_lock();
    #[cfg(feature = "std")]
    let is_heard = crate::decision::has_listener();
    #[cfg(not(feature = "std"))]
    let is_heard = false;
    if locked.is_none()
        && !is_heard
        && let Some(choice) = start::passing(candidates)
    {
        return call.run(choice);
    }
    let choice = locked.unwrap_or_else(|| candidates.by_model().choice);
    call.kernel.find(call.key).0.publish(call.key, choice);
    #[cfg(feature = "std")]
    {
        use crate::decision::{Basis, Decision};
        Decision::new(call, choice, locked.map_or(Basis::Model, |_| Basis::Lock)).tell_listener();
    }
    call.run(choice)
}
