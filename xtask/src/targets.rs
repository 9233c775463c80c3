//! The parts of the tests that are about other machines, and the tools that they need.

use std::path::PathBuf;
use std::process::Command;

use crate::shell::{self, Result, run};

const APPLE: [&str; 2] = ["aarch64-apple-darwin", "x86_64-apple-darwin"];
/// With this machine's, they cover every folder and condition in `runtime/sys`.
const LINTED: [&str; 3] = ["aarch64-unknown-linux-musl", "x86_64-pc-windows-gnu", APPLE[0]];

/// What `.ci/install-target-tools` has installed.
pub struct Tools(PathBuf);

impl Tools {
    /// `None` on a machine that the script is not for. Checks then say what they lack.
    pub fn install() -> Result<Option<Self>> {
        if !["apt-get", "micromamba"].into_iter().all(shell::is_on_path) {
            return Ok(None);
        }
        let folder = shell::target_folder().join("tools");
        eprintln!("xtask: installing emulators, cross compilers and standard libraries");
        run(Command::new(shell::root().join(".ci/install-target-tools")).arg(&folder))?;
        Ok(Some(Self(folder)))
    }

    pub fn provide<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        let rustc = Some(self.0.join("rust/rustc")).filter(|rustc| rustc.exists());
        let mut path = self.0.join("qemu/usr/bin:").into_os_string();
        path.push(std::env::var_os("PATH").unwrap_or_default());
        command.env("PATH", path);
        command.envs(rustc.map(|rustc| ("RUSTC", rustc))).env("JOIST_REQUIRE_TARGETS", "1");
        command.env("JOIST_LIBSYSTEM_TBD", self.0.join("targets/lib/zig/libc/darwin/libSystem.tbd"))
    }

    /// Lints what this machine's build leaves out, and checks that joist compiles for macOS.
    pub fn check_sources(&self) -> Result<()> {
        run(Command::new(self.0.join("targets/bin/actionlint")).current_dir(shell::root()))?;
        let lints = LINTED.map(|target| ("joist-sys", target));
        for (package, target) in lints.into_iter().chain(APPLE.map(|target| ("joist", target))) {
            let mut cargo = shell::cargo();
            cargo.args(["clippy", "--package", package, "--target", target]);
            run(self.provide(&mut cargo).args(["--", "--deny", "warnings"]))?;
        }
        Ok(())
    }
}
