//! The format is a promise: `version-1.lock` must open in every release, and is never edited.

use std::fs;
use xlang_lock::{Case, Lock, Winner};

const VERSION_1: &str = include_str!("version-1.lock");

fn error(text: &str) -> String {
    text.parse::<Lock>().unwrap_err().to_string()
}

#[test]
fn version_1_reads_and_is_written_back_alike() {
    let lock: Lock = VERSION_1.parse().unwrap();
    assert!(lock.to_string().lines().eq(VERSION_1.lines()), "{lock}");
    let (section, winners) = lock.sections.iter().nth(2).unwrap();
    assert_eq!(
        (section.crate_name(), section.nest(), section.source),
        ("app", "mxm#0", 0x9f3c_5a0e_41d2_7b68)
    );
    let shape = ["m", "k", "n"].map(|name| (name.to_owned(), 10)).to_vec();
    let schedule = "order(i, p, j), jam(i, 4), vectorize(j)".to_owned();
    let winner = Winner::Variant { schedule, isa: "avx2".into(), specialized: vec!["n".into()] };
    assert_eq!(winners[&Case { shape }], winner);
}

#[test]
fn the_way_a_file_was_saved_or_merged_does_not_matter() {
    let lock: Lock = VERSION_1.parse().unwrap();
    let (head, sections) = VERSION_1.split_at(VERSION_1.find("[[kernel]]").unwrap());
    let reversed: String = sections
        .rsplit("[[kernel]]")
        .filter(|part| !part.is_empty())
        .map(|part| format!("[[kernel]]{part}"))
        .collect();
    for text in [
        VERSION_1.replace("\r\n", "\n").replace('\n', "\r\n"),
        format!("\u{feff}{VERSION_1}"),
        VERSION_1.replace("winners = [", "\n# A remark.\nwinners = [ # Another."),
        format!("{head}{reversed}{sections}"),
    ] {
        assert_eq!(text.parse().as_ref(), Ok(&lock), "{text}");
    }
    assert_eq!("".parse(), Ok(Lock::default()));
}

#[test]
fn any_name_survives() {
    let mut lock: Lock = VERSION_1.parse().unwrap();
    let (mut section, _) = lock.sections.pop_first().unwrap();
    section.file = "src/\"it's\"\n=======\n\\größe.rs".into();
    let case = Case { shape: vec![("a[\"b\"].len()".into(), i64::MIN)] };
    lock.insert(section.clone(), case, Winner::Original);
    lock.insert(section, Case { shape: Vec::new() }, Winner::Original);
    assert_eq!(lock.to_string().parse(), Ok(lock));
}

#[test]
fn errors_name_the_line() {
    for (old, new, expected) in [
        ("types = \"f64\"", "types = u8", "line 19: string values must be quoted"),
        ("types = \"f64\"", "<<<<<<< HEAD", "line 19: a merge conflict is unresolved"),
        ("types = \"f64\"", "types = 64", "line 19: expected a string"),
        ("types = \"f64\"", "", "line 15: `types` is missing"),
        ("threads = 8 }", "threads = 8 }, pool = 8", "line 12: unknown key `pool`"),
        ("m = 1,", "m = 1.5,", "line 22: expected an integer"),
        ("[\"n\"]", "[\"q\"]", "line 34: expected the name of one of the shape's sizes"),
        ("version = 1", "", "line 1: expected `version = 1`"),
        (
            "version = 1",
            "version = 2\nsyntax of the future",
            "line 2: this lock has the newer format 2",
        ),
    ] {
        let message = error(&VERSION_1.replacen(old, new, 1));
        assert!(message.starts_with(&format!("xlang.lock, {expected}")), "{message}");
    }
    assert!(error(&format!("version = 1\nkernel = {}", "[".repeat(100_000))).contains("line 2"));
}

#[test]
fn an_update_keeps_other_entries_and_never_overwrites_what_it_cannot_read() {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("lock-update");
    fs::create_dir_all(&folder).unwrap();
    let path = folder.join("xlang.lock");
    let add = |size: i64| {
        Lock::update(&path, |lock| {
            let section = lock.sections.keys().next().unwrap().clone();
            lock.insert(section, Case { shape: vec![("n".into(), size)] }, Winner::Original);
        })
    };
    fs::write(&path, VERSION_1).unwrap();
    let writers = if cfg!(unix) { 8 } else { 1 };
    std::thread::scope(|scope| {
        (0..writers).for_each(|size| drop(scope.spawn(move || add(size).unwrap())))
    });
    let text = fs::read_to_string(&path).unwrap();
    assert_eq!(text.matches("{ n = ").count(), writers as usize);
    assert!(text.lines().filter(|line| !line.contains("{ n = ")).eq(VERSION_1.lines()));

    for unreadable in [&b"version = 2\n"[..], b"version = 1\n=======\n", b"\xff\xfev\0"] {
        fs::write(&path, unreadable).unwrap();
        assert!(add(1).unwrap_err().line.is_some());
        assert_eq!(fs::read(&path).unwrap(), unreadable);
    }
}
