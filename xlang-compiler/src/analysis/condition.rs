//! Facts about parameters that are tested at run time.

use super::solver;
use crate::ir::{Nest, Poly, Sym};

/// A formula over parameters alone.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    /// The polynomial is at least zero.
    NonNegative(Poly),
    /// True when empty.
    All(Vec<Condition>),
    /// False when empty.
    Any(Vec<Condition>),
}

impl Condition {
    pub const TRUE: Condition = Condition::All(Vec::new());
    pub const FALSE: Condition = Condition::Any(Vec::new());

    /// `poly >= 0`, decided now if it is a constant.
    pub fn non_negative(poly: Poly) -> Condition {
        match poly.as_constant() {
            Some(0..) => Condition::TRUE,
            Some(_) => Condition::FALSE,
            None => Condition::NonNegative(solver::tighten(poly)),
        }
    }

    /// The conjunction, flat, and with only the tightest of parallel comparisons.
    pub fn all(parts: impl IntoIterator<Item = Condition>) -> Condition {
        let flat = parts.into_iter().flat_map(|part| match part {
            Condition::All(parts) => parts,
            part => vec![part],
        });
        Condition::join(flat, Condition::FALSE, Condition::All, Condition::implies)
    }

    /// The disjunction, flat, and with only the loosest of parallel comparisons.
    pub fn any(parts: impl IntoIterator<Item = Condition>) -> Condition {
        let flat = parts.into_iter().flat_map(|part| match part {
            Condition::Any(parts) => parts,
            part => vec![part],
        });
        Condition::join(flat, Condition::TRUE, Condition::Any, |a, b| b.implies(a))
    }

    fn join(
        parts: impl Iterator<Item = Condition>,
        decisive: Condition,
        wrap: fn(Vec<Condition>) -> Condition,
        absorbs: fn(&Condition, &Condition) -> bool,
    ) -> Condition {
        let mut kept: Vec<Condition> = Vec::new();
        for part in parts {
            if part == decisive {
                return part;
            }
            if !kept.iter().any(|old| absorbs(old, &part)) {
                kept.retain(|old| !absorbs(&part, old));
                kept.push(part);
            }
        }
        if kept.len() == 1 { kept.remove(0) } else { wrap(kept) }
    }

    /// Whether it implies `other` on the face of it.
    fn implies(&self, other: &Condition) -> bool {
        match (self, other) {
            (Condition::Any(parts), _) => parts.iter().all(|part| part.implies(other)),
            (_, Condition::All(parts)) => parts.iter().all(|part| self.implies(part)),
            (Condition::All(parts), _) => parts.iter().any(|part| part.implies(other)),
            (_, Condition::Any(parts)) => parts.iter().any(|part| self.implies(part)),
            (Condition::NonNegative(a), Condition::NonNegative(b)) => {
                b.distance_from(a).is_some_and(|slack| slack >= 0)
            }
        }
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Condition::All(parts) if parts.is_empty())
    }

    /// In words: `n <= a.len() and (d <= 0 or 8 <= d)`.
    pub fn show(&self, nest: &Nest) -> String {
        let join = |parts: &[Condition], word| {
            let shown = parts.iter().map(|part| match part {
                Condition::NonNegative(_) => part.show(nest),
                _ => format!("({})", part.show(nest)),
            });
            shown.collect::<Vec<_>>().join(word)
        };
        match self {
            Condition::NonNegative(poly) => nest.show_constraint(poly),
            Condition::All(parts) => join(parts, " and "),
            Condition::Any(parts) if parts.is_empty() => "what can never hold".to_owned(),
            Condition::Any(parts) => join(parts, " or "),
        }
    }

    pub fn holds(&self, value: &impl Fn(Sym) -> i128) -> bool {
        match self {
            Condition::NonNegative(poly) => poly.evaluate(value) >= 0,
            Condition::All(parts) => parts.iter().all(|part| part.holds(value)),
            Condition::Any(parts) => parts.iter().any(|part| part.holds(value)),
        }
    }
}
