//! Folders and files that no other user can write.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::process::geteuid;

const ROOT_USER: u32 = 0;
const STICKY: u32 = 0o1000;
const OTHERS_WRITE: u32 = 0o022;
const OTHERS_ACCESS: u32 = 0o077;

/// Where files may be kept for a while. The temporary folder comes first, since the system clears
/// old files out of it.
pub fn scratch_folders(variable: impl Fn(&str) -> Option<PathBuf>) -> Vec<PathBuf> {
    let temporary = variable("TMPDIR").unwrap_or_else(|| "/tmp".into());
    let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    [temporary].into_iter().chain(cache).collect()
}

/// A path of the folder that means the same in a command line, whether or not it is quoted.
pub fn path_for_commands(folder: &Path) -> io::Result<Option<PathBuf>> {
    let path = folder.canonicalize()?;
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/_-.+@".contains(byte);
    Ok(path.as_os_str().as_encoded_bytes().iter().all(is_plain).then_some(path))
}

/// The folder `NAME-USER` in `parent`, which is made if it is missing. It is an error if what is
/// there is a link, or another user's, or open to others.
pub fn private_folder(parent: &Path, name: &str) -> io::Result<PathBuf> {
    let user = geteuid().as_raw();
    let folder = parent.join(format!("{name}-{user}"));
    let made = DirBuilder::new().mode(0o700).create(&folder);
    let metadata = fs::symlink_metadata(&folder).map_err(|error| made.err().unwrap_or(error))?;
    let problem = if !metadata.is_dir() {
        "is a link or a file"
    } else if metadata.uid() != user {
        "belongs to another user"
    } else if metadata.mode() & OTHERS_ACCESS != 0 {
        "is open to other users"
    } else {
        return Ok(folder);
    };
    Err(io::Error::other(format!("{} {problem}", folder.display())))
}

/// Makes whichever folders of the path are missing.
pub fn create_private_folders(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Whether another user, root aside, could rename or remove what this user keeps in the folder.
pub fn others_can_replace_in(folder: &Path) -> io::Result<bool> {
    let metadata = fs::metadata(folder)?;
    let is_shared = metadata.mode() & OTHERS_WRITE != 0 && metadata.mode() & STICKY == 0;
    Ok(is_shared || ![ROOT_USER, geteuid().as_raw()].contains(&metadata.uid()))
}

/// Writes a file that must not exist yet. The umask does not apply to its mode.
pub fn write_new(path: &Path, contents: &[u8], mode: u32) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    file.write_all(contents)?;
    file.set_permissions(Permissions::from_mode(mode))?;
    super::close(file)
}
