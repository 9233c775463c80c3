//! The natives that read Erlang's monotonic and system time.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use crate::prelude::*;
use crate::support::time_terms::{in_unit, timestamp};
use crate::time::clock::{self, SECOND};

/// A later microsecond at every call.
fn unique_microsecond() -> i64 {
    static LAST: AtomicI64 = AtomicI64::new(0);
    LAST.fetch_max(clock::system_time() / 1000, Relaxed);
    LAST.fetch_add(1, Relaxed)
}

natives! {
    leaf "erlang" "monotonic_time" 0 => |process| Ok(process.integer(clock::monotonic_time()));
    leaf "erlang" "monotonic_time" 1 => |process, unit| {
        in_unit(process, clock::monotonic_time(), unit)
    };
    leaf "erlang" "system_time" 0 => |process| Ok(process.integer(clock::system_time()));
    leaf "erlang" "system_time" 1 => |process, unit| in_unit(process, clock::system_time(), unit);
    leaf "erlang" "time_offset" 0 => |process| Ok(process.integer(clock::time_offset()));
    leaf "erlang" "time_offset" 1 => |process, unit| in_unit(process, clock::time_offset(), unit);
    leaf "erlang" "timestamp" 0 => |process| Ok(timestamp(process, clock::system_time() / 1000));
    leaf "erlang" "now" 0 => |process| Ok(timestamp(process, unique_microsecond()));
    leaf "erts_internal" "time_unit" 0 => |process| Ok(process.integer(SECOND));
    leaf "erts_internal" "perf_counter_unit" 0 => |process| Ok(process.integer(SECOND));
}
