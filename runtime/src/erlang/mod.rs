//! The natives of the modules `erlang` and `erts_internal`, by subject.

mod atoms;
pub mod binaries;
mod checksums;
mod comparison;
mod decode_packet;
mod display;
mod dynamic_trace;
pub mod external_format;
pub mod iolists;
pub mod lists;
pub mod maps;
mod match_spec;
pub mod numbers;
pub mod operators;
mod phash;
pub mod tuples;
pub mod type_tests;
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
