//! `cargo xtask`: set-up, tests, benchmarks and releases.
//!
//! It depends on no other crate here, so it starts at once and builds only what a task needs.

mod bench;
mod otp_suites;
mod release;
mod setup;
mod shell;
mod targets;
mod test;
mod train;

use std::process::{Command, ExitCode};

use setup::Workspace;
use shell::Result;

const USAGE: &str = "\
usage: cargo xtask TASK

  run INPUT... [-- ARG...]   build joist, then build and run a program with it
  test [--require-llvm] [FILTER]
                             run the quick tests
  test --full [--require-llvm] [PART...]
                             run all tests, or some of the parts quick, configurations, slow,
                             emulated, targets, old-otp, whole-otp, install and miri
  conformance [--backend B] [--require-llvm] [--full | --tier T] [--record] [FILTER]
                             run the suites that hold the backends to one behaviour
  check-otp [OPTION...]      verify and compile all of erts, kernel, stdlib and compiler
  otp-suites [--backend B] [--again | --fresh] [--quick] [--limit SECONDS] [--jobs N]
             FOLDER [FILTER...]
                             run the suites in a source tree of OTP, on OTP and on joist
  bench [--runs N] [--backend B] [--pgo] [--profile] [FILTER]
                             time programs beside OTP, and measure the footprint; --pgo adds
                             profile-guided builds, and --profile shows where the time goes
  train                      take the profile of OTP's libraries that joist carries
  check-install              install joist in each way, and use it without the checkout
  dist [TRIPLE...]           write a release archive to target/dist, with the runtimes of all
                             targets or of these";

fn main() -> ExitCode {
    let mut arguments: Vec<_> = std::env::args().skip(1).collect();
    let task = if arguments.is_empty() { String::new() } else { arguments.remove(0) };
    let outcome = match task.as_str() {
        "run" => run_program(&arguments),
        "test" => test::test(&arguments),
        "conformance" => test::conformance(&arguments),
        "check-otp" => test::check_otp(&arguments),
        "otp-suites" => otp_suites::run(&arguments),
        "bench" => bench::run(&arguments),
        "train" => train::run(),
        "check-install" => release::check_install(),
        "dist" => release::dist(&arguments),
        "help" | "--help" | "-h" => {
            println!("{USAGE}");
            Ok(())
        }
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    outcome.map(|()| ExitCode::SUCCESS).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

fn run_program(arguments: &[String]) -> Result<()> {
    let joist = Workspace::find(false)?.prepare()?;
    let status = Command::new(joist).arg("run").args(arguments).status()?;
    std::process::exit(status.code().unwrap_or(1))
}
