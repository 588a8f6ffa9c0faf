//! Making parameters constants, in nests and in conditions.

use super::{Condition, solver};
use crate::ir::{DerivedOp, Nest, ParamSource, Poly, Sym, retain_statements};
use crate::request::Shape;

/// The nest where its parameters have the shape's values. Statements that can no longer run are
/// gone, and so are the loops that they leave empty. Ids keep their meaning.
pub fn specialize(nest: &Nest, shape: &Shape) -> Nest {
    let mut nest = nest.clone();
    if shape.is_empty() {
        return nest;
    }
    let values = Values::of(&nest, shape);
    // A polynomial whose numbers would grow too large keeps its parameters, which is still right.
    let mut fold = |poly: &Poly| values.fold(poly).unwrap_or_else(|| poly.clone());
    for array in nest.arrays.values_mut() {
        array.len = fold(&array.len);
        array.rows = array.rows.as_ref().map(&mut fold);
    }
    for param in nest.params.values_mut() {
        match &mut param.source {
            ParamSource::Derived(_, left, right) => (*left, *right) = (fold(left), fold(right)),
            ParamSource::PoolSize(surplus) => *surplus = fold(surplus),
            ParamSource::Given => {}
        }
    }
    for last in nest.temporaries.iter_mut().flat_map(|temporary| &mut temporary.last) {
        *last = fold(last);
    }
    retain_statements(&mut nest.body, &mut |stmt| {
        stmt.map_polys(&mut fold);
        for constraint in std::mem::take(&mut stmt.domain) {
            solver::insert(&mut stmt.domain, solver::tighten(constraint));
        }
        solver::feasible(&stmt.domain)
    });
    nest
}

impl Condition {
    /// What is left to test where the parameters have the shape's values.
    pub fn specialize(&self, nest: &Nest, shape: &Shape) -> Condition {
        self.fold(&Values::of(nest, shape))
    }

    fn fold(&self, values: &Values) -> Condition {
        match self {
            Condition::NonNegative(poly) => {
                values.fold(poly).map_or_else(|| self.clone(), Condition::non_negative)
            }
            Condition::All(parts) => Condition::all(parts.iter().map(|part| part.fold(values))),
            Condition::Any(parts) => Condition::any(parts.iter().map(|part| part.fold(values))),
        }
    }
}

impl DerivedOp {
    /// `None` where Rust's operator would panic.
    pub fn apply(self, left: i64, right: i64) -> Option<i64> {
        match self {
            DerivedOp::Div => left.checked_div(right),
            DerivedOp::Rem => left.checked_rem(right),
            DerivedOp::Min => Some(left.min(right)),
            DerivedOp::Max => Some(left.max(right)),
        }
    }
}

/// For each parameter, its value if the shape decides it.
struct Values(Vec<Option<i64>>);

impl Values {
    fn of(nest: &Nest, shape: &Shape) -> Values {
        let mut values = Values(vec![None; nest.params.len()]);
        for (id, param) in nest.params.iter() {
            let constant = |poly| i64::try_from(values.fold(poly)?.as_constant()?).ok();
            let derived = || match &param.source {
                ParamSource::Given | ParamSource::PoolSize(_) => None,
                ParamSource::Derived(op, left, right) => {
                    op.apply(constant(left)?, constant(right)?)
                }
            };
            let listed = shape.iter().find(|&&(other, _)| other == id).map(|&(_, value)| value);
            values.0[id.0 as usize] = listed.or_else(derived);
        }
        values
    }

    /// `None` if a term would leave the range of `i64`.
    fn fold(&self, poly: &Poly) -> Option<Poly> {
        let mut sum = Poly::constant(poly.constant_term());
        for (factors, coefficient) in poly.terms() {
            let (mut kept, mut coefficient) = (Vec::new(), i64::try_from(*coefficient).ok()?);
            for &factor in factors {
                match factor {
                    Sym::Param(id) if self.0[id.0 as usize].is_some() => {
                        coefficient = coefficient.checked_mul(self.0[id.0 as usize]?)?;
                    }
                    _ => kept.push(factor),
                }
            }
            sum = sum + Poly::term(kept, coefficient.into());
        }
        Some(sum)
    }
}
