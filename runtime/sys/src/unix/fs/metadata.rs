//! Reads and sets a file's permissions, owner and times.

use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::path::Path;

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps};

use super::{Access, FileInfo, FileKind};
use crate::Errno;
use crate::os::kernel::fs::executable_metadata;

impl FileInfo {
    pub fn of_path(path: &Path, follows_links: bool) -> io::Result<Self> {
        if follows_links { fs::metadata(path) } else { fs::symlink_metadata(path) }.map(Self::new)
    }

    pub fn of_file(file: &File) -> io::Result<Self> {
        file.metadata().map(Self::new)
    }

    /// Whether it has the mode that [`write_new`](super::write_new) was given.
    pub fn has_mode(&self, mode: u32) -> bool {
        self.mode & 0o7777 == mode
    }

    fn new(metadata: Metadata) -> Self {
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

/// That of the file which is running.
pub fn executable_info() -> io::Result<FileInfo> {
    executable_metadata().map(FileInfo::new)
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
pub fn access_by_mode(info: &FileInfo) -> (bool, bool) {
    let bits = match (info.user, info.group) {
        (user, _) if user == rustix::process::geteuid().as_raw() => info.mode >> 6,
        (_, group) if group == rustix::process::getegid().as_raw() => info.mode >> 3,
        _ => info.mode,
    };
    (bits & 0o4 != 0, bits & 0o2 != 0)
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// `None` leaves that owner as it is.
pub fn set_owner(path: &Path, user: Option<u32>, group: Option<u32>) -> io::Result<()> {
    std::os::unix::fs::chown(path, user, group)
}

/// Those of the last access and the last write, in seconds since 1970. The third, of the last
/// change of status, cannot be set.
pub fn set_times(path: &Path, [accessed, modified, _]: [i64; 3]) -> Result<(), Errno> {
    let time = |tv_sec| Timespec { tv_sec, tv_nsec: 0 };
    let times = Timestamps { last_access: time(accessed), last_modification: time(modified) };
    rustix::fs::utimensat(CWD, path, &times, AtFlags::empty()).map_err(Errno::from_rustix)
}
