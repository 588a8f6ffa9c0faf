//! Copies of a call's arrays, on which variants run without touching the caller's data.

use crate::dispatch::{Array, Call, Element, Operand, Usage};
use std::ops::Range;

/// A copy starts where its array does within a page, so it meets the same cache sets.
const PAGE: usize = 4096;
/// Each copied row starts where its row does within a cache line.
const LINE: usize = 64;

/// Which arrays are copied. The others are only read, and are read in place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Which {
    Written,
    /// Those that hold floats too.
    WrittenAndFloats,
    All,
}

pub struct Scratch {
    copies: Vec<Duplicate>,
    operands: Vec<Operand>,
}

/// One array's copy.
pub struct Duplicate {
    pub array: &'static Array,
    memory: Vec<u8>,
    /// What `memory` held before anything ran.
    pristine: Vec<u8>,
    /// Where in `memory` the elements are: one range, or one for each row.
    spans: Vec<Range<usize>>,
    rows: Vec<*mut u8>,
}

impl Element {
    pub(crate) fn bytes(self) -> usize {
        match self {
            Element::Bool | Element::I8 | Element::U8 => 1,
            Element::I16 | Element::U16 => 2,
            Element::I32 | Element::U32 | Element::F32 => 4,
            Element::I64 | Element::U64 | Element::F64 => 8,
        }
    }

    /// The value of an element, if it is a float.
    pub(crate) fn float(self, bytes: &[u8]) -> Option<f64> {
        match self {
            Element::F32 => Some(f32::from_ne_bytes(bytes.try_into().ok()?).into()),
            Element::F64 => Some(f64::from_ne_bytes(bytes.try_into().ok()?)),
            _ => None,
        }
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Element::F32 | Element::F64)
    }
}

impl Scratch {
    /// `None` if the copies would hold more than `bytes`, or memory is short. The guard must hold.
    pub fn new(call: &Call, which: Which, mut bytes: usize) -> Option<Scratch> {
        let mut scratch = Scratch { copies: Vec::new(), operands: call.operands.to_vec() };
        for (array, operand) in call.kernel.arrays.iter().zip(&mut scratch.operands) {
            let floats = which == Which::WrittenAndFloats && array.element.is_float();
            if array.usage != Usage::Read || floats || which == Which::All {
                operand.len = touched_length(call, array, operand.len);
                let mut copy = Duplicate::new(array, *operand, &mut bytes)?;
                operand.start = operand
                    .rows
                    .map_or(copy.rows.first().copied(), |_| Some(copy.rows.as_mut_ptr().cast()))?;
                scratch.copies.push(copy);
            }
        }
        Some(scratch)
    }

    /// The call's operands, with the copies in place of their arrays.
    pub fn operands(&self) -> &[Operand] {
        &self.operands
    }

    pub fn copies(&mut self) -> &mut [Duplicate] {
        &mut self.copies
    }

    /// Undoes whatever could change the course of another call.
    pub fn restore(&mut self) {
        let updated = self.copies.iter_mut().filter(|copy| copy.array.usage == Usage::Update);
        updated.for_each(Duplicate::restore);
    }

    /// Counts the updated floats that are zero, subnormal, infinite or NaN.
    pub fn extreme_values(&self) -> usize {
        let extreme = |element, bytes: &[u8]| match element {
            Element::F32 => {
                bytes.try_into().is_ok_and(|bytes| !f32::from_ne_bytes(bytes).is_normal())
            }
            _ => element.float(bytes).is_some_and(|value| !value.is_normal()),
        };
        let updated =
            |copy: &&Duplicate| copy.array.usage == Usage::Update && copy.array.element.is_float();
        let count = |copy: &Duplicate| {
            copy.elements()
                .filter(|at| extreme(copy.array.element, &copy.memory[at.clone()]))
                .count()
        };
        self.copies.iter().filter(updated).map(count).sum()
    }
}

/// How many leading elements a call can touch: the least length that the guard accepts.
fn touched_length(call: &Call, array: &Array, len: i64) -> i64 {
    let Some(parameter) = array.length else { return len };
    let mut parameters = call.parameters.to_vec();
    let (mut refused, mut accepted) = (-1, len);
    while accepted - 1 > refused {
        parameters[parameter] = refused + 1 + (accepted - 1 - refused) / 2;
        match (call.kernel.objection)(&parameters) {
            None => accepted = parameters[parameter],
            Some(_) => refused = parameters[parameter],
        }
    }
    accepted
}

