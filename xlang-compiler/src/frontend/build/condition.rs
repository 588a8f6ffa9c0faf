//! Conditions: those on counters narrow a statement's domain, and those on data mask it.

use super::data::select;
use super::demand::Level;
use super::index::Piecewise;
use super::{Bound, Builder, Case, Given, Result, Stop};
use crate::frontend::sketch::{If, PathId, Slot, Step, Term, TermKind};
use crate::ir::{
    BinaryOp, DerivedOp, Effect, Expr, ExprKind, LoopId, Place, Poly, Sym, Ty, UnaryOp,
};
use proc_macro2::Span;

/// The most pieces that conditions may cut a domain into. Past that they are masks.
const MOST_PIECES: usize = 12;

/// Disjoint lists of constraints.
type Pieces = Vec<Vec<Poly>>;

/// A condition on counters and parameters: where it holds, and where it does not.
#[derive(Clone)]
pub struct Formula {
    sides: [Pieces; 2],
    /// Whether it sets apart a thin line, as `i != j` does. A mask is cheaper than two halves.
    has_gap: bool,
}

fn product(one: &Pieces, other: &Pieces) -> Pieces {
    one.iter().flat_map(|left| other.iter().map(move |right| [&left[..], right].concat())).collect()
}

/// `Min` or `Max`, if two cases spell one out, as `if i >= n { i - n } else { 0 }` does.
fn extremum_of(cases: &[(Vec<Poly>, Poly)]) -> Option<DerivedOp> {
    let [(holds, then), (_, otherwise)] = cases else { return None };
    let [constraint] = &holds[..] else { return None };
    let leads = [(DerivedOp::Max, then - otherwise), (DerivedOp::Min, otherwise - then)];
    leads
        .into_iter()
        .find(|(_, lead)| matches!(lead.distance_from(constraint), Some(0 | 1)))
        .map(|(op, _)| op)
}

impl Formula {
    fn negated(self) -> Formula {
        let [holds, fails] = self.sides;
        Formula { sides: [fails, holds], ..self }
    }

    fn and(self, other: Formula) -> Formula {
        let [holds, fails] = self.sides;
        let sides =
            [product(&holds, &other.sides[0]), [fails, product(&holds, &other.sides[1])].concat()];
        Formula { sides, has_gap: self.has_gap || other.has_gap }
    }
}

