//! Room at the end of a `Vec`, for a nest that pushes onto it.

use super::{Tag, View};

#[cfg(feature = "std")]
type Vector<E> = Vec<E>;
/// Without `std`, no type is known to be a `Vec`.
#[cfg(not(feature = "std"))]
type Vector<E> = [E; 0];

#[cfg_attr(not(feature = "std"), allow(dead_code))]
pub struct Appender<E>(Option<*mut Vector<E>>);

impl<E> Clone for Appender<E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E> Copy for Appender<E> {}

#[cfg(feature = "std")]
impl<E> super::probe::Probe<'_, Vec<E>, true> {
    #[inline(always)]
    #[allow(
        clippy::extra_unused_type_parameters,
        reason = "the fallback of the same name needs it"
    )]
    pub fn appender<D, const METHODS: bool>(self) -> Appender<E> {
        if let Self::Exclusive(vector) = self { Appender(Some(vector)) } else { Appender::NONE }
    }
}

#[cfg_attr(not(feature = "std"), allow(unused_variables))]
impl<E> Appender<E> {
    pub(super) const NONE: Appender<E> = Appender(None);

    #[inline(always)]
    pub fn tag(self) -> Tag<E> {
        Tag::NEW
    }

    /// `count` uninitialised elements after the last, if they are of type `N`.
    ///
    /// # Safety
    /// See the module.
    #[inline(always)]
    pub unsafe fn reserve<N>(self, count: i64) -> View<E> {
        #[cfg(feature = "std")]
        if let (true, Some(vector), Ok(count)) =
            (self.tag().is::<N>(), self.0, usize::try_from(count))
        {
            // SAFETY: the caller's promise.
            let vector = unsafe { &mut *vector };
            if vector.try_reserve(count).is_ok() {
                return View::strided(
                    vector.spare_capacity_mut().as_mut_ptr().cast(),
                    [count],
                    [1],
                );
            }
        }
        View::NONE
    }

    /// # Safety
    /// See the module. `room` is from [`Appender::reserve`], and a kernel has written all of it.
    #[inline(always)]
    pub unsafe fn commit(self, room: View<E>) {
        #[cfg(feature = "std")]
        if let (Some(vector), Some(written)) = (self.0, room.as_slice()) {
            // SAFETY: the caller's promise.
            unsafe { (*vector).set_len((*vector).len() + written.len()) };
        }
    }
}
