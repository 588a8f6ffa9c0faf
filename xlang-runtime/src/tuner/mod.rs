//! The slow path of a call: the policy that takes a shape from its first call to its winner.
//!
//! A new shape starts on the cache's winner, the lock's, or the model's choice. Its calls are
//! counted until it is hot. Short calls are then timed in a `rehearsal`, on copies, and long ones
//! `live`. After an `audit`, if its lead is narrow, the winner is published, and later calls no longer
//! come here. One thread at a time works on a shape; the others take its current choice.

mod audit;
pub(crate) mod cache;
pub(crate) mod clock;
mod fallback;
mod live;
mod race;
pub(crate) mod registry;
mod rehearsal;
mod scratch;
#[doc(hidden)]
pub mod tool;
mod verify;

pub use fallback::absent;
pub use registry::Link;

use crate::decision::{Basis, Decision};
use crate::dispatch::{Call, Candidates, Entry, Kernel, ORIGINAL, start};
use crate::settings::{Pin, Settings, Tune};
use crate::testing;
use audit::Data;
use clock::Stopwatch;
use race::{CYCLES_PER_NANOSECOND, Winner};
use registry::{Epoch, Scopes};
use rehearsal::{Rehearsal, THOROUGH, UNNOTICED};
use std::cell::Cell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// Calls of up to this many nanoseconds are too short to time one by one.
const SHORT: f64 = 3e3;

/// Rehearsals that may fail, through noise or refused data, before real calls are timed instead.
const ATTEMPTS: u8 = 4;

static WARMING: Scopes = Scopes::new();

thread_local! {
    static IN_WARM_UP: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, and fully tunes every shape of every kernel that it reaches.
///
/// Kernels on other threads are tuned too while it runs, so `work` may use a thread pool. The
/// exception is `realtime` kernels, which are tuned on this thread alone.
pub fn warm_up<R>(work: impl FnOnce() -> R) -> R {
    // So that a real-time call does not have to read the environment.
    Settings::current();
    let _scope = WARMING.open();
    testing::with_value(&IN_WARM_UP, true, work)
}

/// Makes a call that the fast path had no choice for. False if the loop as written must run.
///
/// # Safety
/// `call` describes its kernel and its arrays truly, as the fields of those types say.
pub unsafe fn decide(call: &Call) -> bool {
    let epoch = Epoch::now();
    let settings = settings_for(call.kernel);
    if let Some(reason) = (call.kernel.objection)(call.parameters) {
        fallback::refuse(call, reason, settings);
        return false;
    }
    if let Some(ran) = testing::intercept(call, settings) {
        return ran;
    }
    let candidates = Candidates::new(call, settings.isa);
    #[cfg(feature = "selection")]
    crate::selection::observe(candidates);
    if settings.verify {
        verify::once_for_each_shape(candidates);
    }
    let (entry, known) = call.kernel.find(call.key);
    let shape = Shape { call, candidates, entry, settings, epoch };
    known.map_or_else(|| shape.first_call(), |choice| shape.later_call(choice))
}

/// The settings as they apply to this kernel, on this thread, now.
fn settings_for(kernel: &Kernel) -> Settings {
    let warming = WARMING.any() && (!kernel.realtime || IN_WARM_UP.get());
    let restricted = kernel.realtime && !warming;
    let mut settings = if restricted { Settings::for_realtime() } else { Settings::current() };
    settings.cache &= !restricted;
    if restricted || settings.frozen || !clock::EXISTS {
        settings.tune = Tune::Off;
    } else if warming && settings.tune == Tune::Auto {
        settings.tune = Tune::Eager;
    }
    settings
}

/// Publishes a candidate for `key` as its winner.
#[cfg(feature = "selection")]
pub(crate) fn settle(kernel: &'static Kernel, key: crate::dispatch::Key, choice: usize) {
    let (entry, _) = kernel.find(key);
    entry.phase.store(Phase::Settled as u8, Release);
    Epoch::now().write(kernel, || entry.publish(key, choice));
}

/// The choice that a pin stands for, among `variants`.
pub(crate) fn pinned(
    pin: Pin,
    mut variants: impl Iterator<Item = usize> + Clone,
) -> (usize, Basis) {
    let Pin::Variant(number) = pin else { return (ORIGINAL, Basis::Pinned) };
    let position = (number as usize).checked_rem(variants.clone().count());
    let choice = position.and_then(|position| variants.nth(position));
    choice.map_or((ORIGINAL, Basis::Model), |choice| (choice, Basis::Pinned))
}

/// The values of `Entry::phase`, in the order in which entries are evicted.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Untuned,
    Audited,
    Settled,
    Claimed,
}

