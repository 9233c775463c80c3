//! Prepares the program to start subprocesses.

use joist_sys::process::prepare_launcher;

use crate::prelude::*;

natives! {
    leaf "joist" "prepare_launcher" 0 => |_| Ok(prepare_launcher().is_ok().into());
}
