//! An interpreter for the IR, with the block semantics of jammed and vectorised loops.
//!
//! It is the brute force that analysis is tested against, so it trusts as little as it can: it
//! checks every index, tests every domain point by point, and cuts blocks at random.

pub mod lowered;
mod memory;
mod value;

pub use memory::{Cell, Memory};

use fastrand::Rng;
use std::collections::HashMap;
use xlang_compiler::analysis::solver;
use xlang_compiler::ir::{
    Access, Effect, Expr, ExprKind, LocalId, Loop, LoopId, Nest, Node, ParamSource, Place, Poly,
    Sign, Stmt, Storage, Sym, find_loop, statements,
};
use xlang_compiler::request::Fp;

/// How many statement instances one run may have.
const MAX_STEPS: usize = 30_000;

/// Why a run stopped early.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    OutOfBounds(String),
    Requirement(String),
    /// A loop has no bound on one side when it starts.
    Unbounded(String),
    TooLong,
    /// Two threads may use this cell at once, and one writes it.
    Race(String),
    /// Lowered code that rustc would refuse, or that codegen would misread.
    Malformed(String),
}

/// Which iterations share a local.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Locals {
    /// Those of the source loops around its declaration. For a nest in the order of the source.
    Declared,
    /// Those of the loops around all its uses. For a nest whose storage has been assigned.
    Registers,
}

/// The value of every parameter, given those of the given ones. `None` if one cannot be derived.
pub fn parameters(nest: &Nest, given: &[i64]) -> Option<Vec<i64>> {
    let mut values = Vec::new();
    for (id, info) in nest.params.iter() {
        let evaluate = |poly: &Poly| i64::try_from(poly.evaluate(&lookup(&values))).ok();
        let value = match &info.source {
            ParamSource::Given => given[id.0 as usize],
            ParamSource::PoolSize(_) => 1,
            ParamSource::Derived(op, left, right) => op.apply(evaluate(left)?, evaluate(right)?)?,
        };
        if value < 0 && info.sign == Sign::NonNegative {
            return None;
        }
        values.push(value);
    }
    Some(values)
}

/// Gives a polynomial over parameters their values.
pub fn lookup(parameters: &[i64]) -> impl Fn(Sym) -> i128 {
    move |sym| match sym {
        Sym::Param(id) => parameters[id.0 as usize].into(),
        _ => panic!("{sym:?} is not a parameter"),
    }
}

/// Runs a nest on `memory`. What it wrote before a fault stays written.
pub fn run(
    nest: &Nest,
    locals: Locals,
    parameters: &[i64],
    memory: &mut Memory,
) -> Result<(), Fault> {
    let scopes = nest.locals.iter().map(|(id, info)| match locals {
        Locals::Declared => info.depth,
        Locals::Registers => depth_of_uses(nest, id),
    });
    let mut machine = Machine {
        nest,
        parameters,
        rng: Rng::with_seed(memory.seed),
        memory,
        scopes: scopes.collect(),
        own: HashMap::new(),
        bounds: HashMap::new(),
        steps: 0,
    };
    machine.nodes(&nest.body, &[vec![Vec::new()]])
}

fn depth_of_uses(nest: &Nest, local: LocalId) -> usize {
    let place = Place::Local(local);
    let mut users = statements(&nest.body);
    users.retain(|user| {
        let stmt = user.item;
        stmt.target() == Some(&place)
            || stmt.reads().contains(&&place)
            || stmt.index_locals().contains(&local)
    });
    let (Some(first), Some(last)) = (users.first(), users.last()) else { return 0 };
    first.loops.iter().zip(&last.loops).take_while(|(a, b)| a.id == b.id).count()
}

/// The counters of the loops around a point of the tree, outermost first.
type Point = Vec<(LoopId, i128)>;
/// Points that run at once.
type Vector = Vec<Point>;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Address {
    Caller(Cell),
    Scratch(Cell, Point),
    Local(LocalId, Point),
}

struct Machine<'a> {
    nest: &'a Nest,
    parameters: &'a [i64],
    memory: &'a mut Memory,
    rng: Rng,
    /// For each local, how many counters tell its instances apart.
    scopes: Vec<usize>,
    own: HashMap<Address, u64>,
    /// For each loop, the bounds that each statement under it puts on its counter.
    bounds: HashMap<LoopId, Vec<Vec<Poly>>>,
    steps: usize,
}

