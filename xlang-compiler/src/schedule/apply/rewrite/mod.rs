//! `rewrite` and `repeat`: users' rules.
//!
//! A replacement means just what it says. Its loops take the place of the bounds that the pattern
//! matched, so it may well drop or repeat work, and analysis checks that it does not.

mod build;
mod pattern;

use super::outline::outline;
use super::{Applied, bounds, edit, misfit, names};
use crate::ir::{Nest, Node, Poly};
use crate::schedule::LoopName;
use crate::schedule::rule::{self, Operator, Rule, Term};
use pattern::Matcher;

/// The most rounds of `repeat` that may still change something.
const MAX_ROUNDS: usize = 64;

/// Rewrites each match that is not within another.
pub fn rewrite(nest: &mut Nest, rule: &Rule) -> Applied {
    repeat_once(nest, std::slice::from_ref(rule))
}

pub fn repeat(nest: &mut Nest, rules: &[Rule]) -> Applied {
    repeat_once(nest, rules)?;
    for round in 1..=MAX_ROUNDS {
        match rewrite_round(nest, rules) {
            Ok(0) => return Ok(()),
            Ok(_) => {}
            Err(error) => misfit!("this rule still matches after {round} rounds, and {error}"),
        }
    }
    misfit!("this rule never ends: it still matches after the limit of {MAX_ROUNDS} rounds")
}

/// The first round, in which something must match.
fn repeat_once(nest: &mut Nest, rules: &[Rule]) -> Applied {
    if rewrite_round(nest, rules)? == 0 {
        for name in rules.iter().flat_map(|rule| rule::loop_names(&rule.pattern)) {
            names::resolve(nest, name)?;
        }
        misfit!("the pattern of this rule matches nothing in\n{}", outline(nest));
    }
    Ok(())
}

/// Returns how many matches it replaced.
fn rewrite_round(nest: &mut Nest, rules: &[Rule]) -> Applied<usize> {
    let mut replaced = 0;
    for rule in rules {
        let mut body = std::mem::take(&mut nest.body);
        replaced += rewrite_among(nest, &mut body, rule)?;
        edit::require_moderate(&mut body)?;
        nest.body = body;
        edit::require_small(&nest.body)?;
    }
    bounds::require_bounded(nest)?;
    Ok(replaced)
}

fn rewrite_among(nest: &mut Nest, nodes: &mut Vec<Node>, rule: &Rule) -> Applied<usize> {
    let (mut at, mut replaced) = (0, 0);
    while at < nodes.len() {
        if let Some((length, found)) = Matcher::new(nest).at_front(&rule.pattern, &nodes[at..])? {
            let new = build::build(nest, &rule.replacement, &found)?;
            let count = new.len();
            nodes.splice(at..at + length, new);
            edit::require_small(nodes)?;
            (at, replaced) = (at + count, replaced + 1);
        } else {
            if let Node::Loop(inner) = &mut nodes[at] {
                replaced += rewrite_among(nest, &mut inner.body, rule)?;
            }
            at += 1;
        }
    }
    Ok(replaced)
}

/// The value of a term. A name that `bound` does not know may be a parameter of the nest.
fn evaluate(
    nest: &Nest,
    term: &Term,
    bound: &impl Fn(&LoopName) -> Applied<Option<Poly>>,
) -> Applied<Poly> {
    let value = match term {
        Term::Number(number) => Poly::constant((*number).into()),
        Term::Name(name) => {
            let param = || nest.params.iter().find(|(_, info)| info.name == name.to_string());
            match bound(name)?.or_else(|| Some(param()?.0.into())) {
                Some(value) => value,
                None => misfit!("`{name}` is neither a loop around it nor a bound in the pattern"),
            }
        }
        Term::Binary(operator, operands) => {
            let left = evaluate(nest, &operands[0], bound)?;
            let right = evaluate(nest, &operands[1], bound)?;
            let is_affine = left.as_constant().or(right.as_constant()).is_some()
                || left.is_invariant() && right.is_invariant();
            match operator {
                Operator::Add => left + right,
                Operator::Sub => left - right,
                Operator::Mul if is_affine => left * right,
                Operator::Mul => misfit!("`{term}` multiplies a counter by more than a number"),
            }
        }
    };
    if !value.is_moderate() {
        misfit!("`{term}` is too large");
    }
    Ok(value)
}
