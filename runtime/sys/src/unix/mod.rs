//! What Linux and macOS have in common. The rest is in a folder for each, with the same modules.

pub mod arguments;
pub mod c;
pub mod descriptor;
pub(crate) mod errno;
pub mod fs;
#[cfg(miri)]
#[path = "../miri/image.rs"]
pub mod image;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos/mod.rs")]
mod kernel;
pub mod local_time;
#[cfg_attr(miri, path = "../miri/memory.rs")]
pub(crate) mod memory;
pub mod net;
pub mod os_string;
pub mod poll;
pub mod process;
pub mod signal;
pub mod stdio;
pub mod system;
pub mod terminal;
pub(crate) mod termination;

#[cfg(not(miri))]
pub use self::kernel::image;
