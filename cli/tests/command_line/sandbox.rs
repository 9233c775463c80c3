//! An empty folder to write inputs into and to run joist in.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use joist::Otp;
use tempfile::TempDir;

pub static OTP: LazyLock<Otp> = LazyLock::new(|| Otp::of_environment(true).unwrap());

/// A program that needs no OTP and no libraries, so it builds at once from an empty cache.
pub const ANSWER_JIR: &str = "jir 1
function answer:main/1(_) {
    Value = call answer:value/0()
    call erlang:display/1(Value)
    return ok
}
function answer:value/0() { return 42 }
";

pub struct Sandbox(TempDir);

#[derive(Debug)]
pub struct Ended {
    pub status: i32,
    pub output: String,
    pub errors: String,
}

/// A module whose `main/1` prints the value of an expression.
pub fn printing(module: &str, declarations: &str, expression: &str) -> String {
    format!(
        "-module({module}).\n-export([main/1]).\n{declarations}\n\
         main(_Arguments) -> io:format(\"~0tp\", [{expression}]).\n"
    )
}

pub fn finish(command: &mut Command) -> Ended {
    let ended = command.stdin(Stdio::null()).output().unwrap();
    let [output, errors] =
        [ended.stdout, ended.stderr].map(|it| String::from_utf8_lossy(&it).into());
    let status = ended.status.code().unwrap_or_else(|| panic!("{}: {errors}", ended.status));
    Ended { status, output, errors }
}

impl Sandbox {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| sandbox.write(name, text));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn write_script(&self, name: &str, body: &str) {
        self.write(name, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.0.path()).env("LC_ALL", "C.UTF-8");
        command
    }

    /// joist with the words of a command line.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_joist"));
        command.args(line.split_whitespace()).env("JOIST_OTP", OTP.bin());
        command
    }

    pub fn joist(&self, line: &str) -> Ended {
        finish(&mut self.command(line))
    }

    /// What an executable in the sandbox prints.
    #[track_caller]
    pub fn run(&self, name: &str) -> String {
        finish(&mut self.program(self.path(name))).success()
    }

    #[track_caller]
    pub fn erlc(&self, line: &str) {
        finish(self.program(OTP.bin().join("erlc")).args(line.split_whitespace())).success();
    }

    #[track_caller]
    pub fn erlang(&self, expressions: &str) {
        let mut erl = self.program(OTP.bin().join("erl"));
        finish(erl.args(["-noshell", "-eval", &format!("{expressions}, halt().")])).success();
    }
}

impl Ended {
    /// The standard output.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.status, 0, "{self:#?}");
        self.output
    }

    /// Checks the status, and that standard error says each of these things.
    #[track_caller]
    pub fn says(&self, status: i32, phrases: &[&str]) {
        assert_eq!(self.status, status, "{self:#?}");
        assert!(!self.errors.contains("panicked"), "{}", self.errors);
        for phrase in phrases {
            assert!(self.errors.contains(phrase), "no `{phrase}` in:\n{}", self.errors);
        }
    }
}
