//! A lock's life, through Cargo: recorded, edited, overridden, frozen, broken and outdated.
//!
//! It is one test, because each stage builds on the files and artifacts of the one before.

mod project;

use project::Project;

const NEAR_LOCK: &str = "work/near/xlang.lock";
const RUN: &str = "run --release";

#[test]
fn winners_are_recorded_and_shipped() {
    let project = Project::new();
    project.cargo(RUN).has(&["near::shift#0 n=24 -> ", "model"]);
    a_benchmark_records_winners(&project);
    edited_entries_are_compiled_if_legal(&project);
    an_application_tunes_its_dependencies(&project);
    a_frozen_build_holds_no_tuner(&project);
    only_the_users_own_broken_lock_is_an_error(&project);
    a_changed_nest_does_not_use_its_entries(&project);
    project.cargo("CARGO_PROFILE_RELEASE_PANIC=abort build --release -p firmware");
}

/// The library's lock, with these lines in place of its winners.
fn with_winners(project: &Project, winners: &[&str]) -> String {
    let lock = project.read(NEAR_LOCK);
    let head = lock.split("winners = [").next().unwrap();
    format!("{head}winners = [\n{}\n]\n", winners.join(",\n"))
}

fn a_benchmark_records_winners(project: &Project) {
    project.cargo("bench --bench select -- --test");
    project.cargo("bench --bench select -- original");
    assert!(!project.path(NEAR_LOCK).exists(), "not every variant was measured");

    let output = project.cargo("bench --bench select");
    output.has(&["work/near::shift#0 f64 n=24/0: "]).has(&["far::shift#0", "set XLANG_LOCK"]);
    assert_eq!(project.read(NEAR_LOCK).matches("shape = { n = ").count(), 2);
    assert!(!project.path("far/xlang.lock").exists());
    project.cargo(RUN).has(&["near::shift#0 n=24", "lock"]).has(&["near::shift#0 n=50", "lock"]);
    project.cargo("package -p near --list --allow-dirty").has(&["xlang.lock"]);
}

fn edited_entries_are_compiled_if_legal(project: &Project) {
    let winners = [
        "{ shape = { n = 24 }, isa = 'scalar', schedule = 'reverse(i)' }",
        "{ shape = { n = 25 }, isa = 'scalar', schedule = 'unroll(i' }",
        "{ shape = { n = 50 }, specialized = ['n'], isa = 'scalar', schedule = 'unroll(i, 7)' }",
    ];
    project.write(NEAR_LOCK, &with_winners(project, &winners));
    let output = project.cargo(RUN);
    output
        .has(&["warning", "`reverse(i)`", "not a legal schedule"])
        .has(&["warning", "`unroll(i`"]);
    output.has(&["near::shift#0 n=24", "model"]);
    output.has(&["near::shift#0 n=50 -> unroll(i, 7) [scalar, lock]"]);
    project.write(NEAR_LOCK, &with_winners(project, &winners[2..]));
}

fn an_application_tunes_its_dependencies(project: &Project) {
    let shipped = with_winners(
        project,
        &["{ shape = { n = 24 }, isa = 'scalar', schedule = 'unroll(i, 11)' }"],
    );
    project.write("far/xlang.lock", &shipped.replace("near::", "far::"));
    let own = project.read(NEAR_LOCK);

    let output = project.cargo("XLANG_LOCK=app.lock run --release");
    output.has(&["far::shift#0 n=24 -> unroll(i, 11) [scalar, lock]"]);
    output.has(&["warning", "app.lock, which does not exist"]);
    project.cargo("XLANG_LOCK=app.lock bench --bench select -- far::");
    assert_eq!(project.read(NEAR_LOCK), own);
    let recorded = project.read("work/app.lock");
    let (head, _) = recorded.split_once("{ shape").unwrap();
    project.write(
        "work/app.lock",
        &format!("{head}{{ shape = {{ n = 24 }}, schedule = 'original' }}]"),
    );
    project
        .cargo("XLANG_LOCK=app.lock run --release")
        .has(&["far::shift#0 n=24 -> original (lock)"]);
}

fn a_frozen_build_holds_no_tuner(project: &Project) {
    let mentions = |text: &str| {
        let program = format!("target/release/app{}", std::env::consts::EXE_SUFFIX);
        String::from_utf8_lossy(&std::fs::read(project.path(&program)).unwrap()).contains(text)
    };
    assert!(mentions("XLANG_TUNE"));
    let output = project.cargo("XLANG_BUILD=frozen XLANG_VARIANT=original run --release");
    output.has(&["near::shift#0 n=50 -> unroll(i, 7) [scalar, lock]"]);
    output.has(&["near::shift#0 n=24", "model"]);
    assert!(!mentions("XLANG_TUNE"));

    project
        .cargo("XLANG_BUILD=off run --release")
        .has(&["near::shift#0 -> original (this build has no variants)"]);
}

fn only_the_users_own_broken_lock_is_an_error(project: &Project) {
    project.write("far/xlang.lock", "version = 99\n");
    project.cargo(RUN).has(&["warning", "newer format 99"]).has(&["far::shift#0 n=24", "model"]);

    let good = project.read(NEAR_LOCK);
    project.write(NEAR_LOCK, &good.replace("[[kernel]]", "<<<<<<< HEAD\n[[kernel]]"));
    let output = project.try_cargo("XLANG_BUILD=off build --release -p near -p app");
    assert!(!output.has(&["error", "xlang.lock, line 4: a merge conflict"]).succeeded);
    project.write(NEAR_LOCK, &good);
}

fn a_changed_nest_does_not_use_its_entries(project: &Project) {
    let (source, old) = (project.read("work/near/src/lib.rs"), project.read(NEAR_LOCK));
    let hash = old.lines().find(|line| line.starts_with("source")).unwrap();
    let section = &old[old.find("[[kernel]]").unwrap()..];
    project.write(NEAR_LOCK, &(old.clone() + &section.replace("shift#0", "other#0")));
    project.write("work/near/src/lib.rs", &source.replace("y[i + 1] + x[i]", "x[i] + y[i + 1]"));
    project
        .cargo(RUN)
        .has(&["warning", "before it was changed"])
        .has(&["near::shift#0 n=50", "model"]);

    project.cargo("bench --bench select -- near::");
    let new = project.read(NEAR_LOCK);
    assert!(new.matches(hash).count() == 1 && new.contains("other#0"), "{new}");
}
