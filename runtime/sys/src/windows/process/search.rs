//! Finds the file of a program, whose name may lack its extension.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use windows_sys::Win32::System::SystemInformation::GetSystemDirectoryW;

use crate::Errno;
use crate::os::fs::PROGRAM_EXTENSIONS;
use crate::os::os_string::fill_wide;

/// The full path of the program with this path.
pub fn at(path: &Path) -> io::Result<PathBuf> {
    // This also drops dots and blanks from the end, which could hide that it is a batch file.
    let path = std::path::absolute(path).map_err(|_| Errno::ENOENT)?;
    let extended = PROGRAM_EXTENSIONS.map(|extension| path.with_added_extension(extension));
    // A file without an extension is a script for Unix, as beside many a batch file.
    let mut candidates = path.extension().map(|_| path.clone()).into_iter().chain(extended);
    let missing = || if path.exists() { Errno::EACCES } else { Errno::ENOENT };
    Ok(candidates.find(|candidate| candidate.is_file()).ok_or_else(missing)?)
}

/// Looks for a bare name beside the executable, in the system's folder, in the list of folders, and
/// in the current one. That comes last, so that a file which lies there cannot replace a program.
pub fn on_path(name: &Path, list: &OsStr) -> io::Result<PathBuf> {
    if name.components().count() != 1 {
        return at(name);
    }
    let own = std::env::current_exe().ok().and_then(|path| Some(path.parent()?.into()));
    // SAFETY: the buffer has that length.
    let system = fill_wide(|start, room| unsafe { GetSystemDirectoryW(start, room) });
    let listed = std::env::split_paths(list).filter(|folder| !folder.as_os_str().is_empty());
    let mut folders = own.into_iter().chain(system.map(PathBuf::from)).chain(listed);
    folders.find_map(|folder: PathBuf| at(&folder.join(name)).ok()).map_or_else(|| at(name), Ok)
}
