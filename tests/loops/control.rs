//! Ranges, counters, running indices and conditions.

differential! { range_forms: Tuned;
    [] fn f(n: usize, step: usize, a: &mut [f64]) {
        for i in (0..=n).rev() { a[i] += a[i + 1]; }
        for i in (1..n).step_by(3) { a[i] *= 2.0; }
        for i in (0..n).step_by(step).rev() { a[i] -= i as f64; }
    }
    |n| { let mut a = data(n + 2, 1); f(n, 2, &mut a); a }
}

differential! { blocks_by_hand: Tuned;
    [] fn f(n: usize, block: usize, a: &[f32], b: &mut [f32]) {
        for i0 in (0..n).step_by(block) {
            for j0 in (0..n).step_by(4) {
                for i in i0..(i0 + block).min(n) {
                    for j in j0..std::cmp::min(j0 + 4, n) { b[j * n + i] = a[i * n + j]; }
                }
            }
        }
    }
    |n| { let mut b = data(n * n, 2); f(n, 5, &data(n * n, 1), &mut b); b }
}

differential! { signed_counters: Tuned;
    [] fn f(w: i32, h: i32, x: &[f32], y: &mut [f32]) {
        for r in 0..h {
            for c in 0..w {
                let mut s = 0.0;
                for dr in -1..=1 {
                    for dc in -1..=1 {
                        let (rr, cc) = (r + dr, c + dc);
                        if rr < 0 || rr >= h || cc < 0 || cc >= w { continue; }
                        s += x[(rr * w + cc) as usize];
                    }
                }
                y[(r * w + c) as usize] = s;
            }
        }
    }
    |n| { let mut y = data(4 * n, 2); f(n as i32, 4, &data(4 * n, 1), &mut y); y }
}

differential! { clamped_borders: Tuned;
    [] fn f(x: &[f32], taps: &[f32], y: &mut [f32]) {
        let last = x.len() as isize - 1;
        for i in 0..y.len() {
            let mut s = x[i.saturating_sub(1)];
            for (k, tap) in taps.iter().enumerate() {
                s += tap * x[(i as isize + k as isize - 2).clamp(0, last) as usize];
            }
            y[i] = s;
        }
    }
    |n| { let mut y = data(n, 3); f(&data(n, 1), &data(5, 2), &mut y); y }
}

differential! { periodic_borders: Tuned;
    [] fn f(n: usize, x: &[f64], y: &mut [f64]) {
        for i in 0..n {
            let far = if i + 2 < n { i + 2 } else { 0 };
            for k in (if i > 2 { i - 3 } else { 0 })..(if i + 2 > n { n } else { i + 2 }) { y[k] += x[i]; }
            y[i] = x[(i + n - 1) % n] - x[(i + 1) % n] + x[far];
        }
    }
    |n| { let mut y = data(n, 2); f(n, &data(n, 1), &mut y); y }
}

differential! { quotient_and_remainder: Tuned;
    [] fn f(width: usize, x: &[f64], r: &[f64], y: &mut [f64]) {
        for (i, o) in y.iter_mut().enumerate() { *o = x[i % width] * r[i / width] + x[i >> 2 & 1]; }
    }
    |n| [0, n / 2].map(|rest| { let mut y = data(3 * n + rest, 3); f(n, &data(n + 2, 1), &data(4, 2), &mut y); y })
}

differential! { while_with_a_counter: Tuned;
    [] fn f(x: &[f32], y: &mut [f32]) -> usize {
        let mut i = 0;
        while i + 2 <= x.len() {
            y[i] = x[i + 1];
            y[i + 1] = x[i];
            i += 2;
        }
        while i < x.len() { y[i] = -x[i]; i += 1; }
        i
    }
    |n| { let mut y = data(n, 2); (f(&data(n, 1), &mut y), y) }
}

differential! { nested_while_downwards: Tuned;
    [] fn f(n: usize, a: &[f64], y: &mut [f64]) {
        let mut i = n;
        while i > 0 {
            i -= 1;
            let mut j = i + 2;
            while j < n { y[i] -= a[i * n + j]; j = j + 1; }
        }
    }
    |n| { let mut y = data(n, 2); f(n, &data(n * n, 1), &mut y); y }
}

differential! { running_indices: Tuned;
    [] fn f(m: usize, n: usize, stride: usize, a: &[f64], out: &mut [f64]) -> (usize, usize) {
        let (mut at, mut offset) = (0, 1);
        for _ in 0..m {
            let mut from = offset;
            for _ in 0..n { out[at] = a[from]; at += 1; from += 2; }
            offset += stride;
        }
        (at, offset)
    }
    |n| { let mut out = data(4 * n, 2); (f(4, n, 2 * n + 1, &data(9 * n + 9, 1), &mut out), out) }
}

differential! { index_with_no_closed_form: Mixed;
    [] fn f(n: usize, packed: &[f64], y: &mut [f64]) -> usize {
        let mut at = 0;
        for i in 0..n { for j in 0..=i { y[j] += packed[at]; at += 1; } }
        let mut kept = 0;
        for &v in packed { if v > 0.0 && kept < n { y[kept] += v; kept += 1; } }
        at + kept
    }
    |n| { let mut y = data(n, 2); (f(n, &data(n * (n + 1) / 2, 1), &mut y), y) }
}

differential! { conditions_on_data: Tuned;
    [] fn f(x: &[f32], y: &mut [f32], z: &mut [f32]) {
        for i in 0..x.len() {
            let v = if x[i] > 1.0 { 1.0 } else if x[i] < -1.0 { -1.0 } else { x[i] };
            if v == 1.0 { continue; }
            if y[i] > 0.0 && !(z[i] > 0.0) { y[i] = v; } else { z[i] += y[i]; }
        }
    }
    |n| { let (mut y, mut z) = (data(n, 2), data(n, 3)); f(&data(n, 1), &mut y, &mut z); (y, z) }
}

