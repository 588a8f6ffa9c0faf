//! Loads and stores. Each touches the elements that the runtime's does, and checks every one.

use super::{Processor, Value, malformed};
use crate::interpret::{Cell, Fault, value};
use xlang_compiler::ir::{ArrayId, Poly, Storage};
use xlang_compiler::lower::code::{Address, Group, Lanes, Memory, Reg, Row, Shuffle};

/// What the programs push onto, and what `collect` makes.
const UNINITIALISED: [&str; 2] = ["grown", "result"];

#[derive(Clone, Copy)]
pub struct Pointer {
    array: ArrayId,
    /// `None` if it is null.
    row: Option<i64>,
    index: i64,
}

impl Pointer {
    fn plus(self, offset: i64) -> Pointer {
        Pointer { index: self.index.wrapping_add(offset), ..self }
    }
}

impl Processor<'_> {
    pub(super) fn pointer(
        &self,
        array: ArrayId,
        row: Option<&Row>,
        index: &Poly,
    ) -> Result<Pointer, Fault> {
        let row = match row {
            Some(Row { found_if: Some(reg), .. }) if self.lanes(*reg, 1)?[0] == 0 => None,
            _ => Some(self.row(array, row.map(|row| &row.index), 0)?),
        };
        Ok(Pointer { array, row, index: self.poly(index, 0) })
    }

    /// Finding a row reads memory.
    fn row(&self, array: ArrayId, row: Option<&Poly>, lane: usize) -> Result<i64, Fault> {
        let info = &self.nest.arrays[array];
        let Some((row, rows)) = row.zip(info.rows.as_ref()) else { return Ok(0) };
        let row = self.poly(row, lane);
        let fault = || Fault::OutOfBounds(format!("row {row} of {}", info.name));
        (0..self.poly(rows, 0)).contains(&row).then_some(row).ok_or_else(fault)
    }

    fn address(&self, address: Address) -> Result<Pointer, Fault> {
        match self.values[address.base.0 as usize] {
            Value::Pointer(pointer) => Ok(pointer.plus(address.offset as i64)),
            _ => malformed(address),
        }
    }

    fn cell(&self, Pointer { array, row, index }: Pointer) -> Result<Cell, Fault> {
        let info = &self.nest.arrays[array];
        match row {
            Some(row) if (0..self.poly(&info.len, 0)).contains(&index) => {
                Ok(Cell { array, row: row.into(), index: index.into() })
            }
            _ => Err(Fault::OutOfBounds(format!("{} at {index} in row {row:?}", info.name))),
        }
    }

    fn read(&self, pointer: Pointer) -> Result<u64, Fault> {
        let (cell, info) = (self.cell(pointer)?, &self.nest.arrays[pointer.array]);
        if info.storage != Storage::Shared {
            self.note_use(cell, false)?;
        }
        Ok(match info.storage {
            Storage::Scratch { .. } => {
                self.scratch.get(&cell).copied().unwrap_or(value::poison(info.ty))
            }
            _ if UNINITIALISED.contains(&&*info.name)
                && !self.memory.written.contains_key(&cell) =>
            {
                return malformed(format_args!("a read of {} before it is written", info.name));
            }
            Storage::Shared | Storage::Mutable => self.memory.read(cell, info.ty),
        })
    }

    fn write(&mut self, pointer: Pointer, value: u64) -> Result<(), Fault> {
        let cell = self.cell(pointer)?;
        self.note_use(cell, true)?;
        match self.nest.arrays[pointer.array].storage {
            Storage::Scratch { .. } => _ = self.scratch.insert(cell, value),
            Storage::Mutable => self.memory.write(cell, value),
            Storage::Shared => return malformed("a store to a shared array"),
        }
        Ok(())
    }

    /// Where a lane lies, if it is moved.
    fn locate(&self, memory: &Memory, lanes: u32, lane: u32) -> Result<Option<Pointer>, Fault> {
        if let Some(mask) = memory.mask {
            if matches!(memory.lanes, Lanes::Reversed(_) | Lanes::Parts { .. }) {
                return malformed(memory);
            } else if self.lanes(mask, lanes)?[lane as usize] == 0 {
                return Ok(None);
            }
        }
        let (first, offset) = match &memory.lanes {
            Lanes::Adjacent(address) => (*address, lane.into()),
            Lanes::Reversed(address) => (*address, (lanes - 1 - lane).into()),
            Lanes::Strided { first, stride, .. } => {
                (*first, self.poly(stride, 0).wrapping_mul(lane.into()))
            }
            Lanes::Parts { parts, count, addresses } => {
                let size = lanes / parts;
                match addresses.get((lane / size) as usize) {
                    _ if *count > size || addresses.len() > *parts as usize => {
                        return malformed(memory);
                    }
                    Some(address) if lane % size < *count => (*address, (lane % size).into()),
                    _ => return Ok(None),
                }
            }
            Lanes::Each { row, index } => {
                let (array, lane) = (memory.array, lane as usize);
                let row = Some(self.row(array, row.as_ref(), lane)?);
                return Ok(Some(Pointer { array, row, index: self.poly(index, lane) }));
            }
        };
        Ok(Some(self.address(first)?.plus(offset)))
    }

    pub(super) fn load(&self, memory: &Memory, lanes: u32) -> Result<Vec<u64>, Fault> {
        let lane = |lane| self.locate(memory, lanes, lane)?.map_or(Ok(0), |at| self.read(at));
        (0..lanes).map(lane).collect()
    }

    pub(super) fn store(&mut self, memory: &Memory, reg: Reg) -> Result<(), Fault> {
        let lanes = self.kind(reg).lanes;
        for lane in 0..lanes {
            if let Some(pointer) = self.locate(memory, lanes, lane)? {
                self.write(pointer, self.lanes(reg, lanes)?[lane as usize])?;
            }
        }
        Ok(())
    }

    /// The first element, the distance between lanes, and their number.
    fn layout(&self, group: &Group) -> Result<(Pointer, i64, u32), Fault> {
        let Some(member) = group.regs[0] else { return malformed(group) };
        let (first, lanes) = (self.address(group.first)?, self.kind(member).lanes);
        let columns = group.regs.len() as u32;
        match &group.shuffle {
            Shuffle::Transpose { stride } if columns.is_power_of_two() && columns <= lanes => {
                Ok((first, self.poly(stride, 0), lanes))
            }
            // The last vector is moved back over the fields that are left out.
            Shuffle::Interleave { fields } if (fields - 1) * lanes + columns >= *fields => {
                Ok((first, (*fields).into(), lanes))
            }
            _ => malformed(group),
        }
    }

    pub(super) fn load_group(&mut self, group: &Group) -> Result<(), Fault> {
        let (first, stride, lanes) = self.layout(group)?;
        for (column, reg) in (0..).zip(&group.regs) {
            let lane = |lane: u32| self.read(first.plus(i64::from(lane) * stride + column));
            let values = (0..lanes).map(lane).collect::<Result<_, _>>()?;
            if let Some(reg) = reg {
                self.values[reg.0 as usize] = Value::Lanes(values);
            }
        }
        Ok(())
    }

    pub(super) fn store_group(&mut self, group: &Group) -> Result<(), Fault> {
        let (first, stride, lanes) = self.layout(group)?;
        for lane in 0..lanes {
            for (column, reg) in (0..).zip(&group.regs) {
                let Some(reg) = reg else { return malformed(group) };
                let value = self.lanes(*reg, lanes)?[lane as usize];
                self.write(first.plus(i64::from(lane) * stride + column), value)?;
            }
        }
        Ok(())
    }
}
