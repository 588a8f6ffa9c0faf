//! Integers of every width, casts, and the methods of the primitive types.

differential! { mixed_widths: Tuned;
    [] fn f(a: &[u8], b: &[i8], scale: i32, out: &mut [i16]) -> u64 {
        let mut total = 0u64;
        for i in 0..a.len() {
            let product = i32::from(a[i]) * b[i] as i32 * scale;
            out[i] = ((product + 128) >> 8) as i16;
            let wide: u64 = a[i].into();
            total += wide << (i & 7);
        }
        total
    }
    |n| { let mut out = data(n, 3); (f(&data(n, 1), &data(n, 2), 77, &mut out), out) }
}

differential! { wrapping_and_saturating: Tuned;
    [] fn f(a: &[u8], b: &[u8], s: &[i16], out: &mut [u8], signed: &mut [i16]) -> u32 {
        let mut distance = 0;
        for i in 0..a.len() {
            out[i] = a[i].saturating_add(b[i]) ^ a[i].saturating_sub(b[i]) ^ !a[i].wrapping_mul(3);
            signed[i] = s[i].saturating_sub(-9000).wrapping_neg().clamp(-20000, 30000) + s[i].unsigned_abs() as i16;
            distance += a[i].abs_diff(b[i]) as u32;
        }
        distance
    }
    |n| { let (mut out, mut signed) = (data(n, 4), data(n, 5)); (f(&data(n, 1), &data(n, 2), &data(n, 3), &mut out, &mut signed), out, signed) }
}

differential! { bits: Tuned;
    [] fn f(a: &[u64], b: &[i32], by: u32, out: &mut [u64]) {
        for i in 0..a.len() {
            let mixed = a[i].wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(by) | b[i].rotate_right(3) as u64 & 0xFF;
            out[i] = mixed.swap_bytes() + (a[i].count_ones() + b[i].count_ones()) as u64 + (b[i].rem_euclid(7).pow(3) + b[i] % 5) as u64;
        }
    }
    |n| [0, 13, 70].map(|by| { let mut out = data(n, 3); f(&data(n, 1), &data(n, 2), by, &mut out); out })
}

differential! { maths: Tuned;
    [] fn f(x: &[f64], y: &mut [f64]) {
        for (o, v) in y.iter_mut().zip(x) {
            let rounded = v.floor() + v.ceil() * v.round() - v.trunc() + v.signum() + v.fract();
            let powers = v.powi(5) + v.powi(-2) + v.abs().sqrt().recip() + v.abs().powf(0.3);
            *o = v.mul_add(rounded, powers) + v.exp().ln_1p() * f64::sin(*v).atan2(*o) + if v.is_finite() { 1.0 } else { 0.0 };
        }
    }
    |n| { let mut y = data(n, 2); f(&data(n, 1), &mut y); y }
}

differential! { literals_take_their_types: Tuned;
    [] fn f(x: &[f32], y: &mut [f64]) {
        for i in 0..x.len() {
            let (tenth, count) = (0.1, 7 / 2);
            y[i] = (x[i] * 0.1) as f64 + tenth + count as f64 + 0.1 as f32 as f64 + 3_000_000_000u32 as f64 + (-1i8) as u8 as f64;
        }
    }
    |n| { let mut y = data(n, 2); f(&data(n, 1), &mut y); y }
}

differential! { gathers: Mixed;
    [] fn f(starts: &[usize], columns: &[u32], values: &[f64], x: &[f64], y: &mut [f64]) {
        for i in 0..y.len() {
            let mut s = 0.0;
            for p in starts[i]..starts[i + 1] { s += values[p] * x[columns[p] as usize]; }
            y[i] = s;
        }
    }
    |n| [0, 1].map(|wrong| {
        let starts: Vec<_> = (0..=n).map(|i| i * i / 4).collect();
        let mut columns: Vec<_> = positions(starts[n], n, 1).into_iter().map(|column| column as u32).collect();
        columns.last_mut().map(|last| *last += wrong * n as u32);
        let mut y = data(n, 4);
        (outcome(|| f(&starts, &columns, &data(starts[n], 2), &data(n, 3), &mut y)), y)
    })
}

differential! { histogram_and_table: Tuned;
    { pub const TABLE: [u8; 16] = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3]; }
    [] fn f(pixels: &mut [u8]) -> [u32; 256] {
        let mut counts = [0u32; 256];
        for &p in pixels.iter() { counts[p as usize] += 1; }
        pixels.reverse();
        for p in pixels.iter_mut() { *p = TABLE[(*p >> 4) as usize]; }
        counts
    }
    |n| { let mut pixels = data(9 * n, 1); (f(&mut pixels), pixels) }
}

differential! { bytes_and_checked_conversions: Tuned;
    [xlang::tune(variants = 2)] fn f(bytes: &[u8], out: &mut [[i16; 2]]) {
        for (b, o) in bytes.chunks_exact(2).zip(out) {
            let mut both = [0; 2];
            both[0] = i16::from_le_bytes([b[0], b[1]]);
            both[1] = i16::try_from(u16::from_be_bytes([b[0], b[1]])).unwrap_or(-1);
            *o = both.map(|v| v.saturating_mul(3) ^ i16::from(u8::try_from(v >> 6).unwrap_or(7)));
        }
    }
    |n| { let mut out = data(n, 2); f(&data(2 * n, 1), &mut out); out }
}

differential! { counters_round_and_saturate_as_floats: Tuned;
    [xlang::schedule(vectorize(i))]
    fn ramp(n: u32, bytes: &mut [u8], reals: &mut [f64]) {
        for i in 250..250 + n {
            bytes[i as usize - 250] = i as f64 as u8;
        }
        for i in 0x100_0000..0x100_0000 + n {
            reals[i as usize - 0x100_0000] = i as f32 as f64;
        }
    }
    |n| {
        let mut out = (vec![0; n], vec![0.0; n]);
        ramp(n as u32, &mut out.0, &mut out.1);
        out
    }
}

differential! { a_signed_saturating_difference_may_be_negative: Tuned;
    []
    fn tally(a: &[u8], b: &[u8], counts: &mut [f32]) {
        for i in 0..a.len() {
            for j in (a[i] as i32).saturating_sub(b[i] as i32)..10 {
                if j >= 0 {
                    counts[(j + 300) as usize] += 1.0;
                }
            }
        }
    }
    |n| {
        let mut counts = vec![0.0; 310];
        tally(&data(n, 1), &data(n, 2), &mut counts);
        counts
    }
}
