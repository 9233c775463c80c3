//! The natives that read the operating system's clocks.

use crate::prelude::*;
use crate::support::time_terms::{in_unit, timestamp};
use crate::time::clock;

natives! {
    leaf "os" "system_time" 0 => |process| Ok(process.integer(clock::os_system_time()));
    leaf "os" "system_time" 1 => |process, unit| in_unit(process, clock::os_system_time(), unit);
    leaf "os" "timestamp" 0 => |process| Ok(timestamp(process, clock::os_system_time() / 1000));
    leaf "os" "perf_counter" 0 => |process| Ok(process.integer(clock::now()));
}
