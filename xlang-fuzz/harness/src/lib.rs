//! Runs a generated function beside its plain twin: every variant, on every instruction set, with
//! each array exactly as long as it must be and next to a page that may not be touched.
//!
//! It reports on standard output, a line for each event, so that a crash leaves a trail.

mod element;
mod fenced;

pub use element::{Element, Numbers};

use fastrand::Rng;
pub use fenced::{Fenced, Side};
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

/// The signature of every generated function.
#[rustfmt::skip]
pub type Function<T, U> = fn(
    usize, usize, usize, usize, usize, T, &[T], &[U], &[u32], &[[U; 2]],
    &mut [T], &mut [U], &mut [T], &mut [[U; 3]], &mut [Vec<T>], &mut Vec<T>,
) -> T;

/// What has a length, and the most that it can be. The last is the length of each of `rows`.
const ARRAYS: [(&str, usize); 10] = [
    ("x", LONGEST),
    ("y", LONGEST),
    ("at", LONGEST),
    ("pairs", LONGEST / 2),
    ("a", LONGEST),
    ("b", LONGEST),
    ("t", LONGEST),
    ("rgb", LONGEST / 3),
    ("rows", 160),
    ("rows[_]", 200),
];
/// Nearly every nest that stays in bounds at all does so with arrays of this length.
const LONGEST: usize = 1 << 15;
const CASES: usize = 20;
#[cfg(unix)]
const SECONDS: u64 = 30;

const TOO_LONG: &str = "the loop is too long to test";

thread_local! {
    static STEPS_LEFT: Cell<u32> = const { Cell::new(0) };
}

/// Stands in each loop of a plain twin.
pub fn step() {
    STEPS_LEFT.set(STEPS_LEFT.get().checked_sub(1).expect(TOO_LONG));
}

/// Prints a `try ..` line for each input, and then either `differ ..`, or `agree` and the number of
/// times that a variant ran. Many inputs have `shape` as their `n`, `m` and `k`.
pub fn compare<T: Element, U: Element>(
    seed: u64,
    numbers: Numbers,
    shape: [usize; 3],
    plain: Function<T, U>,
    tuned: Function<T, U>,
) {
    // A variant that never ends is a crash, however busy the machine is.
    #[cfg(unix)]
    rlimit::Resource::CPU.set(SECONDS, SECONDS).expect("a limit on time");
    panic::set_hook(Box::new(|_| {}));
    let (mut rng, mut runs) = (Rng::with_seed(seed), 0);
    for round in 0..CASES {
        let mut case = Case::random(&mut rng, numbers, (round % 5 == 0).then_some(shape));
        case.shorten(plain, &mut rng);
        println!("try {case}");
        let expected = case.run(plain);
        if expected.result.as_ref().is_err_and(|message| message == TOO_LONG) {
            continue;
        }
        let mut differences = Vec::new();
        let mut call = || differences.push(expected.difference(&case.run(tuned), numbers));
        let mut ran = xlang::testing::try_each_variant(&mut call);
        // The tuner runs variants too, and must leave no trace of that.
        if round == 0 {
            xlang::warm_up(call);
        }
        ran.retain(|run| run.variant.is_ok());
        runs += ran.len();
        if let Some((call, Some(first))) = differences.iter().enumerate().find(|(_, d)| d.is_some())
        {
            let ran: Vec<_> = ran.iter().map(ToString::to_string).collect();
            return println!("differ {first} in call {call}, with {case}; of {ran:?}");
        }
    }
    println!("agree {runs}");
}

struct Case<T, U> {
    /// `n`, `m`, `k`, `d` and `ld`.
    sizes: [usize; 5],
    lens: [usize; ARRAYS.len()],
    first: Vec<T>,
    second: Vec<U>,
    indices: Vec<u32>,
    side: fenced::Side,
}

impl<T, U> std::fmt::Display for Case<T, U> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let [n, m, k, d, ld] = self.sizes;
        write!(out, "n={n} m={m} k={k} d={d} ld={ld}")?;
        ARRAYS
            .iter()
            .zip(self.lens)
            .try_for_each(|((name, _), len)| write!(out, " {name}.len()={len}"))
    }
}

impl<T: Element, U: Element> Case<T, U> {
    fn random(rng: &mut Rng, numbers: Numbers, shape: Option<[usize; 3]>) -> Case<T, U> {
        let size = |rng: &mut Rng| match rng.u8(..10) {
            0 => rng.usize(..3),
            1 => rng.usize(30..36),
            _ => rng.usize(3..20),
        };
        let n = size(rng);
        let [m, k] = [(); 2].map(|()| if rng.bool() { n } else { size(rng) });
        let mut sizes = [n, m, k];
        if rng.u8(..4) == 0 {
            // Two of the widest vectors of bytes, and a tail.
            sizes[rng.usize(..3)] = rng.usize(60..150);
        }
        let [n, m, k] = shape.unwrap_or(sizes);
        let d = if rng.bool() { rng.usize(..4) } else { rng.usize(..20) };
        let ld =
            if rng.u8(..8) == 0 { rng.usize(..n + 1) } else { n.max(m).max(k) + rng.usize(..8) };
        let odd = rng.u8(..4) == 0;
        let mut sizes = [n, m, k, d, ld];
        if shape.is_none() && rng.u8(..6) == 0 {
            let huge =
                [256, 1 << 31, 1 << 32, (1 << 40) - 2, 1 << 47, 1 << 62, 1 << 63, usize::MAX];
            sizes[rng.usize(..5)] = rng.usize(..2);
            sizes[rng.usize(..5)] = huge[rng.usize(..huge.len())].wrapping_add(rng.usize(..3));
        }
        let index =
            |rng: &mut Rng| if odd && rng.u8(..) == 0 { u32::MAX } else { rng.u32(..=n as u32) };
        Case {
            sizes,
            lens: ARRAYS.map(|(_, most)| most),
            first: (0..LONGEST + 64)
                .map(|_| T::random(rng, numbers, if odd { 12 } else { 0 }))
                .collect(),
            second: (0..LONGEST + 64)
                .map(|_| U::random(rng, numbers, if odd { 12 } else { 0 }))
                .collect(),
            indices: if rng.u8(..4) == 0 {
                (0..LONGEST as u32).map(|at| at ^ 1).collect()
            } else {
                (0..LONGEST).map(|_| index(rng)).collect()
            },
            side: if rng.u8(..4) == 0 { fenced::Side::Before } else { fenced::Side::After },
        }
    }

