//! Decodes AArch64, whose regular syntax tells what each instruction does.

use super::instruction::{Instruction, Kind};
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{self, InstDecoder, Operand};

const KINDS: [(Kind, &[&str]); 4] = [
    (Kind::Divide, &["div", "sqrt"]),
    (Kind::Multiply, &["mul", "mla", "mls", "madd", "msub"]),
    (Kind::Shuffle, &["zip", "uzp", "trn", "tbl", "ext", "ins", "dup", "rev"]),
    (Kind::Other, &["mov", "ld", "st"]),
];

pub fn decode(code: &[u8]) -> Vec<Instruction> {
    let decode_word = |(word, address): (&[u8], u64)| match InstDecoder::default()
        .decode(&mut U8Reader::new(word))
    {
        Ok(one) => describe(&one, address),
        Err(_) => Instruction { address, text: "(unknown)".into(), ..Instruction::default() },
    };
    code.chunks_exact(4).zip((0..).step_by(4)).map(decode_word).collect()
}

fn describe(one: &a64::Instruction, address: u64) -> Instruction {
    let text = one.to_string();
    let (mnemonic, operands) = text.split_once(' ').unwrap_or((&text, ""));
    let words = operands.split(|c: char| !c.is_ascii_alphanumeric() && c != '.');
    let registers: Vec<_> = words.filter_map(register).collect();
    let width = registers.iter().map(|one| one.width).max().unwrap_or(0);
    let offset = one.operands.iter().find_map(|operand| match operand {
        Operand::PCOffset(offset) => Some(*offset),
        _ => None,
    });
    let is_branch =
        mnemonic == "b" || ["b.", "cb", "tb"].iter().any(|one| mnemonic.starts_with(one));
    let kind = match offset {
        Some(offset) if is_branch => Kind::Jump(address.wrapping_add_signed(offset)),
        _ if ["bl", "blr"].contains(&mnemonic) => Kind::Call,
        _ if width == 0 => Kind::Other,
        _ => Kind::by_mnemonic(mnemonic, &KINDS),
    };
    let (is_load, is_store) = (mnemonic.starts_with("ld"), mnemonic.starts_with("st"));
    let moved = if ["ldp", "stp"].contains(&mnemonic) { 2 } else { 1 };
    let has_no_result = is_store || matches!(kind, Kind::Jump(_)) || mnemonic.contains("cmp");
    let results = if has_no_result { 0 } else { registers.len().min(moved) };
    let accumulates = ["mla", "mls"].iter().any(|one| mnemonic.contains(one));
    let numbers = |registers: &[Register]| registers.iter().map(|one| one.number).collect();
    Instruction {
        address,
        kind,
        width,
        is_packed: registers.iter().any(|one| one.is_packed),
        loads: if is_load { moved as u32 } else { 0 },
        stores: if is_store { moved as u32 } else { 0 },
        uses_stack: operands.contains("[sp") || operands.contains("[x29"),
        reads: numbers(&registers[if accumulates { 0 } else { results }..]),
        writes: numbers(&registers[..results]),
        text,
    }
}

struct Register {
    /// Vector registers follow the 32 others.
    number: u32,
    width: u32,
    is_packed: bool,
}

/// Reads `x3`, `d0`, `q1` or `v2.4s`.
fn register(word: &str) -> Option<Register> {
    let (name, lanes) = word.split_once('.').unwrap_or((word, ""));
    let (letter, number) = name.split_at_checked(1)?;
    let number: u32 = number.parse().ok()?;
    let (width, is_packed) = match letter {
        "x" | "w" => return Some(Register { number, width: 0, is_packed: false }),
        "v" if ["8b", "4h", "2s"].contains(&lanes) => (64, true),
        "v" | "q" => (128, true),
        "d" | "s" | "h" | "b" => (64, false),
        _ => return None,
    };
    Some(Register { number: 32 + number, width, is_packed })
}
