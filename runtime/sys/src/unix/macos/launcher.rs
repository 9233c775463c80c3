//! Starts subprocesses. Here `posix_spawn` is one system call, which can close every descriptor
//! that it is not told of.

use std::ffi::c_int;
use std::io;

use crate::descriptor::BorrowedDescriptor;
use crate::process::spawn::{PAST_TARGETS, above_targets, spawn};
use crate::process::{ChildId, Program};
use crate::stdio::{stderr, stdin, stdout};

/// From `sys/spawn.h`.
const POSIX_SPAWN_SETSID: c_int = 0x0400;
pub const SPAWN_FLAGS: c_int = POSIX_SPAWN_SETSID | libc::POSIX_SPAWN_CLOEXEC_DEFAULT;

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
