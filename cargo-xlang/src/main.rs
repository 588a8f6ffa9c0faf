//! `cargo xlang`: shows what xlang made of a crate's loops, and searches further than a build can.

mod asm;
mod check;
mod cli;
mod explain;
mod harness;
mod merge;
mod project;
mod report;
mod search;
mod show;
mod target;
mod tune;
mod work;

use clap::Parser;
use cli::{Cargo, Command};
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

fn main() -> ExitCode {
    let Cargo::Xlang(command) = Cargo::parse();
    let out = &mut std::io::stdout();
    let result = match command {
        Command::Explain(options) => explain::run(&options, out),
        Command::Tune(options) => tune::run(&options, out),
        Command::Merge(options) => merge::run(&options, out),
        Command::Asm(options) => asm::run(&options, out),
        Command::Report(options) => report::run(&options, out),
        Command::Check(options) => check::run(&options, out),
    };
    let is_closed_pipe = |error: &anyhow::Error| {
        error.downcast_ref::<std::io::Error>().is_some_and(|io| io.kind() == ErrorKind::BrokenPipe)
    };
    match result.and_then(|()| Ok(out.flush()?)) {
        Err(error) if !is_closed_pipe(&error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
