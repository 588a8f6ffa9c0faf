//! The list of kernels that have been called, and control over what reaches their fast paths.
//!
//! The fast path reads nothing but its own entry. So whoever changes the rules walks this list and
//! takes entries back. Calls never wait for that; it is the changer who waits for them.

use crate::dispatch::{Entry, Kernel};
use std::ptr::{from_ref, null_mut};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicUsize};
use std::sync::{Mutex, PoisonError};

/// A kernel's place in the list.
#[derive(Default)]
pub struct Link {
    next: AtomicPtr<Kernel>,
    listed: AtomicBool,
    /// Whether an entry has changed since all were withheld.
    written: AtomicBool,
    /// How many new shapes it has met.
    pub(crate) shapes: AtomicU32,
    /// How many threads are timing the caller's own loop.
    pub(super) audits: AtomicU32,
}

impl Link {
    pub const fn new() -> Link {
        let (listed, written) = (AtomicBool::new(false), AtomicBool::new(false));
        let (shapes, audits) = (AtomicU32::new(0), AtomicU32::new(0));
        Link { next: AtomicPtr::new(null_mut()), listed, written, shapes, audits }
    }
}

static FIRST: AtomicPtr<Kernel> = AtomicPtr::new(null_mut());
static EPOCH: AtomicUsize = AtomicUsize::new(0);
static WRITERS: AtomicUsize = AtomicUsize::new(0);

/// A moment before the settings were read. What was decided from them holds until all is forgotten.
#[derive(Clone, Copy)]
pub(crate) struct Epoch(usize);

impl Epoch {
    pub fn now() -> Epoch {
        Epoch(EPOCH.load(SeqCst))
    }

    /// Runs `write`, which changes an entry of `kernel`, unless all has been forgotten since. If a
    /// setting or scope changes, either `write` reads the new one, or the sweep comes after it.
    pub fn write(self, kernel: &'static Kernel, write: impl FnOnce()) {
        WRITERS.fetch_add(1, SeqCst);
        if EPOCH.load(SeqCst) == self.0 {
            enlist(kernel);
            write();
            if !kernel.link.written.load(SeqCst) {
                kernel.link.written.store(true, SeqCst);
            }
        }
        WRITERS.fetch_sub(1, SeqCst);
    }
}

fn enlist(kernel: &'static Kernel) {
    if !kernel.link.listed.load(Relaxed) && !kernel.link.listed.swap(true, SeqCst) {
        let _ = FIRST.fetch_update(SeqCst, SeqCst, |first| {
            kernel.link.next.store(first, SeqCst);
            Some(from_ref(kernel).cast_mut())
        });
    }
}

/// Waits for the writes that may have read older rules, and visits every kernel.
fn sweep(visit: impl Fn(&Kernel)) {
    static SWEEPING: Mutex<()> = Mutex::new(());
    let _alone = SWEEPING.lock().unwrap_or_else(PoisonError::into_inner);
    while WRITERS.load(SeqCst) != 0 {
        std::thread::yield_now();
    }
    let mut next = &FIRST;
    // SAFETY: the list holds only null and pointers made from `&'static Kernel`.
    while let Some(kernel) = unsafe { next.load(SeqCst).as_ref() } {
        visit(kernel);
        next = &kernel.link.next;
    }
}

/// Sends the next call of every shape to the slow path. Choices are kept.
pub(crate) fn withhold_all() {
    sweep(|kernel| {
        if kernel.link.written.swap(false, SeqCst) {
            kernel.slots.iter().chain(kernel.table).for_each(Entry::withhold);
        }
    });
}

/// Makes every shape new again.
pub(crate) fn forget_all() {
    EPOCH.fetch_add(1, SeqCst);
    sweep(|kernel| kernel.slots.iter().chain(kernel.table).for_each(Entry::forget));
    super::live::abandon_all();
}

/// Counts the scopes of one kind that are open, on any thread.
pub(crate) struct Scopes(AtomicUsize);

/// Closes its scope when dropped.
pub(crate) struct Scope(&'static Scopes);

impl Scopes {
    pub const fn new() -> Scopes {
        Scopes(AtomicUsize::new(0))
    }

    /// Once this returns, every shape passes through the slow path, and finds the scope open there.
    pub fn open(&'static self) -> Scope {
        self.0.fetch_add(1, SeqCst);
        withhold_all();
        Scope(self)
    }

    pub fn any(&self) -> bool {
        self.0.load(SeqCst) != 0
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, SeqCst);
    }
}
