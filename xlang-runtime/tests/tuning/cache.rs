//! The disk cache, with racing processes, damage and changed code.

use crate::model::*;
use std::collections::BTreeSet;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use xlang_runtime::cpu::Isa;
use xlang_runtime::dispatch::{Variant, variant};
use xlang_runtime::settings::{self, Cache, Tune};

fn new_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("cache-{name}"));
    let _ = fs::remove_dir_all(&folder);
    folder
}

fn files(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// The log of one call, as in a new process.
fn fresh_run(folder: &Path, code: u64) -> String {
    settings::set_cache(Cache::Folder(folder.to_owned()));
    assert_eq!(adder_with(|kernel| kernel.origin.code = code).call(20), 2);
    lines().join("\n")
}

#[test]
fn a_second_run_starts_on_the_winner_unless_the_code_or_processor_changed() {
    let (_turn, folder) = (alone(Tune::Eager), new_folder("second-run"));
    assert!(fresh_run(&folder, 1).contains("tuned"));
    assert_eq!(fresh_run(&folder, 1), "app::add#0 n=20 -> b [scalar, cache]");
    assert!(fresh_run(&folder, 2).contains("tuned"));
    settings::set_isa(Isa::Scalar);
    assert_eq!(fresh_run(&folder, 1).contains("tuned"), Isa::best() != Isa::Scalar);
}

#[test]
fn damage_costs_only_the_tuning_and_is_logged() {
    let (_turn, folder) = (alone(Tune::Eager), new_folder("damage"));
    fresh_run(&folder, 1);
    let file = files(&folder).remove(0);
    let whole = fs::read_to_string(&file).unwrap();
    let cut = (0..whole.len() - 1).step_by(7).map(|len| whole.as_bytes()[..len].to_vec());
    for bytes in
        cut.chain([whole.replace("2 scalar b", "3 scalar c").into_bytes(), vec![0xff; 3 << 20]])
    {
        fs::write(&file, bytes).unwrap();
        let log = fresh_run(&folder, 1);
        assert!(log.contains("is damaged") && log.contains("tuned"), "{log}");
        assert_eq!(fs::read_to_string(&file).unwrap(), whole);
    }
}

#[test]
fn a_garbled_file_with_a_right_checksum_names_only_candidates() {
    let (_turn, folder) = (alone(Tune::Eager), new_folder("garbled"));
    // The call does not meet the condition of `c`.
    static GUARDED: [Variant; 4] = {
        let [original, a, b, _] = VARIANTS;
        [original, a, b, variant("c", Isa::Scalar, 0, 1, 0)]
    };
    let run = || {
        settings::set_cache(Cache::Folder(folder.clone()));
        adder_with(|kernel| kernel.variants = &GUARDED).call(20)
    };
    run();
    let file = files(&folder).remove(0);
    let whole = fs::read_to_string(&file).unwrap();
    let body = whole.rsplit_once("# checksum").unwrap().0;
    let mut random = fastrand::Rng::with_seed(0);
    let mut choices = BTreeSet::new();
    for _ in 0..200 {
        let winner = ["1 scalar a", "3 scalar c", "4 scalar d", "-1", "99999999999999999999 é"];
        let body = body.replace("2 scalar b", random.choice(winner).unwrap());
        let mut letters: Vec<char> = body.chars().collect();
        for _ in 0..random.usize(..3) {
            let at = random.usize(..letters.len());
            letters[at] = random.choice([' ', '\n', '\0', '3', 'f', 'é']).unwrap();
        }
        let body = String::from_iter(letters);
        let sum = BuildHasherDefault::<DefaultHasher>::new().hash_one(&body);
        fs::write(&file, format!("{body}# checksum {sum:016x}\n")).unwrap();
        choices.insert(run());
    }
    assert_eq!(Vec::from_iter(choices), [1, 2]);
}

#[test]
fn a_cache_that_cannot_be_written_is_logged() {
    let (_turn, folder) = (alone(Tune::Eager), new_folder("unwritable"));
    fresh_run(&folder, 1);
    let file = files(&folder).remove(0);
    assert!(fresh_run(&file.join("under a file"), 1).contains("the cache cannot be written"));
    // The last step of writing fails, as any does on a full disk.
    fs::remove_file(&file).and_then(|()| fs::create_dir(&file)).unwrap();
    assert!(fresh_run(&folder, 1).contains("the cache cannot be written"));
    assert_eq!(files(&folder), [file], "nothing is left behind");
}

#[test]
fn reading_writes_nothing() {
    let (_turn, folder) = (alone(Tune::Eager), new_folder("read-only"));
    fresh_run(&folder, 1);
    let times =
        || [&folder, &files(&folder)[0]].map(|path| path.metadata().unwrap().modified().unwrap());
    let before = times();
    assert!(fresh_run(&folder, 1).ends_with("cache]"));
    assert_eq!(times(), before);
}

#[test]
fn the_folder_is_bounded_and_only_our_files_are_removed() {
    let (_turn, folder) = (alone(Tune::Eager), new_folder("bounded"));
    fs::create_dir_all(&folder).unwrap();
    let others = ["notes.txt", "my.winners"].map(str::to_owned);
    let ours = (0..1100)
        .map(|number| format!("{number:016x}.winners"))
        .chain([format!("{0:016x}.{0:016x}.unfinished", 1)]);
    for name in ours.chain(others.clone()) {
        fs::File::create(folder.join(name)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    fresh_run(&folder, 1);
    assert_eq!(files(&folder).len(), 1024 + others.len());
    assert!(others.iter().all(|name| folder.join(name).exists()));
    assert!(fresh_run(&folder, 1).ends_with("cache]"));
}

#[test]
fn processes_race_and_one_is_killed() {
    if is_child() {
        let adder = adder();
        loop {
            (40..70).for_each(|n| assert_eq!(adder.call(n), 2));
            if std::env::var_os("WRITE_FOR_EVER").is_none() {
                return;
            }
            let shapes = (1..127).flat_map(|n| (1..64).map(move |conditions| (n, conditions)));
            shapes.for_each(|(n, conditions)| {
                assert_eq!(adder.add(&[0.0; 127][..n], &mut [0.0; 127], conditions), 2)
            });
        }
    }
    let folder = new_folder("race");
    let variables =
        [("XLANG_TUNE", "eager"), ("XLANG_LOG", "1"), ("XLANG_CACHE", folder.to_str().unwrap())];
    let mut victim = child(&variables)
        .env("WRITE_FOR_EVER", "1")
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let racers: Vec<_> = (0..7)
        .map(|_| child(&variables).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
        .collect();
    let outputs: Vec<_> = racers.into_iter().map(|racer| racer.wait_with_output()).collect();
    victim.kill().and_then(|()| victim.wait()).unwrap();
    for log in outputs.into_iter().chain([child(&variables).output()]).map(log) {
        assert!(!log.contains("cannot"), "{log}");
    }
    assert_eq!(log(child(&variables).output()).matches("cache]").count(), 30);
}
