//! The operators on one element, whose `n * n * n` values lie with the first axis fastest.

/// The derivatives of `u` along the element's three axes.
#[xlang::tune]
pub fn gradient(n: usize, d: &[f64], u: &[f64], ur: &mut [f64], us: &mut [f64], ut: &mut [f64]) {
    for k in 0..n {
        for j in 0..n {
            for i in 0..n {
                let (mut r, mut s, mut t) = (0.0, 0.0, 0.0);
                for l in 0..n {
                    r += d[i * n + l] * u[(k * n + j) * n + l];
                    s += d[j * n + l] * u[(k * n + l) * n + i];
                    t += d[k * n + l] * u[(l * n + j) * n + i];
                }
                let at = (k * n + j) * n + i;
                ur[at] = r;
                us[at] = s;
                ut[at] = t;
            }
        }
    }
}

/// Multiplies the derivatives at each point by a symmetric matrix. `g` holds its six entries, each
/// for all the points: `rr`, `rs`, `rt`, `ss`, `st`, `tt`.
#[xlang::tune]
pub fn apply_metric(g: &[f64], ur: &mut [f64], us: &mut [f64], ut: &mut [f64]) {
    let len = ur.len();
    for at in 0..len {
        let (r, s, t) = (ur[at], us[at], ut[at]);
        ur[at] = g[at] * r + g[len + at] * s + g[2 * len + at] * t;
        us[at] = g[len + at] * r + g[3 * len + at] * s + g[4 * len + at] * t;
        ut[at] = g[2 * len + at] * r + g[4 * len + at] * s + g[5 * len + at] * t;
    }
}

/// The transpose of [`gradient`].
#[xlang::tune]
pub fn divergence(n: usize, d: &[f64], ur: &[f64], us: &[f64], ut: &[f64], w: &mut [f64]) {
    for k in 0..n {
        for j in 0..n {
            for i in 0..n {
                let (mut r, mut s, mut t) = (0.0, 0.0, 0.0);
                for l in 0..n {
                    r += d[l * n + i] * ur[(k * n + j) * n + l];
                    s += d[l * n + j] * us[(k * n + l) * n + i];
                    t += d[l * n + k] * ut[(l * n + j) * n + i];
                }
                w[(k * n + j) * n + i] = r + s + t;
            }
        }
    }
}
