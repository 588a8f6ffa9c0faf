//! What a function's attribute sees of the rest of its module.

use crate::harness::{Expected, compare_with_fallback, data};
use std::ops::{Index, IndexMut, Mul};

const GAIN: u16 = 3;
const N: usize = 2;

#[derive(Clone, Debug)]
struct Matrix<T> {
    rows: usize,
    cells: Vec<T>,
}

impl<T: Copy> Matrix<T> {
    fn filled(rows: usize, columns: usize, value: T) -> Self {
        Matrix { rows, cells: vec![value; rows * columns] }
    }

    #[inline]
    fn columns(&self) -> usize {
        self.cells.len() / self.rows
    }
}

impl<T: Copy> Index<(usize, usize)> for Matrix<T> {
    type Output = T;
    fn index(&self, (i, j): (usize, usize)) -> &T {
        &self.cells[i * self.columns() + j]
    }
}

impl<T: Copy> IndexMut<(usize, usize)> for Matrix<T> {
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut T {
        let columns = self.columns();
        &mut self.cells[i * columns + j]
    }
}

impl<T: Copy> Index<usize> for Matrix<T> {
    type Output = [T];
    fn index(&self, i: usize) -> &[T] {
        &self.cells[i * self.columns()..][..self.columns()]
    }
}

impl<T: num_traits::Num + Copy> Mul for &Matrix<T> {
    type Output = Matrix<T>;

    #[xlang::tune(variants = 2)]
    fn mul(self, other: Self) -> Matrix<T> {
        let mut product = Matrix::filled(self.rows, other.columns(), T::one());
        for i in 0..self.rows {
            for j in 0..other.columns() {
                let mut sum: T = num_traits::zero();
                for k in 0..self.columns() {
                    sum = sum + self[i][k] * other[(k, j)];
                }
                product[(i, j)] = sum;
            }
        }
        product
    }
}

#[test]
fn accessors_of_other_blocks() {
    let matrix = |rows, columns, seed| Matrix { rows, cells: data::<f32>(rows * columns, seed) };
    compare_with_fallback(Expected::Tuned, |n| &matrix(3, n, 1) * &matrix(n, 5, 2));
}

struct Frame {
    pixels: Vec<u8>,
}

fn brighter(pixel: u8) -> u8 {
    (u16::from(pixel) * GAIN).min(255) as u8
}

impl Frame {
    #[xlang::tune(variants = 2)]
    fn brighten(&mut self) {
        for pixel in &mut self.pixels {
            *pixel = brighter(*pixel);
        }
    }
}

#[test]
fn fields_constants_and_helpers() {
    compare_with_fallback(Expected::Tuned, |n| {
        let mut frame = Frame { pixels: data(n, 1) };
        frame.brighten();
        frame.pixels
    });
}

#[cfg(any())]
fn conditional(value: f64) -> f64 {
    value + 1.0
}

#[cfg(not(any()))]
fn conditional(value: f64) -> f64 {
    value + 2.0
}

fn shifted(value: f64) -> f64 {
    value + N as f64
}

mod other {
    pub fn shifted(value: f64) -> f64 {
        value - 1.0
    }
}

#[test]
fn helpers_whose_names_mean_something_else() {
    xlang::testing::for_each_variant(|| {
        let mut x = [0.0; 40];
        elsewhere::<7>(&mut x);
        assert_eq!(x, [2.0 + 2.0 - 1.0 + 7.0; 40]);
    });
}

#[xlang::tune(variants = 1)]
fn elsewhere<const N: usize>(x: &mut [f64]) {
    x.iter_mut().for_each(|v| *v = conditional(*v));
    x.iter_mut().for_each(|v| *v = shifted(*v));
    {
        use other::shifted;
        x.iter_mut().for_each(|v| *v = shifted(*v));
    }
    x.iter_mut().for_each(|v| *v += N as f64);
}

fn unreadable(value: f64) -> f64 {
    value.to_string().len() as f64
}

#[xlang::tune(pure(unreadable), variants = 1)]
fn digits(x: &[f64]) -> Vec<f64> {
    x.iter().map(|&v| unreadable(v)).collect()
}

#[test]
fn a_pure_neighbour_that_cannot_be_inlined_is_called() {
    compare_with_fallback(Expected::Tuned, |n| digits(&data(n, 1)));
}
