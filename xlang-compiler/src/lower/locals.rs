//! Where each local lives, and whether its lanes differ.

use crate::ir::{
    Effect, Expr, ExprKind, LocalId, Located, LoopId, Nest, Place, Poly, Stmt, Sym, statements,
};

#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// The loops around all of its uses, outermost first. It is declared in the last.
    pub home: Vec<LoopId>,
    /// Constraints on the home loops that every use shares. Where one fails, the local is dead.
    pub alive: Vec<Poly>,
    pub assignments: usize,
    /// Whether it is a vector.
    pub varies: bool,
    is_used: bool,
}

/// The usage of each local, by id.
pub struct Locals(Vec<Usage>);

impl std::ops::Index<LocalId> for Locals {
    type Output = Usage;

    fn index(&self, id: LocalId) -> &Usage {
        &self.0[id.0 as usize]
    }
}

impl Locals {
    pub fn of(nest: &Nest) -> Locals {
        let mut locals = Locals(vec![Usage::default(); nest.locals.len()]);
        let all = statements(&nest.body);
        for stmt in &all {
            let around: Vec<_> = stmt.loops.iter().map(|outer| outer.id).collect();
            for id in mentioned_by(stmt.item) {
                let usage = &mut locals.0[id.0 as usize];
                if !std::mem::replace(&mut usage.is_used, true) {
                    (usage.home, usage.alive) = (around.clone(), stmt.item.domain.clone());
                }
                let shared = usage.home.iter().zip(&around).take_while(|(a, b)| a == b).count();
                usage.home.truncate(shared);
                usage.alive.retain(|constraint| stmt.item.domain.contains(constraint));
                usage.assignments += usize::from(stmt.item.target() == Some(&Place::Local(id)));
            }
        }
        for Usage { home, alive, .. } in &mut locals.0 {
            let is_outside = |sym| {
                matches!(sym, Sym::Param(_)) || matches!(sym, Sym::Loop(id) if home.contains(&id))
            };
            alive.retain(|constraint| constraint.symbols().all(is_outside));
        }
        // A local is assigned before it is read, so one pass in order settles every one.
        for stmt in &all {
            locals.note_lanes(nest, stmt);
        }
        locals
    }

    /// Under a vector loop, only an integer that is set once, to the same value in all lanes, stays a
    /// scalar. That keeps `x[row + j]` contiguous where `row` was read from data.
    fn note_lanes(&mut self, nest: &Nest, stmt: &Located<Stmt>) {
        let Effect::Assign(Place::Local(id), value) = &stmt.item.effect else { return };
        let usage = &self[*id];
        let home = &stmt.loops[..usage.home.len()];
        let Some(vector) = home.iter().find(|outer| outer.form.lanes() > 1) else { return };
        let is_set_once = usage.assignments == 1 && home.len() == stmt.loops.len();
        let is_uniform =
            is_set_once && !nest.locals[*id].ty.is_float() && !self.expr_varies(value, vector.id);
        self.0[id.0 as usize].varies = !is_uniform;
    }

    pub fn poly_varies(&self, poly: &Poly, vector: LoopId) -> bool {
        poly.symbols().any(|sym| match sym {
            Sym::Loop(id) => id == vector,
            Sym::Local(id) => self[id].varies,
            Sym::Param(_) => false,
        })
    }

    pub fn place_varies(&self, place: &Place, vector: LoopId) -> bool {
        match place {
            Place::Local(id) => self[*id].varies,
            Place::Element(access) => {
                access.row.iter().chain([&access.index]).any(|poly| self.poly_varies(poly, vector))
            }
        }
    }

    pub fn expr_varies(&self, expr: &Expr, vector: LoopId) -> bool {
        match &expr.kind {
            ExprKind::Index(poly) => self.poly_varies(poly, vector),
            ExprKind::Read(place) => self.place_varies(place, vector),
            _ => expr.operands().iter().any(|operand| self.expr_varies(operand, vector)),
        }
    }
}

pub fn locals_in(poly: &Poly) -> impl Iterator<Item = LocalId> + '_ {
    poly.symbols().filter_map(|sym| if let Sym::Local(id) = sym { Some(id) } else { None })
}

/// Every place that the statement reads or writes, the target last.
pub fn places(stmt: &Stmt) -> Vec<&Place> {
    let mut places = stmt.reads();
    places.extend(stmt.target());
    places
}

/// The polynomials that it computes with, outside its domain.
pub fn polys(stmt: &Stmt) -> Vec<&Poly> {
    let mut polys = Vec::new();
    for place in places(stmt) {
        if let Place::Element(access) = place {
            polys.extend(access.row.iter().chain([&access.index]));
        }
    }
    for expr in stmt.exprs() {
        expr.visit(&mut |expr| {
            if let ExprKind::Index(poly) = &expr.kind {
                polys.push(poly);
            }
        });
    }
    polys
}

/// Each local that the statement uses in any way, once.
pub fn mentioned_by(stmt: &Stmt) -> Vec<LocalId> {
    let direct = places(stmt)
        .into_iter()
        .filter_map(|place| if let Place::Local(id) = place { Some(*id) } else { None });
    let mut ids: Vec<_> =
        direct.chain(polys(stmt).into_iter().chain(&stmt.domain).flat_map(locals_in)).collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}
