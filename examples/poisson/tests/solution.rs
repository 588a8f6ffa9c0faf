//! The solver against the true solution, and every variant against the loops as written.

use poisson::solve;
use xlang::testing::{for_each_variant, pinned};
use xlang::{Isa, Pin};

#[test]
fn the_error_falls_exponentially_with_the_order() {
    for (order, limit) in [(4, 3e-2), (8, 1e-4), (12, 1e-7)] {
        let error = solve(2, order).error;
        assert!(error < limit, "order {order}: {error:e}");
    }
}

#[test]
fn every_variant_gives_the_same_bits() {
    for order in [2, 5, 9] {
        let bits = || solve(2, order).values.into_iter().map(f64::to_bits).collect::<Vec<_>>();
        let (expected, _) = pinned(Pin::Original, Isa::Scalar, bits);
        let runs = for_each_variant(|| assert!(bits() == expected, "order {order}"));
        assert!(runs.iter().all(|run| run.variant.is_ok()), "{runs:#?}");
    }
}
