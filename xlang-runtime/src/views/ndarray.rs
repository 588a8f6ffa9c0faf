//! Views of ndarray's arrays.

use super::View;
use super::grid::Grid;
use ndarray::{ArrayBase, ArrayRef, Data, DataMut, Dimension};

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
    ($([$($generics:tt)*] $ty:ty, $writes:literal $(, $view_mut:ident)?;)*) => {$(
        impl<T, D: Dimension, $($generics)* const RANK: usize> Grid<RANK, $writes> for $ty {
            type Element = T;

            const HAS_METHODS: bool = true;

            #[inline(always)]
            fn view(&self) -> View<T> {
                view::<T, D, RANK>(self, self.as_ptr().cast_mut())
            }

            $(
                /// This copies an array that is shared, as any write does, and may change its strides.
                #[inline(always)]
                fn $view_mut(&mut self) -> View<T> {
                    let first = self.as_mut_ptr();
                    view::<T, D, RANK>(self, first)
                }
            )?
        }
    )*};
}

arrays! {
    [] ArrayRef<T, D>, false;
    [] ArrayRef<T, D>, true, view_mut;
    [S: Data<Elem = T>,] ArrayBase<S, D, T>, false;
    [S: DataMut<Elem = T>,] ArrayBase<S, D, T>, true, view_mut;
}
