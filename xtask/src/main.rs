//! `cargo xtask`: set-up, tests, benchmarks and releases.
//!
//! It depends on no other crate here, so it starts at once and builds only what a task needs.

mod bench;
mod release;
mod setup;
mod shell;

use std::process::{Command, ExitCode};

use setup::Workspace;
use shell::{Result, run};

const USAGE: &str = "\
usage: cargo xtask TASK

  run INPUT... [-- ARG...]   build joist, then build and run a program with it
  test [--require-llvm]      run all tests
  conformance [--backend B] [--require-llvm] [--exhaustive] [--record] [FILTER]
                             run the suites that hold the backends to one behaviour
  check-otp [OPTION...]      verify and compile all of erts, kernel, stdlib and compiler
  bench [--runs N] [--backend B] [FILTER]
                             time programs beside OTP, and measure the footprint
  check-install              install joist in each way, and use it without the checkout
  dist                       write a release archive to target/dist";

fn main() -> ExitCode {
    let mut arguments: Vec<_> = std::env::args().skip(1).collect();
    let task = if arguments.is_empty() { String::new() } else { arguments.remove(0) };
    let outcome = match task.as_str() {
        "run" => run_program(&arguments),
        "test" => test(&arguments),
        "conformance" => conformance(&arguments),
        "check-otp" => check_otp(&arguments),
        "bench" => bench::run(&arguments),
        "check-install" => release::check_install(),
        "dist" => release::dist(),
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

fn test(arguments: &[String]) -> Result<()> {
    let (flags, filters): (Vec<_>, Vec<_>) =
        arguments.iter().partition(|it| *it == "--require-llvm");
    let workspace = Workspace::find(!flags.is_empty())?;
    workspace.prepare()?;
    run(workspace.cargo("test").arg("--no-fail-fast").arg("--").args(filters))
}

fn conformance(arguments: &[String]) -> Result<()> {
    let workspace = Workspace::find(arguments.iter().any(|it| it == "--require-llvm"))?;
    run(workspace.cargo("test").args(["--test", "conformance", "--"]).args(arguments))
}

/// Builds one program that keeps every module of OTP's core, with the verifier on.
fn check_otp(options: &[String]) -> Result<()> {
    let joist = Workspace::find(false)?.prepare()?;
    let mut build = Command::new(&joist);
    build.current_dir(shell::root()).args(["build", "--verify", "examples/ring.erl"]);
    build.arg("-o").arg(shell::target_folder().join("whole-otp")).args(options);
    let mut count = 0;
    for application in shell::list(&setup::otp_root(&joist)?.join("lib"))? {
        let name = shell::name(&application).split('-').next().unwrap_or_default();
        if ["erts", "kernel", "stdlib", "compiler"].contains(&name) {
            for file in shell::list(&application.join("ebin"))? {
                if let Some(module) = shell::name(&file).strip_suffix(".beam") {
                    build.args(["--keep", module]);
                    count += 1;
                }
            }
        }
    }
    run(&mut build)?;
    println!("{count} modules translate, verify, compile and link");
    Ok(())
}
