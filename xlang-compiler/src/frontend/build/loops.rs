//! Loops, and the closed forms of indices that run along with them.

use super::demand::Level;
use super::interval::Interval;
use super::{Bound, Builder, Case, Result, Stop};
use crate::frontend::sketch::{For, Slot, Step, Term};
use crate::ir::{DerivedOp, Loop, LoopForm, LoopId, LoopInfo, Node, Poly, Sym, Ty};

/// The deepest loop in which an index may run. Each level doubles the work of building.
const DEEPEST_RUNNING: usize = 6;

impl Builder<'_> {
    /// The running indices from outside some steps that the steps assign, with their values now.
    pub(super) fn running_in(&self, steps: &[Step]) -> Vec<(Slot, Bound)> {
        let (mut running, mut declared) = (Vec::<(Slot, Bound)>::new(), Vec::new());
        self.sketch.walk(steps, &mut |step| match step {
            Step::Let(var, _) if self.sketch.vars[*var].mutable => declared.push(Slot::Var(*var)),
            Step::Assign(target, _) => {
                let is_new = |slot: &Slot| {
                    !declared.contains(slot) && running.iter().all(|(other, _)| other != slot)
                };
                let slot =
                    target.slot().filter(|slot| self.demanded.contains(slot) && is_new(slot));
                running.extend(slot.and_then(|slot| Some((slot, self.bound.get(&slot)?.clone()))));
            }
            _ => {}
        });
        running
    }

    pub(super) fn for_loop(&mut self, source: &For) -> Result<()> {
        let (start, end) = (self.index(&source.start)?, self.index(&source.end)?);
        let running = self.running_in(&source.body);
        if running.is_empty() {
            let is_fixed = |divisor: &&Term| {
                self.level(divisor) == Level::Invariant && start == Poly::ZERO && end.is_invariant()
            };
            if let Some(divisor) = self
                .sketch
                .divisors
                .get(&source.counter)
                .filter(is_fixed)
                .filter(|_| self.layout.case != Case::General)
            {
                return self.split_loop(source, &end, divisor);
            }
            return self.plain_loop(source, &start, &end, &[]);
        }
        let strides = self.growths(source, &start, &end, &running)?;
        let after = |steps: &Poly| {
            let value = |((slot, before), stride): (&(Slot, Bound), &Option<Poly>)| match (
                before, stride,
            ) {
                (Bound::Index(first), Some(stride)) => {
                    (*slot, Bound::Index(first + stride * steps))
                }
                _ => (*slot, Bound::Lost),
            };
            running.iter().zip(&strides).map(value).collect::<Vec<_>>()
        };
        let inside = after(&(Poly::from(source.id) + counter_base(&start) - &start));
        self.plain_loop(source, &start, &end, &inside)?;
        let count = self.extremum(DerivedOp::Max, end - start, Poly::ZERO, source.end.span)?;
        self.bound.extend(after(&count));
        Ok(())
    }

    /// How much each running index grows in one iteration, where that is the same in all. This
    /// builds the loop once for trial, with a symbol for each.
    fn growths(
        &mut self,
        source: &For,
        start: &Poly,
        end: &Poly,
        running: &[(Slot, Bound)],
    ) -> Result<Vec<Option<Poly>>> {
        if self.loops.len() >= DEEPEST_RUNNING {
            return Err(Stop::Irregular(running[0].0));
        }
        let body = std::mem::take(&mut self.body);
        let mut trial = self.clone();
        self.body = body;
        let mut symbols = Vec::new();
        for _ in running {
            let symbol = trial.declare_local("running", Ty::I64, source.end.span);
            trial.stand_ins.push(symbol);
            symbols.push(Poly::from(symbol));
        }
        let inside: Vec<_> = running
            .iter()
            .zip(&symbols)
            .map(|((slot, _), symbol)| (*slot, Bound::Index(symbol.clone())))
            .collect();
        trial.plain_loop(source, start, end, &inside)?;
        let is_fixed = |sym: Sym| match sym {
            Sym::Param(_) => true,
            Sym::Loop(id) => self.loops.contains(&id),
            Sym::Local(local) => (local.0 as usize) < self.nest.locals.len(),
        };
        let stride = |((slot, _), symbol): (&(Slot, Bound), &Poly)| match trial.bound.get(slot) {
            Some(Bound::Index(after)) => {
                Some(after - symbol).filter(|stride| stride.symbols().all(is_fixed))
            }
            _ => None,
        };
        let strides = running.iter().zip(&symbols).map(stride).collect();
        self.adopt_params(trial);
        Ok(strides)
    }

    fn plain_loop(
        &mut self,
        source: &For,
        start: &Poly,
        end: &Poly,
        running: &[(Slot, Bound)],
    ) -> Result<()> {
        let (counter, base) = (Poly::from(source.id), counter_base(start));
        self.bound.insert(Slot::Var(source.counter), Bound::Index(counter + &base));
        self.bound.extend(running.iter().cloned());
        self.open_loop(source.id, start - &base, end - &base, |builder| builder.steps(&source.body))
    }

    /// A loop whose indices divide its counter, as two: over the quotient and over the remainder.
    fn split_loop(&mut self, source: &For, end: &Poly, divisor: &Term) -> Result<()> {
        let (by, span) = (self.exact(divisor)?, divisor.span);
        let multiple = by.symbols().next().filter(|&sym| by == sym.into()).and_then(|sym| {
            let share = end.substitute(sym, &Poly::constant(1));
            let square = &share * &by;
            [share, square].into_iter().find(|count| count * &by == *end)
        });
        let count = if let Some(count) = multiple {
            self.require(&by - 1, span)?;
            count
        } else {
            let rest = self.divide(DerivedOp::Rem, end.clone(), by.clone(), span)?;
            if rest != Poly::ZERO {
                self.presume(-rest);
            }
            self.divide(DerivedOp::Div, end.clone(), by.clone(), span)?
        };
        let outer = self.nest.loops[source.id].clone();
        let inner = self.nest.loops.push(LoopInfo {
            name: format!("{}_in", outer.name),
            label: None,
            ..outer
        });
        let (quotient, rest) = (Poly::from(source.id), Poly::from(inner));
        self.bound.insert(Slot::Var(source.counter), Bound::Index(&by * &quotient + &rest));
        self.quotients.push([by.clone(), quotient, rest]);
        self.open_loop(source.id, Poly::ZERO, count, |builder| {
            builder.open_loop(inner, Poly::ZERO, by, |builder| builder.steps(&source.body))
        })
    }

    fn open_loop(
        &mut self,
        id: LoopId,
        start: Poly,
        end: Poly,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let values = Interval {
            low: self.interval(&start).low,
            high: self.interval(&end).high.saturating_sub(1),
        };
        self.intervals.insert(id.into(), values.ordered());
        let bounds = [Poly::from(id) - start, end - Poly::from(id) - 1];
        let bounds = bounds.into_iter().flat_map(|bound| self.conjuncts(bound)).collect();

        let outer = std::mem::take(&mut self.body);
        self.loops.push(id);
        self.narrowed(&vec![bounds], body)?;
        self.loops.pop();
        let body = self.close_body(outer);
        if !body.is_empty() {
            self.body.push(Node::Loop(Loop { id, form: LoopForm::default(), body }));
        }
        Ok(())
    }
}

/// What is added to a loop's counter to give its variable. A loop that starts at a multiple of an
/// outer counter, as in `i0 * block`, counts from zero, so that its bounds stay affine.
fn counter_base(start: &Poly) -> Poly {
    let is_product = |factors: &[Sym]| {
        factors.len() > 1 && factors.iter().any(|sym| matches!(sym, Sym::Loop(_)))
    };
    if start.terms().iter().any(|(factors, _)| is_product(factors)) {
        start.clone()
    } else {
        Poly::ZERO
    }
}
