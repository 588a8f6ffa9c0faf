//! When a call is large enough to ask for the pool's size, and what threads then gain.

use crate::ir::{
    BinaryOp, ExprKind, Located, Nest, ParamInfo, ParamSource, Poly, Sign, Stmt, Sym, UnaryOp,
    statements,
};
use crate::plan::extent::Extent;
use crate::plan::number::{Number, Sizes, Unknown};
use crate::plan::{Plan, Planner};

/// A call of fewer operations takes a few microseconds at most. It never looks at the pool.
const LEAST_WORK: i128 = 1 << 17;
/// Work that cannot be seen counts this many times, so that the tuner gets to measure it.
const DOUBT: i128 = 256;
/// Cycles to wake a thread that sleeps, and for a fork and join among threads that are awake.
const WAKE: f32 = 12_000.0;
const JOIN: f32 = 2_000.0;

/// Adds the parameter that keys a kernel's decisions by the size of the pool.
pub fn add_pool_size(nest: &mut Nest) {
    let mut name = String::from("threads");
    while nest.params.iter().any(|(_, param)| param.name == name) {
        name.insert_str(0, "pool_");
    }
    let source = ParamSource::PoolSize(surplus(nest));
    nest.params.push(ParamInfo { name, sign: Sign::NonNegative, source });
}

/// Whether the nest, which may be specialised, has calls that are large enough for threads.
pub fn may_be_large(nest: &Nest) -> bool {
    let surplus = nest.pool_size().map(|(_, surplus)| surplus);
    surplus.is_some_and(|surplus| surplus.as_constant().is_none_or(|surplus| surplus >= 0))
}

/// Roughly, the operations in a call beyond [`LEAST_WORK`]. It has few terms, to be quick to compute.
fn surplus(nest: &Nest) -> Poly {
    let mut work = Poly::ZERO;
    for stmt in statements(&nest.body) {
        let sizes = extents(&stmt).into_iter().map(|extent| match extent.size() {
            size if size.terms().is_empty() => size.clone(),
            size => size.without_constant(),
        });
        let each = operations(stmt.item) * if is_opaque(stmt.item) { DOUBT } else { 1 };
        let product = sizes.fold(Poly::constant(each), |product, size| {
            Some(&product * size).filter(Poly::is_moderate).unwrap_or(product)
        });
        work = work + product;
    }
    let is_within = |small: &[_], large: &[_]| {
        small.len() < large.len() && small.iter().all(|sym| large.contains(sym))
    };
    let terms = work.terms().iter();
    let leading = terms
        .filter(|(factors, _)| !work.terms().iter().any(|(other, _)| is_within(factors, other)));
    leading.fold(Poly::constant(work.constant_term() - LEAST_WORK), |sum, (factors, c)| {
        sum + Poly::term(factors.clone(), *c)
    })
}

/// Whether data or a function of the user's decides how long it takes.
fn is_opaque(stmt: &Stmt) -> bool {
    let mut symbols = stmt.domain.iter().flat_map(Poly::symbols);
    stmt.calls() || symbols.any(|sym| matches!(sym, Sym::Local(_)))
}

fn extents(stmt: &Located<Stmt>) -> Vec<Extent> {
    let ids: Vec<_> = stmt.loops.iter().map(|around| around.id).collect();
    ids.iter().map(|&id| Extent::of(id, &stmt.item.domain, &ids)).collect()
}

fn operations(stmt: &Stmt) -> i128 {
    let mut count = 1;
    for expr in stmt.exprs() {
        expr.visit(&mut |expr| {
            count += match expr.kind {
                ExprKind::Call(..)
                | ExprKind::Unary(UnaryOp::Method(_), _)
                | ExprKind::Binary(BinaryOp::Method(_), _) => 100,
                ExprKind::Unary(UnaryOp::Sqrt, _) | ExprKind::Binary(BinaryOp::Div, _) => 8,
                ExprKind::Binary(..) | ExprKind::MulAdd(_) => 1,
                _ => 0,
            }
        });
    }
    count
}

struct Estimate {
    operations: Number,
    /// Those of them that the busiest thread does.
    critical: Number,
    joins: Number,
}

impl Estimate {
    fn of(tree: &Nest, threads: &Number, sizes: &dyn Sizes) -> Estimate {
        let (mut operations, mut critical, mut joins) = (Number::ZERO, Number::ZERO, Number::ZERO);
        let (all, mut regions) = (statements(&tree.body), Vec::new());
        let innermost = |stmt: &Located<Stmt>| stmt.loops.last().map(|around| around.id);
        for body in all.chunk_by(|a, b| innermost(a) == innermost(b)) {
            let loops = &body[0].loops;
            let trips: Vec<_> =
                extents(&body[0]).iter().map(|extent| extent.trips(sizes)).collect();
            let runs = |depth: usize| {
                trips[..depth].iter().fold(Number::ONE, |product, trips| product * trips)
            };
            let work = runs(loops.len())
                * body.iter().map(|stmt| self::operations(stmt.item)).sum::<i128>() as f32;
            operations = operations + &work;
            let Some(at) = loops.iter().position(|around| around.form.parallel.is_some()) else {
                critical = critical + work;
                continue;
            };
            // On average, one thread has half a block more than its part.
            let blocks = trips[at].clone() / loops[at].form.block() as f32;
            critical = critical
                + work * (Number::ONE / threads + Number::Known(0.5) / blocks).min(&Number::ONE);
            let root = loops.iter().position(|around| around.form.is_threaded()).unwrap_or(at);
            if !regions.contains(&loops[root].form.region) {
                regions.push(loops[root].form.region);
                joins = joins + runs(root);
            }
        }
        Estimate { operations, critical, joins }
    }
}

/// Sizes at which threads ought to pay.
struct Large;

impl Sizes for Large {
    fn size(&self, poly: &Poly) -> Number {
        let growing = poly.terms().iter().map(|(_, coefficient)| *coefficient.max(&0));
        Number::Known((2000 * growing.sum::<i128>() + poly.constant_term()).max(1) as f32)
    }

    fn cache(&self, level: usize) -> Number {
        Unknown.cache(level)
    }
}

/// The share of a large call's time that is left on a pool of eight. One fork costs next to nothing
/// there, however few loops the nest has.
pub fn share_left(tree: &Nest) -> f32 {
    const CYCLES_PER_OPERATION: f32 = 0.5;
    let Estimate { operations, critical, joins } = Estimate::of(tree, &Number::Known(8.0), &Large);
    let repeated = if joins.value() > 16.0 { joins.value() * JOIN } else { 0.0 };
    (critical.value() + repeated / CYCLES_PER_OPERATION) / operations.value()
}

impl Planner<'_> {
    /// The cycles of a plan on the caller's pool, or `None` if it is threaded and the nest may not be.
    pub fn cost_with_threads(&self, Plan { scheduled, cost, .. }: &Plan) -> Option<Number> {
        if !scheduled.schedule.0.iter().any(|directive| directive.is_parallel()) {
            return Some(cost.clone());
        }
        let threads = Unknown.size(&scheduled.nest.pool_size()?.0.into());
        let Estimate { operations, critical, joins } =
            Estimate::of(&scheduled.nest, &threads, &Unknown);
        let cycles = critical / operations * cost + joins * JOIN + WAKE;
        if self.request.space.is_exact() {
            return Some(cycles);
        }
        // The tuner passes over a variant at this price, so a small call starts no pool.
        Some(threads.if_at_most(&Number::ONE, Number::Known(f32::MAX), cycles))
    }
}
