//! The file operations that `std::fs` lacks, or has only for some systems.

mod file;
mod metadata;
mod paths;
mod private;
mod user;

use std::os::windows::fs::{symlink_dir, symlink_file};
use std::path::Path;
use std::{fs, io};

use windows_sys::Win32::Storage::FileSystem::{
    MOVEFILE_COPY_ALLOWED, MOVEFILE_REPLACE_EXISTING, MOVEFILE_WRITE_THROUGH, MoveFileExW,
};

pub use self::file::{
    advise, allocate, anonymous_file, close, open, read, read_at, truncate, write_all_at,
};
pub(super) use self::metadata::PROGRAM_EXTENSIONS;
pub use self::metadata::{
    access_by_mode, check_access, executable_info, set_mode, set_owner, set_times,
};
pub use self::paths::{
    canonical, current_folder, current_folder_of_drive, executable, read_link, short_name,
};
pub use self::private::{
    allows_execution, create_private_folders, others_can_replace_in, path_for_commands,
    private_folder, scratch_folders, write_new,
};
use super::errno::check;
use crate::Errno;
pub use crate::common::fs::*;

/// It has the rules of Unix for what may replace what. As on OTP, a file can move to another drive.
pub fn rename(from: &Path, to: &Path) -> Result<(), Errno> {
    let is_folder = |path| fs::symlink_metadata(path).map(|metadata| metadata.is_dir());
    let moves_folder = is_folder(from).map_err(Errno::from_io)?;
    let real = |path: &Path| fs::canonicalize(path).ok();
    match (moves_folder, is_folder(to).ok()) {
        (true, Some(false)) => return Err(Errno::ENOTDIR),
        (false, Some(true)) => return Err(Errno::EISDIR),
        (true, target) => {
            let parent = std::path::absolute(to).ok().and_then(|to| real(to.parent()?));
            let source = real(from).ok_or(Errno::EACCES)?;
            if source.parent().is_none() || parent.is_some_and(|it| it.starts_with(&source)) {
                return Err(Errno::EINVAL);
            }
            // Only an empty folder gives way, and one may be renamed to change its case.
            if target.is_some() && real(to) != Some(source) {
                remove_dir(to)?;
            }
        }
        (false, _) => {}
    }
    match fs::rename(from, to).map_err(Errno::from_io) {
        Err(Errno::EXDEV) if !moves_folder => move_by_copy(from, to).map_err(Errno::from_io),
        outcome => outcome,
    }
}

fn move_by_copy(from: &Path, to: &Path) -> io::Result<()> {
    let (from, to) = (paths::to_wide(from)?, paths::to_wide(to)?);
    let flags = MOVEFILE_COPY_ALLOWED | MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH;
    // SAFETY: both names end with a zero.
    check(unsafe { MoveFileExW(from.as_ptr(), to.as_ptr(), flags) })
}

/// A link to a folder is a folder to Windows, and is removed as one.
pub fn remove_file(path: &Path) -> Result<(), Errno> {
    match fs::remove_file(path).map_err(Errno::from_io) {
        Err(Errno::EACCES) if path.is_symlink() => remove_dir(path),
        Err(Errno::EACCES) if path.is_dir() => Err(Errno::EISDIR),
        outcome => outcome,
    }
}

pub fn remove_dir(path: &Path) -> Result<(), Errno> {
    fs::remove_dir(path).map_err(Errno::from_io)
}

/// It needs a privilege, or the system's developer mode.
pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    // The system follows only backslashes in a link.
    let target: std::path::PathBuf = target.components().collect();
    let is_folder = link.parent().unwrap_or(link).join(&target).is_dir();
    if is_folder { symlink_dir(target, link) } else { symlink_file(target, link) }
}
