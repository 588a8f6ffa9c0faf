//! Closures, helpers, accessors and methods.

differential! { closures_and_inner_functions: Tuned;
    [] fn f(n: usize, a: &[f64], y: &mut [f64]) {
        fn soft(v: f64, limit: f64) -> f64 {
            if v.abs() < limit { return 0.0; }
            v - limit
        }
        fn add_scaled(out: &mut [f64], row: &[f64], scale: f64) {
            for (o, v) in out.iter_mut().zip(row) { *o += v * scale; }
        }
        let at = |i: usize, j: usize| i * n + j;
        for i in 0..n {
            let square = |v| v * v;
            add_scaled(y, &a[at(i, 0)..at(i + 1, 0)], soft(square(a[at(i, i)]), 0.1));
        }
    }
    |n| { let mut y = data(n, 2); f(n, &data(n * n, 1), &mut y); y }
}

differential! { closure_sees_its_own_variables: AsWritten;
    [] #[allow(deprecated)] fn f(x: &mut [f64]) {
        let mut shift = 1.0;
        let copied = move |v: f64| v + shift;
        shift = 2.0;
        let scale = 3.0;
        let scaled = |v: f64| v * scale;
        let scale = shift;
        for v in x.iter_mut() { *v = copied(*v); }
        for v in x.iter_mut() { *v = scaled(*v) + scale; }
    }
    |n| { let mut x = data(n, 1); f(&mut x); x }
}

differential! { pure_functions: Tuned;
    {
        pub fn gain(v: f32, at: usize) -> f32 { v * at as f32 }
        pub fn twice<T: Copy + std::ops::Add<Output = T>>(v: T) -> T { v + v }
    }
    [xlang::tune(pure(gain, twice), variants = 4)] fn f(x: &[f32], y: &mut [f32]) {
        for i in 0..x.len() { if x[i] > 0.0 { y[i] += gain(twice(x[i]), i); } }
    }
    |n| { let mut y = data(n, 2); f(&data(n, 1), &mut y); y }
}

differential! { imported_and_own_min: Mixed;
    {
        pub use std::cmp::max;
        pub fn min(a: i32, b: i32) -> i32 { a - b }
    }
    [] fn f(x: &mut [i32]) {
        for v in x.iter_mut() { *v = max(*v, 5); }
        x.reverse();
        for v in x.iter_mut() { *v = min(*v, 9); }
    }
    |n| { let mut x = data(n, 1); f(&mut x); x }
}

#[derive(Debug)]
pub struct Image {
    pub width: u32,
    pub height: u32,
    pub gain: u8,
    pub pixels: Vec<f32>,
    pub out: Vec<f32>,
}

differential! { fields_of_unknown_types: Tuned;
    [] fn f(image: &mut Image) {
        for y in 0..image.height {
            for x in 0..image.width {
                let at = (y * image.width + x) as usize;
                image.out[at] = image.pixels[at] * image.gain as f32;
            }
        }
    }
    |n| { let mut image = Image { width: n as u32, height: 3, gain: 9, pixels: data(3 * n, 1), out: data(3 * n, 2) }; f(&mut image); image }
}

differential! { fields_borrowed_apart: Tuned;
    [] fn f(image: &mut Image) {
        let out = &mut image.out;
        for i in 0..out.len() { out[i] += image.pixels[i]; }
        image.out.chunks_mut(5).for_each(|chunk| {
            std::hint::black_box(());
            for (i, o) in chunk.iter_mut().enumerate() { *o *= image.pixels[i]; }
        });
    }
    |n| { let mut image = Image { width: 0, height: 0, gain: 0, pixels: data(n, 1), out: data(n, 2) }; f(&mut image); image }
}

