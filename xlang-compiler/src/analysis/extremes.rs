//! The least value of a polynomial over a domain, in terms of the parameters.
//!
//! Loops go innermost first: each counter is replaced by whichever of its bounds makes the
//! polynomial smallest. Where that depends on the parameters, the answer has several cases.

use super::facts::Facts;
use super::solver;
use crate::ir::{DerivedOp, LoopId, Nest, ParamId, ParamInfo, ParamSource, Poly, Sign, Sym, Table};
use std::collections::BTreeMap;
use std::rc::Rc;

/// The most cases that one polynomial may have.
const MAX_CASES: usize = 64;

/// At each point of the domain, some case has a `context` that holds and `scale * poly >= value`.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    pub context: Vec<Poly>,
    pub value: Poly,
    pub scale: i128,
}

/// The points at which a statement of the source runs, as far as they do not depend on data.
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    /// Outermost first.
    pub loops: Vec<LoopId>,
    pub constraints: Vec<Poly>,
}

impl Region {
    pub fn new(loops: &[LoopId], domain: &[Poly]) -> Region {
        let constraints = domain.iter().filter(|constraint| !depends_on_data(constraint));
        Region { loops: loops.to_vec(), constraints: constraints.cloned().collect() }
    }
}

pub fn depends_on_data(poly: &Poly) -> bool {
    poly.symbols().any(|sym| matches!(sym, Sym::Local(_)))
}

/// `slope * counter` is at least, or at most, `value`.
struct Bound {
    slope: i128,
    value: Poly,
}

/// A domain without its innermost loop.
struct Shadow {
    rest: Vec<Poly>,
    lower: Vec<Bound>,
    upper: Vec<Bound>,
}

/// Finds extremes for one nest. It may derive parameters, which the nest must then adopt.
pub struct Extremes {
    pub params: Table<ParamId, ParamInfo>,
    pub facts: Facts,
    shadows: BTreeMap<Vec<Poly>, Rc<Shadow>>,
}

impl Extremes {
    pub fn new(nest: &Nest) -> Extremes {
        Extremes { params: nest.params.clone(), facts: Facts::of(nest), shadows: BTreeMap::new() }
    }

    /// The parameter that is `left op right`.
    pub fn derive(&mut self, op: DerivedOp, left: Poly, right: Poly) -> Poly {
        let names = Nest { params: self.params.clone(), ..Nest::default() };
        let (a, b) = (names.show_poly(&left), names.show_poly(&right));
        let source = ParamSource::Derived(op, left, right);
        if let Some((id, _)) = self.params.iter().find(|(_, info)| info.source == source) {
            return id.into();
        }
        let name = format!("{op:?}({a}, {b})").to_lowercase();
        let id = self.params.push(ParamInfo { name, sign: Sign::Any, source });
        self.facts.learn(id, &self.params[id]);
        id.into()
    }

    /// `None` if no lower bound without the region's counters could be found.
    pub fn minima(&mut self, region: &Region, poly: &Poly) -> Option<Vec<Case>> {
        let mut cases = Vec::new();
        let whole = Case { context: region.constraints.clone(), value: poly.clone(), scale: 1 };
        self.descend(&region.loops, whole, &mut cases)?;
        Some(cases)
    }

    fn descend(&mut self, loops: &[LoopId], case: Case, cases: &mut Vec<Case>) -> Option<()> {
        let Some((&counter, outer)) = loops.split_last() else {
            return (cases.len() < MAX_CASES).then(|| cases.push(case));
        };
        if !case.context.iter().any(|constraint| constraint.mentions(counter)) {
            return (!case.value.mentions(counter)).then(|| self.descend(outer, case, cases))?;
        }
        let shadow = self.shadow(&case.context, counter);
        if !case.value.mentions(counter) {
            return self.descend(outer, Case { context: shadow.rest.clone(), ..case }, cases);
        }
        for &end in self.lowest_ends(&case, counter)? {
            let (bounds, inwards) = match end {
                End::Lower => (&shadow.lower, 1),
                End::Upper => (&shadow.upper, -1),
            };
            if bounds.is_empty() {
                return None;
            }
            let bounds = telling_bounds(bounds, &case.value, counter);
            for &bound in &bounds {
                let mut context = shadow.rest.clone();
                if bounds.len() > 1 {
                    for other in &bounds {
                        let lead = &bound.value * other.slope - &other.value * bound.slope;
                        solver::insert(&mut context, solver::tighten(lead * inwards));
                    }
                    if !solver::feasible(&context) {
                        continue;
                    }
                }
                let value = substitute(&case.value, counter, bound)?;
                let scale = case.scale.checked_mul(bound.slope)?;
                self.descend(outer, Case { context, value, scale }, cases)?;
            }
        }
        Some(())
    }

