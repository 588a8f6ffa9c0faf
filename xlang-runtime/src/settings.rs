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

// The places of the flags in that word.
const LOADED: usize = 0;
const CACHE: usize = 1;
const VERIFY: usize = 2;
const LOG: usize = 3;
const FROZEN: usize = 4;

impl Settings {
    pub fn current() -> Settings {
        match SETTINGS.load(SeqCst) {
            0 => Settings::load(read_locked),
            word => Settings::unpack(word),
        }
    }

    /// For a call that must not allocate. Only on Unix can it be the first to read the environment.
    pub fn for_realtime() -> Settings {
        match SETTINGS.load(SeqCst) {
            #[cfg(unix)]
            0 => Settings::load(read_without_allocating),
            #[cfg(not(unix))]
            0 => Settings::unset(),
            word => Settings::unpack(word),
        }
    }

    /// Whether it is known that neither the log nor verification is on. Quick even unoptimised.
    #[inline(always)]
    pub fn are_quiet() -> bool {
        SETTINGS.load(SeqCst) & (1 << LOADED | 1 << VERIFY | 1 << LOG) == 1 << LOADED
    }

    pub fn announce(self, decision: &Decision) {
        if self.log {
            decision::print(format_args!("{decision}"));
        }
        decision.tell_listener();
    }

    #[cfg(not(unix))]
    fn unset() -> Settings {
        let (tune, pin, isa) = (Tune::Auto, None, Isa::best());
        Settings { tune, pin, isa, cache: false, verify: false, log: false, frozen: false }
    }

    #[cold]
    fn load(read: Reader) -> Settings {
        let tunes = [("auto", Tune::Auto), ("eager", Tune::Eager), ("off", Tune::Off)];
        let tune = |text: &str| one_of(text, &tunes);
        let pin = |text: &str| {
            one_of(text, &[("original", Pin::Original)]).or(text.parse().ok().map(Pin::Variant))
        };
        let isas = "scalar, sse2, avx2, avx512 or neon";
        let settings = Settings {
            tune: variable(read, c"XLANG_TUNE", "auto, eager or off", tune).unwrap_or_default(),
            pin: variable(read, c"XLANG_VARIANT", "original or a number", pin),
            isa: variable(read, c"XLANG_ISA", isas, Isa::from_name).map_or(Isa::best(), usable),
            cache: variable(read, c"XLANG_CACHE", "", |text| Some(switch(text)))
                .is_some_and(|on| on != Some(false)),
            verify: variable(read, c"XLANG_VERIFY", "0 or 1", switch).unwrap_or(false),
            log: variable(read, c"XLANG_LOG", "0 or 1", switch).unwrap_or(false),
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
        let flag = |on: bool, place| u8::from(on) << place;
        let flags = flag(true, LOADED)
            | flag(self.cache, CACHE)
            | flag(self.verify, VERIFY)
            | flag(self.log, LOG)
            | flag(self.frozen, FROZEN);
        let low = u32::from_le_bytes([flags, self.tune as u8, self.isa as u8, pinned]);
        u64::from(number) << 32 | u64::from(low)
    }

    fn unpack(word: u64) -> Settings {
        let [flags, tune, isa, pinned, ..] = word.to_le_bytes().map(usize::from);
        let [cache, verify, log, frozen] =
            [CACHE, VERIFY, LOG, FROZEN].map(|bit| flags >> bit & 1 == 1);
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
fn variable<T>(
    read: Reader,
    name: &CStr,
    expected: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Option<T> {
    let mut value = None;
    read(name, &mut |text| {
        let text = text.unwrap_or("\u{fffd}").trim();
        if !text.is_empty() {
            value = parse(text);
            if value.is_none() {
                let name = name.to_str().unwrap_or_default();
                decision::print(format_args!("{name}={text} is ignored; it must be {expected}"));
            }
        }
    });
    value
}

/// Hands over a variable if it is set, as `None` if it is not text.
type Reader = fn(&CStr, &mut dyn FnMut(Option<&str>));

fn read_locked(name: &CStr, take: &mut dyn FnMut(Option<&str>)) {
    if let Some(value) = name.to_str().ok().and_then(std::env::var_os) {
        take(value.to_str());
    }
}

#[cfg(unix)]
fn read_without_allocating(name: &CStr, take: &mut dyn FnMut(Option<&str>)) {
    use std::{ffi::c_char, ptr::NonNull};
    unsafe extern "C" {
        fn getenv(name: *const c_char) -> *mut c_char;
    }
    // SAFETY: `name` ends in a zero, and so does a result that is not null. It stays valid because
    // whoever changes the environment promises that no other thread is reading it.
    unsafe {
        if let Some(value) = NonNull::new(getenv(name.as_ptr())) {
            take(CStr::from_ptr(value.as_ptr()).to_str().ok());
        }
    }
}
