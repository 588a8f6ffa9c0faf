//! Each function against the scalar method, on ordinary and special arguments.

use super::*;

/// Special values, then the neighbourhoods of the limits of the reductions, then every magnitude.
fn arguments<T: Real>() -> Vec<T> {
    let (least, most) = (T::MIN_POSITIVE, T::MAX);
    let mut values = vec![f64::NAN, f64::INFINITY, 0.0, 0.5, 1.0, 2.0, 3.0, least / 8.0, least];
    values.extend([most, most / 2.0, most / 1.3]);
    let mut random = fastrand::Rng::with_seed(7);
    for round in 0..1500 {
        let near = 1.0 + (random.f64() - 0.5) * 0.5_f64.powi(random.i32(0..T::FRACTION as i32));
        let quarters = f64::from(random.u32(..) >> random.u32(0..32));
        let limits = [1.0, SQRT_2, T::BIAS, T::BIAS * LN_2, quarters * FRAC_PI_2];
        values.push(limits[round % limits.len()] * near);
        values.push(quarters * FRAC_PI_2);
        values.push(random.f64() * [1.0, 4.0, 30.0, 1.2 * T::BIAS][round % 4]);
        values.push((T::BIAS * (2.0 * random.f64() - 1.0)).exp2());
    }
    values.into_iter().flat_map(|value| [value, -value]).map(T::narrow).collect()
}

/// Errors are measured against `f64`, whose own methods are within about one unit.
fn check<T: Real>(name: &str, arguments: (T, T), found: T, exact: f64) {
    let (found, rounded) = (found.widen(), T::narrow(exact).widen());
    let power = f64::from_bits(exact.to_bits() & f64::INFINITY.to_bits()).max(T::MIN_POSITIVE);
    let units = (found - exact).abs() / power * (1_u64 << T::FRACTION) as f64;
    let is_right = match rounded {
        _ if rounded.is_nan() => found.is_nan(),
        _ if rounded == 0.0 || rounded.is_infinite() => found.to_bits() == rounded.to_bits(),
        _ => units <= 4.0,
    };
    let (x, y) = (arguments.0.widen(), arguments.1.widen());
    assert!(is_right, "{name}({x:e}, {y:e}) is {found:e}, not {exact:e}: {units} units off");
}

macro_rules! check_functions {
    ($vector:ty, $float:ident) => {{
        use crate::simd::Vector;
        let xs = arguments::<$float>();
        // Every pair of special values, and then pairs at random.
        let mut random = fastrand::Rng::with_seed(8);
        let special = xs[..24].iter().flat_map(|&x| xs[..24].iter().map(move |&y| (x, y)));
        let others = xs.iter().map(|&x| (x, xs[random.usize(..xs.len())]));
        let pairs: Vec<_> = special.chain(others).collect();
        for pairs in pairs.chunks_exact(<$vector>::LANES) {
            let x = <$vector>::from_fn(|lane| pairs[lane].0);
            let y = <$vector>::from_fn(|lane| pairs[lane].1);
            let compare = |name, found: $vector, exact: &dyn Fn(f64, f64) -> f64| {
                for (lane, &(x, y)) in pairs.iter().enumerate() {
                    check(name, (x, y), found.lane(lane), exact(x.widen(), y.widen()));
                }
            };
            macro_rules! unary {
                ($name:ident) => {
                    let found = $name(x).or_map(x, $float::$name);
                    compare(stringify!($name), found, &|x, _| x.$name());
                };
            }
            for_each_unary!(unary);
            compare("powf", powf(x, y).or_zip(x, y, $float::powf), &f64::powf);
            compare("atan2", atan2(x, y).or_zip(x, y, $float::atan2), &f64::atan2);
        }

        // Ordinary arguments, and the zeros of inactive lanes, must not need the scalar method.
        let x = <$vector>::from_fn(|lane| 0.06 * lane as $float);
        macro_rules! is_vectorised {
            ($name:ident) => {
                $name(x).or_map(x, |x| panic!("{}({x}) is left to the scalar", stringify!($name)));
            };
        }
        for_each_unary!(is_vectorised);
        let y = <$vector>::broadcast(2.4);
        powf(x, y).or_zip(x, y, |x, _| panic!("powf({x}) is left to the scalar"));
    }};
}

macro_rules! for_each_unary {
    ($action:ident) => {
        for_each_unary!($action: exp exp2 exp_m1 sinh cosh tanh ln log2 log10 ln_1p);
        for_each_unary!($action: sin cos tan asin acos atan);
    };
    ($action:ident: $($name:ident)*) => { $($action!($name);)* };
}

#[test]
fn functions_are_within_four_units() {
    #[cfg(target_arch = "aarch64")]
    use crate::simd::Neon as Register;
    #[cfg(target_arch = "x86_64")]
    use crate::simd::Ymm as Register;

    #[cfg(target_arch = "x86_64")]
    if !(is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")) {
        return;
    }
    // SAFETY: the CPU has the register's instructions and fused multiply-add.
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    unsafe {
        check_functions!(Register<f32>, f32);
        check_functions!(Register<f64>, f64);
    }
}
