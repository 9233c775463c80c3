//! Tells sockets and pipes when their descriptors become ready.
//!
//! It has no thread: a scheduler with nothing to run waits here. Events are edge-triggered, so a
//! watcher that stops reading before `EAGAIN` must call [`Registration::rearm`].

use std::io;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use joist_sys::Errno;
use joist_sys::descriptor::{self, AsDescriptor, BorrowedDescriptor, Descriptor};
use joist_sys::poll::{Readiness, Registry, Selector, Source};
use joist_vm::scheduler;
use parking_lot::Mutex;

use super::write_queue::WriteQueue;

const EVENTS_AT_ONCE: usize = 256;

pub trait Watcher: Send + Sync {
    fn ready(&self, readiness: Readiness);

    fn has_unwritten(&self) -> bool {
        false
    }

    /// Closes its descriptors and sends no message. One that has queued output is returned instead,
    /// with that output.
    fn close_for_halt(&self) -> Option<(Descriptor, WriteQueue)> {
        None
    }
}

#[derive(Default)]
struct Watchers {
    by_token: Vec<Option<Arc<dyn Watcher>>>,
    free: Vec<usize>,
}

struct Poller {
    selector: Mutex<Selector>,
    registry: Registry,
    watchers: Mutex<Watchers>,
}

static POLLER: OnceLock<Poller> = OnceLock::new();

fn poller() -> io::Result<&'static Poller> {
    if let Some(poller) = POLLER.get() {
        return Ok(poller);
    }
    let (selector, registry) = Selector::new(EVENTS_AT_ONCE)?;
    let poller = Poller { selector: Mutex::new(selector), registry, watchers: Mutex::default() };
    let is_first = POLLER.set(poller).is_ok();
    if is_first {
        scheduler::set_poller(POLLER.wait());
    }
    Ok(POLLER.wait())
}

/// Writes the queued output of all ports, at a halt. Returns `false` if the deadline came first.
pub fn finish(deadline: Option<Instant>) -> bool {
    let Some(poller) = POLLER.get() else { return true };
    let watchers = poller.watchers.lock().by_token.clone();
    if !watchers.iter().flatten().any(|watcher| watcher.has_unwritten()) {
        return true;
    }
    // Close everything first: the peer that one socket waits for may be another of ours.
    let mut unwritten: Vec<_> =
        watchers.iter().flatten().filter_map(|it| it.close_for_halt()).collect();
    while !unwritten.is_empty() {
        let sinks = unwritten.iter().map(|(sink, _)| sink.as_descriptor());
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        if !matches!(descriptor::wait_until_any_writable(sinks, left), Ok(1..) | Err(Errno::EINTR))
        {
            return false;
        }
        unwritten.retain_mut(|(sink, queue)| {
            queue.drain_to(sink.as_descriptor()).is_ok() && !queue.is_empty()
        });
    }
    true
}

impl scheduler::Poller for Poller {
    fn poll(&self, timeout: Option<Duration>) -> bool {
        let mut selector = self.selector.lock();
        // A wait that a signal interrupts counts as one without events.
        let Ok(events) = selector.wait(timeout) else { return false };
        let mut events = events.peekable();
        let has_any = events.peek().is_some();
        for (token, readiness) in events {
            let watcher = self.watchers.lock().by_token.get(token).cloned();
            if let Some(watcher) = watcher.flatten() {
                watcher.ready(readiness);
            }
        }
        has_any
    }

    fn interrupt(&self) {
        // It fails only when a wake-up is pending already.
        let _ = self.registry.wake();
    }
}

/// Keeps a watcher alive and subscribed to events. Drop it before its descriptor is closed.
pub struct Registration {
    poller: &'static Poller,
    source: Source,
    token: usize,
}

impl Registration {
    pub fn new(descriptor: BorrowedDescriptor<'_>, watcher: Arc<dyn Watcher>) -> io::Result<Self> {
        let poller = poller()?;
        let mut watchers = poller.watchers.lock();
        let token = watchers.free.pop().unwrap_or_else(|| {
            watchers.by_token.push(None);
            watchers.by_token.len() - 1
        });
        watchers.by_token[token] = Some(watcher);
        drop(watchers);
        let registration = Self { poller, source: Source::new(descriptor), token };
        poller.registry.register(&registration.source, token)?;
        Ok(registration)
    }

    /// Causes a new event if the descriptor is ready now.
    pub fn rearm(&self) {
        // A descriptor that is registered can always be registered again.
        let _ = self.poller.registry.reregister(&self.source, self.token);
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _ = self.poller.registry.deregister(&self.source);
        let mut watchers = self.poller.watchers.lock();
        let watcher = watchers.by_token[self.token].take();
        watchers.free.push(self.token);
        // The watcher may hold other registrations.
        drop(watchers);
        drop(watcher);
    }
}
