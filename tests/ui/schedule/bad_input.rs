#[xlang::unroll(k, 2)]
fn unknown_loop(m: usize, n: usize, a: &mut [f64]) {
    for i in 0..m {
        for j in 0..n {
            a[i * n + j] *= 2.0;
        }
    }
}

#[xlang::schedule(reverse(i), vectorise(j))]
fn unknown_directive(m: usize, n: usize, a: &mut [f64]) {
    for i in 0..m {
        for j in 0..n {
            a[i * n + j] *= 2.0;
        }
    }
}

#[xlang::tile(i = 8, j = 0)]
fn zero_factor(m: usize, n: usize, a: &mut [f64]) {
    for i in 0..m {
        for j in 0..n {
            a[i * n + j] *= 2.0;
        }
    }
}

#[xlang::unroll(U in 3..3)]
fn empty_range(m: usize, n: usize, a: &mut [f64]) {
    for i in 0..m {
        for j in 0..n {
            a[i * n + j] *= 2.0;
        }
    }
}

#[xlang::unroll(j, U in 1..=1_000_000)]
fn huge_range(m: usize, n: usize, a: &mut [f64]) {
    for i in 0..m {
        for j in 0..n {
            a[i * n + j] *= 2.0;
        }
    }
}

#[xlang::schedule(jam(i, A in 1..=30), jam(j, B in 1..=30))]
fn huge_space(m: usize, n: usize, a: &mut [f64]) {
    for i in 0..m {
        for j in 0..n {
            a[i * n + j] *= 2.0;
        }
    }
}

#[xlang::schedule(jam(i, 100), unroll(j, 100))]
fn huge_code(m: usize, n: usize, a: &mut [f64]) {
    for i in 0..m {
        for j in 0..n {
            a[i * n + j] *= 2.0;
        }
    }
}

#[xlang::schedule(U in 1..=3, unroll(j, U), where U > 3)]
fn nothing_left(m: usize, n: usize, a: &mut [f64]) {
    for i in 0..m {
        for j in 0..n {
            a[i * n + j] *= 2.0;
        }
    }
}

#[xlang::schedule(unroll(j, full))]
fn variable_trip_count(m: usize, n: usize, a: &mut [f64]) {
    for i in 0..m {
        for j in 0..n {
            a[i * n + j] *= 2.0;
        }
    }
}

#[xlang::unroll(i, 2)]
fn unreadable(n: usize) {
    for i in 0..n {
        println!("{i}");
    }
}

fn main() {}
