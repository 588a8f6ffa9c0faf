//! Everything that must be true for a nest to run without checks.
//!
//! Each access is in bounds, each requirement is met, and each bound fits an `i64` with room to
//! spare. What depends on parameters alone becomes a clause of the guard. The rest becomes a
//! `RequireData`, outside as many loops as possible.

use super::clauses::{self, Clause};
use super::extremes::{Case, Extremes, Region, depends_on_data};
use super::solver;
use crate::ir::{
    BinaryOp, Effect, Expr, ExprKind, LocalId, LoopId, Nest, Node, Place, Poly, Stmt, Sym, Ty,
    statements,
};

/// A size in a domain stays below 2 to this power, unless large factors call for less.
pub const SIZE_BITS: u32 = 40;
/// No constraint of a domain adds up to 2 to this power, so neither does a counter.
const BOUND_BITS: u32 = 50;
/// No term of a test on data reaches 2 to this power, so 64 of them add up within an `i64`.
const TERM_BITS: u32 = 56;

/// A `RequireData` that is to stand under `depth` loops, before the statement that needs it.
struct Check {
    depth: usize,
    stmt: Stmt,
}

/// Where a statement stands.
#[derive(Clone, Copy)]
struct Site<'a> {
    stmt: &'a Stmt,
    loops: &'a [LoopId],
}

pub struct Obligations<'a> {
    nest: &'a Nest,
    extremes: &'a mut Extremes,
    size_bits: u32,
    /// Limits on sizes, bounds of arrays and requirements. The guard prefers them in this order,
    /// since each kind tends to imply the next.
    limits: Vec<Clause>,
    bounds: Vec<Clause>,
    requirements: Vec<Clause>,
    /// Claims that have been dealt with, and their domains.
    done: Vec<(Vec<Poly>, Poly)>,
    checks: Vec<Check>,
    /// For each local, the power of two that it must stay below.
    local_bits: Vec<Option<u32>>,
}

