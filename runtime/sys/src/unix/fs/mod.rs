//! The file operations that `std::fs` lacks, or has only for some systems.

mod file;
mod metadata;
mod private;

use std::io;
use std::path::Path;

pub use self::file::{Advice, OpenOptions, close, open, read_at, write_all_at};
pub use self::metadata::{
    Access, FileInfo, FileKind, access_by_mode, check_access, set_mode, set_owner, set_times,
};
pub use self::private::{create_private_folders, others_can_replace_in, private_folder, write_new};
pub use super::kernel::fs::{
    advise, allocate, allows_execution, anonymous_file, executable_metadata,
};
use crate::Errno;

pub fn rename(from: &Path, to: &Path) -> Result<(), Errno> {
    // The kernel's reason would depend on what is mounted where.
    if from == Path::new("/") {
        return Err(Errno::EINVAL);
    }
    rustix::fs::rename(from, to).map_err(Errno::from_rustix)
}

pub fn remove_file(path: &Path) -> Result<(), Errno> {
    rustix::fs::unlink(path).map_err(Errno::from_rustix)
}

pub fn remove_dir(path: &Path) -> Result<(), Errno> {
    rustix::fs::rmdir(path).map_err(Errno::from_rustix)
}

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}
