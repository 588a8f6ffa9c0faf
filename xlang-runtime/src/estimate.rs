//! Evaluates the cost formulas that rank a kernel's variants for a new shape.
//!
//! A formula is data, because as code it would take a good part of a kernel's size and build time.
//! It is a list of steps, each of twelve bytes: an operation, the register for its result, two
//! registers to read, and a factor for each of those as a little-endian `f32`. Register 0 holds one.

/// The value of a formula's last step.
pub fn evaluate(formula: &[u8], parameters: &[i64]) -> f32 {
    let (mut registers, mut at_most, mut value) = ([1.0f32; 256], false, 0.0);
    let mut steps = formula.as_chunks::<12>().0.iter();
    while let Some(&[operation, result, left, right, a, b, c, d, e, f, g, h]) = steps.next() {
        let x = registers[usize::from(left)] * f32::from_le_bytes([a, b, c, d]);
        let y = registers[usize::from(right)] * f32::from_le_bytes([e, f, g, h]);
        value = match operation {
            b'+' => x + y,
            b'*' => x * y,
            b'/' => x / y,
            b'<' => min(x, y),
            b'>' => max(x, y),
            b'b' => blocks(x, y),
            b'c' => cascade(x, y as u32),
            b'p' => parameters[x as usize] as f32,
            b'k' => cache(x as usize),
            b'?' => [y, x][usize::from(at_most)],
            b'=' => {
                at_most = x <= y;
                continue;
            }
            // Skips so many steps if the last comparison held.
            _ => {
                steps = steps.as_slice()[if at_most { x as usize } else { 0 }..].iter();
                continue;
            }
        };
        registers[usize::from(result)] = value;
    }
    value
}

/// The bytes in the data cache of this level, from 0, or a usual size where the CPU does not say.
fn cache(level: usize) -> f32 {
    let known = crate::cpu::cache_kib(level);
    1024.0 * if known == 0 { [32, 512, 8192][level] } else { known } as f32
}

fn min(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

fn max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// `trips / size`, rounded up. Adding 2^23 rounds to an integer without a call or a conversion.
fn blocks(trips: f32, size: f32) -> f32 {
    const ROUNDS: f32 = 8_388_608.0;
    max(trips / size + 0.499 + ROUNDS - ROUNDS, 1.0)
}

/// Whole blocks of `size`, and one more for each power of two in what is left.
fn cascade(trips: f32, size: u32) -> f32 {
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
