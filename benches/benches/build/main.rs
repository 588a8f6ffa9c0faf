//! What the attributes add to a user's build: the time to rebuild a crate after an edit, the time of
//! a first build, and the size of the code.
//!
//! Arguments pick among `check`, `debug`, `release`, `cold` and `size`. The default is `check`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

const FUNCTIONS: &str = include_str!("functions.rs");
const MULTIPLY: &str = "
#[unsafe(no_mangle)]
pub fn entry(m: usize, k: usize, n: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
    multiply(m, k, n, a, b, c)
}";

/// A user's library, with or without xlang.
struct Crate {
    folder: PathBuf,
    is_tuned: bool,
}

impl Crate {
    fn new(is_tuned: bool, kind: &str) -> Crate {
        let name = if is_tuned { "tuned" } else { "plain" };
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("build").join(name);
        let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
        let mut manifest = format!(
            "[workspace]\n[package]\nname = 'user'\nedition = '2024'\n[lib]\ncrate-type = ['{kind}']\n"
        );
        if is_tuned {
            manifest += &format!("[dependencies]\nxlang-tune.path = '{}'\n", checkout.display());
        }
        fs::create_dir_all(folder.join("src")).unwrap();
        fs::write(folder.join("Cargo.toml"), manifest).unwrap();
        fs::copy(checkout.join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
        Crate { folder, is_tuned }
    }

    fn write(&self, source: &str) {
        let lines = source.lines().filter(|line| self.is_tuned || !line.starts_with("#[xlang"));
        fs::write(self.folder.join("src/lib.rs"), lines.collect::<Vec<_>>().join("\n")).unwrap();
    }

    /// The seconds that Cargo takes.
    fn cargo(&self, arguments: &str) -> f64 {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(arguments.split(' ')).args(["--quiet", "--target-dir", "target"]);
        let start = Instant::now();
        assert!(cargo.current_dir(&self.folder).status().unwrap().success());
        start.elapsed().as_secs_f64()
    }

    /// The least time to rebuild so many dozens of functions, after an edit elsewhere in their file.
    fn rebuild(&self, arguments: &str, dozens: usize, runs: usize) -> f64 {
        let module = |seed: usize| {
            format!("pub mod part{seed} {{\n{}}}\n", FUNCTIONS.replace("SEED", &seed.to_string()))
        };
        let modules: String = (1..=dozens).map(module).collect();
        let run = |edit: usize| {
            self.write(&format!("{modules}pub fn edited() -> usize {{ {edit} }}"));
            self.cargo(arguments)
        };
        run(0);
        (1..=runs).map(run).fold(f64::INFINITY, f64::min)
    }

    /// The bytes of a stripped shared library that exports `source`'s function `entry`.
    fn size(&self, source: &str, features: &str) -> u64 {
        self.write(source);
        self.cargo(&format!("build --release --config profile.release.strip=true{features}"));
        let name = format!("{}user{}", std::env::consts::DLL_PREFIX, std::env::consts::DLL_SUFFIX);
        self.folder.join("target/release").join(name).metadata().unwrap().len()
    }
}

fn main() {
    let asked: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_asked =
        |part: &str| (asked.is_empty() && part == "check") || asked.iter().any(|word| word == part);
    let crates = [false, true].map(|is_tuned| Crate::new(is_tuned, "lib"));
    let row = |title: &str, [plain, tuned]: [f64; 2]| {
        println!("| {title} | {plain:.2} | {tuned:.2} | {:.1} |", tuned / plain);
    };
    println!("| build | without attributes, s | with them, s | ratio |\n|---|---|---|---|");
    for (part, arguments, runs) in
        [("check", "check", 5), ("debug", "build", 5), ("release", "build --release", 1)]
    {
        for dozens in [1, 10].into_iter().filter(|_| is_asked(part)) {
            let times = crates.each_ref().map(|user| user.rebuild(arguments, dozens, runs));
            row(&format!("`cargo {arguments}`, {} functions", 12 * dozens), times);
        }
    }
    for arguments in ["check", "build --release"].into_iter().filter(|_| is_asked("cold")) {
        let first = |user: &Crate| {
            user.write("");
            user.cargo("clean");
            user.cargo(arguments)
        };
        row(&format!("first `cargo {arguments}`, no functions"), crates.each_ref().map(first));
    }
    if is_asked("size") {
        sizes();
    }
}

/// The first kernel brings the runtime with it, and a second shows what each one adds.
fn sizes() {
    let multiply = format!("#[xlang::tune]{}", FUNCTIONS.split("#[xlang::tune]").nth(1).unwrap());
    let copy = |number| {
        let source = multiply.replace("+=", ["+=", "-="][number]) + MULTIPLY;
        format!("mod part{number} {{\n{}}}\n", source.replace("entry", &format!("entry{number}")))
    };
    println!("\n| code | a multiply, KiB | with a second, KiB more |\n|---|---|---|");
    let [plain, tuned] = [false, true].map(|is_tuned| Crate::new(is_tuned, "cdylib"));
    let sources = [copy(0), copy(0) + &copy(1)];
    let bare = plain.size(&sources[0], "");
    for (name, features) in [("tuned", ""), ("frozen", " --features xlang-tune/frozen")] {
        let [one, two] = sources.each_ref().map(|source| tuned.size(source, features));
        println!("| {name} | {} | {} |", one.saturating_sub(bare) / 1024, (two - one) / 1024);
    }
}
