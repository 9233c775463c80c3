//! Linux and other Unix systems.

pub mod c;
pub mod descriptor;
pub(crate) mod errno;
pub mod fs;
#[cfg_attr(miri, path = "../miri/image.rs")]
pub mod image;
pub mod local_time;
pub mod math;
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