differential! { borders_and_the_diagonal: Tuned;
    [] fn f(n: usize, x: &[f64], y: &mut [f64]) {
        for i in 0..n {
            y[i] = if i == 0 || i == n - 1 { 0.0 } else { x[i - 1] + x[i + 1] };
            for j in 0..n { if i != j { y[i] += 1.0 / (x[i] - x[j]); } }
        }
    }
    |n| { let mut y = data(n, 2); f(n, &data(n, 1), &mut y); y }
}

differential! { nearest_centre: Tuned;
    [] fn f(dim: usize, points: &[f32], centres: &[f32], labels: &mut [usize]) {
        for (label, point) in labels.iter_mut().zip(points.chunks_exact(dim)) {
            let (mut best, mut at) = (f32::INFINITY, 0);
            for (c, centre) in centres.chunks_exact(dim).enumerate() {
                let d: f32 = point.iter().zip(centre).map(|(p, q)| (p - q).powi(2)).sum();
                if d < best { best = d; at = c; }
            }
            *label = at;
        }
    }
    |n| { let mut labels = data(n, 3); f(3, &data(3 * n, 1), &data(15, 2), &mut labels); labels }
}

differential! { specialised_flag: Tuned;
    [xlang::specialize(accumulate in [true, false]), xlang::tune(variants = 4)]
    fn f(accumulate: bool, x: &[f64], y: &mut [f64]) {
        for i in 0..x.len() { if accumulate { y[i] += x[i] } else { y[i] = x[i] } }
    }
    |n| [true, false].map(|flag| { let mut y = data(n, 2); f(flag, &data(n, 1), &mut y); y })
}

differential! { assertions_in_the_body: Mixed;
    [] fn f(limit: usize, x: &[f64], y: &mut [f64]) {
        for i in 0..x.len() {
            assert!(i < limit, "past {limit}");
            if x[i] > 14.0 { panic!("too large"); }
            y[i] = x[i];
        }
    }
    |n| [(n, 0.0), (n / 2, 0.0), (n, 15.0)].map(|(limit, last)| {
        let (mut x, mut y) = (vec![1.0; n], data(n, 2));
        x.last_mut().map(|v| *v = last);
        (outcome(|| f(limit, &x, &mut y)), y)
    })
}

differential! { opaque_outer_loop: Tuned;
    [] fn f(n: usize, a: &[f64], x: &mut Vec<f64>, log: &mut String) -> Result<(), std::fmt::Error> {
        use std::fmt::Write;
        for step in 0..3 {
            let mut y = vec![0.0; n];
            for i in 0..n { for j in 0..n { y[i] += a[i * n + j] * x[j]; } }
            *x = y;
            write!(log, "{step} {:?}", x.first())?;
        }
        Ok(())
    }
    |n| { let (mut x, mut log) = (data(n, 2), String::new()); (f(n, &data(n * n, 1), &mut x, &mut log), x, log) }
}

differential! { arrays_of_the_nests_own: Tuned;
    [] fn f(n: usize, x: &[f32], y: &mut [f32]) {
        for i in 0..n {
            let mut sums = [0.0f32; 3];
            let mut wide = vec![1.0; n];
            for j in 0..n { for c in 0..3 { sums[c] += x[3 * j + c] * x[i]; } wide[j] += x[j]; }
            for (k, weight) in [0.25, 0.5, 0.25].iter().enumerate() { y[i] += weight * sums[k]; }
            for offset in [0, 2] { y[i] += x[i + offset] * wide[i]; }
        }
    }
    |n| { let mut y = data(n, 2); f(n, &data(3 * n, 1), &mut y); y }
}

differential! { small_arrays_and_short_loops: Tuned;
    [xlang::tune(variants = 2)] fn f(points: &[[f32; 3]], out: &mut [[f32; 3]]) {
        for (i, o) in out.iter_mut().enumerate() {
            let mut force = [0.0; 3];
            for (j, other) in points.iter().enumerate() {
                if (i, j) == (j, i) { continue; }
                let gap = [other[0] - points[i][0], other[1] - points[i][1], other[2]];
                let square: f32 = gap.iter().rev().map(|v| v * v).sum();
                for (k, part) in force.iter_mut().enumerate().skip(1) { *part += gap[k] / square; }
                for k in 0..3 { if k == 1 { continue; } force[2 - k] -= gap[k]; }
            }
            for part in force.iter_mut().take(1) { *part = -*part; }
            *o = [0.0; 3];
            if i > 0 { *o = force; }
        }
    }
    |n| { let mut out = data(n, 2); f(&data(n, 1), &mut out); out }
}

differential! { stride_and_padding: Mixed;
    [xlang::tune(variants = 2)] fn f(stride: usize, pad: usize, x: &[f32], taps: &[f32], y: &mut [f32]) {
        for i in 0..y.len() {
            for k in 0..taps.len() {
                let at = i * stride + k;
                if at >= pad && at - pad < x.len() { y[i] += x[at - pad] * taps[k]; }
            }
        }
    }
    |n| [0, 1, 2].map(|stride| { let mut y = data(n, 3); f(stride, 2, &data(n, 1), &data(5, 2), &mut y); y })
}

differential! { a_break_on_a_remainder_ends_all_the_rows: AsWritten;
    []
    #[allow(deprecated)]
    fn first_columns(width: usize, x: &[f32], y: &mut [f32]) {
        for at in 0..y.len() {
            let column = at % width;
            if column >= 3 {
                break;
            }
            y[at] = x[column];
        }
    }
    |n| {
        let mut y = data(5 * n, 1);
        first_columns(5, &data(5, 2), &mut y);
        y
    }
}
