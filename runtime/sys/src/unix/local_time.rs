//! Converts between seconds since 1970 and the local time zone.
//!
//! A date is a year, a month and a day; a time is an hour, a minute and a second.

use std::ffi::c_int;
use std::sync::{Mutex, MutexGuard, PoisonError};

unsafe extern "C" {
    safe fn tzset();
    static mut daylight: c_int;
}

/// The local date and time at a moment.
pub fn from_seconds(seconds: i64) -> Option<([i64; 3], [i64; 3])> {
    let parts = Zone::lock().parts(seconds)?;
    let date = [i64::from(parts.tm_year) + 1900, (parts.tm_mon + 1).into(), parts.tm_mday.into()];
    Some((date, [parts.tm_hour, parts.tm_min, parts.tm_sec].map(i64::from)))
}

/// The moment of a valid local date and time. If `daylight_saving` is `None`, the zone's rules
/// decide.
pub fn to_seconds(date: [i64; 3], time: [i64; 3], daylight_saving: Option<bool>) -> Option<i64> {
    let mut parts = empty_parts();
    parts.tm_year = i32::try_from(date[0] - 1900).ok()?;
    [parts.tm_mon, parts.tm_mday] = [date[1] as i32 - 1, date[2] as i32];
    [parts.tm_hour, parts.tm_min, parts.tm_sec] = time.map(|part| part as i32);
    parts.tm_isdst = daylight_saving.map_or(-1, i32::from);
    // -1 is a valid result, so failure shows only in the weekday staying as it was.
    parts.tm_wday = -1;
    let _zone = Zone::lock();
    // SAFETY: the pointer is to a live value.
    let seconds = unsafe { libc::mktime(&mut parts) };
    i64::try_from(i128::from(seconds)).ok().filter(|_| parts.tm_wday >= 0)
}

/// Whether the local zone's rules around this moment have daylight saving.
pub fn has_daylight_saving(seconds: i64) -> bool {
    let zone = Zone::lock();
    // SAFETY: only conversions write the variable, and the lock keeps the runtime's out. A host's
    // own would be for the same zone.
    zone.parts(seconds).is_some() && unsafe { daylight } != 0
}

/// A lock on the C library's time zone, whose variables change with each conversion.
struct Zone {
    _guard: MutexGuard<'static, ()>,
}

impl Zone {
    fn lock() -> Self {
        static LOCK: Mutex<()> = Mutex::new(());
        Self { _guard: LOCK.lock().unwrap_or_else(PoisonError::into_inner) }
    }

    fn parts(&self, seconds: i64) -> Option<libc::tm> {
        let seconds = i128::from(seconds).try_into().ok()?;
        let mut parts = empty_parts();
        tzset();
        // SAFETY: both pointers are to live values.
        let found = unsafe { libc::localtime_r(&seconds, &mut parts) };
        (!found.is_null()).then_some(parts)
    }
}

fn empty_parts() -> libc::tm {
    // SAFETY: the fields are integers and a pointer that may be null.
    unsafe { std::mem::zeroed() }
}
