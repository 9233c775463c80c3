//! `cargo xtask train`: takes the profile of OTP's libraries that joist carries.

use std::fs;
use std::process::Command;

use crate::setup::{self, Workspace};
use crate::shell::{self, Result, TempDir};

/// A function with fewer calls is left out, and so is compiled as if there were no profile.
const MIN_CALLS: u64 = 4000;

pub fn run() -> Result<()> {
    let joist = Workspace::find(false)?.prepare()?;
    let (folder, scratch) = (shell::root().join("cli/profile"), TempDir::new("train")?);
    let mut training = Command::new(&joist);
    training.current_dir(&scratch.0).args(["run", "--instrument"]).arg(folder.join("training.erl"));
    shell::run(training.arg("--").arg(setup::otp_root(&joist)?.join("lib")))?;

    let text = fs::read_to_string(scratch.0.join("joist.pgo"))?;
    let is_kept = |line: &&str| match line.split(' ').collect::<Vec<_>>()[..] {
        [name, calls, _shape, _blocks] => {
            calls.parse().is_ok_and(|calls: u64| calls >= MIN_CALLS)
                && !name.starts_with("training:")
                && !name.starts_with("joist_")
        }
        _ => false,
    };
    let lines: Vec<_> = text.lines().take(1).chain(text.lines().filter(is_kept)).collect();
    fs::write(folder.join("otp.pgo"), lines.join("\n") + "\n")?;
    println!("cli/profile/otp.pgo has {} functions", lines.len() - 1);
    Ok(())
}
