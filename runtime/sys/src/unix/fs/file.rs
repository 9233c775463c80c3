//! Opens and closes files, and works on open ones.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, IntoRawFd};
use std::os::unix::fs::FileExt;
use std::path::Path;

use rustix::fs::{Mode, OFlags};

use crate::Errno;

#[derive(Clone, Copy, Default)]
pub struct OpenOptions {
    pub read: bool,
    /// It creates a missing file. Without `read` or `append`, it truncates an existing one.
    pub write: bool,
    pub append: bool,
    pub exclusive: bool,
    pub sync: bool,
    pub directory: bool,
}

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

/// An empty file that has no path.
#[cfg(target_os = "linux")]
pub fn anonymous_file() -> io::Result<File> {
    Ok(rustix::fs::memfd_create("priv", rustix::fs::MemfdFlags::CLOEXEC)?.into())
}

/// An empty file that has no path.
#[cfg(not(target_os = "linux"))]
pub fn anonymous_file() -> io::Result<File> {
    use std::hash::{BuildHasher, RandomState};
    let number = RandomState::new().hash_one(());
    let path = std::env::temp_dir().join(format!("joist-{}-{number}", std::process::id()));
    let file = File::options().read(true).write(true).create_new(true).open(&path)?;
    std::fs::remove_file(path)?;
    Ok(file)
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

/// Reserves disk space for a range of the file.
pub fn allocate(file: &File, offset: u64, size: u64) -> io::Result<()> {
    let [offset, size] = [offset, size].map(|it| it.try_into().map_err(|_| Errno::EFBIG));
    // Unlike the system call, this writes the blocks where the file system cannot reserve them.
    // SAFETY: the descriptor is open.
    match unsafe { libc::posix_fallocate64(file.as_raw_fd(), offset?, size?) } {
        0 => Ok(()),
        error => Err(io::Error::from_raw_os_error(error)),
    }
}

/// How a range of a file will be read.
pub enum Advice {
    Normal,
    Sequential,
    Random,
    NoReuse,
    WillNeed,
    DontNeed,
}

/// A size of 0 reaches to the end of the file.
#[cfg(target_os = "linux")]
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

/// Advice may be ignored, and is where the system has no call for it.
#[cfg(not(target_os = "linux"))]
pub fn advise(_: &File, _: u64, _: u64, _: Advice) -> io::Result<()> {
    Ok(())
}
