//! Finding a small change that makes an illegal schedule legal, by trying likely ones.

use super::{Directive, LoopName, Schedule, Scheduler};
use crate::ir::{LoopId, Nest, loops};

/// The most changes that are tried, since each costs a legality check.
const MAX_TRIES: usize = 48;

enum Change {
    Precede(Vec<Directive>),
    Replace(Directive),
}

/// What to do about the directive at `culprit`, in words, if anything tried makes the whole legal.
pub fn find(scheduler: &Scheduler, directives: &[Directive], culprit: usize) -> Option<String> {
    let before = scheduler.rewrite(&directives[..culprit]).ok()?;
    changes(&before, &directives[culprit]).into_iter().take(MAX_TRIES).find_map(|change| {
        let mut changed = directives.to_vec();
        let advice = match change {
            Change::Precede(new) => {
                changed.splice(culprit..culprit, new.iter().cloned());
                format!("it is legal after `{}`", Schedule(new))
            }
            Change::Replace(new) => {
                changed[culprit] = new;
                format!("`{}` is legal", changed[culprit])
            }
        };
        scheduler.attempt(&changed).is_ok().then_some(advice)
    })
}

/// The likeliest come first.
fn changes(tree: &Nest, culprit: &Directive) -> Vec<Change> {
    let named: Vec<_> = culprit.loops().iter().flat_map(|name| name.matches(tree)).collect();
    let all = loops(&tree.body);
    let name = |id| LoopName::of(tree, id);
    let mut changes = Vec::new();
    match culprit {
        Directive::Vectorize { target, tail, .. } => {
            let along = |target, width| {
                Change::Replace(Directive::Vectorize { target, width, tail: *tail })
            };
            changes.extend([32, 16, 8, 4, 2].map(|width| along(target.clone(), Some(width))));
            changes.extend(all.iter().rev().map(|other| along(name(other.item.id), None)));
            changes.push(Change::Precede(vec![Directive::Ordered(target.clone())]));
        }
        Directive::Parallel(_, distribution) => {
            let along = |id| Change::Replace(Directive::Parallel(name(id), *distribution));
            changes.extend(all.iter().map(|other| along(other.item.id)));
        }
        Directive::Jam(target, factor) => {
            let smaller = (2..*factor.min(&9)).rev();
            changes.extend(smaller.map(|by| Change::Replace(Directive::Jam(target.clone(), by))));
        }
        Directive::Fuse(..) | Directive::Rewrite(_) | Directive::Repeat(_) => {
            let last = all.iter().rfind(|found| named.contains(&found.item.id));
            let delays =
                |id| (1..=16).map(move |by| Change::Precede(vec![Directive::Shift(name(id), by)]));
            changes.extend(last.into_iter().flat_map(|last| delays(last.item.id)));
        }
        _ => {}
    }
    let present = all.iter().map(|found| found.item.id).filter(|id| named.contains(id));
    changes.extend(present.map(|id| Change::Precede(vec![Directive::Fission(name(id))])));
    changes.extend(skews(tree, &named).into_iter().map(Change::Precede));
    changes
}

/// Skews of one loop, of every loop by the outermost (as for a stencil in time), and of every pair.
fn skews(tree: &Nest, named: &[LoopId]) -> Vec<Vec<Directive>> {
    let mut pairs = Vec::new();
    for inner in loops(&tree.body) {
        pairs.extend(inner.loops.iter().map(|outer| (inner.item.id, outer.id)));
    }
    let named_in = |&(inner, outer): &(LoopId, LoopId)| {
        usize::from(named.contains(&inner)) + usize::from(named.contains(&outer))
    };
    let most = pairs.iter().map(named_in).max();
    pairs.retain(|pair| Some(named_in(pair)) == most);
    let mut groups: Vec<_> = pairs.iter().map(|&pair| vec![pair]).collect();
    groups.push(pairs.iter().copied().filter(|pair| pair.1 == pairs[0].1).collect());
    groups.push(pairs);
    groups.retain(|group| !group.is_empty());
    groups.dedup();
    let skewed = |group: &Vec<_>, factor| {
        let name = |id| LoopName::of(tree, id);
        let skew =
            |&(inner, outer)| Directive::Skew { target: name(inner), outer: name(outer), factor };
        group.iter().map(skew).collect()
    };
    (1..=4).flat_map(|factor| groups.iter().map(move |group| skewed(group, factor))).collect()
}
