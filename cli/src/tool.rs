//! Finding and running other programs.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::error::{Error, Result};

/// The program of this name that `PATH` leads to.
pub(crate) fn find(name: &str) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH")?;
    std::env::split_paths(&folders).map(|folder| folder.join(name)).find(|path| {
        path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    })
}

/// Runs a program to its end and gives all that it printed. `role` says what it is, as in "the
/// linker", and `remedy` what to do if it is not there.
pub(crate) fn run(command: &mut Command, role: &str, remedy: &str) -> Result<String> {
    let name = format!("{role} `{}`", command.get_program().display());
    let output = command.stdin(Stdio::null()).output().map_err(|cause| match cause.kind() {
        io::ErrorKind::NotFound => Error::fault(format!("cannot find {name}"), remedy),
        _ => Error::fault(format!("cannot start {name}: {cause}"), remedy),
    })?;
    let messages = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() {
        return Ok(messages);
    }
    Err(Error::Refused { problem: format!("{name} failed ({}):", output.status), messages })
}
