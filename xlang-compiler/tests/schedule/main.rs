//! File tests of the schedule language: the manual's examples, and the pages in `cases/`.
//!
//! In a page, each `text` block is what the `rust` block before it gives. A `rust` block that holds
//! only attributes puts them on the last function. `XLANG_BLESS=1` rewrites the `text` blocks.

mod example;
mod garbled;
mod pasting;
mod planning;
mod threading;

use example::Context;
use std::path::Path;

fn check_page(path: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    let page = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let mut blocks: Vec<String> = page.split("```").map(str::to_owned).collect();
    let (mut context, mut source, mut wrong) = (Context::default(), String::new(), String::new());
    let mut examples = 0;
    for block in blocks.iter_mut().skip(1).step_by(2) {
        if let Some(code) = block.strip_prefix("rust\n") {
            source = context.read(code);
        } else if block.starts_with("text\n") {
            let actual = format!("text\n{}\n", context.run(&source));
            if *block != actual {
                wrong += &format!("\n{source}\nshould give {block}but gives {actual}");
            }
            (*block, examples) = (actual, examples + 1);
        }
    }
    assert!(examples > 0, "{} has no examples", path.display());
    if std::env::var_os("XLANG_BLESS").is_some() {
        std::fs::write(&path, blocks.join("```")).unwrap();
    } else {
        assert!(wrong.is_empty(), "{} is out of date:{wrong}", path.display());
    }
}

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[test]
        fn $name() {
            check_page($path);
        }
    )*};
}

pages! {
    manual_of_schedules: "../docs/schedules.md",
    manual_of_rules: "../docs/rules.md",
    manual_of_threads: "../docs/threads.md",
    threads: "tests/schedule/cases/threads.md",
    trees: "tests/schedule/cases/trees.md",
    spaces: "tests/schedule/cases/spaces.md",
    tables: "tests/schedule/cases/tables.md",
    legality: "tests/schedule/cases/legality.md",
    rules: "tests/schedule/cases/rules.md",
}
