//! The model's advice for a new shape: where to start, and how many calls make it hot.
//!
//! Evaluating the model takes longer than a small call. So a kernel that meets new shapes all the time
//! lets similar ones share one evaluation. That is only for shapes that tuning can still put right.

use super::race::CYCLES_PER_NANOSECOND;
use crate::dispatch::{Candidates, Entry, ORIGINAL, table};
use crate::settings::Tune;
use std::sync::atomic::Ordering::Relaxed;

/// A shape is hot once the model puts its calls at this many nanoseconds, or after `HOT_CALLS`.
const HOT_TIME: f64 = 1e6;
const HOT_CALLS: u16 = 10_000;

/// So many of a kernel's shapes each get an evaluation of their own.
const FEW_SHAPES: u32 = 128;

pub struct Advice {
    pub choice: usize,
    pub patience: u16,
}

pub fn advice(candidates: Candidates, tune: Tune) -> Advice {
    static SHARED: [Entry; 2048] = [const { Entry::new() }; 2048];
    let (call, shapes) = (candidates.call, &candidates.call.kernel.link.shapes);
    if shapes.load(Relaxed) < FEW_SHAPES {
        shapes.fetch_add(1, Relaxed);
    } else if tune == Tune::Auto {
        let owner = std::ptr::from_ref(call.kernel).addr() + candidates.isa as usize;
        let key = call.key.coarse(call.shape()).salted(owner);
        let (entry, known) = table::find(table::window(&SHARED, key), key);
        // Kernels share this table, so a collision can name any choice.
        if let Some(choice) =
            known.filter(|&choice| choice != ORIGINAL && candidates.contains(choice))
        {
            return Advice { choice, patience: entry.patience.load(Relaxed) };
        }
        let advice = evaluate(candidates);
        entry.patience.store(advice.patience, Relaxed);
        entry.publish(key, advice.choice);
        return advice;
    }
    evaluate(candidates)
}

fn evaluate(candidates: Candidates) -> Advice {
    let model = candidates.by_model();
    let calls = HOT_TIME * CYCLES_PER_NANOSECOND / f64::from(model.cycles);
    Advice { choice: model.choice, patience: (calls as u16).clamp(1, HOT_CALLS) }
}
