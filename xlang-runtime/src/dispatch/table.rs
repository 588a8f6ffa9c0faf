//! Where a kernel remembers its decisions: a fixed number of entries, read without a lock.
//!
//! A key and its choice share one atomic word, so no race can pair a key with another's choice.
//! The rest of an entry only steers the tuner, where a race costs time at worst.

use super::key::{Key, WITHHELD};
use core::sync::atomic::{AtomicU8, AtomicU16, AtomicU64, Ordering::Relaxed};

/// How many neighbouring entries a key may be in.
const WINDOW: usize = 8;

/// One remembered decision.
#[derive(Default)]
pub struct Entry {
    pub(super) word: AtomicU64,
    pub(crate) phase: AtomicU8,
    /// How often tuning on copies was tried and gave no answer. In an audit, its calls left.
    #[cfg(feature = "std")]
    pub(crate) attempts: AtomicU8,
    /// Calls so far, counted up to `patience`. In an audit, those that the caller's loop won.
    pub(crate) calls: AtomicU16,
    /// The number of calls that make the shape hot.
    pub(crate) patience: AtomicU16,
    /// The winner's nanoseconds for each cycle that the model gives the plain loop: a positive
    /// `f32` without its last 15 bits.
    #[cfg(feature = "std")]
    pub(crate) pace: AtomicU16,
}

impl Entry {
    /// An empty entry.
    pub const fn new() -> Entry {
        Entry {
            word: AtomicU64::new(0),
            phase: AtomicU8::new(0),
            #[cfg(feature = "std")]
            attempts: AtomicU8::new(0),
            calls: AtomicU16::new(0),
            patience: AtomicU16::new(0),
            #[cfg(feature = "std")]
            pace: AtomicU16::new(0),
        }
    }

    /// The published choice for `key`, or else a number that is too large to be a choice.
    #[inline(always)]
    pub fn get(&self, key: Key) -> u64 {
        self.word.load(Relaxed) ^ key.0
    }

    /// From now on, calls with `key` take `choice` on the fast path.
    pub(crate) fn publish(&self, key: Key, choice: usize) {
        self.word.store(key.0 | choice as u64, Relaxed);
    }
}

#[cfg(feature = "std")]
impl Entry {
    /// Remembers `choice`, but leaves its calls on the slow path.
    pub(crate) fn propose(&self, key: Key, choice: usize) {
        self.word.store(key.0 | WITHHELD | choice as u64, Relaxed);
    }

    /// Publishes `choice`, unless it has been replaced meanwhile.
    pub(crate) fn release(&self, key: Key, choice: usize) {
        let word = key.0 | choice as u64;
        let _ = self.word.compare_exchange(word | WITHHELD, word, Relaxed, Relaxed);
    }

    /// The choice for `key`, published or not.
    pub(crate) fn choice(&self, key: Key) -> Option<usize> {
        key.choice_in(self.word.load(Relaxed))
    }

    /// Sends its calls to the slow path again.
    pub(crate) fn withhold(&self) {
        if self.word.load(Relaxed) != 0 {
            self.word.fetch_or(WITHHELD, Relaxed);
        }
    }

    pub(crate) fn forget(&self) {
        if self.word.load(Relaxed) != 0 {
            self.word.store(0, Relaxed);
        }
    }
}

/// As [`Entry::get`], among the shapes of `table`. There are so many `choices`.
#[inline(always)]
pub fn lookup(table: &[Entry], key: Key, choices: u64) -> u64 {
    let window = window(table, key);
    let first = window[0].get(key);
    if first < choices { first } else { lookup_further(window, key) }
}

#[cold]
#[inline(never)]
fn lookup_further(window: &[Entry], key: Key) -> u64 {
    let mut found = window.iter().map(|entry| entry.get(key));
    found.find(|&choice| choice < 2 * WITHHELD).unwrap_or(u64::MAX)
}

#[inline(always)]
pub(crate) fn window(table: &[Entry], key: Key) -> &[Entry] {
    &table[key.home(table.len() - WINDOW)..][..WINDOW]
}

/// The entry of `window` that holds `key`, with its choice; or else the one to put it in: an empty
/// one, or the least used of those that are not tuned.
pub(crate) fn find(window: &[Entry], key: Key) -> (&Entry, Option<usize>) {
    for entry in window {
        let word = entry.word.load(Relaxed);
        let choice = key.choice_in(word);
        if choice.is_some() || word == 0 {
            return (entry, choice);
        }
    }
    let worth = |entry: &&Entry| (entry.phase.load(Relaxed), entry.calls.load(Relaxed));
    // Ties are broken by the key, so that two shapes seldom keep evicting each other.
    let (front, back) = window.split_at((key.0 >> 40) as usize % window.len());
    (back.iter().chain(front).min_by_key(worth).unwrap_or(&window[0]), None)
}
