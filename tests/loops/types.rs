//! Types that the tokens do not show, and containers other than slices.

use num_complex::Complex;
use num_traits::Float;

differential! { alias: Tuned;
    { pub type Real = f32; }
    [] fn f(x: &[Real], y: &mut [Real], scale: &Real) {
        for i in 0..x.len() { let t: Real = i as Real; y[i] += scale * x[i].abs() + t; }
    }
    |n| { let mut y = data(n, 2); f(&data(n, 1), &mut y, &1.5); y }
}

differential! { generic_float: Tuned;
    [] fn f<T: Float>(n: usize, a: &[T], y: &mut [T]) {
        for i in 0..n {
            let mut s = T::zero();
            if i == 3 { s = num_traits::one(); }
            for j in 0..n { s = s + a[i * n + j].abs().max(T::epsilon()); }
            y[i] = s.sqrt() * T::from(0.5).unwrap() / T::from(i + 1).unwrap();
        }
    }
    |n| {
        let (mut single, mut double) = (data::<f32>(n, 2), data::<f64>(n, 2));
        f(n, &data(n * n, 1), &mut single);
        f(n, &data(n * n, 1), &mut double);
        (single, double)
    }
}

differential! { declared_types: Mixed;
    [xlang::tune(types(T = [i16]), variants = 4)]
    fn f<T: Copy + std::ops::AddAssign>(x: &[T], y: &mut [T]) {
        for i in 0..x.len() { y[i] += x[i]; }
    }
    |n| {
        let (mut listed, mut other) = (data::<i16>(n, 2), vec![std::num::Wrapping(1u16); n]);
        f(&data(n, 1), &mut listed);
        f(&other.clone(), &mut other);
        (listed, other)
    }
}

differential! { const_generics_and_nested_arrays: Tuned;
    [] fn f<const M: usize, const N: usize>(a: &[[f64; N]; M], b: &[[f64; N]]) -> [[f64; M]; 2] {
        let mut c = [[0.0; M]; 2];
        for r in 0..b.len().min(2) { for i in 0..M { for j in 0..N { c[r][i] += a[i][j] * b[r][j]; } } }
        c
    }
    |n| f::<9, 5>(&data(1, 1)[0], &data(n, 2))
}

differential! { nested_vectors: Mixed;
    [] fn f(a: &Vec<Vec<f64>>, b: &[&[f64]], c: &mut [Vec<f64>]) {
        for i in 0..a.len() { for j in 0..b[0].len() { for p in 0..b.len() { c[i][j] += a[i][p] * b[p][j]; } } }
    }
    |n| [(3, 0), (3, 1), (130, 0)].map(|(m, short)| {
        let (b, mut c) = (rows(4, n, 2), rows(m, n, 3));
        c[1].truncate(n.saturating_sub(short));
        (outcome(|| f(&rows(m, 4, 1), &b.iter().map(Vec::as_slice).collect::<Vec<_>>(), &mut c)), c)
    })
}

differential! { rows_of_different_lengths: Mixed;
    [] fn f(a: &mut [Vec<f32>]) {
        for row in a.iter_mut() { for v in row.iter_mut() { *v *= 2.0; } }
    }
    |n| [0, 3].map(|more| { let mut a = vec![data(n, 1), data(n + more, 2)]; f(&mut a); a })
}

#[derive(Clone, Copy, Debug)]
#[allow(dead_code)]
pub struct Body {
    pub position: [f32; 3],
    pub mass: f32,
    pub tag: u8,
    pub force: f64,
}

differential! { struct_elements: Tuned;
    [] fn f(bodies: &mut [Body]) {
        for i in 0..bodies.len() {
            let own = bodies[i].position;
            for j in 0..bodies.len() {
                let other = bodies[j];
                let d = other.position[0] - own[0] + (other.position[2] - own[2]);
                bodies[i].force += (d * other.mass) as f64;
            }
        }
    }
    |n| {
        let body = |(position, mass)| Body { position, mass, tag: 7, force: 0.5 };
        let mut bodies: Vec<_> = data(n, 1).into_iter().map(body).collect();
        f(&mut bodies);
        bodies
    }
}

