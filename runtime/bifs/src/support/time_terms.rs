//! Turns clock readings into terms: an integer in a time unit, or a timestamp.

use joist_vm::time::clock::SECOND;

use crate::prelude::*;

/// Nanoseconds in another unit, rounded down.
#[inline]
pub fn in_unit<'p>(heap: Heap<'p>, time: i64, unit: Term<'p>) -> NativeResult<'p> {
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
fn in_parts_of_a_second<'p>(heap: Heap<'p>, time: i64, parts: Term<'p>) -> NativeResult<'p> {
    let parts = parts.as_integer::<i128>().filter(|parts| *parts > 0).or_badarg()?;
    let (second, time) = (i128::from(SECOND), i128::from(time));
    let whole = time.checked_mul(parts / second).ok_or(Failure::SystemLimit)?;
    let converted = whole.checked_add((time * (parts % second)).div_euclid(second));
    Ok(heap.integer(converted.ok_or(Failure::SystemLimit)?))
}

pub fn triple(heap: Heap<'_>, parts: [i64; 3]) -> Term<'_> {
    heap.tuple(&parts.map(|part| heap.integer(part)))
}

pub fn timestamp(heap: Heap<'_>, microseconds: i64) -> Term<'_> {
    let seconds = microseconds / 1_000_000;
    triple(heap, [seconds / 1_000_000, seconds % 1_000_000, microseconds % 1_000_000])
}

/// The form that a trace gives the time of an event in.
#[derive(Clone, Copy)]
pub enum Stamp {
    Now,
    StrictMonotonic,
    Monotonic,
    Cpu,
}

impl Stamp {
    /// Of several that are asked for, the first counts.
    pub const BY_PRECEDENCE: [Self; 3] = [Self::Now, Self::StrictMonotonic, Self::Monotonic];

    pub fn now(self, heap: Heap<'_>) -> Term<'_> {
        let monotonic = || heap.integer(joist_vm::time::clock::monotonic_time());
        match self {
            Self::Now => timestamp(heap, crate::erlang::time::unique_microsecond()),
            Self::StrictMonotonic => {
                heap.tuple(&[monotonic(), crate::erlang::identifiers::next_unique(heap, false)])
            }
            Self::Monotonic => monotonic(),
            Self::Cpu => timestamp(heap, joist_sys::system::cpu_time().as_micros() as i64),
        }
    }

    /// As a tracer module is told it, which reads the clock itself.
    pub fn name(self) -> Atom {
        match self {
            Self::Now => atom!("timestamp"),
            Self::StrictMonotonic => atom!("strict_monotonic"),
            Self::Monotonic => atom!("monotonic"),
            Self::Cpu => atom!("cpu_timestamp"),
        }
    }
}
