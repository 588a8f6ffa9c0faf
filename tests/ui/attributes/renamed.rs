use xlang::specialize as shape;

#[xlang::tune]
#[shape(n = 4)]
fn double(n: usize, x: &mut [f64]) {
    for i in 0..n {
        x[i] *= 2.0;
    }
}

fn main() {}
