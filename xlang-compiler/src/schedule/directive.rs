//! A schedule with every number chosen: what the planner makes, and what a variant is compiled from.

use super::rule::{self, Rule};
use crate::ir::{Distribution, LoopId, Nest, Tail, Unroll};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Schedule(pub Vec<Directive>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LoopName {
    /// `j`, which means every loop of that name, or `j.2`. A number stays with its loop through
    /// every directive; loops that a directive splits off take the next free numbers.
    Variable(String, Option<u32>),
    /// `'rows`, without the tick.
    Label(String),
}

impl LoopName {
    pub fn of(nest: &Nest, id: LoopId) -> LoopName {
        LoopName::Variable(nest.loops[id].name.clone(), nest.loop_number(id))
    }

    /// Every loop that has or had this name, whether it is still in the tree or not.
    pub(super) fn matches(&self, nest: &Nest) -> Vec<LoopId> {
        let named = nest.loops.iter().filter(|(_, info)| match self {
            LoopName::Variable(name, _) => info.name == *name,
            LoopName::Label(label) => info.label.as_ref() == Some(label),
        });
        let ids = named.map(|(id, _)| id);
        match self {
            LoopName::Variable(_, Some(number)) => {
                ids.zip(1..).filter(|(_, at)| at == number).map(|(id, _)| id).collect()
            }
            _ => ids.collect(),
        }
    }

    /// The name that `tile` gives to the loop within a block of this one.
    pub(super) fn within_tile(&self) -> String {
        let (LoopName::Variable(name, _) | LoopName::Label(name)) = self;
        format!("{}_in", name.trim_start_matches("r#").trim_end_matches('_'))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Directive {
    Unroll(LoopName, Unroll),
    Jam(LoopName, u32),
    /// The loop keeps its name and id and counts blocks; the new inner loop has the given name.
    Stripmine(LoopName, u32, String),
    Tile(Vec<(LoopName, u32)>),
    Interchange(LoopName, LoopName),
    /// The named loops take, in this order, the positions that they hold now. Where that distributes
    /// a loop, the piece around the innermost named loop keeps the id.
    Order(Vec<LoopName>),
    Reverse(LoopName),
    Skew {
        target: LoopName,
        outer: LoopName,
        factor: i64,
    },
    Shift(LoopName, i64),
    Peel(LoopName, i64),
    /// Cuts `target` in two where it reaches `factor * outer`.
    Split {
        target: LoopName,
        outer: LoopName,
        factor: i64,
    },
    Fuse(LoopName, LoopName),
    Fission(LoopName),
    /// Costly values that each iteration of the loop computes again go into tables.
    Memoize(LoopName),
    /// The variant runs only where the values that the nest reads from this array all differ.
    Distinct(String),
    Coalesce(LoopName, LoopName),
    /// A vector fills a register with the widest data type under the loop, up to `width` lanes.
    Vectorize {
        target: LoopName,
        width: Option<u32>,
        tail: Tail,
    },
    Ordered(LoopName),
    Align(LoopName),
    Pack {
        array: String,
        before: LoopName,
    },
    Prefetch {
        array: String,
        within: LoopName,
        distance: u32,
    },
    Parallel(LoopName, Distribution),
    /// Replaces each match of the rule once.
    Rewrite(Rule),
    /// Rewrites until none of the rules matches.
    Repeat(Vec<Rule>),
}

impl Directive {
    /// The user's rules among it. They alone can drop or repeat work.
    pub fn rules(&self) -> &[Rule] {
        match self {
            Directive::Rewrite(rule) => std::slice::from_ref(rule),
            Directive::Repeat(rules) => rules,
            _ => &[],
        }
    }

    pub fn is_parallel(&self) -> bool {
        matches!(self, Directive::Parallel(..))
    }

    /// The loops that it needs.
    pub fn loops(&self) -> Vec<LoopName> {
        let patterns = self.rules().iter().flat_map(|rule| rule::loop_names(&rule.pattern));
        let mut names: Vec<_> = patterns.cloned().collect();
        if self.rules().is_empty() {
            self.clone().rename(&mut |name| names.push(name.clone()));
        }
        names
    }

    pub(super) fn array(&self) -> Option<&str> {
        match self {
            Directive::Pack { array, .. }
            | Directive::Prefetch { array, .. }
            | Directive::Distinct(array) => Some(array),
            _ => None,
        }
    }

    /// The names that it gives to loops.
    pub(super) fn new_names(&self) -> Vec<String> {
        match self {
            Directive::Stripmine(_, _, inner) => vec![inner.clone()],
            Directive::Tile(sizes) => sizes.iter().map(|(name, _)| name.within_tile()).collect(),
            _ => {
                let names =
                    self.rules().iter().flat_map(|rule| rule::loop_names(&rule.replacement));
                names.map(LoopName::to_string).collect()
            }
        }
    }

    pub(super) fn rename(&mut self, change: &mut impl FnMut(&mut LoopName)) {
        use Directive::*;
        let mut in_rule = |rule: &mut Rule| {
            rule::rename(&mut rule.pattern, change);
            rule::rename(&mut rule.replacement, change);
        };
        match self {
            Distinct(_) => {}
            Rewrite(rule) => in_rule(rule),
            Repeat(rules) => rules.iter_mut().for_each(in_rule),
            Unroll(l, _) | Jam(l, _) | Stripmine(l, ..) | Shift(l, _) | Peel(l, _) => change(l),
            Align(l)
            | Ordered(l)
            | Reverse(l)
            | Fission(l)
            | Parallel(l, _)
            | Memoize(l)
            | Vectorize { target: l, .. } => change(l),
            Pack { before: l, .. } | Prefetch { within: l, .. } => change(l),
            Interchange(a, b)
            | Fuse(a, b)
            | Coalesce(a, b)
            | Skew { target: a, outer: b, .. }
            | Split { target: a, outer: b, .. } => {
                change(a);
                change(b);
            }
            Tile(sizes) => sizes.iter_mut().for_each(|(l, _)| change(l)),
            Order(loops) => loops.iter_mut().for_each(change),
        }
    }
}
