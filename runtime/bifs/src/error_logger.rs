//! The one native of `error_logger`.

use crate::prelude::*;

natives! {
    // Only an emulator flag maps warnings to another level.
    leaf "error_logger" "warning_map" 0 => |_| Ok(atom!("warning"));
}
