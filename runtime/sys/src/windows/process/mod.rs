//! Starts subprocesses and collects their exit statuses.

mod children;
mod search;

use std::ffi::OsString;
use std::io;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use windows_sys::Win32::System::Console::GetConsoleCP;
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW};

pub use self::children::{ChildId, wait_for_any_child};
use super::descriptor::BorrowedDescriptor;
use super::os_string::from_bytes;
use super::signal::SignalSet;
use super::stdio::Stream;
use crate::Errno;
pub use crate::common::process::Invocation;

pub struct Program {
    command: Command,
    pub default_signals: SignalSet,
}

impl Program {
    /// As on OTP, no shell reads a line: its first word is searched for, and the rest goes to that
    /// program as it is. Arguments are quoted, for a batch file so that `cmd` takes them as text.
    pub fn new(
        invocation: Invocation<'_>,
        variables: Vec<(Vec<u8>, Vec<u8>)>,
        folder: Option<&[u8]>,
    ) -> io::Result<Self> {
        let text = |bytes: &[u8]| from_bytes(bytes.into());
        let mut command = match invocation {
            Invocation::Line(line) => {
                let (name, rest) = split_line(line);
                let folders = variables.iter().find(|it| it.0.eq_ignore_ascii_case(b"PATH"));
                let folders = folders.map(|(_, value)| text(value)).unwrap_or_default();
                let mut command = Command::new(search::on_path(text(name).as_ref(), &folders)?);
                if !rest.is_empty() {
                    command.raw_arg(text(rest));
                }
                command
            }
            Invocation::File { name: Some(_), .. } => return Err(Errno::ENOTSUP.into()),
            Invocation::File { path, arguments, .. } => {
                let mut command = Command::new(search::at(text(path).as_ref())?);
                command.args(arguments.iter().map(|argument| text(argument)));
                command
            }
        };
        let variables = variables.into_iter().map(|(name, value)| (text(&name), text(&value)));
        command.env_clear().envs(variables);
        if let Some(folder) = folder.map(|folder| PathBuf::from(text(folder))) {
            folder.metadata()?;
            command.current_dir(std::path::absolute(folder)?);
        }
        Ok(Self { command, default_signals: SignalSet::EMPTY })
    }
}

/// The first word without its quotes, and what follows the blank after it.
fn split_line(line: &[u8]) -> (&[u8], &[u8]) {
    let is_blank = |byte: &u8| matches!(byte, b' ' | b'\t');
    let line = line.trim_ascii_start();
    let mut parts = match line.strip_prefix(b"\"") {
        Some(quoted) => quoted.splitn(2, (|byte| *byte == b'"') as fn(&u8) -> bool),
        None => line.splitn(2, is_blank as fn(&u8) -> bool),
    };
    (parts.next().unwrap_or_default(), parts.next().unwrap_or_default().trim_ascii_start())
}

/// A child inherits every handle that allows it. Of the program's, only the standard streams do.
pub fn prepare_launcher() -> io::Result<()> {
    Stream::ALL.into_iter().for_each(Stream::hide_from_children);
    Ok(())
}

/// Starts a program, and gives it each descriptor as the standard stream with the number beside it.
/// As on OTP, its other streams are `NUL`, but for the standard error that it shares. It blocks.
pub fn launch(
    program: Program,
    descriptors: &[(BorrowedDescriptor<'_>, i32)],
) -> io::Result<ChildId> {
    prepare_launcher()?;
    let mut command = program.command;
    command.stdin(Stdio::null()).stdout(Stdio::null());
    for (descriptor, number) in descriptors {
        let file = descriptor.duplicate_file()?;
        match usize::try_from(*number).ok().and_then(|number| Stream::ALL.get(number)) {
            Some(Stream::Input) => command.stdin(file),
            Some(Stream::Output) => command.stdout(file),
            Some(Stream::Error) => command.stderr(file),
            None => return Err(Errno::ENOTSUP.into()),
        };
    }
    // SAFETY: the call has no precondition.
    let has_console = unsafe { GetConsoleCP() } != 0;
    // In a group of its own it ignores Ctrl+C. With no console to share, it would open a window.
    command.creation_flags(if has_console { CREATE_NEW_PROCESS_GROUP } else { CREATE_NO_WINDOW });
    children::start(command)
}

/// As on OTP, a program that cannot be started makes `open_port` fail, and has no status.
pub fn status_of_failure(_error: &io::Error) -> Option<i32> {
    None
}

/// Windows cannot run an executable in place of this program.
pub fn replace_program(_executable: &Path, _added_variables: Vec<[OsString; 2]>) -> io::Error {
    Errno::ENOTSUP.into()
}
