//! The build that a macro is running in, from rustc's arguments, features and variables.
//!
//! The facade crate mentions the variables that are read here, so Cargo rebuilds every user of
//! xlang when one of them changes.

use crate::target::{Arch, Isa};
use std::sync::OnceLock;

/// What is compiled for a nest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Only the loop as written. Diagnostics are still given.
    Off,
    /// A portfolio of variants, and the tuner.
    Variants,
    /// The lock's winners or the model's choices, and no tuner.
    Frozen,
}

/// The settings of one run of rustc.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Build {
    pub mode: Mode,
    pub arch: Arch,
    /// If any are named, variants are compiled for no other instruction set.
    pub only: Vec<Isa>,
    /// In bits. Generated code checks it, and `arch`, against the real target.
    pub pointer_width: u32,
    /// Whether plain integer arithmetic may panic. True where that cannot be told.
    pub overflow_checks: bool,
    /// Whether the feature `std` is on. Without it, variants must not allocate.
    pub std: bool,
    /// Whether the feature `rayon` is on, which threaded variants need.
    pub rayon: bool,
    /// Whether the program may not read its environment, even if `mode` is `Off`.
    pub sealed: bool,
    /// A mistake in a variable, which the macro reports as an error.
    pub error: Option<String>,
}

/// A release build for x86-64 with the default features.
impl Default for Build {
    fn default() -> Build {
        Build {
            mode: Mode::Variants,
            arch: Arch::X86_64,
            only: Vec::new(),
            pointer_width: 64,
            overflow_checks: false,
            std: true,
            rayon: true,
            sealed: false,
            error: None,
        }
    }
}

impl Build {
    /// The build that this process is running.
    pub fn current(features: Features) -> Build {
        static RUSTC: OnceLock<Rustc> = OnceLock::new();
        let rustc = RUSTC.get_or_init(|| {
            Rustc::parse(std::env::args_os().map(|arg| arg.to_string_lossy().into_owned()))
        });
        let asked = std::env::var_os("XLANG_BUILD").unwrap_or_default();
        let isas = std::env::var_os("XLANG_BUILD_ISA").unwrap_or_default();
        Build::new(rustc, features, &asked.to_string_lossy()).restrict(&isas.to_string_lossy())
    }

    pub fn compiles_for(&self, isa: Isa) -> bool {
        self.only.is_empty() || self.only.contains(&isa)
    }

    /// `names` lists instruction sets, with commas between them.
    fn restrict(mut self, names: &str) -> Build {
        for name in names.split(',').map(str::trim).filter(|name| !name.is_empty()) {
            match Isa::ALL.into_iter().find(|isa| isa.machine().name == name) {
                Some(isa) => self.only.push(isa),
                None => {
                    let known = Isa::ALL.map(|isa| isa.machine().name).join(", ");
                    self.error =
                        Some(format!("XLANG_BUILD_ISA names `{name}`; it may list {known}"));
                }
            }
        }
        self
    }

    fn new(rustc: &Rustc, features: Features, asked: &str) -> Build {
        let asked = asked.trim();
        let sealed = !features.std || asked == "frozen" || (features.frozen && asked != "variants");
        let compiled = match asked {
            "variants" => true,
            "" | "auto" | "frozen" => rustc.optimised && rustc.makes_code,
            _ => false,
        };
        let error = (!["", "auto", "variants", "frozen", "off"].contains(&asked)).then(|| {
            format!("XLANG_BUILD is `{asked}`; it must be `auto`, `variants`, `frozen` or `off`")
        });
        let mode = match (compiled, sealed) {
            (false, _) => Mode::Off,
            (true, false) => Mode::Variants,
            (true, true) => Mode::Frozen,
        };
        let (arch, pointer_width) = rustc.target.as_deref().map_or_else(host, describe_target);
        let overflow_checks =
            rustc.overflow_checks.or(rustc.debug_assertions).unwrap_or(!rustc.optimised);
        let (only, std) = (Vec::new(), features.std);
        let rayon = features.rayon;
        Build { mode, arch, only, pointer_width, overflow_checks, std, rayon, sealed, error }
    }
}

