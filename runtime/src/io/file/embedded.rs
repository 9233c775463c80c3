//! The `priv` files inside the executable, which can be read as if they lay on disk.
//!
//! Their paths lead through the executable itself, so they never hide a real file.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};

use parking_lot::RwLock;

use crate::io::locale;
use crate::prelude::*;

#[derive(Clone)]
pub enum Entry {
    /// A binary.
    File(OwnedTerm),
    Folder(Vec<OsString>),
}

static ENTRIES: RwLock<BTreeMap<PathBuf, Entry>> = RwLock::new(BTreeMap::new());

natives! {
    leaf "joist" "embed_files" 2 => embed_files;
}

fn embed_files<'p>(_: &'p Process, root: Term<'p>, files: Term<'p>) -> NativeResult<'p> {
    let root = PathBuf::from(OsString::from_vec(locale::encode(root).or_badarg()?));
    let mut entries = ENTRIES.write();
    if entries.contains_key(&root) {
        return Ok(atom!("ok"));
    }
    entries.insert(root.clone(), Entry::Folder(Vec::new()));
    for file in files.iter() {
        let [name, contents] = file.as_array().or_badarg()?;
        let mut path = root.clone();
        for part in Path::new(OsStr::from_bytes(&name.as_binary().or_badarg()?)) {
            let parent = entries.entry(path.clone()).or_insert(Entry::Folder(Vec::new()));
            if let Entry::Folder(names) = parent
                && !names.iter().any(|name| name == part)
            {
                names.push(part.into());
            }
            path.push(part);
        }
        entries.insert(path, Entry::File(OwnedTerm::new(contents)));
    }
    Ok(atom!("ok"))
}

pub fn find(path: &Path) -> Option<Entry> {
    let entries = ENTRIES.read();
    if entries.is_empty() {
        return None;
    }
    let mut plain = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    entries.get(&plain).cloned()
}

/// The host calls a missing path beneath a file `enotdir`. Beneath an embedded folder it is
/// `enoent`.
pub fn explain(path: &Path, error: io::Error) -> io::Error {
    let is_inside = |folder| matches!(find(folder), Some(Entry::Folder(_)));
    if error.raw_os_error() == Some(libc::ENOTDIR) && path.ancestors().any(is_inside) {
        return rustix::io::Errno::NOENT.into();
    }
    error
}

/// A nameless file with these contents, for the operations that need a descriptor.
pub fn open(contents: &OwnedTerm) -> io::Result<File> {
    let mut file = nameless_file()?;
    file.write_all(&contents.term().as_binary().unwrap_or_default())?;
    file.rewind()?;
    Ok(file)
}

#[cfg(target_os = "linux")]
fn nameless_file() -> io::Result<File> {
    Ok(rustix::fs::memfd_create("priv", rustix::fs::MemfdFlags::CLOEXEC)?.into())
}

#[cfg(not(target_os = "linux"))]
fn nameless_file() -> io::Result<File> {
    let number = crate::term::Reference::next_id();
    let path = std::env::temp_dir().join(format!("joist-{}-{number}", std::process::id()));
    let file = File::options().read(true).write(true).create_new(true).open(&path)?;
    std::fs::remove_file(path)?;
    Ok(file)
}
