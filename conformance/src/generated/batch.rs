//! Many generated programs at once, as modules of one executable, against what OTP does with them.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use joist::Otp;
use tempfile::TempDir;

use super::profile::distorted;
use super::tree::Tree;
use crate::runtime::Runtime;
use crate::stress::StressMarks;
use crate::{Configuration, Failure, Run};

/// Some programs crash or stall OTP. The oracle then goes on where it stopped.
const ORACLE_RESTARTS: usize = 10;
const ORACLE_TIME_LIMIT: Duration = Duration::from_secs(20);

/// How a batch is built.
#[derive(Clone, Copy)]
pub(super) struct Way {
    pub configuration: Configuration,
    /// Whether an instrumented build runs first, for `--pgo`.
    pub is_profiled: bool,
}

pub(super) struct Batch {
    folder: TempDir,
    /// The number of each program that OTP could run, and what it printed.
    pub expected: Vec<(usize, Vec<u8>)>,
}

fn module_name(number: usize) -> String {
    format!("p{number}")
}

/// Runs one program of a batch as it is, and then in the hostile modes.
fn run_in_every_mode(executable: &Path, number: usize, expected: &[u8]) -> Result<(), Failure> {
    StressMarks::default().in_every_mode(|stress| {
        let mut run = Run::new(executable);
        run.command.arg(module_name(number)).env("JOIST_STRESS", stress);
        run.finish()?.expect(0, expected)
    })
}

impl Batch {
    /// Compiles the programs with these options of `erlc`, and runs them on OTP.
    pub fn record(otp: &Otp, programs: &[Tree], options: &[&str]) -> Result<Self, Failure> {
        let mut batch = Self { folder: tempfile::tempdir()?, expected: Vec::new() };
        let folder = batch.folder.path();
        fs::write(folder.join("driver.erl"), include_str!("driver.erl"))?;
        fs::write(folder.join("oracle.escript"), include_str!("oracle.escript"))?;
        for (number, program) in programs.iter().enumerate() {
            fs::write(batch.file(number, "erl"), program.module(&module_name(number)))?;
        }
        let run_oracle = || {
            let mut oracle = Run::new(otp.bin().join("escript"));
            oracle.time_limit = ORACLE_TIME_LIMIT;
            oracle.command.arg(folder.join("oracle.escript")).arg(folder).args(options);
            oracle.finish()?.expect(0, b"")
        };
        (0..ORACLE_RESTARTS).fold(run_oracle(), |outcome, _| outcome.or_else(|_| run_oracle()))?;
        let output = |number| Some((number, fs::read(batch.file(number, "out")).ok()?));
        batch.expected = (0..programs.len()).filter_map(output).collect();
        Ok(batch)
    }

    fn file(&self, number: usize, extension: &str) -> PathBuf {
        self.folder.path().join(module_name(number)).with_extension(extension)
    }

    /// The programs on which joist differs from OTP, in order, and how.
    pub fn differences(&self, way: Way) -> Vec<(usize, Failure)> {
        self.differences_among(&self.expected, way)
    }

    fn differences_among(&self, expected: &[(usize, Vec<u8>)], way: Way) -> Vec<(usize, Failure)> {
        match (self.build(expected, way), expected) {
            (Ok((_folder, executable)), _) => {
                let difference = |(number, output): &(usize, Vec<u8>)| {
                    Some((*number, run_in_every_mode(&executable, *number, output).err()?))
                };
                expected.iter().filter_map(difference).collect()
            }
            (Err(_), []) => Vec::new(),
            (Err(failure), [(number, _)]) => vec![(*number, failure)],
            // Bisects to the first program that does not build. One is enough to report.
            (Err(_), _) => {
                let halves = expected.chunks(expected.len().div_ceil(2));
                let mut found = halves.map(|half| self.differences_among(half, way));
                found.find(|differences| !differences.is_empty()).unwrap_or_default()
            }
        }
    }

    fn build(
        &self,
        expected: &[(usize, Vec<u8>)],
        way: Way,
    ) -> Result<(TempDir, PathBuf), Failure> {
        let modules = expected.iter().map(|(number, _)| self.file(*number, "beam"));
        let inputs = modules.chain([self.folder.path().join("driver.beam")]).map(Into::into);
        let mut arguments: Vec<_> = inputs.chain(Runtime::Checked.arguments()?).collect();
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("driver");
        let write = |configuration: Configuration, arguments| {
            let build = configuration.build::<OsString>(arguments)?;
            build.write_executable(&build.load(true)?, &path)
        };
        if way.is_profiled {
            write(Configuration::CRANELIFT, [&arguments[..], &["--instrument".into()]].concat())?;
            let file = folder.path().join("joist.pgo");
            for (number, output) in expected {
                let mut run = Run::new(&path);
                run.command.arg(module_name(*number));
                run.command.env("JOIST_FLAGS", format!("--profile={}", file.display()));
                run.finish()?.expect(0, output)?;
            }
            fs::write(&file, distorted(&fs::read_to_string(&file)?)?)?;
            arguments.extend(["--pgo".into(), file.into()]);
        }
        write(way.configuration, arguments)?;
        Ok((folder, path))
    }
}
