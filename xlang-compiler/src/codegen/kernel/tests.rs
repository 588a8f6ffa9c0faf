use super::*;
use crate::analysis::{Condition, prepare};
use crate::ir::{ParamId, Poly};
use crate::kernel::Variant;
use crate::request::Fp;
use crate::target::Isa;

const BLOCK: &str = "fn f(m: usize, n: usize, ld: usize, at: usize, x: &[f64], y: &mut [f64]) {
    for j in 0..n { for i in 0..m / 2 { y[at + i * ld + j] += x[j]; } }
}";

fn kernel(source: &str) -> Kernel {
    let prepared = prepare(crate::frontend::read_nests(source).unwrap().remove(0)).unwrap();
    let (nest, guard, original, original_cost) =
        (prepared.nest, prepared.guard, quote!(), quote!());
    Kernel { nest, guard, fp: Fp::Exact, original, original_cost, variants: Vec::new() }
}

fn signature(kernel: &Kernel) -> Signature<'_> {
    Signature::new(kernel, &["m", "n", "ld", "at", "x", "y"].map(String::from))
}

fn id(kernel: &Kernel, name: &str) -> ParamId {
    kernel.nest.params.iter().find(|(_, info)| info.name == name).unwrap().0
}

fn add_variant(kernel: &mut Kernel, sizes: &[(&str, i64)], condition: Condition) {
    let mut shape: Vec<_> = sizes.iter().map(|&(name, value)| (id(kernel, name), value)).collect();
    shape.sort_unstable();
    let (schedule, body, cost) = (Default::default(), quote!(), quote!());
    kernel.variants.push(Variant { schedule, isa: Isa::Scalar, shape, condition, body, cost });
}

fn at_least(kernel: &Kernel, name: &str, bound: i128) -> Condition {
    Condition::NonNegative(Poly::from(id(kernel, name)) - bound)
}

#[test]
fn a_shape_is_bounds_and_strides_and_variants_get_no_lengths() {
    let kernel = kernel(BLOCK);
    let signature = signature(&kernel);
    assert_eq!(signature.sizes, ["m", "n", "ld"].map(|name| id(&kernel, name)));
    let is_passed = |name| signature.passed.contains(&id(&kernel, name));
    assert_eq!(["at", "ld", "x.len()", "y.len()"].map(is_passed), [true, true, false, false]);
}

#[test]
fn a_copy_is_cut_short_only_where_nothing_but_the_guard_reads_its_length() {
    let may_cut = |kernel: &Kernel| {
        let signature = signature(kernel);
        let y = signature.arrays().find(|&array| kernel.nest.arrays[array].name == "y").unwrap();
        signature.length_for_guard(y).is_some()
    };
    let mut block = kernel(BLOCK);
    assert!(may_cut(&block));
    let long = at_least(&block, "y.len()", 64);
    add_variant(&mut block, &[], long);
    assert!(!may_cut(&block));
    assert!(!may_cut(&kernel("fn f(y: &mut [f64]) { for i in 0..y.len() / 2 { y[i] += 1.0; } }")));

    let mut inspected = kernel(BLOCK);
    let length = crate::codegen::names::param(&inspected.nest, id(&inspected, "y.len()"));
    inspected.original = quote!(if index >= (#length) { return false; });
    assert!(!may_cut(&inspected));
}

#[test]
fn only_a_case_with_one_key_gets_a_slot_and_fuller_shapes_come_first() {
    let mut kernel = kernel(BLOCK);
    let (wide, far) = (at_least(&kernel, "ld", 8), at_least(&kernel, "at", 8));
    add_variant(&mut kernel, &[], wide);
    add_variant(&mut kernel, &[("n", 4)], Condition::TRUE);
    add_variant(&mut kernel, &[("m", 2), ("n", 4), ("ld", 4)], far);
    add_variant(&mut kernel, &[("m", 6), ("n", 4), ("ld", 4)], Condition::TRUE);
    let cases = Cases::new(&kernel, &signature(&kernel));
    let listed: Vec<_> = cases
        .list
        .iter()
        .map(|case| (cases.pattern(case).to_string().replace(' ', ""), case.slot))
        .collect();
    let expected =
        [("(6,4,4,)", Some(0)), ("(2,4,4,)", None), ("(_,4,_,)", None), ("(_,_,_,)", None)];
    assert_eq!(listed, expected.map(|(pattern, slot)| (pattern.to_owned(), slot)));
    let needs: Vec<_> = kernel.variants.iter().map(|variant| cases.needs(variant)).collect();
    assert_eq!(needs, [(0, 0b01), (3, 0), (2, 0b10), (1, 0)]);
}

#[test]
fn conditions_beyond_the_keys_bits_share_the_last() {
    let mut kernel = kernel(BLOCK);
    for bound in 101..=108 {
        let condition = at_least(&kernel, "ld", bound);
        add_variant(&mut kernel, &[], condition);
    }
    let signature = signature(&kernel);
    let cases = Cases::new(&kernel, &signature);
    let bits: Vec<_> = kernel.variants.iter().map(|variant| cases.needs(variant).1).collect();
    assert_eq!(bits, [1, 2, 4, 8, 16, 32, 32, 32]);
    let key = cases.key(&cases.list[0], &signature).to_string();
    let last = key.rsplit("from").next().unwrap();
    assert!(["106", "107", "108"].iter().all(|bound| last.contains(bound)), "{key}");
}

#[test]
fn a_short_array_is_named_with_what_it_needs() {
    let kernel = kernel(
        "fn f(m: usize, n: usize, x: &[f64], y: &mut [f64]) {
            for j in 0..n { for i in 0..m { y[i * n + j] = x[j]; } }
        }",
    );
    let guard = guard::emit(&kernel.guard, &signature(&kernel), &Build::default()).to_string();
    assert!(
        guard.contains("y is shorter than m * n") && guard.contains("x is shorter than n"),
        "{guard}"
    );
}
