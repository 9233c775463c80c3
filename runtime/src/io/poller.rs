//! Tells sockets and pipes when their descriptors become ready.
//!
//! It has no thread: a scheduler with nothing to run waits here. Readiness is reported by edges,
//! so whoever stops before a call would block must [`Registration::rearm`].

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use mio::unix::SourceFd;
use mio::{Events, Interest, Poll, Registry, Token, Waker};
use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;

use super::outbox::Outbox;
use crate::scheduler;

const EVENTS_AT_ONCE: usize = 256;
const WAKER: Token = Token(usize::MAX);
const INTEREST: Interest = Interest::READABLE.add(Interest::WRITABLE).add(Interest::PRIORITY);

/// It may be reported when it is not so.
#[derive(Clone, Copy)]
pub struct Readiness {
    pub readable: bool,
    pub writable: bool,
    /// The peer will send no more, or the descriptor has failed.
    pub ended: bool,
    /// The peer has sent urgent data.
    pub urgent: bool,
}

pub trait Watcher: Send + Sync {
    fn ready(&self, readiness: Readiness);

    fn has_unwritten(&self) -> bool {
        false
    }

    /// The program is ending: closes its descriptors without a word, except one that has output
    /// still to take, which it gives up together with that output.
    fn abandon(&self) -> Option<(OwnedFd, Outbox)> {
        None
    }
}

#[derive(Default)]
struct Watchers {
    by_token: Vec<Option<Arc<dyn Watcher>>>,
    free: Vec<usize>,
}

struct Poller {
    poll: Mutex<(Poll, Events)>,
    registry: Registry,
    waker: Waker,
    watchers: Mutex<Watchers>,
}

static POLLER: OnceLock<Poller> = OnceLock::new();

fn poller() -> io::Result<&'static Poller> {
    if let Some(poller) = POLLER.get() {
        return Ok(poller);
    }
    let poll = Poll::new()?;
    let (registry, waker) = (poll.registry().try_clone()?, Waker::new(poll.registry(), WAKER)?);
    let poll = Mutex::new((poll, Events::with_capacity(EVENTS_AT_ONCE)));
    let is_first = POLLER.set(Poller { poll, registry, waker, watchers: Mutex::default() }).is_ok();
    if is_first {
        scheduler::set_poller(POLLER.wait());
    }
    Ok(POLLER.wait())
}

/// Writes what ports have taken and not yet written. Gives `false` if the deadline came first.
pub fn finish(deadline: Option<Instant>) -> bool {
    let Some(poller) = POLLER.get() else { return true };
    let watchers = poller.watchers.lock().by_token.clone();
    if !watchers.iter().flatten().any(|watcher| watcher.has_unwritten()) {
        return true;
    }
    // All close first, since the reader that one waits for may be another of them.
    let mut unwritten: Vec<_> = watchers.iter().flatten().filter_map(|it| it.abandon()).collect();
    while !unwritten.is_empty() {
        let mut wanted: Vec<_> =
            unwritten.iter().map(|(sink, _)| PollFd::new(sink, PollFlags::OUT)).collect();
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let left = left.and_then(|left| Timespec::try_from(left).ok());
        if !matches!(rustix::event::poll(&mut wanted, left.as_ref()), Ok(1..) | Err(Errno::INTR)) {
            return false;
        }
        unwritten
            .retain_mut(|(sink, queue)| queue.drain_to(sink.as_fd()).is_ok() && !queue.is_empty());
    }
    true
}

impl scheduler::Poller for Poller {
    fn poll(&self, timeout: Option<Duration>) {
        let (poll, events) = &mut *self.poll.lock();
        // A wait that a signal interrupts is one that found nothing.
        if poll.poll(events, timeout).is_err() {
            return;
        }
        for event in events.iter() {
            let watcher = self.watchers.lock().by_token.get(event.token().0).cloned();
            let Some(watcher) = watcher.flatten() else { continue };
            let ended = event.is_read_closed() || event.is_error();
            let writable = event.is_writable() || event.is_write_closed() || event.is_error();
            let (readable, urgent) = (event.is_readable() || ended, event.is_priority());
            watcher.ready(Readiness { readable, writable, ended, urgent });
        }
    }

    fn interrupt(&self) {
        // It fails only when it has been rung already.
        let _ = self.waker.wake();
    }
}

/// Keeps a watcher alive and informed. It must be dropped before its descriptor is closed.
pub struct Registration {
    poller: &'static Poller,
    descriptor: RawFd,
    token: usize,
}

impl Registration {
    pub fn new(descriptor: BorrowedFd<'_>, watcher: Arc<dyn Watcher>) -> io::Result<Self> {
        let poller = poller()?;
        let mut watchers = poller.watchers.lock();
        let token = watchers.free.pop().unwrap_or_else(|| {
            watchers.by_token.push(None);
            watchers.by_token.len() - 1
        });
        watchers.by_token[token] = Some(watcher);
        drop(watchers);
        let registration = Self { poller, descriptor: descriptor.as_raw_fd(), token };
        poller.registry.register(
            &mut SourceFd(&registration.descriptor),
            Token(token),
            INTEREST,
        )?;
        Ok(registration)
    }

    /// Asks to be told again of whatever is ready now.
    pub fn rearm(&self) {
        let source = &mut SourceFd(&self.descriptor);
        // A descriptor that is registered can always be registered again.
        let _ = self.poller.registry.reregister(source, Token(self.token), INTEREST);
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _ = self.poller.registry.deregister(&mut SourceFd(&self.descriptor));
        let mut watchers = self.poller.watchers.lock();
        let watcher = watchers.by_token[self.token].take();
        watchers.free.push(self.token);
        // The watcher may hold other registrations.
        drop(watchers);
        drop(watcher);
    }
}
