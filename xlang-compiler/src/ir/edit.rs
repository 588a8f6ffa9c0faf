//! Small queries and rewrites of trees that several passes share.

use super::{
    Access, Effect, ExprKind, LocalId, LoopInfo, Nest, Node, Place, Poly, Quotient, Stmt, Sym,
};

impl Stmt {
    /// The elements that it reads, and then the one that it writes.
    pub fn accesses(&self) -> impl Iterator<Item = &Access> {
        self.reads().into_iter().chain(self.target()).filter_map(|place| match place {
            Place::Element(access) => Some(access),
            Place::Local(_) => None,
        })
    }

    /// Visits the places that it reads, and then the one that it writes.
    pub fn for_each_place_mut(&mut self, change: &mut impl FnMut(&mut Place)) {
        for expr in self.exprs_mut() {
            expr.rewrite(&mut |expr| {
                if let ExprKind::Read(place) = &mut expr.kind {
                    change(place);
                }
            });
        }
        if let Effect::Assign(place, _) = &mut self.effect {
            change(place);
        }
    }

    /// The locals that stand in its polynomials, each once.
    pub fn index_locals(&self) -> Vec<LocalId> {
        let mut locals = Vec::new();
        let mut scan = |poly: &Poly| {
            // Locals sort last among a term's factors.
            for (factors, _) in poly.terms() {
                let mut rest = factors.as_slice();
                while let [others @ .., Sym::Local(local)] = rest {
                    if !locals.contains(local) {
                        locals.push(*local);
                    }
                    rest = others;
                }
            }
        };
        self.domain.iter().for_each(&mut scan);
        self.accesses().flat_map(|a| a.row.iter().chain([&a.index])).for_each(&mut scan);
        if let Effect::Require(poly) = &self.effect {
            scan(poly);
        }
        for expr in self.exprs() {
            expr.visit(&mut |expr| {
                if let ExprKind::Index(poly) = &expr.kind {
                    scan(poly);
                }
            });
        }
        locals
    }

    /// Its domain, and what defines its hidden counters.
    pub fn constraints(&self) -> Vec<Poly> {
        self.domain
            .iter()
            .cloned()
            .chain(self.quotients.iter().flat_map(Quotient::constraints))
            .collect()
    }

    pub fn calls(&self) -> bool {
        let mut calls = false;
        for expr in self.exprs() {
            expr.visit(&mut |expr| calls |= matches!(expr.kind, ExprKind::Call(..)));
        }
        calls
    }
}

impl Quotient {
    /// The remainder is at least zero, and below the divisor.
    pub fn constraints(&self) -> [Poly; 2] {
        let remainder = &self.dividend - &self.divisor * Poly::from(self.counter);
        [&self.divisor - &remainder - 1, remainder]
    }
}

/// Keeps the statements that `keep` accepts, and the loops that still hold one.
pub fn retain_statements(nodes: &mut Vec<Node>, keep: &mut impl FnMut(&mut Stmt) -> bool) {
    nodes.retain_mut(|node| match node {
        Node::Loop(inner) => {
            retain_statements(&mut inner.body, keep);
            !inner.body.is_empty()
        }
        Node::Stmt(stmt) => keep(stmt),
    });
}

impl Nest {
    pub fn has_parallel_loop(&self) -> bool {
        super::loops(&self.body).iter().any(|found| found.item.form.parallel.is_some())
    }

    /// A polynomial over the source's counters, in terms of the loops around `stmt` now.
    pub fn at_origin(&self, stmt: &Stmt, poly: &Poly) -> Poly {
        let loops = &self.stmts[stmt.id].loops;
        poly.map_symbols(&|sym| {
            let level = loops.iter().position(|&id| sym == Sym::Loop(id))?;
            stmt.origin.get(level).cloned()
        })
    }

    /// Gives every loop a new id and its old name, so that the nodes can stand beside those that
    /// they were cloned from.
    pub fn renumber_loops(&mut self, nodes: &mut [Node]) {
        for node in nodes {
            if let Node::Loop(inner) = node {
                let info = LoopInfo { label: None, ..self.loops[inner.id].clone() };
                let (old, new) = (inner.id, self.loops.push(info));
                inner.id = new;
                inner.body.iter_mut().for_each(|node| node.substitute(old, &new.into()));
                self.renumber_loops(&mut inner.body);
            }
        }
    }
}
