//! Waits for many sockets and pipes at once, through a completion port. Events are edge-triggered.
//!
//! The system reports a socket's readiness once for each request, so the socket asks again
//! whenever an operation finds no more to do. A pipe posts its own events as its operations end.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use mio::{Events, Poll, Token, Waker};

use super::descriptor::{BorrowedDescriptor, Direction, Object, pipe};
use super::{lock, net};
use crate::Errno;
pub use crate::common::poll::{Readiness, WAKE_TOKEN};

/// The half that waits, which one thread uses at a time.
pub struct Selector {
    poll: Poll,
    events: Events,
    ready: Vec<(usize, Readiness)>,
    shared: Arc<Shared>,
}

/// The half that any thread may use, also during a wait.
pub struct Registry(Arc<Shared>);

pub(crate) struct Shared {
    pub registry: mio::Registry,
    waker: Waker,
    sockets: Mutex<HashMap<usize, Weak<net::Watched>>>,
    posted: Mutex<Vec<(usize, Readiness)>>,
}

/// Where the events of one source go.
#[derive(Clone)]
pub(crate) struct Subscription {
    pub poller: Arc<Shared>,
    pub token: usize,
}

impl Subscription {
    pub fn post(&self, direction: Direction) {
        let readable = matches!(direction, Direction::Read);
        let readiness = Readiness { readable, writable: !readable, ended: false, urgent: false };
        lock(&self.poller.posted).push((self.token, readiness));
        // It fails only if the completion port has been closed.
        let _ = self.poller.waker.wake();
    }
}

/// Names a descriptor to a [`Registry`]. Deregister it before the descriptor is closed.
pub struct Source(Pollable);

enum Pollable {
    Socket(Weak<net::Watched>),
    Pipe(Arc<pipe::Shared>),
    Neither,
}

impl Source {
    pub fn new(descriptor: BorrowedDescriptor<'_>) -> Self {
        Self(match descriptor.0 {
            Object::Socket(socket) => Pollable::Socket(socket.watched()),
            Object::Pipe(pipe) => Pollable::Pipe(pipe.shared()),
            Object::Standard(_) | Object::File(_) => Pollable::Neither,
        })
    }
}

impl Selector {
    pub fn new(events_at_once: usize) -> io::Result<(Self, Registry)> {
        let poll = Poll::new()?;
        let shared = Arc::new(Shared {
            registry: poll.registry().try_clone()?,
            waker: Waker::new(poll.registry(), Token(WAKE_TOKEN))?,
            sockets: Mutex::default(),
            posted: Mutex::default(),
        });
        let events = Events::with_capacity(events_at_once);
        Ok((Self { poll, events, ready: Vec::new(), shared: shared.clone() }, Registry(shared)))
    }

    /// Returns each event with the token that its source was registered under.
    pub fn wait(
        &mut self,
        timeout: Option<Duration>,
    ) -> io::Result<impl Iterator<Item = (usize, Readiness)>> {
        self.poll.poll(&mut self.events, timeout)?;
        for event in &self.events {
            let (token, readiness) = (event.token().0, Readiness::of(event));
            let socket = lock(&self.shared.sockets).get(&token).and_then(Weak::upgrade);
            socket.inspect(|socket| socket.note_event(readiness));
            self.ready.push((token, readiness));
        }
        self.ready.append(&mut lock(&self.shared.posted));
        Ok(self.ready.drain(..))
    }
}

impl Registry {
    pub fn register(&self, source: &Source, token: usize) -> io::Result<()> {
        let subscription = Subscription { poller: self.0.clone(), token };
        match &source.0 {
            Pollable::Socket(socket) => {
                lock(&self.0.sockets).insert(token, socket.clone());
                socket.upgrade().ok_or(Errno::EBADF)?.subscribe(subscription)
            }
            Pollable::Pipe(pipe) => {
                pipe.subscribe(Some(subscription));
                Ok(())
            }
            Pollable::Neither => Err(Errno::ENOTSUP.into()),
        }
    }

    /// Causes a new event if the source is ready now.
    pub fn reregister(&self, source: &Source, token: usize) -> io::Result<()> {
        match &source.0 {
            Pollable::Socket(socket) => socket.upgrade().ok_or(Errno::EBADF)?.renew(),
            _ => self.register(source, token),
        }
    }

    pub fn deregister(&self, source: &Source) -> io::Result<()> {
        match &source.0 {
            Pollable::Socket(socket) => {
                let token = socket.upgrade().and_then(|socket| socket.unsubscribe());
                token.inspect(|token| _ = lock(&self.0.sockets).remove(token));
            }
            Pollable::Pipe(pipe) => pipe.subscribe(None),
            Pollable::Neither => {}
        }
        Ok(())
    }

    /// Ends the current wait, or else the next.
    pub fn wake(&self) -> io::Result<()> {
        self.0.waker.wake()
    }
}
