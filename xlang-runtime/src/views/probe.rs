//! Borrowing something of unknown type, and viewing it if it turns out to be an array.

use super::View;
use super::appender::Appender;
use super::container::Container;
use super::grid::Grid;
use super::scalar::Scalar;

/// A borrowed value that may be a container.
pub enum Probe<'a, C: ?Sized, const WRITES: bool> {
    Shared(&'a C),
    Exclusive(&'a mut C),
    /// It could not be borrowed for writing.
    Refused,
    /// It was picked at an index that is out of bounds, so a nest that runs does not use it.
    Absent,
}

/// Method calls borrow a variable, or reborrow a reference, whichever it is.
pub trait Borrow {
    #[inline(always)]
    fn xlang_shared(&self) -> Probe<'_, Self, false> {
        Probe::Shared(self)
    }

    #[inline(always)]
    fn xlang_exclusive(&mut self) -> Probe<'_, Self, true> {
        Probe::Exclusive(self)
    }
}

impl<C: ?Sized> Borrow for C {}

/// For what a loop consumes, and so need not be `mut`: this applies if it is a `&mut`.
pub trait Lent {
    #[inline(always)]
    fn xlang_lent(&mut self) -> Probe<'_, Self, true> {
        Probe::Exclusive(self)
    }
}

impl<C: ?Sized> Lent for C {}

/// Anything else is borrowed by `&` before `&mut` is tried.
pub trait NotLent {
    #[inline(always)]
    fn xlang_lent(&self) -> Probe<'_, Self, false> {
        Probe::Refused
    }
}

impl<C: ?Sized> NotLent for C {}

impl<C: ?Sized + Container, const WRITES: bool> Probe<'_, C, WRITES> {
    /// `D` is the element type for a container that is not known. `METHODS` says whether the user
    /// relies on more than indexing.
    #[inline(always)]
    #[allow(
        clippy::extra_unused_type_parameters,
        reason = "the fallback of the same name needs it"
    )]
    pub fn elements<D, const METHODS: bool>(self) -> View<C::Element> {
        match self {
            Probe::Shared(container) => {
                View::of_slice(core::ptr::from_ref(container.slice()).cast_mut())
            }
            Probe::Exclusive(container) => {
                container.slice_mut().map_or(View::NONE, |slice| View::of_slice(slice))
            }
            Probe::Absent => View::of_slice(&mut [] as &mut [_]),
            Probe::Refused => View::NONE,
        }
    }
}

impl<C: ?Sized, const WRITES: bool> Probe<'_, C, WRITES> {
    #[inline(always)]
    fn grid<const RANK: usize, const METHODS: bool>(self) -> View<C::Element>
    where
        C: Grid<RANK, WRITES>,
    {
        match self {
            _ if METHODS && !C::HAS_METHODS => View::NONE,
            Probe::Shared(grid) => grid.view(),
            Probe::Exclusive(grid) => grid.view_mut(),
            Probe::Refused | Probe::Absent => View::NONE,
        }
    }
}

macro_rules! ranks {
    ($($name:ident $rank:literal)*) => {
        $(impl<C: ?Sized + Grid<$rank, WRITES>, const WRITES: bool> Probe<'_, C, WRITES> {
            #[inline(always)]
            #[allow(clippy::extra_unused_type_parameters, reason = "the fallback of the same name needs it")]
            pub fn $name<D, const METHODS: bool>(self) -> View<C::Element> {
                self.grid::<$rank, METHODS>()
            }
        })*

        /// The last choice, since its methods borrow the probe.
        pub trait Unknown {
            #[inline(always)]
            fn appender<D, const METHODS: bool>(&self) -> Appender<D> {
                Appender::NONE
            }

            #[inline(always)]
            fn elements<D, const METHODS: bool>(&self) -> View<D> {
                View::NONE
            }

            $(
                #[inline(always)]
                fn $name<D, const METHODS: bool>(&self) -> View<D> {
                    View::NONE
                }
            )*
        }
    };
}

ranks!(cells2 2 cells3 3 cells4 4);

impl<C: ?Sized, const WRITES: bool> Unknown for Probe<'_, C, WRITES> {}

/// The second choice for `a[i]`.
pub trait AsGrid {
    type Element;

    fn elements<D, const METHODS: bool>(self) -> View<Self::Element>;
}

impl<C: ?Sized + Grid<1, WRITES>, const WRITES: bool> AsGrid for Probe<'_, C, WRITES> {
    type Element = C::Element;

    #[inline(always)]
    fn elements<D, const METHODS: bool>(self) -> View<C::Element> {
        self.grid::<1, METHODS>()
    }
}

/// A view of one value that is only read.
#[inline(always)]
pub fn shared<T: ?Sized>(place: *const T) -> Scalar<T> {
    Scalar(place.cast_mut())
}

/// A view of one value that is written.
#[inline(always)]
pub fn exclusive<T>(place: *mut T) -> View<T> {
    View::strided(place, [], [])
}
