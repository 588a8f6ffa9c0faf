//! Arrays whose rows lie apart, such as `Vec<Vec<T>>`.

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

impl<T> Clone for Rows<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Rows<T> {}