impl Obligations<'_> {
    /// Replaces the nest's `Require`s by tests on data, and returns the clauses of its guard.
    pub fn discharge(nest: &mut Nest, extremes: &mut Extremes) -> syn::Result<Vec<Clause>> {
        let size_bits = size_bits(nest)?;
        let body = std::mem::take(&mut nest.body);
        let mut this = Obligations {
            nest,
            extremes,
            size_bits,
            limits: Vec::new(),
            bounds: Vec::new(),
            requirements: Vec::new(),
            done: Vec::new(),
            checks: Vec::new(),
            local_bits: vec![None; nest.locals.len()],
        };
        let mut body = this.walk(body, &mut Vec::new());
        limit_locals(&mut body, &this.local_bits);
        let clauses = [this.limits, this.bounds, this.requirements].concat();
        nest.body = body;
        Ok(clauses)
    }

    fn walk(&mut self, nodes: Vec<Node>, loops: &mut Vec<LoopId>) -> Vec<Node> {
        let mut walked = Vec::new();
        for mut node in nodes {
            let keep = match &mut node {
                Node::Loop(inner) => {
                    loops.push(inner.id);
                    inner.body = self.walk(std::mem::take(&mut inner.body), loops);
                    loops.pop();
                    !inner.body.is_empty()
                }
                Node::Stmt(stmt) => {
                    self.visit(Site { stmt, loops });
                    !matches!(stmt.effect, Effect::Require(_))
                }
            };
            let here = self.checks.extract_if(.., |check| check.depth == loops.len());
            walked.extend(here.map(|check| Node::Stmt(check.stmt)));
            walked.extend(keep.then_some(node));
        }
        walked
    }

    fn visit(&mut self, site: Site) {
        if let Effect::Require(claim) = &site.stmt.effect {
            for clause in self.require(site, claim) {
                clauses::insert(&mut self.requirements, clause);
            }
            if self.checks.is_empty() {
                return;
            }
        }
        self.limit_domain(site);
        for access in site.stmt.accesses() {
            let array = &self.nest.arrays[access.array];
            let row = access.row.iter().zip(&array.rows);
            for (index, len) in row.chain([(&access.index, &array.len)]) {
                for claim in [index.clone(), len - index - 1] {
                    for clause in self.require(site, &claim) {
                        clauses::insert(&mut self.bounds, clause);
                    }
                }
            }
        }
    }

    /// Clauses and checks that make `claim >= 0` wherever the statement runs.
    fn require(&mut self, site: Site, claim: &Poly) -> Vec<Clause> {
        let domain = &site.stmt.domain;
        let covers = |(other_domain, other): &(Vec<Poly>, Poly)| {
            claim.distance_from(other).is_some_and(|slack| slack >= 0) && other_domain == domain
        };
        if claim.as_constant().is_some_and(|constant| constant >= 0)
            || self.done.iter().any(covers)
            || (claim.terms().iter().all(|(factors, _)| factors.len() == 1)
                && solver::implies(domain, claim))
        {
            return Vec::new();
        }
        self.done.push((domain.clone(), claim.clone()));
        if !depends_on_data(claim)
            && let Some(cases) = self.extremes.minima(&Region::new(site.loops, domain), claim)
        {
            return cases.into_iter().map(Clause::from).collect();
        }
        self.require_of_data(site, claim);
        Vec::new()
    }

    fn require_of_data(&mut self, site: Site, claim: &Poly) {
        let depth_of = |sym| match sym {
            Sym::Local(local) => self.nest.locals[local].depth,
            _ => 0,
        };
        let domain = &site.stmt.domain;
        let symbols = domain.iter().chain([claim]).flat_map(Poly::symbols);
        let depth = symbols.map(depth_of).max().unwrap_or(0);
        let inner = Region { loops: site.loops[depth..].to_vec(), constraints: domain.clone() };
        let (depth, cases) = match self.extremes.minima(&inner, claim) {
            Some(cases) => (depth, cases),
            None => {
                let whole = Case { context: domain.clone(), value: claim.clone(), scale: 1 };
                (site.loops.len(), vec![whole])
            }
        };
        for Case { context, value, .. } in cases {
            // A local of this very iteration cannot bound a loop around it.
            let is_late =
                |c: &Poly| c.symbols().any(|sym| depth_of(sym) == depth) && depends_on_data(c);
            let (late, domain): (Vec<_>, Vec<_>) = context.into_iter().partition(is_late);
            let mut stmt = Stmt { domain, when: None, ..site.stmt.clone() };
            let site = Site { stmt: &stmt, loops: &site.loops[..depth] };
            let Some(test) = self.test(site, &value) else { continue };
            let conditions: Vec<_> = late.iter().filter_map(|c| self.test(site, c)).collect();
            stmt.when = conditions.into_iter().reduce(|a, b| Expr::binary(BinaryOp::And, a, b));
            stmt.effect = Effect::RequireData(test);
            if !self.checks.iter().any(|check| same_check(&check.stmt, &stmt)) {
                self.checks.push(Check { depth, stmt });
            }
        }
    }

    /// `claim >= 0` as an expression that does not wrap. `None` if it is then sure to be true.
    fn test(&mut self, site: Site, claim: &Poly) -> Option<Expr> {
        let constant = claim.constant_term();
        let mut varying =
            claim.terms().iter().filter(|(m, _)| !matches!(m[..], [.., Sym::Param(_)]));
        // A lone local, compared with something that is fixed, needs no limit of its own.
        let lone = match (varying.next(), varying.next()) {
            (Some((factors, sign @ (1 | -1))), None) if factors.len() == 1 => {
                (constant.abs() < 1 << TERM_BITS).then_some((factors[0], *sign))
            }
            _ => None,
        };
        for (factors, coefficient) in claim.terms() {
            if lone.is_none_or(|(sym, _)| factors[..] != [sym]) {
                let bits = TERM_BITS.saturating_sub(coefficient.unsigned_abs().ilog2() + 1);
                self.limit_product(site, factors, bits);
            }
        }
        let (small, large) = match lone {
            Some((sym, 1)) => (Poly::from(sym) - claim, sym.into()),
            Some((sym, _)) => (sym.into(), claim + Poly::from(sym)),
            None if claim.terms().len() > 64 || constant <= -1 << 62 => Poly::constant(-1).sides(),
            None if constant >= 1 << 62 => return None,
            None => claim.sides(),
        };
        Some(at_most(small, large))
    }

    fn limit_domain(&mut self, site: Site) {
        for (factors, _) in site.stmt.domain.iter().flat_map(Poly::terms) {
            if !matches!(factors[..], [Sym::Loop(_)]) {
                self.limit_product(site, factors, self.size_bits);
            }
        }
    }

    /// Makes sure that a product stays below `2^bits` in size, wherever a loop may compute it.
    fn limit_product(&mut self, site: Site, factors: &[Sym], bits: u32) {
        let product = Poly::term(factors.to_vec(), 1);
        let claims = [-&product + ((1 << bits) - 1), &product + (1 << bits)];
        match factors {
            [Sym::Loop(_)] if bits >= BOUND_BITS => {}
            [Sym::Local(local)] => {
                let limit = &mut self.local_bits[local.0 as usize];
                *limit = Some(limit.map_or(bits, |old| old.min(bits)));
            }
            [.., Sym::Param(_)] => {
                for claim in claims {
                    clauses::insert(&mut self.limits, Clause::always(claim));
                }
            }
            _ => {
                let depth = site.loops.iter().rposition(|&id| product.mentions(id));
                let (outer, inner) = site.loops.split_at(depth.map_or(0, |depth| depth + 1));
                let mut domain = site.stmt.domain.clone();
                domain.retain(|constraint| !inner.iter().any(|&id| constraint.mentions(id)));
                let stmt = Stmt { domain, ..site.stmt.clone() };
                let (site, region) =
                    (Site { stmt: &stmt, loops: outer }, Region::new(outer, &stmt.domain));
                for claim in &claims {
                    let known = !depends_on_data(claim);
                    match known.then(|| self.extremes.minima(&region, claim)).flatten() {
                        Some(cases) => self.limits.extend(cases.into_iter().map(Clause::from)),
                        None if factors.len() == 1 => self.require_of_data(site, claim),
                        None => {
                            let share = bits / factors.len() as u32;
                            factors.iter().for_each(|&f| self.limit_product(site, &[f], share));
                        }
                    }
                }
            }
        }
    }
}

