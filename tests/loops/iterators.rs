//! Iterators and sub-slices.

differential! { zip_and_enumerate: Tuned;
    [] fn f(x: &[f32], y: &Vec<f32>, out: &mut [f32]) {
        for (i, ((o, &a), b)) in out.iter_mut().zip(x).zip(y.iter().copied()).enumerate() { *o = a * b + i as f32; }
    }
    |n| { let mut out = data(n + 1, 3); f(&data(n, 1), &data(n + 2, 2), &mut out); out }
}

differential! { take_skip_rev_step: Tuned;
    [] fn f(x: &[f64], y: &mut [f64], k: usize) {
        for (o, v) in y.iter_mut().skip(2).take(k).zip(x.iter().rev().step_by(2)) { *o -= v; }
        for (i, o) in y.iter_mut().enumerate().skip(1).rev() { *o += i as f64; }
    }
    |n| [0, 3, 99].map(|k| { let mut y = data(n, 2); f(&data(n, 1), &mut y, k); y })
}

differential! { rows_by_chunks: Tuned;
    [] fn f(a: &[f32], x: &[f32], y: &mut [f32]) {
        for (row, o) in a.chunks_exact(x.len()).zip(y.iter_mut()) {
            *o = row.iter().zip(x).map(|(a, b)| a * b).sum::<f32>();
        }
    }
    |n| { let mut y = data(9, 3); (outcome(|| f(&data(9 * n + 1, 1), &data(n, 2), &mut y)), y) }
}

differential! { ragged_chunks: Tuned;
    [] fn f(a: &mut [f64], x: &[f64], width: usize) {
        for (r, row) in a.chunks_mut(width).enumerate() {
            for (o, v) in row.iter_mut().zip(x) { *o += v * r as f64; }
        }
    }
    |n| [0, n / 2].map(|rest| { let mut a = data(4 * n + rest, 1); (outcome(|| f(&mut a, &data(n, 2), n)), a) })
}

differential! { windows: Tuned;
    [] fn f(x: &[f32], taps: &[f32]) -> Vec<f32> {
        x.windows(taps.len()).map(|w| w.iter().zip(taps.iter().rev()).map(|(a, b)| a * b).sum()).collect()
    }
    |n| f(&data(n, 1), &data(4, 2))
}

differential! { windows_by_index: Tuned;
    [] fn f(x: &[f64], y: &mut [f64]) {
        x.windows(3).zip(y).for_each(|(w, o)| *o = w[0] - 2.0 * w[1] + w[2]);
    }
    |n| { let mut y = data(n, 2); f(&data(n, 1), &mut y); y }
}

differential! { fold_and_product: Tuned;
    [] fn f(x: &[f64]) -> (f64, f64, f64) {
        let largest = x.iter().cloned().fold(f64::MIN, f64::max);
        let squares = x.iter().fold(0.0, |s, v| s + v * v);
        (largest, squares, (0..x.len()).map(|i| 1.0 + x[i] / 64.0).product::<f64>().abs())
    }
    |n| f(&data(n, 1))
}

differential! { filter_count_and_max: Tuned;
    [] fn f(x: &[i16], limit: i16) -> (usize, i64, i16) {
        let count = x.iter().filter(|&&v| v > limit).count();
        let total: i64 = x.iter().filter(|v| **v < 0).map(|&v| v as i64).sum();
        (count, total, x.iter().copied().max().unwrap())
    }
    |n| f(&data(n, 1), 100)
}

differential! { flattened_rows: Tuned;
    [] fn f(a: &[Vec<u32>]) -> u32 { a.iter().flat_map(|row| row.iter()).fold(0, |h: u32, v| h ^ v) }
    |n| f(&rows(5, n, 1))
}

differential! { sub_slices: Mixed;
    [] fn f(m: usize, n: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
        for i in 0..m {
            let out = &mut c[i * n..(i + 1) * n];
            out.fill(0.0);
            for (p, scale) in a[i * m..][..m].iter().enumerate() {
                let row = &b[p * n..=p * n + n];
                for j in 0..n { out[j] += scale * row[j]; }
            }
        }
    }
    |n| [1, 0].map(|spare| { let mut c = data(5 * n, 3); (outcome(|| f(5, n, &data(25, 1), &data(5 * n + spare, 2), &mut c)), c) })
}

differential! { index_past_a_sub_slice: Mixed;
    [] fn f(n: usize, width: usize, a: &mut [f64]) {
        for i in 0..3 {
            let row = &mut a[i * n..][..n];
            for j in 0..width { row[j] += 1.0; }
        }
    }
    |n| [n, n + 1].map(|width| { let mut a = data(4 * n + 1, 1); (outcome(|| f(n, width, &mut a)), a) })
}

differential! { split_and_copy: Tuned;
    [] fn f(n: usize, a: &mut [f32], last: &mut [f32]) {
        for i in 1..6 {
            let (above, below) = a.split_at_mut(i * n);
            let previous = &above[(i - 1) * n..];
            for (o, p) in below[..n].iter_mut().zip(previous) { *o += p * 0.5; }
            last.copy_from_slice(previous);
        }
    }
    |n| { let (mut a, mut last) = (data(6 * n, 1), data(n, 2)); f(n, &mut a, &mut last); (a, last) }
}

differential! { swaps: Tuned;
    [] fn f(n: usize, a: &mut [u32]) {
        for i in 0..n { for j in 0..i { a.swap(i * n + j, j * n + i); } }
    }
    |n| { let mut a = data(n * n, 1); f(n, &mut a); a }
}

differential! { consumed_containers: Mixed;
    [] fn f(x: Vec<f32>, out: std::slice::IterMut<f32>, y: &mut [f32]) -> f32 {
        for o in out { *o += 1.0; }
        let tail = y.split_at_mut(0).1;
        for o in tail { *o *= 2.0; }
        let mut s = 0.0;
        for v in x { s += v; }
        s
    }
    |n| { let (mut out, mut y) = (data(n, 2), data(n, 3)); (f(data(n, 1), out.iter_mut(), &mut y), out, y) }
}

differential! { collect_of_other_types: Mixed;
    [] fn f(x: &[u8]) -> (Vec<f32>, std::collections::VecDeque<u8>, Box<[u8]>) {
        (x.iter().map(|&v| v as f32 / 255.0).collect(), x.iter().map(|v| v / 2).collect(), x.iter().map(|v| v ^ 1).collect())
    }
    |n| f(&data(n, 1))
}

differential! { map_runs_for_what_zip_drops: Mixed;
    [] fn f(x: &[f64], at: &[usize], y: &mut [f64]) {
        for (v, o) in (0..at.len()).map(|i| x[i]).zip(y.iter_mut()) { *o = v; }
    }
    |n| [n, n + 1].map(|len| { let mut y = data(n, 2); (outcome(|| f(&data(n, 1), &vec![0; len], &mut y)), y) })
}

differential! { iterators_in_variables_and_flat_results: Tuned;
    [xlang::tune(variants = 2)] fn f(a: &[f32], k: usize) -> Vec<f32> {
        let rows = a.chunks_exact(k);
        rows.clone().flat_map(|r| rows.clone().map(move |s| r.iter().zip(s).map(|(x, y)| x * y).sum())).collect()
    }
    |n| f(&data(3 * n, 1), 3)
}
