//! Paths that the system gives.

use std::io;
use std::path::{Path, PathBuf};

use crate::Errno;

/// Short names belong to Windows.
pub fn short_name(_path: &Path) -> io::Result<PathBuf> {
    Err(Errno::ENOTSUP.into())
}

/// The absolute path, with no link in it.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
}

pub fn executable() -> io::Result<PathBuf> {
    std::env::current_exe()
}

pub fn current_folder() -> io::Result<PathBuf> {
    std::env::current_dir()
}

/// Drives belong to Windows.
pub fn current_folder_of_drive(_number: u8) -> io::Result<PathBuf> {
    Err(Errno::ENOTSUP.into())
}

pub fn read_link(path: &Path) -> io::Result<PathBuf> {
    path.read_link()
}
