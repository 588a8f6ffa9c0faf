//! The ways in which a transformed loop can give another result than the plain one.

differential! { empty_and_reversed_ranges: Tuned;
    [] fn f(n: usize, x: &[f64], y: &mut [f64]) {
        for i in 5..n { y[i] = x[i] * 2.0; }
    }
    |n| { let len = if n > 5 { n } else { 0 }; let mut y = data(len, 2); f(n, &data(len, 1), &mut y); y }
}

differential! { remainder_of_an_unrolled_sum: Tuned;
    [xlang::unroll(3), xlang::tune(variants = 4)] fn dot(x: &[f64], y: &[f64]) -> f64 {
        let mut s = 0.0;
        for i in 0..x.len() { s += x[i] * y[i]; }
        s
    }
    |n| (n..n + 4).map(|len| dot(&data(len, 1), &data(len, 2))).collect::<Vec<_>>()
}

differential! { each_element_is_updated_once: Tuned;
    [] fn f(x: &[f32], y: &mut [f32]) {
        for i in 0..x.len() { y[i] += x[i]; }
    }
    |n| { let mut y = data(n + 20, 2); f(&data(n, 1), &mut y); y }
}

differential! { scalar_carried_between_iterations: Tuned;
    [] fn f(x: &[f64], out: &mut [f64], start: f64) -> f64 {
        let mut prev = start;
        for i in 0..x.len() { out[i] = x[i] - prev; prev = x[i]; }
        prev
    }
    |n| { let mut out = data(n, 2); (f(&data(n, 1), &mut out, 0.25), out) }
}

differential! { horner_is_not_a_reduction: Tuned;
    [xlang::tune(fp = exact, variants = 4)] fn f(c: &[f64], x: f64) -> f64 {
        let mut acc = 0.0;
        for i in 0..c.len() { acc = acc * x + c[i]; }
        acc
    }
    |n| f(&data(n, 1), 0.7)
}

differential! { dependence_against_interchange: Tuned;
    [] fn f(n: usize, a: &mut [f64]) {
        for _t in 0..3 { for i in 0..n { a[i] += a[i + 1]; } }
    }
    |n| { let mut a = data(n + 1, 1); f(n, &mut a); a }
}

differential! { rows_that_overlap: Mixed;
    [] fn f(m: usize, n: usize, ld: usize, x: &[f64], c: &mut [f64]) {
        for j in 0..n { for i in 0..m { c[i * ld + j] = c[i * ld + j] * 0.5 + x[i]; } }
    }
    |n| [0, 1, n / 2, n, n + 3].map(|ld| { let mut c = data(6 * ld + n, 2); f(6, n, ld, &data(6, 1), &mut c); c })
}

differential! { parametric_stride: Mixed;
    [] fn f(n: usize, m: usize, h: usize, t: &mut [f64]) {
        for j in 1..m { for i in 1..n { t[h * i + j] = t[h * i - h + j] + t[h * i + j - 1]; } }
    }
    |m| [0, 1, m / 2, m, m + 1].map(|h| { let mut t = data(7 * h + m, 1); f(7, m, h, &mut t); t })
}

differential! { triangle_with_shadowed_names: Tuned;
    [] fn f(n: usize, x: &[f64], y: &mut [f64]) {
        for i in 0..n {
            for j in 0..i { let i = j + 1; y[i] += x[j]; }
            y[i] *= 0.5;
        }
    }
    |n| { let mut y = data(n, 2); f(n, &data(n, 1), &mut y); y }
}

differential! { access_under_a_condition: Tuned;
    [] fn f(n: usize, x: &[f64], y: &mut [f64]) {
        for i in 0..n { if i + 1 < n { y[i] = x[i + 1]; } }
    }
    |n| { let mut y = data(n, 2); f(n, &data(n, 1), &mut y); y }
}

differential! { division_under_a_condition: Tuned;
    [] fn f(p: &[i32], d: &[i32], q: &mut [i32]) {
        for i in 0..q.len() { if d[i] != 0 { q[i] = p[i] / d[i]; } }
    }
    |n| { let (mut q, d) = (data(n, 3), (0..n as i32).map(|i| i % 3).collect::<Vec<_>>()); f(&data(n, 1), &d, &mut q); q }
}

differential! { division_that_panics: Mixed;
    [] fn f(p: &[i32], d: &[i32], q: &mut [i32]) {
        for i in 0..q.len() { q[i] = p[i] / d[i]; }
    }
    |n| [0, -1, 7].map(|last| {
        let (mut q, mut d) = (vec![0; n + 1], vec![3; n + 1]);
        d[n] = last;
        (outcome(|| f(&vec![i32::MIN; n + 1], &d, &mut q)), q)
    })
}

