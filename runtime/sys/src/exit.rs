//! Ends the program at once.

use crate::os::termination::write_error;
pub use crate::os::termination::{exit_now, restore_terminal};

/// The status of a program that ran out of a resource or met a fault of the runtime.
pub const RESOURCE_STATUS: i32 = 70;

/// Prints a line and exits, without allocating.
#[cold]
pub fn fatal(status: i32, message: &str) -> ! {
    restore_terminal();
    ["joist: ", message, "\n"].iter().for_each(|part| write_error(part.as_bytes()));
    exit_now(status)
}

#[cold]
pub fn out_of_memory() -> ! {
    fatal(RESOURCE_STATUS, "out_of_memory")
}
