//! Measures the most that this core can compute, with a nest that does nothing else.

use super::subject::given;
use crate::harness::{Deadline, Program, Replay, Toolchain};
use crate::target::Host;
use anyhow::{Context, Result};
use std::fs::File;
use std::path::Path;
use std::time::Duration;
use xlang_compiler::ir::Ty;
use xlang_compiler::request::{Fp, Locked, Request};
use xlang_compiler::{frontend, pipeline};
use xlang_runtime::tuner::tool::{Saved, Snapshot};

const STEPS: u64 = 2000;
const DURATION: Duration = Duration::from_millis(60);

/// Operations in a nanosecond, with multiplications and additions alike in number, and fused if `fp`
/// allows. `None` past the deadline.
pub fn measure(
    (ty, fp): (Ty, Fp),
    host: &Host,
    toolchain: &Toolchain,
    folder: &Path,
    deadline: Deadline,
) -> Result<Option<f64>> {
    let isa = host.widest();
    // Enough chains to hide every latency, and few enough to stay in registers.
    let chains = isa.machine().registers * 7 / 8;
    let (count, name) = (chains * isa.lanes(ty), ty.name());
    let source = format!(
        "fn peak(steps: usize, factor: {name}, a: &mut [{name}]) {{
            for i in 0..{count} {{ for step in 0..steps {{ a[i] = a[i] * factor + factor; }} }}
        }}"
    );
    let nest = frontend::read_nests(&source)?.remove(0);
    let schedule = format!("vectorize(i), jam(i, {chains}), unroll(step, 2)").parse();
    let locked = Locked { schedule: schedule.ok().context("no schedule")?, isa, shape: Vec::new() };
    let request = Request { fp, budget: 0, locked: vec![locked], ..Request::default() };
    let kernel = pipeline::compile(nest, &request, &host.build())?;

    let size = |id| if kernel.nest.params[id].name == "steps" { STEPS } else { count.into() };
    let half = if ty == Ty::F32 { 0.5f32.to_bits().into() } else { 0.5f64.to_bits() };
    let zeros = Saved { offset: 0, size: (count * ty.bytes()).into(), bytes: Vec::new() };
    let arguments = given(&kernel.nest).map(size).chain([half]).collect();
    let programs = [Program::write(folder.to_owned(), &kernel)?];
    let replay = Replay {
        snapshot: folder.join("peak.call"),
        isa: isa.machine().name,
        threads: 1,
        changes: Vec::new(),
    };
    Snapshot { arguments, arrays: vec![vec![zeros]] }
        .write(&mut File::create(&replay.snapshot)?)?;
    if !toolchain.compile(&programs, deadline).remove(0)? {
        return Ok(None);
    }
    let times = programs[0].time(&replay, &[1], DURATION, deadline)?;
    Ok(times.and_then(|times| Some(2.0 * f64::from(count) * STEPS as f64 / times.get(&1)?)))
}