differential! { order_of_a_float_sum: Tuned;
    [] fn f(x: &[f64]) -> f64 {
        let mut s = 0.0;
        for v in x { s += v; }
        s
    }
    |n| f(&[1e16, 1.0, -1e16, 1.0].repeat(n))
}

const SPECIAL: [f32; 9] =
    [f32::NAN, f32::INFINITY, -0.0, 1e-42, f32::NEG_INFINITY, 3e9, 0.0, -7.5, -1e-40];

differential! { special_floats: Tuned;
    [] fn f(x: &[f32], y: &[f32], out: &mut [[f32; 4]], casts: &mut [i32], bytes: &mut [u8]) {
        for i in 0..x.len() {
            // Rust leaves open which zero `min` gives, so the sign is taken off.
            out[i] = [x[i] + y[i], x[i].min(y[i]).abs(), x[i].max(y[i]).abs(), if x[i] <= y[i] { x[i] } else { -y[i] }];
            casts[i] = x[i] as i32;
            bytes[i] = y[i].clamp(-1.0, 300.0) as u8;
        }
    }
    |n| {
        let (x, y): (Vec<_>, Vec<_>) = (0..3 * n).map(|i| (SPECIAL[i % 9], SPECIAL[i / 9 % 9])).unzip();
        let (mut out, mut casts, mut bytes) = (data(3 * n, 1), data(3 * n, 2), data(3 * n, 3));
        f(&x, &y, &mut out, &mut casts, &mut bytes);
        (out, casts, bytes)
    }
}

differential! { sum_of_negative_zeros: Tuned;
    [] fn f(x: &[f64]) -> f64 { x.iter().sum() }
    |n| f(&vec![-0.0; n])
}

differential! { integer_overflow_wraps_without_checks: Tuned;
    [] fn f(x: &[i32]) -> i32 {
        let mut s = 0;
        for i in 0..x.len() { s += x[i]; }
        s
    }
    |n| f(&[i32::MAX, -1, 1].repeat(n))
}

differential! { short_slice: Mixed;
    [] fn f(n: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
        for i in 0..n { for j in 0..n { for p in 0..n { c[i * n + j] += a[i * n + p] * b[p * n + j]; } } }
    }
    |n| [0, 1].map(|short| {
        let mut c = data((n * n).saturating_sub(short), 3);
        (outcome(|| f(n, &data(n * n, 1), &data(n * n, 2), &mut c)), c)
    })
}

differential! { index_that_is_never_read: Mixed;
    [] fn f(m: usize, n: usize, x: &[f64], y: &mut [f64]) {
        for i in 0..m {
            let total = &mut y[i];
            for j in 0..n { *total += x[j]; }
        }
    }
    |m| [(0, 0), (1, 0), (0, 4)].map(|(extra, n)| { let mut y = data(m, 2); (outcome(|| f(m + extra, n, &data(n, 1), &mut y)), y) })
}

differential! { huge_sizes: Mixed;
    [] fn f(m: usize, n: usize, c: &mut [f32]) {
        for i in 0..m * n { c[i] += 1.0; }
    }
    |n| [(n, 1), (1 << 32, 1 << 32), (1 << 63, 2), (usize::MAX, usize::MAX), (1 << 40, 1 << 30)].map(|(m, k)| {
        let mut c = data(n, 1);
        (outcome(|| f(m, k, &mut c)), c)
    })
}

differential! { narrow_index_wraps: Mixed;
    [] fn f(n: u8, step: u8, x: &[f32], y: &mut [f32]) {
        for i in 0..n { y[i as usize] = x[(i * step) as usize]; }
    }
    |n| [1, 6, 100].map(|step| { let mut y = data(n, 2); f(n as u8, step, &data(4000, 1), &mut y); y })
}

differential! { zip_stops_at_the_shorter: Tuned;
    [] fn f(x: &[f64], y: &mut [f64]) {
        for (o, v) in y.iter_mut().zip(x) { *o += v; }
    }
    |n| [0, n / 2, n + 3].map(|len| { let mut y = data(len, 2); f(&data(n, 1), &mut y); y })
}

