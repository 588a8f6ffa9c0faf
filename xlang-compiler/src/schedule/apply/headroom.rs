//! Keeping the bounds of new loops within `i64`.
//!
//! The guard holds each term of the source's bounds below 2^50. Directives may use the rest.

use super::bounds::{Side, edge};
use super::{Applied, misfit};
use crate::analysis::Condition;
use crate::ir::{LoopId, Nest, Node, Poly, Sign, Sym, statements};

/// How many times farther from zero than in the source a counter may get.
const MAX_STRETCH: f64 = 1024.0;
const MAX_TERM: i128 = 1 << 50;

/// Refuses a tree whose counters are skewed so far that they could overflow.
pub fn require_headroom(source: &Nest, tree: &Nest) -> Applied {
    let reach = |nest: &Nest| reach(&nest.body, &mut Vec::new());
    if reach(tree) > reach(source) * MAX_STRETCH {
        misfit!("this stretches a counter by more than the limit of {MAX_STRETCH} times");
    }
    Ok(())
}

/// The largest counter, in units of the largest value of a parameter.
fn reach(nodes: &[Node], around: &mut Vec<(LoopId, f64)>) -> f64 {
    let mut farthest = 1f64;
    for node in nodes {
        let Node::Loop(inner) = node else { continue };
        let size = |bound: &Poly| {
            let terms = bound.terms().iter().map(|(factors, coefficient)| {
                let outer = around.iter().find(|(id, _)| factors[..] == [Sym::Loop(*id)]);
                coefficient.abs() as f64 * outer.map_or(1.0, |outer| outer.1)
            });
            terms.sum::<f64>() / bound.slope(inner.id).unwrap_or(1).abs() as f64 - 1.0
        };
        let bounds = [Side::Lower, Side::Upper].into_iter().flat_map(|side| edge(inner, side));
        let own = bounds.map(|bound| size(&bound)).fold(0.0, f64::max);
        around.push((inner.id, own));
        farthest = farthest.max(own).max(reach(&inner.body, around));
        around.pop();
    }
    farthest
}

/// That each product of parameters which a directive has put into a bound is as small as the others.
/// The guard need not say so where the nest is empty.
pub fn new_products_fit(source: &Nest, tree: &Nest) -> Vec<Condition> {
    let products = |nest: &Nest| {
        let mut found = Vec::new();
        for constraint in statements(&nest.body).iter().flat_map(|stmt| &stmt.item.domain) {
            for (factors, _) in constraint.terms().iter().filter(|term| term.0.len() > 1) {
                let product = Poly::term(factors.clone(), 1);
                if product.is_invariant() && !found.contains(&product) {
                    found.push(product);
                }
            }
        }
        found
    };
    let old = products(source);
    let new = products(tree).into_iter().filter(|product| !old.contains(product));
    let both_signs = new.flat_map(|product| {
        let is_size =
            |sym| matches!(sym, Sym::Param(id) if tree.params[id].sign == Sign::NonNegative);
        let below = (!product.symbols().all(is_size)).then(|| &product + MAX_TERM);
        below.into_iter().chain([-product + MAX_TERM])
    });
    both_signs.map(Condition::NonNegative).collect()
}
