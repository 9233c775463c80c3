//! `cargo xtask test`: the quick tests, and with `--full` the parts that take too long for them.

use std::process::Command;
use std::time::Instant;

use crate::release;
use crate::setup::{self, Workspace};
use crate::shell::{self, Result, run};
use crate::targets::Tools;

/// Names the installation of an older OTP, for the part `old-otp`.
const OLD_OTP: &str = "JOIST_OLD_OTP";

enum Outcome {
    Passed,
    Skipped(String),
}

struct Part {
    name: &'static str,
    run: fn(&Workspace) -> Result<Outcome>,
}

const PARTS: [Part; 9] = [
    Part { name: "quick", run: |workspace| quick(workspace, &[]).map(|()| Outcome::Passed) },
    Part { name: "configurations", run: |workspace| tier(workspace, "configurations") },
    Part { name: "slow", run: |workspace| tier(workspace, "slow") },
    Part { name: "emulated", run: |workspace| foreign_tier(workspace, "emulated") },
    Part { name: "targets", run: targets },
    Part { name: "old-otp", run: old_otp },
    Part { name: "whole-otp", run: |_| check_otp(&[]).map(|()| Outcome::Passed) },
    Part { name: "install", run: |_| release::check_install().map(|()| Outcome::Passed) },
    Part { name: "miri", run: |_| miri() },
];

pub fn test(arguments: &[String]) -> Result<()> {
    let mut words = arguments.to_vec();
    let mut flag = |name: &str| words.extract_if(.., |word| word == name).count() > 0;
    let (is_full, require_llvm) = (flag("--full"), flag("--require-llvm"));
    let workspace = Workspace::find(require_llvm)?;
    if is_full {
        return full(&workspace, &words);
    }
    let outcome = quick(&workspace, &words);
    println!("Left to `cargo xtask test --full`: {}", names(&PARTS[1..]));
    outcome
}

pub fn conformance(arguments: &[String]) -> Result<()> {
    let workspace = Workspace::find(arguments.iter().any(|it| it == "--require-llvm"))?;
    run(conformance_command(&workspace).args(arguments))
}

fn conformance_command(workspace: &Workspace) -> Command {
    let mut command = workspace.cargo("test");
    command.args(["--test", "conformance", "--"]);
    command
}

fn names(parts: &[Part]) -> String {
    parts.iter().map(|part| part.name).collect::<Vec<_>>().join(", ")
}

/// Runs the named parts, or all of them, and goes on after a failure.
fn full(workspace: &Workspace, chosen: &[String]) -> Result<()> {
    if let Some(name) = chosen.iter().find(|name| PARTS.iter().all(|part| part.name != *name)) {
        return Err(format!("`{name}` is not a part; the parts are {}", names(&PARTS)).into());
    }
    let (mut summary, mut failed) = (String::new(), Vec::new());
    for Part { name, run } in PARTS {
        let start = Instant::now();
        let is_chosen = chosen.is_empty() || chosen.iter().any(|it| it == name);
        let result = match is_chosen.then(|| run(workspace)) {
            None => "not chosen".into(),
            Some(Ok(Outcome::Passed)) => format!("ok in {} s", start.elapsed().as_secs()),
            Some(Ok(Outcome::Skipped(reason))) => format!("skipped: {reason}"),
            Some(Err(error)) => {
                failed.push(name);
                format!("FAILED: {error}")
            }
        };
        summary += &format!("\n{name:16}{result}");
    }
    println!("{summary}");
    if failed.is_empty() { Ok(()) } else { Err(format!("{} failed", failed.join(", ")).into()) }
}

/// The unit tests, the command-line tests and the quick tier of conformance.
fn quick(workspace: &Workspace, filters: &[String]) -> Result<()> {
    workspace.prepare()?;
    run(workspace.cargo("test").args(["--no-fail-fast", "--"]).args(filters))
}

fn tier(workspace: &Workspace, name: &str) -> Result<Outcome> {
    run(conformance_command(workspace).args(["--tier", name])).map(|()| Outcome::Passed)
}

fn foreign_tier(workspace: &Workspace, name: &str) -> Result<Outcome> {
    let mut command = conformance_command(workspace);
    Tools::install()?.inspect(|tools| _ = tools.provide(&mut command));
    run(command.args(["--tier", name])).map(|()| Outcome::Passed)
}

fn targets(workspace: &Workspace) -> Result<Outcome> {
    Tools::install()?.iter().try_for_each(Tools::check_sources)?;
    foreign_tier(workspace, "targets")
}

/// The checks that OTP's release bears on, in the default configuration.
fn old_otp(workspace: &Workspace) -> Result<Outcome> {
    let Some(otp) = std::env::var_os(OLD_OTP) else {
        return Ok(Outcome::Skipped(format!("{OLD_OTP} does not name an older OTP")));
    };
    let mut command = conformance_command(workspace);
    command.env("JOIST_OTP", otp).arg("cranelift-O2");
    for suite in ["hostile", "frames", "operators", "target-", "faults"] {
        command.args(["--skip", suite]);
    }
    run(&mut command).map(|()| Outcome::Passed)
}

fn miri() -> Result<Outcome> {
    let miri = |argument| {
        let mut command = shell::nightly_cargo();
        // A term is a word that becomes a pointer, so provenance cannot be strict.
        command.args(["miri", argument]).env("MIRIFLAGS", "-Zmiri-permissive-provenance");
        command
    };
    if !miri("--version").output().is_ok_and(|output| output.status.success()) {
        let reason = "needs `rustup toolchain install nightly --component miri,rust-src`";
        return Ok(Outcome::Skipped(reason.into()));
    }
    run(miri("test").args(["--package", "joist-term"])).map(|()| Outcome::Passed)
}

/// Builds one program that keeps every module of OTP's core, with the verifier on.
pub fn check_otp(options: &[String]) -> Result<()> {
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