differential! { tuple_and_array_elements: Tuned;
    [] fn f(pairs: &mut [(f32, u8)], pixels: &[[u8; 3]], out: &mut [[f32; 2]]) {
        for (((weight, level), &[r, g, b]), o) in pairs.iter_mut().zip(pixels).zip(out) {
            *level = r / 4 + g / 2 + b / 4;
            *o = [*weight * r as f32, o[0]];
        }
        for i in 1..pairs.len() { pairs[i - 1] = pairs[i]; }
    }
    |n| { let (mut pairs, mut out) = (data(n, 1), data(n, 3)); f(&mut pairs, &data(n, 2), &mut out); (pairs, out) }
}

differential! { complex_elements: Tuned;
    [] fn f(a: &[Complex<f64>], x: &[Complex<f64>], alpha: Complex<f64>, y: &mut [Complex<f64>]) {
        for i in 0..y.len() {
            let mut s = Complex::new(0.0, 0.0);
            for j in 0..x.len() { s += a[i * x.len() + j].conj() * x[j]; }
            y[i] = alpha * s / x[i] - y[i] * 0.5;
            y[i].re += s.norm_sqr();
            y[i] += x.iter().map(|v| v * Complex::from_polar(2.0, i as f64)).sum::<Complex<f64>>();
        }
    }
    |n| {
        let complex = |len, seed| data(len, seed).into_iter().map(|(re, im)| Complex::new(re, im)).collect::<Vec<_>>();
        let mut y = complex(n, 3);
        f(&complex(n * n, 1), &complex(n, 2), Complex::new(0.5, 2.0), &mut y);
        y
    }
}

differential! { smart_pointers: Tuned;
    [] fn f(x: std::rc::Rc<[f64]>, y: std::sync::Arc<Vec<f64>>, out: &std::cell::RefCell<Box<[f64]>>) {
        let mut out = out.borrow_mut();
        for i in 0..x.len() { out[i] = x[i] * y[i]; }
    }
    |n| { let out = std::cell::RefCell::new(data(n, 3).into()); f(data(n, 1).into(), data(n, 2).into(), &out); out }
}

differential! { unknown_container: AsWritten;
    { pub type Queue = std::collections::VecDeque<(f64, f64)>; }
    [] fn f(x: &Queue, y: &mut [f64]) {
        for i in 0..x.len() { y[i] = x[i].1; }
    }
    |n| { let mut y = data(n, 2); f(&data(n, 1).into(), &mut y); y }
}

#[derive(Debug)]
pub struct Columns {
    pub values: Vec<f64>,
    pub height: usize,
    pub claimed: usize,
}

impl std::ops::Index<(usize, usize)> for Columns {
    type Output = f64;
    fn index(&self, (i, j): (usize, usize)) -> &f64 {
        &self.values[j * self.height + i]
    }
}

impl xlang::Strided<2> for Columns {
    type Element = f64;
    fn shape(&self) -> [usize; 2] {
        [self.height, self.claimed]
    }
    fn strides(&self) -> [usize; 2] {
        [1, self.height]
    }
    fn elements(&self) -> &[f64] {
        &self.values
    }
}

differential! { own_array_type: Mixed;
    [] fn f(a: &Columns, width: usize, y: &mut [f64]) {
        for i in 0..y.len() { for j in 0..width { y[i] += a[(i, j)]; } }
    }
    |n| [4, 5].map(|claimed| {
        let (a, mut y) = (Columns { values: data(4 * n, 1), height: n, claimed }, data(n, 2));
        (outcome(|| f(&a, claimed, &mut y)), y)
    })
}

differential! { types_that_only_the_nest_fixes: Tuned;
    [xlang::tune(variants = 2)] fn f<T: Float + Default>(x: &[T]) -> impl std::fmt::Debug where T: std::fmt::Debug {
        let (mut roots, mut last) = (Vec::new(), Default::default());
        for i in 0..x.len() { roots.push(x[i].abs().sqrt()); last = x[i]; }
        (roots, last)
    }
    |n| format!("{:?}", f::<f32>(&data(n, 1)))
}
