//! `XLANG_VERIFY`: runs every variant on copies, each from the same data, against the plain loop.

use super::scratch::{Duplicate, Scratch, Which};
use crate::decision::{Basis, Decision};
use crate::dispatch::{Candidates, Element, Fp, ORIGINAL, Usage};
use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

/// Beyond this many, verified shapes are forgotten, and are verified again when they return.
const MOST_SHAPES: usize = 1 << 16;

/// Shapes count as new by their exact sizes, since a fault may show at one remainder only.
pub fn once_for_each_shape(candidates: Candidates) {
    static VERIFIED: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());
    let verified = || VERIFIED.lock().unwrap_or_else(PoisonError::into_inner);
    let call = candidates.call;
    let identity = (std::ptr::from_ref(call.kernel), call.key.0, call.shape(), candidates.isa);
    let identity = BuildHasherDefault::<DefaultHasher>::new().hash_one(identity);
    if !verified().contains(&identity) && verify(candidates) {
        let mut verified = verified();
        if verified.len() == MOST_SHAPES {
            verified.clear();
        }
        verified.insert(identity);
    }
}

/// What one copied array should hold after a call.
struct Expectation {
    bytes: Vec<u8>,
    /// How far a float may be from it. With `None`, the bits must be equal.
    slack: Option<f64>,
}

/// False if the plain loop does not get through this data, so that there is nothing to compare with.
fn verify(candidates: Candidates) -> bool {
    let call = candidates.call;
    let exact = call.kernel.fp == Fp::Exact;
    let which = if exact { Which::Written } else { Which::WrittenAndFloats };
    let Some(mut scratch) = Scratch::new(call, which, usize::MAX) else {
        panic!("xlang: {} cannot be verified: there is no memory for copies", call.kernel.name);
    };
    let run_original = |scratch: &Scratch| {
        catch_unwind(AssertUnwindSafe(|| (call.invoke)(ORIGINAL, scratch.operands(), 1)))
            .unwrap_or(false)
    };
    if !run_original(&scratch) {
        return false;
    }
    let mut expected = snapshot(&mut scratch);
    if !exact {
        scratch.copies().iter_mut().enumerate().for_each(|(seed, copy)| nudge(copy, seed));
        run_original(&scratch);
        for (expectation, copy) in expected.iter_mut().zip(scratch.copies()) {
            expectation.slack = Some(slack(copy, &expectation.bytes, call.cycles(ORIGINAL).into()));
        }
    }

    let mut reference = "the plain loop";
    for choice in candidates.variants() {
        scratch.copies().iter_mut().for_each(Duplicate::restore);
        if !(call.invoke)(choice, scratch.operands(), 1) {
            continue;
        }
        let mut pairs = scratch.copies().iter().zip(&expected);
        if let Some(fault) = pairs.find_map(|(copy, expectation)| difference(copy, expectation)) {
            let variant = Decision::new(call, choice, Basis::Pinned);
            panic!("xlang: a variant disagrees with {reference}\n  {variant}\n  {fault}");
        }
        if candidates.fused {
            (expected, reference) = (snapshot(&mut scratch), "the other fused variants");
        }
    }
    true
}

fn snapshot(scratch: &mut Scratch) -> Vec<Expectation> {
    let bytes = |copy: &Duplicate| {
        if copy.array.usage == Usage::Read { Vec::new() } else { copy.now().to_vec() }
    };
    scratch.copies().iter().map(|copy| Expectation { bytes: bytes(copy), slack: None }).collect()
}

/// Restores a copy, and moves each of its floats by up to four units in the last place.
fn nudge(copy: &mut Duplicate, seed: usize) {
    copy.restore();
    let element = copy.array.element;
    if copy.array.usage == Usage::Write || !element.is_float() {
        return;
    }
    let mut state = seed as u64;
    copy.edit(|bytes| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let steps = [-4.0, -3.0, -2.0, -1.0, 1.0, 2.0, 3.0, 4.0][(state >> 61) as usize];
        let moved = element.float(bytes).unwrap_or(0.0) * (1.0 + steps * epsilon(element));
        match element {
            Element::F32 => bytes.copy_from_slice(&(moved as f32).to_ne_bytes()),
            _ => bytes.copy_from_slice(&moved.to_ne_bytes()),
        }
    });
}

