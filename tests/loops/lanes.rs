//! Conversions, comparisons and stores under conditions, in vectors of mixed widths.

/// Around the limits of every integer type, and the values that have no integer.
fn awkward(len: usize) -> Vec<f64> {
    let limits = [0.0, 0.5, 127.5, 128.0, 255.5, 32768.0, 65535.5, 2147483647.0, 2147483648.0, 5e9];
    let values = limits.into_iter().chain([f64::NAN, f64::INFINITY]).flat_map(|x| [x, -x]);
    values.cycle().skip(len).take(len).collect()
}

macro_rules! from_floats {
    ($name:ident, $float:ident) => {
        differential! { $name: Tuned;
            [xlang::schedule(vectorize(i))]
            fn convert(x: &[$float], out: &mut [(i8, u8, i16, u16, i32, u32, f32)]) {
                for i in 0..x.len() {
                    let v = x[i];
                    out[i] = (v as i8, v as u8, v as i16, v as u16, v as i32, v as u32, v as f32);
                }
            }
            |n| {
                let x: Vec<_> = awkward(n).into_iter().map(|x| x as $float).collect();
                let mut out = vec![Default::default(); n];
                convert(&x, &mut out);
                out
            }
        }
    };
}

from_floats!(singles_saturate, f32);
from_floats!(doubles_saturate, f64);

differential! { integers_widen_and_narrow: Tuned;
    [xlang::schedule(vectorize(i))]
    fn mix(a: &[i8], b: &[u16], c: &[u64], wide: &mut [i64], narrow: &mut [u8], real: &mut [f64]) {
        for i in 0..a.len() {
            wide[i] = (a[i] as u32 as i64) ^ (b[i] as i16 as i64) ^ (c[i] as i32 as i64);
            narrow[i] = (c[i] as u8).abs_diff(b[i] as u8).saturating_add(a[i].wrapping_abs() as u8);
            real[i] = a[i] as f64 + (b[i] as f32 * 0.3) as f64 + c[i] as u32 as f64;
        }
    }
    |n| {
        let mut out = (vec![0; n], vec![0; n], vec![0.0; n]);
        mix(&data(n, 1), &data(n, 2), &data(n, 3), &mut out.0, &mut out.1, &mut out.2);
        out
    }
}

differential! { aligned_runs_start_anywhere: Tuned;
    [xlang::schedule(jam(i, 2), vectorize(j), jam(j, 2), align(j))]
    fn smooth(rows: usize, n: usize, x: &[f64], y: &mut [f64]) {
        for i in 0..rows {
            for j in 1..n {
                y[i * n + j] += x[i * n + j - 1] * j as f64;
            }
        }
    }
    |n| {
        let (width, mut y) = (250 + n, data(5 * 290, 2));
        smooth(5, width, &data(5 * width, 1), &mut y[n % 8..]);
        y
    }
}

differential! { conditions_of_one_width_select_another: Tuned;
    [xlang::schedule(vectorize(i))]
    fn pick(a: &[u8], x: &[f64], small: &mut [i16], large: &mut [f64], clipped: &mut [f64]) {
        for i in 0..a.len() {
            if a[i] > 100 && x[i] != 0.0 {
                small[i] = (x[i] < 1.0) as i16 - 3;
            }
            large[i] = if a[i] <= 50 || small[i] == -2 { x[i] } else { 1.5 };
            clipped[i] = x[i].max(1.0).min(200.0);
        }
    }
    |n| {
        let mut out = (data(n, 2), data(n, 3), data(n, 4));
        pick(&data(n, 1), &awkward(n), &mut out.0, &mut out.1, &mut out.2);
        out
    }
}

differential! { folded_tails_under_guards: Tuned;
    [xlang::schedule(vectorize(j, tail = fold), jam(i, 4))]
    fn bump(rows: usize, times: usize, x: &[f64], a: &mut [f64], b: &mut [f64]) {
        for i in 0..rows {
            for j in 0..9 {
                for q in 0..times {
                    b[i * 9 + j] += if q < 1 { x[j] } else { x[i * 9 + j] };
                }
                a[i * 9 + j] += 1.0;
            }
        }
    }
    |n| {
        let mut out = (data(n * 9, 2), data(n * 9, 3));
        bump(n, n % 4 * 2, &data(n * 9 + 9, 1), &mut out.0, &mut out.1);
        out
    }
}
