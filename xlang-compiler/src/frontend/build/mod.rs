//! Builds a [`Nest`] from a [`Sketch`] and one guess at its types.
//!
//! An integer becomes a polynomial where it shapes the nest, and data elsewhere. Whatever could make
//! the source panic or wrap becomes a requirement.

mod condition;
mod data;
mod demand;
mod emit;
mod index;
mod interval;
mod loops;
mod memory;

pub use memory::{Case, Given, Interface, Layout, Order};

use super::sketch::{PathId, Sketch, Slot, Step, Term, VarId};
use super::syntax::obstacle_at;
use super::types::{Prim, TypeVar, Typing};
use crate::ir::{
    Effect, Expr, ExprKind, LocalId, LocalInfo, LoopId, Nest, Node, Place, Poly, Sym, Ty,
};
use condition::Formula;
use index::Piecewise;
use interval::Interval;
use proc_macro2::Span;
use std::collections::{HashMap, HashSet};

/// What the build of the user's crate is like.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub pointer_width: u32,
    pub overflow_checks: bool,
}

impl Default for Target {
    fn default() -> Self {
        Target { pointer_width: 64, overflow_checks: false }
    }
}

/// A nest under one guess, and how the call site gets its arguments.
pub struct Guess {
    pub nest: Nest,
    pub typing: Typing,
    pub layout: Layout,
    pub target: Target,
    pub interface: Interface,
}

/// Why building stopped.
enum Stop {
    Obstacle(syn::Error),
    /// This variable has no closed form, so it must be data.
    Irregular(Slot),
    /// This variable is to be taken for a likely stride.
    Scaled(PathId),
}

impl From<syn::Error> for Stop {
    fn from(error: syn::Error) -> Stop {
        Stop::Obstacle(error)
    }
}

type Result<T> = std::result::Result<T, Stop>;

fn refuse<T>(span: Span, reason: impl std::fmt::Display) -> Result<T> {
    Ok(obstacle_at(span, reason)?)
}

/// What a variable stands for at the current point.
#[derive(Clone)]
enum Bound {
    /// Equal to its value modulo the width of its type.
    Index(Poly),
    Formula(Formula),
    Local(LocalId),
    /// An expression that never changes.
    Value(Expr),
    /// A running index whose value has no closed form here.
    Lost,
}

#[derive(Clone)]
struct Builder<'a> {
    sketch: &'a Sketch,
    typing: &'a Typing,
    target: Target,
    layout: Layout,
    /// The variables that are kept as polynomials and formulas.
    demanded: &'a HashSet<Slot>,
    /// The variables that are taken for likely strides.
    strides: &'a [PathId],
    /// For the counters that have been split in two: a divisor, the quotient and the remainder.
    quotients: Vec<[Poly; 3]>,
    nest: Nest,
    interface: Interface,
    bound: HashMap<Slot, Bound>,
    intervals: HashMap<Sym, Interval>,
    piecewise: Vec<Piecewise>,
    /// Symbols for running indices, while their strides are being found.
    stand_ins: Vec<LocalId>,
    /// The nodes of the innermost open loop.
    body: Vec<Node>,
    loops: Vec<LoopId>,
    /// Where the current step runs: disjoint pieces, each a list of constraints.
    domain: Vec<Vec<Poly>>,
    when: Option<Expr>,
    /// Polynomials that are at least zero here.
    facts: Vec<Poly>,
}

pub fn build(
    sketch: &Sketch,
    typing: Typing,
    layout: Layout,
    target: Target,
) -> syn::Result<Guess> {
    let (mut irregular, mut strides) = (HashSet::new(), Vec::new());
    loop {
        let demanded = demand::demanded(sketch, &typing, &irregular);
        let builder = Builder {
            sketch,
            typing: &typing,
            target,
            layout,
            demanded: &demanded,
            strides: &strides,
            quotients: Vec::new(),
            nest: Nest { loops: sketch.loops.clone(), ..Nest::default() },
            interface: Interface { has_strides: !strides.is_empty(), ..Interface::default() },
            bound: HashMap::new(),
            intervals: HashMap::new(),
            piecewise: Vec::new(),
            stand_ins: Vec::new(),
            body: Vec::new(),
            loops: Vec::new(),
            domain: vec![Vec::new()],
            when: None,
            facts: Vec::new(),
        };
        match builder.run() {
            Ok((nest, interface)) => return Ok(Guess { nest, typing, layout, target, interface }),
            Err(Stop::Obstacle(error)) => return Err(error),
            Err(Stop::Scaled(path)) if !strides.contains(&path) => strides.push(path),
            Err(Stop::Irregular(slot)) if irregular.insert(slot) => {}
            Err(Stop::Irregular(_) | Stop::Scaled(_)) => {
                return obstacle_at(Span::call_site(), "an index has no closed form");
            }
        }
    }
}

