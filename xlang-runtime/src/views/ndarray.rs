//! Views of ndarray's arrays.

use super::View;
use super::grid::Grid;
use ndarray::{ArrayBase, ArrayRef, CowRepr, Dimension, OwnedArcRepr, OwnedRepr, ViewRepr};

/// With one axis asked for, an array of several is its elements in order, as `iter` gives them.
#[inline(always)]
fn view<T, D: Dimension, const RANK: usize>(array: &ArrayRef<T, D>, first: *mut T) -> View<T> {
    let (shape, strides) = (array.shape(), array.strides());
    if RANK == 1 && shape.len() != 1 && array.is_standard_layout() {
        return View::strided(first, [array.len()], [1]);
    }
    if shape.len() != RANK || strides.iter().any(|&stride| stride < 0) {
        return View::NONE;
    }
    View::strided::<RANK>(
        first,
        core::array::from_fn(|axis| shape[axis]),
        core::array::from_fn(|axis| strides[axis] as usize),
    )
}

macro_rules! arrays {
    ($($ty:ty => |$array:ident| $mutable:expr;)*) => {$(
        impl<T, D: Dimension, const RANK: usize> Grid<RANK> for $ty {
            type Element = T;

            const HAS_METHODS: bool = true;

            #[inline(always)]
            fn view(&self) -> View<T> {
                view::<T, D, RANK>(self, self.as_ptr().cast_mut())
            }

            #[inline(always)]
            fn view_mut(&mut self) -> View<T> {
                let $array = &mut *self;
                let first: Option<*mut T> = $mutable;
                first.map_or(View::NONE, |first| view::<T, D, RANK>(self, first))
            }
        }
    )*};
}

// Writing to a shared array copies it first, which is left to the loop as written.
arrays! {
    ArrayRef<T, D> => |array| Some(array.as_mut_ptr());
    ArrayBase<OwnedRepr<T>, D, T> => |array| Some(array.as_mut_ptr());
    ArrayBase<ViewRepr<&mut T>, D, T> => |array| Some(array.as_mut_ptr());
    ArrayBase<ViewRepr<&T>, D, T> => |_array| None;
    ArrayBase<OwnedArcRepr<T>, D, T> => |_array| None;
    ArrayBase<CowRepr<'_, T>, D, T> => |_array| None;
}
