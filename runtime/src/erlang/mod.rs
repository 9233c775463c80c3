//! The natives of `erlang` and `erts_internal`.

mod calendar;
mod date_time;
pub mod halt;
mod identifiers;
mod node;
mod ports;
mod statistics;
pub mod system_info;
mod time;
mod timers;