/// The facade crate's features.
#[derive(Clone, Copy)]
pub struct Features {
    pub std: bool,
    pub frozen: bool,
    pub rayon: bool,
}

/// What rustc was told. Another host, such as an editor, looks like an unoptimised build.
#[derive(Default)]
struct Rustc {
    optimised: bool,
    makes_code: bool,
    debug_assertions: Option<bool>,
    overflow_checks: Option<bool>,
    target: Option<String>,
}

impl Rustc {
    fn parse(arguments: impl Iterator<Item = String>) -> Rustc {
        let mut arguments = arguments.flat_map(expand_argument_file);
        let mut rustc = Rustc::default();
        let mut emits = Vec::new();
        while let Some(argument) = arguments.next() {
            let mut value_of = |flag: &str| match argument.strip_prefix(flag)? {
                "" => arguments.next(),
                joined if flag.starts_with("--") => joined.strip_prefix('=').map(str::to_owned),
                joined => Some(joined.to_owned()),
            };
            if let Some(option) = value_of("-C").or_else(|| value_of("--codegen")) {
                rustc.set_codegen_option(&option);
            } else if let Some(target) = value_of("--target") {
                rustc.target = Some(target);
            } else if let Some(kinds) = value_of("--emit") {
                emits.extend(kinds.split(',').map(str::to_owned));
            } else if argument == "-O" {
                rustc.optimised = true;
            }
        }
        let is_code =
            |kind: &String| !kind.starts_with("metadata") && !kind.starts_with("dep-info");
        rustc.makes_code = emits.is_empty() || emits.iter().any(is_code);
        rustc
    }

    fn set_codegen_option(&mut self, option: &str) {
        let (name, value) = option.split_once('=').unwrap_or((option, "yes"));
        let on = !matches!(value, "n" | "no" | "off" | "false");
        match name.replace('_', "-").as_str() {
            "opt-level" => self.optimised = value != "0",
            "debug-assertions" => self.debug_assertions = Some(on),
            "overflow-checks" => self.overflow_checks = Some(on),
            _ => {}
        }
    }
}

/// `@path` stands for the lines of that file.
fn expand_argument_file(argument: String) -> Vec<String> {
    match argument.strip_prefix('@').map(std::fs::read_to_string) {
        None => vec![argument],
        Some(Ok(text)) => text.lines().map(str::to_owned).collect(),
        // It may have turned the checks on.
        Some(Err(_)) => vec!["-Coverflow-checks".to_owned()],
    }
}

fn host() -> (Arch, u32) {
    (describe_target(std::env::consts::ARCH).0, usize::BITS)
}

fn describe_target(target: &str) -> (Arch, u32) {
    let triple = target.rsplit(['/', '\\']).next().unwrap_or(target).trim_end_matches(".json");
    if triple == "host-tuple" {
        return host();
    }
    let cpu = triple.split('-').next().unwrap_or(triple);
    let ends_with_any = |endings: &[&str]| endings.iter().any(|end| triple.ends_with(end));
    let width = match cpu {
        "avr" | "msp430" => 16,
        _ if cpu == "arm64_32" || ends_with_any(&["x32", "ilp32", "abin32"]) => 32,
        _ if cpu.contains("64") || matches!(cpu, "s390x" | "sparcv9" | "bpfel" | "bpfeb") => 64,
        _ => 32,
    };
    let arch = match cpu {
        // Kernels and firmware do not save the vector registers.
        _ if ends_with_any(&["softfloat"]) || width != 64 => Arch::Other,
        "x86_64" | "x86_64h" if !ends_with_any(&["none", "uefi"]) => Arch::X86_64,
        "aarch64" | "arm64e" => Arch::Aarch64,
        _ => Arch::Other,
    };
    (arch, width)
}

#[cfg(test)]
mod tests {
    use super::*;

    const DEFAULT: Features = Features { std: true, frozen: false, rayon: false };
    const RELEASE: &str = "rustc --emit=dep-info,metadata,link -C opt-level=3";
    const DEBUG: &str = "rustc --emit=dep-info,link -C debuginfo=2";

