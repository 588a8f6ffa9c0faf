//! Facts about parameters that are tested at run time.

use crate::ir::{Poly, Sym};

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

    pub fn holds(&self, value: &impl Fn(Sym) -> i128) -> bool {
        match self {
            Condition::NonNegative(poly) => poly.evaluate(value) >= 0,
            Condition::All(parts) => parts.iter().all(|part| part.holds(value)),
            Condition::Any(parts) => parts.iter().any(|part| part.holds(value)),
        }
    }
}
