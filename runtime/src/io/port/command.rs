//! Turns what `open_port/2` is given into a running program and the pipes to it.

use std::ffi::{CString, OsStr};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use libc::{STDERR_FILENO, STDIN_FILENO, STDOUT_FILENO};
use rustix::fs::Access;

use super::child::Child;
use super::launcher::{self, Program};
use super::settings::Settings;
use crate::io::environment;

/// What a program reads and writes with `nouse_stdio`.
const OTHER_DESCRIPTORS: [i32; 2] = [3, 4];

pub enum Command {
    /// A line for the shell.
    Line(Vec<u8>),
    /// A path, which is not searched for.
    File(Vec<u8>),
}

pub struct Started {
    pub child: Child,
    /// Our ends of its output and its input.
    pub source: Option<OwnedFd>,
    pub sink: Option<OwnedFd>,
}

impl Command {
    pub fn name(&self) -> &[u8] {
        let (Self::Line(name) | Self::File(name)) = self;
        name
    }

    /// It blocks.
    pub fn start(&self, settings: &Settings) -> io::Result<Started> {
        let program = self.program(settings)?;
        // The child's ends close here as this returns, or they would hide the end of its output.
        let (source, its_output) = settings.reads.then(io::pipe).transpose()?.unzip();
        let (its_input, sink) = settings.writes.then(io::pipe).transpose()?.unzip();
        let [input, output] =
            if settings.avoids_stdio { OTHER_DESCRIPTORS } else { [STDIN_FILENO, STDOUT_FILENO] };
        let mut descriptors = Vec::from_iter(its_input.iter().map(|end| (end.as_fd(), input)));
        if let Some(end) = &its_output {
            descriptors.push((end.as_fd(), output));
            descriptors.extend(settings.merges_errors.then_some((end.as_fd(), STDERR_FILENO)));
        }
        let child = Child::start(|| launcher::launch(program, &descriptors));
        let child = child.or_else(|error| failed_child(error, settings))?;
        Ok(Started { child, source: source.map(Into::into), sink: sink.map(Into::into) })
    }

    fn program(&self, settings: &Settings) -> io::Result<Program> {
        let (path, arguments) = match self {
            Self::Line(line) => {
                let line = [b"exec ", &line[..]].concat();
                (&b"/bin/sh"[..], vec![b"sh".to_vec(), b"-c".to_vec(), line])
            }
            Self::File(path) => {
                // As on OTP, the path is checked in this folder and then run in that of `cd`.
                rustix::fs::access(&path[..], Access::EXEC_OK)?;
                let name = settings.program_name.as_ref().unwrap_or(path);
                let arguments = [name].into_iter().chain(settings.arguments.iter().flatten());
                (&path[..], arguments.cloned().collect())
            }
        };
        let mut variables = environment::snapshot();
        for (name, value) in settings.variables.iter().cloned() {
            match value {
                Some(value) => variables.insert(name, value),
                None => variables.remove(&name),
            };
        }
        let assignments = variables.into_iter().map(|(name, value)| [name, value].join(&b'='));
        Ok(Program {
            path: CString::new(path)?,
            arguments: arguments.into_iter().map(CString::new).collect::<Result<_, _>>()?,
            environment: assignments.map(CString::new).collect::<Result<_, _>>()?,
            folder: settings.folder.clone().map(CString::new).transpose()?,
        })
    }
}

/// A lack of resources is the caller's error. Any other is the child's, as it is after a fork.
fn failed_child(error: io::Error, settings: &Settings) -> io::Result<Child> {
    let lacks = [libc::EAGAIN, libc::ENOMEM, libc::EMFILE, libc::ENFILE, libc::E2BIG];
    let Some(number) = error.raw_os_error().filter(|number| !lacks.contains(number)) else {
        return Err(error);
    };
    let is_missing = |folder: &&Vec<u8>| !Path::new(OsStr::from_bytes(folder)).is_dir();
    if let Some(folder) = settings.folder.as_ref().filter(is_missing) {
        crate::startup::write_error(&[b"spawn: Could not cd to ", &folder[..], b"\n"].concat());
    }
    Ok(Child::failed(number))
}
