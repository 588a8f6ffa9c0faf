//! Processors that a program cannot question: all that is known is what the target promises.

use super::Isa;
use super::class::Hardware;

pub fn best_isa() -> Isa {
    if cfg!(all(target_arch = "aarch64", target_feature = "neon", not(miri))) {
        Isa::Neon
    } else {
        Isa::Scalar
    }
}

pub fn hardware() -> Hardware<'static> {
    let vendor = match (cfg!(target_arch = "aarch64"), cfg!(target_vendor = "apple")) {
        (true, true) => "apple",
        (true, false) => "arm",
        (false, _) => "other",
    };
    Hardware { vendor, family: 0, model: 0, caches: [0; 3] }
}