fn at_most(small: Poly, large: Poly) -> Expr {
    let value = |poly| Expr { ty: Ty::I64, kind: ExprKind::Index(poly) };
    Expr::binary(BinaryOp::Le, value(small), value(large))
}

fn same_check(a: &Stmt, b: &Stmt) -> bool {
    a.effect == b.effect && a.when == b.when && a.domain == b.domain
}

/// Tests the size of each limited local as soon as it is assigned.
fn limit_locals(nodes: &mut Vec<Node>, local_bits: &[Option<u32>]) {
    for at in (0..nodes.len()).rev() {
        match &mut nodes[at] {
            Node::Loop(inner) => limit_locals(&mut inner.body, local_bits),
            Node::Stmt(stmt) => {
                if let Some(&Place::Local(local @ LocalId(index))) = stmt.target()
                    && let Some(bits) = local_bits[index as usize]
                {
                    let above = at_most(Poly::constant(-1 << bits), local.into());
                    let below = at_most(local.into(), Poly::constant((1 << bits) - 1));
                    let effect = Effect::RequireData(Expr::binary(BinaryOp::And, above, below));
                    let check = Stmt { effect, ..stmt.clone() };
                    nodes.insert(at + 1, Node::Stmt(check));
                }
            }
        }
    }
}

/// The largest limit on sizes under which no constraint adds up to `2^BOUND_BITS`.
fn size_bits(nest: &Nest) -> syn::Result<u32> {
    let mut bits = SIZE_BITS;
    for stmt in statements(&nest.body) {
        let loops = &nest.stmts[stmt.item.id].loops;
        while largest_sum(&stmt.item.domain, loops, 1 << bits) >= 1 << BOUND_BITS {
            bits = bits.checked_sub(1).filter(|&bits| bits >= 10).ok_or_else(|| {
                let message = format!("the bounds of these loops pass the limit of 2^{BOUND_BITS}");
                syn::Error::new(nest.stmts[stmt.item.id].span, message)
            })?;
        }
    }
    Ok(bits)
}

/// The most that a constraint can add up to, if all but the counters in it stays below `size`.
fn largest_sum(domain: &[Poly], loops: &[LoopId], size: u128) -> u128 {
    let position = |factors: &[Sym]| loops.iter().position(|&id| factors == [id.into()]);
    let innermost = |c: &Poly| c.terms().iter().filter_map(|(m, _)| position(m)).max();
    let mut by_depth: Vec<_> = domain.iter().map(|c| (innermost(c), c)).collect();
    by_depth.sort_by_key(|&(depth, _)| depth);
    let (mut counters, mut largest) = (vec![0; loops.len()], 0);
    for (depth, constraint) in by_depth {
        let terms = constraint.terms().iter().map(|(factors, coefficient)| {
            let size = match position(factors) {
                None => size,
                own if own == depth => 0,
                Some(outer) => counters[outer],
            };
            coefficient.unsigned_abs().saturating_mul(size)
        });
        let sum = terms.fold(constraint.constant_term().unsigned_abs(), u128::saturating_add);
        if let Some(depth) = depth {
            counters[depth] = sum.max(counters[depth]);
        }
        largest = sum.max(largest);
    }
    largest
}
