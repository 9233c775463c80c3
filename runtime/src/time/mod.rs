//! Clocks, calendars and timers.

mod calendar;
pub mod clock;
mod readings;
mod timer_natives;
pub mod timers;
