//! The file operations that macOS does in its own way.

use std::fs::{File, Metadata};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use rustix::fs::FallocateFlags;

use crate::Errno;
use crate::fs::Advice;

/// An empty file that has no path.
pub fn anonymous_file() -> io::Result<File> {
    let number = RandomState::new().hash_one(());
    let path = std::env::temp_dir().join(format!("joist-{}-{number}", std::process::id()));
    let file = File::options().read(true).write(true).create_new(true).mode(0o600).open(&path)?;
    std::fs::remove_file(path)?;
    Ok(file)
}

/// Reserves disk space for a range of the file.
pub fn allocate(file: &File, offset: u64, size: u64) -> io::Result<()> {
    // rustix sets the file's length to the end of the range, which must not cut the file short.
    if offset.checked_add(size).ok_or(Errno::EFBIG)? <= file.metadata()?.len() {
        return Ok(());
    }
    Ok(rustix::fs::fallocate(file, FallocateFlags::empty(), offset, size)?)
}

/// Advice may be ignored, and the system has no call for it.
pub fn advise(_: &File, _offset: u64, _size: u64, _: Advice) -> io::Result<()> {
    Ok(())
}

/// That of the file which is running.
pub fn executable_metadata() -> io::Result<Metadata> {
    std::env::current_exe()?.metadata()
}

/// Whether the file system is mounted so that its programs can run and its libraries be loaded.
pub fn allows_execution(folder: &Path) -> io::Result<bool> {
    Ok(rustix::fs::statfs(folder)?.f_flags & libc::MNT_NOEXEC as u32 == 0)
}
