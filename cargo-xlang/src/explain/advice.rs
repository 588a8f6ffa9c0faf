//! What to change so that a loop can be tuned.

/// Words of an obstacle, and what helps. The first that fits counts.
const REMEDIES: [(&[&str], &str); 12] = [
    (
        &["early", "`continue`"],
        "give the loop a fixed range: find where it ends first, or put the rest of its body under an `if`",
    ),
    (
        &["trip count", "`while`", "both its ends"],
        "write it as a `for` loop over a range with two ends",
    ),
    (&["`match`", "this arm"], "write the choice with `if` and `else`"),
    (
        &["less work"],
        "nothing: rustc does best here. To tune it anyway, name a directive or `specialize`",
    ),
    (&["computes anything"], "nothing: the loop has no effect that xlang could speed up"),
    (&["`const fn`"], "move the loop into a function that is not `const`"),
    (&["!` does", "assertion"], "move the macro out of the loop"),
    (
        &["this call", "inline", "pure function", "names no function", "cannot see what `"],
        "if the function has no side effects, list it in `#[xlang::tune(pure(..))]`; \
         or put it beside the loop, in a `mod` under `#[xlang::tune]`",
    ),
    (
        &["tested in advance", "assigned once"],
        "compute the indices in a loop of their own, before this one",
    ),
    (
        &["does not know"],
        "spell it with operators and the methods of numbers, or wrap it in a function that \
         `#[xlang::tune(pure(..))]` lists",
    ),
    (
        &["primitive", "seems to mix"],
        "keep the data in slices of numbers, and name their types with `#[xlang::tune(types(..))]`",
    ),
    (
        &["cannot see", "cannot index", "needs a slice"],
        "bind it to a slice or a number before the loop, and use that variable inside",
    ),
];

pub fn advice(obstacle: &str) -> &'static str {
    let fitting = REMEDIES.iter().find(|(words, _)| words.iter().any(|one| obstacle.contains(one)));
    let general = "move this out of the loop, or write the loop over a range with plain indices";
    fitting.map_or(general, |(_, remedy)| remedy)
}
