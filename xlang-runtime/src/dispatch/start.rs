//! The model's advice for a new shape: where to start, and how many calls make it hot.
//!
//! Evaluating the model takes longer than a small call. So a kernel that meets new shapes all the time
//! lets similar ones share one evaluation, but never for good.

use super::{Candidates, Entry, Fp, table};
use core::sync::atomic::Ordering::Relaxed;

/// A shape is hot once the model puts its calls at this many cycles, or after `HOT_CALLS`.
const HOT_CYCLES: f32 = 3e6;
const HOT_CALLS: u16 = 10_000;

/// So many of a kernel's shapes each get an evaluation of their own.
const FEW_SHAPES: u32 = 128;
/// After those, where nothing is tuned, one call in so many does.
const PERIOD: u32 = 31;

const SHARED_ENTRIES: usize = if cfg!(feature = "std") { 2048 } else { 64 };

pub(crate) struct Advice {
    pub choice: usize,
    pub patience: u16,
}

/// For a shape that tuning can still put right.
#[cfg(feature = "std")]
pub(crate) fn provisional(candidates: Candidates) -> Advice {
    if count(candidates) < FEW_SHAPES { own(candidates) } else { shared(candidates) }
}

/// Where a choice would be final: one for this call alone, or `None` if it is this shape's turn to be
/// evaluated and remembered. The turn of a shape that is called often soon comes.
pub(crate) fn passing(candidates: Candidates) -> Option<usize> {
    let count = count(candidates);
    let is_turn = count < FEW_SHAPES || count.is_multiple_of(PERIOD);
    let changes_results = candidates.call.kernel.fp == Fp::Fast;
    (!is_turn && !changes_results).then(|| shared(candidates).choice)
}

/// Threads may lose each other's counts, which does no harm.
fn count(candidates: Candidates) -> u32 {
    let shapes = &candidates.call.kernel.link.shapes;
    let count = shapes.load(Relaxed);
    shapes.store(count.wrapping_add(1), Relaxed);
    count
}

fn shared(candidates: Candidates) -> Advice {
    static SHARED: [Entry; SHARED_ENTRIES] = [const { Entry::new() }; SHARED_ENTRIES];
    let call = candidates.call;
    let owner = core::ptr::from_ref(call.kernel).addr() + candidates.isa as usize;
    let key = call.key.coarse(call.shape()).salted(owner);
    let (entry, known) = table::find(table::window(&SHARED, key), key);
    // Kernels share this table, so a collision can name any choice.
    if let Some(choice) = known.filter(|&choice| candidates.variants().any(|one| one == choice)) {
        return Advice { choice, patience: entry.patience.load(Relaxed) };
    }
    let advice = own(candidates);
    entry.patience.store(advice.patience, Relaxed);
    entry.publish(key, advice.choice);
    advice
}

pub(crate) fn own(candidates: Candidates) -> Advice {
    let model = candidates.by_model();
    let calls = HOT_CYCLES / model.cycles;
    Advice { choice: model.choice, patience: (calls as u16).clamp(1, HOT_CALLS) }
}
