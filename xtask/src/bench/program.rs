//! A benchmark: `NAME.erl`, its arguments in `NAME.args`, and what OTP prints in `NAME.out`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Bench;
use super::measure::{Measurement, measure};
use crate::shell::{self, Result};

pub struct Program {
    pub name: String,
    pub source: PathBuf,
}

impl Program {
    pub fn all_in(set: &str) -> Result<Vec<Self>> {
        let program = |source: PathBuf| {
            Some(Self { name: shell::name(&source).strip_suffix(".erl")?.into(), source })
        };
        let files = shell::list(&shell::root().join("benches").join(set))?;
        Ok(files.into_iter().filter_map(program).collect())
    }

    /// How often a run starts the program: one about clusters starts its own peer.
    pub fn starts(&self) -> f64 {
        if self.source.parent().is_some_and(|set| set.ends_with("cluster")) { 2.0 } else { 1.0 }
    }

    /// Runs it with a command from [`Bench::for_otp`] or [`Bench::for_joist`], and checks it.
    pub fn run(&self, command: &[PathBuf]) -> Result<Measurement> {
        let arguments = fs::read_to_string(self.source.with_extension("args")).unwrap_or_default();
        let mut process = Command::new(&command[0]);
        process.args(&command[1..]).args(arguments.lines());
        // A node keeps its cookie in its home.
        process.envs(command.last().and_then(|file| file.parent()).map(|it| ("HOME", it)));
        let run = measure(&mut process)?;
        if run.output != fs::read(self.source.with_extension("out"))? {
            return Err(format!("{} printed the wrong output", command[0].display()).into());
        }
        Ok(run)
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
        shell::run(&mut self.erlc(&program.source))?;
        let beam = self.scratch.0.join(&program.name).with_extension("beam");
        Ok(vec![self.otp.join("escript"), beam])
    }

    pub(super) fn for_joist(&self, program: &Program, backend: &str) -> Result<Vec<PathBuf>> {
        let executable = self.scratch.0.join(format!("{}-{backend}", program.name));
        shell::run(self.joist(&program.source, &executable).args(["--backend", backend]))?;
        Ok(vec![executable])
    }
}
