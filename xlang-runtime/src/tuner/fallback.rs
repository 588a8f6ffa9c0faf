//! Reports the calls that no variant may take.

use crate::decision::{self, Basis, Decision};
use crate::dispatch::{Call, Entry, Name, ORIGINAL, table};
use crate::settings::Settings;
use crate::testing;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The guard has failed for `reason`. That is announced once for each shape.
pub fn refuse(call: &Call, reason: &'static str, settings: Settings) {
    static ANNOUNCED: [Entry; 1024] = [const { Entry::new() }; 1024];
    let decision = Decision::new(call, ORIGINAL, Basis::Fallback(reason));
    testing::note_refusal(&decision);
    if settings.log || decision::has_listener() {
        let kernel = std::ptr::from_ref(call.kernel).addr();
        let key = call.key.salted(kernel.rotate_left(20) ^ reason.as_ptr().addr());
        if let (entry, None) = table::find(table::window(&ANNOUNCED, key), key) {
            entry.publish(key, ORIGINAL);
            settings.announce(&decision);
        }
    }
}

/// Stands before a nest in a build that has no variants. `announced` is the nest's own.
///
/// # Panics
/// Under `XLANG_VERIFY`, which would otherwise pass without having tested anything.
#[inline]
pub fn absent(kernel: Name, realtime: bool, announced: &AtomicBool) {
    if !Settings::are_quiet() || (decision::has_listener() && !announced.load(Relaxed)) {
        report_absence(kernel, realtime, announced);
    }
}

#[cold]
fn report_absence(kernel: Name, realtime: bool, announced: &AtomicBool) {
    let settings = if realtime { Settings::for_realtime() } else { Settings::current() };
    assert!(
        !settings.verify,
        "xlang: {kernel} cannot be verified, because this build has no variants; \
         build with --release or with XLANG_BUILD=variants"
    );
    let heard = settings.log || decision::has_listener();
    if heard && !announced.load(Relaxed) && !announced.swap(true, Relaxed) {
        let basis = Basis::Fallback("this build has no variants");
        settings.announce(&Decision {
            kernel,
            names: &[],
            sizes: &[],
            variant: None,
            basis,
            note: None,
        });
    }
}