impl Machine<'_> {
    /// Runs the nodes for a block of interleaved copies.
    fn nodes(&mut self, nodes: &[Node], copies: &[Vector]) -> Result<(), Fault> {
        nodes.iter().try_for_each(|node| match node {
            Node::Loop(inner) => self.iterate(inner, copies),
            Node::Stmt(stmt) => copies.iter().try_for_each(|lanes| self.statement(stmt, lanes)),
        })
    }

    fn iterate(&mut self, inner: &Loop, copies: &[Vector]) -> Result<(), Fault> {
        let (mut next, last) = self.range(inner, copies)?;
        while next <= last {
            let mut some_of =
                |most: u32| if self.rng.u8(..4) == 0 { self.rng.u32(1..=most) } else { most };
            let (lanes, jam) = (some_of(inner.form.lanes()), some_of(inner.form.jam));
            let block: Vec<_> = (next..=last).take((lanes * jam) as usize).collect();
            next += block.len() as i128;
            let mut wider = Vec::new();
            for copy in copies {
                for values in block.chunks(lanes as usize) {
                    let extend = |point: &Point| {
                        let point = point.clone();
                        values.iter().map(move |&value| [&point[..], &[(inner.id, value)]].concat())
                    };
                    wider.push(copy.iter().flat_map(extend).collect());
                }
            }
            self.step()?;
            self.nodes(&inner.body, &wider)?;
        }
        Ok(())
    }

    /// A range of the counter that covers every statement under the loop, for every copy.
    fn range(&mut self, inner: &Loop, copies: &[Vector]) -> Result<(i128, i128), Fault> {
        self.bounds.entry(inner.id).or_insert_with(|| bounds(inner));
        let (mut first, mut last) = (i128::MAX, i128::MIN);
        for point in copies.iter().flatten() {
            let point = [&point[..], &[(inner.id, 0)]].concat();
            for bounds in &self.bounds[&inner.id] {
                let (mut low, mut high, mut runs) = (None, None::<i128>, true);
                for bound in bounds {
                    let rest = self.poly(bound, &point);
                    match bound.slope(inner.id).unwrap_or(0) {
                        0 => runs &= rest >= 0,
                        slope @ 1.. => low = low.max(Some(-rest.div_euclid(slope))),
                        slope => {
                            high = Some(rest.div_euclid(-slope).min(high.unwrap_or(i128::MAX)))
                        }
                    }
                }
                match (low, high) {
                    _ if !runs => {}
                    (Some(low), Some(high)) if low > high => {}
                    (Some(low), Some(high)) => (first, last) = (first.min(low), last.max(high)),
                    _ => return Err(Fault::Unbounded(self.nest.show_sym(inner.id.into()))),
                }
            }
        }
        Ok((first, last))
    }

    fn step(&mut self) -> Result<(), Fault> {
        self.steps += 1;
        if self.steps > MAX_STEPS { Err(Fault::TooLong) } else { Ok(()) }
    }

    fn statement(&mut self, stmt: &Stmt, lanes: &[Point]) -> Result<(), Fault> {
        let inside = |point: &&Point| stmt.domain.iter().all(|c| self.poly(c, point) >= 0);
        let lanes: Vec<_> = lanes.iter().filter(inside).collect();
        let mut addresses = Vec::new();
        for (target, point) in lanes.iter().filter_map(|point| Some((stmt.target()?, point))) {
            addresses.push(self.address(target, point)?);
        }
        // Lanes that all accumulate into one cell have partial accumulators, where that is exact,
        // or else take turns if their loop is ordered.
        let is_ordered = |&(id, _): &(LoopId, i128)| {
            find_loop(&self.nest.body, id).is_some_and(|around| around.form.ordered)
        };
        let exact = stmt.target().is_some_and(|t| Fp::Exact.may_reorder(self.nest.type_of(t)))
            || lanes.len() > 1 && lanes[0].iter().any(is_ordered);
        let in_turn =
            exact && stmt.reduction().is_some() && addresses.iter().all(|a| *a == addresses[0]);
        let mut writes = Vec::new();
        for (lane, point) in lanes.into_iter().enumerate() {
            self.step()?;
            if let Some(value) = self.effect(stmt, point)? {
                writes.push((addresses[lane].clone(), value));
            }
            if in_turn {
                writes.drain(..).for_each(|(address, value)| self.store(address, value));
            }
        }
        // No order is promised among lanes, and this one shows a clash.
        writes.into_iter().rev().for_each(|(address, value)| self.store(address, value));
        Ok(())
    }

    /// The value that the statement assigns at a point, if it does.
    fn effect(&mut self, stmt: &Stmt, point: &Point) -> Result<Option<u64>, Fault> {
        let enabled = stmt.when.as_ref().map_or(Ok(1), |when| self.expr(when, point))? != 0;
        let met = match &stmt.effect {
            Effect::Assign(_, value) => {
                return Ok(Some(self.expr(value, point)?).filter(|_| enabled));
            }
            Effect::Require(claim) => self.poly(claim, point) >= 0,
            Effect::RequireData(test) => self.expr(test, point)? != 0,
        };
        if enabled && !met { Err(Fault::Requirement(self.nest.show_stmt(stmt))) } else { Ok(None) }
    }

    fn expr(&mut self, expr: &Expr, point: &Point) -> Result<u64, Fault> {
        match &expr.kind {
            ExprKind::Index(poly) => {
                Ok(value::from_integer(expr.ty, (self.poly(poly, point) as i64).into()))
            }
            ExprKind::Input(id) => Ok(self.memory.input(*id, expr.ty)),
            ExprKind::Read(place) => Ok(match self.address(place, point)? {
                Address::Caller(cell) => self.memory.read(cell, expr.ty),
                own => self.own.get(&own).copied().unwrap_or(value::poison(expr.ty)),
            }),
            _ => {
                let operands = expr.operands().iter().map(|operand| self.expr(operand, point));
                Ok(value::apply(expr, &operands.collect::<Result<Vec<_>, _>>()?))
            }
        }
    }

    fn poly(&self, poly: &Poly, point: &Point) -> i128 {
        poly.evaluate(&|sym| match sym {
            Sym::Param(id) => self.parameters[id.0 as usize].into(),
            Sym::Loop(id) => {
                point.iter().find(|(around, _)| *around == id).expect("a counter in scope").1
            }
            Sym::Local(id) => {
                self.own.get(&self.local(id, point)).map_or(0, |&bits| (bits as i64).into())
            }
        })
    }

    fn local(&self, id: LocalId, point: &Point) -> Address {
        Address::Local(id, point[..self.scopes[id.0 as usize]].to_vec())
    }

    fn address(&mut self, place: &Place, point: &Point) -> Result<Address, Fault> {
        let Access { array, row, index, .. } = match place {
            Place::Local(id) => return Ok(self.local(*id, point)),
            Place::Element(access) => access,
        };
        let info = &self.nest.arrays[*array];
        let within = |index: &Poly, len: &Poly| {
            let index = self.poly(index, point);
            let fault =
                || Fault::OutOfBounds(format!("{} at {index}", self.nest.show_place(place)));
            (0..self.poly(len, point)).contains(&index).then_some(index).ok_or_else(fault)
        };
        let row =
            row.as_ref().zip(info.rows.as_ref()).map_or(Ok(0), |(row, rows)| within(row, rows))?;
        let cell = Cell { array: *array, row, index: within(index, &info.len)? };
        Ok(match info.storage {
            Storage::Scratch { depth } => Address::Scratch(cell, point[..depth].to_vec()),
            Storage::Shared | Storage::Mutable => {
                self.memory.touch(cell);
                Address::Caller(cell)
            }
        })
    }

    fn store(&mut self, address: Address, value: u64) {
        match address {
            Address::Caller(cell) => self.memory.write(cell, value),
            own => _ = self.own.insert(own, value),
        }
    }
}

/// For each statement under a loop, its domain without what is not known when the loop starts.
fn bounds(inner: &Loop) -> Vec<Vec<Poly>> {
    let under = statements(&inner.body);
    let assigned = under.iter().filter_map(|stmt| match stmt.item.target()? {
        Place::Local(local) => Some(Sym::Local(*local)),
        Place::Element(_) => None,
    });
    let assigned: Vec<_> = assigned.collect();
    let shadow = |stmt: &xlang_compiler::ir::Located<Stmt>| {
        let unknown =
            stmt.loops.iter().rev().map(|deeper| deeper.id.into()).chain(assigned.iter().copied());
        let mut shadow =
            unknown.fold(stmt.item.domain.clone(), |d, sym| solver::eliminate(&d, sym));
        shadow.retain(|bound| bound.slope(inner.id).is_some());
        shadow
    };
    under.iter().map(shadow).collect()
}
