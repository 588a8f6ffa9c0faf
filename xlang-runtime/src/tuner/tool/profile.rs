//! Samples a workload's calls into the folder that `XLANG_PROFILE` names.
//!
//! Each thread counts the calls of each key, and times ever fewer of them. A sample is a line that
//! is written at once and stands for the calls since the last, so nothing waits for the process to
//! end. Fields have tabs between them:
//!
//! ```text
//! kernel   id  name  source  fingerprint  types  file  number of sizes  sizes..  arrays..
//! calls    id  key   calls   nanoseconds  sizes  alignments
//! snapshot id  key   sizes   file
//! refused  id  calls sizes   reason
//! missed   calls     place   types
//! ```

use super::super::clock::Stopwatch;
use super::super::race::CYCLES_PER_NANOSECOND;
use super::super::scratch::{Scratch, Which};
use super::{ENABLED, Saved, Snapshot};
use crate::dispatch::{Call, Candidates, Operand};
use crate::settings::Settings;
use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::fmt::{Arguments, Display};
use std::fs::File;
use std::hash::{BuildHasherDefault, Hasher};
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::ptr::from_ref;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

/// Samples of one key are at least this many nanoseconds of its work apart, once it has done that.
const GAP: f64 = 1e5;
/// The calls between two samples are at least this part of all so far.
const GROWTH: u64 = 32;
/// A thread with more keys than this starts counting afresh.
const MOST_KEYS: usize = 1 << 18;
/// So many keys of each kernel get a snapshot however little time they take.
const FREE_SNAPSHOTS: usize = 4;
/// Any other gets one when it has taken this part of the time.
const HOT_SHARE: f64 = 0.002;
const SNAPSHOT_BYTES: usize = 1 << 30;

#[derive(Clone, Copy, Default)]
struct Tally {
    calls: u64,
    /// The value of `calls` at the last sample, and at the next.
    sampled: u64,
    due: u64,
    nanoseconds: f64,
    choice: usize,
}

/// An address and a key, which is a hash already.
type Owner = (usize, u64);

#[derive(Default)]
struct Mixer(u64);

