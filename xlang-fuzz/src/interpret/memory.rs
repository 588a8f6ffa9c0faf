//! The caller's arrays: every cell starts with a value of its own, so none has to be stored.

use super::value;
use fastrand::Rng;
use std::collections::BTreeMap;
use xlang_compiler::ir::{ArrayId, InputId, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    pub array: ArrayId,
    pub row: i128,
    pub index: i128,
}

#[derive(Clone, Debug)]
pub struct Memory {
    pub(super) seed: u64,
    /// The last value of each cell that was written.
    pub written: BTreeMap<Cell, u64>,
    /// For each array that was used, how many rows and how long a row it needs.
    pub extents: BTreeMap<ArrayId, (i128, i128)>,
}

impl Memory {
    pub fn new(seed: u64) -> Memory {
        Memory { seed, written: BTreeMap::new(), extents: BTreeMap::new() }
    }

    pub(super) fn touch(&mut self, cell: Cell) {
        let (rows, len) = self.extents.entry(cell.array).or_default();
        (*rows, *len) = ((*rows).max(cell.row + 1), (*len).max(cell.index + 1));
    }

    pub(super) fn read(&self, cell: Cell, ty: Ty) -> u64 {
        let key = u64::from(cell.array.0) << 56 ^ (cell.row as u64) << 32 ^ cell.index as u64;
        self.written.get(&cell).copied().unwrap_or_else(|| self.initial(key, ty))
    }

    pub(super) fn write(&mut self, cell: Cell, value: u64) {
        self.written.insert(cell, value);
    }

    pub(super) fn input(&self, id: InputId, ty: Ty) -> u64 {
        self.initial(!u64::from(id.0), ty)
    }

    /// Floats are inexact, so that a sum shows its order. Wide unsigned integers are small enough
    /// to serve as indices.
    fn initial(&self, key: u64, ty: Ty) -> u64 {
        let mut rng = Rng::with_seed(self.seed ^ key.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        match ty {
            Ty::F32 | Ty::F64 => value::from_float(ty, rng.f64() * 4.0 - 1.9),
            Ty::Bool => rng.u64(..2),
            Ty::U32 | Ty::U64 => rng.u64(..6),
            _ => value::from_integer(ty, rng.i128(-99..100)),
        }
    }
}
