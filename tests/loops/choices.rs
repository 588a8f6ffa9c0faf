//! `match`, `Option`s, and ways of leaving a loop.

#[derive(Clone, Copy)]
pub enum Mode {
    Add,
    Scale(()),
    Keep,
}

differential! { matches: Tuned;
    [xlang::tune(variants = 2)] fn f(mode: &Mode, codes: &[u8], y: &mut [f32]) {
        for (i, o) in y.iter_mut().enumerate() {
            const HALF: f32 = 0.5;
            let weight = match (codes[i], i) {
                (_, 0) => HALF,
                (0 | 1, _) => 1.0,
                (code, _) if matches!(code, 7 | 200..) => 3.0,
                (2..=99, _) => 2.0,
                (code, at) if usize::from(code) > 5 * at => code as f32,
                _ => -1.0,
            };
            match mode {
                Mode::Add => *o += weight,
                Mode::Scale(_) => *o *= weight,
                Mode::Keep => continue,
            }
        }
    }
    |n| [Mode::Add, Mode::Scale(()), Mode::Keep].map(|mode| { let mut y = data(n, 2); f(&mode, &data(n, 1), &mut y); y })
}

differential! { options: Tuned;
    [xlang::tune(variants = 2)] fn f(x: &[f64], taps: &[f64], y: &mut [f64]) {
        for i in 0..y.len() {
            let o = y.get_mut(i).unwrap();
            let v = x.get(i + 2).copied().unwrap_or(0.25);
            if let Some(v) = x.get(i + 5) { *o -= v; } else { continue; }
            *o += v * taps.last().unwrap_or(&1.0);
            for (k, tap) in taps.iter().enumerate() {
                let Some(at) = i.checked_sub(k) else { continue };
                *o += tap * x[at];
            }
        }
    }
    |n| [0, 3].map(|taps| { let mut y = data(n, 3); f(&data(n, 1), &data(taps, 2), &mut y); y })
}

differential! { break_on_the_counter: Tuned;
    [xlang::tune(variants = 2)] fn f(x: &[f32], taps: &[f32], y: &mut [f32]) {
        for i in 0..y.len() {
            for k in 0..taps.len() {
                let reach = 2 * k;
                if reach > i { break; }
                y[i] += taps[k] * x[i - reach];
            }
        }
    }
    |n| { let mut y = data(n, 3); f(&data(n, 1), &data(6, 2), &mut y); y }
}

differential! { breaks_that_are_no_continue: AsWritten;
    [] #[allow(deprecated)] fn f(x: &mut [f32], at: usize) {
        for i in 0..x.len() { if i == at { break; } x[i] += 1.0; }
        for i in 0..x.len() { if i < at { break; } x[i] += 2.0; }
        for i in 0..x.len() { x[i] += 3.0; if i > at { break; } }
        for i in (0..x.len()).rev() { if i > at { break; } x[i] += 4.0; }
        for v in x.iter_mut() { if *v > 9.0 { break; } *v += 5.0; }
    }
    |n| { let mut x = data(n, 1); f(&mut x, 4); x }
}

differential! { errors_are_left_to_the_loop: Mixed;
    [xlang::tune(variants = 2)] fn f(d: &[f64], y: &mut [f64]) -> Result<(), String> {
        for i in 0..y.len() {
            debug_assert!(d[i] > 0.0);
            if d[i] == 0.0 { return Err(format!("zero at {i}")); }
            y[i] /= d[i];
        }
        Ok(())
    }
    |n| [1.0, 0.0].map(|last| { let (mut d, mut y) = (data(n + 1, 1), data(n + 1, 2)); d[n] = last; (f(&d, &mut y), y) })
}

differential! { arg_min_and_arg_max: Mixed;
    [xlang::tune(variants = 2)] fn f(scores: &[f32], counts: &[u8], out: &mut [[usize; 3]]) {
        for (i, o) in out.iter_mut().enumerate() {
            let (row, counts) = (&scores[4 * i..][..4], &counts[4 * i..][..4]);
            o[0] = row.iter().enumerate().max_by(|a, b| a.1.partial_cmp(b.1).unwrap()).map(|(at, _)| at).unwrap();
            o[1] = (0..4).min_by_key(|&at| counts[at] / 128).unwrap();
            o[2] = row.iter().copied().reduce(|a, b| a - b).unwrap() as usize;
        }
    }
    |n| [1.0, f32::NAN].map(|last| {
        let mut scores: Vec<_> = data::<f32>(4 * n + 4, 1).into_iter().map(f32::round).collect();
        scores[4 * n + 3] = last;
        let mut out = data(n + 1, 3);
        (outcome(|| f(&scores, &data(4 * n + 4, 2), &mut out)), out)
    })
}

differential! { vectors_and_conversions_inside_a_nest: Tuned;
    [xlang::tune(variants = 2)] fn f<T: num_traits::Float + num_traits::FromPrimitive>(x: &[T], y: &mut [f64], z: &mut [f64]) {
        for i in 0..y.len() {
            let gaps: Vec<f64> = x.iter().map(|&v| (v - T::from_usize(i).unwrap()).to_f64().unwrap()).collect();
            y[i] = gaps.iter().sum::<f64>() * gaps[i];
            std::mem::swap(&mut y[i], &mut z[i]);
        }
    }
    |n| { let (mut y, mut z) = (data(n, 2), data(n, 3)); f::<f32>(&data(n, 1), &mut y, &mut z); (y, z) }
}

differential! { options_from_outside_and_from_helpers: Tuned;
    [xlang::tune(variants = 2)] fn f(x: &[f32], bias: Option<&[f32]>, gain: &Option<f32>, y: &mut [f32]) {
        let at = |i: isize| {
            if !(0..x.len() as isize).contains(&i) { return None; }
            Some(x[i as usize])
        };
        for i in 0..y.len() {
            let mut s = at(i as isize - 1).unwrap_or(0.5);
            if let Some(v) = at(i as isize + 1) { s += v; }
            if let Some(bias) = bias { s += bias[i]; }
            y[i] = s * gain.unwrap_or(1.0);
        }
    }
    |n| [(None, Some(2.0)), (Some(data(n, 2)), None)].map(|(bias, gain)| {
        let mut y = data(n, 3);
        f(&data(n, 1), bias.as_deref(), &gain, &mut y);
        y
    })
}

differential! { total_order: Tuned;
    [xlang::tune(variants = 2)] fn f(x: &[f32]) -> Vec<usize> {
        x.chunks_exact(3).map(|row| row.iter().enumerate().min_by(|a, b| a.1.total_cmp(b.1)).unwrap().0).collect()
    }
    |n| f(&data::<u8>(9 * n, 1).into_iter().map(|v| [0.0, -0.0, 1.0, -0.0, -2.0][v as usize % 5]).collect::<Vec<_>>())
}