impl Builder<'_> {
    fn at_least_zero(&self, poly: Poly) -> Formula {
        let opposite = -&poly - 1;
        let sides = if self.is_evident(&poly) {
            [vec![vec![]], vec![]]
        } else if self.is_evident(&opposite) {
            [vec![], vec![vec![]]]
        } else {
            [vec![vec![poly]], vec![vec![opposite]]]
        };
        Formula { sides, has_gap: false }
    }

    /// `None` if the condition is on data, or is too intricate.
    pub(super) fn formula(&mut self, term: &Term) -> Result<Option<Formula>> {
        if self.level(term) == Level::Data {
            return Ok(None);
        }
        let formula = match (&*term.kind, term.slot()) {
            (TermKind::Whole(value), _) => self.at_least_zero(Poly::constant(value - 1)),
            (TermKind::Unary(_, _, operand), _) => {
                return Ok(self.formula(operand)?.map(Formula::negated));
            }
            (TermKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), overflow, left, right), _) => {
                let turn = |formula: Formula| {
                    if *op == BinaryOp::Or { formula.negated() } else { formula }
                };
                let Some(left) = self.formula(left)?.map(turn) else { return Ok(None) };
                // `&&` evaluates its right side only where the left holds, but `&` always does.
                let is_lazy = *overflow == crate::frontend::sketch::Overflow::Wraps;
                let evaluated = if is_lazy { left.sides[0].clone() } else { vec![vec![]] };
                let Some(right) = self.narrowed(&evaluated, |builder| builder.formula(right))?
                else {
                    return Ok(None);
                };
                turn(left.and(turn(right)))
            }
            (TermKind::Binary(op, _, left, right), _) => {
                let lead = -self.exact(left)? + self.exact(right)?;
                if lead.terms().iter().any(|(factors, _)| {
                    factors.len() > 1 && !matches!(factors[factors.len() - 1], Sym::Param(_))
                }) {
                    let stride = self
                        .factor_of_counter(&lead)
                        .filter(|_| matches!(op, BinaryOp::Lt | BinaryOp::Le));
                    return stride.map_or(Ok(None), |stride| Err(Stop::Scaled(stride)));
                }

                let equal = || {
                    let formula = self.at_least_zero(lead.clone()).and(self.at_least_zero(-&lead));
                    Formula {
                        has_gap: formula.sides[1].len() > 1 && !lead.is_invariant(),
                        ..formula
                    }
                };
                match op {
                    BinaryOp::Lt => self.at_least_zero(&lead - 1),
                    BinaryOp::Le => self.at_least_zero(lead),
                    BinaryOp::Eq => equal(),
                    _ => equal().negated(),
                }
            }
            (_, Some(slot)) => match (self.bound.get(&slot), slot) {
                (Some(Bound::Formula(formula)), _) => formula.clone(),
                (None, Slot::Path(path)) => {
                    let flag = self.scalar_param(path)?;
                    self.at_least_zero(flag - 1)
                }
                _ => return Ok(None),
            },
            _ => return Ok(None),
        };
        Ok(formula.sides.iter().all(|side| side.len() <= MOST_PIECES).then_some(formula))
    }

    /// A variable that multiplies a counter in a condition, as the stride of a padded convolution
    /// does. Such a condition bounds no loop, so the nest is built for likely values of the variable.
    fn factor_of_counter(&self, lead: &Poly) -> Option<PathId> {
        lead.terms().iter().filter(|_| self.layout.case != Case::General).find_map(
            |(factors, _)| {
                let [Sym::Param(factor), Sym::Loop(_)] = factors[..] else { return None };
                self.interface.params.iter().find_map(|&(id, given)| match given {
                    Given::Scalar(path) if id == factor && !self.sketch.paths[path].specialized => {
                        Some(path)
                    }
                    _ => None,
                })
            },
        )
    }

    pub(super) fn formula_as_data(&mut self, formula: &Formula, span: Span) -> Result<Expr> {
        let truth = |value: u64| Expr { ty: Ty::Bool, kind: ExprKind::Const(value) };
        let mut pieces = Vec::new();
        for piece in &formula.sides[0] {
            let mut tests = Vec::new();
            for constraint in piece {
                let value = self.index_as(constraint.clone(), Ty::I64, span)?;
                tests.push(Expr::binary(BinaryOp::Le, super::data::whole(Ty::I64, 0), value));
            }
            pieces.push(
                tests
                    .into_iter()
                    .reduce(|a, b| Expr::binary(BinaryOp::And, a, b))
                    .unwrap_or(truth(1)),
            );
        }
        Ok(pieces.into_iter().reduce(|a, b| Expr::binary(BinaryOp::Or, a, b)).unwrap_or(truth(0)))
    }

    /// Runs `build` on the part of the domain that lies in `pieces`.
    pub(super) fn narrowed<T>(
        &mut self,
        pieces: &Pieces,
        build: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (narrow, facts) = (product(&self.domain, pieces), self.facts.len());
        let outer = std::mem::replace(&mut self.domain, narrow);
        if let [only] = &pieces[..] {
            self.facts.extend_from_slice(only);
        }
        let result = build(self);
        self.domain = outer;
        self.facts.truncate(facts);
        result
    }

    pub(super) fn assert(&mut self, condition: &Term) -> Result<()> {
        let span = condition.span;
        let is_masked_panic = self.when.is_some() && condition.as_whole().is_some();
        if let TermKind::Binary(op @ (BinaryOp::Le | BinaryOp::Lt | BinaryOp::Eq), _, left, right) =
            &*condition.kind
            && (self.level(condition) < Level::Data
                || self.prim(left.ty, span)? == crate::frontend::types::Prim::Exact)
        {
            let lead = -self.exact(left)? + self.exact(right)?;
            if *op == BinaryOp::Eq {
                self.require(-&lead, span)?;
            }
            return self.require(lead - i128::from(*op == BinaryOp::Lt), span);
        }
        match self.formula(condition)?.filter(|_| !is_masked_panic) {
            Some(Formula { sides: [holds, _], .. }) if holds.len() == 1 => holds
                .into_iter()
                .flatten()
                .try_for_each(|constraint| self.require(constraint, span)),
            Some(Formula { sides: [_, fails], .. }) => {
                self.narrowed(&fails, |builder| builder.require(Poly::constant(-1), span))
            }
            None => {
                let holds = self.data(condition)?;
                self.emit(Effect::RequireData(holds), span)
            }
        }
    }

    /// Checks that a condition, once false, is false in all later iterations of the innermost loop.
    pub(super) fn check_stays_false(&mut self, condition: &Term) -> Result<()> {
        // A remainder starts again with each quotient, so its loop is not the one that `break` ends.
        let is_whole = |&id: &LoopId| self.quotients.iter().all(|[.., rest]| !rest.mentions(id));
        let counter = self.loops.last().copied().filter(is_whole);
        let formula = self.formula(condition)?;
        let falls = |constraint: &Poly| {
            !constraint.symbols().any(|sym| matches!(sym, Sym::Local(_)))
                && counter.and_then(|id| constraint.slope(id)).is_some_and(|slope| slope <= 0)
        };
        match formula {
            Some(Formula { sides: [holds, _], .. }) if holds.iter().flatten().all(falls) => Ok(()),
            _ => super::refuse(
                condition.span,
                "a `break` must depend on the loop's counter alone, and on no data",
            ),
        }
    }

    pub(super) fn branch(&mut self, choice: &If) -> Result<()> {
        let is_used = |arm: usize| !choice.arms[arm].is_empty() || !choice.results.is_empty();
        let suits = |formula: &Formula, domain: usize| {
            let most = if formula.has_gap { domain } else { MOST_PIECES };
            (0..2).all(|arm| !is_used(arm) || formula.sides[arm].len() * domain <= most)
        };
        // A running index that one arm changes has no closed form after the `if`.
        let running: Vec<_> = choice.arms.iter().flat_map(|arm| self.running_in(arm)).collect();
        match self.formula(&choice.condition)?.filter(|formula| suits(formula, self.domain.len())) {
            Some(formula) => self.split(choice, &formula, &running)?,
            None => self.mask(choice, &running)?,
        }
        self.bound.extend(running.into_iter().map(|(slot, _)| (slot, Bound::Lost)));
        Ok(())
    }

    fn arm(&mut self, steps: &[Step], running: &[(Slot, Bound)]) -> Result<()> {
        self.bound.extend(running.iter().cloned());
        self.steps(steps)
    }

    fn split(&mut self, choice: &If, formula: &Formula, running: &[(Slot, Bound)]) -> Result<()> {
        let mut locals = Vec::new();
        for (var, _) in &choice.results {
            let info = &self.sketch.vars[*var];
            let ty = self.ty(info.ty, info.span)?;
            let is_index = ty.is_integer() && self.demanded.contains(&Slot::Var(*var));
            locals.push((!is_index).then(|| self.declare_local(&info.name, ty, info.span)));
        }
        let mut cases = vec![Vec::new(); locals.len()];
        for (arm, side) in formula.sides.iter().enumerate() {
            self.narrowed(side, |builder| {
                builder.arm(&choice.arms[arm], running)?;
                for (((_, values), local), cases) in
                    choice.results.iter().zip(&locals).zip(&mut cases)
                {
                    if let Some(local) = local {
                        let value = builder.data(&values[arm])?;
                        builder.emit_when(
                            None,
                            Effect::Assign(Place::Local(*local), value),
                            values[arm].span,
                        )?;
                    } else {
                        let value = builder.index(&values[arm])?;
                        cases.extend(side.iter().map(|piece| (piece.clone(), value.clone())));
                    }
                }
                Ok(())
            })?;
        }
        for (((var, _), local), cases) in choice.results.iter().zip(locals).zip(cases) {
            let bound = local.map_or_else(
                || Bound::Index(self.choose(Piecewise { extremum: extremum_of(&cases), cases })),
                Bound::Local,
            );
            self.bound.insert(Slot::Var(*var), bound);
        }
        Ok(())
    }

    fn mask(&mut self, choice: &If, running: &[(Slot, Bound)]) -> Result<()> {
        let span = choice.condition.span;
        let mut condition = self.data(&choice.condition)?;
        let mut steps = choice.arms.iter().flatten();
        let is_plain_choice =
            choice.results.len() == 1 && steps.all(|step| matches!(step, Step::Within { .. }));
        if !is_plain_choice || choice.results[0].1.iter().any(|value| self.may_need_mask(value)) {
            condition =
                Expr::read(Ty::Bool, Place::Local(self.new_local("condition", condition, span)?));
        }
        let outer = self.when.clone();
        let mut values = Vec::new();
        for (arm, holds) in [condition.clone(), Expr::unary(UnaryOp::Not, condition.clone())]
            .into_iter()
            .enumerate()
        {
            self.when = Some(
                outer
                    .iter()
                    .cloned()
                    .fold(holds, |inner, outer| Expr::binary(BinaryOp::And, outer, inner)),
            );
            self.arm(&choice.arms[arm], running)?;
            values.push(
                choice
                    .results
                    .iter()
                    .map(|(_, values)| self.data(&values[arm]))
                    .collect::<Result<Vec<_>>>()?,
            );
        }
        self.when = outer;
        let otherwise = values.pop().unwrap_or_default();
        for (((var, _), then), otherwise) in
            choice.results.iter().zip(values.concat()).zip(otherwise)
        {
            let local = self.fixed_local(
                &self.sketch.vars[*var].name,
                select(condition.clone(), then, otherwise),
                span,
            )?;
            self.bound.insert(Slot::Var(*var), Bound::Local(local));
        }
        Ok(())
    }

    /// Whether computing a term may emit a requirement on data.
    fn may_need_mask(&self, term: &Term) -> bool {
        term.any(&|term| matches!(*term.kind, TermKind::Binary(BinaryOp::Div | BinaryOp::Rem, ..)))
    }
}
