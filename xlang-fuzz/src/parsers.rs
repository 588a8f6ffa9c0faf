//! Garbled locks, schedules and definitions. Each must give an error or a result, never a panic,
//! and a schedule that is still accepted must still compute what the source does.

use crate::program::Numbers;
use crate::subject::{InputTally, Sizes, Subject};
use crate::{brute, lowered, schedules};
use fastrand::Rng;
use quote::{ToTokens, format_ident};
use std::panic::{self, AssertUnwindSafe};
use syn::parse::Parser;
use xlang_compiler::frontend::read_nests;
use xlang_compiler::request::Fp;
use xlang_compiler::schedule::{Attribute, Definition, Definitions, Schedule, Site, spaces};
use xlang_compiler::target::Isa;
use xlang_lock::Lock;
use xlang_runtime::cpu::CpuClass;

const LOCK: &str = include_str!("../../xlang-lock/tests/version-1.lock");

const FUNCTION: &str = "fn f(m: usize, n: usize, k: usize, x: &[f32], y: &[f32], a: &mut [f32]) {
    for i in 0..m { for j in 0..n { for p in 0..k { a[i * n + j] += x[i * k + p] * y[p * n + j]; } } }
}";

const DEFINITIONS: &str = "
    pub fn rows(l, U) {
        rewrite {
            for l in LO..HI { for J in START..END { BODY } }
            =>
            for l in (LO..HI).step_by(U) {
                for J in START..END { for copy in 0..U { if l + copy < HI { BODY(l = l + copy) } } }
            }
        },
        unroll(copy, full),
    }
    fn both(a, b, T) { V in 2..=3, rows!(a, T), vectorize(b, width = 4), unroll(p, V), where V < 9 }";

/// What takes the place of a token, beside the text's own.
const WORDS: &str = "0 1 -1 3 63 64 65 1000 1048576 2147483648 4294967296 9223372036854775807 \
    -9223372036854775808 340282366920938463463374607431768211456 1e9 0x10 ' \" \\ é \u{feff} \0 \
    ( ) [ ] { } , . .. ..= = ! # r#for _ full where in both rows";

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// Of each kind of text, how many were refused and how many accepted.
    pub locks: [usize; 2],
    pub schedules: [usize; 2],
    pub definitions: [usize; 2],
}

pub struct Garbler(Subject);

impl Default for Garbler {
    fn default() -> Garbler {
        let nest = read_nests(FUNCTION).expect("a nest").remove(0);
        let (rng, tally) = (&mut Rng::with_seed(0), &mut InputTally::default());
        let subject = Subject::new(nest, Sizes::Small, Numbers::Any, rng, tally);
        Garbler(subject.ok().flatten().expect("a guard"))
    }
}

type Test = fn(&Garbler, &str) -> Result<bool, String>;

impl Garbler {
    /// # Errors
    /// The text that one of the parsers gets wrong.
    pub fn run(&self, seed: u64, tally: &mut Tally) -> Result<(), String> {
        let rng = &mut Rng::with_seed(seed);
        let schedule = schedules::random(&self.0.prepared.nest, Isa::Avx512, rng).to_string();
        let kinds: [(&str, Test, _); 3] = [
            (LOCK, Garbler::lock, &mut tally.locks),
            (&schedule, Garbler::schedule, &mut tally.schedules),
            (DEFINITIONS, Garbler::definitions, &mut tally.definitions),
        ];
        for (text, test, counts) in kinds {
            let text = garble(text, rng);
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| test(self, &text)));
            let outcome = outcome.unwrap_or_else(|_| Err("a panic".to_owned()));
            let is_accepted = outcome.map_err(|what| format!("seed {seed}: {what} on\n{text}"))?;
            counts[usize::from(is_accepted)] += 1;
        }
        Ok(())
    }

    fn lock(&self, text: &str) -> Result<bool, String> {
        let Ok(lock) = text.parse::<Lock>() else { return Ok(false) };
        let known = CpuClass::parse("amd-26-2 avx512 48K 1024K 32768K").ok_or("no class")?;
        for class in lock.sections.keys().filter_map(|section| CpuClass::parse(&section.cpu)) {
            if known.distance(&class) < known.distance(&known) {
                return Err(format!("{class} is nearer to {known} than that is itself"));
            }
        }
        let is_kept = lock.to_string().parse().as_ref() == Ok(&lock);
        is_kept.then_some(true).ok_or_else(|| "printing changes the lock".to_owned())
    }

    /// As a lock's winner is read.
    fn schedule(&self, text: &str) -> Result<bool, String> {
        let Ok(schedule) = text.parse::<Schedule>() else { return Ok(false) };
        if schedule.to_string().parse::<Schedule>().ok().as_ref() != Some(&schedule) {
            return Err("printing changes the schedule".to_owned());
        }
        match brute::compilers(&self.0.prepared.nest, &self.0.legality, &schedule) {
            Some(scheduled) => lowered::check(&self.0, scheduled, Isa::Avx2).map(|_| true),
            None => Ok(false),
        }
    }

    fn definitions(&self, text: &str) -> Result<bool, String> {
        let nest = &self.0.prepared.nest;
        let accept = || {
            let (members, mut known) =
                (Definition::parse_all.parse_str(text)?, Definitions::default());
            for Definition { name, .. } in &members {
                known.add(&name.to_token_stream(), name.clone(), members.clone());
            }
            let call =
                Attribute { name: format_ident!("schedule"), arguments: "both!(i, j, 2)".parse()? };
            let found = spaces(&[call], &[Site { nest, on_loops: Vec::new() }], &known)?;
            found.iter().try_for_each(|space| space.diagnose(nest, &[], Fp::Exact))
        };
        Ok(accept().is_ok())
    }
}

/// Drops, repeats or replaces a few tokens, or cuts the text short.
fn garble(text: &str, rng: &mut Rng) -> String {
    let letters: Vec<char> = text.chars().collect();
    let tokens = letters.chunk_by(|a, b| a.is_alphanumeric() && b.is_alphanumeric());
    let mut tokens: Vec<String> = tokens.map(String::from_iter).collect();
    let words: Vec<_> = WORDS.split(' ').collect();
    for _ in 0..rng.usize(1..3).min(tokens.len()) {
        let numbers = (0..tokens.len()).filter(|&at| tokens[at].parse::<u32>().is_ok());
        let number = rng.choice(numbers.collect::<Vec<_>>());
        let [at, other] = [(); 2].map(|()| rng.usize(..tokens.len()));
        match (rng.u8(..10), number) {
            (0..4, Some(at)) => tokens[at] = words[rng.usize(..14)].to_owned(),
            (4, _) => tokens[at].clear(),
            (5, _) => tokens[at] = tokens[at].repeat(rng.usize(2..300)),
            (6, _) => tokens[at] = tokens[other].clone(),
            (7, _) => tokens.truncate(at + 1),
            _ => tokens[at] = words[rng.usize(..words.len())].to_owned(),
        }
    }
    tokens.concat()
}
