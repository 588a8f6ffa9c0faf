//! A nest's dependences, for people to read.

use super::Legality;
use crate::ir::{BinaryOp, LoopId, Place};

/// Two uses of one cell that must keep their order.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    pub earlier: Place,
    pub later: Place,
    pub order: Order,
    /// The loops between whose iterations it runs. With none, it stays within one iteration.
    pub carriers: Vec<LoopId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    WriteThenRead,
    ReadThenWrite,
    WriteThenWrite,
    /// Both only accumulate, with this operator.
    Reduction(BinaryOp),
}

impl Legality {
    /// Each dependence once, in the order of the text.
    pub fn summaries(&self) -> Vec<Summary> {
        let mut summaries = Vec::new();
        for dependence in &self.dependences.list {
            let [earlier, later] =
                [dependence.earlier, dependence.later].map(|at| &self.dependences.uses[at]);
            let order = match earlier.reduction.filter(|&op| later.reduction == Some(op)) {
                Some(op) => Order::Reduction(op),
                None if earlier.writes && later.reads => Order::WriteThenRead,
                None if earlier.writes => Order::WriteThenWrite,
                None => Order::ReadThenWrite,
            };
            let shared = &self.source.stmts[earlier.stmt].loops[..dependence.common];
            let summary = Summary {
                earlier: earlier.place.clone(),
                later: later.place.clone(),
                order,
                carriers: dependence
                    .levels
                    .iter()
                    .filter_map(|&at| shared.get(at))
                    .copied()
                    .collect(),
            };
            if !summaries.contains(&summary) {
                summaries.push(summary);
            }
        }
        summaries
    }
}
