//! Which expressions have values that the counters alone decide, and so can be computed ahead.

use crate::analysis::solver;
use crate::ir::{
    Access, BinaryOp, Effect, Expr, ExprKind, LocalId, Located, LoopId, Nest, Place, Poly, Stmt,
    Storage, Sym, UnaryOp,
};
use std::collections::BTreeSet;

/// The most operations in a value. Spelling out a chain of locals can double it at each link.
const MAX_OPERATIONS: usize = 256;

/// An expression that reads no local, and no array that the nest writes.
pub struct Value {
    pub expr: Expr,
    pub loops: BTreeSet<LoopId>,
}

impl Value {
    /// Whether some costly operation in it varies with all its loops. If none does, smaller tables
    /// save as much.
    pub fn is_costly(&self) -> bool {
        self.has(|part| is_costly(part) && loops_of(part).as_ref() == Some(&self.loops))
    }

    pub fn calls(&self) -> bool {
        self.has(|part| matches!(part.kind, ExprKind::Call(..)))
    }

    pub fn has(&self, test: impl Fn(&Expr) -> bool) -> bool {
        let mut found = false;
        self.expr.visit(&mut |part| found = found || test(part));
        found
    }
}

/// Whether its last operation takes several times as long as a load.
pub fn is_costly(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Call(..) => true,
        ExprKind::Unary(UnaryOp::Sqrt | UnaryOp::Method(_) | UnaryOp::Approximate(_), _)
        | ExprKind::Binary(BinaryOp::Method(_) | BinaryOp::Approximate(_), _) => expr.ty.is_float(),
        ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, operands) => {
            expr.ty.is_float() || !matches!(operands[1].kind, ExprKind::Const(_))
        }
        _ => false,
    }
}

/// `None` if an index comes from data.
fn loops_of(expr: &Expr) -> Option<BTreeSet<LoopId>> {
    let mut polys: Vec<&Poly> = Vec::new();
    expr.visit(&mut |part| match &part.kind {
        ExprKind::Index(poly) => polys.push(poly),
        ExprKind::Read(Place::Element(access)) => {
            polys.extend(access.row.iter().chain([&access.index]))
        }
        _ => {}
    });
    let counter = |sym| match sym {
        Sym::Param(_) => None,
        Sym::Loop(id) => Some(Some(id)),
        Sym::Local(_) => Some(None),
    };
    polys.into_iter().flat_map(Poly::symbols).filter_map(counter).collect()
}

/// The locals of a tree that stand for values.
pub struct Definitions(Vec<Definition>);

struct Definition {
    local: LocalId,
    value: Expr,
    stmt: Stmt,
    loops: Vec<LoopId>,
}

impl Definitions {
    /// `all` are the tree's statements.
    pub fn of(nest: &Nest, all: &[Located<Stmt>]) -> Definitions {
        let mut definitions = Definitions(Vec::new());
        for at in all {
            let stmt = at.item;
            if let Effect::Assign(place @ Place::Local(local), expr) = &stmt.effect
                && stmt.when.is_none()
                && stmt.origin.len() == nest.locals[*local].depth
                && all.iter().filter(|other| other.item.target() == Some(place)).count() == 1
            {
                let loops: Vec<_> = at.loops.iter().map(|around| around.id).collect();
                if let Some(Value { expr: value, .. }) = definitions.value(nest, expr, stmt, &loops)
                {
                    let (local, stmt) = (*local, stmt.clone());
                    definitions.0.push(Definition { local, value, stmt, loops });
                }
            }
        }
        definitions
    }

    pub fn defines(&self, local: LocalId) -> bool {
        self.0.iter().any(|definition| definition.local == local)
    }

    /// The value of an expression of `user`, which stands in `loops`.
    pub fn value(&self, nest: &Nest, expr: &Expr, user: &Stmt, loops: &[LoopId]) -> Option<Value> {
        let (mut expr, mut is_known, mut operations) = (expr.clone(), true, 0);
        expr.rewrite(&mut |part| match &mut part.kind {
            ExprKind::Read(Place::Local(local)) => {
                match self.0.iter().find(|one| one.local == *local && one.reaches(user, loops)) {
                    Some(definition) => *part = definition.value.clone(),
                    None => is_known = false,
                }
            }
            ExprKind::Read(Place::Element(access)) => {
                is_known &= nest.arrays[access.array].storage == Storage::Shared
                    || nest.memos.iter().any(|memo| memo.array == access.array);
                // Subscripts may mention counters that a table's loops do not have.
                let Access { array, row, index, span, .. } = access.clone();
                *access = Access::new(array, row, index, span);
            }
            _ => {}
        });
        expr.visit(&mut |_| operations += 1);
        let loops = loops_of(&expr).filter(|_| is_known && operations <= MAX_OPERATIONS)?;
        Some(Value { expr, loops })
    }
}

impl Definition {
    /// Whether it has run, at the same counters, wherever `user` runs.
    fn reaches(&self, user: &Stmt, loops: &[LoopId]) -> bool {
        loops.starts_with(&self.loops)
            && user.origin.starts_with(&self.stmt.origin)
            && self.stmt.domain.iter().all(|bound| solver::implies(&user.domain, bound))
    }
}