differential! { accessors_in_a_module: Tuned;
    [] mod grid {
        #[derive(Debug)]
        pub struct Matrix<T> { pub rows: usize, pub cols: usize, pub data: Vec<T> }

        fn square(v: f64) -> f64 { v * v }

        impl<T: Copy> Matrix<T> {
            fn cols(&self) -> usize { self.cols }
            fn get(&self, i: usize, j: usize) -> T { assert!(i < self.rows && j < self.cols); self.data[i * self.cols + j] }
            fn set(&mut self, i: usize, j: usize, value: T) { self.data[i * self.cols + j] = value; }
        }

        impl<T> std::ops::Index<(usize, usize)> for Matrix<T> {
            type Output = T;
            fn index(&self, (i, j): (usize, usize)) -> &T { &self.data[i * self.cols + j] }
        }

        impl Matrix<f64> {
            pub fn distances(&self, other: &Self, out: &mut Matrix<f64>) {
                for i in 0..self.rows {
                    for j in 0..other.rows {
                        out.set(i, j, (0..self.cols()).map(|k| square(self.get(i, k) - other[(j, k)])).sum());
                    }
                }
            }
        }
    }
    |n| {
        let matrix = |rows, cols, seed| grid::Matrix { rows, cols, data: data::<f64>(rows * cols, seed) };
        let mut out = matrix(5, n, 3);
        matrix(5, 3, 1).distances(&matrix(n, 3, 2), &mut out);
        out
    }
}

differential! { vectors_in_a_module: Tuned;
    [] mod space {
        #[derive(Clone, Copy, Debug)]
        pub struct Vector { pub x: f32, pub y: f32 }

        impl Vector {
            fn new(x: f32, y: f32) -> Self { Self { x, y } }
            fn dot(self, other: Vector) -> f32 { self.x * other.x + self.y * other.y }
        }

        impl std::ops::Sub for Vector {
            type Output = Vector;
            fn sub(self, other: Vector) -> Vector { Vector::new(self.x - other.x, self.y - other.y) }
        }

        impl std::ops::Mul<f32> for Vector {
            type Output = Vector;
            fn mul(self, by: f32) -> Vector { Vector { x: self.x * by, y: self.y * by } }
        }

        impl std::ops::AddAssign for Vector {
            fn add_assign(&mut self, other: Vector) { self.x += other.x; self.y += other.y; }
        }

        pub fn forces(points: &[Vector], out: &mut [Vector]) {
            for (p, o) in points.iter().zip(out) {
                let mut force = Vector::new(0.0, 0.0);
                for q in points {
                    let d = *q - *p;
                    force += d * (1.0 / (d.dot(d) + 0.5));
                }
                *o = force;
            }
        }
    }
    |n| {
        let points: Vec<_> = data(n, 1).into_iter().map(|(x, y)| space::Vector { x, y }).collect();
        let mut out = points.clone();
        space::forces(&points, &mut out);
        out
    }
}

pub struct Sized2 {
    rows: std::cell::Cell<usize>,
    pub cols: usize,
}

impl Sized2 {
    pub fn new(rows: usize, cols: usize) -> Self {
        Sized2 { rows: rows.into(), cols }
    }
    pub fn cols(&self) -> usize {
        self.cols
    }
    pub fn take_rows(&self) -> usize {
        self.rows.replace(0)
    }
}

differential! { unknown_calls_in_bounds: Tuned;
    [xlang::tune(pure(cols), variants = 4)] fn f(size: &Sized2, a: &mut [f64]) {
        for i in 0..size.take_rows() { for j in 0..size.cols() { a[i * size.cols() + j] += j as f64; } }
    }
    |n| { let mut a = data(3 * n, 1); f(&Sized2::new(3, n), &mut a); a }
}

differential! { pushing: Tuned;
    [] fn f(n: usize, a: &[f64], x: &[f64]) -> Vec<f64> {
        let mut out = vec![0.5];
        for i in 0..n {
            let mut s = 0.0;
            for j in 0..n { s += a[i * n + j] * x[j]; }
            out.push(s);
        }
        out
    }
    |n| f(n, &data(n * n, 1), &data(n, 2))
}