impl Phase {
    fn of(number: u8) -> Phase {
        [Phase::Untuned, Phase::Audited, Phase::Settled, Phase::Claimed][usize::from(number)]
    }
}

/// The right to change an entry. It ends with the call, even if that panics.
struct Claim {
    entry: &'static Entry,
    leaves: Phase,
}

impl Claim {
    fn take(entry: &'static Entry) -> Option<Claim> {
        let leaves = Phase::of(entry.phase.swap(Phase::Claimed as u8, Acquire));
        (leaves != Phase::Claimed).then(|| Claim { entry, leaves })
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.entry.phase.store(self.leaves as u8, Release);
    }
}

/// One call's view of its shape.
struct Shape<'a> {
    call: &'a Call<'a>,
    candidates: Candidates<'a>,
    entry: &'static Entry,
    settings: Settings,
    epoch: Epoch,
}

impl Shape<'_> {
    fn first_call(&self) -> bool {
        let (entry, key) = (self.entry, self.call.key);
        if let Some(choice) = self.passing_choice() {
            return self.call.run(choice);
        }
        let is_provisional = self.settings.tune == Tune::Auto;
        let model = if is_provisional { start::provisional } else { start::own }(self.candidates);
        let (mut start, mut note) =
            (self.settings.pin.map(|pin| pinned(pin, self.candidates.variants())), None);
        if start.is_none() && self.settings.cache {
            let cached = cache::recall(self.candidates);
            (start, note) = (cached.choice.map(|choice| (choice, Basis::Cache)), cached.trouble);
        }
        let settled = start.is_some() || model.choice == ORIGINAL;
        let locked = || self.candidates.by_lock().map(|choice| (choice, Basis::Lock));
        let (choice, basis) = start.or_else(locked).unwrap_or((model.choice, Basis::Model));

        let Some(mut claim) = Claim::take(entry).filter(|_| entry.choice(key).is_none()) else {
            return self.call.run(choice);
        };
        entry.patience.store(model.patience, Relaxed);
        entry.calls.store(1, Relaxed);
        entry.attempts.store(0, Relaxed);
        claim.leaves = if settled { Phase::Settled } else { Phase::Untuned };
        self.remember(choice, claim.leaves);

        let decision =
            Decision { note: note.as_deref(), ..Decision::new(self.call, choice, basis) };
        if settled || self.settings.tune != Tune::Eager {
            drop(claim);
            self.settings.announce(&decision);
            return self.call.run(choice);
        }
        if note.is_some() {
            self.settings.announce(&decision);
        }
        self.tune(claim, choice, note.is_none().then_some(&decision))
    }

    /// A choice that is neither remembered nor announced, where nobody could miss that.
    fn passing_choice(&self) -> Option<usize> {
        let Settings { tune, pin, cache, log, .. } = self.settings;
        let is_plain = tune == Tune::Off && pin.is_none() && !cache;
        let is_heard = log || crate::decision::has_listener();
        (is_plain && !is_heard && self.candidates.by_lock().is_none())
            .then(|| start::passing(self.candidates))?
    }

    fn later_call(&self, choice: usize) -> bool {
        let (entry, key) = (self.entry, self.call.key);
        let phase = Phase::of(entry.phase.load(Acquire));
        if phase == Phase::Settled || self.settings.tune == Tune::Off {
            if self.may_publish(phase) {
                self.epoch.write(self.call.kernel, || {
                    if self.may_publish(phase) {
                        entry.release(key, choice);
                    }
                });
            }
            return self.call.run(choice);
        }
        if phase == Phase::Audited {
            return self.audit(choice, Data::Other);
        }
        // Threads may lose each other's counts, which only delays tuning.
        let calls = entry.calls.load(Relaxed);
        if self.settings.tune == Tune::Auto && calls < entry.patience.load(Relaxed) {
            entry.calls.store(calls + 1, Relaxed);
            return self.call.run(choice);
        }
        let unchanged =
            |claim: &Claim| claim.leaves == Phase::Untuned && entry.choice(key) == Some(choice);
        match Claim::take(entry).filter(unchanged) {
            Some(claim) => self.tune(claim, choice, None),
            None => self.call.run(choice),
        }
    }

    /// Makes the call, and takes the shape as far towards its winner as the policy allows.
    /// `unannounced` is made known only if no winner takes its place at once.
    fn tune(&self, claim: Claim, incumbent: usize, unannounced: Option<&Decision>) -> bool {
        let attempts = self.entry.attempts.load(Relaxed);
        let eager = self.settings.tune == Tune::Eager;
        let may_be_short =
            || f64::from(self.call.cycles(incumbent)) < 30.0 * SHORT * CYCLES_PER_NANOSECOND;
        let rehearsal = (attempts < ATTEMPTS && (eager || may_be_short()))
            .then(|| Rehearsal::new(self.candidates, if eager { &THOROUGH } else { &UNNOTICED }))
            .flatten();
        self.entry
            .attempts
            .store(if rehearsal.is_some() { attempts + 1 } else { ATTEMPTS }, Relaxed);

        let (ran, winner) = match rehearsal {
            Some(rehearsal) if eager => (None, rehearsal.run(incumbent)),
            // The model may be far out, so it is the real call that shows whether calls are short.
            Some(rehearsal) => {
                let stopwatch = Stopwatch::start();
                let ran = (self.call.invoke)(incumbent, self.call.operands, 1);
                let short = ran && stopwatch.nanoseconds() < SHORT;
                (Some(ran), short.then(|| rehearsal.run(incumbent)).flatten())
            }
            None => {
                let (ran, winner) = live::step(self.candidates, incumbent);
                (Some(ran), winner)
            }
        };
        let Some(Winner { choice, basis }) = winner else {
            drop(claim);
            unannounced.inspect(|decision| self.settings.announce(decision));
            return ran.unwrap_or_else(|| self.call.run(incumbent));
        };
        // What was timed is what runs, unless a lock knows that the caller's own loop is best.
        let is_copy = choice == ORIGINAL && incumbent != ORIGINAL;
        let choice = if is_copy { self.call.kernel.unchecked() } else { choice };
        self.crown(claim, choice, basis);
        ran.unwrap_or_else(|| self.audit(choice, Data::Same))
    }

    /// Remembers a winner, here and in the cache, and makes it known.
    fn crown(&self, mut claim: Claim, choice: usize, basis: Basis) {
        claim.leaves = self.prepare_audit(choice, basis);
        self.remember(choice, claim.leaves);
        drop(claim);
        let note = self.settings.cache.then(|| cache::keep(self.candidates, choice)).flatten();
        let decision = Decision::new(self.call, choice, basis);
        self.settings.announce(&Decision { note: note.as_deref(), ..decision });
    }

    fn remember(&self, choice: usize, phase: Phase) {
        self.epoch.write(self.call.kernel, || {
            if self.may_publish(phase) {
                self.entry.publish(self.call.key, choice);
            } else {
                self.entry.propose(self.call.key, choice);
            }
        });
    }

    /// A choice is withheld from the fast path while anything still needs to see its calls. The
    /// answer may change at any moment, so it counts only inside [`Epoch::write`].
    fn may_publish(&self, phase: Phase) -> bool {
        let settings = settings_for(self.call.kernel);
        let is_final = phase == Phase::Settled || (settings.tune == Tune::Off && !WARMING.any());
        is_final && !settings.verify && !testing::is_watching()
    }
}
