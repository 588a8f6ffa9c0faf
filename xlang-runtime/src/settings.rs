//! The run-time variables, and the calls that set them from code.
//!
//! The environment is read once, when a setting is first needed. A call overrides its variable.

use crate::cpu::Isa;
use crate::decision::{self, Decision};
use crate::tuner::registry;
use std::ffi::CStr;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// When shapes are tuned: `XLANG_TUNE`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tune {
    /// Once a shape is hot, a little at a time.
    #[default]
    Auto,
    /// Fully, on a shape's first call.
    Eager,
    /// Never.
    Off,
}

/// One choice for every kernel: `XLANG_VARIANT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pin {
    /// The loop as written.
    Original,
    /// Counts, from 0, the variants that apply to a call, modulo their number.
    Variant(u32),
}

/// Where winners are kept between runs: `XLANG_CACHE`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Cache {
    /// Nowhere.
    #[default]
    Off,
    /// In the operating system's cache folder.
    On,
    /// In this folder.
    Folder(PathBuf),
}

/// Sets when shapes are tuned. After [`freeze`] they never are.
pub fn set_tune(tune: Tune) {
    change(|settings| settings.tune = tune);
    registry::withhold_all();
}

/// Pins every kernel or, with `None`, lets them choose again. Earlier decisions are forgotten.
pub fn set_variant(pin: Option<Pin>) {
    change(|settings| settings.pin = pin);
    registry::forget_all();
}

/// Sets the widest instruction set to use. Earlier decisions are forgotten.
pub fn set_isa(limit: Isa) {
    change(|settings| settings.isa = usable(limit));
    registry::forget_all();
}

/// Sets where winners are kept between runs. It applies to shapes that are not yet tuned.
pub fn set_cache(cache: Cache) {
    crate::tuner::cache::choose_folder(&cache);
    change(|settings| settings.cache = cache != Cache::Off);
}

/// Sets whether each new shape first runs every variant on copies, and panics if one disagrees.
pub fn set_verify(verify: bool) {
    change(|settings| settings.verify = verify);
    registry::withhold_all();
}

/// Sets whether each later decision is written to stderr.
pub fn set_log(log: bool) {
    change(|settings| settings.log = log);
}

/// Ends tuning for the process. Shapes keep their choices; new ones get the lock's or the model's.
pub fn freeze() {
    change(|settings| settings.frozen = true);
}

/// A snapshot of the settings. They fit one atomic word, so reading them takes no lock.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub tune: Tune,
    pub pin: Option<Pin>,
    /// The processor has it.
    pub isa: Isa,
    pub cache: bool,
    pub verify: bool,
    pub log: bool,
    pub frozen: bool,
}

/// Zero until the environment has been read.
static SETTINGS: AtomicU64 = AtomicU64::new(0);

impl Settings {
    pub fn current() -> Settings {
        match SETTINGS.load(SeqCst) {
            0 => Settings::load(),
            word => Settings::unpack(word),
        }
    }

    /// For a call that must not allocate. Only on Unix can it be the first to read the environment.
    pub fn for_realtime() -> Settings {
        if cfg!(unix) || SETTINGS.load(SeqCst) != 0 {
            Settings::current()
        } else {
            Settings::unset()
        }
    }

    pub fn announce(self, decision: &Decision) {
        if self.log {
            decision::print(format_args!("{decision}"));
        }
        decision.tell_listener();
    }

    fn unset() -> Settings {
        let (tune, pin, isa) = (Tune::Auto, None, Isa::best());
        Settings { tune, pin, isa, cache: false, verify: false, log: false, frozen: false }
    }

    #[cold]
    fn load() -> Settings {
        let tunes = [("auto", Tune::Auto), ("eager", Tune::Eager), ("off", Tune::Off)];
        let tune = |text: &str| one_of(text, &tunes);
        let pin = |text: &str| {
            one_of(text, &[("original", Pin::Original)]).or(text.parse().ok().map(Pin::Variant))
        };
        let isas = "scalar, sse2, avx2, avx512 or neon";
        let settings = Settings {
            tune: variable(c"XLANG_TUNE", "auto, eager or off", tune).unwrap_or_default(),
            pin: variable(c"XLANG_VARIANT", "original or a number", pin),
            isa: variable(c"XLANG_ISA", isas, Isa::from_name).map_or(Isa::best(), usable),
            cache: read(c"XLANG_CACHE", |text| switch(text) != Some(false)).unwrap_or(false),
            verify: variable(c"XLANG_VERIFY", "0 or 1", switch).unwrap_or(false),
            log: variable(c"XLANG_LOG", "0 or 1", switch).unwrap_or(false),
            frozen: false,
        };
        let first = SETTINGS.compare_exchange(0, settings.pack(), SeqCst, SeqCst);
        first.map_or_else(Settings::unpack, |_| settings)
    }

