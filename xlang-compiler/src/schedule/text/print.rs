//! Schedules as text, in the form in which they parse.

use super::IDENTITY;
use crate::ir::{Distribution, Tail, Unroll};
use crate::schedule::{Directive, LoopName, Schedule};
use std::fmt::{Display, Formatter, Result};

/// The items, with commas between them.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl Display for Schedule {
    fn fmt(&self, out: &mut Formatter) -> Result {
        if self.0.is_empty() { out.write_str(IDENTITY) } else { out.write_str(&list(&self.0)) }
    }
}

impl Display for LoopName {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match self {
            LoopName::Variable(name, None) => out.write_str(name),
            LoopName::Variable(name, Some(number)) => write!(out, "{name}.{number}"),
            LoopName::Label(label) => write!(out, "'{label}"),
        }
    }
}

impl Display for Distribution {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match self {
            Distribution::Block => out.write_str("block"),
            Distribution::Cyclic => out.write_str("cyclic"),
            Distribution::BlockCyclic(size) => write!(out, "block_cyclic({size})"),
        }
    }
}

impl Display for Directive {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match self {
            Directive::Unroll(l, Unroll::By(factor)) => write!(out, "unroll({l}, {factor})"),
            Directive::Unroll(l, Unroll::Full) => write!(out, "unroll({l}, full)"),
            Directive::Jam(l, factor) => write!(out, "jam({l}, {factor})"),
            Directive::Stripmine(l, size, inner) => write!(out, "stripmine({l}, {size}, {inner})"),
            Directive::Tile(sizes) => {
                write!(out, "tile({})", list(sizes.iter().map(|(l, size)| format!("{l} = {size}"))))
            }
            Directive::Interchange(a, b) => write!(out, "interchange({a}, {b})"),
            Directive::Order(loops) => write!(out, "order({})", list(loops)),
            Directive::Reverse(l) => write!(out, "reverse({l})"),
            Directive::Skew { target, outer, factor } => {
                write!(out, "skew({target}, {outer}, {factor})")
            }
            Directive::Shift(l, distance) => write!(out, "shift({l}, {distance})"),
            Directive::Peel(l, count) => write!(out, "peel({l}, {count})"),
            Directive::Split { target, outer, factor } => {
                write!(out, "split({target}, {outer}, {factor})")
            }
            Directive::Align(l) => write!(out, "align({l})"),
            Directive::Ordered(l) => write!(out, "ordered({l})"),
            Directive::Fuse(a, b) => write!(out, "fuse({a}, {b})"),
            Directive::Fission(l) => write!(out, "fission({l})"),
            Directive::Distinct(array) => write!(out, "distinct({array})"),
            Directive::Memoize(l) => write!(out, "memoize({l})"),
            Directive::Coalesce(a, b) => write!(out, "coalesce({a}, {b})"),
            Directive::Vectorize { target, width, tail } => {
                write!(out, "vectorize({target}")?;
                if let Some(width) = width {
                    write!(out, ", width = {width}")?;
                }
                out.write_str(match tail {
                    Tail::Mask => ")",
                    Tail::Fold => ", tail = fold)",
                    Tail::Split => ", tail = split)",
                    Tail::Scalar => ", tail = scalar)",
                })
            }
            Directive::Pack { array, before } => write!(out, "pack({array}, {before})"),
            Directive::Prefetch { array, within, distance } => {
                write!(out, "prefetch({array}, {within}, {distance})")
            }
            Directive::Parallel(l, Distribution::Block) => write!(out, "parallel({l})"),
            Directive::Parallel(l, distribution) => write!(out, "parallel({l}, {distribution})"),
            Directive::Rewrite(rule) => rule.fmt(out),
            Directive::Repeat(rules) => write!(out, "repeat({})", list(rules)),
        }
    }
}
