//! Stencils on grids with `n` points along each edge. The boundary keeps its values.

/// Relaxes Laplace's equation: each inner point becomes the mean of its four neighbours' old values.
/// Each of the `rounds` takes two steps, from `u` into `spare` and back, so give both the same boundary.
///
/// ```
/// let mut u = [0.0, 1.0, 0.0, 2.0, 9.0, 3.0, 0.0, 6.0, 0.0];
/// let mut spare = u;
/// xlang_kernels::stencil::jacobi(1, 3, &mut u, &mut spare);
/// assert_eq!(u, [0.0, 1.0, 0.0, 2.0, 3.0, 3.0, 0.0, 6.0, 0.0]);
/// ```
#[xlang::tune]
pub fn jacobi(rounds: usize, n: usize, u: &mut [f64], spare: &mut [f64]) {
    let last = n.saturating_sub(1);
    for _ in 0..rounds {
        for i in 1..last {
            for j in 1..last {
                let at = i * n + j;
                spare[at] = 0.25 * (u[at - n] + u[at - 1] + u[at + 1] + u[at + n]);
            }
        }
        for i in 1..last {
            for j in 1..last {
                let at = i * n + j;
                u[at] = 0.25 * (spare[at - n] + spare[at - 1] + spare[at + 1] + spare[at + n]);
            }
        }
    }
}

/// One explicit step of the heat equation in a cube, from `u` into the inner points of `next`.
/// `rate` is the diffusivity times the time step, over the square of the spacing.
///
/// ```
/// let (mut u, mut next) = ([1.0; 27], [0.0; 27]);
/// u[13] = 9.0;
/// xlang_kernels::stencil::heat(3, 0.125, &u, &mut next);
/// assert_eq!(next[12..15], [0.0, 3.0, 0.0]);
/// ```
#[xlang::tune]
pub fn heat(n: usize, rate: f64, u: &[f64], next: &mut [f64]) {
    let last = n.saturating_sub(1);
    for i in 1..last {
        for j in 1..last {
            for k in 1..last {
                let at = (i * n + j) * n + k;
                let around =
                    u[at - n * n] + u[at - n] + u[at - 1] + u[at + 1] + u[at + n] + u[at + n * n];
                next[at] = u[at] + rate * (around - 6.0 * u[at]);
            }
        }
    }
}

/// Relaxes Laplace's equation in place, so that each point sees the new values above and to its left.
///
/// ```
/// let mut u = [0.0; 16];
/// u[1] = 64.0;
/// xlang_kernels::stencil::gauss_seidel(1, 4, &mut u);
/// assert_eq!([u[5], u[6], u[9], u[10]], [16.0, 4.0, 4.0, 2.0]);
/// ```
#[xlang::tune]
pub fn gauss_seidel(sweeps: usize, n: usize, u: &mut [f64]) {
    let last = n.saturating_sub(1);
    for _ in 0..sweeps {
        for i in 1..last {
            for j in 1..last {
                let at = i * n + j;
                u[at] = 0.25 * (u[at - n] + u[at - 1] + u[at + 1] + u[at + n]);
            }
        }
    }
}
