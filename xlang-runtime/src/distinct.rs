//! Tests that the indices of an indirect write do not collide.

/// The elements `start..end`.
///
/// # Safety
/// Unless that range is empty, they are initialised, and nothing changes them meanwhile.
#[inline]
pub unsafe fn run<'a, T>(array: *mut T, start: i64, end: i64) -> &'a [T] {
    if end <= start {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { core::slice::from_raw_parts(array.offset(start as isize), (end - start) as usize) }
}

/// Whether each value is above the last. It has no early exit, so that it is vectorised.
#[inline]
pub fn increase<T: Copy + Ord>(values: &[T]) -> bool {
    values.iter().zip(values.iter().skip(1)).fold(true, |all, (a, b)| all & (a < b))
}

/// Whether no value occurs twice. False too if there is no memory to tell.
#[cfg(feature = "std")]
pub fn all_differ<T: Copy + Ord + Into<i128>>(values: &[T]) -> bool {
    if increase(values) {
        return true;
    }
    let ends = |(least, most): (T, T), &value| (least.min(value), most.max(value));
    let (least, most) = values.iter().fold((values[0], values[0]), ends);
    let words = (most.into() - least.into()) / 64 + 1;
    // A bit for each value in the range is quicker than sorting, unless the values are sparse.
    if words > 4 * values.len() as i128 {
        let mut sorted = Vec::new();
        return sorted.try_reserve_exact(values.len()).is_ok() && {
            sorted.extend_from_slice(values);
            sorted.sort_unstable();
            increase(&sorted)
        };
    }
    let mut seen: Vec<u64> = Vec::new();
    seen.try_reserve_exact(words as usize).is_ok() && {
        seen.extend(core::iter::repeat_n(0, words as usize));
        values.iter().all(|&value| {
            let at = (value.into() - least.into()) as u64;
            let (word, bit) = (&mut seen[(at / 64) as usize], 1 << (at % 64));
            *word ^= bit;
            *word & bit != 0
        })
    }
}

#[cfg(all(test, feature = "std"))]
mod tests {
    #[test]
    fn it_agrees_with_comparing_every_pair() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut answers = [0; 2];
        for scale in [1, 70, i64::MAX / 40].into_iter().cycle().take(900) {
            let values: Vec<_> =
                (0..random.usize(..14)).map(|_| random.i64(-30..30) * scale).collect();
            let differ = (0..values.len()).all(|at| !values[..at].contains(&values[at]));
            assert_eq!(super::all_differ(&values), differ, "{values:?}");
            answers[usize::from(differ)] += 1;
        }
        assert!(answers.iter().all(|&count| count > 100));
    }
}
