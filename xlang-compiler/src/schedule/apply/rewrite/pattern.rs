//! Matching a rule's pattern against the tree.

use super::evaluate;
use crate::ir::{Loop, Nest, Node, Poly};
use crate::schedule::LoopName;
use crate::schedule::apply::bounds::{Limit, Side, edge};
use crate::schedule::apply::{Applied, misfit, names};
use crate::schedule::rule::{Part, Term};

/// The most loops that one attempt to match may try, since each body can take any number of nodes.
const MAX_TRIES: usize = 2000;

/// A loop of the pattern and what it matched.
#[derive(Clone)]
pub struct MatchedLoop<'a> {
    pub name: &'a LoopName,
    pub found: &'a Loop,
    /// The two constraints that its range stands for.
    pub range: [Poly; 2],
}

#[derive(Clone)]
pub struct MatchedBody<'a> {
    pub name: &'a str,
    pub nodes: &'a [Node],
    /// The loops of the pattern around it, outermost first.
    pub around: Vec<MatchedLoop<'a>>,
}

#[derive(Clone, Default)]
pub struct Match<'a> {
    pub loops: Vec<MatchedLoop<'a>>,
    pub bounds: Vec<(&'a LoopName, Limit)>,
    pub bodies: Vec<MatchedBody<'a>>,
}

impl Match<'_> {
    pub fn bound(&self, name: &LoopName) -> Option<&Limit> {
        self.bounds.iter().find(|(known, _)| *known == name).map(|(_, value)| value)
    }
}

pub struct Matcher<'n, 'a> {
    nest: &'n Nest,
    found: Match<'a>,
    around: Vec<MatchedLoop<'a>>,
    tries: usize,
}

impl<'n, 'a> Matcher<'n, 'a> {
    pub fn new(nest: &'n Nest) -> Self {
        Matcher { nest, found: Match::default(), around: Vec::new(), tries: 0 }
    }

    /// The shortest match that starts at the first node, and its length.
    pub fn at_front(
        mut self,
        pattern: &'a [Part],
        nodes: &'a [Node],
    ) -> Applied<Option<(usize, Match<'a>)>> {
        let has_gaps = pattern.iter().any(|part| matches!(part, Part::Body { .. }));
        for length in (1..=nodes.len()).filter(|&length| has_gaps || length == pattern.len()) {
            if self.sequence(pattern, &nodes[..length])? {
                return Ok(Some((length, self.found)));
            }
        }
        Ok(None)
    }

    /// Whether the parts match all of the nodes. If not, nothing new stays bound.
    fn sequence(&mut self, parts: &'a [Part], nodes: &'a [Node]) -> Applied<bool> {
        let Some((part, later)) = parts.split_first() else { return Ok(nodes.is_empty()) };
        self.tries += 1;
        if self.tries > MAX_TRIES {
            misfit!("this pattern can be tried in too many ways; the limit is {MAX_TRIES} steps");
        }
        let Match { loops, bounds, bodies } = &self.found;
        let before = (loops.len(), bounds.len(), bodies.len());
        let lengths = match (part, later.first()) {
            (Part::Body { .. }, None) => nodes.len()..=nodes.len(),
            (Part::Body { .. }, Some(Part::For { .. })) => 0..=nodes.len(),
            _ => 1..=nodes.len().min(1),
        };
        for length in lengths {
            if self.single(part, &nodes[..length])? && self.sequence(later, &nodes[length..])? {
                return Ok(true);
            }
            self.found.loops.truncate(before.0);
            self.found.bounds.truncate(before.1);
            self.found.bodies.truncate(before.2);
        }
        Ok(false)
    }

    fn single(&mut self, part: &'a Part, nodes: &'a [Node]) -> Applied<bool> {
        match (part, nodes) {
            (Part::Body { name, .. }, _) => {
                self.found.bodies.push(MatchedBody { name, nodes, around: self.around.clone() });
                Ok(true)
            }
            (Part::For { name, start, end, body, .. }, [Node::Loop(found)]) => {
                if !name.is_wildcard() && !names::meanings(self.nest, name).contains(&found.id) {
                    return Ok(false);
                }
                let first = |side| edge(found, side).into_iter().next();
                let (Some(lower), Some(upper)) = (first(Side::Lower), first(Side::Upper)) else {
                    return Ok(false);
                };
                if !self.bind(start, Limit::of(&lower, found.id))?
                    || !self.bind(end, Limit::of(&upper, found.id))?
                {
                    return Ok(false);
                }
                let matched = MatchedLoop { name, found, range: [lower, upper] };
                self.found.loops.push(matched.clone());
                self.around.push(matched);
                let fits = self.sequence(body, &found.body);
                self.around.pop();
                fits
            }
            _ => Ok(false),
        }
    }

    /// Whether the term can have the value. A wildcard takes it the first time it is met.
    fn bind(&mut self, term: &'a Term, value: Limit) -> Applied<bool> {
        let known = |name: &LoopName| {
            let counter = self.around.iter().rfind(|outer| outer.name == name);
            let counter = counter.map(|outer| Limit::whole(outer.found.id.into()));
            counter.or_else(|| self.found.bound(name).cloned())
        };
        if let Term::Name(name) = term
            && name.is_wildcard()
        {
            let earlier = known(name);
            self.found.bounds.extend(earlier.is_none().then(|| (name, value.clone())));
            return Ok(earlier.is_none_or(|earlier| earlier == value));
        }
        let poly_of = |name: &LoopName| known(name).map(|limit| limit.into_poly(name)).transpose();
        Ok(Limit::whole(evaluate(self.nest, term, &poly_of)?) == value)
    }
}
