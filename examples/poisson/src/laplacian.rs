//! The stiffness matrix of a mesh. It is applied element by element, and never stored.

use crate::element::{apply_metric, divergence, gradient};
use crate::mesh::{Mesh, coordinates, gather, scatter_add};

/// `w = A u`, with zero on the boundary.
pub fn apply(mesh: &Mesh, u: &[f64], w: &mut [f64]) {
    let (n, d) = (mesh.basis.n, &mesh.basis.d);
    let [mut local, mut r, mut s, mut t] = [(); 4].map(|()| vec![0.0; n.pow(3)]);
    w.fill(0.0);
    for element in &mesh.elements {
        gather(n, mesh.side, &u[element.corner..], &mut local);
        gradient(n, d, &local, &mut r, &mut s, &mut t);
        apply_metric(&element.metric, &mut r, &mut s, &mut t);
        divergence(n, d, &r, &s, &t, &mut local);
        scatter_add(n, mesh.side, &local, &mut w[element.corner..]);
    }
    mesh.boundary.iter().for_each(|&at| w[at] = 0.0);
}

/// The diagonal of `A`, but for the small terms that mix two axes.
pub fn diagonal(mesh: &Mesh) -> Vec<f64> {
    let (n, d) = (mesh.basis.n, &mesh.basis.d);
    let (len, mut diagonal) = (n.pow(3), vec![0.0; mesh.points.len()]);
    for element in &mesh.elements {
        let [rr, ss, tt] = [0, 3, 5].map(|entry| &element.metric[entry * len..]);
        let entry = |[i, j, k]: [usize; 3]| {
            let terms = (0..n).map(|l| {
                d[l * n + i].powi(2) * rr[(k * n + j) * n + l]
                    + d[l * n + j].powi(2) * ss[(k * n + l) * n + i]
                    + d[l * n + k].powi(2) * tt[(l * n + j) * n + i]
            });
            terms.sum()
        };
        let local: Vec<f64> = (0..len).map(|at| entry(coordinates(at, n))).collect();
        scatter_add(n, mesh.side, &local, &mut diagonal[element.corner..]);
    }
    diagonal
}