fn epsilon(element: Element) -> f64 {
    if element == Element::F32 { f32::EPSILON.into() } else { f64::EPSILON }
}

/// What rounding can explain in one array. `nudged` holds the result from nudged inputs, which shows
/// how much cancellation magnifies an error. Long sums add an error of their own, judged from `work`.
fn slack(nudged: &Duplicate, expected: &[u8], work: f64) -> f64 {
    let element = nudged.array.element;
    if nudged.array.usage == Usage::Read {
        return 0.0;
    }
    let (mut largest, mut moved, mut results) = (0.0f64, 0.0f64, 0.0f64);
    for place in nudged.elements() {
        let [before, plain, other] =
            [nudged.before(), expected, nudged.now()].map(|all| &all[place.clone()]);
        let (plain_value, other_value) = (number(element, plain), number(element, other));
        if (plain != before || !element.is_float()) && plain_value.is_finite() {
            largest = largest.max(plain_value.abs());
            results += 1.0;
        }
        if (plain_value - other_value).is_finite() {
            moved = moved.max((plain_value - other_value).abs());
        }
    }
    if !element.is_float() {
        // An integer that comes from a float may round the other way.
        return 1.0 + moved;
    }
    let terms = work / results.max(1.0);
    let growth = (64.0 + 8.0 * terms.sqrt()) * epsilon(element);
    // In a sum of very many terms, the plain loop's errors stop cancelling.
    let bias = (terms * epsilon(element)).powi(2).max(terms * epsilon(element) / 8.0).min(0.5);
    64.0 * moved + (growth + bias) * largest
}

/// Describes how a copy differs from what was expected, if it does.
fn difference(copy: &Duplicate, expected: &Expectation) -> Option<String> {
    let element = copy.array.element;
    if copy.array.usage == Usage::Read || copy.now() == expected.bytes {
        return None;
    }
    let values = |place: &std::ops::Range<usize>| {
        [copy.now(), &expected.bytes].map(|all| number(element, &all[place.clone()]))
    };
    let mut wrong = copy.elements().filter(|place| {
        let [got, wanted] = values(place);
        copy.now()[place.clone()] != expected.bytes[place.clone()]
            && !(got.is_nan() && wanted.is_nan())
            && !expected.slack.is_some_and(|slack| (got - wanted).abs() <= slack)
    });
    let Some(first) = wrong.next() else {
        // Every element is right, so any other change is a write outside the array.
        let mut outside = copy.now().to_vec();
        copy.elements()
            .for_each(|place| outside[place.clone()].copy_from_slice(&expected.bytes[place]));
        return (outside != expected.bytes)
            .then(|| format!("it wrote outside {}", copy.array.name));
    };
    let ([got, wanted], name) = (values(&first), copy.array.name);
    let (subscripts, count) = (copy.subscripts(&first), 1 + wrong.count());
    Some(format!(
        "{name}{subscripts} is {got:?} and should be {wanted:?}; {count} of its elements differ"
    ))
}

/// An element's value, rounded if it is an integer of more than 53 bits.
fn number(element: Element, bytes: &[u8]) -> f64 {
    element.float(bytes).unwrap_or_else(|| {
        let push = |all: u64, byte: &u8| all << 8 | u64::from(*byte);
        let bits = if cfg!(target_endian = "big") {
            bytes.iter().fold(0, push)
        } else {
            bytes.iter().rfold(0, push)
        };
        let spare = 64 - 8 * bytes.len();
        match element {
            Element::I8 | Element::I16 | Element::I32 | Element::I64 => {
                ((bits << spare) as i64 >> spare) as f64
            }
            _ => bits as f64,
        }
    })
}
