//! Waits for many descriptors at once, through epoll or kqueue. Events are edge-triggered.

use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::time::Duration;

use mio::unix::SourceFd;
use mio::{Events, Poll, Token, Waker};

use super::descriptor::BorrowedDescriptor;
use super::kernel::INTEREST;
pub use crate::common::poll::{Readiness, WAKE_TOKEN};

/// The half that waits, which one thread uses at a time.
pub struct Selector {
    poll: Poll,
    events: Events,
}

/// The half that any thread may use, also during a wait.
pub struct Registry {
    registry: mio::Registry,
    waker: Waker,
}

/// Names a descriptor to a [`Registry`]. Deregister it before the descriptor is closed.
pub struct Source(RawFd);

impl Source {
    #[inline]
    pub fn new(descriptor: BorrowedDescriptor<'_>) -> Self {
        Self(descriptor.0.as_raw_fd())
    }
}

impl Selector {
    pub fn new(events_at_once: usize) -> io::Result<(Self, Registry)> {
        let poll = Poll::new()?;
        let registry = poll.registry().try_clone()?;
        let waker = Waker::new(poll.registry(), Token(WAKE_TOKEN))?;
        let events = Events::with_capacity(events_at_once);
        Ok((Self { poll, events }, Registry { registry, waker }))
    }

    /// Returns each event with the token that its source was registered under.
    #[inline]
    pub fn wait(
        &mut self,
        timeout: Option<Duration>,
    ) -> io::Result<impl Iterator<Item = (usize, Readiness)>> {
        self.poll.poll(&mut self.events, timeout)?;
        Ok(self.events.iter().map(|event| (event.token().0, Readiness::of(event))))
    }
}

impl Registry {
    #[inline]
    pub fn register(&self, source: &Source, token: usize) -> io::Result<()> {
        self.registry.register(&mut SourceFd(&source.0), Token(token), INTEREST)
    }

    /// Causes a new event if the source is ready now.
    #[inline]
    pub fn reregister(&self, source: &Source, token: usize) -> io::Result<()> {
        self.registry.reregister(&mut SourceFd(&source.0), Token(token), INTEREST)
    }

    #[inline]
    pub fn deregister(&self, source: &Source) -> io::Result<()> {
        self.registry.deregister(&mut SourceFd(&source.0))
    }

    /// Ends the current wait, or else the next.
    #[inline]
    pub fn wake(&self) -> io::Result<()> {
        self.waker.wake()
    }
}
