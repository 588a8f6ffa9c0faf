//! The macro that defines users' own transformations.

/// Names pieces of a schedule, for use in any module or crate.
///
/// A body holds anything that [`schedule`](macro@crate::schedule) does, including `rewrite` rules that
/// match a pattern of loops and give its replacement. A schedule calls it with a `!`. The result is
/// checked like that of any other directive. `docs/rules.md` is the reference.
///
/// ```
/// mod rules {
///     xlang::transform! {
///         /// Runs a loop from its end to its start.
///         pub fn backwards(l) {
///             rewrite(for l in LO..HI { BODY } => for l in LO..HI { BODY(l = LO + HI - 1 - l) })
///         }
///     }
/// }
///
/// #[xlang::schedule(rules::backwards!(i), unroll(i, 2))]
/// fn double(n: usize, x: &mut [f64]) {
///     for i in 0..n {
///         x[i] *= 2.0;
///     }
/// }
///
/// fn main() {
///     let mut x = [1.0, 2.0, 3.0];
///     double(3, &mut x);
///     assert_eq!(x, [2.0, 4.0, 6.0]);
/// }
/// ```
#[macro_export]
macro_rules! transform {
    ($($definitions:tt)*) => {
        $crate::__define! { ($crate) $($definitions)* }
    };
}
