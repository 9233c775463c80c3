//! The natives that read Erlang's monotonic and system time.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use joist_vm::time::clock;
use joist_vm::time::clock::SECOND;

use crate::prelude::*;
use crate::support::time_terms::{in_unit, timestamp};

/// A later microsecond at every call. It orders events, as a monotonic unique integer does.
pub fn unique_microsecond() -> i64 {
    static LAST: AtomicI64 = AtomicI64::new(0);
    LAST.fetch_max(clock::system_time() / 1000, Relaxed);
    LAST.fetch_add(1, AcqRel)
}

natives! {
    leaf "erlang" "monotonic_time" 0 => |env| Ok(env.integer(clock::monotonic_time()));
    leaf "erlang" "monotonic_time" 1 => |env, unit| {
        in_unit(env.heap(), clock::monotonic_time(), unit)
    };
    leaf "erlang" "system_time" 0 => |env| Ok(env.integer(clock::system_time()));
    leaf "erlang" "system_time" 1 => |env, unit| in_unit(env.heap(), clock::system_time(), unit);
    leaf "erlang" "time_offset" 0 => |env| Ok(env.integer(clock::time_offset()));
    leaf "erlang" "time_offset" 1 => |env, unit| in_unit(env.heap(), clock::time_offset(), unit);
    leaf "erlang" "timestamp" 0 => |env| Ok(timestamp(env.heap(), clock::system_time() / 1000));
    leaf "erlang" "now" 0 => |env| Ok(timestamp(env.heap(), unique_microsecond()));
    leaf "erts_internal" "time_unit" 0 => |env| Ok(env.integer(SECOND));
    leaf "erts_internal" "perf_counter_unit" 0 => |env| Ok(env.integer(SECOND));
}
