#![deny(warnings)]

#[xlang::tune]
pub fn prints(x: &[f64]) {
    for v in x {
        println!("{v}");
    }
}

#[xlang::tune]
pub fn no_loop(x: f64) -> f64 {
    x * 2.0
}

fn noisy(v: f64) -> f64 {
    println!("{v}");
    v
}

#[xlang::tune]
pub fn calls(x: &mut [f64]) {
    for v in x {
        *v = noisy(*v);
    }
}

#[xlang::unroll(i, 2)]
pub fn too_deep(n: usize, x: &mut [f64]) {
    for i in 0..n { for _ in 0..n { for _ in 0..n { for _ in 0..n { for _ in 0..n { for _ in 0..n {
    for _ in 0..n { for _ in 0..n { for _ in 0..n { for _ in 0..n { for _ in 0..n { for _ in 0..n {
        for v in x.iter_mut() { *v += i as f64; }
    } } } } } } } } } } } }
}

#[xlang::unroll(i, 2)]
pub fn directed(x: &[f64]) {
    for i in 0..x.len() {
        println!("{}", x[i]);
    }
}

fn main() {}
