//! Views of nalgebra's matrices and vectors.

use super::View;
use super::grid::Grid;
use nalgebra::{
    ArrayStorage, Const, Dim, Matrix, RawStorage, RawStorageMut, VecStorage, ViewStorage,
    ViewStorageMut,
};

/// With one axis asked for, a matrix is its elements column by column, as `iter` and `[i]` give them.
#[inline(always)]
fn view<T, R: Dim, C: Dim, S: RawStorage<T, R, C>, const RANK: usize>(
    matrix: &Matrix<T, R, C, S>,
    first: *mut T,
) -> View<T> {
    let ((rows, columns), (down, across)) = (matrix.shape(), matrix.strides());
    match RANK {
        2 => View::strided(first, [rows, columns], [down, across]),
        1 if columns == 1 || across == rows * down => {
            View::strided(first, [rows * columns], [down])
        }
        1 if rows == 1 => View::strided(first, [columns], [across]),
        _ => View::NONE,
    }
}

macro_rules! matrices {
    ($([$($generics:tt)*] $rows:ty, $columns:ty, $storage:ty => |$data:ident| $mutable:expr;)*) => {$(
        impl<$($generics)*, T, const RANK: usize, const WRITES: bool> Grid<RANK, WRITES> for Matrix<T, $rows, $columns, $storage>
        where
            $storage: RawStorage<T, $rows, $columns>,
        {
            type Element = T;

            const HAS_METHODS: bool = true;

            #[inline(always)]
            fn view(&self) -> View<T> {
                view::<T, _, _, _, RANK>(self, self.data.ptr().cast_mut())
            }

            #[inline(always)]
            fn view_mut(&mut self) -> View<T> {
                let $data = &mut self.data;
                let first: Option<*mut T> = $mutable;
                first.map_or(View::NONE, |first| view::<T, _, _, _, RANK>(self, first))
            }
        }
    )*};
}

matrices! {
    [const R: usize, const C: usize] Const<R>, Const<C>, ArrayStorage<T, R, C> => |data| Some(data.0.as_mut_ptr().cast());
    [R: Dim, C: Dim] R, C, VecStorage<T, R, C> => |data| Some(data.as_mut_slice().as_mut_ptr());
    ['a, R: Dim, C: Dim, A: Dim, B: Dim] R, C, ViewStorageMut<'a, T, R, C, A, B> => |data| Some(data.ptr_mut());
    ['a, R: Dim, C: Dim, A: Dim, B: Dim] R, C, ViewStorage<'a, T, R, C, A, B> => |_data| None;
}