impl Duplicate {
    fn new(array: &'static Array, operand: Operand, budget: &mut usize) -> Option<Duplicate> {
        let size = usize::try_from(operand.len.max(0)).ok()?.checked_mul(array.element.bytes())?;
        let count = usize::try_from(operand.rows.unwrap_or(1).max(0)).ok()?;
        let (period, overhead) = if operand.rows.is_some() { (LINE, LINE) } else { (PAGE, 0) };
        *budget = budget.checked_sub(size.checked_add(overhead)?.checked_mul(count)?)?;

        // Ones are valid and unremarkable in every type, and stand in for what is never read.
        let mut memory = filled(size.checked_add(period)?.checked_mul(count)?, 1)?;
        let (mut spans, mut rows, mut end) = (Vec::new(), Vec::new(), 0);
        for row in 0..count {
            // SAFETY: a `Call` promises a table of `count` rows, or else one array at `start`.
            let source = operand
                .rows
                .map_or(operand.start, |_| unsafe { operand.as_rows::<u8>().row(row as i64) });
            let start = end + source.addr().wrapping_sub(memory.as_ptr().addr() + end) % period;
            end = start + size;
            let target = memory.as_mut_ptr().wrapping_add(start);
            if array.usage != Usage::Write {
                // SAFETY: a `Call` promises `size` bytes at `source`. Each row takes less than
                // `size + period` bytes of `memory`, which is new.
                unsafe { target.copy_from_nonoverlapping(source, size) };
            }
            spans.push(start..end);
            rows.push(target);
        }
        define_padding(memory.as_mut_ptr());
        let mut pristine = filled(memory.len(), 0)?;
        pristine.copy_from_slice(&memory);
        Some(Duplicate { array, memory, pristine, spans, rows })
    }

    pub fn restore(&mut self) {
        for (span, row) in self.spans.iter().zip(&self.rows) {
            let source = &self.pristine[span.clone()];
            // SAFETY: `row` points at `span` of `memory`, and no reference to that is live.
            unsafe { row.copy_from_nonoverlapping(source.as_ptr(), source.len()) };
        }
    }

    /// Changes each element through its bytes, until the next [`Duplicate::restore`].
    pub fn edit(&mut self, mut change: impl FnMut(&mut [u8])) {
        for (span, &row) in self.spans.iter().zip(&self.rows) {
            // SAFETY: `row` points at `span` of `memory`, and no other reference to that is live.
            let bytes = unsafe { std::slice::from_raw_parts_mut(row, span.len()) };
            bytes.chunks_exact_mut(self.array.element.bytes()).for_each(&mut change);
        }
    }

    /// Where each element is in [`Duplicate::now`] and [`Duplicate::before`], row by row.
    pub fn elements(&self) -> impl Iterator<Item = Range<usize>> {
        let size = self.array.element.bytes();
        self.spans
            .iter()
            .flat_map(move |span| span.clone().step_by(size).map(move |at| at..at + size))
    }

    /// The subscripts of the element at a place that [`Duplicate::elements`] gave.
    pub fn subscripts(&self, place: &Range<usize>) -> String {
        let row = self.spans.partition_point(|span| span.end <= place.start);
        let column = (place.start - self.spans[row].start) / place.len();
        if self.spans.len() > 1 { format!("[{row}][{column}]") } else { format!("[{column}]") }
    }

    pub fn now(&self) -> &[u8] {
        &self.memory
    }

    pub fn before(&self) -> &[u8] {
        &self.pristine
    }
}

fn filled(len: usize, byte: u8) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(len).ok()?;
    bytes.resize(len, byte);
    Some(bytes)
}

/// An array that is one field of a slice of structs has padding between its elements, which Rust
/// counts as uninitialised even once copied. After opaque code has had the memory, it holds bytes.
fn define_padding(memory: *mut u8) {
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    // SAFETY: the assembly is only a comment.
    unsafe {
        std::arch::asm!("/* {0} */", in(reg) memory, options(nostack, preserves_flags));
    }
    std::hint::black_box(memory);
}