    /// The ends of the counter's range at which the value may be least.
    fn lowest_ends(&self, case: &Case, counter: LoopId) -> Option<&'static [End]> {
        let step = |poly: &Poly| poly.substitute(counter, &(Poly::from(counter) + 1)) - poly;
        let growth = case.value.coefficient(counter).unwrap_or_else(|| step(&case.value));
        if let Some(growth) = growth.as_constant() {
            return Some(if growth >= 0 { &[End::Lower] } else { &[End::Upper] });
        }
        // The proof must cover the whole range between the bounds, so it ignores holes in it.
        let mut range = case.context.clone();
        range.retain(|constraint| constraint.slope(counter).is_some());
        if self.facts.proves(&range, &growth) {
            Some(&[End::Lower])
        } else if self.facts.proves(&range, &-&growth) {
            Some(&[End::Upper])
        } else {
            let concave = self.facts.proves(&range, &-step(&growth));
            concave.then_some(&[End::Lower, End::Upper])
        }
    }

    fn shadow(&mut self, context: &[Poly], counter: LoopId) -> Rc<Shadow> {
        if let Some(shadow) = self.shadows.get(context) {
            return shadow.clone();
        }
        let rest = solver::eliminate(context, counter);
        let mut bounds = context.to_vec();
        bounds.retain(|constraint| constraint.slope(counter).is_some_and(|slope| slope != 0));
        if bounds.len() > 2 {
            bounds = solver::prune(&bounds, &[&rest, self.facts.constraints()].concat());
        }
        let mut shadow = Shadow { rest, lower: Vec::new(), upper: Vec::new() };
        for constraint in bounds {
            let slope = constraint.slope(counter).unwrap_or(0);
            let (mut offset, mut size) = (constraint - Poly::from(counter) * slope, slope.abs());
            if let Some(quotient) = self.floor_quotient(&offset, size, &shadow.rest) {
                (offset, size) = (quotient, 1);
            }
            if slope > 0 {
                shadow.lower.push(Bound { slope: size, value: -offset });
            } else {
                shadow.upper.push(Bound { slope: size, value: offset });
            }
        }
        let shadow = Rc::new(shadow);
        self.shadows.insert(context.to_vec(), shadow.clone());
        shadow
    }

    /// `offset / size` rounded down, which is the last step of a strided loop. Rust's division
    /// rounds towards zero, so the sign must be known.
    fn floor_quotient(&mut self, offset: &Poly, size: i128, context: &[Poly]) -> Option<Poly> {
        if size == 1 || !offset.is_invariant() {
            None
        } else if let Some(constant) = offset.as_constant() {
            Some(Poly::constant(constant.div_euclid(size)))
        } else if self.facts.proves(context, offset) {
            Some(self.derive(DerivedOp::Div, offset.clone(), Poly::constant(size)))
        } else if self.facts.proves(context, &-offset) {
            Some(-self.derive(DerivedOp::Div, -offset + (size - 1), Poly::constant(size)))
        } else {
            None
        }
    }
}

#[derive(Clone, Copy)]
enum End {
    Lower,
    Upper,
}

/// Any of the bounds are safe to take. Among blocks whose size is a parameter, the bound that cuts
/// the last one short cannot be compared with the others. It alone limits a position in all the
/// blocks, and the others limit a position within one.
fn telling_bounds<'a>(bounds: &'a [Bound], poly: &Poly, counter: LoopId) -> Vec<&'a Bound> {
    let blocks_of = |bound: &Bound| {
        let products = bound.value.terms().iter().filter(|(factors, _)| factors.len() > 1);
        products.flat_map(|(factors, _)| factors).copied().find(|sym| matches!(sym, Sym::Loop(_)))
    };
    for (clip, blocks) in bounds.iter().filter_map(|bound| Some((bound, blocks_of(bound)?))) {
        let plain: Vec<_> = bounds.iter().filter(|bound| blocks_of(bound).is_none()).collect();
        if substitute(poly, counter, clip).is_some_and(|value| !value.mentions(blocks)) {
            return vec![clip];
        } else if !poly.mentions(blocks) && !plain.is_empty() {
            return plain;
        }
    }
    bounds.iter().collect()
}

/// `bound.slope * poly`, with the counter at the bound. `None` if the result would be too large.
fn substitute(poly: &Poly, counter: LoopId, bound: &Bound) -> Option<Poly> {
    let value = if bound.slope == 1 {
        poly.substitute(counter, &bound.value)
    } else {
        poly.substitute(counter, &Poly::ZERO) * bound.slope
            + poly.coefficient(counter)? * &bound.value
    };
    let small = |number: i128| number.unsigned_abs() < 1 << 72;
    let terms = value.terms();
    (small(value.constant_term()) && terms.len() <= 256 && terms.iter().all(|(_, c)| small(*c)))
        .then_some(value)
}
