//! A user's project on disk: an application, and a dependency outside its workspace.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The release profile is the opposite of what a search needs. Only kernels have to be optimised.
const APPLICATION: &str = "far.path = '../far'\n[workspace]\n\
    [profile.release]\nlto = true\npanic = 'abort'\nopt-level = 0\n\
    package.xlang-runtime.opt-level = 0\n";

pub struct Project {
    root: PathBuf,
    /// Projects take turns with the target folder.
    _turn: fs::File,
}

pub struct Output {
    pub succeeded: bool,
    pub stdout: String,
    /// Both streams.
    pub text: String,
}

impl Project {
    /// All projects share a target folder, so that xlang is compiled once.
    pub fn new(name: &str) -> Project {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cargo xlang").join(name);
        let turn =
            fs::File::create(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cargo-xlang.turn"))
                .unwrap();
        turn.lock().unwrap();
        let _ = fs::remove_dir_all(&root);
        let (project, checkout) =
            (Project { root, _turn: turn }, Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
        // Packages of one name and version would share their files.
        let version = format!("0.1.0-{name}");
        let manifest = |name: &str, features: &str, rest: &str| {
            format!(
                "[package]\nname = '{name}'\nversion = '{version}'\nedition = '2021'\n[dependencies]\n\
                 xlang-tune = {{ path = '{}', {features} }}\n{rest}",
                checkout.display()
            )
        };
        for (path, text) in [
            ("Cargo.toml", &*manifest("app", "features = ['frozen']", APPLICATION)),
            ("Cargo.lock", &fs::read_to_string(checkout.join("Cargo.lock")).unwrap_or_default()),
            ("src/lib.rs", include_str!("sources/lib.rs")),
            ("src/main.rs", include_str!("sources/main.rs")),
            ("../far/Cargo.toml", &manifest("far", "default-features = false", "[workspace]\n")),
            ("../far/src/lib.rs", include_str!("sources/far.rs")),
        ] {
            project.write(path, text);
        }
        project.state().for_each(|folder| fs::remove_dir_all(folder).unwrap());
        project
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join("app").join(path)
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    /// A line such as `xlang check` or `run --release`. Words with `=` before it are variables.
    pub fn command(&self, line: &str) -> Command {
        let words: Vec<_> = line.split(' ').collect();
        let (variables, words) =
            words.split_at(words.iter().take_while(|word| word.contains('=')).count());
        let is_tool = words[0] == "xlang";
        let mut command =
            Command::new(if is_tool { env!("CARGO_BIN_EXE_cargo-xlang") } else { env!("CARGO") });
        let inherited = std::env::vars_os().map(|(name, _)| name);
        for name in inherited.filter(|name| name.to_string_lossy().starts_with("XLANG_")) {
            command.env_remove(name);
        }
        command.envs(variables.iter().filter_map(|word| word.split_once('='))).args(words);
        command.current_dir(self.path("")).env("PWD", self.path(""));
        command.env("CARGO_TARGET_DIR", self.target());
        command
    }

    pub fn target(&self) -> PathBuf {
        self.root.with_file_name("target")
    }

    /// The folders in which the tool keeps its profiles and searches.
    pub fn state(&self) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(self.target().join("xlang")).into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).filter(|path| path.is_dir() && !path.ends_with("build"))
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> Output {
        let output = Output::of(&mut self.command(line));
        assert!(output.succeeded, "cargo {line}\n{}", output.text);
        assert!(!output.text.contains("xlang-record"), "cargo {line}\n{}", output.text);
        output
    }

    /// Runs a line that must fail, with no panic and with the lock left as it was.
    #[track_caller]
    pub fn fail(&self, line: &str) -> Output {
        let lock = || fs::read(self.path("xlang.lock")).ok();
        let (before, output) = (lock(), Output::of(&mut self.command(line)));
        assert!(
            !output.succeeded && !output.text.contains("panicked"),
            "cargo {line}\n{}",
            output.text
        );
        assert_eq!(lock(), before, "cargo {line}");
        output
    }
}

impl Output {
    pub fn of(command: &mut Command) -> Output {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Output { succeeded: output.status.success(), text: stderr + &stdout, stdout }
    }

    /// Asserts that one line holds all of `parts`.
    #[track_caller]
    pub fn has(&self, parts: &[&str]) -> &Output {
        let found = self.text.lines().any(|line| parts.iter().all(|part| line.contains(part)));
        assert!(found, "no line has {parts:?}:\n{}", self.text);
        self
    }
}