    /// Makes each array as short as it can be without a change of outcome, and now and then one of
    /// them shorter still.
    fn shorten(&mut self, plain: Function<T, U>, rng: &mut Rng) {
        let panics = |case: &Self| case.run(plain).result.is_err();
        if panics(self) {
            return;
        }
        for (array, (_, most)) in ARRAYS.into_iter().enumerate() {
            let (mut too_short, mut enough) = (None, 0);
            loop {
                self.lens[array] = enough;
                if enough == most || !panics(self) {
                    break;
                }
                (too_short, enough) = (Some(enough), (enough * 4 + 16).min(most));
            }
            while let Some(low) = too_short.filter(|low| low + 1 < enough) {
                self.lens[array] = low.midpoint(enough);
                if panics(self) {
                    too_short = Some(self.lens[array])
                } else {
                    enough = self.lens[array]
                }
            }
            // An iterator ends early on a short array, where an index would panic.
            self.lens[array] = if enough == 0 { rng.usize(..most.min(200)) } else { enough };
        }
        if rng.u8(..6) == 0 {
            let len = &mut self.lens[rng.usize(..ARRAYS.len())];
            *len = len.saturating_sub(1);
        }
    }

    fn run(&self, function: Function<T, U>) -> Outcome<T, U> {
        let ([n, m, k, d, ld], lens, side) = (self.sizes, self.lens, self.side);
        let first = |skip: usize, len: usize| Fenced::new(&self.first[skip..][..len], side);
        let second = |skip: usize, len: usize| Fenced::new(&self.second[skip..][..len], side);
        let (x, y, at) =
            (first(1, lens[0]), second(0, lens[1]), Fenced::new(&self.indices[..lens[2]], side));
        let (mut a, mut b, mut t) = (first(23, lens[4]), second(37, lens[5]), first(59, lens[6]));
        let (pairs, mut rgb) = (second(5, 2 * lens[3]), second(11, 3 * lens[7]));
        let row = |number: usize| self.first[number * 200..][..lens[9]].to_vec();
        let mut rows: Vec<_> = (0..lens[8]).map(row).collect();
        let mut grown = self.first[..d % 20].to_vec();
        let call = || {
            let (s, pairs, rgb) = (self.first[0], pairs.as_chunks().0, rgb.as_chunks_mut().0);
            let (a, b, t) = (&mut a, &mut b, &mut t);
            function(n, m, k, d, ld, s, &x, &y, &at, pairs, a, b, t, rgb, &mut rows, &mut grown)
        };
        STEPS_LEFT.set(200_000);
        let result = panic::catch_unwind(AssertUnwindSafe(call)).map_err(|payload| {
            let fixed = payload.downcast_ref::<&str>().map(ToString::to_string);
            fixed.or_else(|| payload.downcast_ref::<String>().cloned()).unwrap_or_default()
        });
        Outcome {
            result,
            a: a.to_vec(),
            b: b.to_vec(),
            t: t.to_vec(),
            rgb: rgb.to_vec(),
            rows: rows.concat(),
            grown,
        }
    }
}

struct Outcome<T, U> {
    /// Or the message of its panic.
    result: Result<T, String>,
    a: Vec<T>,
    b: Vec<U>,
    t: Vec<T>,
    rgb: Vec<U>,
    rows: Vec<T>,
    grown: Vec<T>,
}

impl<T: Element, U: Element> Outcome<T, U> {
    fn difference(&self, other: &Self, numbers: Numbers) -> Option<String> {
        fn first<T: Element>(
            name: &str,
            expected: &[T],
            found: &[T],
            numbers: Numbers,
        ) -> Option<String> {
            if found.len() != expected.len() {
                return Some(format!("{name}.len() is {}, not {}", found.len(), expected.len()));
            }
            let at = expected.iter().zip(found).position(|(a, b)| !a.agrees(*b, numbers))?;
            Some(format!("{name}[{at}] is {:?}, not {:?}", found[at], expected[at]))
        }
        let result = match (&self.result, &other.result) {
            (Ok(a), Ok(b)) if a.agrees(*b, numbers) => None,
            (Err(a), Err(b)) if a == b => None,
            (expected, found) => Some(format!("the result is {found:?}, not {expected:?}")),
        };
        (result.or_else(|| first("a", &self.a, &other.a, numbers)))
            .or_else(|| first("b", &self.b, &other.b, numbers))
            .or_else(|| first("t", &self.t, &other.t, numbers))
            .or_else(|| first("rgb", &self.rgb, &other.rgb, numbers))
            .or_else(|| first("rows", &self.rows, &other.rows, numbers))
            .or_else(|| first("grown", &self.grown, &other.grown, numbers))
    }
}
