//! Questions an x86-64 processor through `cpuid`, which needs neither `std` nor a file.

use super::Isa;
use super::class::Hardware;
use core::arch::x86_64::{__cpuid_count, _xgetbv, CpuidResult};

/// Asks for the leaves from `first` on, which is 0 or 0x8000_0000. One that is missing is all zeros.
/// Under a hypervisor each question takes microseconds, so none is asked twice.
#[allow(unused_unsafe, reason = "the intrinsic is safe only in newer releases of Rust")]
fn leaves(first: u32) -> impl Fn(u32, u32) -> CpuidResult {
    // SAFETY: every x86-64 processor has `cpuid`.
    let ask = |leaf, subleaf| unsafe { __cpuid_count(leaf, subleaf) };
    let head = ask(first, 0);
    move |leaf, subleaf| match leaf {
        _ if leaf == first => head,
        _ if leaf <= head.eax => ask(leaf, subleaf),
        _ => CpuidResult { eax: 0, ebx: 0, ecx: 0, edx: 0 },
    }
}

fn has(register: u32, bits: &[u32]) -> bool {
    bits.iter().all(|bit| register >> bit & 1 == 1)
}

/// Tests the features that variants enable, and those that rustc takes them to imply.
pub fn best_isa() -> Isa {
    let cpuid = leaves(0);
    let (basic, extended) = (cpuid(1, 0).ecx, cpuid(7, 0).ebx);
    // SSE3, SSSE3, FMA, SSE4.1, SSE4.2, XSAVE, OSXSAVE and AVX; then AVX2.
    if !has(basic, &[0, 9, 12, 19, 20, 26, 27, 28]) || !has(extended, &[5]) {
        return Isa::Sse2;
    }
    // SAFETY: XSAVE and OSXSAVE are set. The result lists the registers that the system saves.
    let saved = unsafe { _xgetbv(0) } as u32;
    if !has(saved, &[1, 2]) {
        return Isa::Sse2;
    }
    // F16C; then BMI2 and AVX-512 F, DQ, BW and VL.
    let is_real =
        has(basic, &[29]) && has(extended, &[8, 16, 17, 30, 31]) && has(saved, &[5, 6, 7]);
    if is_real || cfg!(xlang_emulate_avx512) { Isa::Avx512 } else { Isa::Avx2 }
}

pub fn hardware() -> Hardware<'static> {
    let cpuid = leaves(0);
    let (vendor, cache_leaf) = match &cpuid(0, 0).ebx.to_le_bytes() {
        b"Genu" => ("intel", 4),
        b"Auth" => ("amd", 0x8000_001d),
        b"Hygo" => ("hygon", 0x8000_001d),
        _ => ("x86", 4),
    };
    let signature = cpuid(1, 0).eax;
    let family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
    let model = (signature >> 4 & 0xf) | (signature >> 12 & 0xf0);

    const INSTRUCTIONS: u32 = 2;
    let mut caches = [0; 3];
    let cpuid = leaves(cache_leaf & 0x8000_0000);
    let described = (0..8).map(|index| cpuid(cache_leaf, index));
    for cache in described.take_while(|cache| cache.eax & 0x1f != 0) {
        let (kind, level) = (cache.eax & 0x1f, cache.eax >> 5 & 7);
        // Ways, partitions, line size and sets, each less one.
        let factors = [cache.ebx >> 22, cache.ebx >> 12 & 0x3ff, cache.ebx & 0xfff, cache.ecx];
        let bytes = factors.iter().fold(1u64, |all, &less| all.saturating_mul(u64::from(less) + 1));
        if kind != INSTRUCTIONS && (1..=3).contains(&level) {
            caches[level as usize - 1] = (bytes >> 10) as u32;
        }
    }
    Hardware { vendor, family, model, caches }
}

#[cfg(all(test, feature = "std", not(xlang_emulate_avx512)))]
mod tests {
    use super::*;
    use std::arch::is_x86_feature_detected as detected;

    #[test]
    fn detection_agrees_with_the_standard_library() {
        let avx2 = detected!("avx2") && detected!("fma");
        let avx512 = avx2
            && detected!("bmi2")
            && detected!("avx512f")
            && detected!("avx512vl")
            && detected!("avx512dq")
            && detected!("avx512bw");
        let best = best_isa();
        assert_eq!((best.includes(Isa::Avx2), best.includes(Isa::Avx512)), (avx2, avx512));
    }
}
