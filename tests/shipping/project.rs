//! A user's project on disk: a workspace with an application and a library, and a dependency outside it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const KERNEL: &str = "#![no_std]
#![forbid(unsafe_code)]
#![deny(warnings)]

#[xlang::tune(variants = 3)]
#[xlang::specialize(n = 24)]
pub fn shift(n: usize, x: &[f64], y: &mut [f64]) {
    for i in 0..n {
        y[i] = y[i + 1] + x[i];
    }
}
";

const WORK: &str = "pub fn work() -> [f64; 3] {
    let (x, mut y) = ([1.0; 50], [[2.0; 51]; 3]);
    near::shift(24, &x, &mut y[0]);
    near::shift(50, &x, &mut y[1]);
    far::shift(24, &x, &mut y[2]);
    y.map(|y| y.iter().sum())
}
";

const MAIN: &str = r#"fn main() {
    xlang::on_decision(|decision| println!("{decision}"));
    assert_eq!(app::work(), [126.0, 152.0, 126.0]);
}
"#;

const BENCH: &str = r#"fn main() {
    let time = std::time::Duration::from_millis(1);
    let criterion = xlang::criterion::Criterion::default().sample_size(10).nresamples(1001);
    let mut criterion = criterion.warm_up_time(time).measurement_time(time).configure_from_args();
    xlang::bench(&mut criterion, "work", app::work);
}
"#;

/// Were `std` linked, this handler would be a duplicate; were `alloc`, an allocator would be missing.
const FIRMWARE: &str = r#"#![no_std]

#[panic_handler]
fn halt(_: &core::panic::PanicInfo) -> ! {
    loop {}
}

#[no_mangle]
extern "C" fn step(n: usize, x: &[f64; 50], y: &mut [f64; 51]) {
    xlang::warm_up(|| near::shift(n, x, y));
}
"#;

/// Only the crates with kernels are optimised, which keeps the test quick.
const WORKSPACE: &str = r#"[workspace]
members = ["app", "near", "firmware"]
default-members = ["app", "near"]
resolver = "2"

[profile.release]
opt-level = 0
package.near.opt-level = 1
package.far.opt-level = 1
"#;

pub struct Project {
    root: PathBuf,
}

/// What Cargo printed, on both streams.
pub struct Output {
    pub succeeded: bool,
    pub text: String,
}

impl Project {
    pub fn new() -> Project {
        let project = Project { root: Path::new(env!("CARGO_TARGET_TMPDIR")).join("shipping") };
        for folder in ["work", "far"] {
            let _ = fs::remove_dir_all(project.path(folder));
        }
        let checkout = env!("CARGO_MANIFEST_DIR");
        let manifest = |name: &str, rest: &str| {
            format!(
                "[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2018'\n[dependencies]\n\
                 xlang-tune = {{ path = '{checkout}', version = '*', default-features = false }}\n{rest}"
            )
        };
        let app = "near.path = '../near'\nfar.path = '../../far'\n\
                   [features]\ndefault = ['xlang-tune/criterion']\n[[bench]]\nname = 'select'\nharness = false\n";
        let firmware = "near.path = '../near'\n[lib]\ncrate-type = ['staticlib']\n";
        for (path, text) in [
            ("work/Cargo.toml", WORKSPACE),
            ("work/Cargo.lock", include_str!("../../Cargo.lock")),
            ("work/app/Cargo.toml", &manifest("app", app)),
            ("work/app/src/lib.rs", WORK),
            ("work/app/src/main.rs", MAIN),
            ("work/app/benches/select.rs", BENCH),
            ("work/near/Cargo.toml", &manifest("near", "")),
            ("work/near/src/lib.rs", KERNEL),
            ("work/firmware/Cargo.toml", &manifest("firmware", firmware)),
            ("work/firmware/src/lib.rs", FIRMWARE),
            ("far/Cargo.toml", &manifest("far", "[workspace]\n")),
            ("far/src/lib.rs", KERNEL),
        ] {
            project.write(path, text);
        }
        project
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    /// Runs a line such as `XLANG_TUNE=off run --release` through Cargo, in the workspace.
    pub fn try_cargo(&self, line: &str) -> Output {
        let mut cargo = Command::new(env!("CARGO"));
        let inherited = std::env::vars_os().map(|(name, _)| name);
        for name in inherited.filter(|name| name.to_string_lossy().starts_with("XLANG_")) {
            cargo.env_remove(name);
        }
        for word in line.split(' ') {
            match word.split_once('=') {
                Some((name, value)) => cargo.env(name, value),
                None => cargo.arg(word),
            };
        }
        cargo.current_dir(self.path("work")).env("PWD", self.path("work"));
        let output = cargo.env("CARGO_TARGET_DIR", self.path("target")).output().unwrap();
        let text = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
        Output { succeeded: output.status.success(), text }
    }

    #[track_caller]
    pub fn cargo(&self, line: &str) -> Output {
        let output = self.try_cargo(line);
        assert!(output.succeeded, "cargo {line}\n{}", output.text);
        output
    }
}

impl Output {
    /// Asserts that one line holds all of `parts`.
    #[track_caller]
    pub fn has(&self, parts: &[&str]) -> &Output {
        let found = self.text.lines().any(|line| parts.iter().all(|part| line.contains(part)));
        assert!(found, "no line has {parts:?}:\n{}", self.text);
        self
    }
}
