//! Turns what `open_port/2` is given into a running program and the pipes to it.

use std::io;
use std::path::Path;

use joist_sys::descriptor::{AsDescriptor, Descriptor, Direction, pipe};
use joist_sys::os_string;
use joist_sys::process::{self, Invocation, Program};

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
    /// A command line.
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
            environment::assign(&mut variables, name, value);
        }
        let (Self::Line(name) | Self::File(name)) = self;
        let texts = [name].into_iter().chain(settings.arguments.iter_mut().flatten());
        let texts = texts.chain(&mut settings.program_name).chain(&mut settings.folder);
        texts.chain(variables.values_mut()).try_for_each(unpack::rewrite)?;
        Ok(variables)
    }

    /// It blocks.
    pub fn start(&self, settings: &Settings, variables: Variables) -> io::Result<Started> {
        let invocation = match self {
            Self::Line(line) => Invocation::Line(line),
            Self::File(path) => Invocation::File {
                path,
                name: settings.program_name.as_deref(),
                arguments: settings.arguments.as_deref().unwrap_or_default(),
            },
        };
        let variables = variables.into_iter().collect();
        let mut program = Program::new(invocation, variables, settings.folder.as_deref())?;
        // The child's ends close here as this returns, or they would hide the end of its output.
        let (source, its_output) =
            settings.reads.then(|| pipe(Direction::Read)).transpose()?.unzip();
        let (its_input, sink) =
            settings.writes.then(|| pipe(Direction::Write)).transpose()?.unzip();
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
            program.default_signals = signals::to_reset_in_child();
            process::launch(program, &descriptors)
        });
        let child = child.or_else(|error| failed_child(error, settings))?;
        Ok(Started { child, source, sink })
    }
}

/// An error either makes `open_port` fail, or becomes the child's exit status.
fn failed_child(error: io::Error, settings: &Settings) -> io::Result<Child> {
    let status = process::status_of_failure(&error).ok_or(error)?;
    let is_missing =
        |folder: &&Vec<u8>| !Path::new(&os_string::from_bytes(folder.to_vec())).is_dir();
    if let Some(folder) = settings.folder.as_ref().filter(is_missing) {
        write_error(&[b"spawn: Could not cd to ", &folder[..], b"\n"].concat());
    }
    Ok(Child::failed(status))
}
