//! Chooses the folder that embedded files are unpacked in.

use std::io;
use std::path::PathBuf;

use joist_sys::{fs, os_string};

use crate::support::environment::{self, VARIABLES};

pub const VARIABLE: &str = "JOIST_UNPACK_DIR";

/// A folder in which this user's own may be made.
pub struct Parent {
    pub path: PathBuf,
    /// Whoever names a folder vouches for those above it.
    is_named: bool,
}

/// The best comes first.
pub fn candidates() -> Vec<Parent> {
    let variables = VARIABLES.lock();
    let variable = |name: &str| {
        let value = environment::get(&variables, name.into()).filter(|value| !value.is_empty())?;
        Some(PathBuf::from(os_string::from_bytes(value.clone())))
    };
    if let Some(path) = variable(VARIABLE) {
        return vec![Parent { path, is_named: true }];
    }
    fs::scratch_folders(variable).into_iter().map(|path| Parent { path, is_named: false }).collect()
}

impl Parent {
    /// Returns the user's folder. It is checked at each use, since a cleaner may have removed it
    /// and another user taken its name.
    pub fn prepare(&self, needs_execution: bool) -> io::Result<PathBuf> {
        fs::create_private_folders(&self.path)?;
        let parent = fs::path_for_commands(&self.path)?.ok_or_else(|| {
            io::Error::other("its path has a character that a shell may interpret")
        })?;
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
