//! Folders and files that no other user can write.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT, FILE_SHARE_READ, FILE_SHARE_WRITE,
};

use super::{paths, user};
use crate::os::{lock, os_string};

/// Each private folder stays open, so that neither it nor a folder above it can be renamed.
static HELD: Mutex<BTreeMap<PathBuf, File>> = Mutex::new(BTreeMap::new());

/// Where files may be kept for a while, best first.
pub fn scratch_folders(variable: impl Fn(&str) -> Option<PathBuf>) -> Vec<PathBuf> {
    let temporary = variable("TMP").or_else(|| variable("TEMP")).unwrap_or_else(std::env::temp_dir);
    [temporary].into_iter().chain(variable("LOCALAPPDATA")).collect()
}

/// A path of the folder that means the same in a command line, whether or not it is quoted. A
/// user's name often has a blank, which its short form lacks.
pub fn path_for_commands(folder: &Path) -> io::Result<Option<PathBuf>> {
    let is_plain = |path: &PathBuf| {
        let mut bytes = os_string::as_bytes(path.as_os_str()).iter();
        bytes.all(|it| it.is_ascii_alphanumeric() || !it.is_ascii() || b"/_-.+@:~".contains(it))
    };
    let long = paths::canonical(folder)?;
    Ok([long.clone()].into_iter().chain(paths::shortened(&long)).find(is_plain))
}

/// The folder `NAME-USER` in `parent`, which is made if it is missing. It is an error if what is
/// there is a link, or another user's.
pub fn private_folder(parent: &Path, name: &str) -> io::Result<PathBuf> {
    let user = user::current()?;
    let number = user.rsplit('-').next().unwrap_or_default();
    let folder = paths::spelt_for_erlang(parent.join(format!("{name}-{number}")));
    let made = user::create_folder_for(&user, &folder);
    let mut open = File::options();
    open.read(true).share_mode(FILE_SHARE_READ | FILE_SHARE_WRITE);
    open.custom_flags(FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT);
    let held = open.open(&folder).map_err(|error| made.err().unwrap_or(error))?;
    let problem = if !held.metadata()?.is_dir() {
        "is a link or a file"
    } else if user::owner_of(&held)? != user {
        "belongs to another user"
    } else {
        lock(&HELD).insert(folder.clone(), held);
        return Ok(folder);
    };
    Err(io::Error::other(format!("{} {problem}", folder.display())))
}

/// Makes whichever folders of the path are missing. They inherit who may use them.
pub fn create_private_folders(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

/// No one can replace a private folder while the program holds it open.
pub fn others_can_replace_in(_folder: &Path) -> io::Result<bool> {
    Ok(false)
}

/// Windows mounts no volume so that its programs cannot run.
pub fn allows_execution(_folder: &Path) -> io::Result<bool> {
    Ok(true)
}

/// Writes a file that must not exist yet. Its extension decides whether it is a program.
pub fn write_new(path: &Path, contents: &[u8], _mode: u32) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    file.write_all(contents)?;
    super::close(file)
}
