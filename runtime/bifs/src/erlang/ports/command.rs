//! Turns what `open_port/2` is given into a running program and the pipes to it.

use std::ffi::CString;
use std::io;
use std::path::PathBuf;

use joist_sys::descriptor::{AsDescriptor, Descriptor, pipe};
use joist_sys::fs::Access;
use joist_sys::process::{self, Program};
use joist_sys::signal::SignalSet;
use joist_sys::{Errno, os_string};

use super::child::Child;
use super::settings::Settings;
use crate::erlang::halt::write_error;
use crate::support::environment::{self, Variables};
use crate::support::{signals, unpack};

/// The descriptors that a program reads and writes, and the one for its errors.
const STANDARD_DESCRIPTORS: [i32; 2] = [0, 1];
const ERROR_DESCRIPTOR: i32 = 2;
/// Those that it reads and writes with `nouse_stdio`.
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
    pub source: Option<Descriptor>,
    pub sink: Option<Descriptor>,
}

impl Command {
    pub fn name(&self) -> &[u8] {
        let (Self::Line(name) | Self::File(name)) = self;
        name
    }

    /// Puts on disk the embedded files that the program is, or is told of, and returns its
    /// environment. It blocks.
    pub fn unpack(&mut self, settings: &mut Settings) -> Result<Variables, unpack::Error> {
        let mut variables = environment::snapshot();
        for (name, value) in settings.variables.drain(..) {
            match value {
                Some(value) => variables.insert(name, value),
                None => variables.remove(&name),
            };
        }
        let (Self::Line(name) | Self::File(name)) = self;
        let texts = [name].into_iter().chain(settings.arguments.iter_mut().flatten());
        let texts = texts.chain(&mut settings.program_name).chain(&mut settings.folder);
        texts.chain(variables.values_mut()).try_for_each(unpack::rewrite)?;
        Ok(variables)
    }

    /// It blocks.
    pub fn start(&self, settings: &Settings, variables: Variables) -> io::Result<Started> {
        let program = self.program(settings, variables)?;
        // The child's ends close here as this returns, or they would hide the end of its output.
        let (source, its_output) = settings.reads.then(pipe).transpose()?.unzip();
        let (its_input, sink) = settings.writes.then(pipe).transpose()?.unzip();
        let [input, output] =
            if settings.avoids_stdio { OTHER_DESCRIPTORS } else { STANDARD_DESCRIPTORS };
        let mut descriptors =
            Vec::from_iter(its_input.iter().map(|end| (end.as_descriptor(), input)));
        if let Some(end) = &its_output {
            descriptors.push((end.as_descriptor(), output));
            descriptors
                .extend(settings.merges_errors.then_some((end.as_descriptor(), ERROR_DESCRIPTOR)));
        }
        let child = Child::start(|| {
            // Read last, since this child may have waited for others to start.
            let default_signals = signals::to_reset_in_child();
            process::launch(Program { default_signals, ..program }, &descriptors)
        });
        let child = child.or_else(|error| failed_child(error, settings))?;
        Ok(Started { child, source, sink })
    }

    fn program(&self, settings: &Settings, variables: Variables) -> io::Result<Program> {
        let (path, arguments) = match self {
            Self::Line(line) => process::shell_command(line),
            Self::File(path) => {
                // As on OTP, the path is checked in this folder and then run in that of `cd`.
                joist_sys::fs::check_access(&to_path(path), Access::Execute)?;
                let name = settings.program_name.as_ref().unwrap_or(path);
                let arguments = [name].into_iter().chain(settings.arguments.iter().flatten());
                (&path[..], arguments.cloned().collect())
            }
        };
        let assignments = variables.into_iter().map(|(name, value)| [name, value].join(&b'='));
        Ok(Program {
            path: CString::new(path)?,
            arguments: arguments.into_iter().map(CString::new).collect::<Result<_, _>>()?,
            environment: assignments.map(CString::new).collect::<Result<_, _>>()?,
            folder: settings.folder.clone().map(CString::new).transpose()?,
            default_signals: SignalSet::EMPTY,
        })
    }
}

fn to_path(bytes: &[u8]) -> PathBuf {
    os_string::from_bytes(bytes.into()).into()
}

/// A lack of resources makes `open_port` fail. Any other error becomes the child's exit status, as
/// it would after a fork.
fn failed_child(error: io::Error, settings: &Settings) -> io::Result<Child> {
    let shortages = [Errno::EAGAIN, Errno::ENOMEM, Errno::EMFILE, Errno::ENFILE];
    let Some(errno) = Errno::of(&error).filter(|errno| !shortages.contains(errno)) else {
        return Err(error);
    };
    let is_missing = |folder: &&Vec<u8>| !to_path(folder).is_dir();
    if let Some(folder) = settings.folder.as_ref().filter(is_missing) {
        write_error(&[b"spawn: Could not cd to ", &folder[..], b"\n"].concat());
    }
    Ok(Child::failed(errno.number()))
}