impl Hasher for Mixer {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }

    fn write_u64(&mut self, word: u64) {
        self.0 = (self.0 ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

type Tallies = HashMap<Owner, Tally, BuildHasherDefault<Mixer>>;

thread_local! {
    static TALLIES: RefCell<Tallies> = RefCell::default();
    /// Whether a kernel has just left its call to the loop as written.
    static WAS_REFUSED: Cell<bool> = const { Cell::new(false) };
}

/// Counts a call. While a thread ends there are no tallies, and no samples.
fn count(owner: Owner) -> Option<Tally> {
    let step = |tallies: &RefCell<Tallies>| {
        let mut tallies = tallies.borrow_mut();
        if tallies.len() > MOST_KEYS {
            tallies.clear();
        }
        let tally = tallies.entry(owner).or_default();
        tally.calls += 1;
        *tally
    };
    TALLIES.try_with(step).ok()
}

impl Tally {
    fn weight(&self) -> u64 {
        self.calls - self.sampled
    }

    /// Stores the tally after a sample of a call that took so long.
    fn close(mut self, owner: Owner, nanoseconds: f64) {
        self.nanoseconds += nanoseconds * self.weight() as f64;
        let interval = ((GAP / nanoseconds) as u64).min(self.calls / 4).max(self.calls / GROWTH);
        (self.sampled, self.due) = (self.calls, self.calls + interval);
        TALLIES.with_borrow_mut(|tallies| tallies.insert(owner, self));
    }
}

struct Log {
    /// The start of the name of each of this process's files.
    stem: PathBuf,
    file: File,
    start: Stopwatch,
    /// The keys that have a snapshot, for each kernel that has been described.
    kernels: HashMap<usize, HashSet<u64>>,
}

fn log() -> Option<MutexGuard<'static, Log>> {
    static LOG: LazyLock<Option<Mutex<Log>>> = LazyLock::new(|| {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let name = format!("{}-{}", std::process::id(), now.as_nanos());
        let stem = PathBuf::from(std::env::var_os("XLANG_PROFILE")?).join(name);
        let file = File::create(stem.with_extension("samples"));
        let file = file.unwrap_or_else(|error| fail(&error));
        Some(Mutex::new(Log { stem, file, start: Stopwatch::start(), kernels: HashMap::new() }))
    });
    LOG.as_ref().map(|log| log.lock().unwrap_or_else(PoisonError::into_inner))
}

/// A profile with holes in it would mislead, so the workload fails.
fn fail(error: &io::Error) -> ! {
    crate::decision::print(format_args!("the profile cannot be written: {error}"));
    std::process::exit(1)
}

fn list(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

impl Log {
    fn line(&mut self, fields: Arguments) {
        let line = format!("{fields}\n");
        self.file.write_all(line.as_bytes()).unwrap_or_else(|error| fail(&error));
    }

    /// The kernel's id, which a line describes when it is new.
    fn describe(&mut self, call: &Call, fingerprint: u64) -> usize {
        let (kernel, id) = (call.kernel, from_ref(call.kernel).addr());
        if !self.kernels.contains_key(&id) {
            let (origin, arrays) = (&kernel.origin, kernel.arrays.iter().map(|array| array.name));
            self.line(format_args!(
                "kernel\t{id}\t{}\t{}\t{fingerprint}\t{}\t{}\t{}\t{}",
                kernel.name,
                origin.source,
                origin.types,
                origin.file,
                kernel.sizes.len(),
                list(kernel.sizes.iter().copied().chain(arrays), "\t"),
            ));
        }
        self.kernels.entry(id).or_default();
        id
    }

    fn wants_snapshot(&self, id: usize, key: u64, nanoseconds: f64) -> bool {
        let taken = &self.kernels[&id];
        let is_hot = nanoseconds > HOT_SHARE * self.start.nanoseconds();
        !taken.contains(&key) && (taken.len() < FREE_SNAPSHOTS || is_hot)
    }

    fn save(&mut self, id: usize, call: &Call, snapshot: Option<Snapshot>) {
        let key = call.key.0;
        let is_new = self.kernels.entry(id).or_default().insert(key);
        let Some(snapshot) = snapshot.filter(|_| is_new) else { return };
        let path = self.stem.with_extension(format!("{id}-{key}.call"));
        let written =
            File::create(&path).and_then(|file| snapshot.write(&mut BufWriter::new(file)));
        written.unwrap_or_else(|error| fail(&error));
        let (sizes, name) = (list(call.shape(), " "), path.file_name().unwrap_or_default());
        self.line(format_args!("snapshot\t{id}\t{key}\t{sizes}\t{}", name.display()));
    }
}

/// Makes a call, in place of the tuner. False if the loop as written must run.
///
/// `fingerprint` tells the tool which guess of its nest the kernel is, and `arguments` are those of
/// a [`Snapshot`].
///
/// # Safety
/// `call` describes its kernel and its arrays truly, as the fields of those types say.
pub unsafe fn call(call: &Call, fingerprint: u64, arguments: &[u64]) -> bool {
    if ENABLED {
        let objection = (call.kernel.objection)(call.parameters);
        // A test that pins variants must find that they ran.
        if crate::testing::is_watching()
            && objection.is_none()
            && let Some(ran) = crate::testing::intercept(call, Settings::current())
        {
            WAS_REFUSED.set(!ran);
            return ran;
        }
        let ran = objection.is_none() && run(call, fingerprint, arguments);
        if !ran {
            refuse(call, fingerprint, objection.unwrap_or("a test of its data fails"));
        }
        ran
    } else {
        false
    }
}

fn run(call: &Call, fingerprint: u64, arguments: &[u64]) -> bool {
    let owner = (from_ref(call.kernel).addr(), call.key.0);
    let Some(mut tally) = count(owner) else { return false };
    // A choice that is sound for one call is sound for all that have its key.
    if tally.calls < tally.due {
        return (call.invoke)(tally.choice, call.operands, 1);
    }
    if tally.sampled == 0 {
        let candidates = Candidates::new(call, Settings::current().isa);
        tally.choice = candidates.by_lock().unwrap_or_else(|| candidates.by_model().choice);
    }
    let spent = tally.nanoseconds + f64::from(call.cycles(tally.choice)) / CYCLES_PER_NANOSECOND;
    let is_wanted = log().is_some_and(|mut log| {
        let id = log.describe(call, fingerprint);
        log.wants_snapshot(id, call.key.0, spent)
    });
    let snapshot = is_wanted.then(|| snapshot(call, arguments));

    let clock = Stopwatch::start().nanoseconds().min(Stopwatch::start().nanoseconds());
    let stopwatch = Stopwatch::start();
    let ran = (call.invoke)(tally.choice, call.operands, 1);
    let nanoseconds = (stopwatch.nanoseconds() - clock).max(1.0);

    if let Some(mut log) = log().filter(|_| ran) {
        let (id, key, calls) = (owner.0, owner.1, tally.weight());
        let alignment = |operand: &Operand| 1 << (first_row(operand).addr() | 64).trailing_zeros();
        let alignments = list(call.operands.iter().map(alignment), " ");
        let sizes = list(call.shape(), " ");
        log.line(format_args!("calls\t{id}\t{key}\t{calls}\t{nanoseconds}\t{sizes}\t{alignments}"));
        if let Some(snapshot) = snapshot {
            log.save(id, call, snapshot);
        }
    }
    tally.close(owner, nanoseconds);
    ran
}

fn rows(operand: &Operand) -> impl Iterator<Item = *mut u8> {
    // SAFETY: a `Call` promises a table of that many rows, and a `Scratch` makes one.
    let row = |row| operand.rows.map_or(operand.start, |_| unsafe { operand.as_rows().row(row) });
    (0..operand.rows.unwrap_or(1)).map(row)
}

fn first_row(operand: &Operand) -> *mut u8 {
    rows(operand).next().unwrap_or(operand.start)
}

/// `None` if the data is too large.
fn snapshot(call: &Call, arguments: &[u64]) -> Option<Snapshot> {
    // Its copies hold only initialised bytes, and only those that the call can touch.
    let scratch = Scratch::new(call, Which::All, SNAPSHOT_BYTES)?;
    let each = call.kernel.arrays.iter().zip(call.operands).zip(scratch.operands());
    let arrays = each.map(|((array, real), copy)| {
        let bytes = |operand: &Operand| operand.len.max(0) as u64 * array.element.bytes() as u64;
        let save = |(real_row, row): (*mut u8, *mut u8)| Saved {
            offset: real_row.addr() as u64 % 4096,
            size: bytes(real),
            // SAFETY: each row of a copy has `len` elements, and nothing else is using it.
            bytes: unsafe { std::slice::from_raw_parts(row, bytes(copy) as usize) }.to_vec(),
        };
        rows(real).zip(rows(copy)).map(save).collect()
    });
    Some(Snapshot { arguments: arguments.to_vec(), arrays: arrays.collect() })
}

/// Counts an event, and has `write` record it if it is sampled.
fn note(owner: Owner, write: impl FnOnce(&mut Log, u64)) {
    if let Some(tally) = count(owner).filter(|tally| tally.calls >= tally.due) {
        if let Some(mut log) = log() {
            write(&mut log, tally.weight());
        }
        tally.close(owner, 1.0);
    }
}

fn refuse(call: &Call, fingerprint: u64, reason: &'static str) {
    WAS_REFUSED.set(true);
    let owner = (reason.as_ptr().addr(), from_ref(call.kernel).addr() as u64);
    note(owner, |log, calls| {
        let (id, sizes) = (log.describe(call, fingerprint), list(call.shape(), " "));
        log.line(format_args!("refused\t{id}\t{calls}\t{sizes}\t{reason}"));
    });
}

/// Follows a call site whose nest no kernel ran. Unless a kernel refused it, no guess fitted the
/// `types` that the site's variables have. Always false.
pub fn missed(place: &'static str, types: &[(&str, &'static str)]) -> bool {
    if ENABLED && !WAS_REFUSED.replace(false) {
        let names = types
            .iter()
            .fold(0, |all: u64, (_, name)| all.rotate_left(7) ^ name.as_ptr().addr() as u64);
        note((place.as_ptr().addr(), names), |log, calls| {
            let types = list(types.iter().map(|(name, ty)| format!("{name}: {ty}")), ", ");
            log.line(format_args!("missed\t{calls}\t{place}\t{types}"));
        });
    }
    false
}

/// The name of the type that a tag stands for.
pub fn type_name<T: ?Sized>(_: crate::views::Tag<T>) -> &'static str {
    std::any::type_name::<T>()
}