differential! { own_index: AsWritten;
    {
        pub struct OneBased(pub Vec<f64>, pub std::cell::Cell<usize>);
        impl std::ops::Deref for OneBased {
            type Target = [f64];
            fn deref(&self) -> &[f64] { &self.0 }
        }
        impl std::ops::Index<usize> for OneBased {
            type Output = f64;
            fn index(&self, i: usize) -> &f64 { self.1.set(self.1.get() + 1); &self.0[i - 1] }
        }
    }
    [] fn f(x: &OneBased, y: &mut [f64]) {
        for i in 1..y.len() { y[i] = x[i]; }
    }
    |n| { let (x, mut y) = (OneBased(data(n, 1), 0.into()), data(n, 2)); f(&x, &mut y); (y, x.1) }
}

differential! { own_deref: AsWritten;
    {
        pub struct Inner { pub x: Vec<f64> }
        pub struct Counting(pub Inner, pub std::cell::Cell<usize>);
        impl std::ops::Deref for Counting {
            type Target = Inner;
            fn deref(&self) -> &Inner { self.1.set(self.1.get() + 1); &self.0 }
        }
    }
    [] fn f(c: &Counting, each: &[Counting], y: &mut [f64]) {
        for i in 0..y.len() { y[i] = c.x[i]; }
        y.reverse();
        for i in 0..y.len() { y[i] += each[0].x[i]; }
    }
    |n| {
        let (c, mut y) = ([1, 2].map(|seed| Counting(Inner { x: data(n, seed) }, 0.into())), data(n, 2));
        f(&c[1], &c, &mut y);
        (y, c.map(|c| c.1))
    }
}

pub trait Semiring: Copy + std::ops::Add<Output = Self> {
    fn zero() -> Self;
    fn min(self, other: Self) -> Self;
}

impl Semiring for f64 {
    fn zero() -> f64 {
        f64::INFINITY
    }
    fn min(self, other: f64) -> f64 {
        if self.abs() < other.abs() { self } else { other }
    }
}

differential! { own_min: AsWritten;
    [] fn f<T: Semiring>(x: &[T], y: &[T]) -> T {
        let mut best = T::zero();
        for i in 0..x.len() { best = best.min(x[i] + y[i]); }
        best
    }
    |n| f::<f64>(&data(n, 1), &data(n, 2))
}

differential! { own_zero: Tuned;
    [] fn f<T: Semiring>(x: &[T], y: &mut [T]) {
        for i in 0..x.len() { y[i] = T::zero() + x[i]; }
    }
    |n| { let mut y = data::<f64>(n, 2); f(&data(n, 1), &mut y); y }
}

differential! { own_method_on_a_reference: AsWritten;
    {
        pub trait Mine { fn abs(&self) -> f64; }
        impl Mine for f64 { fn abs(&self) -> f64 { 1.0 } }
    }
    [] fn f(x: &[f64]) -> f64 { x.iter().map(|v| v.abs()).sum() }
    |n| f(&data(n, 1))
}

differential! { own_method_on_a_container: AsWritten;
    {
        pub trait Mine { fn iter(&self) -> std::slice::Iter<'_, f64>; }
        impl Mine for Vec<f64> { fn iter(&self) -> std::slice::Iter<'_, f64> { self[self.len() / 2..].iter() } }
    }
    [] fn f(x: Vec<f64>) -> f64 { x.iter().sum() }
    |n| f(data(n, 1))
}

differential! { one_place_under_two_names: Tuned;
    [] fn f(x: &[f64], y: &mut [f64]) {
        let mut total = 1.0;
        let sum = &mut total;
        for v in x { *sum += v; }
        for i in 0..x.len() { y[i] = x[i] / total; }
    }
    |n| { let mut y = data(n, 2); f(&data(n, 1), &mut y); y }
}

differential! { loop_over_a_copy: Mixed;
    [] fn f(mut a: [f64; 64], x: &mut [f64]) -> [f64; 64] {
        let mut at = 63;
        for v in a { a[at] += v; at -= 1; a[63] *= 0.5; }
        x.reverse();
        for v in x { *v += a[0]; }
        a
    }
    |n| { let mut x = data(n, 2); (f(data(1, 1)[0], &mut x), x) }
}

differential! { evaluation_order: Tuned;
    [] fn f(x: &mut [f64], y: &mut [f64]) {
        for i in 0..x.len() {
            let mut t = x[i];
            y[i] = t + { t *= 3.0; t } + t;
            (x[i], y[i]) = (y[i], x[i]);
        }
    }
    |n| { let (mut x, mut y) = (data(n, 1), data(n, 2)); f(&mut x, &mut y); (x, y) }
}
