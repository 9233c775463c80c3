//! Runs AArch64 programs under `qemu-user`, so that they and their scripts can start one another.
//!
//! The emulator is registered with `binfmt_misc` in a user namespace of the run's own. That leaves
//! the machine's settings alone, and needs Linux 6.7.

use std::path::Path;

use crate::Run;

pub(crate) const EMULATOR: &str = "qemu-aarch64";

/// Where Debian's cross compiler has its C library.
const LIBRARIES: &str = "/usr/aarch64-linux-gnu";

/// The rule matches the machine's number in an ELF header. With `F` the emulator is opened at
/// once, so it serves in another root too, and with `P` a program keeps its name.
const REGISTER: &str = r#"folder=/proc/sys/fs/binfmt_misc && mount -t binfmt_misc none $folder &&
printf ':%s:M:18:\\xb7\\x00::%s:FP' "$0" "$(command -v "$0")" >$folder/register && exec "$@""#;

pub(crate) fn run(program: &Path) -> Run {
    let mut run = Run::new(program);
    run.wrapper = &["unshare", "--map-root-user", "--mount", "sh", "-c", REGISTER, EMULATOR];
    run.command.env("QEMU_LD_PREFIX", LIBRARIES);
    run.time_limit *= 3;
    run
}
