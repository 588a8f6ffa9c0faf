//! Nests that the planner regroups before it tiles them.

differential! { sweeps_in_time: Tuned;
    [xlang::tune(variants = 8)]
    fn relax(steps: usize, m: usize, n: usize, a: &mut [f32], b: &mut [f32]) {
        for _ in 0..steps {
            for i in 2..m.max(4) - 2 {
                for j in 0..n {
                    b[i * n + j] = 0.4 * (a[(i - 2) * n + j] + a[(i + 1) * n + j]);
                }
            }
            for i in 1..m.max(4) - 1 {
                for j in 0..n {
                    a[i * n + j] -= 0.3 * (b[(i - 1) * n + j] - b[(i + 1) * n + j]);
                }
            }
        }
    }
    |n| {
        let mut grids = (data((n + 4) * n, 1), data((n + 4) * n, 2));
        relax(n / 2, n + 4, n, &mut grids.0, &mut grids.1);
        grids
    }
}

differential! { substitution: Tuned;
    [xlang::tune(variants = 4)]
    fn solve(n: usize, l: &[f64], b: &[f64], x: &mut [f64]) {
        for i in 0..n {
            let mut rest = b[i];
            for j in 0..i {
                rest -= l[i * n + j] * x[j];
            }
            x[i] = rest / (100.0 + l[i * n + i]);
        }
    }
    |n| { let mut x = data(n, 3); solve(n, &data(n * n, 1), &data(n, 2), &mut x); x }
}

macro_rules! ordered_sums {
    ($name:ident, $schedule:meta) => {
        differential! { $name: Tuned;
            [$schedule]
            fn moments(x: &[f32], scale: &[f64], sums: &mut [f64; 2]) -> f32 {
                let mut product = 1.0;
                for i in 0..x.len() {
                    let ratio = f64::from(x[i]) / scale[i];
                    sums[0] -= ratio;
                    if ratio > 0.0 {
                        sums[1] += ratio.sqrt();
                    }
                    product *= 1.0 + x[i] * 0.01;
                }
                product
            }
            |n| { let mut sums = [-0.0; 2]; (moments(&data(n, 1), &data(n, 2), &mut sums), sums) }
        }
    };
}

ordered_sums!(ordered_with_masks, xlang::schedule(vectorize(i), ordered(i), jam(i, 2)));
ordered_sums!(ordered_in_halves, xlang::schedule(vectorize(i, tail = split), ordered(i)));
