//! The natives that read and convert dates and times of day.

use joist_sys::local_time::has_daylight_saving;
use joist_vm::time::clock;
use joist_vm::time::clock::SECOND;

use super::date_time::DateTime;
use crate::prelude::*;
use crate::support::time_terms::triple;

const FIRST_LOCAL_YEAR: i64 = 1902;

fn os_seconds() -> i64 {
    clock::os_system_time().div_euclid(SECOND as i64)
}

fn local_now<'p>() -> Result<DateTime, Failure<'p>> {
    DateTime::local(os_seconds()).or_badarg()
}

fn date_time_term(heap: Heap<'_>, DateTime { date, time }: DateTime) -> Term<'_> {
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
    leaf "erlang" "date" 0 => |env| Ok(triple(env.heap(), local_now()?.date));
    leaf "erlang" "time" 0 => |env| Ok(triple(env.heap(), local_now()?.time));
    leaf "erlang" "localtime" 0 => |env| Ok(date_time_term(env.heap(), local_now()?));
    leaf "erlang" "universaltime" 0 => |env| {
        Ok(date_time_term(env.heap(), DateTime::universal(os_seconds())))
    };
    leaf "erlang" "posixtime_to_universaltime" 1 => |env, seconds| {
        Ok(date_time_term(env.heap(), DateTime::universal(seconds.as_integer().or_badarg()?)))
    };
    leaf "erlang" "universaltime_to_posixtime" 1 => |env, time| {
        Ok(env.integer(date_time(time).or_badarg()?.universal_seconds()))
    };
    leaf "erlang" "universaltime_to_localtime" 1 => |env, time| {
        let local = DateTime::local(zoned_date_time(time)?.universal_seconds());
        Ok(date_time_term(env.heap(), local.or_badarg()?))
    };
    leaf "erlang" "localtime_to_universaltime" 2 => |env, time, saving| {
        let time = zoned_date_time(time)?;
        // In a zone without daylight saving OTP ignores the claim; the C library takes an hour off.
        let is_observed =
            || [time.universal_seconds(), os_seconds()].into_iter().any(has_daylight_saving);
        let saving = match saving {
            atom!("undefined") => None,
            _ => Some(saving.as_boolean().or_badarg()? && is_observed()),
        };
        let seconds = time.local_seconds(saving).or_badarg()?;
        Ok(date_time_term(env.heap(), DateTime::universal(seconds)))
    };
}
