//! Builds a benchmark, and gives the command that runs it on OTP or as joist's executable.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::program::Program;
use super::{Bench, elixir};
use crate::shell::{self, Result};

/// One way to build with joist.
pub struct Build {
    backend: String,
    /// Whether a profile of the program on another input guides the build.
    pub pgo: bool,
}

impl Build {
    /// The ordinary build for each backend, each followed by a guided one if `with_pgo` is set.
    pub fn all(backends: &[String], with_pgo: bool) -> Vec<Self> {
        let mut builds = Vec::new();
        for backend in backends {
            builds.push(Self { backend: backend.clone(), pgo: false });
            builds.extend(with_pgo.then(|| Self { backend: backend.clone(), pgo: true }));
        }
        builds
    }
}

impl fmt::Display for Build {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{}{}", self.backend, if self.pgo { "+pgo" } else { "" }))
    }
}

impl Bench {
    pub(super) fn erlc(&self, source: &Path) -> Command {
        let mut command = Command::new(self.otp.join("erlc"));
        command.arg("-o").arg(&self.scratch.0).arg(source);
        command
    }

    pub(super) fn joist(&self, source: &Path, executable: &Path) -> Command {
        let mut command = Command::new(&self.joist);
        command.args(["build", "--quiet", "-o"]).arg(executable).arg(source);
        command
    }

    pub(super) fn for_otp(&self, program: &Program) -> Result<Vec<PathBuf>> {
        if program.is_elixir() {
            return self.elixir.escript(program, &self.scratch.0);
        }
        shell::run(&mut self.erlc(&program.source))?;
        let beam = self.scratch.0.join(&program.name).with_extension("beam");
        Ok(vec![self.otp.join("escript"), beam])
    }

    pub(super) fn for_joist(&self, program: &Program, build: &Build) -> Result<Vec<PathBuf>> {
        let executable = self.scratch.0.join(format!("{}-{build}", program.name));
        let joist = || -> Result<Command> {
            let mut command;
            if program.is_elixir() {
                command = self.joist(&elixir::project(program, &self.scratch.0)?, &executable);
                command.env("PATH", &self.elixir.path);
            } else {
                command = self.joist(&program.source, &executable);
            }
            command.args(["--backend", &build.backend]);
            Ok(command)
        };
        if build.pgo {
            let profile = executable.with_extension("profile");
            shell::run(joist()?.arg("--instrument"))?;
            program.train(&executable, &profile)?;
            shell::run(joist()?.arg("--pgo").arg(profile))?;
        } else {
            shell::run(&mut joist()?)?;
        }
        Ok(vec![executable])
    }
}
