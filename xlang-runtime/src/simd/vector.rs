//! What every vector can do, defined lane by lane.

use super::{Convert, Lane, at};
use core::mem::MaybeUninit;

/// One bit for each lane, lane 0 lowest. Bits past the last lane mean nothing.
pub type Mask = u64;

/// The first `count` lanes; none if it is negative.
#[inline(always)]
pub fn first_lanes(count: i64) -> Mask {
    if count >= 64 { !0 } else { !(!0 << count.max(0)) }
}

/// A type that is nothing but lanes. It is not exported, so no other type can claim to be one.
pub trait Register: Copy {
    type Lane: Lane;
    /// The register, with all of its lanes.
    type Whole: Vector;
}

/// Repeats `$body` with `$index` from 0 up to `$count`. An iterator would cost users compile time.
macro_rules! each {
    ($index:ident < $count:expr => $body:expr) => {{
        let mut $index = 0;
        while $index < $count {
            $body;
            $index += 1;
        }
    }};
}
pub(super) use each;

/// Those of the first `LANES` lanes that pass `test`.
#[inline(always)]
pub fn lanes_where<const LANES: usize>(test: impl Fn(usize) -> bool) -> Mask {
    let mut mask = 0;
    each!(lane < LANES => mask |= Mask::from(test(lane)) << lane);
    mask
}

/// A SIMD vector. It lives in a register-typed field, which is what makes LLVM rebuild the loops
/// below into single instructions.
pub trait Vector: Register {
    const LANES: usize = size_of::<Self>() / size_of::<Self::Lane>();
    /// The lanes in 16 bytes. Shuffles within such a block are the cheapest.
    const BLOCK: usize = 16 / size_of::<Self::Lane>();

    #[inline(always)]
    unsafe fn zero() -> Self {
        core::mem::zeroed()
    }

    #[inline(always)]
    unsafe fn lane(&self, lane: usize) -> Self::Lane {
        *(self as *const Self as *const Self::Lane).add(lane)
    }

    #[inline(always)]
    unsafe fn from_fn(value: impl Fn(usize) -> Self::Lane) -> Self {
        let mut vector = Self::zero();
        each!(lane < Self::LANES => *(&raw mut vector as *mut Self::Lane).add(lane) = value(lane));
        vector
    }

    #[inline(always)]
    unsafe fn splat(value: Self::Lane) -> Self {
        Self::from_fn(|_| value)
    }

    #[inline(always)]
    unsafe fn map<A: Vector>(a: A, op: impl Fn(A::Lane) -> Self::Lane) -> Self {
        Self::from_fn(|lane| op(a.lane(lane)))
    }

    #[inline(always)]
    unsafe fn zip<A: Vector>(a: A, b: A, op: impl Fn(A::Lane, A::Lane) -> Self::Lane) -> Self {
        Self::from_fn(|lane| op(a.lane(lane), b.lane(lane)))
    }

    /// Makes LLVM have the value in a register by here. In long unrolled code it would otherwise
    /// finish one accumulator after another, and spill the operands that they share.
    #[inline(always)]
    unsafe fn settle(self) {}

    /// In each block, lanes of `a` and `b` by turns: from their low halves, and from their high ones.
    #[inline(always)]
    unsafe fn riffle(a: Self, b: Self) -> [Self; 2] {
        [0, Self::BLOCK / 2].map(|half| {
            Self::from_fn(|lane| {
                let source = lane - lane % Self::BLOCK + half + lane % Self::BLOCK / 2;
                if lane % 2 == 0 { a.lane(source) } else { b.lane(source) }
            })
        })
    }

    /// Exchanges the odd blocks of `a` with the even blocks of `b`.
    #[inline(always)]
    unsafe fn swap_blocks(a: Self, b: Self) -> [Self; 2] {
        let is_even = |lane: usize| lane & Self::BLOCK == 0;
        [
            Self::from_fn(|l| if is_even(l) { a.lane(l) } else { b.lane(l - Self::BLOCK) }),
            Self::from_fn(|l| if is_even(l) { a.lane(l + Self::BLOCK) } else { b.lane(l) }),
        ]
    }

