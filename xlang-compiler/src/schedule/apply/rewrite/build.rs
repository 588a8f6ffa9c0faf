//! Building a rule's replacement from what its pattern matched.

use super::evaluate;
use super::pattern::Match;
use crate::analysis::solver;
use crate::ir::{Loop, LoopForm, LoopId, Nest, Node, Poly, Sym};
use crate::schedule::LoopName;
use crate::schedule::apply::bounds::Limit;
use crate::schedule::apply::{Applied, edit, misfit};
use crate::schedule::rule::{Part, Term};

pub fn build(nest: &mut Nest, replacement: &[Part], found: &Match) -> Applied<Vec<Node>> {
    let mut builder = Builder {
        nest,
        found,
        counters: Vec::new(),
        domain: Vec::new(),
        placed_loops: Vec::new(),
        placed_bodies: Vec::new(),
    };
    builder.parts(replacement)
}

struct Builder<'a> {
    nest: &'a mut Nest,
    found: &'a Match<'a>,
    /// The loops of the replacement around this point, with the values of their variables.
    counters: Vec<(&'a LoopName, Poly)>,
    /// What their ranges, and the conditions around this point, say.
    domain: Vec<Poly>,
    /// The first use of a matched loop or body keeps its ids; later ones get new numbers.
    placed_loops: Vec<LoopId>,
    placed_bodies: Vec<&'a str>,
}

impl<'a> Builder<'a> {
    fn parts(&mut self, parts: &'a [Part]) -> Applied<Vec<Node>> {
        let mut nodes = Vec::new();
        for part in parts {
            match part {
                Part::For { name, start, end, step, body } => {
                    let built = self.for_loop(name, [start, end, step], body)?;
                    nodes.extend((!built.body.is_empty()).then_some(Node::Loop(built)));
                }
                Part::If { small, large, then, otherwise } => {
                    let excess = self.value(small)? - self.value(large)?;
                    nodes.append(&mut self.under(vec![-&excess - 1], then)?);
                    nodes.append(&mut self.under(vec![excess], otherwise)?);
                }
                Part::Body { name, at } => nodes.append(&mut self.body(name, at)?),
            }
            edit::require_small(&nodes)?;
        }
        Ok(nodes)
    }

    fn under(&mut self, constraints: Vec<Poly>, parts: &'a [Part]) -> Applied<Vec<Node>> {
        let before = self.domain.len();
        self.domain.extend(constraints.into_iter().map(solver::tighten));
        let nodes = self.parts(parts);
        self.domain.truncate(before);
        nodes
    }

    fn for_loop(
        &mut self,
        name: &'a LoopName,
        [start, end, step]: [&Term; 3],
        body: &'a [Part],
    ) -> Applied<Loop> {
        let (id, form) = self.identity(name);
        let value = match self.value(step)?.as_constant() {
            Some(1) => Poly::from(id),
            Some(step @ 2..) => self.value(start)? + Poly::from(id) * step,
            _ => misfit!("a step must be a positive number, and `{step}` is not"),
        };
        let (start, end) = (self.limit(start)?, self.limit(end)?);
        let range =
            vec![&value * start.divisor - start.dividend, end.dividend - 1 - &value * end.divisor];
        self.counters.push((name, value));
        let body = self.under(range, body)?;
        self.counters.pop();
        Ok(edit::piece(Loop { id, form, body }, id))
    }

    /// A loop that has the name of one in the pattern goes on as that loop.
    fn identity(&mut self, name: &LoopName) -> (LoopId, LoopForm) {
        let namesakes =
            || self.found.loops.iter().filter(|old| old.name == name).map(|old| old.found);
        if let Some(old) = namesakes().find(|old| !self.placed_loops.contains(&old.id)) {
            self.placed_loops.push(old.id);
            (old.id, old.form.clone())
        } else if let Some(old) = namesakes().next() {
            (edit::namesake(self.nest, old.id), old.form.clone())
        } else {
            let (LoopName::Variable(text, _) | LoopName::Label(text)) = name;
            let source = self.found.loops[0].found.id;
            (edit::new_loop(self.nest, source, text.clone()), LoopForm::default())
        }
    }

    fn counter(&self, name: &LoopName) -> Option<Poly> {
        self.counters.iter().rfind(|(known, _)| *known == name).map(|(_, value)| value.clone())
    }

    fn value(&self, term: &Term) -> Applied<Poly> {
        evaluate(self.nest, term, &|name| {
            self.meaning(name)?.map(|it| it.into_poly(name)).transpose()
        })
    }

    fn limit(&self, term: &Term) -> Applied<Limit> {
        let named = if let Term::Name(name) = term { self.meaning(name)? } else { None };
        named.map_or_else(|| self.value(term).map(Limit::whole), Ok)
    }

    /// A counter, or a matched bound in terms of the counters around this point.
    fn meaning(&self, name: &LoopName) -> Applied<Option<Limit>> {
        let (None, Some(bound)) = (self.counter(name), self.found.bound(name)) else {
            return Ok(self.counter(name).map(Limit::whole));
        };
        let mut values = Vec::new();
        for old in self.found.loops.iter().filter(|old| bound.dividend.mentions(old.found.id)) {
            let Some(value) = self.counter(old.name) else {
                misfit!("`{name}` depends on `{}`, which is not a loop around it", old.name);
            };
            values.push((old.found.id, value));
        }
        Ok(Some(Limit { dividend: substitute_all(&bound.dividend, &values), ..*bound }))
    }

    fn body(&mut self, name: &'a str, at: &[(LoopName, Term)]) -> Applied<Vec<Node>> {
        let Some(body) = self.found.bodies.iter().find(|body| body.name == name) else {
            misfit!("`{name}` is not in the pattern");
        };
        if let Some((stray, _)) = at.iter().find(|(l, _)| body.around.iter().all(|o| o.name != l)) {
            misfit!("`{name}` is not inside a loop `{stray}` in the pattern");
        }
        let mut values = Vec::new();
        for old in &body.around {
            let given = at.iter().find(|(counter, _)| counter == old.name);
            let value = given.map(|(_, term)| self.value(term)).transpose()?;
            let Some(value) = value.or_else(|| self.counter(old.name)) else {
                misfit!("`{name}` needs a value for `{0}`, as in `{name}({0} = ..)`", old.name);
            };
            values.push((old.found.id, value));
        }
        let mut nodes = body.nodes.to_vec();
        if self.placed_bodies.contains(&name) {
            self.nest.renumber_loops(&mut nodes);
        }
        self.placed_bodies.push(name);
        edit::for_each_stmt(&mut nodes, |stmt| {
            stmt.domain.retain(|c| !body.around.iter().any(|old| old.range.contains(c)));
            stmt.map_polys(&mut |poly| substitute_all(poly, &values));
            self.domain.iter().for_each(|new| solver::insert(&mut stmt.domain, new.clone()));
        });
        Ok(nodes)
    }
}

fn substitute_all(poly: &Poly, values: &[(LoopId, Poly)]) -> Poly {
    poly.map_symbols(&|sym| {
        values.iter().find(|(id, _)| Sym::Loop(*id) == sym).map(|(_, value)| value.clone())
    })
}
