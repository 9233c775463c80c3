//! Starts subprocesses. Here `posix_spawn` is one system call, which can close every descriptor
//! that it is not told of.

use std::ffi::{c_char, c_int};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};

use rustix::process::Pid;

use crate::Errno;
use crate::descriptor::BorrowedDescriptor;
use crate::process::spawn::{PAST_TARGETS, above_targets, pointers};
use crate::process::{ChildId, Program};
use crate::signal::SignalSet;
use crate::stdio::{stderr, stdin, stdout};

/// From `sys/spawn.h`.
const POSIX_SPAWN_SETSID: c_int = 0x0400;
const FLAGS: c_int = POSIX_SPAWN_SETSID
    | libc::POSIX_SPAWN_CLOEXEC_DEFAULT
    | libc::POSIX_SPAWN_SETSIGDEF
    | libc::POSIX_SPAWN_SETSIGMASK;

unsafe extern "C" {
    fn posix_spawn_file_actions_addchdir_np(
        actions: *mut libc::posix_spawn_file_actions_t,
        folder: *const c_char,
    ) -> c_int;
}

/// There is nothing to prepare.
pub fn prepare_launcher() -> io::Result<()> {
    Ok(())
}

/// Starts a program in a new session, and gives it each descriptor under the number beside it,
/// which is below 5. It blocks.
pub fn launch(
    program: Program,
    descriptors: &[(BorrowedDescriptor<'_>, i32)],
) -> io::Result<ChildId> {
    if !descriptors.iter().all(|(_, number)| (0..PAST_TARGETS).contains(number)) {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    // The standard streams come first, so that the given ones replace them.
    let all = [&[(stdin(), 0), (stdout(), 1), (stderr(), 2)], descriptors].concat();
    let copies: io::Result<Vec<_>> = all.iter().map(|(it, _)| above_targets(it.0)).collect();
    spawn(&program, &copies?, &Vec::from_iter(all.iter().map(|(_, number)| *number)))
}

/// The child gets each descriptor under the number beside it. All came from [`above_targets`].
fn spawn(program: &Program, descriptors: &[OwnedFd], numbers: &[RawFd]) -> io::Result<ChildId> {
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
