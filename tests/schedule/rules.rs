//! Users' transformations, from other modules and from another crate.

use crate::{compare, schedules};

mod shared {
    xlang::transform! {
        pub(crate) fn backwards(l) {
            rewrite(for l in LO..HI { BODY } => for l in LO..HI { BODY(l = LO + HI - 1 - l) })
        }

        pub(crate) fn backward_blocks(l, SIZE) { tile(l = SIZE), backwards!(l_in) }
    }
}

nest! {
    rows |m, n, x, y, z| {
        for i in 0..m {
            for j in 1..n {
                let scaled = x[i * n + j] * x[i];
                y[i * n + j] += scaled;
            }
        }
    }
    #[xlang::schedule(transform_library::outer::unroll_and_jam!(i, U in 2..=3))] unroll_and_jam;
    #[xlang::schedule(transform_library::register_tile!(i, j))] one_calls_another;
    #[xlang::schedule(super::shared::backward_blocks!(j, 4), crate::rules::shared::backwards!(i))] by_path;
}

nest! {
    pair |m, n, x, y, z| {
        for i in 0..m {
            for j in 0..i {
                z[i] += x[i * m + j];
            }
        }
        for k in 0..m {
            y[k] = z[k] * z[k];
        }
    }
    #[xlang::schedule(transform_library::fusion!(i, k))] fusion;
}

#[test]
fn an_imported_rule_serves_a_loop_in_a_method() {
    use shared::backwards as mirrored;

    struct Scale(f64);

    impl Scale {
        #[xlang::schedule(identity)]
        fn apply(&self, n: usize, x: &[f64], y: &mut [f64]) {
            #[xlang::schedule(mirrored!())]
            for i in 0..n {
                y[i] = self.0 * x[i];
            }
        }
    }

    let runs = compare(
        |_, n, x, y, _| (0..n).for_each(|i| y[i] = 3.0 * x[i]),
        |_, n, x, y, _| Scale(3.0).apply(n, x, y),
    );
    let spelt_out =
        "rewrite(for i in LO..HI { BODY; } => for i in LO..HI { BODY(i = LO + HI - 1 - i); })";
    assert_eq!(schedules(&runs), [spelt_out]);
}

#[xlang::tune(variants = 4)]
mod block {
    use transform_library::outer::unroll_and_jam;

    #[xlang::schedule(unroll_and_jam!(i, 2))]
    pub fn row_sums(m: usize, n: usize, x: &[f64], y: &mut [f64], _: &mut [f64]) {
        for i in 0..m {
            for j in 0..n {
                y[i] += x[i * n + j];
            }
        }
    }
}

#[test]
fn a_rule_is_looked_up_inside_a_tuned_module() {
    let runs =
        compare(|m, n, x, y, _| (0..m * n).for_each(|at| y[at / n] += x[at]), block::row_sums);
    assert!(schedules(&runs).iter().all(|schedule| schedule.starts_with("rewrite(")));
}
