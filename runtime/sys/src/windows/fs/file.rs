//! Opens and closes files, and works on open ones.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Seek, SeekFrom, Write};
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::os::windows::io::{AsRawHandle, HandleOrInvalid, IntoRawHandle, OwnedHandle};
use std::path::Path;

use windows_sys::Win32::Foundation::{CloseHandle, GENERIC_WRITE};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_ATTRIBUTE_TEMPORARY, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_DELETE_ON_CLOSE,
    FILE_FLAG_WRITE_THROUGH, FILE_SHARE_DELETE, FILE_SHARE_READ, FILE_SHARE_WRITE, ReOpenFile,
};

use super::{Advice, OpenOptions};
use crate::Errno;
use crate::os::errno::check;

/// Others may read, write, rename and delete the file meanwhile.
pub fn open(path: &Path, options: OpenOptions) -> io::Result<File> {
    let mut open = File::options();
    if options.directory {
        let folder = open.read(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)?;
        return if folder.metadata()?.is_dir() { Ok(folder) } else { Err(Errno::ENOTDIR.into()) };
    }
    open.read(options.read).write(options.write).append(options.append);
    open.create(options.write).create_new(options.exclusive);
    open.truncate(options.write && !options.read && !options.append);
    open.custom_flags(if options.sync { FILE_FLAG_WRITE_THROUGH } else { 0 });
    open.open(path).map_err(|error| unless_folder(path, error))
}

/// The whole of a file.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    std::fs::read(path).map_err(|error| unless_folder(path, error))
}

/// The system only denies access to a folder that is opened as a file.
fn unless_folder(path: &Path, error: io::Error) -> io::Error {
    if path.is_dir() { Errno::EISDIR.into() } else { error }
}

/// An empty file that no one else can open, and that is gone once it is closed.
pub fn anonymous_file() -> io::Result<File> {
    let name = format!("joist-{}-{:016x}", std::process::id(), RandomState::new().hash_one(()));
    let mut open = File::options();
    open.read(true).write(true).create_new(true).share_mode(0);
    open.attributes(FILE_ATTRIBUTE_TEMPORARY).custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
    open.open(std::env::temp_dir().join(name))
}

/// Unlike a drop, it returns the error.
pub fn close(file: File) -> io::Result<()> {
    // SAFETY: the handle has no other owner.
    check(unsafe { CloseHandle(file.into_raw_handle()) })
}

/// The system moves the file's position, even in a transfer that has its own offset.
fn keeping_position<T>(mut file: &File, transfer: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let position = file.stream_position()?;
    let outcome = transfer();
    file.seek(SeekFrom::Start(position)).and(outcome)
}

pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    keeping_position(file, || file.seek_read(buffer, offset))
}

pub fn write_all_at(mut file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    keeping_position(file, move || {
        file.seek(SeekFrom::Start(offset)).and_then(|_| file.write_all(bytes))
    })
}

/// Sets the length of a file that is open for writing.
pub fn truncate(mut file: &File, length: u64) -> io::Result<()> {
    match file.set_len(length) {
        // A handle that only appends lacks the right. Unlike a reader's, it takes a write.
        Err(error)
            if error.kind() == io::ErrorKind::PermissionDenied && file.write(&[]).is_ok() =>
        {
            let sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
            // SAFETY: the handle is open, and one that the call returns has no other owner.
            let writer = unsafe {
                let handle = ReOpenFile(file.as_raw_handle(), GENERIC_WRITE, sharing, 0);
                HandleOrInvalid::from_raw_handle(handle)
            };
            File::from(OwnedHandle::try_from(writer).map_err(|_| error)?).set_len(length)
        }
        outcome => outcome,
    }
}

/// As on OTP, disk space cannot be reserved.
pub fn allocate(_: &File, _offset: u64, _size: u64) -> io::Result<()> {
    Err(Errno::ENOTSUP.into())
}

/// Advice may be ignored, and Windows takes it only as a file is opened.
pub fn advise(_: &File, _offset: u64, _size: u64, _: Advice) -> io::Result<()> {
    Ok(())
}
