//! Decodes x86-64.

use super::instruction::{Instruction, Kind};
use iced_x86::{
    Decoder, DecoderOptions, FlowControl, Formatter, InstructionInfoFactory, IntelFormatter,
    Mnemonic, OpAccess, Register,
};

const KINDS: [(Kind, &[&str]); 5] = [
    (Kind::Gather, &["gather", "scatter"]),
    (Kind::Divide, &["div", "sqrt"]),
    (Kind::Multiply, &["mul", "madd", "msub"]),
    (
        Kind::Shuffle,
        &["shuf", "perm", "unpck", "blend", "ins", "extr", "align", "movhl", "movlh", "pack"],
    ),
    (Kind::Other, &["mov", "broadcast", "lddqu", "zero"]),
];

pub fn decode(code: &[u8]) -> Vec<Instruction> {
    let (mut formatter, mut factory) = (IntelFormatter::new(), InstructionInfoFactory::new());
    formatter.options_mut().set_space_after_operand_separator(true);
    formatter.options_mut().set_branch_leading_zeros(false);
    formatter.options_mut().set_uppercase_hex(false);
    formatter.options_mut().set_hex_prefix("0x");
    formatter.options_mut().set_hex_suffix("");
    let all: Vec<_> = Decoder::new(64, code, DecoderOptions::NONE).into_iter().collect();
    let has_frame = all.iter().any(|one| {
        (one.mnemonic(), one.op0_register(), one.op1_register())
            == (Mnemonic::Mov, Register::RBP, Register::RSP)
    });
    let describe = |one: &iced_x86::Instruction| {
        let (info, mut text) = (factory.info(one), String::new());
        formatter.format(one, &mut text);
        let mnemonic = text.split(' ').next().unwrap_or_default();
        let vectors = (0..one.op_count()).map(|at| one.op_register(at));
        let width = vectors.filter(|one| one.is_vector_register()).map(|one| one.size() as u32 * 8);
        let width = width.max().unwrap_or(0);
        let is_scalar = !mnemonic.trim_start_matches('v').starts_with('p')
            && !mnemonic.contains("broadcast")
            && (mnemonic.ends_with("ss") || mnemonic.ends_with("sd"));
        let is_zeroing = mnemonic.contains("xor")
            && info.used_registers().iter().all(|one| !reads(one.access()));
        let kind = match one.flow_control() {
            FlowControl::ConditionalBranch | FlowControl::UnconditionalBranch => {
                Kind::Jump(one.near_branch_target())
            }
            FlowControl::Call | FlowControl::IndirectCall => Kind::Call,
            _ if width == 0 || is_zeroing => Kind::Other,
            _ => Kind::by_mnemonic(mnemonic, &KINDS),
        };
        let accesses = |test: fn(OpAccess) -> bool| {
            info.used_memory().iter().filter(|memory| test(memory.access())).count() as u32
        };
        let registers = |test: fn(OpAccess) -> bool| {
            let used = info.used_registers().iter().filter(|used| test(used.access()));
            used.map(|used| used.register().full_register() as u32).collect()
        };
        let base = one.memory_base();
        Instruction {
            address: one.ip(),
            kind,
            width,
            is_packed: width > 0 && !is_scalar,
            loads: accesses(reads),
            stores: accesses(writes),
            uses_stack: (base == Register::RSP || (has_frame && base == Register::RBP))
                && one.memory_index() == Register::None
                && one.mnemonic() != Mnemonic::Lea,
            reads: registers(reads),
            writes: registers(writes),
            text,
        }
    };
    all.iter().map(describe).collect()
}

fn reads(access: OpAccess) -> bool {
    use OpAccess::{CondRead, Read, ReadCondWrite, ReadWrite};
    matches!(access, Read | CondRead | ReadWrite | ReadCondWrite)
}

fn writes(access: OpAccess) -> bool {
    use OpAccess::{CondWrite, ReadCondWrite, ReadWrite, Write};
    matches!(access, Write | CondWrite | ReadWrite | ReadCondWrite)
}
