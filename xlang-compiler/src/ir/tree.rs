//! Loops and statements, and walks over them.

use super::{BinaryOp, Expr, ExprKind, LoopForm, LoopId, Place, Poly, StmtId, Sym};

#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "most nodes are statements")]
pub enum Node {
    Loop(Loop),
    Stmt(Stmt),
}

/// Counts upwards by one, over every value at which a statement under it runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    pub id: LoopId,
    pub form: LoopForm,
    pub body: Vec<Node>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    pub id: StmtId,
    /// The statement runs where all of these are at least zero. They bound every enclosing loop
    /// from both sides, by constraints in which its counter has a constant coefficient.
    pub domain: Vec<Poly>,
    /// The iteration of the source that this is: a value for each of `StmtInfo::loops`, in terms of
    /// the loops that enclose the statement now.
    pub origin: Vec<Poly>,
    /// Counters that `coalesce` has taken out of the tree. Only `origin`, subscripts and the
    /// quotients before them in this list mention them, so no code ever computes one.
    pub quotients: Vec<Quotient>,
    /// A condition on data. Where it is false the statement has no effect, but may still read.
    pub when: Option<Expr>,
    pub effect: Effect,
}

/// `counter` is `dividend / divisor`, rounded down. The divisor mentions parameters alone, and is
/// positive in the statement's domain.
#[derive(Clone, Debug, PartialEq)]
pub struct Quotient {
    pub counter: LoopId,
    pub dividend: Poly,
    pub divisor: Poly,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Assign(Place, Expr),
    /// Unless this is at least zero, the source panics or means something else. Requirements become
    /// the guard, and are gone from a nest before it is scheduled.
    Require(Poly),
    /// A requirement on data: this `bool` is true.
    RequireData(Expr),
}

impl Stmt {
    pub fn target(&self) -> Option<&Place> {
        match &self.effect {
            Effect::Assign(place, _) => Some(place),
            Effect::Require(_) | Effect::RequireData(_) => None,
        }
    }

    /// The condition and the value.
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let value = match &self.effect {
            Effect::Assign(_, value) | Effect::RequireData(value) => Some(value),
            Effect::Require(_) => None,
        };
        self.when.iter().chain(value)
    }

    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let value = match &mut self.effect {
            Effect::Assign(_, value) | Effect::RequireData(value) => Some(value),
            Effect::Require(_) => None,
        };
        self.when.iter_mut().chain(value)
    }

    /// The places that its expressions read. Locals that stand in polynomials are not among them.
    pub fn reads(&self) -> Vec<&Place> {
        let mut reads = Vec::new();
        for expr in self.exprs() {
            expr.visit(&mut |expr| {
                if let ExprKind::Read(place) = &expr.kind {
                    reads.push(place);
                }
            });
        }
        reads
    }

    /// For `x = x op term`, where `op` is associative and commutative on paper and `term` does not
    /// read `x`: the operator. Whether it may be reordered depends on the type and on `fp`.
    pub fn reduction(&self) -> Option<BinaryOp> {
        let Effect::Assign(target, value) = &self.effect else { return None };
        let is_target =
            |expr: &Expr| matches!(&expr.kind, ExprKind::Read(place) if place == target);
        let op = match &value.kind {
            ExprKind::MulAdd(operands) if is_target(&operands[2]) => BinaryOp::Add,
            ExprKind::Binary(BinaryOp::Sub, operands) if is_target(&operands[0]) => BinaryOp::Add,
            ExprKind::Binary(op, operands) if operands.iter().any(is_target) => *op,
            _ => return None,
        };
        use BinaryOp::{Add, And, Max, Min, Mul, Or, Xor};
        let reads_once = self.reads().into_iter().filter(|&place| place == target).count() == 1;
        (reads_once && matches!(op, Add | Mul | Min | Max | And | Or | Xor)).then_some(op)
    }

    /// Applies `change` to every polynomial: domain, origin, indices and values.
    pub fn map_polys(&mut self, change: &mut impl FnMut(&Poly) -> Poly) {
        let mut apply = |poly: &mut Poly| *poly = change(poly);
        self.domain.iter_mut().chain(&mut self.origin).for_each(&mut apply);
        for quotient in &mut self.quotients {
            apply(&mut quotient.dividend);
            apply(&mut quotient.divisor);
        }
        match &mut self.effect {
            Effect::Assign(Place::Element(access), _) => access.polys_mut().for_each(&mut apply),
            Effect::Require(poly) => apply(poly),
            Effect::Assign(Place::Local(_), _) | Effect::RequireData(_) => {}
        }
        for expr in self.exprs_mut() {
            expr.rewrite(&mut |expr| match &mut expr.kind {
                ExprKind::Index(poly) => apply(poly),
                ExprKind::Read(Place::Element(access)) => access.polys_mut().for_each(&mut apply),
                _ => {}
            });
        }
    }
}

impl Node {
    pub fn for_each_stmt_mut(&mut self, change: &mut impl FnMut(&mut Stmt)) {
        match self {
            Node::Loop(inner) => {
                inner.body.iter_mut().for_each(|node| node.for_each_stmt_mut(change))
            }
            Node::Stmt(stmt) => change(stmt),
        }
    }

    /// Replaces `sym` by `value` in every statement.
    pub fn substitute(&mut self, sym: impl Into<Sym>, value: &Poly) {
        let sym = sym.into();
        self.for_each_stmt_mut(&mut |stmt| stmt.map_polys(&mut |poly| poly.substitute(sym, value)));
    }
}

/// An item of a tree, with the loops around it, outermost first.
#[derive(Clone, Debug)]
pub struct Located<'a, T> {
    pub item: &'a T,
    pub loops: Vec<&'a Loop>,
}

fn walk<'a>(
    nodes: &'a [Node],
    around: &mut Vec<&'a Loop>,
    visit: &mut impl FnMut(&'a Node, &[&'a Loop]),
) {
    for node in nodes {
        visit(node, around);
        if let Node::Loop(inner) = node {
            around.push(inner);
            walk(&inner.body, around, visit);
            around.pop();
        }
    }
}

/// Every statement, in the order of the text.
pub fn statements(nodes: &[Node]) -> Vec<Located<'_, Stmt>> {
    let mut found = Vec::new();
    walk(nodes, &mut Vec::new(), &mut |node, around| {
        if let Node::Stmt(item) = node {
            found.push(Located { item, loops: around.to_vec() });
        }
    });
    found
}

/// Every loop, in the order of the text.
pub fn loops(nodes: &[Node]) -> Vec<Located<'_, Loop>> {
    let mut found = Vec::new();
    walk(nodes, &mut Vec::new(), &mut |node, around| {
        if let Node::Loop(item) = node {
            found.push(Located { item, loops: around.to_vec() });
        }
    });
    found
}

pub fn find_loop(nodes: &[Node], id: LoopId) -> Option<&Loop> {
    nodes.iter().find_map(|node| match node {
        Node::Loop(inner) if inner.id == id => Some(inner),
        Node::Loop(inner) => find_loop(&inner.body, id),
        Node::Stmt(_) => None,
    })
}

pub fn find_loop_mut(nodes: &mut [Node], id: LoopId) -> Option<&mut Loop> {
    nodes.iter_mut().find_map(|node| match node {
        Node::Loop(inner) => {
            if inner.id == id {
                Some(inner)
            } else {
                find_loop_mut(&mut inner.body, id)
            }
        }
        Node::Stmt(_) => None,
    })
}
