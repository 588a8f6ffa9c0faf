//! Conjugate gradients, preconditioned by a diagonal.

/// The residual has to fall by this factor.
const TOLERANCE: f64 = 1e-12;

/// The `x` for which `apply(x, b)` would give `b`, and the number of steps taken. `scales` are near
/// the inverse of the matrix's diagonal.
pub fn solve(apply: impl Fn(&[f64], &mut [f64]), scales: &[f64], b: Vec<f64>) -> (Vec<f64>, usize) {
    let [mut x, mut p, mut w] = [(); 3].map(|()| vec![0.0; b.len()]);
    let mut r = b;
    let mut energy = advance(0.0, &p, &w, scales, &mut x, &mut r);
    let (goal, mut kept, mut steps) = (energy * TOLERANCE * TOLERANCE, 0.0, 0);
    while energy > goal {
        turn(kept, scales, &r, &mut p);
        apply(&p, &mut w);
        let curvature: f64 = p.iter().zip(&w).map(|(p, w)| p * w).sum();
        let next = advance(energy / curvature, &p, &w, scales, &mut x, &mut r);
        (kept, energy, steps) = (next / energy, next, steps + 1);
    }
    (x, steps)
}

/// The next direction: the scaled residual, and a part of the last direction.
#[xlang::tune]
fn turn(kept: f64, scales: &[f64], r: &[f64], p: &mut [f64]) {
    for i in 0..p.len() {
        p[i] = scales[i] * r[i] + kept * p[i];
    }
}

/// Takes a step along `p`, and returns the scaled square of the new residual.
#[xlang::tune]
fn advance(step: f64, p: &[f64], w: &[f64], scales: &[f64], x: &mut [f64], r: &mut [f64]) -> f64 {
    let mut energy = 0.0;
    for i in 0..x.len() {
        x[i] += step * p[i];
        r[i] -= step * w[i];
        energy += scales[i] * r[i] * r[i];
    }
    energy
}
