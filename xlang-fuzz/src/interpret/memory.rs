//! The caller's arrays: every cell starts with a value of its own, so none has to be stored.

use super::{lookup, value};
use crate::program::Numbers;
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet};
use xlang_compiler::ir::{ArrayId, Distinct, InputId, Nest, Poly, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    pub array: ArrayId,
    pub row: i128,
    pub index: i128,
}

#[derive(Clone, Debug)]
pub struct Memory {
    pub seed: u64,
    numbers: Numbers,
    /// The last value of each cell that was written.
    pub written: BTreeMap<Cell, u64>,
    /// For each array that was used, how many rows and how long a row it needs.
    pub extents: BTreeMap<ArrayId, (i128, i128)>,
}

impl Memory {
    pub fn new(seed: u64, numbers: Numbers) -> Memory {
        Memory { seed, numbers, written: BTreeMap::new(), extents: BTreeMap::new() }
    }

    /// The memory as it was before anything ran.
    pub fn fresh(&self) -> Memory {
        Memory::new(self.seed, self.numbers)
    }

    /// A cell that holds another value there. Sums of whole numbers may differ in a zero's sign.
    pub fn difference(&self, other: &Memory, nest: &Nest) -> Option<Cell> {
        self.written.keys().chain(other.written.keys()).copied().find(|&cell| {
            let ty = nest.arrays[cell.array].ty;
            let [a, b] = [self, other].map(|memory| memory.read(cell, ty));
            let is_loose = self.numbers == Numbers::Whole && ty.is_float();
            a != b && !(is_loose && value::float(ty, a) == value::float(ty, b))
        })
    }

    /// Whether a variant's own test of its indices passes.
    pub fn is_distinct(&self, nest: &Nest, parameters: &[i64]) -> bool {
        let value = |poly: &Poly| poly.evaluate(&lookup(parameters));
        nest.distinct.iter().all(|&Distinct { array, ref start, ref end, ref when, .. }| {
            let mut seen = BTreeSet::new();
            let read = |index| self.read(Cell { array, row: 0, index }, nest.arrays[array].ty);
            when.iter().any(|constraint| value(constraint) < 0)
                || (value(start)..value(end)).map(read).all(|index| seen.insert(index))
        })
    }

    pub(super) fn touch(&mut self, cell: Cell) {
        let (rows, len) = self.extents.entry(cell.array).or_default();
        (*rows, *len) = ((*rows).max(cell.row + 1), (*len).max(cell.index + 1));
    }

    pub(super) fn read(&self, cell: Cell, ty: Ty) -> u64 {
        let key = u64::from(cell.array.0) << 56 ^ (cell.row as u64) << 32 ^ cell.index as u64;
        // Now and then the indices are a permutation.
        let is_permuted = ty == Ty::U32 && self.seed.is_multiple_of(4);
        let initial = || if is_permuted { cell.index as u64 ^ 1 } else { self.initial(key, ty) };
        self.written.get(&cell).copied().unwrap_or_else(initial)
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
            Ty::F32 | Ty::F64 if self.numbers == Numbers::Whole => {
                value::from_integer(ty, rng.i128(-3..=3))
            }
            Ty::F32 | Ty::F64 => value::from_float(ty, rng.f64() * 4.0 - 1.9),
            Ty::Bool => rng.u64(..2),
            Ty::U32 | Ty::U64 => rng.u64(..6),
            _ => value::from_integer(ty, rng.i128(-99..100)),
        }
    }
}
