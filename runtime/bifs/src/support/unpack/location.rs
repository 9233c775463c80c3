//! Chooses the folder that embedded files are unpacked in.

use std::io;
use std::path::PathBuf;

use joist_sys::{fs, os_string};

use crate::support::environment::VARIABLES;

pub const VARIABLE: &str = "JOIST_UNPACK_DIR";

/// A folder in which this user's own may be made.
pub struct Parent {
    pub path: PathBuf,
    /// Whoever names a folder vouches for those above it.
    is_named: bool,
}

/// The temporary folder comes first, since the system clears old copies out of it.
pub fn candidates() -> Vec<Parent> {
    let variables = VARIABLES.lock();
    let variable = |name: &str| {
        let value = variables.get(name.as_bytes()).filter(|value| !value.is_empty())?;
        Some(PathBuf::from(os_string::from_bytes(value.clone())))
    };
    if let Some(path) = variable(VARIABLE) {
        return vec![Parent { path, is_named: true }];
    }
    let temporary = variable("TMPDIR").unwrap_or_else(|| "/tmp".into());
    let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    [temporary].into_iter().chain(cache).map(|path| Parent { path, is_named: false }).collect()
}

impl Parent {
    /// Returns the user's folder. It is checked at each use, since a cleaner may have removed it
    /// and another user taken its name.
    pub fn prepare(&self, needs_execution: bool) -> io::Result<PathBuf> {
        fs::create_private_folders(&self.path)?;
        let parent = self.path.canonicalize()?;
        // The path goes into command lines, where it may or may not be quoted.
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/_-.+@".contains(byte);
        if !os_string::as_bytes(parent.as_os_str()).iter().all(is_plain) {
            return Err(io::Error::other("its path has a character that a shell may interpret"));
        }
        for folder in parent.ancestors().take(if self.is_named { 1 } else { usize::MAX }) {
            if fs::others_can_replace_in(folder)? {
                let problem = format!("another user can replace what is in {}", folder.display());
                return Err(io::Error::other(problem));
            }
        }
        if needs_execution && !fs::allows_execution(&parent)? {
            return Err(io::Error::other("it is mounted noexec"));
        }
        fs::private_folder(&parent, "joist")
    }
}
