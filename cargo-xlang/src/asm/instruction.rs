//! An instruction of any architecture, with what the analysis needs to know of it.

#[derive(Clone, Debug, Default)]
pub struct Instruction {
    /// From the start of its function.
    pub address: u64,
    pub text: String,
    pub kind: Kind,
    /// The bits that it works on together, or 0 if it uses no vector register.
    pub width: u32,
    /// Whether it works on more than one value.
    pub is_packed: bool,
    pub loads: u32,
    pub stores: u32,
    /// Whether its memory is a fixed place on the stack.
    pub uses_stack: bool,
    /// Registers, by numbers of the architecture's own.
    pub reads: Vec<u32>,
    pub writes: Vec<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// In a vector register: addition, comparison, conversion, logic.
    Add,
    /// With or without an addition.
    Multiply,
    /// Square roots too.
    Divide,
    /// Between lanes or registers.
    Shuffle,
    Gather,
    /// To this address of the same function.
    Jump(u64),
    Call,
    /// Moves, and arithmetic on counters and addresses.
    #[default]
    Other,
}

impl Kind {
    pub fn is_arithmetic(self) -> bool {
        matches!(self, Kind::Add | Kind::Multiply | Kind::Divide)
    }

    /// The kind of the first row that has a part of the mnemonic.
    pub fn by_mnemonic(mnemonic: &str, rows: &[(Kind, &[&str])]) -> Kind {
        let row = rows.iter().find(|(_, parts)| parts.iter().any(|part| mnemonic.contains(part)));
        row.map_or(Kind::Add, |&(kind, _)| kind)
    }
}
