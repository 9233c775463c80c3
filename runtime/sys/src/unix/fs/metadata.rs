//! Reads and sets a file's permissions, owner and times.

use std::fs::{Metadata, Permissions};
use std::io;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::path::Path;

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps};

use crate::Errno;

pub enum FileKind {
    Regular,
    Directory,
    Symlink,
    Device,
    Other,
}

/// The fields of a POSIX `stat`. Times are seconds since 1970.
pub struct FileInfo {
    pub kind: FileKind,
    pub size: u64,
    pub accessed: i64,
    pub modified: i64,
    pub changed: i64,
    pub mode: u32,
    pub links: u64,
    /// The device that holds the file.
    pub device: u64,
    /// The device that a special file stands for.
    pub special_device: u64,
    pub inode: u64,
    pub user: u32,
    pub group: u32,
}

impl From<&Metadata> for FileInfo {
    #[inline]
    fn from(metadata: &Metadata) -> Self {
        let kind = match metadata.file_type() {
            kind if kind.is_file() => FileKind::Regular,
            kind if kind.is_dir() => FileKind::Directory,
            kind if kind.is_symlink() => FileKind::Symlink,
            kind if kind.is_char_device() || kind.is_block_device() => FileKind::Device,
            _ => FileKind::Other,
        };
        Self {
            kind,
            size: metadata.size(),
            accessed: metadata.atime(),
            modified: metadata.mtime(),
            changed: metadata.ctime(),
            mode: metadata.mode(),
            links: metadata.nlink(),
            device: metadata.dev(),
            special_device: metadata.rdev(),
            inode: metadata.ino(),
            user: metadata.uid(),
            group: metadata.gid(),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Access {
    Read,
    Write,
    ReadWrite,
    Execute,
}

/// Asks the system whether the program may use a file in this way.
pub fn check_access(path: &Path, access: Access) -> Result<(), Errno> {
    let access = match access {
        Access::Read => rustix::fs::Access::READ_OK,
        Access::Write => rustix::fs::Access::WRITE_OK,
        Access::ReadWrite => rustix::fs::Access::READ_OK | rustix::fs::Access::WRITE_OK,
        Access::Execute => rustix::fs::Access::EXEC_OK,
    };
    rustix::fs::access(path, access).map_err(Errno::from_rustix)
}

/// Whether the permission bits let the program read the file, and write it.
pub fn access_by_mode(metadata: &Metadata) -> (bool, bool) {
    let bits = match (metadata.uid(), metadata.gid()) {
        (user, _) if user == rustix::process::geteuid().as_raw() => metadata.mode() >> 6,
        (_, group) if group == rustix::process::getegid().as_raw() => metadata.mode() >> 3,
        _ => metadata.mode(),
    };
    (bits & 0o4 != 0, bits & 0o2 != 0)
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    std::fs::set_permissions(path, Permissions::from_mode(mode))
}

/// `None` leaves that owner as it is.
pub fn set_owner(path: &Path, user: Option<u32>, group: Option<u32>) -> io::Result<()> {
    std::os::unix::fs::chown(path, user, group)
}

/// Both are seconds since 1970.
pub fn set_times(path: &Path, accessed: i64, modified: i64) -> Result<(), Errno> {
    let time = |tv_sec| Timespec { tv_sec, tv_nsec: 0 };
    let times = Timestamps { last_access: time(accessed), last_modification: time(modified) };
    rustix::fs::utimensat(CWD, path, &times, AtFlags::empty()).map_err(Errno::from_rustix)
}
