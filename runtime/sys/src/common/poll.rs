//! The events of a poller.

/// The token of the event that [`wake`](crate::poll::Registry::wake) causes.
pub const WAKE_TOKEN: usize = usize::MAX;

/// What an event says of a descriptor. Events can be spurious.
#[derive(Clone, Copy)]
pub struct Readiness {
    pub readable: bool,
    pub writable: bool,
    /// The peer will send no more, or the descriptor has failed.
    pub ended: bool,
    /// The peer has sent urgent data.
    pub urgent: bool,
}

impl Readiness {
    #[inline]
    pub(crate) fn of(event: &mio::event::Event) -> Self {
        let ended = event.is_read_closed() || event.is_error();
        let writable = event.is_writable() || event.is_write_closed() || event.is_error();
        let (readable, urgent) = (event.is_readable() || ended, event.is_priority());
        Self { readable, writable, ended, urgent }
    }
}
