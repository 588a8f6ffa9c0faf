//! Differential tests: the same source with and without its attributes, on the same inputs.
//!
//! Include it with `#[macro_use] #[path = "../harness/mod.rs"] mod harness;`.
#![allow(dead_code, unused_macros)]

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};
use xlang::testing::{Run, pinned, try_each_variant};

/// Defines a test from items, the attributes of the last of them, and an expression that calls it
/// for a size and gives everything that it may have changed. No attributes mean a small `tune`.
///
/// ```text
/// differential! { scaling: Tuned;
///     [xlang::tune] fn scale(x: &mut [f64]) { for v in x { *v *= 2.0; } }
///     |n| { let mut x = data(n, 1); scale(&mut x); x }
/// }
/// ```
macro_rules! differential {
    ($name:ident: $expected:ident; $({ $($shared:tt)* })? [] $($rest:tt)*) => {
        differential! { $name: $expected; $({ $($shared)* })? [xlang::tune(variants = 4)] $($rest)* }
    };
    ($name:ident: $expected:ident; $({ $($shared:item)* })? [$($attribute:meta),+] $item:item |$size:ident| $call:expr) => {
        mod $name {
            #![allow(unused_imports, dead_code, clippy::all)]
            use super::*;
            use $crate::harness::*;
            $($($shared)*)?

            mod tuned {
                use super::*;
                $(#[$attribute])+ $item
                pub fn run($size: usize) -> impl ::std::fmt::Debug { $call }
            }

            mod plain {
                use super::*;
                $item
                pub fn run($size: usize) -> impl ::std::fmt::Debug { $call }
            }

            #[test]
            fn agrees() {
                compare(Expected::$expected, tuned::run, plain::run);
            }
        }
    };
}

/// Which code a test expects to run.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Expected {
    /// For the largest size, every nest that the call reaches runs its variants.
    Tuned,
    /// Some calls run variants, and others as written.
    Mixed,
    /// No variant ever runs.
    AsWritten,
}

/// Empty, below one vector, ragged for every width, and several vectors long.
pub const SIZES: [usize; 9] = [0, 1, 2, 3, 5, 8, 11, 17, 37];

/// Compares every variant on every instruction set with the plain code. `Debug` shows all the bits of
/// a float but the payload of a NaN, so equal text means equal results.
pub fn compare<A: Debug, B: Debug>(
    expected: Expected,
    tuned: impl Fn(usize) -> A,
    plain: impl Fn(usize) -> B,
) {
    let mut all = Vec::new();
    for size in SIZES {
        let wanted = format!("{:?}", outcome(|| plain(size)));
        let runs = try_each_variant(|| {
            assert_eq!(format!("{:?}", outcome(|| tuned(size))), wanted, "at size {}", size)
        });
        if expected == Expected::Tuned && Some(&size) == SIZES.last() {
            assert!(!runs.is_empty(), "no kernel was reached");
            // A small budget leaves the narrow instruction sets without variants.
            let is_tuned = |run: &Run| {
                run.variant.is_ok()
                    || run.variant == Err("no variant applies")
                        && runs
                            .iter()
                            .any(|other| other.kernel == run.kernel && other.variant.is_ok())
            };
            assert!(runs.iter().all(is_tuned), "a nest ran as written: {:#?}", runs);
        }
        all.extend(runs);
    }
    let has_variants = all.iter().any(|run| run.variant.is_ok());
    assert_eq!(has_variants, expected != Expected::AsWritten, "{:#?}", all);
}

/// The same for code that a macro cannot copy: its own fallback stands for the plain code.
pub fn compare_with_fallback<A: Debug>(expected: Expected, run: impl Fn(usize) -> A) {
    compare(expected, &run, |size| {
        pinned(xlang::Pin::Original, xlang::Isa::Scalar, || run(size)).0
    });
}

/// The result of some code, or the message of its panic.
pub fn outcome<R>(work: impl FnOnce() -> R) -> Result<R, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(other) => other.downcast_ref::<&str>().copied().unwrap_or_default().to_owned(),
    })
}

/// A type that tests fill arrays with.
pub trait Sample {
    fn sample(random: &mut fastrand::Rng) -> Self;
}

macro_rules! samples {
    ($($ty:ident)*; $($float:ident)*) => {
        $(impl Sample for $ty {
            fn sample(random: &mut fastrand::Rng) -> $ty {
                random.$ty(..)
            }
        })*
        $(impl Sample for $float {
            /// Of mixed size, so that a sum in another order rounds differently.
            fn sample(random: &mut fastrand::Rng) -> $float {
                (random.$float() - 0.5) * [0.01, 1.0, 30.0][random.usize(..3)]
            }
        })*
    };
}

samples!(u8 u16 u32 u64 usize i8 i16 i32 i64; f32 f64);

impl<T: Sample, const N: usize> Sample for [T; N] {
    fn sample(random: &mut fastrand::Rng) -> [T; N] {
        std::array::from_fn(|_| T::sample(random))
    }
}

impl<A: Sample, B: Sample> Sample for (A, B) {
    fn sample(random: &mut fastrand::Rng) -> (A, B) {
        (A::sample(random), B::sample(random))
    }
}

pub fn data<T: Sample>(len: usize, seed: u64) -> Vec<T> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| T::sample(&mut random)).collect()
}

pub fn rows<T: Sample>(count: usize, len: usize, seed: u64) -> Vec<Vec<T>> {
    (0..count as u64).map(|row| data(len, seed * 1000 + row)).collect()
}

/// Positions below `bound`.
pub fn positions(len: usize, bound: usize, seed: u64) -> Vec<usize> {
    data::<usize>(len, seed).into_iter().map(|value| value % bound.max(1)).collect()
}
