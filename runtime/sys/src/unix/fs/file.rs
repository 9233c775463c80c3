//! Opens and closes files, and works on open ones.

use std::fs::File;
use std::io;
use std::os::fd::IntoRawFd;
use std::os::unix::fs::FileExt;
use std::path::Path;

use rustix::fs::{Mode, OFlags};

use super::OpenOptions;

pub fn open(path: &Path, options: OpenOptions) -> io::Result<File> {
    let mut flags = match (options.read, options.write) {
        _ if options.directory => OFlags::RDONLY | OFlags::DIRECTORY,
        (true, true) => OFlags::RDWR | OFlags::CREATE,
        (false, _) if options.append => OFlags::WRONLY | OFlags::CREATE,
        (false, _) => OFlags::WRONLY | OFlags::CREATE | OFlags::TRUNC,
        (true, false) => OFlags::RDONLY,
    };
    flags.set(OFlags::APPEND, options.append);
    flags.set(OFlags::EXCL, options.exclusive);
    flags.set(OFlags::SYNC, options.sync);
    Ok(rustix::fs::open(path, flags | OFlags::CLOEXEC, Mode::from_raw_mode(0o666))?.into())
}

/// Unlike a drop, it returns the error. This is where NFS and quotas report a failed write.
pub fn close(file: File) -> io::Result<()> {
    // SAFETY: the descriptor has no other owner.
    match unsafe { libc::close(file.into_raw_fd()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

#[inline]
pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(buffer, offset)
}

#[inline]
pub fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

/// The whole of a file.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    std::fs::read(path)
}

/// Sets the length of a file that is open for writing.
pub fn truncate(file: &File, length: u64) -> io::Result<()> {
    file.set_len(length)
}
