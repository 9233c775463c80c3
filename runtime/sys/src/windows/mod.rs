//! Windows 10 and later.

pub mod arguments;
pub mod c;
mod console;
pub mod descriptor;
pub(crate) mod errno;
pub mod fs;
pub mod image;
pub mod local_time;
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

use std::sync::{Mutex, MutexGuard, PoisonError};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
