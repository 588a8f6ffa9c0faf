//! The arrays of ndarray and nalgebra, against the same loops without their attributes.

#[macro_use]
#[path = "../harness/mod.rs"]
mod harness;

use nalgebra::{DMatrix, DMatrixView, DVector};
use ndarray::{Array1, Array2, Array3, ArrayBase, ArrayView1, ArrayView2, Axis, Data, Ix2, s};

fn array(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    Array2::from_shape_vec((rows, columns), harness::data(rows * columns, seed)).unwrap()
}

differential! { ndarray_with_any_strides: Tuned;
    [] fn f(a: ArrayView2<f64>, b: &Array2<f64>) -> Array2<f64> {
        let mut c = Array2::zeros((a.nrows(), b.ncols()));
        for i in 0..a.nrows() { for j in 0..b.ncols() { for k in 0..a.ncols() { c[[i, j]] += a[(i, k)] * b[[k, j]]; } } }
        c
    }
    |n| {
        let (a, b) = (array(2 * n, 2 * n, 1), array(n, 5, 2));
        [a.slice(s![..n, ..n]), a.slice(s![..n, ..n]).reversed_axes(), a.slice(s![..;2, ..;2])].map(|a| f(a, &b).into_raw_vec_and_offset())
    }
}

differential! { ndarray_reversed_shared_or_too_small: Mixed;
    [xlang::tune(variants = 1)] fn f(a: ArrayView2<f64>, c: &mut ndarray::ArcArray2<f64>) {
        for i in 0..c.nrows() { for j in 0..c.ncols() { c[[i, j]] += a[[i, j]]; } }
    }
    |n| {
        let (a, shared) = (array(3, n + 1, 1), array(3, n, 2).into_shared());
        [a.view(), a.slice(s![.., ..;-1]), a.slice(s![.., ..n / 2])].map(|a| {
            let mut c = shared.clone();
            (outcome(|| f(a, &mut c)), c.iter().chain(&shared).copied().collect::<Vec<_>>())
        })
    }
}

differential! { ndarray_lanes_of_any_storage: Tuned;
    [xlang::tune(variants = 2)] fn f<S: Data<Elem = f64>>(a: &ArrayBase<S, Ix2>, x: ArrayView1<f64>, out: &mut Array2<f64>) {
        for (row, mut sums) in a.outer_iter().zip(out.axis_iter_mut(Axis(1))) {
            let dot: f64 = row.iter().zip(x.iter()).map(|(a, x)| a * x).sum();
            for k in 0..sums.len() { sums[k] = a.column(k).iter().fold(dot, |sum, v| sum + v); }
        }
    }
    |n| {
        let (a, mut out) = (array(n, 4, 1), array(2, n, 3));
        f(&a, Array1::from(data(4, 2)).view(), &mut out);
        f(&a.view(), array(4, 3, 2).column(1), &mut out);
        out.into_raw_vec_and_offset()
    }
}

differential! { ndarray_of_three_axes: Tuned;
    [xlang::tune(variants = 1)] fn f(a: &mut Array3<u8>) {
        let (planes, rows, columns) = a.dim();
        for p in 1..planes { for i in 0..rows { for j in 0..columns { a[[p, i, j]] ^= a[[p - 1, i, j]]; } } }
    }
    |n| { let mut a = Array3::from_shape_vec((3, 2, n), data(6 * n, 1)).unwrap(); f(&mut a); a.into_raw_vec_and_offset() }
}

differential! { nalgebra_matrices_and_views: Tuned;
    [] fn f(a: DMatrixView<f32, nalgebra::Dyn, nalgebra::Dyn>, x: &DVector<f32>, c: &mut DMatrix<f32>) {
        for i in 0..a.nrows() {
            for j in 0..a.ncols() { c[(i, j)] += a.row(i).iter().sum::<f32>() * a[(i, j)] * x[j]; }
        }
    }
    |n| {
        let (a, x) = (DMatrix::from_vec(2 * n + 1, 4, data(8 * n + 4, 1)), DVector::from_vec(data(4, 2)));
        let mut c = DMatrix::from_vec(n + 1, 4, data(4 * n + 4, 3));
        [0, 1].into_iter().for_each(|gap| f(a.view_with_steps((0, 0), (n + 1, 4), (gap, 0)), &x, &mut c));
        c
    }
}

differential! { a_shared_array_that_is_reached_in_two_ways: Mixed;
    [] fn f(a: &mut ndarray::ArcArray2<f64>) {
        for j in 0..a.ncols() { a[[0, j]] = a.iter().map(|v| v.abs()).sum::<f64>(); }
    }
    |n| { let shared = array(1, n, 1).into_shared(); let mut a = shared.clone(); f(&mut a); (a.into_owned().into_raw_vec_and_offset(), shared.len()) }
}
