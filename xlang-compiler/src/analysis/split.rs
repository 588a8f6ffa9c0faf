//! Index-set splitting: cutting a loop where two accesses cross, so that each piece is legal.
//!
//! In `d[i][j] = min(d[i][j], d[i][k] + d[k][j])`, only `j == k` writes what other lanes read. Cut
//! there, the loop over `j` becomes two that may be vectorised and one iteration between them.

use super::legality::{Conflict, Legality};
use super::obligations::SIZE_BITS;
use super::{Condition, Violation, solver};
use crate::ir::{LoopForm, LoopId, Nest, Node, Poly, Sign, Sym, retain_statements, statements};

/// Each cut may triple the code.
const MAX_CUTS: usize = 2;

impl Legality {
    /// [`check`](Legality::check), after cutting the tree's loops if that makes it legal or spares
    /// it a test. The same tree is always cut in the same way.
    ///
    /// # Errors
    /// The violation of the tree as it was given.
    pub fn legalize(&self, nest: Nest) -> Result<(Nest, Condition), Violation> {
        let verdict = self.examine(&nest);
        let (mut pieces, mut conflict, mut limits) = (None, verdict.conflict, Vec::new());
        for _ in 0..MAX_CUTS {
            let whole = pieces.as_ref().unwrap_or(&nest);
            let Some((cut, gap)) = conflict.and_then(|at| self.cut(whole, at)) else { break };
            limits.extend(self.limits(&gap));
            let next = self.examine(&cut);
            match next.result {
                Ok(condition) if condition.is_true() || verdict.result.is_err() => {
                    return Ok((cut, Condition::all(limits.into_iter().chain([condition]))));
                }
                _ => (pieces, conflict) = (Some(cut), next.conflict),
            }
        }
        verdict.result.map(|condition| (nest, condition))
    }

    /// The guard limits the parameters that bound a loop. These limit the others in a new bound.
    fn limits(&self, bound: &Poly) -> Vec<Condition> {
        let all = statements(&self.source.body);
        let is_limited = |sym| {
            all.iter()
                .flat_map(|s| &s.item.domain)
                .any(|c| c.slope(sym).is_some_and(|slope| slope != 0))
        };
        let mut limits = Vec::new();
        for sym in bound.symbols().filter(|&sym| !is_limited(sym)) {
            let Sym::Param(id) = sym else { continue };
            limits.push(-Poly::from(id) + ((1 << SIZE_BITS) - 1));
            limits.extend(
                (self.source.params[id].sign == Sign::Any)
                    .then(|| Poly::from(id) + (1 << SIZE_BITS)),
            );
        }
        limits.into_iter().map(Condition::non_negative).collect()
    }

    /// Cuts the tree where a subscript of one use passes the other's, within one iteration, and
    /// gives the difference of the two.
    fn cut(&self, nest: &Nest, conflict: Conflict) -> Option<(Nest, Poly)> {
        let all = statements(&nest.body);
        let (a, b) = (&all[conflict.earlier], &all[conflict.later]);
        let common = a.loops.iter().zip(&b.loops).take_while(|(a, b)| a.id == b.id);
        let common: Vec<LoopId> = common.map(|(around, _)| around.id).collect();
        let uses = &self.dependences.uses;
        let (earlier, later) =
            (&uses[conflict.dependence.earlier], &uses[conflict.dependence.later]);
        earlier.subscripts().iter().zip(later.subscripts()).find_map(|(x, y)| {
            let gap = self.source.at_origin(a.item, x) - self.source.at_origin(b.item, y);
            let outside =
                common.iter().fold(gap.clone(), |gap, &id| gap.substitute(id, &Poly::ZERO));
            let target = *common.iter().rfind(|&&id| gap.mentions(id))?;
            let plain = gap.terms().iter().all(|(factors, c)| factors.len() == 1 && c.abs() <= 4);
            if !plain || !outside.is_invariant() {
                return None;
            }
            let rising = &gap * gap.slope(target)?.signum();
            let mut cut = nest.clone();
            let mut body = std::mem::take(&mut cut.body);
            let pieces = cut_loop(&mut cut, &mut body, target, &rising);
            (pieces > 1).then_some((Nest { body, ..cut }, gap))
        })
    }
}

/// Replaces a loop by those of its parts that may run: where `gap` is negative, zero and positive.
/// Returns how many there are.
fn cut_loop(nest: &mut Nest, nodes: &mut Vec<Node>, target: LoopId, gap: &Poly) -> usize {
    for at in 0..nodes.len() {
        let Node::Loop(whole) = &mut nodes[at] else { continue };
        if whole.id != target {
            match cut_loop(nest, &mut whole.body, target, gap) {
                0 => continue,
                pieces => return pieces,
            }
        }
        let mut pieces = Vec::new();
        for constraints in [vec![-gap - 1], vec![gap.clone(), -gap], vec![gap - 1]] {
            let mut piece = whole.clone();
            if constraints.len() == 2 {
                piece.form = LoopForm::default();
            }
            let mut piece = vec![Node::Loop(piece)];
            retain_statements(&mut piece, &mut |stmt| {
                for constraint in &constraints {
                    solver::insert(&mut stmt.domain, solver::tighten(constraint.clone()));
                }
                solver::feasible(&stmt.domain)
            });
            if !pieces.is_empty() {
                nest.renumber_loops(&mut piece);
            }
            pieces.extend(piece);
        }
        let count = pieces.len();
        nodes.splice(at..=at, pieces);
        return count;
    }
    0
}
