//! Affine schedules with coefficients from -1 to 1, spelt as directives.
//!
//! A schedule groups statements into loops (fission, and fusion with a shift), and then gives the
//! heaviest band new rows: a permutation, with at most one skew and one reversal. Schedules that
//! agree in the grouping and the outermost row are a family. None is known to be legal yet.

use super::Space;
use crate::work;
use xlang_compiler::ir::{Loop, LoopId, Nest, Node, loops, statements};
use xlang_compiler::schedule::{Directive, LoopName};

/// Only this many innermost loops of a band get new rows.
const MOST_LOOPS: usize = 4;
const MOST_GROUPINGS: usize = 16;
/// A loop with fewer trips is not tiled.
const TILED_TRIPS: f64 = 96.0;
const TILE_SIZES: [u32; 2] = [32, 128];

/// The members, simplest first.
pub type Family = Vec<Vec<Directive>>;

/// How many directives add arithmetic to the bounds and indices.
pub fn complexity(directives: &[Directive]) -> usize {
    let is_complex =
        |one: &&Directive| matches!(one, Directive::Skew { .. } | Directive::Reverse(_));
    directives.iter().filter(is_complex).count()
}

impl Space<'_> {
    /// Those that go on from the user's directives. If these move loops, that is all that moves.
    pub(super) fn families(&self, begun: &[Directive]) -> Vec<Family> {
        if !begun
            .iter()
            .all(|one| super::point::is_mark(one) || matches!(one, Directive::Distinct(_)))
        {
            return vec![vec![begun.to_vec()]];
        }
        let mut families = Vec::new();
        for grouping in self.groupings(begun) {
            let Some(tree) = self.tree(&grouping) else { continue };
            let band = self.heaviest_band(&tree);
            let names: Vec<_> = band.iter().map(|&(id, _)| LoopName::of(&tree, id)).collect();
            let prefixed = |member: Vec<Directive>| [grouping.clone(), member].concat();
            families.extend(
                rows(&names).into_iter().map(|one| one.into_iter().map(prefixed).collect()),
            );
        }
        families
    }

    /// The structure with its long loops cut into cache tiles.
    pub(super) fn tilings(&self, structure: &[Directive]) -> Vec<Vec<Directive>> {
        let Some(tree) = self.tree(structure) else { return Vec::new() };
        let band = self.heaviest_band(&tree);
        let tiled = |size: u32| {
            let long =
                band.iter().filter(|(_, trips)| *trips >= TILED_TRIPS.max(2.0 * f64::from(size)));
            let sizes: Vec<_> = long.map(|&(id, _)| (LoopName::of(&tree, id), size)).collect();
            (sizes.len() > 1).then(|| [structure, &[Directive::Tile(sizes)]].concat())
        };
        TILE_SIZES.into_iter().filter_map(tiled).collect()
    }

    /// The innermost loops around the statement that runs most often, with their trips.
    pub(super) fn heaviest_band(&self, tree: &Nest) -> Vec<(LoopId, f64)> {
        let bands = statements(&tree.body).into_iter().map(|stmt| {
            let ids = stmt.loops.iter().map(|inner| inner.id);
            ids.zip(work::trips(&stmt, self.values)).collect::<Vec<_>>()
        });
        let runs = |band: &Vec<(LoopId, f64)>| band.iter().map(|(_, trips)| trips).product::<f64>();
        let band = bands.rev().max_by(|a, b| runs(a).total_cmp(&runs(b))).unwrap_or_default();
        band[band.len().saturating_sub(MOST_LOOPS)..].to_vec()
    }

    /// The legal ones among: as written, each loop split, and each pair of neighbours joined.
    fn groupings(&self, begun: &[Directive]) -> Vec<Vec<Directive>> {
        let Some(tree) = self.tree(begun) else { return Vec::new() };
        let (all, name) = (loops(&tree.body), |inner: &Loop| LoopName::of(&tree, inner.id));
        let divisible = all.iter().filter(|found| found.item.body.len() > 1);
        let splits =
            divisible.map(|found| [begun, &[Directive::Fission(name(found.item))]].concat());
        let bodies = [&tree.body].into_iter().chain(all.iter().map(|found| &found.item.body));
        let pairs = bodies.flat_map(|body| {
            let children = children(body);
            (1..children.len()).map(move |at| (children[at - 1], children[at]))
        });
        let joins = pairs.flat_map(|(first, second)| {
            // The least shift that makes it legal keeps the two closest.
            let shifted = [None, Some(1), Some(2), Some(-1)].map(|distance| {
                let shift = distance.map(|distance| Directive::Shift(name(second), distance));
                [begun, shift.as_slice(), &[Directive::Fuse(name(first), name(second))]].concat()
            });
            let outer = shifted.into_iter().find(|joined| self.is_legal(joined));
            let inner = outer.as_ref().and_then(|outer| {
                let (a, b) = (*children(&first.body).last()?, *children(&second.body).first()?);
                Some([&outer[..], &[Directive::Fuse(name(a), name(b))]].concat())
            });
            outer.into_iter().chain(inner)
        });
        let others = splits.chain(joins).filter(|grouping| self.is_legal(grouping));
        [begun.to_vec()].into_iter().chain(others).take(MOST_GROUPINGS).collect()
    }
}

fn children(body: &[Node]) -> Vec<&Loop> {
    body.iter()
        .filter_map(|node| if let Node::Loop(inner) = node { Some(inner) } else { None })
        .collect()
}

/// The identity first.
fn permutations(count: usize) -> Vec<Vec<usize>> {
    (0..count).fold(vec![Vec::new()], |orders, new| {
        let insert = |order: &Vec<usize>, at: usize| [&order[..at], &[new], &order[at..]].concat();
        orders.iter().flat_map(|order| (0..=new).rev().map(|at| insert(order, at))).collect()
    })
}

/// The families for a band of these loops.
fn rows(names: &[LoopName]) -> Vec<Family> {
    let all = || 0..names.len();
    let pairs = all().flat_map(|target| (0..target).map(move |outer| (target, outer)));
    let skews = pairs.flat_map(|pair| [Some((pair, 1)), Some((pair, -1))]);
    let mut families: Vec<(_, Family)> = Vec::new();
    for skew in [None].into_iter().chain(skews) {
        for reversed in [None].into_iter().chain(all().map(Some)) {
            for order in permutations(names.len()) {
                let mut member =
                    Vec::from_iter(reversed.map(|at| Directive::Reverse(names[at].clone())));
                member.extend(skew.map(|((target, outer), factor)| Directive::Skew {
                    target: names[target].clone(),
                    outer: names[outer].clone(),
                    factor,
                }));
                // The planner takes an order that is spelt out as settled, so even the first one is.
                if names.len() > 1 {
                    member.push(Directive::Order(
                        order.iter().map(|&at| names[at].clone()).collect(),
                    ));
                }
                let first = order.first().copied();
                let skew = skew.filter(|&((target, _), _)| Some(target) == first);
                let is_in_row =
                    |at| Some(at) == first || skew.is_some_and(|((_, outer), _)| outer == at);
                let row = (first, skew, reversed.filter(|&at| is_in_row(at)));
                match families.iter_mut().find(|(other, _)| *other == row) {
                    Some((_, family)) => family.push(member),
                    None => families.push((row, vec![member])),
                }
            }
        }
    }
    let mut families: Vec<_> = families.into_iter().map(|(_, family)| family).collect();
    families.iter_mut().for_each(|family| family.sort_by_key(|member| complexity(member)));
    families.sort_by_key(|family| complexity(&family[0]));
    families
}
