//! Starts a child that shares the program's memory until its `exec`.
//!
//! glibc's `posix_spawn` does the same. But it can change the child's folder only from 2.29 on, and
//! loses the reason for a failure under an emulator, where the memory is not shared after all.

use std::convert::Infallible;
use std::ffi::{c_char, c_int, c_void};
use std::fs::File;
use std::io::{self, Read};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::ptr::null_mut;

use rustix::process::{Pid, WaitOptions};

use crate::process::spawn::{above_targets, pointers};
use crate::process::{ChildId, Program};
use crate::signal::SignalSet;

const STACK_BYTES: usize = 64 << 10;

/// All that the child needs, since it must not allocate or take a lock.
struct Plan<'a> {
    program: &'a Program,
    arguments: Vec<*mut c_char>,
    environment: Vec<*mut c_char>,
    descriptors: &'a [OwnedFd],
    numbers: &'a [RawFd],
    /// A pipe that takes the number of an error, and is closed by a successful `exec`.
    failures: OwnedFd,
}

/// The child gets each descriptor under the number beside it. All came from [`above_targets`].
/// Every signal must be blocked on this thread.
pub fn spawn(program: &Program, descriptors: &[OwnedFd], numbers: &[RawFd]) -> io::Result<ChildId> {
    let (reader, writer) = io::pipe()?;
    let (mut reader, failures) = (File::from(OwnedFd::from(reader)), above_targets(writer)?);
    let (arguments, environment) = (pointers(&program.arguments), pointers(&program.environment));
    let plan = Plan { program, arguments, environment, descriptors, numbers, failures };
    let mut stack = [MaybeUninit::<u128>::uninit(); STACK_BYTES / size_of::<u128>()];
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
    // SAFETY: this thread sleeps for as long as the child uses the stack and the plan.
    let id = unsafe {
        libc::clone(child, stack.as_mut_ptr_range().end.cast(), flags, (&raw const plan) as _)
    };
    let id = Pid::from_raw(id.max(0)).ok_or_else(io::Error::last_os_error)?;
    drop(plan);
    let mut number = [0; size_of::<c_int>()];
    if reader.read_exact(&mut number).is_err() {
        return Ok(ChildId(id));
    }
    let _ = rustix::process::waitpid(Some(id), WaitOptions::empty());
    Err(io::Error::from_raw_os_error(c_int::from_ne_bytes(number)))
}

extern "C" fn child(plan: *mut c_void) -> c_int {
    // SAFETY: `spawn` passes its plan.
    let plan = unsafe { &*plan.cast::<Plan>() };
    let Err(number) = plan.execute();
    let _ = rustix::io::write(&plan.failures, &number.to_ne_bytes());
    number
}

impl Plan<'_> {
    fn execute(&self) -> Result<Infallible, c_int> {
        let failure = || io::Error::last_os_error().raw_os_error().unwrap_or(libc::EINVAL);
        let check = |status: c_int| if status < 0 { Err(failure()) } else { Ok(()) };
        let defaults = self.program.default_signals.to_sigset();
        // SAFETY: the calls are async-signal-safe, and change only what the child does not share.
        // The texts and their arrays end with a zero.
        unsafe {
            // No handler of the program may run here, on its memory.
            for signal in 1..=libc::SIGRTMAX() {
                let mut action: libc::sigaction = std::mem::zeroed();
                libc::sigaction(signal, null_mut(), &mut action);
                let stays_ignored = action.sa_sigaction == libc::SIG_IGN
                    && libc::sigismember(&defaults, signal) != 1;
                if action.sa_sigaction != libc::SIG_DFL && !stays_ignored {
                    libc::signal(signal, libc::SIG_DFL);
                }
            }
            check(libc::setsid())?;
            for (from, to) in self.descriptors.iter().zip(self.numbers) {
                check(libc::dup2(from.as_raw_fd(), *to))?;
            }
            self.program
                .folder
                .iter()
                .try_for_each(|folder| check(libc::chdir(folder.as_ptr())))?;
            libc::sigprocmask(libc::SIG_SETMASK, &SignalSet::EMPTY.to_sigset(), null_mut());
            let (arguments, environment) = (self.arguments.as_ptr(), self.environment.as_ptr());
            libc::execve(self.program.path.as_ptr(), arguments.cast(), environment.cast());
        }
        Err(failure())
    }
}
