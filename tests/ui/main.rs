//! What rustc shows for code that xlang refuses. `TRYBUILD=overwrite` rewrites the `.stderr` files.

#[test]
fn errors() {
    trybuild::TestCases::new().compile_fail("tests/ui/*/*.rs");
}
