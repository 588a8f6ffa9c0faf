//! How much a nest does when its parameters are known.

use xlang_compiler::analysis::solver;
use xlang_compiler::ir::{
    BinaryOp, ExprKind, Located, LoopId, Nest, ParamId, ParamSource, Poly, Stmt, Sym, UnaryOp,
    statements,
};

/// A loop that other loops' bounds depend on is sampled at this many places.
const SAMPLES: i128 = 12;
/// What is assumed of a loop whose bounds come from data.
const TRIPS_FROM_DATA: f64 = 16.0;

/// The value of each parameter of a nest, by id.
#[derive(Clone, Debug, PartialEq)]
pub struct Values(pub Vec<i64>);

impl Values {
    /// From those that are not derived from others.
    pub fn new(nest: &Nest, mut given: impl FnMut(ParamId) -> i64) -> Values {
        let mut values = Values(Vec::new());
        for (id, param) in nest.params.iter() {
            let value = match &param.source {
                ParamSource::Derived(op, left, right) => {
                    let [left, right] = [left, right].map(|poly| poly.evaluate(&values.lookup()));
                    op.apply(left as i64, right as i64)
                }
                _ => Some(given(id)),
            };
            values.0.push(value.unwrap_or(0));
        }
        values
    }

    pub fn get(&self, id: ParamId) -> i64 {
        self.0[id.0 as usize]
    }

    /// The size of the pool that calls have, or 1 for a nest that uses none.
    pub fn threads(&self, nest: &Nest) -> i64 {
        nest.pool_size().map_or(1, |(id, _)| self.get(id))
    }

    pub fn lookup(&self) -> impl Fn(Sym) -> i128 {
        |sym| if let Sym::Param(id) = sym { self.get(id).into() } else { 0 }
    }
}

/// The bounds of each loop around a statement, in terms of the loops outside it.
struct Bounds(Vec<(LoopId, Vec<Poly>)>);

impl Bounds {
    fn new(stmt: &Located<Stmt>, values: &Values) -> Bounds {
        let known =
            |sym| matches!(sym, Sym::Param(_)).then(|| Poly::constant(values.lookup()(sym)));
        let mut domain: Vec<_> = stmt.item.domain.iter().map(|c| c.map_symbols(&known)).collect();
        domain.retain(|constraint| constraint.symbols().all(|sym| matches!(sym, Sym::Loop(_))));
        let mut levels = Vec::new();
        for inner in stmt.loops.iter().rev() {
            let own = domain.iter().filter(|c| c.slope(inner.id).is_some_and(|slope| slope != 0));
            levels.insert(0, (inner.id, own.cloned().collect()));
            domain = solver::eliminate(&domain, inner.id);
        }
        Bounds(levels)
    }

    /// The first value and the trips of the next loop. `None` if data decides them.
    fn range(&self, outer: &[i128]) -> Option<(i128, i128)> {
        let (id, constraints) = &self.0[outer.len()];
        let value = |sym| {
            let position = self.0.iter().position(|&(id, _)| Sym::Loop(id) == sym);
            position.and_then(|at| outer.get(at).copied()).unwrap_or(0)
        };
        let sides = constraints.iter().filter_map(|c| Some((c.slope(*id)?, c.evaluate(&value))));
        let lows = sides.clone().filter(|(slope, _)| *slope > 0);
        let low = lows.map(|(slope, rest)| -rest.div_euclid(slope)).max()?;
        let highs = sides.filter(|(slope, _)| *slope < 0);
        let high = highs.map(|(slope, rest)| rest.div_euclid(-slope)).min()?;
        Some((low, (high - low + 1).max(0)))
    }

    fn count(&self, outer: &[i128]) -> Option<f64> {
        let Some((id, _)) = self.0.get(outer.len()) else { return Some(1.0) };
        let (low, trips) = self.range(outer)?;
        let mut inner = self.0[outer.len() + 1..].iter().flat_map(|(_, constraints)| constraints);
        let samples = trips.min(if inner.any(|c| c.mentions(*id)) { SAMPLES } else { 1 });
        let at = |sample| low + (2 * sample + 1) * trips / (2 * samples);
        let counts = (0..samples).map(|sample| self.count(&[outer, &[at(sample)]].concat()));
        Some(counts.sum::<Option<f64>>()? * trips as f64 / samples.max(1) as f64)
    }
}

/// The trips of each loop around a statement, with those outside it halfway through.
pub fn trips(stmt: &Located<Stmt>, values: &Values) -> Vec<f64> {
    let (bounds, mut middles) = (Bounds::new(stmt, values), Vec::new());
    let next = |_| {
        let range = bounds.range(&middles);
        middles.push(range.map_or(0, |(low, trips)| low + trips / 2));
        range.map_or(TRIPS_FROM_DATA, |(_, trips)| trips as f64)
    };
    stmt.loops.iter().map(next).collect()
}

/// The floating-point operations of one call, unless data decides how many there are.
pub fn float_operations(nest: &Nest, values: &Values) -> Option<f64> {
    let of_statement = |stmt: &Located<Stmt>| {
        let mut operations = 0.0;
        for expr in stmt.item.exprs() {
            expr.visit(&mut |expr| {
                use BinaryOp::{Add, Div, Max, Min, Mul, Sub};
                operations += match expr.kind {
                    _ if !expr.ty.is_float() => 0.0,
                    ExprKind::MulAdd(_) => 2.0,
                    ExprKind::Binary(Add | Sub | Mul | Div | Min | Max, _) => 1.0,
                    ExprKind::Unary(UnaryOp::Sqrt, _) => 1.0,
                    _ => 0.0,
                }
            });
        }
        Some(operations * Bounds::new(stmt, values).count(&[])?)
    };
    statements(&nest.body).iter().map(of_statement).sum()
}

/// A prepared nest, with its sizes set by name and every other parameter large.
#[cfg(test)]
pub fn example(source: &str, sizes: &[(&str, i64)]) -> (Nest, Values) {
    let nest = xlang_compiler::frontend::read_nests(source).unwrap().remove(0);
    let nest = xlang_compiler::analysis::prepare(nest).unwrap().nest;
    let size = |id: ParamId| sizes.iter().find(|(name, _)| *name == nest.params[id].name);
    let values = Values::new(&nest, |id| size(id).map_or(1 << 30, |size| size.1));
    (nest, values)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operations_are_counted_over_triangles() {
        let source = "fn f(n: usize, a: &mut [f64]) {
            for k in 0..n { for i in k + 1..n { for j in k + 1..n {
                a[i * n + j] -= a[i * n + k] * a[k * n + j];
            } } }
        }";
        for (n, tolerance) in [(7, 0.0), (1000, 0.005)] {
            let (nest, values) = example(source, &[("n", n)]);
            let exact: i64 = (0..n).map(|k| 2 * k * k).sum();
            let counted = float_operations(&nest, &values).unwrap();
            assert!((counted / exact as f64 - 1.0).abs() <= tolerance, "{counted} for {exact}");
        }
    }

    #[test]
    fn bounds_from_data_give_no_count() {
        let source = "fn f(n: usize, ends: &[usize], x: &[f64], y: &mut [f64]) {
            for i in 0..n { for j in ends[i]..ends[i + 1] { y[i] += x[j]; } }
        }";
        let (nest, values) = example(source, &[("n", 9)]);
        assert_eq!(float_operations(&nest, &values), None);
        let innermost = statements(&nest.body).pop().unwrap();
        assert_eq!(trips(&innermost, &values), [9.0, TRIPS_FROM_DATA]);
    }
}
