//! Windows has no signals. No action is ever taken, and there can be no listener.

use std::io;

use crate::Errno;
use crate::common::signal::SIGNAL_STATUS;
pub use crate::common::signal::{Action, Signal, SignalSet};

/// Whether the system has signals.
pub const EXIST: bool = false;

/// The numbers are those of Linux, so that a program which loses its reader has the same status.
impl Signal {
    pub const HUP: Self = Self(1);
    pub const QUIT: Self = Self(3);
    pub const ABRT: Self = Self(6);
    pub const USR1: Self = Self(10);
    pub const USR2: Self = Self(12);
    pub const PIPE: Self = Self(13);
    pub const ALRM: Self = Self(14);
    pub const TERM: Self = Self(15);
    pub const CHLD: Self = Self(17);
    pub const CONT: Self = Self(18);
    pub const STOP: Self = Self(19);
    pub const TSTP: Self = Self(20);
    pub const WINCH: Self = Self(28);
}

pub fn set_action(_: Signal, _: Action) {}

pub enum Listener {}

impl Listener {
    pub fn new() -> io::Result<Self> {
        Err(Errno::ENOTSUP.into())
    }

    pub fn take_pending(&self) -> SignalSet {
        match *self {}
    }

    pub fn wait(&mut self) {
        match *self {}
    }
}

/// A write whose reader is gone only fails, so there is nothing to block.
pub struct SigpipeGuard;

impl SigpipeGuard {
    pub fn block() -> Self {
        Self
    }
}

/// Ends the program with the status that a Unix shell would report.
pub fn die_by(signal: Signal) -> ! {
    super::termination::exit_now(SIGNAL_STATUS + signal.0)
}