    fn pack(self) -> u64 {
        let (pinned, number) = match self.pin {
            None => (0, 0),
            Some(Pin::Original) => (1, 0),
            Some(Pin::Variant(number)) => (2, number),
        };
        let flags = [true, self.cache, self.verify, self.log, self.frozen];
        let flags = flags.iter().rev().fold(0, |all, &flag| all << 1 | u8::from(flag));
        let low = u32::from_le_bytes([flags, self.tune as u8, self.isa as u8, pinned]);
        u64::from(number) << 32 | u64::from(low)
    }

    fn unpack(word: u64) -> Settings {
        let [flags, tune, isa, pinned, ..] = word.to_le_bytes().map(usize::from);
        let [cache, verify, log, frozen] = [1, 2, 3, 4].map(|bit| flags >> bit & 1 == 1);
        let tune = [Tune::Auto, Tune::Eager, Tune::Off][tune];
        let pin = [None, Some(Pin::Original), Some(Pin::Variant((word >> 32) as u32))][pinned];
        Settings { tune, pin, isa: Isa::ALL[isa], cache, verify, log, frozen }
    }
}

fn change(edit: impl Fn(&mut Settings)) {
    Settings::current();
    let _ = SETTINGS.fetch_update(SeqCst, SeqCst, |word| {
        let mut settings = Settings::unpack(word);
        edit(&mut settings);
        Some(settings.pack())
    });
}

/// The widest supported instruction set that is no wider than `limit`.
pub(crate) fn usable(limit: Isa) -> Isa {
    Isa::supported().rfind(|isa| isa.rank() <= limit.rank()).unwrap_or(Isa::Scalar)
}

fn one_of<T: Copy>(text: &str, words: &[(&str, T)]) -> Option<T> {
    words.iter().find(|(word, _)| word.eq_ignore_ascii_case(text)).map(|&(_, value)| value)
}

pub(crate) fn switch(text: &str) -> Option<bool> {
    let on = one_of(text, &[("1", true), ("on", true), ("true", true)]);
    on.or(one_of(text, &[("0", false), ("off", false), ("false", false)]))
}

/// Whoever set a variable wrongly wanted something, so is told, whether or not the log is on.
fn variable<T>(name: &CStr, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
    read(name, |text| {
        let value = parse(text);
        if value.is_none() {
            let name = name.to_str().unwrap_or_default();
            decision::print(format_args!("{name}={text} is ignored; it must be {expected}"));
        }
        value
    })?
}

/// Hands over a variable that is not empty. Unlike `std::env`, this neither allocates nor locks.
#[cfg(unix)]
fn read<T>(name: &CStr, take: impl FnOnce(&str) -> T) -> Option<T> {
    use std::{ffi::c_char, ptr::NonNull};
    unsafe extern "C" {
        fn getenv(name: *const c_char) -> *mut c_char;
    }
    // SAFETY: `name` ends in a zero, and so does a result that is not null. It stays valid because
    // whoever changes the environment promises that no other thread is reading it.
    let value = unsafe { CStr::from_ptr(NonNull::new(getenv(name.as_ptr()))?.as_ptr()) };
    let text = value.to_str().unwrap_or("\u{fffd}").trim();
    (!text.is_empty()).then(|| take(text))
}

/// Hands over a variable that is not empty.
#[cfg(not(unix))]
fn read<T>(name: &CStr, take: impl FnOnce(&str) -> T) -> Option<T> {
    let value = std::env::var_os(name.to_str().ok()?)?;
    let text = value.to_str().unwrap_or("\u{fffd}").trim();
    (!text.is_empty()).then(|| take(text))
}