impl Builder<'_> {
    fn run(mut self) -> Result<(Nest, Interface)> {
        let sketch = self.sketch;
        let running: Vec<_> = (sketch.paths.iter())
            .filter(|(id, path)| path.written && self.demanded.contains(&Slot::Path(*id)))
            .collect();
        for &(path, _) in &running {
            let start = self.scalar_param(path)?;
            self.bound.insert(Slot::Path(path), Bound::Index(start));
        }
        self.steps(&sketch.steps)?;
        for (path, info) in running {
            let Some(Bound::Index(last)) = self.bound.get(&Slot::Path(path)).cloned() else {
                return Err(Stop::Irregular(Slot::Path(path)));
            };
            let cell = self.access(path, &[], info.span)?;
            let value = self.index_as(last, self.nest.arrays[cell.array].ty, info.span)?;
            self.emit(Effect::Assign(Place::Element(cell), value), info.span)?;
        }
        for (path, len) in &sketch.growths {
            let wanted = self.index(len)?;
            if !wanted.is_invariant() {
                return refuse(len.span, "how much this pushes is not known before the loop");
            }
            let given = self.extent(*path, 0);
            self.require(&given - &wanted, len.span)?;
            self.require(&wanted - &given, len.span)?;
            self.interface.growths.push((*path, wanted));
        }
        self.nest.body = self.close_body(Vec::new());
        emit::renumber(&mut self.nest);
        Ok((self.nest, self.interface))
    }

    fn steps(&mut self, steps: &[Step]) -> Result<()> {
        steps.iter().try_for_each(|step| match step {
            Step::Let(var, value) => self.define(*var, value),
            Step::Assign(target, value) => self.assign(target, value),
            Step::Copy(copy) => self.steps(&self.sketch.copies[*copy]),
            Step::Within { value, limit } => {
                let (index, limit) = (self.index(value)?, self.index(limit)?);
                self.require(limit - &index, value.span)?;
                self.require(index, value.span)
            }
            Step::Assert(condition) => self.assert(condition),
            Step::Until(condition) => self.check_stays_false(condition),
            Step::For(inner) => self.for_loop(inner),
            Step::If(choice) => self.branch(choice),
        })
    }

    fn prim(&self, ty: TypeVar, span: Span) -> Result<Prim> {
        self.typing
            .get(ty)
            .map_or_else(|| refuse(span, "xlang cannot tell the type of this; write it out"), Ok)
    }

    fn ty(&self, ty: TypeVar, span: Span) -> Result<Ty> {
        Ok(self.prim(ty, span)?.in_ir(self.target.pointer_width))
    }

    fn define(&mut self, var: VarId, value: &Term) -> Result<()> {
        let (info, prim) = (&self.sketch.vars[var], self.prim(value.ty, value.span)?);
        let is_demanded = self.demanded.contains(&Slot::Var(var));
        let bound = if prim == Prim::Exact || (is_demanded && prim.is_integer()) {
            let known = self.nest.locals.len();
            let index = self.index(value)?;
            if self.nest.locals.len() == known + 1 && info.name != "t" {
                self.nest.locals[LocalId(known as u32)].name = info.name.clone();
            }
            Bound::Index(index)
        } else if is_demanded && let Some(formula) = self.formula(value)? {
            Bound::Formula(formula)
        } else {
            match self.data(value)? {
                value if !info.mutable && self.is_constant(&value) => Bound::Value(value),
                value if info.mutable => {
                    Bound::Local(self.new_local(&info.name, value, info.span)?)
                }
                value => Bound::Local(self.fixed_local(&info.name, value, info.span)?),
            }
        };
        self.bound.insert(Slot::Var(var), bound);
        Ok(())
    }

    /// Whether an expression is as cheap as a variable, and has the same value throughout.
    fn is_constant(&self, value: &Expr) -> bool {
        match &value.kind {
            ExprKind::Const(_) | ExprKind::Input(_) | ExprKind::Index(_) => true,
            ExprKind::Read(Place::Element(access)) => {
                self.nest.arrays[access.array].storage == crate::ir::Storage::Shared
            }
            _ => false,
        }
    }

    fn declare_local(&mut self, name: &str, ty: Ty, span: Span) -> LocalId {
        self.nest.locals.push(LocalInfo { name: name.into(), ty, depth: self.loops.len(), span })
    }

    /// A local starts with its value even where a condition on data is false, since that is harmless.
    fn new_local(&mut self, name: &str, value: Expr, span: Span) -> Result<LocalId> {
        let local = self.declare_local(name, value.ty, span);
        let when = if matches!(value.kind, ExprKind::Call(..)) { self.when.clone() } else { None };
        if when.is_some() {
            let zero = Expr { ty: value.ty, kind: ExprKind::Const(0) };
            self.emit_when(None, Effect::Assign(Place::Local(local), zero), span)?;
        }
        self.emit_when(when, Effect::Assign(Place::Local(local), value), span)?;
        Ok(local)
    }

    /// A local that is never assigned again, and so keeps the bounds of its value.
    fn fixed_local(&mut self, name: &str, value: Expr, span: Span) -> Result<LocalId> {
        let interval = value.ty.is_integer().then(|| self.interval_of(&value));
        let local = self.new_local(name, value, span)?;
        self.intervals.extend(interval.map(|interval| (local.into(), interval)));
        Ok(local)
    }

    fn assign(&mut self, target: &Term, value: &Term) -> Result<()> {
        let Some(slot) = target.slot() else {
            return refuse(target.span, "this cannot be assigned");
        };
        if self.demanded.contains(&slot) {
            let value = self.index(value)?;
            self.bound.insert(slot, Bound::Index(value));
            return Ok(());
        }
        let value = self.data(value)?;
        match self.data(target)?.kind {
            ExprKind::Read(place) => self.emit(Effect::Assign(place, value), target.span),
            _ => refuse(target.span, "this cannot be assigned"),
        }
    }
}
