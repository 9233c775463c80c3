//! The files inside the executable, which can be read as if they lay on disk.
//!
//! Their paths lead through the executable itself, so they never hide a real file.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use joist_sys::fs::FileInfo;
use joist_sys::{Errno, os_string};
use joist_vm::code::files;

use super::locale;

/// The executable's path. Without `/proc`, it falls back to the name that it was started by.
pub static ROOT: LazyLock<PathBuf> = LazyLock::new(|| {
    let started_by = |_| std::path::absolute(joist_sys::arguments::program_name());
    let path = joist_sys::fs::executable().or_else(started_by).unwrap_or_default();
    // Erlang code passes it around as characters, which must give the same bytes again.
    if locale::is_utf8() { path.to_string_lossy().into_owned().into() } else { path }
});

/// The time of folders, and of files that the build made: the executable's, in seconds since 1970.
/// So a web server's validators change with each build, while the build stays reproducible.
pub static MODIFIED: LazyLock<i64> = LazyLock::new(|| {
    let info = joist_sys::fs::executable_info().or_else(|_| FileInfo::of_path(&ROOT, true));
    info.map_or(0, |info| info.modified)
});

pub enum Entry {
    File(files::File),
    /// What the paths of the files in it start with.
    Folder(Vec<u8>),
}

/// The executable itself stays a file, unless the path goes on, even with `.` or `..`.
pub fn find(path: &Path) -> Option<Entry> {
    files::from(b"").next()?;
    let mut parts = Vec::new();
    for component in path.strip_prefix(&*ROOT).ok()?.components() {
        match component {
            Component::ParentDir => _ = parts.pop()?,
            part => parts.push(os_string::as_bytes(part.as_os_str())),
        }
    }
    if path.as_os_str() == ROOT.as_os_str() {
        return None;
    }
    let mut name = parts.join(&b'/');
    if let Some(file) = files::from(&name).next().filter(|file| file.path == name) {
        return Some(Entry::File(file));
    }
    name.extend(parts.first().map(|_| b'/'));
    let is_folder = files::from(&name).next()?.path.starts_with(&name);
    is_folder.then_some(Entry::Folder(name))
}

/// All that is in a folder, at any depth.
pub fn under(prefix: &[u8]) -> impl Iterator<Item = files::File> {
    files::from(prefix).take_while(move |file| file.path.starts_with(prefix))
}

/// The names in a folder.
pub fn list(prefix: &[u8]) -> Vec<OsString> {
    let paths = under(prefix).map(|file| &file.path[prefix.len()..]);
    let mut names: Vec<_> = paths.filter_map(|path| path.split(|&it| it == b'/').next()).collect();
    names.dedup();
    // The folder itself may be in the index.
    names.retain(|name| !name.is_empty());
    names.into_iter().map(|name| os_string::from_bytes(name.into())).collect()
}

/// The system reports `enotdir` for any path under the executable. For one that is missing from an
/// embedded folder, the right error is `enoent`.
pub fn adjust_error(path: &Path, error: io::Error) -> io::Error {
    let is_inside = || path.starts_with(&*ROOT) && files::from(b"").next().is_some();
    if Errno::of(&error) == Some(Errno::ENOTDIR) && is_inside() {
        return Errno::ENOENT.into();
    }
    error
}

/// An anonymous file with these contents, for the operations that need a descriptor.
pub fn open(contents: files::File) -> io::Result<File> {
    let mut file = joist_sys::fs::anonymous_file()?;
    file.write_all(contents.bytes())?;
    file.rewind()?;
    Ok(file)
}
