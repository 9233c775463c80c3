//! Signals, and sets of them.

use std::ffi::c_int;

/// A shell reports death by a signal as this status plus the signal's number.
pub(crate) const SIGNAL_STATUS: c_int = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Signal(pub(crate) c_int);

/// It has a bit for each signal's number.
#[derive(Clone, Copy)]
pub struct SignalSet(pub(crate) u64);

impl SignalSet {
    pub const EMPTY: Self = Self(0);

    #[inline]
    pub fn with(self, signal: Signal) -> Self {
        Self(self.0 | 1 << signal.0)
    }

    #[inline]
    pub fn without(self, signal: Signal) -> Self {
        Self(self.0 & !(1 << signal.0))
    }

    #[inline]
    pub fn contains(self, signal: Signal) -> bool {
        self.0 >> signal.0 & 1 != 0
    }
}

pub enum Action {
    Default,
    Ignore,
    /// Passes the signal to the [`Listener`](crate::signal::Listener).
    Handle,
}