    /// Combines the lanes pairwise, by halves.
    #[inline(always)]
    unsafe fn reduce(mut self, op: impl Fn(Self::Lane, Self::Lane) -> Self::Lane) -> Self::Lane {
        each!(round < Self::LANES.ilog2() => {
            let half = Self::LANES >> (round + 1);
            self = Self::zip(self, Self::from_fn(|lane| self.lane(lane ^ half)), &op);
        });
        self.lane(0)
    }

    /// The same bits, as lanes of another type.
    #[inline(always)]
    unsafe fn from_bits<A: Vector>(a: A) -> Self {
        const { assert!(size_of::<A>() == size_of::<Self>()) };
        core::mem::transmute_copy(&a)
    }

    /// See [`Convert`].
    #[inline(always)]
    unsafe fn convert<A: Vector>(a: A) -> Self
    where
        Self::Whole: Convert<A::Whole>,
    {
        Self::from_bits(Self::Whole::step(A::Whole::from_bits(a)))
    }

    unsafe fn and(a: Self, b: Self) -> Self;
    unsafe fn or(a: Self, b: Self) -> Self;
    unsafe fn xor(a: Self, b: Self) -> Self;

    #[inline(always)]
    unsafe fn not(a: Self) -> Self {
        Self::xor(a, Self::splat(Lane::ONES))
    }

    /// Selects by the lanes of a comparison. LLVM knows this form for a blend.
    #[inline(always)]
    unsafe fn blend(test: Self, set: Self, clear: Self) -> Self {
        Self::or(Self::and(test, set), Self::and(Self::not(test), clear))
    }

    #[inline(always)]
    unsafe fn top_bits(self) -> Mask {
        let mut mask = 0;
        each!(lane < Self::LANES => mask |= Mask::from(self.lane(lane).top_bit()) << lane);
        mask
    }

    #[inline(always)]
    unsafe fn select(mask: Mask, set: Self, clear: Self) -> Self {
        Self::from_fn(|lane| if mask >> lane & 1 != 0 { set.lane(lane) } else { clear.lane(lane) })
    }

    #[inline]
    unsafe fn load(base: *mut Self::Lane, index: i64) -> Self {
        (*(at(base, index) as *const Unaligned<Self>)).0
    }

    /// For memory of which some lanes are not initialised.
    #[inline]
    unsafe fn load_bytes(from: *mut Self::Lane) -> MaybeUninit<Self> {
        (*(from as *const Unaligned<MaybeUninit<Self>>)).0
    }

    #[inline]
    unsafe fn store(base: *mut Self::Lane, index: i64, value: Self) {
        *(at(base, index) as *mut Unaligned<Self>) = Unaligned(value);
    }

    /// Inactive lanes are zero.
    #[inline(always)]
    unsafe fn load_masked(from: *mut Self::Lane, mask: Mask) -> Self {
        Self::gather(mask, |lane| from.wrapping_add(lane))
    }

    #[inline(always)]
    unsafe fn store_masked(to: *mut Self::Lane, mask: Mask, value: Self) {
        Self::scatter(mask, |lane| to.wrapping_add(lane), value);
    }

    /// Inactive lanes are zero, and their addresses are not computed.
    #[inline(always)]
    unsafe fn gather(mask: Mask, address: impl Fn(usize) -> *mut Self::Lane) -> Self {
        Self::from_fn(|lane| if mask >> lane & 1 != 0 { *address(lane) } else { Lane::ZERO })
    }

    /// Stores in the order of the lanes.
    #[inline(always)]
    unsafe fn scatter(mask: Mask, address: impl Fn(usize) -> *mut Self::Lane, value: Self) {
        each!(lane < Self::LANES => if mask >> lane & 1 != 0 { *address(lane) = value.lane(lane) });
    }
}

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Unaligned<T>(T);
