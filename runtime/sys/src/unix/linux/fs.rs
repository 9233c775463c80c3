//! The file operations that Linux has calls of its own for.

use std::fs::{File, Metadata};
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;

#[cfg(not(target_env = "gnu"))]
use libc::posix_fallocate;
#[cfg(target_env = "gnu")]
use libc::posix_fallocate64 as posix_fallocate;
use rustix::fs::{MemfdFlags, StatVfsMountFlags};

use crate::Errno;
use crate::fs::Advice;

/// An empty file that has no path.
pub fn anonymous_file() -> io::Result<File> {
    Ok(rustix::fs::memfd_create("priv", MemfdFlags::CLOEXEC)?.into())
}

/// Reserves disk space for a range of the file.
pub fn allocate(file: &File, offset: u64, size: u64) -> io::Result<()> {
    let [offset, size] = [offset, size].map(|it| it.try_into().map_err(|_| Errno::EFBIG));
    // Unlike the system call, glibc writes the blocks where the file system cannot reserve them.
    // SAFETY: the descriptor is open.
    match unsafe { posix_fallocate(file.as_raw_fd(), offset?, size?) } {
        0 => Ok(()),
        error => Err(io::Error::from_raw_os_error(error)),
    }
}

/// A size of 0 reaches to the end of the file.
pub fn advise(file: &File, offset: u64, size: u64, advice: Advice) -> io::Result<()> {
    let advice = match advice {
        Advice::Normal => rustix::fs::Advice::Normal,
        Advice::Sequential => rustix::fs::Advice::Sequential,
        Advice::Random => rustix::fs::Advice::Random,
        Advice::NoReuse => rustix::fs::Advice::NoReuse,
        Advice::WillNeed => rustix::fs::Advice::WillNeed,
        Advice::DontNeed => rustix::fs::Advice::DontNeed,
    };
    Ok(rustix::fs::fadvise(file, offset, size.try_into().ok(), advice)?)
}

/// That of the file which is running, even if another has taken its name since.
pub fn executable_metadata() -> io::Result<Metadata> {
    std::fs::metadata("/proc/self/exe")
}

/// Whether the file system is mounted so that its programs can run and its libraries be loaded.
pub fn allows_execution(folder: &Path) -> io::Result<bool> {
    Ok(!rustix::fs::statvfs(folder)?.f_flag.contains(StatVfsMountFlags::NOEXEC))
}
