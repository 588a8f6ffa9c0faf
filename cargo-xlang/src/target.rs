//! What code is made for: this machine, a version of a nest, and a nest at one shape.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::fmt;
use xlang_compiler::analysis::{self, Legality};
use xlang_compiler::environment::Build;
use xlang_compiler::ir::{Nest, approximate_functions, fuse_multiply_adds};
use xlang_compiler::kernel::Variant;
use xlang_compiler::request::{Fp, Locked, Shape};
use xlang_compiler::schedule::{Schedule, Scheduler};
use xlang_compiler::target::{Arch, Isa};
use xlang_lock::Winner;
use xlang_runtime::cpu::{self, CpuClass};

/// This machine, held to `XLANG_ISA`.
pub struct Host {
    /// Widest first.
    pub isas: Vec<Isa>,
    pub class: String,
}

impl Host {
    pub fn new() -> Result<Host> {
        let asked = std::env::var("XLANG_ISA").ok().filter(|name| !name.trim().is_empty());
        let limit = asked.map(|name| {
            let known = "scalar, sse2, avx2, avx512 or neon";
            cpu::Isa::from_name(name.trim())
                .with_context(|| format!("XLANG_ISA is `{name}`; it must be {known}"))
        });
        let limit = limit.transpose()?;
        let usable = cpu::Isa::supported().filter(|&isa| limit.is_none_or(|limit| isa <= limit));
        let usable: Vec<_> = usable.rev().collect();
        Ok(Host {
            isas: usable.iter().filter_map(|isa| isa_named(isa.name())).collect(),
            class: CpuClass::current(usable[0]).to_string(),
        })
    }

    pub fn widest(&self) -> Isa {
        self.isas[0]
    }

    /// A release build with variants for every instruction set of this architecture.
    pub fn whole_build() -> Build {
        let arch = match std::env::consts::ARCH {
            "x86_64" => Arch::X86_64,
            "aarch64" => Arch::Aarch64,
            _ => Arch::Other,
        };
        Build { arch, pointer_width: usize::BITS, ..Build::default() }
    }

    /// The same with only the variants that can run here.
    pub fn build(&self) -> Build {
        Build { only: self.isas.clone(), ..Host::whole_build() }
    }
}

pub fn isa_named(name: &str) -> Option<Isa> {
    Isa::ALL.into_iter().find(|isa| isa.machine().name == name)
}

/// A variant, as a lock writes it down.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Version {
    pub schedule: String,
    pub isa: String,
    /// The sizes that are constants in its code, in the order of their names.
    pub specialized: Vec<(String, i64)>,
}

impl Version {
    pub fn new(schedule: String, isa: Isa, nest: &Nest, shape: &Shape) -> Version {
        let named = shape.iter().map(|&(id, size)| (nest.params[id].name.clone(), size));
        let mut specialized: Vec<_> = named.collect();
        specialized.sort_unstable();
        Version { schedule, isa: isa.machine().name.to_owned(), specialized }
    }

    /// The loop as written, without the checks that the guard makes needless.
    pub fn plain() -> Version {
        Version::new(Schedule::default().to_string(), Isa::Scalar, &Nest::default(), &Shape::new())
    }

    pub fn of_variant(variant: &Variant, nest: &Nest) -> Version {
        Version::new(variant.schedule.to_string(), variant.isa, nest, &variant.shape)
    }

    /// `None` for the loop as written.
    pub fn of_winner(winner: &Winner, shape: &[(String, i64)]) -> Option<Version> {
        let Winner::Variant { schedule, isa, specialized } = winner else { return None };
        let mut fixed = shape.to_vec();
        fixed.retain(|(name, _)| specialized.contains(name));
        fixed.sort_unstable();
        Some(Version { schedule: schedule.clone(), isa: isa.clone(), specialized: fixed })
    }

    pub fn to_winner(&self, shape: &[(String, i64)]) -> Winner {
        let fixed = shape.iter().filter(|size| self.specialized.contains(size));
        let specialized = fixed.map(|(name, _)| name.clone()).collect();
        Winner::Variant { schedule: self.schedule.clone(), isa: self.isa.clone(), specialized }
    }

    /// What the compiler must be asked for.
    pub fn locked(&self, nest: &Nest) -> Result<Locked> {
        let schedule = self.schedule.parse().map_err(|error| anyhow::anyhow!("{error}"))?;
        let isa = isa_named(&self.isa);
        let isa = isa.with_context(|| format!("`{}` is not an instruction set", self.isa))?;
        Ok(Locked { schedule, isa, shape: shape_of(nest, &self.specialized)? })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let specialised = if self.specialized.is_empty() { "" } else { ", specialised" };
        write!(out, "{} [{}{specialised}]", self.schedule, self.isa)
    }
}

pub fn shape_of(nest: &Nest, sizes: &[(String, i64)]) -> Result<Shape> {
    let find = |(name, size): &(String, i64)| {
        let id = nest.params.ids().find(|&id| nest.params[id].name == *name);
        Ok((id.with_context(|| format!("the nest has no size `{name}`"))?, *size))
    };
    let mut shape = sizes.iter().map(find).collect::<Result<Shape>>()?;
    shape.sort_unstable();
    Ok(shape)
}

/// A prepared nest as schedules meet it, for one shape and instruction set.
pub struct Setting {
    pub source: Nest,
    pub legality: Legality,
    pub isa: Isa,
}

impl Setting {
    pub fn new(prepared: &Nest, shape: &Shape, fp: Fp, isa: Isa) -> Setting {
        let exact = analysis::specialize(prepared, shape);
        let source = match fp {
            Fp::Fused if isa.machine().has_fma => fuse_multiply_adds(exact),
            Fp::Fast if isa.machine().has_fma => approximate_functions(fuse_multiply_adds(exact)),
            _ => exact,
        };
        Setting { legality: Legality::new(&source, fp), source, isa }
    }

    pub fn scheduler(&self) -> Scheduler<'_> {
        Scheduler::new(&self.source, &self.legality, self.isa)
    }
}
