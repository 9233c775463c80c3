//! Paths that the system gives, spelt as OTP spells them: `c:/Users/name`.

use std::fs::File;
use std::io;
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};

use windows_sys::Win32::Storage::FileSystem::{GetFinalPathNameByHandleW, GetShortPathNameW};

use crate::Errno;
use crate::os::os_string::{self, fill_wide};

/// What turns off the system's own parsing of a path, and with it the limit of 260 characters.
const VERBATIM: &[u8] = br"\\?\";
const VERBATIM_SHARE: &[u8] = br"\\?\UNC\";

pub(super) fn spelt_for_erlang(path: impl Into<PathBuf>) -> PathBuf {
    let path = os_string::into_bytes(path.into().into());
    let mut bytes = match (path.strip_prefix(VERBATIM_SHARE), path.strip_prefix(VERBATIM)) {
        (Some(share), _) => [b"//", share].concat(),
        (None, Some(rest @ [_, b':', ..])) => rest.into(),
        _ => path,
    };
    if let [drive, b':', ..] = &mut bytes[..] {
        drive.make_ascii_lowercase();
    }
    bytes.iter_mut().filter(|byte| **byte == b'\\').for_each(|byte| *byte = b'/');
    os_string::from_bytes(bytes).into()
}

/// A path of any length, as the system takes it.
pub(super) fn to_wide(path: &Path) -> io::Result<Vec<u16>> {
    let path = os_string::into_bytes(std::path::absolute(path)?.into());
    Ok(os_string::to_wide(os_string::from_bytes(match &path[..] {
        [b'\\', b'\\', b'?' | b'.', b'\\', ..] => path,
        [b'\\', b'\\', share @ ..] => [VERBATIM_SHARE, share].concat(),
        _ => [VERBATIM, &path].concat(),
    })))
}

pub(super) fn of_file(file: &File) -> io::Result<PathBuf> {
    let handle = file.as_raw_handle();
    // SAFETY: the handle is open, and the buffer has that length.
    let path =
        fill_wide(|start, room| unsafe { GetFinalPathNameByHandleW(handle, start, room, 0) });
    path.map(spelt_for_erlang)
}

/// The path with the names of eight and three characters, where the volume keeps them.
pub(super) fn shortened(path: &Path) -> io::Result<PathBuf> {
    let wide = to_wide(path)?;
    // SAFETY: the name ends with a zero, and the buffer has that length.
    let short = fill_wide(|start, room| unsafe { GetShortPathNameW(wide.as_ptr(), start, room) });
    short.map(spelt_for_erlang)
}

/// The last name of the path, in its short form.
pub fn short_name(path: &Path) -> io::Result<PathBuf> {
    let short = shortened(path)?;
    Ok(short.file_name().map_or_else(|| short.clone(), PathBuf::from))
}

/// The absolute path, with no link in it.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().map(spelt_for_erlang)
}

pub fn executable() -> io::Result<PathBuf> {
    std::env::current_exe().map(spelt_for_erlang)
}

pub fn current_folder() -> io::Result<PathBuf> {
    std::env::current_dir().map(spelt_for_erlang)
}

/// The drive `A:` has the number 1.
pub fn current_folder_of_drive(number: u8) -> io::Result<PathBuf> {
    let letter = ('A'..='Z').nth(usize::from(number).wrapping_sub(1)).ok_or(Errno::EACCES)?;
    let folder: PathBuf = std::path::absolute(format!("{letter}:"))?.components().collect();
    if folder.is_dir() { Ok(spelt_for_erlang(folder)) } else { Err(Errno::EACCES.into()) }
}

pub fn read_link(path: &Path) -> io::Result<PathBuf> {
    if !std::fs::symlink_metadata(path)?.is_symlink() {
        return Err(Errno::EINVAL.into());
    }
    std::fs::read_link(path).map(spelt_for_erlang)
}
