//! Filters and transforms of images.

use std::f32::consts::PI;

/// Convolves an image with a `k` by `k` filter. `out` is `rows` by `columns`, and `image` is `k - 1`
/// larger each way.
///
/// ```
/// let (image, mut out) = ([1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [0.0; 2]);
/// xlang_kernels::image::convolve(1, 2, 2, &image, &[1.0, 0.0, 0.0, 10.0], &mut out);
/// assert_eq!(out, [15.0, 26.0]);
/// ```
#[xlang::specialize(k = 3)]
pub fn convolve(
    rows: usize,
    columns: usize,
    k: usize,
    image: &[f32],
    filter: &[f32],
    out: &mut [f32],
) {
    let width = columns + k.saturating_sub(1);
    for y in 0..rows {
        for x in 0..columns {
            let mut sum = 0.0;
            for p in 0..k {
                for q in 0..k {
                    sum += filter[p * k + q] * image[(y + k - 1 - p) * width + x + k - 1 - q];
                }
            }
            out[y * columns + x] = sum;
        }
    }
}

/// Sobel's edge detector. An inner pixel of `edges` becomes 255 where the steeper of the two
/// gradients exceeds `threshold`, and 0 elsewhere. The border is left alone.
///
/// ```
/// let (image, mut edges) = ([[0, 0, 0, 50]; 3].concat(), [7; 12]);
/// xlang_kernels::image::edges(3, 4, 199, &image, &mut edges);
/// assert_eq!(edges[4..8], [7, 0, 255, 7]);
/// ```
#[xlang::tune]
pub fn edges(rows: usize, columns: usize, threshold: i16, image: &[u8], edges: &mut [u8]) {
    for y in 0..rows.saturating_sub(2) {
        for x in 0..columns.saturating_sub(2) {
            let at = |down: usize, right: usize| i16::from(image[(y + down) * columns + x + right]);
            let across = at(0, 2) + 2 * at(1, 2) + at(2, 2) - at(0, 0) - 2 * at(1, 0) - at(2, 0);
            let down = at(2, 0) + 2 * at(2, 1) + at(2, 2) - at(0, 0) - 2 * at(0, 1) - at(0, 2);
            let is_edge = across.abs().max(down.abs()) > threshold;
            edges[(y + 1) * columns + x + 1] = if is_edge { 255 } else { 0 };
        }
    }
}

/// The discrete cosine transform (DCT-II, unscaled) of an `n` by `n` block.
///
/// ```
/// let mut out = [0.0; 4];
/// xlang_kernels::image::dct(2, &[1.0, 2.0, 3.0, 4.0], &mut out);
/// let expected = [10.0, -f32::sqrt(2.0), -f32::sqrt(8.0), 0.0];
/// assert!(out.iter().zip(expected).all(|(out, expected)| (out - expected).abs() < 1e-5));
/// ```
#[xlang::tune]
pub fn dct(n: usize, block: &[f32], out: &mut [f32]) {
    let step = PI / n as f32;
    for u in 0..n {
        for v in 0..n {
            let mut sum = 0.0;
            for y in 0..n {
                for x in 0..n {
                    let down = (step * (y as f32 + 0.5) * u as f32).cos();
                    let across = (step * (x as f32 + 0.5) * v as f32).cos();
                    sum += block[y * n + x] * down * across;
                }
            }
            out[u * n + v] = sum;
        }
    }
}
