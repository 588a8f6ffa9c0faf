//! The containers of the standard library whose `Index`, `len` and iterators are those of a slice.
//!
//! They are listed one by one: a type can deref to a slice and still have an `Index` of its own.

use core::cell::{Ref, RefMut};
#[cfg(feature = "std")]
use std::{
    borrow::Cow,
    rc::Rc,
    sync::{Arc, MutexGuard, RwLockReadGuard, RwLockWriteGuard},
};

pub trait Container {
    type Element;

    fn slice(&self) -> &[Self::Element];

    /// `None` if it gives no access for writing.
    #[inline(always)]
    fn slice_mut(&mut self) -> Option<&mut [Self::Element]> {
        None
    }
}

macro_rules! owners {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        impl<$($generics)*> Container for $ty {
            type Element = T;

            #[inline(always)]
            fn slice(&self) -> &[T] {
                self
            }

            #[inline(always)]
            fn slice_mut(&mut self) -> Option<&mut [T]> {
                Some(self)
            }
        }
    )*};
}

owners!([T] [T], [T, const N: usize] [T; N]);
#[cfg(feature = "std")]
owners!([T] Vec<T>);

/// It has no `Index`, and its `iter` is that of a slice of at most one.
impl<T> Container for Option<T> {
    type Element = T;

    #[inline(always)]
    fn slice(&self) -> &[T] {
        self.as_slice()
    }
}

macro_rules! pointers {
    ($($ty:ty $(: $slice_mut:ident)?),*) => {$(
        impl<C: ?Sized + Container> Container for $ty {
            type Element = C::Element;

            #[inline(always)]
            fn slice(&self) -> &[C::Element] {
                C::slice(self)
            }

            $(
                #[inline(always)]
                fn $slice_mut(&mut self) -> Option<&mut [C::Element]> {
                    C::slice_mut(self)
                }
            )?
        }
    )*};
}

pointers!(&C, Ref<'_, C>, &mut C: slice_mut, RefMut<'_, C>: slice_mut);
#[cfg(feature = "std")]
pointers!(Rc<C>, Arc<C>, RwLockReadGuard<'_, C>);
#[cfg(feature = "std")]
pointers!(Box<C>: slice_mut, MutexGuard<'_, C>: slice_mut, RwLockWriteGuard<'_, C>: slice_mut);

#[cfg(feature = "std")]
impl<T: Clone> Container for Cow<'_, [T]> {
    type Element = T;

    #[inline(always)]
    fn slice(&self) -> &[T] {
        self
    }
}
