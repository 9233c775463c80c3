//! Services: functions that generated code calls for the slow cases of its own operations.

mod comparison;
pub mod maps;
mod numbers;
