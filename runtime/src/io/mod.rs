//! Standard streams, files, the environment, Unix signals, ports and sockets: what lies beneath
//! OTP's `io`, `file`, `os` and `inet`.

mod environment;
mod errno;
mod file;
pub mod locale;
mod outbox;
pub mod output;
pub mod poller;
mod port;
mod queue;
pub mod signals;
mod socket;
mod standard_streams;
pub mod totals;
pub mod writer;
