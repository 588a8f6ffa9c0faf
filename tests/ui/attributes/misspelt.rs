#[xlang::tune(fb = fused, variants = 0)]
fn options(n: usize, x: &mut [f64]) {
    for i in 0..n {
        x[i] *= 2.0;
    }
}

#[xlang::tune(fp = quick)]
fn level(n: usize, x: &mut [f64]) {
    for i in 0..n {
        x[i] *= 2.0;
    }
}

#[xlang::tune(fp = fast, fp = exact)]
fn twice(n: usize, x: &mut [f64]) {
    for i in 0..n {
        x[i] *= 2.0;
    }
}

#[xlang::tune(types(x = f65))]
fn unknown_type(n: usize, x: &mut [f64]) {
    for i in 0..n {
        x[i] *= 2.0;
    }
}

#[xlang::tune(types(y = f64), pure(helpr))]
fn unknown_names(n: usize, x: &mut [f64]) {
    for i in 0..n {
        x[i] *= 2.0;
    }
}

#[xlang::specialize(m = 10)]
fn unknown_size(n: usize, x: &mut [f64]) {
    for i in 0..n {
        x[i] *= 2.0;
    }
}

#[xlang::specialize(x.lenght() = 10)]
fn unknown_method(n: usize, x: &mut [f64]) {
    for i in 0..n {
        x[i] *= 2.0;
    }
}

#[xlang::specialize(n = 1.5)]
fn fraction(n: usize, x: &mut [f64]) {
    for i in 0..n {
        x[i] *= 2.0;
    }
}

#[xlang::specialize(n = -1)]
fn negative(n: usize, x: &mut [f64]) {
    for i in 0..n {
        x[i] *= 2.0;
    }
}

#[xlang::specialize(n in 1..=1_000_000)]
fn million_shapes(n: usize, x: &mut [f64]) {
    for i in 0..n {
        x[i] *= 2.0;
    }
}

#[xlang::unroll(U in 1..=1_000_000)]
fn million_factors(n: usize, x: &mut [f64]) {
    for i in 0..n {
        x[i] *= 2.0;
    }
}

#[xlang::tune]
struct Misplaced;

fn main() {}
