//! `cargo xlang asm`: each variant's hot loop, with what limits it.

mod analysis;
mod arm;
mod instruction;
mod object;
mod x86;

pub use object::{Code, variants};

use crate::cli::Asm;
use crate::harness::{Deadline, Program, Toolchain};
use crate::project::{Guessed, Nests, Project};
use crate::target::Version;
use crate::{explain, show};
use analysis::HotLoop;
use anyhow::{Context, Result, ensure};
use std::io::Write;
use xlang_compiler::kernel::Kernel;

pub fn run(options: &Asm, out: &mut impl Write) -> Result<()> {
    let project = Project::find(options.selection.manifest_path.as_deref())?;
    let built = project.build(&options.selection)?;
    let nests = Nests::read(&built)?;
    let (functions, number) = nests.select(options.name.as_deref(), &project)?;
    let guesses = functions.iter().flat_map(|function| function.guesses());
    let mut shown = 0;
    for guessed in guesses.filter(|guessed| number.is_none_or(|number| number == guessed.number)) {
        let Ok(mut kernel) = explain::kernel(guessed)? else { continue };
        let first = options.variant.unwrap_or(1);
        if options.variant.is_some() {
            let (name, count) = (guessed.name(), kernel.variants.len());
            ensure!(
                (1..=count).contains(&first),
                "{name} has no variant {first}; it has 1 to {count}"
            );
            kernel.variants = vec![kernel.variants.swap_remove(first - 1)];
        }
        let folder = project.state(format!("asm-{}", std::process::id()))?;
        let programs = [Program::write(folder.clone(), &kernel)?];
        let toolchain = Toolchain::new(&built, &guessed.function.record)?;
        toolchain.compile(&programs, Deadline::NEVER).remove(0)?;
        let codes = variants(&programs[0].take_object()?, kernel.variants.len())?;
        std::fs::remove_dir_all(folder)?;
        write_kernel(guessed, &kernel, (first..).zip(&codes), options, out)?;
        shown += 1;
    }
    ensure!(shown > 0, "nothing here is tuned; `cargo xlang explain` tells why");
    Ok(())
}

fn write_kernel<'a>(
    guessed: Guessed,
    kernel: &Kernel,
    codes: impl Iterator<Item = (usize, &'a Option<Code>)>,
    options: &Asm,
    out: &mut impl Write,
) -> Result<()> {
    for ((number, code), variant) in codes.zip(&kernel.variants) {
        let version = Version::of_variant(variant, &kernel.nest);
        let (name, types) = (guessed.name(), guessed.identity().types);
        writeln!(out, "{name} ({types}), variant {number}: {version}")?;
        let Some(code) = code else {
            writeln!(out, "  the same code as another variant\n")?;
            continue;
        };
        let hot = code.hot.as_ref().context("only x86-64 and AArch64 can be disassembled")?;
        writeln!(out, "{}", show::indent(&summary(hot), 2))?;
        for one in hot.instructions.iter().filter(|_| !options.summary) {
            writeln!(out, "    {:>6x}  {}", one.address, one.text)?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn summary(hot: &HotLoop) -> String {
    let (what, trip) = if hot.is_loop { ("hot loop", "trip") } else { ("no loop", "call") };
    let (operations, loads, stores) = (hot.operations(), hot.loads(), hot.stores());
    let width = hot.width().map_or("scalar".to_owned(), |bits| format!("{bits} bits"));
    let ratio = match operations {
        0 => "none".to_owned(),
        _ => format!("{:.2}", f64::from(loads) / f64::from(operations)),
    };
    let ((bottleneck, cycles), count) = (hot.bottleneck(), hot.instructions.len());
    format!(
        "{what}: {count} instructions, {operations} operations, {loads} loads, {stores} stores\n\
         vector width: {width}; spills: {}; loads per operation: {ratio}\n\
         bottleneck: {}, about {cycles:.1} cycles a {trip}\n\
         hint: {}",
        hot.spills(),
        bottleneck.name(),
        hot.hint()
    )
}