    fn build(command: &str, features: Features, asked: &str) -> Build {
        Build::new(&Rustc::parse(command.split(' ').map(str::to_owned)), features, asked)
    }

    #[test]
    fn variants_are_compiled_where_code_is_optimised() {
        for (command, asked, mode) in [
            (RELEASE, "", Mode::Variants),
            ("rustc -O", "auto", Mode::Variants),
            ("rustc --codegen=opt_level=s --emit asm=out.s", "", Mode::Variants),
            ("rustc -Copt-level=3 -C opt-level=0", "", Mode::Off),
            ("rustc --emit=dep-info,metadata -C opt-level=3", "", Mode::Off),
            ("rust-analyzer-proc-macro-srv", "", Mode::Off),
            (DEBUG, "", Mode::Off),
            (DEBUG, "variants", Mode::Variants),
            (DEBUG, "frozen", Mode::Off),
            (RELEASE, "frozen", Mode::Frozen),
            (RELEASE, "off", Mode::Off),
        ] {
            let build = build(command, DEFAULT, asked);
            assert_eq!((build.mode, build.error), (mode, None), "{command}, {asked}");
        }
        assert!(build(RELEASE, DEFAULT, "fast").error.unwrap().contains("`fast`"));
    }

    #[test]
    fn the_variable_overrides_frozen_but_cannot_supply_std() {
        let frozen = Features { frozen: true, ..DEFAULT };
        let bare = Features { std: false, ..DEFAULT };
        assert_eq!(build(RELEASE, frozen, "").mode, Mode::Frozen);
        assert_eq!(build(RELEASE, frozen, "variants").mode, Mode::Variants);
        assert_eq!(build(RELEASE, bare, "").mode, Mode::Frozen);
        assert_eq!(build(DEBUG, bare, "variants").mode, Mode::Frozen);
    }

    #[test]
    fn instruction_sets_can_be_listed() {
        let compiled =
            |names| Isa::ALL.map(|isa| Build::default().restrict(names).compiles_for(isa));
        assert_eq!(compiled(" "), [true; 5]);
        assert_eq!(compiled("avx2, neon"), [false, false, true, false, true]);
        assert!(Build::default().restrict("avx2,avx3").error.unwrap().contains("`avx3`"));
    }

    #[test]
    fn overflow_checks_follow_rustc() {
        for (command, checks) in [
            (DEBUG, true),
            (RELEASE, false),
            ("rustc -O -C debug-assertions=on", true),
            ("rustc -O -C debug-assertions -C overflow-checks=off", false),
            ("rustc -O -Coverflow_checks", true),
            ("rustc -C debug-assertions=off", false),
            ("rustc -O @/no/such/file", true),
        ] {
            assert_eq!(build(command, DEFAULT, "").overflow_checks, checks, "{command}");
        }
    }

    #[test]
    fn argument_files_are_read() {
        let path = std::env::temp_dir().join(format!("xlang-arguments-{}", std::process::id()));
        std::fs::write(&path, "-C\r\nopt-level=2\r\n--target\r\nwasm32-wasip1\r\n").unwrap();
        let rustc = Rustc::parse([format!("@{}", path.display())].into_iter());
        std::fs::remove_file(path).unwrap();
        assert!(rustc.optimised);
        assert_eq!(rustc.target.as_deref(), Some("wasm32-wasip1"));
    }

    #[test]
    fn targets() {
        for (target, expected) in [
            ("x86_64-pc-windows-msvc", (Arch::X86_64, 64)),
            ("x86_64-unknown-linux-gnux32", (Arch::Other, 32)),
            ("x86_64-unknown-none", (Arch::Other, 64)),
            ("aarch64-apple-darwin", (Arch::Aarch64, 64)),
            ("aarch64-unknown-none-softfloat", (Arch::Other, 64)),
            ("targets/riscv64gc-board.json", (Arch::Other, 64)),
            ("thumbv7em-none-eabihf", (Arch::Other, 32)),
        ] {
            assert_eq!(describe_target(target), expected, "{target}");
        }
    }
}
