//! The commands, run on a project as a user runs them.

mod project;

use project::{Output, Project};
use serde_json::{Value, json};
use std::process::Stdio;
use std::time::Duration;
use xlang_lock::{Lock, Winner};

/// The budget never ends these searches, however slow the machine.
const TUNE: &str = "xlang tune --budget 1h";

fn winners(project: &Project) -> Vec<(String, Winner)> {
    let lock = Lock::read(&project.path("xlang.lock")).unwrap().unwrap();
    let each = lock.sections.into_iter().flat_map(|(section, winners)| {
        winners.into_values().map(move |winner| (section.name.clone(), winner))
    });
    each.collect()
}

#[test]
fn explain_and_asm_show_what_the_macro_saw() {
    let project = Project::new("shown");
    project
        .run("xlang explain")
        .has(&["app::linalg::mxm#0 (f64, fp = exact)", "lib.rs:4:9"])
        .has(&["reduction: c[i * n + j], carried by p"])
        .has(&["<= c.len()"])
        .has(&["x[i] * (1.0 + 2.0)"])
        .has(&["app::first_negative: a loop runs as written", "`return`"])
        .has(&["|", "return Some(i);"])
        .has(&["to change:", "fixed range"]);

    let json = project.run("xlang explain far::blend#0 --json --shape n=50").stdout;
    let nest = &serde_json::from_str::<Value>(&json).unwrap()[0]["nests"][0];
    assert_eq!((&nest["name"], &nest["shape"]), (&json!("far::blend#0"), &json!({ "n": 50 })));
    assert!(nest["guard"].as_array().unwrap().contains(&json!("n <= ld")), "{nest}");
    assert!(nest["variants"][0]["cycles"].as_f64().unwrap() > 100.0, "{nest}");

    let code = project.run("xlang explain mxm --code 1").stdout;
    assert!(syn::parse_file(&code).is_ok() && code.lines().count() > 20, "{code}");

    project
        .fail("xlang explain mxn")
        .has(&["no tuned function", "`mxn`"])
        .has(&["app::linalg::mxm"]);
    project.fail("xlang explain mxm --code 99").has(&["no variant 99"]);
    project.fail("xlang explain mxm --shape q=3").has(&["`q`"]);
    project.fail("xlang asm first_negative").has(&["nothing here is tuned"]);

    let asm = project.run("xlang asm triple");
    asm.has(&["app::triple#0 (f32), variant 1: vectorize(i)"])
        .has(&["bottleneck:"])
        .has(&["hint:"]);
    asm.has(&["vector width:", "bits; spills: 0; loads per operation: 0.50"]).has(&["mul"]);
}

#[test]
fn a_lock_is_tuned_used_reported_and_checked() {
    let project = Project::new("tuned");
    project.write(
        ".cargo/config.toml",
        "[env]\nXLANG_LOCK = { value = 'xlang.lock', relative = true }",
    );
    project.fail("xlang check").has(&["there is no xlang.lock"]);
    project.fail("xlang report").has(&["no search to report"]);

    project
        .run(&format!("{TUNE} --candidates 6 -- run --release -- multiply overlap wrap"))
        .has(&["app::linalg::mxm#0 (f64)", "m=5 k=4 n=6", " 6  ", "specialised"])
        .has(&["far::blend#0 ran as written in 1 call", "n=9 ld=2", "n <= ld"])
        .has(&["lib.rs:32", "no variant is for its types", "Wrapping<i16>"]);
    project.run(&format!("{TUNE} --candidates 1 -- run -- triple blend"));
    let winners = winners(&project);
    let names: Vec<_> = winners.iter().map(|(name, _)| name).collect();
    assert_eq!(names, ["app::linalg::mxm#0", "app::triple#0", "far::blend#0"]);
    let Winner::Variant { schedule, specialized, .. } = &winners[0].1 else {
        panic!("{winners:?}")
    };
    assert_eq!(specialized, &["m", "k", "n"]);

    // In the tool's folder, xlang's macros are compiled already.
    let mut frozen = project.command("run --release --config profile.release.opt-level=1");
    frozen.args([
        "--config=profile.release.lto=false",
        "--config=profile.release.package.xlang-runtime.debug=1",
    ]);
    frozen.env("CARGO_TARGET_DIR", project.target().join("xlang/build"));
    Output::of(frozen.args(["--", "multiply", "triple", "blend"]))
        .has(&["mxm#0 m=5 k=4 n=6 ->", schedule, "lock]"])
        .has(&["triple#0", "lock]"])
        .has(&["far::blend#0", "lock]"]);

    project.run("xlang report -o page.html");
    let page = project.read("page.html");
    assert!(
        page.contains("<svg")
            && page.contains("y[i * ld + j] += x[j];")
            && page.contains("peak of")
    );
    assert!(!page.contains("src=") && !page.contains("<link"));

    project.run("xlang check --cpu native").has(&["up to date (winners: 3)"]);
    project.fail("xlang check --cpu native --cpu vax-1").has(&["mxm#0", "no winner for `vax-1`"]);
    let lock = project.read("xlang.lock");
    project.write("xlang.lock", &lock.replacen(schedule, "reverse(p)", 1));
    project.fail("xlang check").has(&["mxm#0", "`reverse(p)` is not a legal schedule"]);
    project.write("xlang.lock", &lock);
    let source = project.read("src/lib.rs");
    project.write(
        "src/lib.rs",
        &source
            .replace("c[i * n + j] +=", "c[i * n + j] -=")
            .replace("scaler!(triple", "scaler!(thrice"),
    );
    project.write("src/main.rs", "fn main() {}");
    project.fail("xlang check").has(&["mxm#0", "has changed"]).has(&["triple#0", "no such nest"]);
    project.run("xlang check --prune").has(&["up to date (winners: 1)"]);
}

