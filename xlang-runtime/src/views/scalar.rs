//! Numbers that a nest only reads.

use super::Tag;
use super::view::LARGEST_PARAM;
use core::ops::Range;

/// One value that a nest only reads: a number, or a reference to one.
pub struct Scalar<T: ?Sized>(pub(super) *mut T);

impl<T: ?Sized> Clone for Scalar<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Scalar<T> {}

impl<T: ?Sized> Scalar<T> {
    #[inline(always)]
    pub fn tag(self) -> Tag<T> {
        Tag::NEW
    }

    /// Where the number is, if it is an `N`.
    #[inline(always)]
    unsafe fn find<N>(self) -> Option<*const N> {
        if self.tag().is::<&N>() || self.tag().is::<&mut N>() {
            // SAFETY: the place holds a reference, which has the layout of a pointer.
            return Some(unsafe { self.0.cast::<*const N>().read_unaligned() });
        }
        self.tag().is::<N>().then_some(self.0.cast::<N>().cast_const())
    }

    /// The number, if it is of the primitive type `N`. A constant that the user unwraps is `Some(N)`.
    ///
    /// # Safety
    /// See the module.
    #[inline(always)]
    pub unsafe fn get<N: Copy>(self) -> Option<N> {
        // SAFETY: each read is of the type that the place has.
        unsafe {
            if self.tag().is::<Option<N>>() {
                self.0.cast::<Option<N>>().read_unaligned()
            } else {
                Some(self.find::<N>()?.read_unaligned())
            }
        }
    }

    /// An integer or a `bool` as a kernel's parameter.
    ///
    /// # Safety
    /// See the module.
    #[inline(always)]
    pub unsafe fn param<N: Copy + TryInto<i64>>(self) -> Option<i64> {
        // SAFETY: the caller's promise.
        let value: i64 = unsafe { self.get::<N>() }?.try_into().ok()?;
        (-LARGEST_PARAM..=LARGEST_PARAM).contains(&value).then_some(value)
    }

    /// A signed integer of 32 bits or more, if its value is one that all such types have.
    ///
    /// # Safety
    /// See the module.
    #[inline(always)]
    pub unsafe fn offset(self) -> Option<i64> {
        // SAFETY: the caller's promise.
        let value = unsafe {
            self.param::<i32>()
                .or(self.param::<i64>())
                .or(self.param::<isize>().filter(|_| isize::BITS >= 32))
        };
        value.filter(|&value| i32::try_from(value).is_ok())
    }

    /// The same, for all integers of 32 bits or more.
    ///
    /// # Safety
    /// See the module.
    #[inline(always)]
    pub unsafe fn count(self) -> Option<i64> {
        // SAFETY: the caller's promise.
        let unsigned = unsafe {
            self.param::<u32>()
                .or(self.param::<u64>())
                .or(self.param::<usize>().filter(|_| usize::BITS >= 32))
        };
        // SAFETY: likewise.
        unsigned.or(unsafe { self.offset() }).filter(|value| (0..=i32::MAX.into()).contains(value))
    }

    /// # Safety
    /// See the module.
    #[inline(always)]
    pub unsafe fn addresses<N>(self) -> Range<usize> {
        // SAFETY: the caller's promise.
        let start = unsafe { self.find::<N>() }.map_or(self.0.addr(), <*const N>::addr);
        start..start + size_of::<N>()
    }
}
