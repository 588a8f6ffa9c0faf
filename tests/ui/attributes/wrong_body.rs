#[xlang::tune]
fn mistyped(x: &mut [f64], n: u8) {
    for i in 0..x.len() {
        x[i] = n;
    }
}

#[xlang::tune]
fn unknown_name(x: &mut [f64]) {
    for i in 0..x.len() {
        x[i] *= scale;
    }
}

#[xlang::tune]
fn half_typed(x: &mut [f64]) {
    for i in 0..x.len() {
        x[i] = x[i].;
    }
}

fn main() {}
