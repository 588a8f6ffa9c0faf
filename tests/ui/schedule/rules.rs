xlang::transform! {
    fn skip_first(l) { rewrite(for l in LO..HI { BODY } => for l in LO + 1..HI { BODY }) }
    fn twice(l) { rewrite(for l in LO..HI { BODY } => for l in LO..HI { BODY; BODY }) }
    fn backwards(l) {
        rewrite(for l in LO..HI { BODY } => for l in LO..HI { BODY(l = LO + HI - 1 - l) })
    }
    fn forever(l) { forever!(l) }
}

#[xlang::schedule(skip_first!(i))]
fn drops_work(n: usize, a: &mut [f64]) {
    for i in 1..n {
        a[i] += a[i - 1];
    }
}

#[xlang::schedule(twice!(i))]
fn repeats_work(n: usize, a: &mut [f64]) {
    for i in 1..n {
        a[i] += a[i - 1];
    }
}

#[xlang::schedule(backwards!(i))]
fn reorders_work(n: usize, a: &mut [f64]) {
    for i in 1..n {
        a[i] += a[i - 1];
    }
}

#[xlang::schedule(repeat(backwards!(i)))]
fn matches_forever(n: usize, a: &mut [f64]) {
    for i in 1..n {
        a[i] += a[i - 1];
    }
}

#[xlang::schedule(forever!(i))]
fn calls_itself(n: usize, a: &mut [f64]) {
    for i in 1..n {
        a[i] += a[i - 1];
    }
}

#[xlang::schedule(backwards!(i, 2))]
fn too_many_arguments(n: usize, a: &mut [f64]) {
    for i in 1..n {
        a[i] += a[i - 1];
    }
}

fn main() {}
