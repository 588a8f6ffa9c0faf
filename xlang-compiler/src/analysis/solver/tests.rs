//! The solver against brute force.

use super::*;
use crate::ir::LoopId;
use fastrand::Rng;

const RADIUS: i128 = 4;

fn x(index: u32) -> Poly {
    LoopId(index).into()
}

fn random_constraint(rng: &mut Rng, largest: i128) -> Poly {
    let constant = Poly::constant(rng.i128(-6..=6));
    (0..3).fold(constant, |sum, index| sum + x(index) * rng.i128(-largest..=largest))
}

/// A box, cut by some inequalities and equalities.
fn random_system(rng: &mut Rng, largest: i128) -> Vec<Poly> {
    let mut system: Vec<_> = (0..3).flat_map(|i| [x(i) + RADIUS, -x(i) + RADIUS]).collect();
    for _ in 0..rng.usize(1..5) {
        let constraint = random_constraint(rng, largest);
        if rng.u8(..4) == 0 {
            system.push(-&constraint);
        }
        system.push(constraint);
    }
    system
}

fn holds(constraints: &[Poly], point: [i128; 3]) -> bool {
    let value = |sym| match sym {
        Sym::Loop(id) => point[id.0 as usize],
        _ => unreachable!(),
    };
    constraints.iter().rev().all(|constraint| constraint.evaluate(&value) >= 0)
}

fn points() -> impl Iterator<Item = [i128; 3]> {
    let side = || -RADIUS..=RADIUS;
    side().flat_map(move |a| side().flat_map(move |b| side().map(move |c| [a, b, c])))
}

#[test]
fn feasibility_is_sound_and_nearly_always_exact() {
    let mut rng = Rng::with_seed(1);
    let (mut empty, mut missed) = (0, 0);
    for _ in 0..1000 {
        let system = random_system(&mut rng, 4);
        if points().any(|point| holds(&system, point)) {
            assert!(feasible(&system), "{system:?}");
        } else {
            empty += 1;
            missed += usize::from(feasible(&system));
        }
    }
    assert!(empty > 150 && missed * 20 < empty, "missed {missed} of {empty}");
}

#[test]
fn implied_claims_hold_at_every_point() {
    let mut rng = Rng::with_seed(2);
    let mut implied = 0;
    for _ in 0..600 {
        let (facts, claim) = (random_system(&mut rng, 3), [random_constraint(&mut rng, 2)]);
        if implies(&facts, &claim[0]) {
            implied += 1;
            assert!(points().all(|point| !holds(&facts, point) || holds(&claim, point)));
        }
    }
    assert!(implied > 100);
}

#[test]
fn elimination_with_unit_coefficients_is_the_exact_shadow() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..150 {
        let system = random_system(&mut rng, 1);
        let shadow = prune(&eliminate(&system, LoopId(2)), &[]);
        for [a, b, _] in points().filter(|point| point[2] == 0) {
            let lit = (-RADIUS..=RADIUS).any(|c| holds(&system, [a, b, c]));
            assert_eq!(holds(&shadow, [a, b, 0]), lit, "{system:?}");
        }
    }
}

#[test]
fn equalities_without_a_unit_coefficient_are_solved() {
    let equal = |a: Poly, b: Poly| [&a - &b, b - a];
    let thirds = equal(x(0) * 3, x(1) * 5 + 1);
    assert!(feasible(&thirds));
    assert!(!feasible(&[&thirds[..], &[x(1) - 2, -x(1) + 3]].concat()));
    assert!(!feasible(&equal(x(0) * 2, x(1) * 4 + 1)));
}

#[test]
fn what_is_too_large_counts_as_feasible() {
    let huge = 1 << 49;
    assert!(feasible(&[x(0) * huge - x(1) * (huge - 1), x(1) * (huge - 3) - x(0) * (huge - 7)]));
    let chain: Vec<_> = (0..200).map(|i| x(i + 1) - x(i) - 1).collect();
    assert!(feasible(&chain));
    let mut rng = Rng::with_seed(4);
    let mut dense = || (0..20).fold(Poly::constant(50), |sum, i| sum + x(i) * rng.i128(-9..=9));
    assert!(feasible(&(0..80).map(|_| dense()).collect::<Vec<_>>()));
}
