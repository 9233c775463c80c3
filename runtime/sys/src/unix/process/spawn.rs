//! `posix_spawn`, with a program's descriptors, folder and signals.

use std::ffi::{CString, c_char, c_int};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};

use rustix::process::Pid;

use super::{ChildId, Program};
use crate::Errno;
use crate::os::kernel::launcher::SPAWN_FLAGS;
use crate::signal::SignalSet;

/// No child gets a descriptor under this number or a higher one.
pub const PAST_TARGETS: RawFd = 5;

unsafe extern "C" {
    fn posix_spawn_file_actions_addchdir_np(
        actions: *mut libc::posix_spawn_file_actions_t,
        folder: *const c_char,
    ) -> c_int;
}

/// A copy with a number above every target, so that putting one in place cannot overwrite another.
pub fn above_targets(descriptor: impl AsFd) -> io::Result<OwnedFd> {
    Ok(rustix::io::fcntl_dupfd_cloexec(descriptor, PAST_TARGETS)?)
}

fn pointers(texts: &[CString]) -> Vec<*mut c_char> {
    texts.iter().map(|text| text.as_ptr().cast_mut()).chain([std::ptr::null_mut()]).collect()
}

/// The child gets each descriptor under the number beside it. All came from [`above_targets`].
pub fn spawn(program: &Program, descriptors: &[OwnedFd], numbers: &[RawFd]) -> io::Result<ChildId> {
    const FLAGS: c_int = SPAWN_FLAGS | libc::POSIX_SPAWN_SETSIGDEF | libc::POSIX_SPAWN_SETSIGMASK;
    let check = |code| if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code)) };
    let (arguments, environment) = (pointers(&program.arguments), pointers(&program.environment));
    let (mut actions, mut attributes) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    let (actions, attributes) = (actions.as_mut_ptr(), attributes.as_mut_ptr());
    // SAFETY: both records are initialised first and destroyed last, and the texts and their
    // arrays outlive the calls, which change none of them.
    unsafe {
        check(libc::posix_spawnattr_init(attributes))?;
        check(libc::posix_spawn_file_actions_init(actions))?;
        let start = || {
            check(libc::posix_spawnattr_setflags(attributes, FLAGS as _))?;
            check(libc::posix_spawnattr_setsigmask(attributes, &SignalSet::EMPTY.to_sigset()))?;
            let default_signals = program.default_signals.to_sigset();
            check(libc::posix_spawnattr_setsigdefault(attributes, &default_signals))?;
            for (from, to) in descriptors.iter().zip(numbers) {
                check(libc::posix_spawn_file_actions_adddup2(actions, from.as_raw_fd(), *to))?;
            }
            if let Some(folder) = &program.folder {
                check(posix_spawn_file_actions_addchdir_np(actions, folder.as_ptr()))?;
            }
            let (mut pid, path) = (0, program.path.as_ptr());
            let (arguments, environment) = (arguments.as_ptr(), environment.as_ptr());
            check(libc::posix_spawn(&mut pid, path, actions, attributes, arguments, environment))?;
            Ok(ChildId(Pid::from_raw(pid).ok_or(Errno::ESRCH)?))
        };
        let started = start();
        libc::posix_spawn_file_actions_destroy(actions);
        libc::posix_spawnattr_destroy(attributes);
        started
    }
}
