//! Clocks and timers.

pub mod clock;
pub mod timers;
