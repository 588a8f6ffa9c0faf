//! Random schedules that fit a nest. Whether they are legal is left to chance.

use fastrand::Rng;
use xlang_compiler::ir::{Nest, Tail, Unroll, loops};
use xlang_compiler::schedule::{Directive, LoopName, Schedule, apply};
use xlang_compiler::target::Isa;

pub fn random(source: &Nest, isa: Isa, rng: &mut Rng) -> Schedule {
    let (mut tree, mut directives) = (source.clone(), Vec::new());
    let wanted = rng.usize(1..5);
    for _ in 0..3 * wanted {
        let Some(directive) = directive(&tree, rng).filter(|_| directives.len() < wanted) else {
            continue;
        };
        let mut next = tree.clone();
        if apply(&mut next, &directive, isa).is_ok() {
            tree = next;
            directives.push(directive);
        }
    }
    Schedule(directives)
}

/// The tree that a schedule makes, legal or not.
pub fn tree(source: &Nest, schedule: &Schedule, isa: Isa) -> Option<Nest> {
    let mut tree = source.clone();
    schedule.0.iter().try_for_each(|directive| apply(&mut tree, directive, isa)).ok().map(|()| tree)
}

fn directive(tree: &Nest, rng: &mut Rng) -> Option<Directive> {
    let all = loops(&tree.body);
    let (first, second) = (rng.choice(&all)?, rng.choice(&all)?);
    let name = |id| LoopName::of(tree, id);
    let (one, other) = (name(first.item.id), name(second.item.id));
    let outer = rng.choice(&first.loops).map(|around| name(around.id));
    let array = rng.choice(["a", "b", "x", "y"])?.to_owned();
    let signed = i64::from(rng.choice([-2, -1, 1, 1, 2, 3])?);
    Some(match rng.u8(..40) {
        0..8 => {
            let tail = rng.choice([Tail::Mask, Tail::Split, Tail::Fold, Tail::Scalar])?;
            Directive::Vectorize {
                target: one,
                width: rng.choice([None, None, Some(2), Some(4)])?,
                tail,
            }
        }
        8..13 => Directive::Jam(one, rng.u32(2..5)),
        13..18 => Directive::Interchange(outer?, one),
        18 => {
            let mut order: Vec<_> =
                first.loops.iter().map(|around| name(around.id)).chain([one]).collect();
            rng.shuffle(&mut order);
            Directive::Order(order)
        }
        19 | 20 => {
            Directive::Unroll(one, rng.choice([Unroll::By(2), Unroll::By(3), Unroll::Full])?)
        }
        21 | 22 => Directive::Stripmine(one, rng.u32(2..6), format!("s{}", tree.loops.len())),
        23 | 24 => Directive::Tile(vec![(outer?, rng.u32(2..5)), (one, rng.u32(2..9))]),
        25 | 26 => Directive::Reverse(one),
        27 | 28 => Directive::Skew { target: one, outer: outer?, factor: signed },
        29 => Directive::Shift(one, signed),
        30 | 31 => Directive::Peel(one, signed),
        32 | 33 => Directive::Fuse(one, other),
        34 | 35 => Directive::Fission(one),
        36 => Directive::Coalesce(name(first.loops.last()?.id), one),
        37 => Directive::Pack { array, before: one },
        38 => Directive::Prefetch { array, within: one, distance: 4 },
        _ => rule(&one, rng)?,
    })
}

/// A rewrite rule. Some drop or repeat an iteration.
fn rule(name: &LoopName, rng: &mut Rng) -> Option<Directive> {
    let (step, slip) = (rng.u32(2..4), rng.choice([0, 0, 0, 1])?);
    let replacement = match rng.u8(..4) {
        0 => format!("for h in LO + {slip}..HI {{ BODY({name} = h) }}"),
        1 => format!("for h in LO..HI {{ BODY({name} = LO + HI - 1 + {slip} - h) }}"),
        2 => format!(
            "for h in (LO..HI).step_by({step}) {{ for c in 0..{step} + {slip} {{ if h + c < HI {{ BODY({name} = h + c) }} }} }}"
        ),
        _ => format!(
            "for h in (LO..HI).step_by(2) {{ BODY({name} = h) }} for c in (LO + 1 + {slip}..HI).step_by(2) {{ BODY({name} = c) }}"
        ),
    };
    let text = format!("rewrite(for {name} in LO..HI {{ BODY }} => {replacement})");
    text.parse::<Schedule>().ok()?.0.pop()
}
