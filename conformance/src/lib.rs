//! The suites that hold joist's backends to one behaviour, and the runner that tabulates them.
//!
//! A suite is a function from the [`Context`] to its [`Check`]s, listed in `SUITES`.

mod case;
mod check;
mod compiler;
mod configuration;
mod embedding;
mod erlang;
mod faults;
mod frames;
mod generated;
mod machine;
mod natives;
mod operators;
mod process;
mod projects;
mod runner;
mod table;
mod targets;
mod unix;

pub use case::Case;
pub use check::{Check, Context, Failure, Verdict};
pub use configuration::Configuration;
pub use process::{Ended, Run};

const SUITES: &[fn(&Context) -> Vec<Check>] = &[
    // One a line, in the order of the table.
    frames::checks,
    operators::checks,
    erlang::checks,
    generated::checks,
    embedding::checks,
    projects::checks,
    unix::checks,
    compiler::checks,
    natives::checks,
    targets::checks,
    faults::checks,
];

/// Runs the checks that the command line selects.
pub fn main() -> std::process::ExitCode {
    runner::run(SUITES)
}
