//! The file operations that `std::fs` lacks, or has only for some systems.

mod file;
mod metadata;
mod paths;
mod private;

use std::io;
use std::path::Path;

pub use self::file::{close, open, read, read_at, truncate, write_all_at};
pub use self::metadata::{
    access_by_mode, check_access, executable_info, set_mode, set_owner, set_times,
};
pub use self::paths::{
    canonical, current_folder, current_folder_of_drive, executable, read_link, short_name,
};
pub use self::private::{
    create_private_folders, others_can_replace_in, path_for_commands, private_folder,
    scratch_folders, write_new,
};
pub use super::kernel::fs::{advise, allocate, allows_execution, anonymous_file};
use crate::Errno;
pub use crate::common::fs::*;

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
