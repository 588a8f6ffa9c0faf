//! What is known of a nest's parameters, and proofs about products of them.

use super::solver;
use crate::ir::{DerivedOp, Nest, ParamId, ParamInfo, ParamSource, Poly, Sign, Sym};

/// Constraints that hold whenever the nest's derived parameters could be computed.
#[derive(Clone, Debug, Default)]
pub struct Facts(Vec<Poly>);

impl Facts {
    pub fn of(nest: &Nest) -> Facts {
        let mut facts = Facts::default();
        nest.params.iter().for_each(|(id, info)| facts.learn(id, info));
        facts
    }

    pub fn constraints(&self) -> &[Poly] {
        &self.0
    }

    pub(super) fn learn(&mut self, id: ParamId, info: &ParamInfo) {
        let param = Poly::from(id);
        if info.sign == Sign::NonNegative {
            self.0.push(param.clone());
        }
        let ParamSource::Derived(op, left, right) = &info.source else { return };
        let natural = self.proves(&[], left) && self.proves(&[], right);
        let learnt = match op {
            DerivedOp::Min if natural => vec![left - &param, right - &param, param],
            DerivedOp::Min => vec![left - &param, right - &param],
            DerivedOp::Max => vec![&param - left, &param - right],
            // Division that succeeds with a divisor that is not negative had a positive one.
            DerivedOp::Div | DerivedOp::Rem if self.proves(&[], right) => {
                let remainder = if *op == DerivedOp::Div { left - right * &param } else { param };
                let mut learnt = vec![right - 1, right - &remainder - 1];
                if natural {
                    learnt.extend([left - &remainder, remainder, id.into(), left - Poly::from(id)]);
                } else {
                    learnt.push(right + remainder - 1);
                }
                learnt
            }
            DerivedOp::Div | DerivedOp::Rem => Vec::new(),
        };
        learnt.into_iter().for_each(|fact| solver::insert(&mut self.0, fact));
    }

    /// Whether `claim >= 0` wherever the context holds. It errs towards `false`.
    pub fn proves(&self, context: &[Poly], claim: &Poly) -> bool {
        if claim.as_constant().is_some_and(|constant| constant >= 0) {
            return true;
        }
        let mut known = [context, &self.0].concat();
        // Only a claim with a huge constant can follow from a parameter being an `i64`.
        if claim.constant_term() >= 1 << 62 {
            let mut symbols: Vec<_> =
                context.iter().chain([claim]).flat_map(Poly::symbols).collect();
            symbols.retain(|sym| matches!(sym, Sym::Param(_)));
            symbols.sort_unstable();
            symbols.dedup();
            for param in symbols.into_iter().map(Poly::from) {
                known.extend([Poly::constant(i64::MAX.into()) - &param, param - i64::MIN as i128]);
            }
        }
        solver::implies(&known, claim)
            || (add_products(&mut known, claim) && solver::implies(&known, claim))
    }

    /// Whether the constraints may hold together. It errs towards `true`.
    pub fn allows(&self, constraints: &[Poly]) -> bool {
        let mut known = [constraints, &self.0].concat();
        add_products(&mut known, &Poly::ZERO);
        solver::feasible(&known)
    }
}

/// The solver takes a product for an unrelated variable. This ties each `x * y` to its factors, by
/// `(x - least x) * (y - least y) >= 0`, and says whether it added anything.
fn add_products(known: &mut Vec<Poly>, claim: &Poly) -> bool {
    let mut products: Vec<Vec<Sym>> = Vec::new();
    for (factors, _) in known.iter().chain([claim]).flat_map(Poly::terms) {
        if factors.len() > 1 && !products.contains(factors) {
            products.push(factors.clone());
        }
    }
    let mut symbols = products.concat();
    symbols.sort_unstable();
    symbols.dedup();
    let floors: Vec<_> = symbols.iter().map(|&sym| floor(known, sym)).collect();
    let floor_of = |sym: &Sym| floors[symbols.binary_search(sym).ok()?];
    let (before, mut next) = (known.len(), 0);
    while next < products.len().min(MAX_PRODUCTS) {
        let product = products[next].clone();
        next += 1;
        for at in 0..product.len() {
            let mut rest = product.clone();
            let factor = rest.remove(at);
            let repeated = at > 0 && (product.len() == 2 || product[at - 1] == factor);
            let least_rest = rest.iter().try_fold(1, |least, sym| Some(least * floor_of(sym)?));
            if let (false, Some(a), Some(b)) = (repeated, floor_of(&factor), least_rest) {
                let cross = Poly::term(rest.clone(), a) + Poly::term(vec![factor], b);
                known.push(Poly::term(product.clone(), 1) - cross + a * b);
                if rest.len() > 1 && !products.contains(&rest) {
                    products.push(rest);
                }
            }
        }
    }
    known.len() > before
}

const MAX_PRODUCTS: usize = 24;

/// A small lower bound on `sym`, if there is one that is not negative.
fn floor(known: &[Poly], sym: Sym) -> Option<i128> {
    let stated = known.iter().filter_map(|constraint| match constraint.terms() {
        [(factors, 1)] if factors[..] == [sym] => Some(-constraint.constant_term()),
        _ => None,
    });
    match stated.max() {
        Some(least @ 0..) => Some(least.min(1 << 10)),
        _ => solver::implies(known, &sym.into()).then_some(0),
    }
}
