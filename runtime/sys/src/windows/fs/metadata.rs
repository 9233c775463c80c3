//! Reads and sets a file's permissions and times, in the terms of POSIX as OTP uses them.
//!
//! A mode follows from the attribute "read-only" and from the extension. The time of the last
//! change is that of the creation, the device is the drive's number, and there are no owners.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::os::windows::io::AsRawHandle;
use std::path::{Component, Path, Prefix};

use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT,
    FILE_TYPE_CHAR, FILE_TYPE_DISK, FILE_WRITE_ATTRIBUTES, GetFileInformationByHandle, GetFileType,
    SetFileTime,
};

use super::{Access, FileInfo, FileKind, paths};
use crate::Errno;
use crate::os::errno::check;
use crate::os::local_time::{file_time, seconds_of};

pub const PROGRAM_EXTENSIONS: [&str; 4] = ["com", "exe", "bat", "cmd"];

const REGULAR: u32 = 0o100_000;
const FOLDER: u32 = 0o040_000;
const READ: u32 = 0o444;
const WRITE: u32 = 0o222;
const EXECUTE: u32 = 0o111;
const OWNER_WRITE: u32 = 0o200;

fn open_for_attributes(path: &Path, access: u32, follows_links: bool) -> io::Result<File> {
    let link = if follows_links { 0 } else { FILE_FLAG_OPEN_REPARSE_POINT };
    File::options().access_mode(access).custom_flags(FILE_FLAG_BACKUP_SEMANTICS | link).open(path)
}

impl FileInfo {
    pub fn of_path(path: &Path, follows_links: bool) -> io::Result<Self> {
        let info = open_for_attributes(path, 0, follows_links).and_then(|it| Self::new(&it, path));
        // A file that cannot be opened at all may still be listed in its folder.
        let listed = || if follows_links { fs::metadata(path) } else { fs::symlink_metadata(path) };
        info.or_else(|_| Ok(Self::from_metadata(&listed()?, path)))
    }

    pub fn of_file(file: &File) -> io::Result<Self> {
        Self::new(file, &paths::of_file(file).unwrap_or_default())
    }

    fn new(file: &File, path: &Path) -> io::Result<Self> {
        // SAFETY: the handle is open.
        let kind = match unsafe { GetFileType(file.as_raw_handle()) } {
            FILE_TYPE_DISK => {
                let mut more = BY_HANDLE_FILE_INFORMATION::default();
                // SAFETY: as above. If it fails, the file counts as having one link.
                unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut more) };
                let links = more.nNumberOfLinks.max(1).into();
                return Ok(Self { links, ..Self::from_metadata(&file.metadata()?, path) });
            }
            FILE_TYPE_CHAR => FileKind::Device,
            _ => FileKind::Other,
        };
        Ok(Self { kind, mode: READ | WRITE, links: 1, ..Self::default() })
    }

    fn from_metadata(metadata: &Metadata, path: &Path) -> Self {
        let extension = path.extension().unwrap_or_default();
        let is_program = PROGRAM_EXTENSIONS.iter().any(|it| extension.eq_ignore_ascii_case(it));
        let (kind, mode) = match metadata.file_type() {
            kind if kind.is_symlink() => (FileKind::Symlink, REGULAR),
            kind if kind.is_dir() => (FileKind::Directory, FOLDER | EXECUTE),
            _ => (FileKind::Regular, if is_program { REGULAR | EXECUTE } else { REGULAR }),
        };
        // A file system gives 0 for a time that it does not keep.
        let seconds = |ticks| (ticks != 0).then(|| seconds_of(ticks));
        let modified = seconds(metadata.last_write_time()).unwrap_or(0);
        Self {
            kind,
            size: metadata.file_size(),
            accessed: seconds(metadata.last_access_time()).unwrap_or(modified),
            modified,
            changed: seconds(metadata.creation_time()).unwrap_or(modified),
            mode: mode | if metadata.permissions().readonly() { READ } else { READ | WRITE },
            links: 1,
            device: drive_number(path).unwrap_or(0).into(),
            ..Self::default()
        }
    }

    /// Whether it has the mode that [`write_new`](super::write_new) was given, which keeps none.
    pub fn has_mode(&self, _mode: u32) -> bool {
        true
    }
}

/// `A:` is 1.
fn drive_number(path: &Path) -> Option<u8> {
    match std::path::absolute(path).ok()?.components().next()? {
        Component::Prefix(prefix) => match prefix.kind() {
            Prefix::Disk(letter) | Prefix::VerbatimDisk(letter) => Some(letter - b'A' + 1),
            _ => None,
        },
        _ => None,
    }
}

/// That of the file which is running.
pub fn executable_info() -> io::Result<FileInfo> {
    FileInfo::of_path(&std::env::current_exe()?, true)
}

/// Whether the file's mode lets the program use it in this way.
pub fn check_access(path: &Path, access: Access) -> Result<(), Errno> {
    let bits = match access {
        Access::Read => READ,
        Access::Write | Access::ReadWrite => WRITE,
        Access::Execute => EXECUTE,
    };
    let mode = FileInfo::of_path(path, true).map_err(Errno::from_io)?.mode;
    if mode & bits != 0 { Ok(()) } else { Err(Errno::EACCES) }
}

/// Whether the permission bits let the program read the file, and write it.
pub fn access_by_mode(info: &FileInfo) -> (bool, bool) {
    (info.mode & READ != 0, info.mode & WRITE != 0)
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    let mut permissions = fs::metadata(path)?.permissions();
    permissions.set_readonly(mode & OWNER_WRITE == 0);
    fs::set_permissions(path, permissions)
}

/// As on OTP it changes nothing, since `file:write_file_info/2` sets the owner with all else.
pub fn set_owner(path: &Path, _user: Option<u32>, _group: Option<u32>) -> io::Result<()> {
    fs::metadata(path).map(drop)
}

/// Those of the last access, the last write and the creation, in seconds since 1970.
pub fn set_times(path: &Path, times: [i64; 3]) -> Result<(), Errno> {
    let [Some(accessed), Some(modified), Some(created)] = times.map(file_time) else {
        return Err(Errno::EINVAL);
    };
    let file = open_for_attributes(path, FILE_WRITE_ATTRIBUTES, true).map_err(Errno::from_io)?;
    // SAFETY: the handle is open, and the times are live.
    check(unsafe { SetFileTime(file.as_raw_handle(), &created, &accessed, &modified) })
        .map_err(Errno::from_io)
}
