//! Runs a program for a limited time, in an empty folder of its own unless it is given one.

use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::Failure;

/// Long enough for a loaded machine: this catches hangs, and measures nothing.
const TIME_LIMIT: Duration = Duration::from_secs(180);

pub struct Run {
    pub command: Command,
    pub stdin: Vec<u8>,
    pub time_limit: Duration,
    /// The words of a command that prepares a place for this one, or its script, and runs it there.
    pub wrapper: &'static [&'static str],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Run {
    /// With a fixed locale and time zone, and without the caller's runtime options.
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        let mut command = Command::new(program);
        command.env("LC_ALL", "C.UTF-8").env("TZ", "UTC");
        command.env_remove("JOIST_FLAGS").env_remove("JOIST_STRESS");
        Self { command, stdin: Vec::new(), time_limit: TIME_LIMIT, wrapper: &[] }
    }

    /// With so little native stack that code which recursed on it would crash.
    pub fn with_small_stack(program: impl AsRef<OsStr>) -> Self {
        let mut run = Self::new("sh");
        run.command.args(["-c", r#"ulimit -s 256 && exec "$@""#, "sh"]).arg(program);
        run
    }

    /// Runs a bash script instead. Its first argument is `launcher`, a file that runs this command.
    pub fn under_script(self, script: &Path, launcher: &Path) -> Result<Self, Failure> {
        let quoted = |word: &OsStr| format!("'{}'", word.to_string_lossy().replace('\'', r"'\''"));
        let words = [self.command.get_program()].into_iter().chain(self.command.get_args());
        let words = words.map(quoted).collect::<Vec<_>>().join(" ");
        // A subprocess writes the file. If this process had it open for writing, a fork in another
        // thread could inherit the descriptor, and running the file would fail with ETXTBSY.
        let mut write = Self::new("sh");
        write.command.args(["-c", r#"cat >"$0" && chmod +x "$0""#]).arg(launcher);
        write.stdin = format!("#!/bin/sh\nexec {words} \"$@\"\n").into();
        write.finish()?.expect(0, b"")?;

        let mut run =
            Self { time_limit: self.time_limit, wrapper: self.wrapper, ..Self::new("bash") };
        run.command.arg(script).arg(launcher);
        run.command.envs(self.command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        Ok(run)
    }

    fn wrap(&mut self) {
        let Some((program, arguments)) = self.wrapper.split_first() else { return };
        let mut outer = Self::new(program).command;
        outer.args(arguments).arg(self.command.get_program()).args(self.command.get_args());
        outer.envs(self.command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        self.command.get_current_dir().map(|folder| outer.current_dir(folder));
        self.command = outer;
    }

    /// Fails if the program times out or is killed by a signal.
    pub fn finish(mut self) -> Result<Output, Failure> {
        self.wrap();
        let scratch = tempfile::tempdir()?;
        let [folder, stdout, stderr] = ["folder", "out", "err"].map(|it| scratch.path().join(it));
        fs::create_dir(&folder)?;
        // Files, since a subprocess that outlived the program would hold a pipe open.
        self.command.stdout(fs::File::create(&stdout)?).stderr(fs::File::create(&stderr)?);
        if self.command.get_current_dir().is_none() {
            self.command.current_dir(folder);
        }
        let mut child = self.command.stdin(Stdio::piped()).spawn()?;
        let mut pipe = child.stdin.take().expect("stdin is piped");
        thread::spawn(move || pipe.write_all(&self.stdin));

        let start = Instant::now();
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            if start.elapsed() > self.time_limit {
                child.kill()?;
                child.wait()?;
                return Err(format!("timed out after {} s", self.time_limit.as_secs()).into());
            }
            thread::sleep(Duration::from_millis(2) + start.elapsed() / 100);
        };
        let (stdout, stderr) = (fs::read(stdout)?, fs::read(stderr)?);
        match status.code() {
            Some(status) => Ok(Output { status, stdout, stderr }),
            None => Err(format!("{status}\n{}", excerpt(&stderr)).into()),
        }
    }
}

impl Output {
    /// Reports the first difference from this status and standard output.
    pub fn expect(&self, status: i32, stdout: &[u8]) -> Result<(), Failure> {
        let mut differences = Vec::new();
        if self.status != status {
            differences.push(format!("exit status {}, not {status}", self.status));
        }
        let lines = |text| <[u8]>::split_inclusive(text, |&byte| byte == b'\n').chain([&b""[..]]);
        let mut pairs = lines(stdout).zip(lines(&self.stdout)).enumerate();
        if let Some((number, (wanted, got))) = pairs.find(|(_, (wanted, got))| wanted != got) {
            let (wanted, got) = (excerpt(wanted), excerpt(got));
            differences
                .push(format!("line {}:\n  wanted {wanted:?}\n  got    {got:?}", number + 1));
        }
        if differences.is_empty() {
            return Ok(());
        }
        Err(format!("{}\nstandard error: {}", differences.join("\n"), excerpt(&self.stderr)).into())
    }
}

fn excerpt(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[..bytes.len().min(1500)]).into_owned()
}
