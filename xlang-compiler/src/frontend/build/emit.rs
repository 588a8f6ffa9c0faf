//! Emitting statements: one copy for each piece of the domain and each case of a piecewise index.

use super::{Builder, Result, refuse};
use crate::ir::{
    DerivedOp, Effect, Expr, Nest, Node, Place, Poly, Stmt, StmtId, StmtInfo, Sym, Table,
};
use proc_macro2::Span;

/// The most copies of one statement of the source.
const MOST_COPIES: usize = 32;
/// The most statements in a nest, with their copies and requirements.
const MOST_STATEMENTS: usize = 1000;

impl Builder<'_> {
    pub(super) fn emit(&mut self, effect: Effect, span: Span) -> Result<()> {
        self.emit_when(self.when.clone(), effect, span)
    }

    pub(super) fn emit_when(
        &mut self,
        when: Option<Expr>,
        effect: Effect,
        span: Span,
    ) -> Result<()> {
        let origin: Vec<Poly> = self.loops.iter().map(|&id| id.into()).collect();
        let copy = |piece: &Vec<Poly>| Stmt {
            id: StmtId(0),
            domain: piece.clone(),
            origin: origin.clone(),
            quotients: Vec::new(),
            when: when.clone(),
            effect: effect.clone(),
        };
        let mut pending: Vec<_> = self.domain.iter().rev().map(copy).collect();
        let mut copies = 0;
        while let Some(mut stmt) = pending.pop() {
            if let Some(cases) = self.split_cases(&mut stmt) {
                pending.extend(cases.into_iter().rev());
                continue;
            }
            if matches!(&stmt.effect, Effect::Require(claim) if self.follows_from(claim, &stmt.domain))
            {
                continue;
            }
            copies += 1;
            if copies > MOST_COPIES || self.nest.stmts.len() >= MOST_STATEMENTS {
                return refuse(
                    span,
                    format!(
                        "this splits into more than {MOST_COPIES} cases, or the nest into more than {MOST_STATEMENTS} statements"
                    ),
                );
            }
            stmt.id = self.nest.stmts.push(StmtInfo { loops: self.loops.clone(), span });
            self.body.push(Node::Stmt(stmt));
        }
        Ok(())
    }

    fn follows_from(&self, claim: &Poly, constraints: &[Poly]) -> bool {
        let follows = |constraint| claim.distance_from(constraint).is_some_and(|slack| slack >= 0);
        constraints.iter().any(follows) || (!self.piecewise.is_empty() && self.is_evident(claim))
    }

    /// Splits a statement by the first piecewise index in it, if it has any.
    fn split_cases(&self, stmt: &mut Stmt) -> Option<Vec<Stmt>> {
        if self.piecewise.is_empty() {
            return None;
        }
        let mut found = None;
        stmt.map_polys(&mut |poly| {
            // Later symbols are defined by earlier ones, and have lower numbers.
            found = found
                .into_iter()
                .chain(poly.symbols().filter(|&sym| self.cases_of(sym).is_some()))
                .min();
            poly.clone()
        });
        let sym: Sym = found?;
        let case = |(constraints, value): &(Vec<Poly>, Poly)| {
            let mut copy = stmt.clone();
            copy.map_polys(&mut |poly| poly.substitute(sym, value));
            copy.domain.extend_from_slice(constraints);
            copy.domain.retain(|constraint| constraint.as_constant().is_none_or(|value| value < 0));
            let clashes = |one: &Poly| {
                copy.domain
                    .iter()
                    .any(|other| (one + other).as_constant().is_some_and(|sum| sum < 0))
            };
            let is_empty =
                copy.domain.iter().any(|one| one.as_constant().is_some() || clashes(one));
            (!is_empty).then_some(copy)
        };
        Some(self.cases_of(sym)?.cases.iter().filter_map(case).collect())
    }

    pub(super) fn is_possible(&self, constraints: &[Poly]) -> bool {
        !constraints.iter().any(|constraint| self.is_evident(&(-constraint - 1)))
    }

    /// A constraint as several, where it bounds a minimum from below or a maximum from above.
    pub(super) fn conjuncts(&self, constraint: Poly) -> Vec<Poly> {
        for sym in constraint.symbols() {
            let Some(piecewise) = self.cases_of(sym) else { continue };
            if let (Some(DerivedOp::Min), Some(1..)) | (Some(DerivedOp::Max), Some(..0)) =
                (piecewise.extremum, constraint.slope(sym))
            {
                return piecewise
                    .cases
                    .iter()
                    .flat_map(|(_, value)| self.conjuncts(constraint.substitute(sym, value)))
                    .collect();
            }
        }
        vec![constraint]
    }

    /// Requires a polynomial to be at least zero, whatever the conditions on data around it.
    pub(super) fn require(&mut self, claim: Poly, span: Span) -> Result<()> {
        if self.is_evident(&claim) {
            return Ok(());
        }
        for part in self.conjuncts(claim) {
            if !self.is_evident(&part) {
                self.emit_when(None, Effect::Require(part.clone()), span)?;
                self.facts.push(part);
            }
        }
        Ok(())
    }

    /// Ends the current body and goes back to `outer`. A requirement that only says that a
    /// neighbour's access is in bounds is dropped, since analysis derives those.
    pub(super) fn close_body(&mut self, outer: Vec<Node>) -> Vec<Node> {
        let body = std::mem::replace(&mut self.body, outer);
        let mut implied: Vec<(Poly, &[Poly])> = Vec::new();
        for node in &body {
            let Node::Stmt(stmt) = node else { continue };
            for place in stmt.reads().into_iter().chain(stmt.target()) {
                let Place::Element(access) = place else { continue };
                let array = &self.nest.arrays[access.array];
                for (index, len) in
                    access.row.iter().zip(&array.rows).chain([(&access.index, &array.len)])
                {
                    implied.extend([
                        (index.clone(), &stmt.domain[..]),
                        (len - index - 1, &stmt.domain[..]),
                    ]);
                }
            }
        }
        let is_needed = |node: &Node| match node {
            Node::Stmt(Stmt { effect: Effect::Require(claim), domain, .. }) => {
                !implied.iter().any(|(known, place)| known == claim && place == domain)
            }
            _ => true,
        };
        let needed: Vec<_> = body.iter().map(is_needed).collect();
        body.into_iter().zip(needed).filter_map(|(node, needed)| needed.then_some(node)).collect()
    }
}

/// Closes the gaps that dropped statements leave in the ids.
pub fn renumber(nest: &mut Nest) {
    let mut stmts = Table::default();
    for node in &mut nest.body {
        node.for_each_stmt_mut(&mut |stmt| stmt.id = stmts.push(nest.stmts[stmt.id].clone()));
    }
    nest.stmts = stmts;
}
