//! The strategies, against judges that compute a time and run nothing.

use super::*;
use crate::work::example;

const MULTIPLY: &str = "fn f(m: usize, k: usize, n: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
    for i in 0..m { for j in 0..n { for p in 0..k { c[i * n + j] += a[i * k + p] * b[p * n + j]; } } }
}";
const OUTER: &str = "fn f(m: usize, n: usize, x: &[f64], y: &[f64], a: &mut [f64]) {
    for i in 0..m { for j in 0..n { a[i * n + j] += x[i] * y[j]; } }
}";
const WAVE: &str = "fn f(n: usize, a: &mut [f64]) {
    for i in 1..n { for j in 1..n { a[i * n + j] = a[i * n - n + j] + a[i * n + j - 1]; } }
}";
const ECHO: &str =
    "fn f(n: usize, d: usize, a: &mut [f64]) { for i in d..n { a[i] += a[i - d]; } }";

struct Formula {
    time: fn(&str) -> f64,
    room: usize,
    asked: Vec<String>,
}

impl Judge for Formula {
    fn judge(&mut self, schedules: &[Schedule]) -> Result<Vec<Option<f64>>> {
        let time = |schedule: &Schedule| {
            self.room = self.room.checked_sub(1)?;
            self.asked.push(schedule.to_string());
            Some((self.time)(&schedule.to_string()))
        };
        Ok(schedules.iter().map(time).collect())
    }

    fn room(&self) -> usize {
        self.room
    }
}

const DECOUPLED: Options =
    Options { strategy: Strategy::Decoupled, seed: 0, prunes: true, shard: Shard::WHOLE };
const EXHAUSTIVE: Options = Options { strategy: Strategy::Exhaustive, ..DECOUPLED };

/// What is timed, in order. Sizes from 4 to 15 are constants.
fn asked(
    source: &str,
    sizes: &[(&str, i64)],
    options: &Options,
    room: usize,
    time: fn(&str) -> f64,
) -> Vec<String> {
    let ((nest, values), request) = (example(source, sizes), Request::default());
    let small = nest
        .params
        .ids()
        .map(|id| (id, values.get(id)))
        .filter(|&(_, size)| (4..16).contains(&size));
    let space = Space::new(&nest, &small.collect(), Isa::Avx2, &request, &values);
    let mut judge = Formula { time, room, asked: Vec::new() };
    search(&space, options, &mut judge).unwrap();
    assert_eq!(judge.asked.iter().collect::<HashSet<_>>().len(), judge.asked.len(), "a repeat");
    judge.asked
}

#[test]
fn climbing_finds_a_best_that_the_model_does_not_foresee() {
    let time = |schedule: &str| {
        let wanted = ["jam(i, 2)", "vectorize(j, tail = scalar)", "unroll(p, 5)"];
        2.0 - 0.1 * wanted.iter().filter(|&&part| schedule.contains(part)).count() as f64
    };
    let sizes = [("m", 10), ("k", 10), ("n", 10)];
    let asked = asked(MULTIPLY, &sizes, &DECOUPLED, 200, time);
    assert!(asked[..decoupled::SEEDS / 2].iter().all(|seed| time(seed) > 1.75));
    assert!(asked.iter().any(|schedule| time(schedule) < 1.75), "{asked:#?}");
}

#[test]
fn the_seed_alone_decides_the_order() {
    let run =
        |seed| asked(OUTER, &[("m", 6), ("n", 9)], &Options { seed, ..EXHAUSTIVE }, 30, |_| 1.0);
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}

#[test]
fn shards_share_out_the_whole_search_and_pruning_shrinks_it() {
    let run = |options| asked(OUTER, &[("m", 6), ("n", 8)], &options, usize::MAX, |_| 1.0);
    let whole: HashSet<_> = run(EXHAUSTIVE).into_iter().collect();
    let parts = [1, 2].map(|index| run(Options { shard: Shard { index, count: 2 }, ..EXHAUSTIVE }));
    assert!(
        parts[0].iter().all(|one| !parts[1].contains(one))
            && parts.iter().all(|part| part.len() > 5)
    );
    assert!(whole.iter().all(|one| parts.iter().any(|part| part.contains(one))));
    assert!(whole.contains("jam(i, 3), vectorize(j), jam(j, 2)"), "{whole:#?}");
    assert!(whole.iter().all(|one| !one.contains("jam(i, 5)") && !one.contains("reverse")));

    let all =
        asked(OUTER, &[("m", 6), ("n", 8)], &Options { prunes: false, ..EXHAUSTIVE }, 100, |_| 1.0);
    assert!(all.iter().any(|one| one.contains("jam(i, 5)")));
}

#[test]
fn a_wavefront_is_found_where_no_order_has_lanes() {
    let options = Options { prunes: false, ..DECOUPLED };
    let asked = asked(WAVE, &[("n", 500)], &options, 60, |_| 1.0);
    assert!(
        asked.iter().any(|one| one.contains("skew(j, i, 1)") && one.contains("order(j, i)")),
        "{asked:#?}"
    );
    assert!(asked.iter().any(|one| one.contains("tile(")), "{asked:#?}");
    assert!(asked.iter().all(|one| one.contains("skew") || !one.contains("reverse")), "{asked:#?}");
}

#[test]
fn a_version_whose_test_would_never_pass_is_not_timed() {
    let has_full_vectors = |d| {
        let asked = asked(ECHO, &[("n", 1000), ("d", d)], &EXHAUSTIVE, usize::MAX, |_| 1.0);
        asked.iter().any(|one| one == "vectorize(i)")
    };
    assert_eq!([3, 64].map(has_full_vectors), [false, true]);
}

#[test]
fn a_loop_that_walks_an_array_backwards_is_tried_in_reverse() {
    let source = "fn f(m: usize, n: usize, x: &[f32], y: &mut [f32]) {
        for lag in 0..m { for i in lag..n { y[lag] += x[i] * x[i - lag]; } }
    }";
    let asked = asked(source, &[("m", 33), ("n", 8000)], &DECOUPLED, 30, |_| 1.0);
    assert!(asked.iter().any(|one| one.starts_with("reverse(lag)")), "{asked:#?}");
}
