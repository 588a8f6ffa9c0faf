//! Solves `-∇²u = f` in the unit cube, with `u = 0` on its faces, by spectral elements.
//!
//! It is plain, safe Rust. The only traces of xlang are the attributes on its loops.
#![forbid(unsafe_code)]
#![allow(clippy::needless_range_loop, reason = "the loops read as their formulas do")]

mod basis;
mod conjugate;
mod element;
mod laplacian;
mod mesh;

use mesh::Mesh;
use std::f64::consts::PI;

pub struct Solution {
    /// At each point of the mesh.
    pub values: Vec<f64>,
    /// Of conjugate gradients.
    pub steps: usize,
    /// The largest distance from the true solution.
    pub error: f64,
}

/// Half waves of the true solution along each axis.
const WAVES: [f64; 3] = [1.0, 2.0, 3.0];

fn true_solution(point: &[f64; 3]) -> f64 {
    point.iter().zip(WAVES).map(|(x, waves)| (PI * waves * x).sin()).product()
}

/// Solves for a known `u`, with `count` elements along each edge and polynomials of this order.
///
/// # Panics
/// If either is zero.
pub fn solve(count: usize, order: usize) -> Solution {
    assert!(count > 0 && order > 0, "the count and the order must be at least 1");
    let mesh = Mesh::new(count, order);
    let expected: Vec<_> = mesh.points.iter().map(true_solution).collect();
    let eigenvalue: f64 = WAVES.iter().map(|waves| (PI * waves).powi(2)).sum();
    let mut loads: Vec<_> =
        expected.iter().zip(&mesh.masses).map(|(u, mass)| eigenvalue * u * mass).collect();
    mesh.boundary.iter().for_each(|&at| loads[at] = 0.0);

    let scales: Vec<_> = laplacian::diagonal(&mesh).into_iter().map(f64::recip).collect();
    let (values, steps) = conjugate::solve(|u, w| laplacian::apply(&mesh, u, w), &scales, loads);
    let errors = values.iter().zip(&expected).map(|(found, expected)| (found - expected).abs());
    let error = errors.max_by(f64::total_cmp).unwrap_or_default();
    Solution { values, steps, error }
}
