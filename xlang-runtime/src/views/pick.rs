//! One of the containers inside another.

use super::Tag;
use super::probe::Probe;
use core::ops::Range;

pub struct Pick<C> {
    /// Whether the outer container is one that xlang knows.
    pub(super) is_known: bool,
    /// `None` if an index is out of bounds.
    pub(super) place: Option<*mut C>,
}

impl<C> Pick<C> {
    #[inline(always)]
    pub fn tag(&self) -> Tag<C> {
        Tag::NEW
    }

    /// # Safety
    /// See the module. With `WRITES`, the outer view was taken for writing.
    #[inline(always)]
    pub unsafe fn probe<'a, const WRITES: bool>(&self) -> Probe<'a, C, WRITES> {
        match self.place {
            None if self.is_known => Probe::Absent,
            // SAFETY: the value exists, and the caller promises that it may be borrowed so.
            Some(place) if place.is_aligned() => unsafe {
                if WRITES { Probe::Exclusive(&mut *place) } else { Probe::Shared(&*place) }
            },
            _ => Probe::Refused,
        }
    }

    #[inline(always)]
    pub fn addresses(&self) -> Range<usize> {
        self.place.map_or(0..0, |place| place.addr()..place.addr() + size_of::<C>())
    }
}

/// `constant` plus the sum of each factor times its value, if that is a `usize`.
#[inline(always)]
pub fn position<const N: usize>(constant: i32, terms: [(i32, Option<usize>); N]) -> Option<usize> {
    let add = |sum: i128, &(factor, value): &(i32, Option<usize>)| {
        Some(sum + i128::from(factor) * value? as i128)
    };
    terms.iter().try_fold(constant.into(), add)?.try_into().ok()
}
