//! The natives that read the operating system's clocks.

use joist_vm::time::clock;

use crate::prelude::*;
use crate::support::time_terms::{in_unit, timestamp};

natives! {
    leaf "os" "system_time" 0 => |env| Ok(env.integer(clock::os_system_time()));
    leaf "os" "system_time" 1 => |env, unit| in_unit(env.heap(), clock::os_system_time(), unit);
    leaf "os" "timestamp" 0 => |env| Ok(timestamp(env.heap(), clock::os_system_time() / 1000));
    leaf "os" "perf_counter" 0 => |env| Ok(env.integer(clock::now()));
}
