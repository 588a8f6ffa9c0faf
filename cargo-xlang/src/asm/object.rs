//! Finds the variants in a program's object file.

use super::analysis::HotLoop;
use super::{arm, x86};
use crate::harness::module_name;
use anyhow::Result;
use object::{Architecture, Object, ObjectSection, ObjectSymbol, SymbolKind};
use xlang_compiler::lock::stable_hash;

/// The machine code of one variant.
pub struct Code {
    /// Equal for equal instructions.
    pub hash: u64,
    /// `None` on an architecture that cannot be decoded.
    pub hot: Option<HotLoop>,
}

/// The code of variants 1 to `count`. The compiler leaves out one whose code repeats another's.
pub fn variants(object: &[u8], count: usize) -> Result<Vec<Option<Code>>> {
    let file = object::File::parse(object)?;
    let is_function = |one: &object::Symbol| one.kind() == SymbolKind::Text && one.is_definition();
    let functions: Vec<_> = file.symbols().filter(is_function).collect();
    let read = |number| {
        // Both of Rust's manglings put each name's length before it.
        let name = module_name(number);
        let wrapper = format!("{name}_or_original");
        let find = |mangled: &String| {
            functions.iter().find(|one| one.name().is_ok_and(|full| full.contains(mangled)))
        };
        let symbol = [format!("{}{name}3run", name.len()), format!("{}{wrapper}", wrapper.len())]
            .iter()
            .find_map(find)?;
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        // Only ELF gives the sizes of symbols.
        let later = functions.iter().filter(|other| {
            other.section_index() == symbol.section_index() && other.address() > symbol.address()
        });
        let end = later.map(|other| other.address()).min();
        let size = end.unwrap_or(section.address() + section.size()) - symbol.address();
        let bytes = section.data_range(symbol.address(), size).ok()??;
        let instructions = match file.architecture() {
            Architecture::X86_64 => Some(x86::decode(bytes)),
            Architecture::Aarch64 => Some(arm::decode(bytes)),
            _ => None,
        };
        let hot = instructions.as_deref().map(HotLoop::find);
        Some(Code { hash: stable_hash(&format!("{bytes:?}")), hot })
    };
    Ok((1..=count).map(read).collect())
}
