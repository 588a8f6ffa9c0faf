//! Under `fp = fast`, elementary functions run on whole vectors and still honour special values.

use crate::harness::{SIZES, data};
use xlang::testing::for_each_variant;

const SPECIAL: [f64; 8] =
    [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0, 1e-40, 1e20, -800.0];

/// Defines a test of one nest that writes each of the values to a row of its own.
macro_rules! close_to_scalar {
    ($name:ident: $float:ident, |$x:ident, $y:ident| $($row:literal => $value:expr),*) => {
        #[test]
        fn $name() {
            #[xlang::schedule(fp = fast, vectorize(i))]
            fn tabulate(n: usize, x: &[$float], y: &[$float], out: &mut [$float]) {
                for i in 0..n {
                    let ($x, $y) = (x[i], y[i]);
                    $(out[$row * n + i] = $value;)*
                }
            }

            for n in SIZES.into_iter().skip(1) {
                let (mut x, y) = (data::<$float>(n, 1), data::<$float>(n, 2));
                x.iter_mut().skip(1).step_by(2).zip(SPECIAL).for_each(|(x, value)| *x = value as _);
                let each = |function: fn($float, $float) -> $float| {
                    x.iter().zip(&y).map(|(&x, &y)| function(x, y)).collect::<Vec<_>>()
                };
                let expected = [$(each(|$x, $y| { _ = $y; $value })),*].concat();
                for_each_variant(|| {
                    let mut out = vec![0.0; expected.len()];
                    tabulate(n, &x, &y, &mut out);
                    for (at, (found, expected)) in out.into_iter().zip(&expected).enumerate() {
                        let is_close = found.to_bits().abs_diff(expected.to_bits()) <= 5
                            || found.is_nan() && expected.is_nan();
                        assert!(is_close, "row {}, x = {}: {found}, not {expected}", at / n, x[at % n]);
                    }
                });
            }
        }
    };
}

close_to_scalar!(exponentials_and_logarithms: f32, |a, b|
    0 => a.exp(), 1 => a.exp2(), 2 => a.exp_m1(), 3 => a.sinh(), 4 => a.cosh(), 5 => a.tanh(),
    6 => a.ln(), 7 => a.log2(), 8 => a.log10(), 9 => a.ln_1p(), 10 => a.powf(b));

close_to_scalar!(angles: f64, |a, b|
    0 => a.sin(), 1 => a.cos(), 2 => a.tan(), 3 => a.asin(), 4 => a.acos(), 5 => a.atan(),
    6 => a.atan2(b));
