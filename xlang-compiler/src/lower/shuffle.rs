//! Replaces strided vectors that together cover runs of memory by whole moves and shuffles.
//!
//! This is what makes lanes across rows affordable: the columns of a few unrolled iterations are
//! one transposed block, and the fields of records are a few whole vectors.

use super::code::{
    Address, Group, Inst, Kind, Lanes, Memory, Op, Program, Reg, RegInfo, Rows, Shuffle,
};
use crate::ir::{ArrayId, Poly};
use crate::target::Isa;

/// The largest constant stride that is treated as records with fields.
pub const MAX_FIELDS: i128 = 4;

pub fn group_strided(program: &mut Program, isa: Isa) {
    group_block(&mut program.body, &program.regs, isa, &[]);
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Load,
    Store,
}

/// Strided moves that differ in their offsets alone, with nothing between them that interferes.
struct Family {
    direction: Direction,
    array: ArrayId,
    base: Reg,
    stride: Poly,
    rows: Rows,
    lanes: u32,
    /// The widest block that is transposed at once.
    most_columns: u32,
    may_read_gaps: bool,
    /// Offset, position in the block, and register.
    members: Vec<(i128, usize, Reg)>,
}

/// Other threads may be writing the `contended` arrays.
fn group_block(block: &mut [Inst], regs: &[RegInfo], isa: Isa, contended: &[ArrayId]) {
    let mut open: Vec<Family> = Vec::new();
    let mut closed = Vec::new();
    for (position, inst) in block.iter_mut().enumerate() {
        let (direction, memory, reg) = match inst {
            Inst::Let(reg, Op::Load(memory)) => (Direction::Load, &*memory, *reg),
            Inst::Store(memory, reg) => (Direction::Store, &*memory, *reg),
            Inst::While(_, body) => {
                group_block(body, regs, isa, contended);
                closed.append(&mut open);
                continue;
            }
            Inst::If(_, then, otherwise) => {
                group_block(then, regs, isa, contended);
                group_block(otherwise, regs, isa, contended);
                closed.append(&mut open);
                continue;
            }
            Inst::Fork(fork) => {
                group_block(&mut fork.body, regs, isa, &fork.contended);
                closed.append(&mut open);
                continue;
            }
            Inst::Start(..) | Inst::Advance(..) => {
                closed.append(&mut open);
                continue;
            }
            _ => continue,
        };
        let strided = match memory {
            Memory { lanes: Lanes::Strided { first, stride, rows }, mask: None, .. } => {
                Some((first, stride, *rows))
            }
            _ => None,
        };
        let joins = |family: &Family| {
            strided.is_some_and(|(first, stride, _)| {
                (family.direction, family.array, family.base)
                    == (direction, memory.array, first.base)
                    && family.stride == *stride
                    && family.members.iter().all(|member| member.0 != first.offset)
            })
        };
        // Loads move up past loads alone, and stores down past nothing of their array.
        let conflicts = |family: &mut Family| {
            family.array == memory.array
                && !joins(family)
                && (direction, family.direction) != (Direction::Load, Direction::Load)
        };
        closed.extend(open.extract_if(.., conflicts));
        if let Some((first, stride, rows)) = strided {
            let member = (first.offset, position, reg);
            match open.iter_mut().find(|family| joins(family)) {
                Some(family) => family.members.push(member),
                None => {
                    let (array, base) = (memory.array, first.base);
                    let Kind { ty, lanes } = regs[reg.0 as usize].kind;
                    open.push(Family {
                        direction,
                        array,
                        base,
                        stride: stride.clone(),
                        rows,
                        lanes,
                        most_columns: isa.machine().transposed_columns(ty).min(lanes),
                        may_read_gaps: direction == Direction::Load && !contended.contains(&array),
                        members: vec![member],
                    });
                }
            }
        }
    }
    for family in closed.into_iter().chain(open) {
        family.rewrite(block);
    }
}

impl Family {
    fn rewrite(mut self, block: &mut [Inst]) {
        self.members.sort_by_key(|member| member.0);
        let span = self.members[self.members.len() - 1].0 - self.members[0].0;
        let is_apart = self
            .stride
            .as_constant()
            .map_or(self.rows == Rows::Apart, |stride| stride.abs() > span);
        if self.direction == Direction::Store && !is_apart {
            return;
        }
        let mut rest = self.members.as_slice();
        while !rest.is_empty() {
            let (shuffle, taken) = self.next_group(rest);
            let (members, later) = rest.split_at(taken);
            rest = later;
            let Some(shuffle) = shuffle else { continue };
            let first = Address { base: self.base, offset: members[0].0 };
            let mut regs = vec![None; (members[taken - 1].0 - first.offset + 1) as usize];
            for &(offset, position, reg) in members {
                regs[(offset - first.offset) as usize] = Some(reg);
                block[position] = Inst::Nothing;
            }
            let positions = members.iter().map(|member| member.1);
            let group = Group { first, shuffle, regs };
            match self.direction {
                Direction::Load => {
                    block[positions.min().unwrap_or_default()] = Inst::LoadGroup(group)
                }
                Direction::Store => {
                    block[positions.max().unwrap_or_default()] = Inst::StoreGroup(group)
                }
            }
        }
    }

    /// How to move the first of `members`, and how many of them that takes along.
    fn next_group(&self, members: &[(i128, usize, Reg)]) -> (Option<Shuffle>, usize) {
        let offsets = || members.iter().map(|member| member.0 - members[0].0);
        if let Some(fields) =
            self.stride.as_constant().filter(|stride| (2..=MAX_FIELDS).contains(stride))
        {
            let taken = offsets().take_while(|&offset| offset < fields).count();
            // A load may read the gaps, but must not start before the first record.
            let is_whole =
                taken as i128 == fields || self.may_read_gaps && self.lanes as i128 >= fields;
            if is_whole {
                return (Some(Shuffle::Interleave { fields: fields as u32 }), taken);
            }
        }
        let adjacent =
            offsets().zip(0..).take_while(|(offset, expected)| offset == expected).count() as u32;
        let columns = 1 << adjacent.min(self.most_columns).ilog2();
        ((columns > 1).then(|| Shuffle::Transpose { stride: self.stride.clone() }), columns)
    }
}
