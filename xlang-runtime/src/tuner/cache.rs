//! The disk cache: one small text file for each kernel, build and class of processor.
//!
//! A file is replaced whole, by a rename, and ends in a checksum. So readers need no lock, and a
//! writer that is killed leaves the old file. When two writers race, one's winner may be lost, which
//! costs only its tuning. Nothing read here is trusted: it can only name one of a call's candidates.

use crate::cpu::CpuClass;
use crate::dispatch::{Candidates, Kernel};
use crate::settings::{self, Cache};
use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, RandomState};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{env, fs};

/// In a file, the oldest winners make room.
const MOST_WINNERS: usize = 512;
/// In the folder, the files that were written longest ago make room.
const MOST_FILES: usize = 1024;
const MOST_BYTES: u64 = 1 << 20;
/// An unfinished file of this age belongs to a writer that died.
const ABANDONED: Duration = Duration::from_secs(3600);

/// What this process knows. It is never locked while the disk is in use.
struct Memory {
    /// `None` until it is first needed or chosen.
    folder: Option<Option<PathBuf>>,
    /// The winners of each file, by the file's number.
    files: BTreeMap<u64, Arc<Winners>>,
}

/// Keys with their variants, oldest first.
type Winners = Vec<(u64, String)>;

fn memory() -> MutexGuard<'static, Memory> {
    static MEMORY: Mutex<Memory> = Mutex::new(Memory { folder: None, files: BTreeMap::new() });
    MEMORY.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn choose_folder(cache: &Cache) {
    let folder = match cache {
        Cache::Off => None,
        Cache::On => system_folder(),
        Cache::Folder(folder) => std::path::absolute(folder).ok(),
    };
    *memory() = Memory { folder: Some(folder), files: BTreeMap::new() };
}

fn system_folder() -> Option<PathBuf> {
    let path = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let root = if cfg!(windows) {
        path("LOCALAPPDATA")
    } else if cfg!(target_vendor = "apple") {
        path("HOME").map(|home| home.join("Library/Caches"))
    } else {
        path("XDG_CACHE_HOME").or_else(|| path("HOME").map(|home| home.join(".cache")))
    };
    Some(root?.join("xlang"))
}

fn folder() -> io::Result<PathBuf> {
    let from_environment = || match env::var_os("XLANG_CACHE")? {
        word if word.to_str().and_then(|word| settings::switch(word.trim())) == Some(true) => {
            system_folder()
        }
        folder => std::path::absolute(folder).ok(),
    };
    let folder = memory().folder.get_or_insert_with(from_environment).clone();
    folder.ok_or_else(|| io::Error::other("there is no cache folder"))
}

/// What the cache has for a call.
pub struct Recalled {
    pub choice: Option<usize>,
    /// Set for the first call that finds its file damaged or unreadable.
    pub trouble: Option<String>,
}

pub fn recall(candidates: Candidates) -> Recalled {
    let (call, number) = (candidates.call, file_number(candidates));
    let (known, mut trouble) = (memory().files.get(&number).cloned(), None);
    let winners = known.unwrap_or_else(|| {
        let loaded = folder().and_then(|folder| read(&file_in(&folder, number)));
        let loaded = loaded.unwrap_or_else(|error| {
            trouble = Some(format!("the cache cannot be read: {error}"));
            Winners::new()
        });
        memory().files.entry(number).or_insert(Arc::new(loaded)).clone()
    });
    let choice = winners.iter().find(|(key, _)| *key == call.key.0).and_then(|(_, variant)| {
        let choice = variant.split(' ').next()?.parse().ok()?;
        (candidates.contains(choice) && *variant == describe(call.kernel, choice)).then_some(choice)
    });
    Recalled { choice, trouble }
}

