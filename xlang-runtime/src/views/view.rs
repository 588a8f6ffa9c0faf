//! Where some values lie in memory: a first one, and a length and a stride for each axis.

use super::Tag;
use super::pick::Pick;
use core::ops::Range;

const MOST_AXES: usize = 4;

/// No larger integer is passed to a kernel, which relies on that for sums of them.
pub(super) const LARGEST_PARAM: i64 = 1 << 47;

/// Values of type `E`. All but its pointer is a constant in optimised code.
pub struct View<E> {
    first: *mut E,
    is_valid: bool,
    rank: usize,
    extents: [usize; MOST_AXES],
    /// In bytes.
    strides: [usize; MOST_AXES],
}

impl<E> Clone for View<E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E> Copy for View<E> {}

impl<E> View<E> {
    /// What an unknown container gives. Every question to it is answered with `None`.
    pub(super) const NONE: View<E> = View {
        first: core::ptr::null_mut(),
        is_valid: false,
        rank: 0,
        extents: [1; MOST_AXES],
        strides: [0; MOST_AXES],
    };

    #[inline(always)]
    pub(super) fn of_slice(slice: *mut [E]) -> View<E> {
        View::strided(slice.cast(), [slice.len()], [1])
    }

    /// Every element that the shape and the strides describe must exist.
    #[inline(always)]
    pub(super) fn strided<const RANK: usize>(
        first: *mut E,
        shape: [usize; RANK],
        strides: [usize; RANK],
    ) -> View<E> {
        // Values of no size can be more numerous than a kernel can count.
        let mut view = View { first, is_valid: size_of::<E>() > 0, ..View::NONE };
        for axis in 0..RANK {
            view = view.along(shape[axis], strides[axis].wrapping_mul(size_of::<E>()));
        }
        view
    }

    /// Nothing, unless the shape and the strides stay within `elements`.
    #[inline(always)]
    pub(super) fn within<const RANK: usize>(
        elements: *mut [E],
        shape: [usize; RANK],
        strides: [usize; RANK],
    ) -> View<E> {
        let reach = |last: usize, axis: usize| {
            last.checked_add(shape[axis].checked_sub(1)?.checked_mul(strides[axis])?)
        };
        let fits = (0..RANK).try_fold(0, reach).is_some_and(|last| last < elements.len());
        if fits { View::strided(elements.cast(), shape, strides) } else { View::NONE }
    }

    #[inline(always)]
    fn along(mut self, extent: usize, stride: usize) -> View<E> {
        if self.rank < MOST_AXES {
            (self.extents[self.rank], self.strides[self.rank]) = (extent, stride);
        }
        self.is_valid &= self.rank < MOST_AXES;
        self.rank += 1;
        self
    }

    #[inline(always)]
    fn at<F>(self, first: *mut F) -> View<F> {
        View {
            first,
            is_valid: self.is_valid,
            rank: self.rank,
            extents: self.extents,
            strides: self.strides,
        }
    }

    #[inline(always)]
    pub fn tag(self) -> Tag<E> {
        Tag::NEW
    }

    /// A field of each value. `is_direct` says that the type has no `Deref` that could supply it.
    ///
    /// # Safety
    /// See the module. `project` is a field access.
    #[inline(always)]
    pub unsafe fn field<F>(self, is_direct: bool, project: impl FnOnce(&E) -> *const F) -> View<F> {
        if !self.is_valid || !is_direct || self.extents.contains(&0) || !self.first.is_aligned() {
            return View::NONE;
        }
        // SAFETY: there is a first value, and nothing else is using it.
        let offset = project(unsafe { &*self.first }).addr().wrapping_sub(self.first.addr());
        let is_inside = offset.checked_add(size_of::<F>()).is_some_and(|end| end <= size_of::<E>());
        if is_inside { self.at(self.first.wrapping_byte_add(offset).cast()) } else { View::NONE }
    }

