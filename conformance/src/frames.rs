//! The execution model, as one `.jir` program for each of its rules. These need no OTP.
//!
//! Comments at the top of a case say what it must do: `prints: LINE`, `status: N`, `stack words: N`
//! (its `--max-stack`), and `gentle MODE...: REASON` for the hostile modes that it cannot run in.
//! Built with `--trace-frames` it writes a log of its frames, which must be the same for every
//! backend and machine at one level, and at `-O0` must be the reviewed `NAME.log`.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use joist::{Build, Loaded};
use joist_ir::Level;

use crate::machine::{AARCH64, I686, Machine};
use crate::stress::StressMarks;
use crate::{Check, Configuration, Context, Failure, Outcome, case, repository_path};

pub(crate) const FOLDER: &str = "conformance/frames";

pub(crate) fn checks(_: &Context) -> Vec<Check> {
    let files = case::list(&repository_path(FOLDER)).into_iter();
    let files = files.filter(|file| file.extension().is_some_and(|extension| extension == "jir"));
    let cases: Vec<_> = files.map(|file| Arc::new(FrameCase::new(file))).collect();
    let mut checks = Vec::new();
    for machine in [Machine::Host, Machine::Emulated(I686), Machine::Emulated(AARCH64)] {
        for case in &cases {
            let name = case.file.file_stem().unwrap_or_default().to_string_lossy();
            for configuration in machine.configurations() {
                let is_host = machine == Machine::Host;
                if !is_host && configuration.needs_llvm() && configuration.transfer == "trampoline"
                {
                    continue;
                }
                let case = case.clone();
                let run =
                    move || machine.run_if_available(true, || case.check(machine, configuration));
                let check = Check::new(&machine.row("frames"), &name, Some(configuration), run);
                checks.push(check.in_tier(machine.tier()));
            }
        }
    }
    checks
}

pub(crate) struct FrameCase {
    file: PathBuf,
    /// The logs of the default backend on this machine, at each level.
    references: [OnceLock<Result<String, Failure>>; 2],
}

/// An executable in a temporary folder.
pub(crate) struct Executable {
    folder: tempfile::TempDir,
    machine: Machine,
    word_bytes: usize,
}

impl Executable {
    fn path(&self) -> PathBuf {
        self.folder.path().join("program")
    }
}

impl FrameCase {
    pub fn new(file: PathBuf) -> Self {
        Self { file, references: Default::default() }
    }

    /// The rest of each comment line that starts with `prefix`.
    fn directives(&self, prefix: &str) -> Result<Vec<String>, Failure> {
        let text = fs::read_to_string(&self.file)?;
        let rests = text.lines().filter_map(|line| line.strip_prefix("% ")?.strip_prefix(prefix));
        Ok(rests.map(str::to_owned).collect())
    }

    fn check(&self, machine: Machine, configuration: Configuration) -> Result<Outcome, Failure> {
        let traced = self.build(machine, configuration, &["--trace-frames"], |_, _| {})?;
        self.check_trace(&traced, configuration.level)?;
        let plain = self.build(machine, configuration, &[], |_, _| {})?;
        let mut marks = StressMarks::default();
        for rest in self.directives("gentle")? {
            marks.parse_line(&format!("gentle{rest}"))?;
        }
        marks.in_every_mode(|stress| self.run(&plain, stress).map(drop))?;
        Ok(Outcome::Passed)
    }

    pub fn build(
        &self,
        machine: Machine,
        configuration: Configuration,
        options: &[&str],
        prepare: impl FnOnce(&mut Build, &mut Loaded),
    ) -> Result<Executable, Failure> {
        let mut arguments = machine.link_arguments()?;
        arguments.extend(options.iter().map(OsString::from).chain([self.file.clone().into()]));
        let mut build = configuration.build(arguments)?;
        let mut loaded = build.load(true)?;
        prepare(&mut build, &mut loaded);
        let word_bytes = build.pipeline.word.bytes();
        let executable = Executable { folder: tempfile::tempdir()?, machine, word_bytes };
        build.write_executable(&loaded, &executable.path())?;
        Ok(executable)
    }

    /// Checks the output and the status, and returns the frame log.
    fn run(&self, executable: &Executable, stress: &str) -> Result<String, Failure> {
        let schedulers = if stress.contains("migrate") { 2 } else { 1 };
        let mut flags = format!("--schedulers {schedulers}");
        for words in self.directives("stack words: ")? {
            flags += &format!(" --max-stack {}", words.parse::<usize>()? * executable.word_bytes);
        }
        let mut run = executable.machine.run(&executable.path());
        run.command.env("JOIST_FLAGS", flags).env("JOIST_STRESS", stress);
        let output = run.finish()?;
        let status = self.directives("status: ")?.first().map_or(Ok(0), |status| status.parse())?;
        let expected: String =
            self.directives("prints: ")?.into_iter().map(|line| line + "\n").collect();
        output.expect(status, expected.as_bytes())?;
        let errors = String::from_utf8_lossy(&output.stderr);
        let log = errors.split_inclusive('\n').filter_map(|line| line.strip_prefix("frames: "));
        Ok(log.collect())
    }

    /// Runs an executable built with `--trace-frames`, and checks its output, status and log.
    pub fn check_trace(&self, executable: &Executable, level: Level) -> Result<(), Failure> {
        let log = self.run(executable, "")?;
        if log.contains("native stack") {
            return Err("the native stack grew".into());
        }
        let reference = self.references[level as usize].get_or_init(|| self.reference(level));
        same_log(reference.as_ref().map_err(Clone::clone)?, &log, "Cranelift's on this machine")
    }

    fn reference(&self, level: Level) -> Result<String, Failure> {
        let configuration = Configuration { level, ..Configuration::CRANELIFT };
        let executable =
            self.build(Machine::Host, configuration, &["--trace-frames"], |_, _| {})?;
        let log = self.run(&executable, "")?;
        if level == Level::O0 {
            compare_with_reviewed(&log, &self.file.with_extension("log"))?;
        }
        Ok(log)
    }
}

/// The reviewed file leaves out the digest lines, which a reader cannot check.
fn compare_with_reviewed(log: &str, file: &Path) -> Result<(), Failure> {
    let lines = log.split_inclusive('\n').filter(|line| !line.contains(" digest "));
    let (log, new) = (lines.collect::<String>(), file.with_extension("log.new"));
    let outcome = same_log(&fs::read_to_string(file).unwrap_or_default(), &log, "the reviewed one");
    outcome.or_else(|Failure(difference)| {
        fs::write(&new, log)?;
        Err(format!("{difference}\nif {} is right, rename it", new.display()).into())
    })
}

fn same_log(wanted: &str, got: &str, description: &str) -> Result<(), Failure> {
    let mut pairs = wanted.lines().chain(["its end"]).zip(got.lines().chain(["its end"]));
    match pairs.find(|(wanted, got)| wanted != got) {
        Some((wanted, got)) => {
            Err(format!("the log is not {description}:\n  wanted {wanted}\n  got    {got}").into())
        }
        None => Ok(()),
    }
}
