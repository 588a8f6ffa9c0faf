//! Where directives may stand, which variants they give, and pasting a logged schedule back.

use crate::{compare, schedules};

macro_rules! outer {
    ($(#[$($on_function:tt)*])* fn $name:ident; $(#[$($on_loop:tt)*])*) => {
        $(#[$($on_function)*])*
        fn $name(m: usize, n: usize, x: &[f64], y: &mut [f64], z: &mut [f64]) {
            $(#[$($on_loop)*])*
            for i in 0..m {
                for j in 0..n {
                    y[i * n + j] += x[i] * z[j];
                }
            }
        }
    };
}

outer! { fn plain; }

#[test]
fn a_schedule_gives_exactly_its_variants() {
    outer! {
        #[xlang::schedule(T in [2, 8], U in 1..=2, stripmine(i, T, ii), unroll(j, U), where T * U <= 12)]
        fn scheduled;
    }
    let expected = [(2, 1), (2, 2), (8, 1)];
    let expected = expected.map(|(t, u)| format!("stripmine(i, {t}, ii), unroll(j, {u})"));
    assert_eq!(schedules(&compare(plain, scheduled)), expected);
}

#[test]
fn directives_on_a_loop_leave_its_name_out() {
    outer! {
        #[xlang::schedule(vectorize(j))]
        fn scheduled;
        #[xlang::tile(4, 16)]
        #[xlang::schedule(peel(1))]
    }
    let expected = ["vectorize(j), tile(i = 4, j = 16), peel(i, 1)"];
    assert_eq!(schedules(&compare(plain, scheduled)), expected);
}

#[test]
fn the_planner_completes_a_schedule_beside_tune() {
    outer! {
        #[xlang::tune(variants = 4)]
        #[xlang::schedule(peel(i, 1))]
        fn scheduled;
    }
    let found = schedules(&compare(plain, scheduled));
    assert!(found.iter().all(|schedule| schedule.starts_with("peel(i, 1)")), "{found:?}");
    assert!(found.iter().any(|schedule| schedule.contains("vectorize")), "{found:?}");
}

#[test]
fn a_pasted_schedule_stays_among_its_completions() {
    outer! {
        #[xlang::tune(variants = 4)]
        #[xlang::schedule(interchange(i, j), vectorize(i, tail = scalar))]
        fn scheduled;
    }
    let found = schedules(&compare(plain, scheduled));
    assert!(found.contains(&"interchange(i, j), vectorize(i, tail = scalar)".into()), "{found:?}");
}

#[test]
fn an_unroll_with_no_loop_applies_to_each_planned_variant() {
    outer! {
        #[xlang::unroll(U in 2..=3)]
        #[xlang::tune(variants = 4)]
        fn scheduled;
    }
    let found = schedules(&compare(plain, scheduled));
    let ends_with = |end| found.iter().filter(|schedule| schedule.ends_with(end)).count();
    assert!(ends_with(", 2)") > 0 && ends_with(", 3)") > 0, "{found:?}");
    assert!(found.iter().all(|schedule| schedule.contains("unroll")), "{found:?}");
}

#[test]
fn a_full_unroll_is_for_the_shapes_that_allow_it() {
    outer! {
        #[xlang::specialize(m = 13, n = 21)]
        #[xlang::schedule(jam(i, 2), vectorize(j, tail = fold), unroll(j, full))]
        fn scheduled;
    }
    let found = schedules(&compare(plain, scheduled));
    assert!(
        found.contains(&"jam(i, 2), vectorize(j, tail = fold), unroll(j, full)".into()),
        "{found:?}"
    );
}
