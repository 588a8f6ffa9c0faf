//! Expansion and privatisation.

use crate::{illegal, legal};
use xlang_compiler::ir::Storage;

const SUMS: &str = "for i in 0..m { for j in 0..n { let mut s = 0.0; \
    for p in 0..k { s += x[i * k + p] * y[p * n + j]; } a[i * n + j] = s; } }";
const THROUGH_A_ROW: &str = "for i in 0..m { for q in 0..k { \
    for j in 0..n { t[j] = 0.0; for p in 0..n { t[j] += a[(i * k + q) * n + p] * x[p * n + j]; } } \
    for j in 0..n { a[(i * k + q) * n + j] = t[j]; } } }";

/// The lengths of the buffers that a legal schedule needs.
#[track_caller]
fn buffers(body: &str, schedule: &str) -> Vec<String> {
    let (tree, _) = legal(body, schedule);
    let arrays = tree.arrays.iter().map(|(_, array)| array);
    let own = arrays.filter(|a| matches!(a.storage, Storage::Scratch { .. }) && !a.len.is_zero());
    own.map(|array| tree.show_poly(&array.len)).collect()
}

#[test]
fn an_accumulator_stays_in_registers_where_it_can() {
    for schedule in
        ["jam(i, 4), vectorize(j)", "tile(i = 2, j = 4), peel(j_in, 1)", "coalesce(i, j)"]
    {
        assert_eq!(buffers(SUMS, schedule), [""; 0], "{schedule}");
    }
}

#[test]
fn a_buffer_holds_just_the_instances_that_are_alive() {
    assert_eq!(buffers(SUMS, "interchange(j, p)"), ["n"]);
    assert_eq!(buffers(SUMS, "order(p, i, j)"), ["n * m"]);
    assert_eq!(buffers(SUMS, "tile(i = 2, j = 4), order(p, i_in, j_in)"), ["8"]);
    assert_eq!(buffers(SUMS, "coalesce(i, j), order(p, i)"), ["n * m"]);
}

#[test]
fn a_callers_row_is_copied_only_when_iterations_mix() {
    assert_eq!(buffers(THROUGH_A_ROW, "vectorize(j)"), [""; 0]);
    assert_eq!(buffers(THROUGH_A_ROW, "stripmine(q, 4, qq), jam(qq, 4), vectorize(j)"), ["4 * n"]);
    for schedule in ["jam(q, 3)", "reverse(i)", "interchange(i, q)", "coalesce(i, q), jam(i, 2)"] {
        assert_eq!(buffers(THROUGH_A_ROW, schedule).len(), 1, "{schedule}");
    }
}

#[test]
fn an_outer_scalar_keeps_its_last_value() {
    let rectangle =
        "for i in 0..m { for j in 0..n { r = x[i * n + j] * 2.0; a[i * n + j] = r * r; } }";
    let triangle =
        "for i in 0..n { for j in (i + 1..n).rev() { r = x[i] - y[j]; a[i * n + j] = r * r; } }";
    for schedule in ["vectorize(j)", "reverse(i)", "interchange(i, j)", "jam(i, 2), peel(j, -1)"] {
        assert_eq!(buffers(rectangle, schedule), [""; 0]);
        assert_eq!(buffers(triangle, schedule), [""; 0]);
    }
    legal(rectangle, "coalesce(i, j), vectorize(i)");
    legal(rectangle, "fission(j)");
}

#[test]
fn what_is_read_before_it_is_written_is_not_private() {
    illegal("for i in 0..n { a[i] = x[i] - r; r = x[i]; }", "vectorize(i)");
    illegal("for i in 0..n { if x[i] > 0.0 { r = x[i]; } a[i] = r; }", "reverse(i)");
    let one_more = "for i in 0..m { for j in 1..n { t[j] = x[i * n + j]; } \
        for j in 0..n { a[i * n + j] = t[j]; t[0] = y[i]; } }";
    illegal(one_more, "reverse(i)");
}

#[test]
fn a_gathered_index_may_be_buffered_but_not_a_bound() {
    let rows =
        "for i in 0..m { let g = at[i] as usize; for j in 0..n { a[i * n + j] += x[g * n + j]; } }";
    assert_eq!(buffers(rows, "interchange(i, j)"), ["m"]);
    let sparse = "for i in 0..m { let end = at[i] as usize; for j in 0..end { a[i] += x[j]; } }";
    assert!(illegal(sparse, "fission(i)").contains("a loop that `end` bounds"));
}