    /// The one value at some indices, if there is any.
    #[inline(always)]
    pub fn pick<const RANK: usize>(self, indices: [Option<usize>; RANK]) -> Pick<E> {
        let step = |at: *mut E, axis: usize| {
            let index = indices[axis].filter(|&index| index < self.extents[axis])?;
            Some(at.wrapping_byte_add(index * self.strides[axis]))
        };
        let is_known = self.is_valid && self.rank == RANK;
        Pick { is_known, place: is_known.then(|| (0..RANK).try_fold(self.first, step)).flatten() }
    }

    /// The first value, if they are all of type `T` and aligned.
    #[inline(always)]
    pub fn of<T>(self) -> Option<*mut T> {
        let is_whole = |axis: usize| self.strides[axis].is_multiple_of(size_of::<T>());
        let is_right = self.is_valid && self.tag().is::<T>() && (0..MOST_AXES).all(is_whole);
        is_right.then_some(self.first.cast())
    }

    /// The same, for a field, which a packed struct may misalign.
    #[inline(always)]
    pub fn aligned<T>(self) -> Option<*mut T> {
        self.of::<T>().filter(|first| first.is_aligned())
    }

    /// The length along an axis.
    #[inline(always)]
    pub fn extent(self, axis: usize) -> Option<i64> {
        // Along an axis with a stride of zero, memory does not bound the length.
        let is_bounded =
            self.strides[axis] != 0 || self.extents[axis] as u64 <= LARGEST_PARAM as u64;
        (self.is_valid && is_bounded).then_some(self.extents[axis] as i64)
    }

    /// The stride along an axis, in values.
    #[inline(always)]
    pub fn stride(self, axis: usize) -> Option<i64> {
        let stride = self.strides[axis].checked_div(size_of::<E>())? as u64;
        (self.is_valid && stride <= LARGEST_PARAM as u64).then_some(stride as i64)
    }

    /// From the start of the first value to the end of the last.
    #[inline(always)]
    fn bytes(self) -> usize {
        if self.extents.contains(&0) {
            return 0;
        }
        (0..MOST_AXES).fold(size_of::<E>(), |bytes, axis| {
            bytes + (self.extents[axis] - 1) * self.strides[axis]
        })
    }

    /// How many values there is room for, from the first to the last.
    #[inline(always)]
    pub fn span(self) -> Option<i64> {
        self.is_valid.then_some(self.bytes().checked_div(size_of::<E>())? as i64)
    }

    #[inline(always)]
    pub fn addresses(self) -> Range<usize> {
        self.first.addr()..self.first.addr() + self.bytes()
    }

    /// The pointer and the length, if the values are a slice.
    #[inline(always)]
    pub(super) fn as_slice(self) -> Option<*mut [E]> {
        let is_slice = self.is_valid && self.rank == 1 && self.strides[0] == size_of::<E>();
        is_slice.then(|| core::ptr::slice_from_raw_parts_mut(self.first, self.extents[0]))
    }
}

impl<E, const N: usize> View<[E; N]> {
    /// The elements of nested arrays.
    #[inline(always)]
    pub fn inner<D>(self) -> View<E> {
        self.at(self.first.cast()).along(N, size_of::<E>())
    }
}

/// The answers for values that are not arrays.
pub trait Opaque: Sized {
    #[inline(always)]
    fn inner<D>(self) -> View<D> {
        View::NONE
    }

    /// # Safety
    /// None is needed. The signature is that of the method for containers.
    #[inline(always)]
    unsafe fn rows<const WRITES: bool, const UNIFORM: bool, const HEAP: bool>(
        self,
        _: &mut super::RowTable,
    ) -> super::rows::RowsView<()> {
        super::rows::RowsView::NONE
    }
}

impl<E> Opaque for View<E> {}

/// `Some` if two ranges of addresses have none in common.
#[inline(always)]
pub fn apart(one: Range<usize>, other: Range<usize>) -> Option<()> {
    super::check(one.end <= other.start || other.end <= one.start)
}
