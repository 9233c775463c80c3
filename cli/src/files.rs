//! Reading inputs within limits, and writing outputs whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// The most that one input file may hold.
pub(crate) const MAX_INPUT_BYTES: u64 = 256 << 20;

/// Deeper folders than this are taken for a loop of links.
pub(crate) const MAX_FOLDER_DEPTH: usize = 32;

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    read_at_most(path, MAX_INPUT_BYTES).map_err(Error::io("read", path))
}

/// Refuses pipes and devices too, which might never end.
pub(crate) fn read_at_most(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > limit {
        return Err(io::Error::other(format!("it is over the limit of {} MiB", limit >> 20)));
    }
    fs::read(path)
}

pub(crate) fn mode(path: &Path) -> Result<u32> {
    Ok(fs::metadata(path).map_err(Error::io("read", path))?.permissions().mode())
}

/// Writes a file of the build's own, with the folders that lead to it.
pub(crate) fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let written = fs::write(path, &bytes).or_else(|_| {
        fs::create_dir_all(folder_of(path))?;
        fs::write(path, &bytes)
    });
    written.map_err(Error::io("write", path))
}

/// Puts a finished file in place with one rename, so that nobody sees a part of it, and a failure
/// leaves the old file whole.
pub(crate) fn replace(path: &Path, bytes: &[u8], executable: bool) -> io::Result<()> {
    // Renaming over a device or a pipe would take it away from everyone else.
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes);
    }
    let followed = if path.is_symlink() { path.canonicalize().ok() } else { None };
    let path = followed.as_deref().unwrap_or(path);
    let mode = fs::Permissions::from_mode(if executable { 0o777 } else { 0o666 });
    let mut builder = tempfile::Builder::new();
    let created = builder.prefix(".joist-").permissions(mode).tempfile_in(folder_of(path));
    // The temporary name that the error carries would only confuse.
    let mut file = created.map_err(|error| io::Error::from(error.kind()))?;
    file.as_file_mut().write_all(bytes)?;
    // A file cannot be run while it is open for writing, and a program that another thread is just
    // starting holds it open for a moment. The second lock waits until no such copy is left.
    let locked = executable && file.as_file().lock().is_ok();
    let finished = file.into_temp_path();
    if locked {
        fs::File::open(&finished)?.lock_shared()?;
    }
    finished.persist(path).map_err(|failure| failure.error)
}

/// Writes to standard output. A reader that has seen enough is no error.
pub(crate) fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut output = io::stdout().lock();
    match output.write_all(text.as_ref()).and_then(|()| output.flush()) {
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.map_err(Error::io("write to", Path::new("standard output"))),
    }
}

/// A folder that is removed when it is dropped.
pub(crate) fn scratch() -> Result<tempfile::TempDir> {
    let parent = std::env::temp_dir();
    let made = absolute(&parent).and_then(|parent| {
        let made = tempfile::Builder::new().prefix("joist-").tempdir_in(&parent);
        made.map_err(Error::io("make a folder in", &parent))
    });
    made.map_err(|error| Error::fault(error.to_string(), "set TMPDIR to a folder with room"))
}

/// What a folder holds, in a fixed order.
pub(crate) fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let entries = entries.map_err(Error::io("read the folder", folder))?;
    let mut paths: Vec<_> = entries.iter().map(fs::DirEntry::path).collect();
    paths.sort_by(|left, right| left.as_os_str().cmp(right.as_os_str()));
    Ok(paths)
}

/// The files under a folder at any depth, or none if there is no such folder.
pub(crate) fn walk(folder: &Path) -> Result<Vec<PathBuf>> {
    fn descend(folder: &Path, depth: usize, files: &mut Vec<PathBuf>) -> Result<()> {
        if depth > MAX_FOLDER_DEPTH {
            return Err(Error::in_file(folder, "lies too deep", "look for a loop of links"));
        }
        for path in list(folder)? {
            if path.is_dir() { descend(&path, depth + 1, files)? } else { files.push(path) }
        }
        Ok(())
    }
    let mut files = Vec::new();
    if folder.is_dir() {
        descend(folder, 0, &mut files)?;
    }
    Ok(files)
}

pub(crate) fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(Error::io("find", path))
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(crate) fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

pub(crate) fn stem(path: &Path) -> &str {
    path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}

pub(crate) fn extension(path: &Path) -> &str {
    path.extension().and_then(|extension| extension.to_str()).unwrap_or_default()
}
