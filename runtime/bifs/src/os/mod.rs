//! The natives of `os`.

mod environment;
mod signals;
mod time;
