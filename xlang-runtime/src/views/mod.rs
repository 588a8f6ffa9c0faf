//! How a call site proves its guesses about the user's types, and reaches the user's data.
//!
//! A macro sees no types, so everything here must compile for any type and answer "no" for those that
//! it does not know. Two devices do that. An inherent method with bounds is chosen over a trait
//! method of the same name, which tells what is known of a type where the user's code stands. Type
//! ids tell which type it is, in generic code too. Both are constants, so a wrong guess leaves no
//! machine code.
//!
//! # Safety
//! A [`View`] holds a raw pointer. Its `unsafe` methods, and the kernel that gets the pointer, must run
//! while the place that it was taken from is unchanged by anything else.

mod appender;
mod container;
mod grid;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;
mod outcome;
mod pick;
mod probe;
mod rows;
mod scalar;
mod tag;
mod view;

pub use core::primitive::{bool, f32, f64, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize};
pub use grid::Strided;
pub use outcome::{Outcome, callee1, callee2, callee3, callee4};
pub use pick::position;
pub use probe::{exclusive, shared};
pub use rows::{RowTable, Rows};
pub use tag::{Decoy, Tag, any, never, tag};
pub use view::{View, apart};

/// The traits that answer for unknown types. A call site imports them without their names.
pub mod prelude {
    pub use super::probe::{AsGrid as _, Borrow as _, Lent as _, NotLent as _, Unknown as _};
    pub use super::tag::Untagged as _;
    pub use super::view::Opaque as _;
}

/// `Some` where the condition holds, for use with `?`.
#[inline(always)]
pub fn check(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// Whether a guess was right and its kernel ran.
#[inline(always)]
pub fn attempt(guess: impl FnOnce() -> Option<()>) -> bool {
    guess().is_some()
}

/// The [`Tag`] of a place or a value, which is neither evaluated nor borrowed.
#[macro_export]
#[doc(hidden)]
macro_rules! type_of {
    ($pointer:expr) => {{
        #[allow(unreachable_code)]
        let tag = if true {
            $crate::views::Tag::NEW
        } else {
            $crate::views::never();
            $crate::views::tag($pointer)
        };
        tag
    }};
}

/// Tells the log, once, why some loops of a function run as written: a line and a reason for each.
#[cfg(all(feature = "std", target_has_atomic = "64"))]
#[macro_export]
#[doc(hidden)]
macro_rules! obstacles {
    ($function:literal, $($obstacle:expr),*) => {{
        use ::core::sync::atomic::{AtomicBool, Ordering};
        static TOLD: AtomicBool = AtomicBool::new(false);
        if !TOLD.load(Ordering::Relaxed) {
            $crate::views::tell(::core::module_path!(), $function, &[$($obstacle),*], &TOLD);
        }
    }};
}

/// Here there is no log.
#[cfg(not(all(feature = "std", target_has_atomic = "64")))]
#[macro_export]
#[doc(hidden)]
macro_rules! obstacles {
    ($($ignored:tt)*) => {};
}

#[cfg(all(feature = "std", target_has_atomic = "64"))]
#[cold]
pub fn tell(
    module: &str,
    function: &str,
    obstacles: &[(u32, &str)],
    told: &core::sync::atomic::AtomicBool,
) {
    if !told.swap(true, core::sync::atomic::Ordering::Relaxed)
        && crate::settings::Settings::current().log
    {
        for (line, reason) in obstacles {
            crate::decision::print(format_args!(
                "{module}::{function} line {line} -> original ({reason})"
            ));
        }
    }
}
