//! Recovering the dimensions of a flat array: `a[i * ld + j]` is `a[i][j]`.
//!
//! Two indices `stride * q + r` are equal exactly when both parts are, provided that no two
//! remainders differ by as much as the stride. That proviso goes into the guard.

use super::clauses::{self, Clause};
use super::extremes::{Extremes, Region};
use super::solver;
use crate::ir::{
    ArrayId, DerivedOp, Nest, ParamSource, Place, Poly, Sign, Storage, Sym, statements,
};

/// Sets of clauses, any one of which makes an array's subscripts right. There are several where
/// the order of the strides is only known at run time.
pub type Layouts = Vec<Vec<Clause>>;

const MAX_LAYOUTS: usize = 6;

/// How many strides may be tried for one array.
const MAX_ATTEMPTS: usize = 24;

/// A size that ordinary inputs exceed.
const ORDINARY: i128 = 16;

/// Sets the subscripts of every access, and returns what that assumes of each written array.
pub fn recover(nest: &mut Nest, extremes: &mut Extremes) -> Vec<Layouts> {
    let written = nest.arrays.iter().filter(|(_, info)| info.storage != Storage::Shared);
    let written: Vec<ArrayId> = written.map(|(id, _)| id).collect();
    written.into_iter().map(|array| recover_array(nest, array, extremes)).collect()
}

fn recover_array(nest: &mut Nest, array: ArrayId, extremes: &mut Extremes) -> Layouts {
    let mut sites: Vec<(Region, Poly)> = Vec::new();
    let mut site_of_access = Vec::new();
    for stmt in statements(&nest.body) {
        for access in stmt.item.accesses().filter(|access| access.array == array) {
            let region = Region::new(&nest.stmts[stmt.item.id].loops, &stmt.item.domain);
            let site = (region, access.index.clone());
            let known = sites.iter().position(|other| *other == site);
            site_of_access.push(known.unwrap_or(sites.len()));
            sites.extend(known.is_none().then_some(site));
        }
    }
    let (regions, indices): (Vec<_>, Vec<_>) = sites.into_iter().unzip();
    let split = Splitter { regions: &regions, extremes, attempts: 0 }.split(indices);
    let mut site_of_access = site_of_access.into_iter();
    for node in &mut nest.body {
        node.for_each_stmt_mut(&mut |stmt| {
            stmt.for_each_place_mut(&mut |place| {
                if let Place::Element(access) = place
                    && access.array == array
                    && let Some(site) = site_of_access.next()
                {
                    let dimensions = split.dimensions.iter().map(|values| &values[site]);
                    access.subscripts = access.row.iter().chain(dimensions).cloned().collect();
                }
            })
        });
    }
    split.layouts
}

struct Split {
    /// For each dimension, its subscript at each site.
    dimensions: Vec<Vec<Poly>>,
    layouts: Layouts,
}

struct Splitter<'a> {
    regions: &'a [Region],
    extremes: &'a mut Extremes,
    attempts: usize,
}