/// Adds a winner. The result says what went wrong, if anything did.
pub fn keep(candidates: Candidates, choice: usize) -> Option<String> {
    let (call, number) = (candidates.call, file_number(candidates));
    let stored = folder().and_then(|folder| {
        let path = file_in(&folder, number);
        // Reading it again keeps what other processes have added.
        let mut winners = read(&path).unwrap_or_default();
        let known = memory().files.get(&number).cloned().unwrap_or_default();
        let lost = known.iter().filter(|(key, _)| winners.iter().all(|(other, _)| other != key));
        winners.splice(..0, lost.cloned().collect::<Winners>());
        winners.retain(|(key, _)| *key != call.key.0);
        winners.push((call.key.0, describe(call.kernel, choice)));
        winners.drain(..winners.len().saturating_sub(MOST_WINNERS));

        let mut text = format!("# {} on {}\n", call.kernel.name, CpuClass::current(candidates.isa));
        text.extend(winners.iter().map(|(key, variant)| format!("{key:016x} {variant}\n")));
        memory().files.insert(number, Arc::new(winners));
        let is_new = !path.exists();
        fs::create_dir_all(&folder)
            .and_then(|()| write(&path, &text))
            .map_err(|error| about(&folder, error))?;
        if is_new {
            make_room(&folder);
        }
        Ok(())
    });
    stored.err().map(|error| format!("the cache cannot be written: {error}"))
}

fn describe(kernel: &Kernel, choice: usize) -> String {
    let variant = kernel.variant(choice);
    format!("{choice} {} {}", variant.isa, variant.schedule)
}

/// Equal for equal values in every run of one program.
fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// It changes with the generated code and the processor. The id of one of this crate's types changes
/// with the versions of the crate and of rustc.
fn file_number(candidates: Candidates) -> u64 {
    let Kernel { name, origin, .. } = candidates.call.kernel;
    let toolchain = (std::any::TypeId::of::<Kernel>(), env!("CARGO_PKG_VERSION"));
    hash((name, origin.code, CpuClass::current(candidates.isa), toolchain))
}

fn file_in(folder: &Path, number: u64) -> PathBuf {
    folder.join(format!("{number:016x}.winners"))
}

fn about(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// A file that is missing holds no winners.
fn read(path: &Path) -> io::Result<Winners> {
    let mut bytes = Vec::new();
    match fs::File::open(path).and_then(|file| file.take(MOST_BYTES).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Winners::new()),
        result => result.map_err(|error| about(path, error))?,
    };
    let winners = std::str::from_utf8(&bytes).ok().and_then(parse);
    winners.ok_or_else(|| io::Error::other(format!("{} is damaged", path.display())))
}

fn parse(text: &str) -> Option<Winners> {
    let (body, sum) = text.rsplit_once("# checksum ")?;
    (u64::from_str_radix(sum.trim_end(), 16) == Ok(hash(body))).then_some(())?;
    let winner = |line: &str| {
        let (key, variant) = line.split_once(' ')?;
        Some((u64::from_str_radix(key, 16).ok()?, variant.to_owned()))
    };
    body.lines().skip(1).map(winner).collect()
}

fn write(path: &Path, body: &str) -> io::Result<()> {
    // Process ids repeat across the machines that share a folder, so the name is random.
    let unfinished =
        path.with_extension(format!("{:016x}.unfinished", RandomState::new().hash_one(0)));
    let text = format!("{body}# checksum {:016x}\n", hash(body));
    let written = fs::write(&unfinished, text).and_then(|()| fs::rename(&unfinished, path));
    written.inspect_err(|_| drop(fs::remove_file(&unfinished)))
}

/// Removes only files that are named as this module names them.
fn make_room(folder: &Path) {
    let mut finished = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let (name, written) =
            (entry.file_name(), entry.metadata().and_then(|file| file.modified()));
        let (Some((number, rest)), Ok(written)) =
            (name.to_str().and_then(|name| name.split_once('.')), written)
        else {
            continue;
        };
        if number.len() != 16 || u64::from_str_radix(number, 16).is_err() {
            continue;
        }
        if rest == "winners" {
            finished.push((written, entry.path()));
        } else if rest.ends_with(".unfinished")
            && written.elapsed().is_ok_and(|age| age > ABANDONED)
        {
            let _ = fs::remove_file(entry.path());
        }
    }
    finished.sort_unstable();
    for (_, path) in &finished[..finished.len().saturating_sub(MOST_FILES)] {
        let _ = fs::remove_file(path);
    }
}
