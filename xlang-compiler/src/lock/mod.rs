//! Finds a nest's entries in `xlang.lock`, and matches them with the variants that were compiled.

mod identity;

pub use identity::{Identity, Place, stable_hash};

use crate::environment::{Build, Mode};
use crate::ir::Nest;
use crate::kernel::Kernel;
use crate::request::Locked;
use proc_macro2::TokenStream;
use quote::quote;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;
use xlang_lock::{Case, Error, Lock, Section};

/// A nest's entries, the application's first.
pub struct Entries {
    identity: Identity,
    list: Vec<Entry>,
    /// The locks that exist, whether or not they could be read.
    files: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

struct Entry {
    cpu: String,
    case: Case,
    /// `None` for the loop as written.
    variant: Option<Locked>,
}

/// What the runtime is told of the lock.
#[derive(Default)]
pub struct Winners {
    pub identity: Identity,
    pub list: Vec<Winner>,
}

pub struct Winner {
    pub cpu: String,
    pub shape: Vec<(String, i64)>,
    /// An index into the kernel's variants, or `None` for the loop as written.
    pub variant: Option<usize>,
}

impl Entries {
    /// Reads the lock that `XLANG_LOCK` names, and the one beside the crate's manifest. The error is
    /// for a lock of the user's own; a dependency's only gets a warning.
    pub fn find(
        nest: &Nest,
        identity: Identity,
        place: &Place,
        build: &Build,
    ) -> Result<Entries, Error> {
        let mut entries =
            Entries { identity, list: Vec::new(), files: Vec::new(), warnings: Vec::new() };
        let application = xlang_lock::application_lock()?;
        if let Some(path) = &application {
            entries.add_file(path, nest, place, build)?;
            static TOLD: AtomicBool = AtomicBool::new(false);
            if entries.files.is_empty() && build.mode != Mode::Off && !TOLD.swap(true, Relaxed) {
                entries
                    .warnings
                    .push(format!("XLANG_LOCK names {}, which does not exist yet", path.display()));
            }
        }
        let shipped = place.package.as_ref().map(|folder| folder.join(xlang_lock::FILE_NAME));
        if let Some(path) = shipped.filter(|path| Some(path) != application.as_ref()) {
            match entries.add_file(&path, nest, place, build) {
                Err(error) if !place.is_primary => {
                    entries.warnings.push(format!("{error}; this lock is not used"))
                }
                result => result?,
            }
        }
        Ok(entries)
    }

    fn add_file(
        &mut self,
        path: &Path,
        nest: &Nest,
        place: &Place,
        build: &Build,
    ) -> Result<(), Error> {
        if path.is_file() && std::fs::File::open(path).is_ok() {
            self.files.push(path.to_owned());
        }
        if let Some(lock) = read_once(path)? {
            self.add(&lock, &path.display().to_string(), nest, place, build);
        }
        Ok(())
    }

    fn add(&mut self, lock: &Lock, path: &str, nest: &Nest, place: &Place, build: &Build) {
        let (name, types) = (place.nest_name(), self.identity.types.clone());
        let is_namesake = |section: &Section| section.nest() == name && section.types == types;
        for (section, winners) in lock.sections.iter().filter(|(section, _)| is_namesake(section)) {
            if section.source != self.identity.source {
                if place.was_once(section) && !self.identity.supersedes.contains(&section.source) {
                    self.identity.supersedes.push(section.source);
                    self.warn(format!(
                        "{path} has entries for `{}` from before it was changed, and they are not used; \
                         record its winners again, or delete them",
                        section.name
                    ));
                }
                continue;
            }
            for (case, winner) in winners {
                if self.list.iter().any(|entry| entry.cpu == section.cpu && entry.case == *case) {
                    continue;
                }
                let variant = match winner {
                    xlang_lock::Winner::Original => Ok(None),
                    xlang_lock::Winner::Variant { schedule, isa, specialized } => {
                        // The rest are for other targets.
                        let mut isas =
                            build.arch.isas().iter().filter(|&&isa| build.compiles_for(isa));
                        let Some(&isa) = isas.find(|known| known.machine().name == isa) else {
                            continue;
                        };
                        let parsed =
                            schedule.parse().map_err(|error| format!("`{schedule}`: {error}"));
                        parsed.and_then(|schedule| {
                            Ok(Some(Locked {
                                schedule,
                                isa,
                                shape: shape(nest, case, specialized)?,
                            }))
                        })
                    }
                };
                match variant {
                    Ok(variant) => self.list.push(Entry {
                        cpu: section.cpu.clone(),
                        case: case.clone(),
                        variant,
                    }),
                    Err(why) => self
                        .warn(format!("{path} has an entry for `{name}` that is not used: {why}")),
                }
            }
        }
    }

    fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// The variants to compile, each once.
    pub fn requests(&self) -> Vec<Locked> {
        let mut requests = Vec::new();
        for variant in self.list.iter().filter_map(|entry| entry.variant.as_ref()) {
            if !requests.contains(variant) {
                requests.push(variant.clone());
            }
        }
        requests
    }

    /// Finds each entry's variant. One that is missing was refused by the legality check.
    pub fn resolve(&mut self, kernel: &Kernel) -> Winners {
        let mut list = Vec::new();
        for Entry { cpu, case, variant } in std::mem::take(&mut self.list) {
            let position = |locked: &Locked| {
                let wanted = (&locked.schedule, locked.isa, &locked.shape);
                kernel.variants.iter().position(|v| (&v.schedule, v.isa, &v.shape) == wanted)
            };
            match variant.as_ref().map(|locked| position(locked).ok_or(&locked.schedule)).transpose() {
                Ok(variant) => list.push(Winner { cpu, shape: case.shape, variant }),
                Err(schedule) => self.warn(format!(
                    "`{schedule}` in xlang.lock is not a legal schedule for this nest, and is not used"
                )),
            }
        }
        Winners { identity: self.identity.clone(), list }
    }

    /// Items that make Cargo rebuild the crate when a lock changes.
    pub fn watch(&self) -> TokenStream {
        let paths = self.files.iter().filter_map(|path| path.to_str());
        quote!(#(const _: &[::core::primitive::u8] = ::core::include_bytes!(#paths);)*)
    }
}

fn shape(
    nest: &Nest,
    case: &Case,
    specialized: &[String],
) -> Result<crate::request::Shape, String> {
    let mut shape = Vec::new();
    for (name, value) in case.shape.iter().filter(|(name, _)| specialized.contains(name)) {
        let id = nest.params.ids().find(|&id| nest.params[id].name == *name);
        let id = id.ok_or_else(|| format!("the nest has no size `{name}`"))?;
        if !crate::ir::Poly::constant(i128::from(*value)).is_moderate() {
            return Err(format!("{value} is too large to specialise"));
        }
        shape.push((id, *value));
    }
    shape.sort_unstable();
    Ok(shape)
}

/// Every nest of a crate reads the same files, and this code runs unoptimised. An editor keeps the
/// macro loaded while files change, so their times and lengths are compared.
fn read_once(path: &Path) -> Result<Option<Arc<Lock>>, Error> {
    type Stamp = Option<(Option<SystemTime>, u64)>;
    static READ: Mutex<Vec<(PathBuf, Stamp, Arc<Lock>)>> = Mutex::new(Vec::new());
    let stamp = path.metadata().ok().map(|file| (file.modified().ok(), file.len()));
    let mut read = READ.lock().unwrap_or_else(PoisonError::into_inner);
    read.retain(|(other, other_stamp, _)| other != path || *other_stamp == stamp);
    if let Some((.., lock)) = read.iter().find(|(other, ..)| other == path) {
        return Ok(Some(Arc::clone(lock)));
    }
    let lock = Lock::read(path)?.map(Arc::new);
    read.extend(lock.clone().map(|lock| (path.to_owned(), stamp, lock)));
    Ok(lock)
}
