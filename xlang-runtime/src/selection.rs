//! What a benchmark needs in order to choose winners: the shapes that its work reaches, and a way to
//! put each candidate on the real fast path.

use crate::cpu::{CpuClass, Isa};
use crate::dispatch::{Candidates, Kernel, Key, ORIGINAL};
use crate::tuner;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// One shape of one kernel.
pub struct Subject {
    pub kernel: &'static Kernel,
    /// The name and value of each size.
    pub shape: Vec<(&'static str, i64)>,
    /// The candidates, in the order in which `XLANG_VARIANT` counts them, and then the loop as written,
    /// without its checks and with them.
    choices: Vec<usize>,
    key: Key,
    isa: Isa,
}

/// `Some` while [`discover`] runs.
fn found() -> MutexGuard<'static, Option<Vec<Subject>>> {
    static FOUND: Mutex<Option<Vec<Subject>>> = Mutex::new(None);
    FOUND.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work` once, and lists the shapes that it reaches on any thread. They are tuned meanwhile, so
/// that while one is measured the others keep still.
pub fn discover(work: impl FnOnce()) -> Vec<Subject> {
    let _scope = crate::testing::WATCHING.open();
    *found() = Some(Vec::new());
    tuner::warm_up(work);
    found().take().unwrap_or_default()
}

pub(crate) fn observe(candidates: Candidates) {
    let call = candidates.call;
    let is_this =
        |subject: &Subject| std::ptr::eq(subject.kernel, call.kernel) && subject.key == call.key;
    if crate::testing::is_watching()
        && let Some(subjects) = found().as_mut()
        && !subjects.iter().any(is_this)
    {
        subjects.push(Subject {
            kernel: call.kernel,
            shape: call.kernel.sizes.iter().copied().zip(call.shape().iter().copied()).collect(),
            choices: candidates
                .variants()
                .chain(
                    [call.kernel.unchecked(), ORIGINAL]
                        .into_iter()
                        .filter(|&c| candidates.contains(c)),
                )
                .collect(),
            key: call.key,
            isa: candidates.isa,
        });
    }
}

impl Subject {
    /// Each is described by [`Kernel::variant`].
    pub fn choices(&self) -> &[usize] {
        &self.choices
    }

    /// Makes calls of this shape run `choice` from now on.
    ///
    /// # Panics
    /// If it is not one of [`Subject::choices`].
    pub fn install(&self, choice: usize) {
        assert!(self.choices.contains(&choice));
        tuner::settle(self.kernel, self.key, choice);
    }

    pub fn cpu(&self) -> CpuClass<'static> {
        CpuClass::current(self.isa)
    }
}
