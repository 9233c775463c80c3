//! The `priv` files inside the executable, which can be read as if they lay on disk.
//!
//! Their paths lead through the executable itself, so they never hide a real file.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Component, Path, PathBuf};

use joist_sys::{Errno, os_string};
use parking_lot::RwLock;

use crate::prelude::*;

#[derive(Clone)]
pub enum Entry {
    /// A binary.
    File(OwnedTerm),
    Folder(Vec<OsString>),
}

static ENTRIES: RwLock<BTreeMap<PathBuf, Entry>> = RwLock::new(BTreeMap::new());

/// Adds a list of `{Name, Contents}` under a root, unless that root is known already.
pub fn add<'p>(root: PathBuf, files: Term<'_>) -> Result<(), Failure<'p>> {
    let mut entries = ENTRIES.write();
    if entries.contains_key(&root) {
        return Ok(());
    }
    entries.insert(root.clone(), Entry::Folder(Vec::new()));
    for file in files.iter() {
        let [name, contents] = file.as_array().or_badarg()?;
        let mut path = root.clone();
        let name = os_string::from_bytes(name.as_binary().or_badarg()?.into_owned());
        for part in Path::new(&name) {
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
    Ok(())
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

/// The system reports `enotdir` for any path under the executable. For one that is missing from an
/// embedded folder, the right error is `enoent`.
pub fn adjust_error(path: &Path, error: io::Error) -> io::Error {
    let is_inside = |folder| matches!(find(folder), Some(Entry::Folder(_)));
    if Errno::of(&error) == Some(Errno::ENOTDIR) && path.ancestors().any(is_inside) {
        return Errno::ENOENT.into();
    }
    error
}

/// An anonymous file with these contents, for the operations that need a descriptor.
pub fn open(contents: &OwnedTerm) -> io::Result<File> {
    let mut file = joist_sys::fs::anonymous_file()?;
    file.write_all(&contents.term().as_binary().unwrap_or_default())?;
    file.rewind()?;
    Ok(file)
}
