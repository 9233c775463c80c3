//! Converts between seconds since 1970 and the local time zone, for the years from 1601 on.
//!
//! A date is a year, a month and a day; a time is an hour, a minute and a second.

use std::ptr::null;

use windows_sys::Win32::Foundation::{FILETIME, SYSTEMTIME};
use windows_sys::Win32::System::Time::{
    FileTimeToSystemTime, GetTimeZoneInformationForYear, SystemTimeToFileTime,
    SystemTimeToTzSpecificLocalTime, TIME_ZONE_INFORMATION, TzSpecificLocalTimeToSystemTime,
};

use super::errno::check;

/// The system counts ticks since 1601.
pub(super) const NANOSECONDS_IN_TICK: u64 = 100;
const TICKS_IN_SECOND: u64 = 10_000_000;
const SECONDS_BEFORE_1970: i64 = 11_644_473_600;

pub(super) fn ticks(time: FILETIME) -> u64 {
    u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime)
}

pub(super) fn seconds_of(ticks: u64) -> i64 {
    (ticks / TICKS_IN_SECOND) as i64 - SECONDS_BEFORE_1970
}

pub(super) fn file_time(seconds: i64) -> Option<FILETIME> {
    let seconds = u64::try_from(seconds.checked_add(SECONDS_BEFORE_1970)?).ok()?;
    let ticks = seconds.checked_mul(TICKS_IN_SECOND)?;
    Some(FILETIME { dwLowDateTime: ticks as u32, dwHighDateTime: (ticks >> 32) as u32 })
}

/// Makes a call that fills a record.
fn filled<T: Default>(call: impl FnOnce(&mut T) -> i32) -> Option<T> {
    let mut record = T::default();
    check(call(&mut record)).ok().map(|()| record)
}

fn split(seconds: i64) -> Option<SYSTEMTIME> {
    let time = file_time(seconds)?;
    // SAFETY: both pointers are to live values.
    filled(|parts| unsafe { FileTimeToSystemTime(&time, parts) })
}

fn join(parts: &SYSTEMTIME) -> Option<i64> {
    // SAFETY: both pointers are to live values.
    filled(|time| unsafe { SystemTimeToFileTime(parts, time) }).map(ticks).map(seconds_of)
}

/// The local zone's rules in the year of that date.
fn rules(date: &SYSTEMTIME) -> Option<TIME_ZONE_INFORMATION> {
    // SAFETY: the record is live, and null stands for the local zone.
    filled(|rules| unsafe { GetTimeZoneInformationForYear(date.wYear, null(), rules) })
}

/// The local date and time at a moment.
pub fn from_seconds(seconds: i64) -> Option<([i64; 3], [i64; 3])> {
    let universal = split(seconds)?;
    let rules = rules(&universal)?;
    // SAFETY: all pointers are to live values.
    let local = filled(|it| unsafe { SystemTimeToTzSpecificLocalTime(&rules, &universal, it) });
    let SYSTEMTIME { wYear, wMonth, wDay, wHour, wMinute, wSecond, .. } = local?;
    Some(([wYear, wMonth, wDay].map(i64::from), [wHour, wMinute, wSecond].map(i64::from)))
}

/// The moment of a valid local date and time. If `daylight_saving` is `None`, the zone's rules
/// decide.
pub fn to_seconds(date: [i64; 3], time: [i64; 3], daylight_saving: Option<bool>) -> Option<i64> {
    let mut local = SYSTEMTIME { wYear: date[0].try_into().ok()?, ..Default::default() };
    [local.wMonth, local.wDay] = [date[1] as u16, date[2] as u16];
    [local.wHour, local.wMinute, local.wSecond] = time.map(|part| part as u16);
    let rules = rules(&local)?;
    let Some(is_saving) = daylight_saving else {
        // SAFETY: all pointers are to live values.
        return join(&filled(|it| unsafe { TzSpecificLocalTimeToSystemTime(&rules, &local, it) })?);
    };
    let minutes = rules.Bias + if is_saving { rules.DaylightBias } else { rules.StandardBias };
    Some(join(&local)? + 60 * i64::from(minutes))
}

/// Whether the local zone's rules around this moment have daylight saving.
pub fn has_daylight_saving(seconds: i64) -> bool {
    split(seconds).and_then(|date| rules(&date)).is_some_and(|it| it.DaylightDate.wMonth != 0)
}
