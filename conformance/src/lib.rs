//! The suites that check that all of joist's backends behave alike, and their runner.
//!
//! A suite is a function from the [`Context`] to its [`Check`]s, listed in `SUITES`.

mod apple;
mod case;
mod check;
mod compiler;
mod configuration;
mod destination;
mod embedding;
mod erlang;
mod faults;
mod frames;
mod generated;
mod machine;
mod natives;
mod nifs;
mod open_projects;
mod operators;
mod process;
mod projects;
mod qemu;
mod runner;
mod runtime;
mod stress;
mod table;
mod targets;
mod tier;
mod unix;
mod wine;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

pub use case::Case;
pub use check::{Check, Context, Failure, Outcome};
pub use configuration::Configuration;
pub use process::{Output, Run};
pub use tier::Tier;

const SUITES: &[fn(&Context) -> Vec<Check>] = &[
    // In the order of the table's rows.
    frames::checks,
    operators::checks,
    erlang::checks,
    generated::checks,
    embedding::checks,
    projects::checks,
    open_projects::checks,
    unix::checks,
    compiler::checks,
    natives::checks,
    targets::checks,
    apple::checks,
    faults::checks,
];

/// Runs the checks that the command line selects.
pub fn main() -> ExitCode {
    runner::run(SUITES).unwrap_or_else(|Failure(reason)| {
        eprintln!("error: {reason}");
        ExitCode::FAILURE
    })
}

/// The absolute form of a path from the root of the repository.
fn repository_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(relative)
}
