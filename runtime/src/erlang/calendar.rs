//! The natives that read and convert dates and times of day.

use joist_sys::local_time::has_daylight_saving;

use super::date_time::DateTime;
use crate::prelude::*;
use crate::support::time_terms::triple;
use crate::time::clock::{self, SECOND};

const FIRST_LOCAL_YEAR: i64 = 1902;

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
