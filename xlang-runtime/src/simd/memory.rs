//! Loads and stores of partial, folded, interleaved and transposed vectors.

use super::Vector;
use super::vector::each;
use core::mem::MaybeUninit;
use core::ptr::copy_nonoverlapping as copy;

/// The address of element `index`, which need not be in bounds.
#[inline(always)]
pub fn at<T>(base: *mut T, index: i64) -> *mut T {
    base.wrapping_offset(index as isize)
}

/// How many elements `address` lies past the start of an aligned vector of `lanes` of them.
#[inline(always)]
pub fn misalignment<T>(address: *mut T, lanes: usize) -> i64 {
    (address.addr() / size_of::<T>() % lanes) as i64
}

/// Asks for the cache line at `address`, which may be anywhere.
#[inline(always)]
pub fn prefetch<T>(address: *mut T) {
    // SAFETY: a prefetch never faults, and every CPU of these architectures has it.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    // SAFETY: as above.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        core::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(readonly, nostack, preserves_flags));
    }
    let _ = address;
}

#[inline(always)]
unsafe fn lanes_of<V: Vector>(vector: &mut V) -> *mut V::Lane {
    vector as *mut V as *mut V::Lane
}

/// Ways to move vectors that need no mask. A load can take its value from the store before it only
/// if neither is masked, so these are faster on data that was just written.
pub trait Layouts: Vector {
    /// Cuts the vector into `PARTS` equal parts, and loads the first `COUNT` lanes of each part that
    /// has an address. The other lanes are zero.
    #[inline(always)]
    unsafe fn load_parts<const PARTS: usize, const COUNT: usize, const USED: usize>(
        from: [*mut Self::Lane; USED],
    ) -> Self {
        let mut vector = Self::zero();
        let lanes = lanes_of(&mut vector);
        each!(part < USED => copy(from[part], lanes.add(part * (Self::LANES / PARTS)), COUNT));
        vector
    }

    #[inline(always)]
    unsafe fn store_parts<const PARTS: usize, const COUNT: usize, const USED: usize>(
        to: [*mut Self::Lane; USED],
        mut value: Self,
    ) {
        let lanes = lanes_of(&mut value);
        each!(part < USED => copy(lanes.add(part * (Self::LANES / PARTS)), to[part], COUNT));
    }

    /// Lane `l` of vector `c` is `from[l * stride + c]`.
    #[inline(always)]
    unsafe fn load_transposed<const COLUMNS: usize>(
        from: *mut Self::Lane,
        stride: i64,
    ) -> [Self; COLUMNS] {
        let mut vectors = [Self::zero(); COLUMNS];
        each!(row < Self::LANES => {
            let to = lanes_of(&mut vectors[row % COLUMNS]).add(row / COLUMNS * COLUMNS);
            copy(at(from, row as i64 * stride), to, COLUMNS);
        });
        transpose_squares(vectors)
    }

    #[inline(always)]
    unsafe fn store_transposed<const COLUMNS: usize>(
        to: *mut Self::Lane,
        stride: i64,
        columns: [Self; COLUMNS],
    ) {
        let mut vectors = transpose_squares(columns);
        each!(row < Self::LANES => {
            let from = lanes_of(&mut vectors[row % COLUMNS]).add(row / COLUMNS * COLUMNS);
            copy(from, at(to, row as i64 * stride), COLUMNS);
        });
    }

    /// Lane `l` of vector `f` is `from[l * FIELDS + f]`, if bit `f` of `USED` is set. The other
    /// fields may be padding, and those that end the last record are not read.
    #[inline(always)]
    unsafe fn load_interleaved<const FIELDS: usize, const USED: u32>(
        from: *mut Self::Lane,
    ) -> [Self; FIELDS] {
        // The last vector is moved back so that it ends with the last element that may be read.
        let unread = FIELDS - 1 - USED.ilog2() as usize;
        let back = |vector: usize| if vector == FIELDS - 1 { unread } else { 0 };
        let mut whole = [MaybeUninit::<Self>::uninit(); FIELDS];
        each!(v < FIELDS => whole[v] = Self::load_bytes(at(from, (v * Self::LANES - back(v)) as i64)));
        let mut fields = [Self::zero(); FIELDS];
        each!(field < FIELDS => if USED >> field & 1 != 0 {
            fields[field] = Self::from_fn(|lane| {
                let element = lane * FIELDS + field;
                let v = element / Self::LANES;
                *whole[v].as_ptr().cast::<Self::Lane>().add(element % Self::LANES + back(v))
            })
        });
        fields
    }

    #[inline(always)]
    unsafe fn store_interleaved<const FIELDS: usize>(to: *mut Self::Lane, fields: [Self; FIELDS]) {
        each!(v < FIELDS => Self::store(to, (v * Self::LANES) as i64, Self::from_fn(|lane| {
            let element = v * Self::LANES + lane;
            fields[element % FIELDS].lane(element / FIELDS)
        })));
    }

    #[inline(always)]
    unsafe fn reverse(self) -> Self {
        Self::from_fn(|lane| self.lane(Self::LANES - 1 - lane))
    }
}

impl<V: Vector> Layouts for V {}

/// Transposes each `N` by `N` square of the `N` rows.
#[inline(always)]
unsafe fn transpose_squares<V: Vector, const N: usize>(mut rows: [V; N]) -> [V; N] {
    const { assert!(N.is_power_of_two() && N <= V::LANES && N <= 2 * V::BLOCK) };
    if const { N < V::BLOCK } {
        let mut columns = rows;
        each!(c < N => columns[c] = V::from_fn(|lane| rows[lane % N].lane(lane / N * N + c)));
        return columns;
    }
    // Shuffling rows like the halves of a deck of cards, as often as it takes, transposes blocks.
    each!(round < V::BLOCK.ilog2() => {
        let before = rows;
        each!(pair < N / 2 => {
            let top = pair + pair / (V::BLOCK / 2) * (V::BLOCK / 2);
            [rows[2 * pair], rows[2 * pair + 1]] = V::riffle(before[top], before[top + V::BLOCK / 2]);
        });
    });
    if const { N > V::BLOCK } {
        each!(top < N / 2 => {
            [rows[top], rows[top + N / 2]] = V::swap_blocks(rows[top], rows[top + N / 2]);
        });
    }
    rows
}
