//! The natives that read clocks and convert dates.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use super::calendar::{DateTime, has_daylight_saving};
use super::clock::{self, SECOND};
use crate::prelude::*;

const FIRST_LOCAL_YEAR: i64 = 1902;

/// Nanoseconds in another unit, rounded down.
#[inline]
fn in_unit<'p>(heap: &'p Heap, time: i64, unit: Term<'p>) -> NativeResult<'p> {
    Ok(heap.integer(match unit {
        atom!("second") | atom!("seconds") => time.div_euclid(1_000_000_000),
        atom!("millisecond") | atom!("milli_seconds") => time.div_euclid(1_000_000),
        atom!("microsecond") | atom!("micro_seconds") => time.div_euclid(1000),
        atom!("nanosecond") | atom!("nano_seconds") | atom!("native") | atom!("perf_counter") => {
            time
        }
        _ => return in_parts_of_a_second(heap, time, unit),
    }))
}

#[cold]
fn in_parts_of_a_second<'p>(heap: &'p Heap, time: i64, parts: Term<'p>) -> NativeResult<'p> {
    let parts = parts.as_integer::<i128>().filter(|parts| *parts > 0).or_badarg()?;
    let (second, time) = (i128::from(SECOND), i128::from(time));
    let whole = time.checked_mul(parts / second).ok_or(Failure::SystemLimit)?;
    let converted = whole.checked_add((time * (parts % second)).div_euclid(second));
    Ok(heap.integer(converted.ok_or(Failure::SystemLimit)?))
}

fn triple(heap: &Heap, parts: [i64; 3]) -> Term<'_> {
    heap.tuple(&parts.map(|part| heap.integer(part)))
}

fn timestamp(heap: &Heap, microseconds: i64) -> Term<'_> {
    let seconds = microseconds / 1_000_000;
    triple(heap, [seconds / 1_000_000, seconds % 1_000_000, microseconds % 1_000_000])
}

/// A later microsecond at every call.
fn unique_microsecond() -> i64 {
    static LAST: AtomicI64 = AtomicI64::new(0);
    LAST.fetch_max(clock::system_time() / 1000, Relaxed);
    LAST.fetch_add(1, Relaxed)
}

fn os_seconds() -> i64 {
    clock::os_system_time().div_euclid(SECOND as i64)
}

fn local_now<'p>() -> Result<DateTime, Failure<'p>> {
    DateTime::local(os_seconds()).or_badarg()
}

fn date_time_term(heap: &Heap, DateTime { date, time }: DateTime) -> Term<'_> {
    heap.tuple(&[triple(heap, date), triple(heap, time)])
}

fn date_time(term: Term<'_>) -> Option<DateTime> {
    let triple = |term: Term<'_>| {
        let [first, second, third] = term.as_array()?.map(Term::as_integer);
        Some([first?, second?, third?])
    };
    let [date, time] = term.as_array()?;
    Some(DateTime { date: triple(date)?, time: triple(time)? }).filter(|it| it.is_valid())
}

/// A time that the rules of the local zone cover.
fn zoned_date_time<'p>(term: Term<'_>) -> Result<DateTime, Failure<'p>> {
    date_time(term).filter(|time| time.date[0] >= FIRST_LOCAL_YEAR).or_badarg()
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
    leaf "os" "system_time" 0 => |process| Ok(process.integer(clock::os_system_time()));
    leaf "os" "system_time" 1 => |process, unit| in_unit(process, clock::os_system_time(), unit);
    leaf "os" "timestamp" 0 => |process| Ok(timestamp(process, clock::os_system_time() / 1000));
    leaf "os" "perf_counter" 0 => |process| Ok(process.integer(clock::now()));

    leaf "erlang" "date" 0 => |process| Ok(triple(process, local_now()?.date));
    leaf "erlang" "time" 0 => |process| Ok(triple(process, local_now()?.time));
    leaf "erlang" "localtime" 0 => |process| Ok(date_time_term(process, local_now()?));
    leaf "erlang" "universaltime" 0 => |process| {
        Ok(date_time_term(process, DateTime::universal(os_seconds())))
    };
    leaf "erlang" "posixtime_to_universaltime" 1 => |process, seconds| {
        Ok(date_time_term(process, DateTime::universal(seconds.as_integer().or_badarg()?)))
    };
    leaf "erlang" "universaltime_to_posixtime" 1 => |process, time| {
        Ok(process.integer(date_time(time).or_badarg()?.universal_seconds()))
    };
    leaf "erlang" "universaltime_to_localtime" 1 => |process, time| {
        let local = DateTime::local(zoned_date_time(time)?.universal_seconds());
        Ok(date_time_term(process, local.or_badarg()?))
    };
    leaf "erlang" "localtime_to_universaltime" 2 => |process, time, saving| {
        let time = zoned_date_time(time)?;
        // In a zone without daylight saving OTP ignores the claim; the C library takes an hour off.
        let is_observed =
            || [time.universal_seconds(), os_seconds()].into_iter().any(has_daylight_saving);
        let saving = match saving {
            atom!("undefined") => None,
            _ => Some(saving.as_boolean().or_badarg()? && is_observed()),
        };
        let seconds = time.local_seconds(saving).or_badarg()?;
        Ok(date_time_term(process, DateTime::universal(seconds)))
    };
}
