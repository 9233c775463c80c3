//! A benchmark: `NAME.erl` or `NAME.ex`, its arguments in `NAME.args`, and what OTP prints in
//! `NAME.out`. `NAME.train` has other arguments, for the run that guides a build.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::measure::{Measurement, measure};
use crate::shell::{self, Result};

pub struct Program {
    pub name: String,
    pub source: PathBuf,
}

impl Program {
    pub fn all_in(set: &str) -> Result<Vec<Self>> {
        let program = |source: PathBuf| {
            let (name, extension) = shell::name(&source).rsplit_once('.')?;
            let name = matches!(extension, "erl" | "ex").then(|| name.to_owned())?;
            Some(Self { name, source })
        };
        let files = shell::list(&shell::root().join("benches").join(set))?;
        Ok(files.into_iter().filter_map(program).collect())
    }

    pub fn is_elixir(&self) -> bool {
        self.source.extension().is_some_and(|extension| extension == "ex")
    }

    pub fn can_train(&self) -> bool {
        self.source.with_extension("train").is_file()
    }

    /// A program in the same language that only starts and greets.
    pub fn idle(&self) -> Self {
        let (name, file) = if self.is_elixir() {
            ("idle", "workloads/start_up/idle.ex")
        } else {
            ("hello", "footprint/hello.erl")
        };
        Self { name: name.into(), source: shell::root().join("benches").join(file) }
    }

    /// How often a run starts the program: one about clusters starts its own peer.
    pub fn starts(&self) -> f64 {
        if self.source.parent().is_some_and(|set| set.ends_with("cluster")) { 2.0 } else { 1.0 }
    }

    /// Runs it with a command from `Bench::for_otp` or `Bench::for_joist`, and checks it.
    pub fn run(&self, command: &[PathBuf]) -> Result<Measurement> {
        let arguments = fs::read_to_string(self.source.with_extension("args")).unwrap_or_default();
        let run = measure(&mut process(command, &arguments))?;
        if run.output != fs::read(self.source.with_extension("out"))? {
            return Err(format!(
                "{} printed the wrong output",
                command[command.len() - 1].display()
            )
            .into());
        }
        Ok(run)
    }

    /// Runs an instrumented executable on the input for training, so that it writes `profile`.
    pub fn train(&self, executable: &Path, profile: &Path) -> Result<()> {
        let arguments = fs::read_to_string(self.source.with_extension("train"))?;
        let flags = format!("--profile={}", profile.display());
        measure(process(&[executable.into()], &arguments).env("JOIST_FLAGS", flags))?;
        if !profile.is_file() {
            return Err(format!("{} wrote no profile", executable.display()).into());
        }
        Ok(())
    }
}

fn process(command: &[PathBuf], arguments: &str) -> Command {
    let mut process = Command::new(&command[0]);
    process.args(&command[1..]).args(arguments.lines());
    // A node keeps its cookie in its home.
    process.envs(command.last().and_then(|file| file.parent()).map(|it| ("HOME", it)));
    process
}
