//! Writes a winner into the right lock, and sees to it that the next build reads that lock.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;
use std::{env, fs};
use xlang_lock::{Case, Error, Lock, Section, Winner};
use xlang_runtime::dispatch::{ORIGINAL, Origin};
use xlang_runtime::selection::Subject;

/// Gives the lock's path, or `None` if the kernel has no lock that is the user's to write.
pub fn record(subject: &Subject, choice: usize) -> Result<Option<PathBuf>, Error> {
    let origin = &subject.kernel.origin;
    let own = || {
        is_in_workspace(origin.package)
            .then(|| Path::new(origin.package).join(xlang_lock::FILE_NAME))
    };
    let Some(path) = xlang_lock::application_lock()?.or_else(own) else { return Ok(None) };

    let section = Section {
        name: subject.kernel.name.to_string(),
        file: origin.file.to_owned(),
        source: origin.source,
        types: origin.types.to_owned(),
        cpu: subject.cpu().to_string(),
    };
    let shape = subject.shape.iter().map(|&(name, size)| (name.to_owned(), size)).collect();
    let is_new = !path.exists();
    Lock::update(&path, |lock| {
        let is_stale = |old: &Section| {
            (&old.name, &old.types) == (&section.name, &section.types)
                && origin.supersedes.contains(&old.source)
        };
        lock.sections.retain(|old, _| !is_stale(old));
        lock.insert(section, Case { shape }, winner(subject, choice));
    })?;
    if is_new {
        force_rebuild(origin);
    }
    Ok(Some(path))
}

fn winner(subject: &Subject, choice: usize) -> Winner {
    if choice == ORIGINAL {
        return Winner::Original;
    }
    let variant = subject.kernel.variant(choice);
    let fixed =
        subject.shape.iter().zip(0..u64::BITS).filter(|(_, bit)| variant.fixed >> bit & 1 == 1);
    Winner::Variant {
        schedule: variant.schedule.to_owned(),
        isa: variant.isa.to_string(),
        specialized: fixed.map(|((name, _), _)| (*name).to_owned()).collect(),
    }
}

/// Whether the package in this folder shares a workspace with the benchmark, which Cargo runs in its
/// own package's folder.
fn is_in_workspace(package: &str) -> bool {
    let workspace = |folder: &Path| {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        let output =
            cargo.args(["locate-project", "--workspace"]).current_dir(folder).output().ok()?;
        output.status.success().then_some(output.stdout)
    };
    let own = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or(".".into()));
    own == Path::new(package)
        || workspace(&own).is_some_and(|root| Some(root) == workspace(package.as_ref()))
}

/// A macro cannot watch a file that does not exist, so Cargo knows nothing of a new lock. It does
/// rebuild a crate whose source is newer, which reaches every profile. It also rebuilds xlang's own
/// library if that is gone, and then downloaded crates too. A new date would make a stale one look fresh.
fn force_rebuild(origin: &Origin) {
    let touch =
        |path: &Path| fs::File::options().append(true).open(path)?.set_modified(SystemTime::now());
    let source_touched = is_in_workspace(origin.package)
        && touch(&Path::new(origin.package).join(origin.file)).is_ok();
    let built =
        env::current_exe().ok().and_then(|benchmark| fs::read_dir(benchmark.parent()?).ok());
    let libraries = built
        .into_iter()
        .flatten()
        .flatten()
        .filter(|file| file.file_name().to_string_lossy().starts_with("libxlang-"));
    if libraries.filter(|library| fs::remove_file(library.path()).is_ok()).count() == 0
        && !source_touched
    {
        eprintln!(
            "xlang: run `cargo clean --release -p xlang-tune` once, so that Cargo sees the new lock"
        );
    }
}
