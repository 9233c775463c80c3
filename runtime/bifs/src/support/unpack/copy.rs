//! Makes and mends the copy of an application's files.
//!
//! A new copy appears whole, by one rename. One that is there may be in use, and may have lost
//! files to a cleaner or their contents to a crash, so it is mended a file at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{fs, process};

use joist_sys::fs::{FileInfo, FileKind, create_private_folders, write_new};
use joist_sys::os_string;
use joist_vm::code::files::File;
use parking_lot::Mutex;

use crate::support::embedded_files;

struct Known {
    /// The name of each application's copy, by the prefix of its files.
    names: BTreeMap<Vec<u8>, String>,
    /// The copies whose contents this run has written or compared.
    compared: BTreeSet<PathBuf>,
}

static KNOWN: Mutex<Known> =
    Mutex::new(Known { names: BTreeMap::new(), compared: BTreeSet::new() });

pub struct Files<'a> {
    prefix: &'a [u8],
}

impl<'a> Files<'a> {
    pub fn under(prefix: &'a [u8]) -> Self {
        Self { prefix }
    }

    fn iter(&self) -> impl Iterator<Item = File> {
        embedded_files::under(self.prefix)
    }

    /// Whether any is a program or a shared library, which need not have the mode of one.
    pub fn has_machine_code(&self) -> bool {
        let is_code = |file: File| file.mode & 0o100 != 0 || file.path.ends_with(b".so");
        self.iter().any(|file| !file.is_folder() && is_code(file))
    }

    /// The hash only keeps copies apart. Nothing trusts it: the contents are compared.
    fn name(&self) -> String {
        let mut hasher = DefaultHasher::new();
        self.iter().for_each(|file| (file.path, file.mode, file.bytes()).hash(&mut hasher));
        format!("{:016x}", hasher.finish())
    }

    /// Returns the copy's folder.
    pub fn copy_into(&self, parent: &Path) -> io::Result<PathBuf> {
        let mut known = KNOWN.lock();
        let name = known.names.entry(self.prefix.into()).or_insert_with(|| self.name());
        let copy = parent.join(name);
        let created = (!copy.exists()).then(|| self.create(&copy));
        match created {
            Some(Ok(())) => {}
            // The rename also fails if another program got there first.
            Some(Err(error)) if !copy.exists() => return Err(error),
            _ => self.mend(&copy, known.compared.contains(&copy))?,
        }
        known.compared.insert(copy.clone());
        Ok(copy)
    }

    fn create(&self, copy: &Path) -> io::Result<()> {
        replace(copy, |draft| self.iter().try_for_each(|file| write(file, &place(draft, file))))
    }

    fn mend(&self, copy: &Path, trusts_sizes: bool) -> io::Result<()> {
        for file in self.iter() {
            let path = place(copy, file);
            if file.is_folder() {
                create_private_folders(&path)?;
            } else if !is_intact(file, &path, trusts_sizes).unwrap_or(false) {
                replace(&path, |draft| write(file, draft))?;
            }
        }
        Ok(())
    }
}

fn place(copy: &Path, file: File) -> PathBuf {
    copy.join(os_string::from_bytes(file.path.into()))
}

fn write(file: File, path: &Path) -> io::Result<()> {
    if file.is_folder() {
        return create_private_folders(path);
    }
    path.parent().map_or(Ok(()), create_private_folders)?;
    write_new(path, file.bytes(), file.mode)
}

/// Has `make` write a file or a folder under another name, and then renames it.
fn replace(path: &Path, make: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    // Programs in two containers may share the folder and have the same process id.
    let number = RandomState::new().hash_one(process::id());
    let draft = path.with_file_name(format!(".draft-{number:016x}"));
    make(&draft).and_then(|()| fs::rename(&draft, path)).inspect_err(|_| {
        // The first error is the one to report.
        let _ = fs::remove_file(&draft).or_else(|_| fs::remove_dir_all(&draft));
    })
}

fn is_intact(file: File, path: &Path, trusts_size: bool) -> io::Result<bool> {
    let info = FileInfo::of_path(path, false)?;
    let size = file.bytes().len() as u64;
    if !matches!(info.kind, FileKind::Regular) || info.size != size || !info.has_mode(file.mode) {
        return Ok(false);
    }
    if !trusts_size {
        let (mut on_disk, mut buffer) = (fs::File::open(path)?, vec![0; 1 << 16]);
        for expected in file.bytes().chunks(buffer.len()) {
            on_disk.read_exact(&mut buffer[..expected.len()])?;
            if !buffer.starts_with(expected) {
                return Ok(false);
            }
        }
    }
    Ok(true)
}