impl Splitter<'_> {
    fn split(&mut self, indices: Vec<Poly>) -> Split {
        let mut best: Option<(Poly, Split)> = None;
        for stride in strides(&indices) {
            let redundant = best.as_ref().is_some_and(|(taken, split)| {
                divide(&stride, taken).1.is_zero() || split.layouts.len() >= MAX_LAYOUTS
            });
            let Some(split) = (!redundant).then(|| self.split_at(&indices, &stride)).flatten()
            else {
                continue;
            };
            match &mut best {
                None => best = Some((stride, split)),
                Some((_, best)) => {
                    let within = |a: &Split, b: &Split| {
                        a.dimensions.iter().all(|d| b.dimensions.contains(d))
                    };
                    if within(best, &split) && within(&split, best) {
                        best.layouts.extend(split.layouts);
                    }
                }
            }
        }
        best.map_or_else(
            || Split { dimensions: vec![indices], layouts: vec![Vec::new()] },
            |(_, split)| split,
        )
    }

    fn split_at(&mut self, indices: &[Poly], stride: &Poly) -> Option<Split> {
        self.attempts += 1;
        if self.attempts > MAX_ATTEMPTS {
            return None;
        }
        let (mut quotients, mut remainders) = (Vec::new(), Vec::new());
        for (index, region) in indices.iter().zip(self.regions) {
            let (quotient, remainder) = divide(index, stride);
            // `i * n + (n - 1)` is the end of row `i`, not the element before row `i + 1`.
            let borrows = remainder.constant_term() < 0
                && self.extremes.facts.proves(&region.constraints, &(-&remainder - 1));
            quotients.push(if borrows { quotient - 1 } else { quotient });
            remainders.push(if borrows { remainder + stride } else { remainder });
        }
        // Beside `a[i * step]`, a run `a[j]` is no first row unless some other row has a run too.
        let runs = quotients.iter().zip(&remainders).filter(|(_, rest)| !rest.is_invariant());
        if runs.map(|(row, _)| row.is_zero()).reduce(|a, b| a && b) == Some(true) {
            return None;
        }
        let fit = self.fit(&remainders, stride)?;
        let mut split = self.split(quotients);
        split.layouts.iter_mut().for_each(|layout| layout.extend(fit.iter().cloned()));
        if remainders.iter().any(|r| !r.is_invariant() || *r != remainders[0]) {
            let inner = self.split(remainders);
            split.dimensions.extend(inner.dimensions);
            let pairs =
                split.layouts.iter().flat_map(|a| inner.layouts.iter().map(move |b| (a, b)));
            split.layouts = pairs.map(|(a, b)| [&a[..], b].concat()).take(MAX_LAYOUTS).collect();
        }
        Some(split)
    }

    /// Clauses under which the remainders span less than the stride, unless ordinary inputs would
    /// fail them.
    fn fit(&mut self, remainders: &[Poly], stride: &Poly) -> Option<Vec<Clause>> {
        if self.have_unrelated_offsets(remainders) {
            return None;
        }
        let (mut lows, mut negated_highs) = (Vec::new(), Vec::new());
        for (remainder, region) in remainders.iter().zip(self.regions) {
            for (cases, poly) in [(&mut lows, remainder), (&mut negated_highs, &-remainder)] {
                for case in self.extremes.minima(region, poly)? {
                    if case.scale != 1 || !case.value.is_invariant() {
                        return None;
                    }
                    clauses::insert(cases, case.into());
                }
            }
        }
        let mut fit = Vec::new();
        for (low, high) in lows.iter().flat_map(|l| negated_highs.iter().map(move |h| (l, h))) {
            let mut context = low.context.clone();
            high.context.iter().for_each(|c| solver::insert(&mut context, c.clone()));
            let claim = stride + &low.claim + &high.claim - 1;
            clauses::insert(&mut fit, Clause { context, claim });
        }
        fit.retain(|clause| !self.extremes.facts.proves(&clause.context, &clause.claim));
        if !self.is_ordinary(&fit) {
            return None;
        }
        let params = &self.extremes.params;
        let signed = |sym| matches!(sym, Sym::Param(id) if params[id].sign == Sign::Any);
        if !fit.is_empty() && stride.symbols().any(signed) {
            let excess = self.extremes.derive(DerivedOp::Max, stride.clone(), -stride) - stride;
            fit.iter_mut().for_each(|clause| clause.claim = &clause.claim + &excess);
        }
        Some(fit)
    }

    /// Whether some runs of elements start at an offset that nothing ties to the others, as in
    /// `a[from + i * n + j]` beside `a[i * n + j]`. That is rarely an offset within a row.
    fn have_unrelated_offsets(&self, remainders: &[Poly]) -> bool {
        let bounds = || self.regions.iter().flat_map(|region| &region.constraints);
        let runs = || remainders.iter().filter(|remainder| !remainder.is_invariant());
        runs().flat_map(Poly::terms).any(|(factors, _)| match factors[..] {
            [sym @ Sym::Param(_)] => {
                !runs().all(|run| run.mentions(sym)) && !bounds().any(|bound| bound.mentions(sym))
            }
            _ => false,
        })
    }

    fn is_ordinary(&self, fit: &[Clause]) -> bool {
        if fit.is_empty() {
            return true;
        }
        let Extremes { params, facts, .. } = &*self.extremes;
        let given = params.iter().filter(|(_, info)| info.source == ParamSource::Given);
        let large: Vec<_> = given.map(|(id, _)| Poly::from(id) - ORDINARY).collect();
        let in_force = fit.iter().filter(|c| facts.allows(&[&large[..], &c.context].concat()));
        let claims: Vec<_> = in_force.map(|clause| clause.claim.clone()).collect();
        facts.allows(&[large, claims].concat())
    }
}

/// The coefficients of counters that are not numbers, simplest first.
fn strides(indices: &[Poly]) -> Vec<Poly> {
    let mut strides = Vec::new();
    for index in indices {
        for sym in index.symbols().filter(|sym| !matches!(sym, Sym::Param(_))) {
            let Some(stride) = index.coefficient(sym).filter(Poly::is_invariant) else { continue };
            let Some((_, lead)) = leading_term(&stride) else { continue };
            let stride = &stride * lead.signum();
            if !strides.contains(&stride) {
                strides.push(stride);
            }
        }
    }
    strides.sort_by_key(|stride| {
        let lead = leading_term(stride).map(|(factors, lead)| (factors.len(), lead));
        (lead, stride.terms().len(), stride.constant_term().abs())
    });
    strides
}

fn leading_term(poly: &Poly) -> Option<(&[Sym], i128)> {
    let terms = poly.terms().iter().map(|(factors, coefficient)| (&factors[..], *coefficient));
    terms.max_by_key(|&(factors, _)| (factors.len(), factors))
}

/// The quotient and remainder of long division by a polynomial that is not constant.
fn divide(poly: &Poly, by: &Poly) -> (Poly, Poly) {
    let (mut quotient, mut remainder) = (Poly::ZERO, poly.clone());
    let Some((lead_factors, lead)) = leading_term(by) else { return (quotient, remainder) };
    let multiple = |(factors, coefficient): &(Vec<Sym>, i128)| {
        let mut rest = factors.clone();
        for factor in lead_factors {
            rest.remove(rest.iter().position(|other| other == factor)?);
        }
        (coefficient / lead != 0).then(|| Poly::term(rest, coefficient / lead))
    };
    // Any quotient is right, so stopping early on a monstrous index only makes it coarser.
    for _ in 0..64 {
        let Some(step) = remainder.terms().iter().find_map(multiple) else { break };
        let rest = &remainder - by * &step;
        if !rest.is_moderate() {
            break;
        }
        (quotient, remainder) = (quotient + step, rest);
    }
    (quotient, remainder)
}
