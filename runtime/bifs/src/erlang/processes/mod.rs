//! The natives about processes: starting them, signalling them and asking about them.

mod alias;
mod dictionary;
mod flags;
mod info;
mod link;
mod monitor;
mod registry;
mod scheduling;
mod send;
pub mod spawn;
mod suspend;
mod system_task;
