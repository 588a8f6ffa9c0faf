//! Random schedules that fit a nest. Whether they are legal is left to chance.

use fastrand::Rng;
use xlang_compiler::ir::{Distribution, Nest, Tail, Unroll, loops};
use xlang_compiler::schedule::{Directive, LoopName, Schedule, apply};
use xlang_compiler::target::Isa;

#[derive(Clone, Copy)]
enum Kind {
    Vectorize,
    Jam,
    Interchange,
    Order,
    Unroll,
    Stripmine,
    Tile,
    Reverse,
    Skew,
    Shift,
    Peel,
    Fuse,
    Fission,
    Coalesce,
    Pack,
    Prefetch,
    Memoize,
    Parallel,
    Split,
    Ordered,
    Distinct,
    Rule,
}

/// Each with its odds.
const KINDS: [(Kind, usize); 21] = {
    use Kind::*;
    [
        (Vectorize, 8),
        (Jam, 5),
        (Interchange, 5),
        (Order, 1),
        (Unroll, 2),
        (Stripmine, 2),
        (Tile, 2),
        (Reverse, 2),
        (Skew, 2),
        (Shift, 1),
        (Peel, 2),
        (Fuse, 2),
        (Fission, 2),
        (Coalesce, 2),
        (Pack, 1),
        (Prefetch, 1),
        (Memoize, 1),
        (Parallel, 3),
        (Split, 2),
        (Ordered, 1),
        (Rule, 1),
    ]
};

pub fn random(source: &Nest, isa: Isa, rng: &mut Rng) -> Schedule {
    use Kind::*;
    let all: Vec<_> = KINDS.iter().flat_map(|&(kind, odds)| vec![kind; odds]).collect();
    let is_tile = rng.u8(..5) < 2;
    let count = if is_tile { rng.usize(..2) } else { rng.usize(1..5) };
    let mut kinds: Vec<_> = (0..count).map(|_| all[rng.usize(..all.len())]).collect();
    if is_tile {
        // A register tile, where lowering has the most to do.
        let recipe = [
            (Tile, 1),
            (Order, 4),
            (Jam, 7),
            (Jam, 3),
            (Vectorize, 9),
            (Ordered, 4),
            (Unroll, 3),
            (Pack, 3),
            (Parallel, 2),
        ];
        let chosen = recipe.into_iter().filter(|&(_, tenths)| rng.u8(..10) < tenths);
        kinds.extend(chosen.map(|(kind, _)| kind));
    }
    if source.arrays.iter().any(|(_, array)| array.name == "at") && rng.bool() {
        kinds.insert(0, Distinct);
    }
    let (mut tree, mut directives) = (source.clone(), Vec::new());
    for kind in kinds {
        let fitting = (0..3).find_map(|_| {
            let (directive, mut next) = (directive(kind, &tree, rng)?, tree.clone());
            apply(&mut next, &directive, isa).ok().map(|()| (directive, next))
        });
        if let Some((directive, next)) = fitting {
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

fn directive(kind: Kind, tree: &Nest, rng: &mut Rng) -> Option<Directive> {
    let all = loops(&tree.body);
    let (first, second) = (rng.choice(&all)?, rng.choice(&all)?);
    let name = |id| LoopName::of(tree, id);
    let (one, other) = (name(first.item.id), name(second.item.id));
    let outer = rng.choice(&first.loops).map(|around| name(around.id));
    let array = tree.arrays.iter().nth(rng.usize(..tree.arrays.len().max(1)))?.1.name.clone();
    let signed = i64::from(rng.choice([-2, -1, 1, 1, 2, 3])?);
    Some(match kind {
        Kind::Vectorize => {
            let tail = rng.choice([Tail::Mask, Tail::Split, Tail::Fold, Tail::Scalar])?;
            Directive::Vectorize {
                target: one,
                width: rng.choice([None, None, None, Some(2), Some(4), Some(8)])?,
                tail,
            }
        }
        Kind::Jam => Directive::Jam(one, rng.choice([2, 2, 3, 3, 4, 5])?),
        Kind::Interchange => Directive::Interchange(outer?, one),
        Kind::Order => {
            let mut order: Vec<_> =
                first.loops.iter().map(|around| name(around.id)).chain([one]).collect();
            rng.shuffle(&mut order);
            Directive::Order(order)
        }
        Kind::Unroll => Directive::Unroll(
            one,
            rng.choice([Unroll::By(2), Unroll::By(3), Unroll::By(4), Unroll::Full])?,
        ),
        Kind::Stripmine => {
            Directive::Stripmine(one, rng.u32(2..6), format!("s{}", tree.loops.len()))
        }
        Kind::Tile => Directive::Tile(vec![(outer?, rng.u32(2..5)), (one, rng.u32(2..9))]),
        Kind::Reverse => Directive::Reverse(one),
        Kind::Skew => Directive::Skew { target: one, outer: outer?, factor: signed },
        Kind::Shift => Directive::Shift(one, signed),
        Kind::Peel => Directive::Peel(one, signed),
        Kind::Fuse => Directive::Fuse(one, other),
        Kind::Fission => Directive::Fission(one),
        Kind::Coalesce => Directive::Coalesce(name(first.loops.last()?.id), one),
        Kind::Pack => Directive::Pack { array, before: one },
        Kind::Prefetch => Directive::Prefetch { array, within: one, distance: 4 },
        Kind::Memoize => Directive::Memoize(one),
        Kind::Parallel => {
            use Distribution::*;
            Directive::Parallel(one, rng.choice([Block, Block, Cyclic, BlockCyclic(3)])?)
        }
        Kind::Split => Directive::Split { target: one, outer: outer?, factor: signed },
        Kind::Ordered => {
            let vector = all.iter().find(|found| found.item.form.vector.is_some())?;
            Directive::Ordered(name(vector.item.id))
        }
        Kind::Distinct => Directive::Distinct("at".into()),
        Kind::Rule => rule(&one, rng)?,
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
