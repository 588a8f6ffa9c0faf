//! The arithmetic of the cost formulas that rank a kernel's variants for a new shape.

/// The bytes in the data cache of this level, from 0, or a usual size where the CPU does not say.
#[inline]
pub fn cache(level: usize) -> f32 {
    let known = crate::cpu::cache_kib(level);
    1024.0 * if known == 0 { [32, 512][level] } else { known } as f32
}

#[inline]
pub fn min(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline]
pub fn max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// `trips / size`, rounded up. Adding 2^23 rounds to an integer without a call or a conversion.
#[inline]
pub fn blocks(trips: f32, size: f32) -> f32 {
    const ROUNDS: f32 = 8_388_608.0;
    max(trips / size + 0.499 + ROUNDS - ROUNDS, 1.0)
}

/// Whole blocks of `size`, and one more for each power of two in what is left.
#[inline]
pub fn cascade(trips: f32, size: u32) -> f32 {
    let trips = trips as u32;
    (trips / size + (trips % size).count_ones()).max(1) as f32
}

#[cfg(test)]
mod tests {
    #[test]
    fn blocks_round_up_and_cascades_count_their_pieces() {
        assert_eq!(
            [1.0, 24.0, 25.0, 48.0].map(|trips| super::blocks(trips, 24.0)),
            [1.0, 1.0, 2.0, 2.0]
        );
        assert_eq!([7.0, 8.0, 13.0].map(|trips| super::cascade(trips, 8)), [3.0, 1.0, 3.0]);
    }
}
