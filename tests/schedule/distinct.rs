//! `distinct`: indirect writes are reordered only in calls whose indices do not collide.

use xlang::testing::try_each_variant;

type Scatter = fn(usize, usize, &[u32], &[f64], &mut [f64]);

macro_rules! scatters {
    ($($name:ident |$n:ident, $k:ident, $to:ident, $x:ident, $y:ident| #[$($attribute:tt)*] $body:tt)*) => {$(
        #[test]
        fn $name() {
            fn plain($n: usize, $k: usize, $to: &[u32], $x: &[f64], $y: &mut [f64]) $body
            #[$($attribute)*]
            fn scheduled($n: usize, $k: usize, $to: &[u32], $x: &[f64], $y: &mut [f64]) $body
            compare(plain, scheduled);
        }
    )*};
}

fn compare(plain: Scatter, scheduled: Scatter) {
    const N: usize = 21;
    let x: Vec<_> = (0..N * 5).map(|i| (i as f64).sin() + 1.5).collect();
    let rising: Vec<u32> = (0..=N as u32).collect();
    let shuffled: Vec<_> = rising.iter().map(|i| i * 7 % 23).collect();
    let collisions = (1..=N).map(|at| {
        let mut to = shuffled.clone();
        to[at] = to[at - 1];
        to
    });
    let ran = |to: Vec<u32>| {
        let bits = |kernel: Scatter| {
            let mut y = [0.7; 23 * 5];
            kernel(N, 5, &to, &x, &mut y);
            y.map(f64::to_bits)
        };
        let runs = try_each_variant(|| assert_eq!(bits(scheduled), bits(plain), "{to:?}"));
        runs.iter().any(|run| run.variant.is_ok())
    };
    assert!(ran(rising) && ran(shuffled.clone()) && !ran(vec![3; N + 1]));
    // One collision is with an index that the nest does not read.
    assert_eq!(collisions.map(ran).filter(|&ran| ran).count(), 1);
}

scatters! {
    in_lanes |n, k, to, x, y|
    #[xlang::schedule(distinct(to), vectorize(i), jam(i, 2))]
    {
        for i in 0..n {
            for p in 0..k {
                y[to[i] as usize] = y[to[i] as usize] * 0.9 + x[p * n + i];
            }
        }
    }

    rows_in_each_step |n, k, to, x, y|
    #[xlang::schedule(distinct(to), reverse(i), jam(i, 4), vectorize(j))]
    {
        for _step in 0..3 {
            for i in 0..n {
                let row = to[i + 1] as usize;
                for j in 0..k {
                    y[row * k + j] = y[row * k + j] * 0.9 + x[i * k + j];
                }
            }
        }
    }
}
