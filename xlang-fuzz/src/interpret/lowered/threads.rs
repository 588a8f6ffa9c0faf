//! Forks. The pieces run one after another in a random order, and no two may meet in a cell.

use super::{Processor, Value};
use crate::interpret::{Cell, Fault};
use fastrand::Rng;
use std::collections::HashMap;
use xlang_compiler::ir::ArrayId;
use xlang_compiler::lower::code::Fork;

/// Who has used what since the fork.
pub struct Watch {
    piece: usize,
    private: Vec<ArrayId>,
    /// The first piece that used each cell, and whether one has written it.
    uses: HashMap<Cell, (usize, bool)>,
}

impl Processor<'_> {
    pub(super) fn note_use(&self, cell: Cell, writes: bool) -> Result<(), Fault> {
        let mut watch = self.watch.borrow_mut();
        let Some(Watch { piece, private, uses }) = watch.as_mut() else { return Ok(()) };
        let (first, is_written) = uses.entry(cell).or_insert((*piece, false));
        *is_written |= writes;
        if *is_written && first != piece && !private.contains(&cell.array) {
            return Err(Fault::Race(format!(
                "{}[{}]",
                self.nest.arrays[cell.array].name, cell.index
            )));
        }
        Ok(())
    }

    pub(super) fn fork(&mut self, fork: &Fork) -> Result<(), Fault> {
        let (mut first, stop) = (self.poly(&fork.start, 0), self.poly(&fork.stop, 0));
        let (mut rng, mut pieces) = (Rng::with_seed(self.memory.seed), Vec::new());
        let longest = [1, i64::from(fork.block), 3 * i64::from(fork.block)][rng.usize(..3)];
        while first < stop {
            let end = stop.min(first + rng.i64(1..=longest));
            pieces.push((first, end));
            first = end;
        }
        rng.shuffle(&mut pieces);

        let value = |this: &Self, reg: super::Reg| this.values[reg.0 as usize].clone();
        let totals: Vec<Value> = fork.sums.iter().map(|sum| value(self, sum.total)).collect();
        let mut parts = Vec::new();
        let (private, uses) = (fork.private.clone(), HashMap::new());
        *self.watch.get_mut() = Some(Watch { piece: 0, private, uses });
        for (first, end) in pieces {
            self.parameters[fork.first.0 as usize] = first;
            self.parameters[fork.end.0 as usize] = end;
            for sum in &fork.sums {
                self.values[sum.total.0 as usize] = value(self, sum.part);
            }
            self.scratch.retain(|cell, _| !fork.private.contains(&cell.array));
            self.block(&fork.body)?;
            parts.extend(fork.sums.iter().map(|sum| (sum, value(self, sum.total))));
            self.watch.get_mut().iter_mut().for_each(|watch| watch.piece += 1);
        }
        *self.watch.get_mut() = None;

        for (sum, total) in fork.sums.iter().zip(totals) {
            self.values[sum.total.0 as usize] = total;
        }
        for (sum, part) in parts {
            let neutral = std::mem::replace(&mut self.values[sum.part.0 as usize], part);
            self.block(&sum.combine)?;
            self.values[sum.part.0 as usize] = neutral;
        }
        Ok(())
    }
}