#[test]
fn a_search_survives_an_interrupt_and_its_shards_merge() {
    let project = Project::new("shared");
    let shard = |which| format!("{TUNE} --strategy exhaustive --shard {which} --candidates");
    let journal = || {
        let files = project.state().flat_map(walkdir::WalkDir::new).flatten();
        let journals = files.filter(|file| file.path().ends_with("journal.jsonl"));
        journals.flat_map(|file| std::fs::read_to_string(file.path())).collect::<String>()
    };

    let mut command = project.command(&format!("{} 9999 -- run -- multiply", shard("1/2")));
    let mut search = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while journal().matches("Timed").count() < 3 {
        assert!(search.try_wait().unwrap().is_none(), "the search ended by itself");
        std::thread::sleep(Duration::from_millis(100));
    }
    search.kill().unwrap();
    search.wait().unwrap();
    let before = journal();
    let resumed = project.run(&format!("{} 3 -- run -- multiply", shard("1/2")));
    assert!(!resumed.has(&["Resuming"]).text.contains("Running"), "{}", resumed.text);
    assert_eq!(journal(), before, "it measured again");

    project.fail("xlang merge").has(&["shards missing of 2: 2"]);
    project.run(&format!("{} 3 -- run -- multiply", shard("2/2")));
    assert!(!project.path("xlang.lock").exists());
    project.run("xlang merge").has(&["app::linalg::mxm#0", "m=5 k=4 n=6"]);
    assert_eq!(winners(&project).len(), 1);

    project
        .run(&format!("{TUNE} --candidates 4 -- run -- scatter"))
        .has(&["through `to` with no collisions"]);
    let is_tested = |line: &str| line.contains("distinct(to), vectorize") && line.contains("Timed");
    assert!(journal().lines().any(is_tested), "{}", journal());

    project.fail(&format!("{TUNE} -- run -- multiply crash")).has(&["the workload failed"]);
    project.fail(&format!("{TUNE} -- run -- wrap")).has(&["called no kernel"]).has(&["Wrapping"]);
    project.fail(&format!("{TUNE} -- build")).has(&["`run`, `test` or `bench`"]);
    project.fail("xlang tune --budget 1ms -- run -- blend").has(&["the budget ended the search"]);
}

#[test]
fn a_crate_without_xlang_is_refused() {
    let project = Project::new("bare");
    project.write("Cargo.toml", "[package]\nname = 'bare'\nedition = '2021'\n[workspace]\n");
    for line in ["explain", "asm", "check", "report", "merge", "tune -- run"] {
        project.fail(&format!("xlang {line}")).has(&["uses xlang", "cargo add xlang-tune"]);
    }
}
