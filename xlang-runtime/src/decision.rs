//! Decisions, as the log and the application hear of them.

use crate::cpu::Isa;
use crate::dispatch::{Call, Name, ORIGINAL};
use std::fmt;
use std::io::{Cursor, Write};
use std::sync::atomic::{AtomicPtr, Ordering};

/// What a kernel runs for a shape from now on, and why. It displays as a line of the log.
#[derive(Clone, Copy, Debug)]
pub struct Decision<'a> {
    pub(crate) kernel: Name,
    pub(crate) names: &'static [&'static str],
    pub(crate) sizes: &'a [i64],
    pub(crate) variant: Option<(&'static str, Isa)>,
    pub(crate) basis: Basis,
    pub(crate) note: Option<&'a str>,
}

/// What a [`Decision`] rests on.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Basis {
    /// The cost model's estimate.
    Model,
    /// An entry of `xlang.lock`.
    Lock,
    /// An earlier run's winner, from the disk cache.
    Cache,
    /// Timing on this machine.
    #[non_exhaustive]
    Tuned {
        /// The winner's time for one call.
        nanoseconds: f64,
        /// The time of the loop as written, if it was timed.
        original: Option<f64>,
    },
    /// `XLANG_VARIANT`, or its equivalent in code.
    Pinned,
    /// No variant may run, for this reason.
    Fallback(&'static str),
}

impl<'a> Decision<'a> {
    pub(crate) fn new(call: &'a Call, choice: usize, basis: Basis) -> Decision<'a> {
        let choice = call.kernel.code_of(choice);
        let variant = call.kernel.variant(choice);
        let basis = match basis {
            Basis::Model if choice == ORIGINAL => Basis::Fallback("no variant applies"),
            basis => basis,
        };
        Decision {
            kernel: call.kernel.name,
            names: call.kernel.sizes,
            sizes: call.shape(),
            variant: (choice != ORIGINAL).then_some((variant.schedule, variant.isa)),
            basis,
            note: None,
        }
    }

    /// The function's path and the nest's number, as in `app::linalg::mxm#0`.
    pub fn kernel(&self) -> impl fmt::Display + use<> {
        self.kernel
    }

    /// The name and value of each size, in the call that led to the decision.
    pub fn shape(&self) -> impl Iterator<Item = (&'static str, i64)> + use<'a> {
        self.names.iter().copied().zip(self.sizes.iter().copied())
    }

    /// The variant's schedule, or `None` for the loop as written.
    pub fn schedule(&self) -> Option<&'static str> {
        self.variant.map(|(schedule, _)| schedule)
    }

    /// The variant's instruction set, or `None` for the loop as written.
    pub fn isa(&self) -> Option<Isa> {
        self.variant.map(|(_, isa)| isa)
    }

    /// Why this was chosen.
    pub fn basis(&self) -> Basis {
        self.basis
    }

    /// Trouble along the way, such as a cache that cannot be written.
    pub fn note(&self) -> Option<&'a str> {
        self.note
    }

    pub(crate) fn tell_listener(&self) {
        // SAFETY: the pointer is null or came from `Box::into_raw`, and is never freed.
        if let Some(listener) = unsafe { LISTENER.load(Ordering::Acquire).as_ref() } {
            listener(self);
        }
    }
}

impl fmt::Display for Decision<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.kernel)?;
        self.shape().try_for_each(|(name, size)| write!(out, " {name}={size}"))?;
        match self.variant {
            Some((schedule, isa)) => write!(out, " -> {schedule} [{isa}, ")?,
            None => write!(out, " -> original (")?,
        }
        match self.basis {
            Basis::Model => write!(out, "model")?,
            Basis::Lock => write!(out, "lock")?,
            Basis::Cache => write!(out, "cache")?,
            Basis::Pinned => write!(out, "pinned")?,
            Basis::Fallback(reason) => write!(out, "{reason}")?,
            Basis::Tuned { nanoseconds, original } => {
                write!(out, "tuned, {nanoseconds:.1} ns")?;
                if let (Some(original), Some(_)) = (original, self.variant) {
                    write!(out, ", {:.1}x the plain loop", original / nanoseconds)?;
                }
            }
        }
        if let Some(note) = self.note {
            write!(out, "; {note}")?;
        }
        write!(out, "{}", if self.variant.is_some() { ']' } else { ')' })
    }
}

type Listener = Box<dyn Fn(&Decision) + Send + Sync>;

static LISTENER: AtomicPtr<Listener> = AtomicPtr::new(std::ptr::null_mut());

/// Hands every later decision to `listener`, in place of any earlier listener.
///
/// It runs inside the kernel's call, on the thread that made the call. It is never dropped, so that
/// reaching it takes no lock.
pub fn on_decision(listener: impl Fn(&Decision) + Send + Sync + 'static) {
    let listener: Box<Listener> = Box::new(Box::new(listener));
    LISTENER.store(Box::into_raw(listener), Ordering::Release);
}

#[inline]
pub(crate) fn has_listener() -> bool {
    !LISTENER.load(Ordering::Relaxed).is_null()
}

/// Writes a line to stderr without allocating, and in one piece if it is of ordinary length.
/// A closed stderr is no reason to fail the caller's work.
pub(crate) fn print(message: fmt::Arguments) {
    let mut line = Cursor::new([0; 1024]);
    let _ = match writeln!(line, "xlang: {message}") {
        Ok(()) => std::io::stderr().write_all(&line.get_ref()[..line.position() as usize]),
        Err(_) => writeln!(std::io::stderr().lock(), "xlang: {message}"),
    };
}
