//! Classes of processor: the same winners are expected on all processors of one class.

use super::{Isa, probe};
use core::fmt;
use core::sync::atomic::{AtomicU32, Ordering};

/// A microarchitecture, a usable instruction set and cache sizes. Its text, as in
/// `amd-26-2 avx512 48K 1024K 32768K`, is part of the format of `xlang.lock`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CpuClass<'a> {
    hardware: Hardware<'a>,
    isa: Isa,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Hardware<'a> {
    pub vendor: &'a str,
    pub family: u32,
    pub model: u32,
    /// The data caches in KiB, nearest first. Zero where unknown.
    pub caches: [u32; 3],
}

impl CpuClass<'static> {
    /// This processor, when it is held to `isa`.
    pub fn current(isa: Isa) -> Self {
        CpuClass { hardware: remembered_hardware(), isa }
    }
}

const VENDORS: [&str; 7] = ["intel", "amd", "hygon", "x86", "apple", "arm", "other"];

/// An index into `VENDORS`, once the processor has been questioned. Threads that race to do so store
/// equal values.
static VENDOR: AtomicU32 = AtomicU32::new(u32::MAX);
/// The caches, the family and the model.
static NUMBERS: [AtomicU32; 5] = [const { AtomicU32::new(0) }; 5];

/// The size of the data cache of this level, from 0. Zero where it is unknown.
#[inline]
pub(crate) fn cache_kib(level: usize) -> u32 {
    if VENDOR.load(Ordering::Acquire) == u32::MAX {
        return question_hardware().caches[level];
    }
    NUMBERS[level].load(Ordering::Relaxed)
}

fn remembered_hardware() -> Hardware<'static> {
    let Some(vendor) = VENDORS.get(VENDOR.load(Ordering::Acquire) as usize) else {
        return question_hardware();
    };
    let [caches @ .., family, model] = NUMBERS.each_ref().map(|n| n.load(Ordering::Relaxed));
    Hardware { vendor, family, model, caches }
}

#[cold]
fn question_hardware() -> Hardware<'static> {
    let found = probe::hardware();
    let values = found.caches.into_iter().chain([found.family, found.model]);
    NUMBERS.iter().zip(values).for_each(|(cell, value)| cell.store(value, Ordering::Relaxed));
    if let Some(index) = VENDORS.iter().position(|&vendor| vendor == found.vendor) {
        VENDOR.store(index as u32, Ordering::Release);
    }
    found
}

impl<'a> CpuClass<'a> {
    /// Reads what `Display` writes. Words that a later release appends are ignored.
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut words = text.split_ascii_whitespace();
        let mut name = words.next()?.split('-');
        let (vendor, family, model) = (name.next()?, name.next()?, name.next()?);
        let isa = Isa::from_name(words.next()?)?;
        let mut size = || words.next()?.strip_suffix('K')?.parse().ok();
        let caches = [size()?, size()?, size()?];
        let (family, model) = (family.parse().ok()?, model.parse().ok()?);
        Some(CpuClass { hardware: Hardware { vendor, family, model, caches }, isa })
    }

    /// Orders classes by how well their winners should suit this one: the instruction set counts
    /// most, then the vendor, the family, the cache sizes and the model.
    pub fn distance(&self, other: &CpuClass) -> impl Ord + Copy + use<> {
        let (ours, theirs) = (&self.hardware, &other.hardware);
        let ratio = |level: usize| {
            let (a, b) = (ours.caches[level].max(1), theirs.caches[level].max(1));
            u64::from(a.max(b)) * 16 / u64::from(a.min(b))
        };
        (
            (self.isa != other.isa, self.isa.rank().abs_diff(other.isa.rank())),
            ours.vendor != theirs.vendor,
            ours.family.abs_diff(theirs.family),
            [ratio(0), ratio(1), ratio(2)],
            ours.model.abs_diff(theirs.model),
        )
    }
}

impl fmt::Display for CpuClass<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Hardware { vendor, family, model, caches: [l1, l2, l3] } = self.hardware;
        write!(out, "{vendor}-{family}-{model} {} {l1}K {l2}K {l3}K", self.isa)
    }
}

#[cfg(all(test, feature = "std"))]
mod tests {
    use super::*;

    #[test]
    fn the_text_reads_back() {
        let first = CpuClass::current(Isa::best());
        assert_eq!(CpuClass::current(Isa::best()), first);
        assert_eq!(CpuClass::parse(&first.to_string()), Some(first));
        assert_eq!(CpuClass::parse("amd avx2"), None);
    }

    #[test]
    fn nearer_classes_sort_first() {
        let classes = [
            "amd-26-2 avx512 48K 1024K 32768K",
            "amd-26-68 avx512 48K 1024K 32768K",
            "amd-26-17 avx512 48K 1024K 16384K",
            "amd-25-17 avx512 32K 1024K 32768K",
            "intel-6-143 avx512 48K 2048K 107520K",
            "amd-26-2 avx2 48K 1024K 32768K",
            "apple-0-0 neon 0K 0K 0K",
        ]
        .map(|text| CpuClass::parse(text).unwrap());
        let distances = classes.map(|class| classes[0].distance(&class));
        assert!(distances.windows(2).all(|pair| pair[0] < pair[1]));
    }
}
