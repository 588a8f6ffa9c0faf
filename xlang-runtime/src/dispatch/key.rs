//! The key under which a decision is remembered, and how it shares a word with that decision.
//!
//! From the top, a word holds a hash of the sizes, the specialised shape that matched, the variants'
//! conditions that held, a flag and the choice. Only the hash is inexact, and what may run never
//! depends on it: a collision costs some speed at worst. New facts about a call, such as its
//! alignment, join the hash as one more size.

const CHOICE_BITS: u32 = 12;
const CONDITIONS_AT: u32 = CHOICE_BITS + 1;
const CASE_AT: u32 = CONDITIONS_AT + 6;
const HASH_AT: u32 = CASE_AT + 10;

/// Multiplying by 2^64 over the golden ratio spreads neighbouring values evenly.
const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// Keeps a word from matching on the fast path.
pub(super) const WITHHELD: u64 = 1 << CHOICE_BITS;

/// The calls that share one decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Key(pub(crate) u64);

impl Key {
    /// `case` is the number of the specialised shape that matched, from 1, or else 0. Bit `i` of
    /// `conditions` tells whether that case's condition `i` holds. `sizes` are those that the case
    /// leaves open. There are at most 1024 cases and 6 conditions.
    #[inline(always)]
    pub fn new(case: u16, conditions: u8, sizes: &[i64]) -> Key {
        let mut packed = 0u64;
        if sizes.iter().fold(0, |all, &size| all | size as u64) < EXACT {
            for &size in sizes {
                packed = packed.rotate_left(CLASS_BITS) ^ size as u64;
            }
        } else {
            for &size in sizes {
                packed = packed.rotate_left(CLASS_BITS) ^ size_class(size);
            }
        }
        Key::of_packed(case, conditions, packed)
    }

    #[inline(always)]
    fn of_packed(case: u16, conditions: u8, packed: u64) -> Key {
        let exact = u64::from(case) << CASE_AT | u64::from(conditions) << CONDITIONS_AT;
        let hash = (packed ^ exact << 32).wrapping_mul(GOLDEN) >> HASH_AT;
        // The lowest bit of the hash keeps every key apart from an empty word.
        Key((hash | 1) << HASH_AT | exact)
    }

    /// The key that all sizes share which round up to the same half octaves: 4, 6, 8, 12, 16, 24.
    pub(crate) fn coarse(self, sizes: &[i64]) -> Key {
        let pack = |packed: u64, size: &i64| {
            packed.rotate_left(CLASS_BITS) ^ half_octave(size.wrapping_sub(1))
        };
        Key::of_packed(self.case(), self.conditions(), sizes.iter().fold(0, pack))
    }

    /// Another key for each `salt`, with the same case and conditions.
    pub(crate) fn salted(self, salt: usize) -> Key {
        Key(self.0 ^ (salt as u64).wrapping_mul(GOLDEN) >> (HASH_AT + 1) << (HASH_AT + 1))
    }

    pub(crate) fn case(self) -> u16 {
        (self.0 >> CASE_AT & ((1 << (HASH_AT - CASE_AT)) - 1)) as u16
    }

    pub(crate) fn conditions(self) -> u8 {
        (self.0 >> CONDITIONS_AT & ((1 << (CASE_AT - CONDITIONS_AT)) - 1)) as u8
    }

    /// A number below `places`, which is at most 65536.
    #[inline(always)]
    pub(super) fn home(self, places: usize) -> usize {
        (((self.0 >> 48) * places as u64) >> 16) as usize
    }

    /// The choice in `word`, published or not, if the word is for this key.
    pub(super) fn choice_in(self, word: u64) -> Option<usize> {
        let choice = (word ^ self.0) & !WITHHELD;
        (choice < WITHHELD).then_some(choice as usize)
    }
}

/// Sizes below this are told apart exactly.
const EXACT: u64 = 128;

const CLASS_BITS: u32 = 11;

/// Larger sizes share a class with those in the same half of an octave. Multiples of 128, which as
/// strides fall into few cache sets, have classes of their own.
#[inline(always)]
pub(crate) fn size_class(size: i64) -> u64 {
    let bucket = half_octave(size) << 1 | u64::from(size & 127 == 0);
    if (size as u64) < EXACT { size as u64 } else { bucket }
}

/// The size that stands for all of its class.
pub fn typical(size: i64) -> i64 {
    let least = half_octave(size) as u32 * (1 << 22);
    match size {
        _ if (size as u64) < EXACT => size,
        _ if size & 127 == 0 => f32::from_bits(least) as i64,
        _ => f32::from_bits(least | 1 << 21) as i64 | 1,
    }
}

/// A float's sign, exponent and first digit.
#[inline(always)]
fn half_octave(size: i64) -> u64 {
    u64::from((size as f32).to_bits() >> 22)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_sizes_are_exact_and_large_ones_are_bucketed() {
        let key = |m, n| Key::new(0, 0, &[m, n]);
        assert_ne!(key(126, 3), key(127, 3));
        assert_ne!(key(3, 4), key(4, 3));
        assert_eq!(key(1000, 3), key(1001, 3));
        assert_ne!(key(1000, 3), key(1000, 4));
        assert_ne!(key(1000, 3), key(1500, 3));
        assert_ne!(key(1024, 3), key(1025, 3));
        assert_ne!(key(-1000, 3), key(1000, 3));
    }

    #[test]
    fn each_class_has_one_typical_size() {
        let mut seen = [None; 1 << CLASS_BITS];
        for size in 0..5000 {
            assert_eq!(size_class(typical(size)), size_class(size));
            assert_eq!(
                *seen[size_class(size) as usize].get_or_insert(typical(size)),
                typical(size)
            );
        }
    }

    #[test]
    fn the_case_and_the_conditions_are_exact() {
        let key = Key::new(1023, 0b10_1001, &[i64::MAX, i64::MIN]);
        assert_eq!((key.case(), key.conditions()), (1023, 0b10_1001));
        assert_eq!(key.choice_in(key.0 | WITHHELD | 4095), Some(4095));
        assert_eq!(key.choice_in(key.0 ^ 1 << CONDITIONS_AT), None);
        assert_eq!(Key::new(0, 0, &[]).choice_in(0), None);
    }
}
