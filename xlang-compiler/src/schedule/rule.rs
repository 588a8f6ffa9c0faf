//! Rewrite rules: a pattern of loops, and the loops that replace what it matches.

use super::LoopName;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rule {
    /// It begins and ends with a loop, and has no `If`, step or moved `Body`.
    pub pattern: Vec<Part>,
    pub replacement: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// `for name in (start..end).step_by(step) { body }`
    For { name: LoopName, start: Term, end: Term, step: Term, body: Vec<Part> },
    /// `if small < large { then } else { otherwise }`
    If { small: Term, large: Term, then: Vec<Part>, otherwise: Vec<Part> },
    /// `NAME`, or `NAME(i = i + 1)`: statements and loops, run at the given values of the counters.
    Body { name: String, at: Vec<(LoopName, Term)> },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Number(i64),
    /// A counter, a bound that the pattern matched, or a parameter of the nest.
    Name(LoopName),
    Binary(Operator, Box<[Term; 2]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Sub,
    Mul,
}

impl Term {
    pub const ONE: Term = Term::Number(1);

    pub fn binary(operator: Operator, left: Term, right: Term) -> Term {
        Term::Binary(operator, Box::new([left, right]))
    }
}

impl LoopName {
    /// In a pattern, a name that starts with a capital matches anything.
    pub(super) fn is_wildcard(&self) -> bool {
        matches!(self, LoopName::Variable(name, None) if name.starts_with(char::is_uppercase))
    }
}

/// Visits every part, outermost first.
pub fn visit<'a>(parts: &'a [Part], visitor: &mut impl FnMut(&'a Part)) {
    for part in parts {
        visitor(part);
        match part {
            Part::For { body, .. } => visit(body, visitor),
            Part::If { then, otherwise, .. } => {
                visit(then, visitor);
                visit(otherwise, visitor);
            }
            Part::Body { .. } => {}
        }
    }
}

/// The names of the loops among the parts, but for wildcards.
pub fn loop_names(parts: &[Part]) -> Vec<&LoopName> {
    let mut names = Vec::new();
    visit(parts, &mut |part| {
        if let Part::For { name, .. } = part {
            names.extend((!name.is_wildcard()).then_some(name));
        }
    });
    names
}

/// Changes every name of a loop or in a term.
pub fn rename(parts: &mut [Part], change: &mut impl FnMut(&mut LoopName)) {
    fn in_term(term: &mut Term, change: &mut impl FnMut(&mut LoopName)) {
        match term {
            Term::Number(_) => {}
            Term::Name(name) => change(name),
            Term::Binary(_, operands) => operands.iter_mut().for_each(|term| in_term(term, change)),
        }
    }
    for part in parts {
        match part {
            Part::For { name, start, end, step, body } => {
                change(name);
                [start, end, step].into_iter().for_each(|term| in_term(term, change));
                rename(body, change);
            }
            Part::If { small, large, then, otherwise } => {
                [small, large].into_iter().for_each(|term| in_term(term, change));
                [then, otherwise].into_iter().for_each(|parts| rename(parts, change));
            }
            Part::Body { at, .. } => {
                for (name, term) in at {
                    change(name);
                    in_term(term, change);
                }
            }
        }
    }
}
