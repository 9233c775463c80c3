//! The file operations that Linux has calls of its own for.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use rustix::fs::{FallocateFlags, MemfdFlags, OFlags, StatVfsMountFlags};

use crate::Errno;
use crate::fs::Advice;

/// An empty file that has no path.
pub fn anonymous_file() -> io::Result<File> {
    Ok(rustix::fs::memfd_create("priv", MemfdFlags::CLOEXEC)?.into())
}

/// Reserves disk space for a range of the file.
pub fn allocate(file: &File, offset: u64, size: u64) -> io::Result<()> {
    if i64::try_from(offset.max(size)).is_err() {
        return Err(Errno::EFBIG.into());
    }
    match rustix::fs::fallocate(file, FallocateFlags::empty(), offset, size) {
        Err(rustix::io::Errno::OPNOTSUPP) => write_each_block(file, offset, offset + size),
        outcome => Ok(outcome?),
    }
}

/// Reserves space where the file system cannot, which musl's `posix_fallocate` would not.
fn write_each_block(file: &File, start: u64, end: u64) -> io::Result<()> {
    // Such a write would go to the end, whatever its offset.
    if rustix::fs::fcntl_getfl(file)?.contains(OFlags::APPEND) {
        return Err(Errno::EBADF.into());
    }
    let block = rustix::fs::fstatvfs(file)?.f_bsize.clamp(512, 4096) as usize;
    let length = file.metadata()?.len();
    for offset in (start..end).step_by(block).chain([end - 1]) {
        let mut byte = [0];
        if offset < length {
            file.read_at(&mut byte, offset)?;
        }
        // Any other byte lies in a block that is there.
        if byte == [0] {
            file.write_all_at(&byte, offset)?;
        }
    }
    Ok(())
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
