//! Starts subprocesses and collects their exit statuses.

pub(super) mod spawn;

use std::ffi::CString;
use std::io;

use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitOptions};

pub use super::kernel::launcher::{launch, prepare_launcher};
use super::signal::{SIGNAL_STATUS, SignalSet};
use crate::Errno;
pub use crate::common::process::Invocation;
use crate::fs::{self, Access};
use crate::os_string;

pub struct Program {
    pub(super) path: CString,
    /// The first is the program's name.
    pub(super) arguments: Vec<CString>,
    /// Each is `NAME=value`.
    pub(super) environment: Vec<CString>,
    pub(super) folder: Option<CString>,
    /// The signals that it gets with their default actions, even if they are ignored here.
    pub default_signals: SignalSet,
}

impl Program {
    /// The shell runs a line.
    pub fn new(
        invocation: Invocation<'_>,
        variables: Vec<(Vec<u8>, Vec<u8>)>,
        folder: Option<&[u8]>,
    ) -> io::Result<Self> {
        let (path, arguments) = match invocation {
            Invocation::Line(line) => {
                (&b"/bin/sh"[..], vec![b"sh".to_vec(), b"-c".to_vec(), [b"exec ", line].concat()])
            }
            Invocation::File { path, name, arguments } => {
                // As on OTP, the path is checked in this folder and then run in the other.
                fs::check_access(os_string::from_bytes(path.into()).as_ref(), Access::Execute)?;
                (path, [&[name.unwrap_or(path).to_vec()], arguments].concat())
            }
        };
        let assignments = variables.into_iter().map(|(name, value)| [name, value].join(&b'='));
        Ok(Self {
            path: CString::new(path)?,
            arguments: arguments.into_iter().map(CString::new).collect::<Result<_, _>>()?,
            environment: assignments.map(CString::new).collect::<Result<_, _>>()?,
            folder: folder.map(CString::new).transpose()?,
            default_signals: SignalSet::EMPTY,
        })
    }
}

/// The status of a child that could not be launched: the error's number, as it would be after a
/// fork. A lack of resources leaves no child.
pub fn status_of_failure(error: &io::Error) -> Option<i32> {
    let shortages = [Errno::EAGAIN, Errno::ENOMEM, Errno::EMFILE, Errno::ENFILE];
    Errno::of(error).filter(|errno| !shortages.contains(errno)).map(Errno::number)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ChildId(pub(super) Pid);

impl ChildId {
    #[inline]
    pub fn os_pid(self) -> u32 {
        self.0.as_raw_pid().cast_unsigned()
    }

    /// Reaps the child if it has exited, and returns its status as a shell would report it.
    pub fn try_wait(self) -> Option<Result<i32, Errno>> {
        let ended = retry_on_intr(|| rustix::process::waitpid(Some(self.0), WaitOptions::NOHANG));
        Some(ended.map_err(Errno::from_rustix).transpose()?.map(|(_, status)| {
            status.exit_status().unwrap_or(SIGNAL_STATUS + status.terminating_signal().unwrap_or(0))
        }))
    }
}

/// Blocks until any child of the program has exited, without reaping it.
pub fn wait_for_any_child() -> Option<ChildId> {
    // SAFETY: the record is plain bits, which the call fills in for a child if it succeeds.
    unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        let outcome = libc::waitid(libc::P_ALL, 0, &mut info, libc::WEXITED | libc::WNOWAIT);
        if outcome == 0 { Pid::from_raw(info.si_pid()).map(ChildId) } else { None }
    }
}

/// Runs an executable in place of this program, with the same arguments. It returns only a failure.
pub fn replace_program(
    executable: &std::path::Path,
    added_variables: Vec<[std::ffi::OsString; 2]>,
) -> io::Error {
    use std::os::unix::process::CommandExt;

    let (name, arguments) =
        (super::arguments::program_name(), super::arguments::all().iter().skip(1));
    let variables = added_variables.into_iter().map(|[name, value]| (name, value));
    std::process::Command::new(executable).arg0(name).args(arguments).envs(variables).exec()
}
