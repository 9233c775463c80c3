//! The clocks.

use joist_bifs::for_nifs::{timestamp, unique_microsecond};
use joist_sys::system::cpu_time;
use joist_vm::time::clock;

use super::threads::Role;
use crate::prelude::*;

const TIME_ERROR: i64 = i64::MIN;
const NANOSECONDS: c_uint = 3;

/// The units count from seconds to nanoseconds, each a thousandth of the last.
fn convert(time: i64, from: c_uint, to: c_uint) -> Option<i64> {
    match to.checked_sub(from) {
        _ if from.max(to) > NANOSECONDS => None,
        Some(finer) => Some(time.wrapping_mul(1000_i64.pow(finer))),
        None => Some(time.div_euclid(1000_i64.pow(from - to))),
    }
}

/// As on OTP, a library's own thread has no such clock.
fn reading(nanoseconds: i64, unit: c_uint) -> i64 {
    let time = convert(nanoseconds, NANOSECONDS, unit);
    time.filter(|_| Role::current() != Role::None).unwrap_or(TIME_ERROR)
}

api! {
    fn enif_monotonic_time(unit: c_uint) -> i64 {
        reading(clock::monotonic_time(), unit)
    }

    fn enif_time_offset(unit: c_uint) -> i64 {
        reading(clock::time_offset(), unit)
    }

    fn enif_convert_time_unit(time: i64, from: c_uint, to: c_uint) -> i64 {
        convert(time, from, to).unwrap_or(TIME_ERROR)
    }

    fn enif_now_time(env: NifEnv) -> Word {
        timestamp(env.heap(), unique_microsecond()).into()
    }

    fn enif_cpu_time(env: NifEnv) -> Word {
        timestamp(env.heap(), cpu_time().as_micros() as i64).into()
    }
}
