//! Arrays whose rows lie apart, such as `Vec<Vec<T>>`.

use super::container::Container;
use super::{Tag, View};
use core::mem::MaybeUninit;

/// A table with a pointer to the start of each row.
#[derive(Debug)]
#[repr(transparent)]
pub struct Rows<T>(*const *mut T);

impl<T> Rows<T> {
    /// `table` must stay valid for as long as [`Rows::row`] is called.
    #[inline(always)]
    pub const fn new(table: *const *mut T) -> Self {
        Rows(table)
    }

    /// The table itself.
    pub const fn as_ptr(self) -> *const *mut T {
        self.0
    }

    /// # Safety
    /// `index` is within the table.
    #[inline(always)]
    pub unsafe fn row(self, index: i64) -> *mut T {
        // SAFETY: the caller's promise.
        unsafe { *self.0.offset(index as isize) }
    }
}

impl<T> Rows<T> {
    /// The same rows, with another type of the same size.
    #[inline(always)]
    pub fn cast<U>(self) -> Rows<U> {
        Rows(self.0.cast())
    }
}

impl<T> Clone for Rows<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Rows<T> {}

/// The most rows whose table stays on the stack.
const INLINE_ROWS: usize = 128;

/// Room for the table of a [`Rows`].
pub struct RowTable {
    inline: [MaybeUninit<*mut ()>; INLINE_ROWS],
    #[cfg(feature = "std")]
    heap: Vec<*mut ()>,
}

impl Default for RowTable {
    #[inline(always)]
    fn default() -> RowTable {
        RowTable {
            inline: [const { MaybeUninit::uninit() }; INLINE_ROWS],
            #[cfg(feature = "std")]
            heap: Vec::new(),
        }
    }
}

impl RowTable {
    #[inline(always)]
    pub fn new() -> RowTable {
        RowTable::default()
    }

    #[inline]
    fn room<const HEAP: bool>(&mut self, rows: usize) -> Option<&mut [MaybeUninit<*mut ()>]> {
        #[cfg(feature = "std")]
        if HEAP && rows > INLINE_ROWS {
            self.heap.try_reserve_exact(rows).ok()?;
            return self.heap.spare_capacity_mut().get_mut(..rows);
        }
        self.inline.get_mut(..rows)
    }
}

/// Rows of values of type `E`, and the length of the shortest.
pub struct RowsView<E>(Option<(Rows<E>, usize)>);

impl<E> Clone for RowsView<E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E> Copy for RowsView<E> {}

impl<E> RowsView<E> {
    pub(super) const NONE: RowsView<E> = RowsView(None);

    #[inline(always)]
    pub fn tag(self) -> Tag<E> {
        Tag::NEW
    }

    #[inline(always)]
    pub fn of<T>(self) -> Option<Rows<T>> {
        let (rows, _) = self.0.filter(|_| self.tag().is::<T>())?;
        Some(rows.cast())
    }

    #[inline(always)]
    pub fn extent(self, _axis: usize) -> Option<i64> {
        self.0.filter(|_| size_of::<E>() > 0).map(|(_, len)| len as i64)
    }
}

impl<C: Container> View<C> {
    /// Lists the rows in `table`. With `UNIFORM`, they must all have one length.
    ///
    /// # Safety
    /// See the module. With `WRITES`, the view was taken for writing.
    #[inline]
    pub unsafe fn rows<const WRITES: bool, const UNIFORM: bool, const HEAP: bool>(
        self,
        table: &mut RowTable,
    ) -> RowsView<C::Element> {
        let mut list = || {
            let rows = self.as_slice()?;
            let entries = table.room::<HEAP>(rows.len())?;
            let (mut shortest, mut longest) = (usize::MAX, 0);
            for (at, entry) in entries.iter_mut().enumerate() {
                // SAFETY: the row exists, and the caller promises that it may be borrowed so.
                let row: *mut [C::Element] = unsafe {
                    let row = rows.cast::<C>().add(at);
                    if WRITES {
                        (*row).slice_mut()?
                    } else {
                        core::ptr::from_ref((*row).slice()).cast_mut()
                    }
                };
                entry.write(row.cast());
                (shortest, longest) = (shortest.min(row.len()), longest.max(row.len()));
            }
            let len = shortest.min(longest);
            (!UNIFORM || len == longest).then_some((Rows(entries.as_ptr().cast()), len))
        };
        RowsView(list())
    }
}
