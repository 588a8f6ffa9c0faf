//! The unit cube, cut into curved elements whose points form one grid.

use crate::basis::Basis;
use crate::element::gradient;
use std::f64::consts::PI;

/// How far the middle of the cube is pushed along each axis.
const BULGE: [f64; 3] = [0.05, 0.03, -0.04];

pub struct Mesh {
    pub basis: Basis,
    /// How many points lie along an edge of the cube.
    pub side: usize,
    pub points: Vec<[f64; 3]>,
    /// The volume that each point stands for.
    pub masses: Vec<f64>,
    /// The points on the faces of the cube.
    pub boundary: Vec<usize>,
    pub elements: Vec<Element>,
}

pub struct Element {
    /// The number of its first point.
    pub corner: usize,
    /// As [`crate::element::apply_metric`] takes it.
    pub metric: Vec<f64>,
}

impl Mesh {
    /// `count` elements along each edge.
    pub fn new(count: usize, order: usize) -> Mesh {
        let (basis, side) = (Basis::new(order), count * order + 1);
        let along =
            |i: usize| ((i / order) as f64 + 0.5 + basis.points[i % order] / 2.0) / count as f64;
        let grid = || (0..side.pow(3)).map(|at| coordinates(at, side));
        let points: Vec<_> = grid().map(|at| bend(at.map(along))).collect();
        let is_outside = |at: [usize; 3]| at.contains(&0) || at.contains(&(side - 1));
        let boundary =
            grid().enumerate().filter(|&(_, at)| is_outside(at)).map(|it| it.0).collect();

        let masses = vec![0.0; points.len()];
        let mut mesh = Mesh { basis, side, points, masses, boundary, elements: Vec::new() };
        let axes = [0, 1, 2].map(|axis| mesh.points.iter().map(|at| at[axis]).collect::<Vec<_>>());
        for [i, j, k] in (0..count.pow(3)).map(|at| coordinates(at, count)) {
            mesh.add_element(((k * side + j) * side + i) * order, &axes);
        }
        mesh
    }

    fn add_element(&mut self, corner: usize, axes: &[Vec<f64>; 3]) {
        let Basis { n, ref weights, ref d, .. } = self.basis;
        let len = n.pow(3);
        let (mut masses, mut metric) = (vec![0.0; len], vec![0.0; 6 * len]);
        let slopes = axes.each_ref().map(|axis| {
            let [mut x, mut r, mut s, mut t] = [(); 4].map(|()| vec![0.0; len]);
            gather(n, self.side, &axis[corner..], &mut x);
            gradient(n, d, &x, &mut r, &mut s, &mut t);
            [r, s, t]
        });
        for at in 0..len {
            let [r, s, t] = [0, 1, 2].map(|along| slopes.each_ref().map(|axis| axis[along][at]));
            // The rows of the inverse of the Jacobian matrix, times its determinant.
            let normals = [cross(s, t), cross(t, r), cross(r, s)];
            let volume = dot(r, normals[0]);
            let weight: f64 = coordinates(at, n).map(|i| weights[i]).iter().product();
            masses[at] = weight * volume;
            for (entry, (a, b)) in
                [(0, 0), (0, 1), (0, 2), (1, 1), (1, 2), (2, 2)].into_iter().enumerate()
            {
                metric[entry * len + at] = weight * dot(normals[a], normals[b]) / volume;
            }
        }
        scatter_add(n, self.side, &masses, &mut self.masses[corner..]);
        self.elements.push(Element { corner, metric });
    }
}

/// Copies an element's values out of the grid, which starts at its corner.
#[xlang::tune]
pub fn gather(n: usize, side: usize, grid: &[f64], element: &mut [f64]) {
    for k in 0..n {
        for j in 0..n {
            for i in 0..n {
                element[(k * n + j) * n + i] = grid[(k * side + j) * side + i];
            }
        }
    }
}

/// The transpose of [`gather`].
#[xlang::tune]
pub fn scatter_add(n: usize, side: usize, element: &[f64], grid: &mut [f64]) {
    for k in 0..n {
        for j in 0..n {
            for i in 0..n {
                grid[(k * side + j) * side + i] += element[(k * n + j) * n + i];
            }
        }
    }
}

/// The place of point `at` in a cube of points, the fastest axis first.
pub fn coordinates(at: usize, side: usize) -> [usize; 3] {
    [at % side, at / side % side, at / (side * side)]
}

/// Moves the inside of the cube, and leaves its faces.
fn bend(point: [f64; 3]) -> [f64; 3] {
    let depth: f64 = point.iter().map(|x| (PI * x).sin()).product();
    [0, 1, 2].map(|axis| point[axis] + BULGE[axis] * depth)
}

fn cross(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
