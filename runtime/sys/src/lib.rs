//! Every call that the runtime makes to the operating system, behind safe types.
//!
//! It knows no term and no process. Each system has a folder with the same modules, and no type of
//! that system or of a crate that wraps it appears in their interface.

pub mod allocator;
mod common;
pub mod exit;
pub mod math;
pub mod processor;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use self::os::errno::Errno;
pub use self::os::{
    arguments, c, descriptor, fs, image, local_time, net, os_string, poll, process, signal, stdio,
    system, terminal,
};
#[cfg(unix)]
use self::unix as os;
#[cfg(windows)]
use self::windows as os;
