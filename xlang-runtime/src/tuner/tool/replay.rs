//! Times and verifies a kernel's variants on a [`Snapshot`], as its command line asks.
//!
//! ```text
//! SNAPSHOT CHANGES time MILLISECONDS CHOICE..    prints `choice nanoseconds` for each that ran
//! SNAPSHOT CHANGES verify CHOICE                 the same, or panics if it is not the plain loop's equal
//! ```
//!
//! `CHANGES` lowers some of the snapshot's arguments, as in `0=64,2=1`, or is `-`.

use super::super::clock::Stopwatch;
use super::super::rehearsal::{Rehearsal, THOROUGH};
use super::super::verify;
use super::{ENABLED, Saved, Snapshot};
use crate::Rows;
use crate::dispatch::{Call, Candidates, ORIGINAL, Operand};
use crate::settings::Settings;
use std::fs::File;
use std::io::BufReader;
use std::str::FromStr;

/// A choice leaves once it has had so many samples and trails by so much.
const MARGINS: [(u32, f64); 3] = [(2, 3.0), (6, 1.4), (24, 1.12)];
/// A call that takes longer, in nanoseconds, is not repeated for want of a second sample.
const LONG: f64 = 2e7;

/// A snapshot's data, laid out as it was. It lives as long as the process.
pub struct Loaded {
    pub arguments: Vec<u64>,
    arrays: Vec<Vec<*mut u8>>,
}

impl Loaded {
    #[inline]
    pub fn flat<T>(&self, array: usize) -> *mut T {
        self.arrays[array][0].cast()
    }

    #[inline]
    pub fn rows<T>(&self, array: usize) -> Rows<T> {
        Rows::new(self.arrays[array].as_ptr().cast())
    }
}

fn number<T: FromStr>(text: &str) -> T {
    text.parse().unwrap_or_else(|_| panic!("`{text}` is not a number"))
}

/// Reads the snapshot that the command line names.
///
/// # Panics
/// If it cannot.
pub fn load() -> Loaded {
    if ENABLED {
        let mut words = std::env::args_os().skip(1);
        let file = File::open(words.next().unwrap_or_default());
        let snapshot = file.and_then(|file| Snapshot::read(&mut BufReader::new(file)));
        let Snapshot { mut arguments, arrays } = snapshot.expect("the snapshot cannot be read");
        let changes = words.next().unwrap_or_default().to_string_lossy().into_owned();
        for (at, value) in changes.split(',').filter_map(|change| change.split_once('=')) {
            let argument = &mut arguments[number::<usize>(at)];
            *argument = number::<u64>(value).min(*argument);
        }
        let lay_out = |rows: Vec<Saved>| {
            let period = if rows.len() == 1 { 4096 } else { 64 };
            rows.into_iter().map(|row| place(row, period)).collect()
        };
        Loaded { arguments, arrays: arrays.into_iter().map(lay_out).collect() }
    } else {
        unreachable!("only cargo xlang builds programs that replay")
    }
}

fn place(row: Saved, period: usize) -> *mut u8 {
    let memory = vec![0u8; row.size as usize + period].leak();
    let start = (row.offset as usize).wrapping_sub(memory.as_ptr().addr()) % period;
    memory[start..][..row.bytes.len()].copy_from_slice(&row.bytes);
    memory[start..].as_mut_ptr()
}

/// Does what the command line asks, in place of the tuner. False if the guard fails.
///
/// # Safety
/// `call` describes its kernel and its arrays truly, as the fields of those types say.
pub unsafe fn decide(call: &Call) -> bool {
    if ENABLED && (call.kernel.objection)(call.parameters).is_none() {
        let words: Vec<_> = std::env::args_os().map(|word| word.display().to_string()).collect();
        let candidates = Candidates::new(call, Settings::current().isa);
        match &words[3..] {
            [verb, choice] if verb == "verify" => check(candidates, number(choice)),
            [verb, limit, choices @ ..] if verb == "time" => {
                let choices = choices.iter().map(|choice| number(choice));
                let sound = choices.filter(|&one| one == ORIGINAL || candidates.contains(one));
                time(candidates, sound.collect(), number::<f64>(limit) * 1e6);
            }
            _ => panic!("the command line is not understood"),
        }
        return true;
    }
    false
}

fn check(candidates: Candidates, choice: usize) {
    let (call, ran) = (candidates.call, std::cell::Cell::new(false));
    let invoke = |other: usize, operands: &[Operand], repeats: u32| {
        let stopwatch = Stopwatch::start();
        let done = [ORIGINAL, choice].contains(&other) && (call.invoke)(other, operands, repeats);
        if done {
            println!("{other} {}", stopwatch.nanoseconds());
            ran.set(ran.get() || other == choice);
        }
        done
    };
    let call = &Call { invoke: &invoke, ..*call };
    verify::once_for_each_shape(Candidates { call, ..candidates });
    assert!(ran.get(), "the variant did not run");
}

/// Choices take turns for up to `limit` nanoseconds, and each is judged by its least time.
fn time(candidates: Candidates, choices: Vec<usize>, limit: f64) {
    let rehearsal = Rehearsal::new(candidates, &THOROUGH);
    let mut rehearsal = rehearsal.expect("the call writes more than can be copied");
    let stopwatch = Stopwatch::start();
    let Some(repeats) = choices.first().and_then(|&first| rehearsal.calibrate(first)) else {
        return;
    };
    // Times are compared between processes, so none may include a restoring of the data, or the clock.
    let (is_short, repeats) = (repeats > 1, repeats.min(rehearsal.streak));
    let clock = (0..16).map(|_| Stopwatch::start().nanoseconds()).fold(f64::INFINITY, f64::min);
    let mut least = vec![f64::INFINITY; choices.len()];
    let mut running: Vec<_> = (0..choices.len()).collect();
    for round in 1.. {
        running.retain(|&at| {
            // Real calls find their code in the caches and their branches learnt.
            if is_short {
                rehearsal.time(choices[at], repeats.div_ceil(4));
            }
            let time = rehearsal.time(choices[at], repeats);
            let time = time.map(|time| (time - clock / f64::from(repeats)).max(0.1));
            time.inspect(|&time| least[at] = least[at].min(time)).is_some()
        });
        let lead = least.iter().copied().fold(f64::INFINITY, f64::min);
        let trails = |time: f64, (samples, by): (u32, f64)| round >= samples && time > by * lead;
        // The first is what the others are compared with, so it stays.
        running.retain(|&at| at == 0 || !MARGINS.iter().any(|&margin| trails(least[at], margin)));
        if running.is_empty() || (stopwatch.nanoseconds() > limit && (round > 2 || lead > LONG)) {
            break;
        }
    }
    for (choice, time) in choices.iter().zip(least).filter(|(_, time)| time.is_finite()) {
        println!("{choice} {time}");
    }
}
