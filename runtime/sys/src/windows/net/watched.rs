//! An open socket, with the events that the poller has been asked for on its behalf.

use std::collections::BTreeSet;
use std::io;
use std::mem::ManuallyDrop;
use std::os::windows::io::{AsRawSocket, FromRawSocket, IntoRawSocket, RawSocket};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicI32};

use mio::net::TcpStream;
use mio::{Interest, Token};
use windows_sys::Win32::Networking::WinSock::closesocket;

use crate::descriptor::Direction;
use crate::os::lock;
use crate::os::poll::{Readiness, Subscription};

/// The stream sockets that are open.
static STREAMS: Mutex<BTreeSet<RawSocket>> = Mutex::new(BTreeSet::new());

pub struct Watched {
    pub(super) socket: socket2::Socket,
    pub(super) is_stream: bool,
    /// From a `connect` that had to wait, until it is seen to have succeeded.
    pub(super) is_connecting: AtomicBool,
    /// Which of the options `reuseaddr` and `reuseport` are on.
    pub(super) reuse: AtomicI32,
    watch: Mutex<Option<Watch>>,
}

struct Watch {
    subscription: Subscription,
    /// The same socket, of whatever kind, in a type that mio can register. It must not close it.
    source: ManuallyDrop<TcpStream>,
    /// By direction, whether an event has been asked for and has not come.
    is_awaited: [bool; 2],
}

impl Watched {
    pub(super) fn new(socket: socket2::Socket, is_stream: bool) -> Self {
        if is_stream {
            lock(&STREAMS).insert(socket.as_raw_socket());
        }
        let (is_connecting, reuse, watch) = Default::default();
        Self { socket, is_stream, is_connecting, reuse, watch }
    }

    pub(crate) fn subscribe(&self, subscription: Subscription) -> io::Result<()> {
        // SAFETY: the socket outlives the watch, which never closes it.
        let source = unsafe { TcpStream::from_raw_socket(self.socket.as_raw_socket()) };
        let (source, is_awaited) = (ManuallyDrop::new(source), [true; 2]);
        let mut watch = lock(&self.watch);
        let Watch { subscription, source, .. } =
            watch.insert(Watch { subscription, source, is_awaited });
        let (token, both) = (Token(subscription.token), Interest::READABLE | Interest::WRITABLE);
        subscription.poller.registry.register(&mut **source, token, both)
    }

    /// Returns the token that it had.
    pub fn unsubscribe(&self) -> Option<usize> {
        lock(&self.watch).take().map(|watch| watch.subscription.token)
    }

    /// Asks for an event in both directions.
    pub fn renew(&self) -> io::Result<()> {
        lock(&self.watch).as_mut().map_or(Ok(()), |watch| watch.ask([true; 2]))
    }

    /// Asks for an event when the socket can next be used in that direction.
    pub(super) fn await_event(&self, direction: Direction) {
        let mut watch = lock(&self.watch);
        if let Some(watch) = watch.as_mut().filter(|it| !it.is_awaited[direction as usize]) {
            let mut wanted = watch.is_awaited;
            wanted[direction as usize] = true;
            // The poller keeps a request that has failed, and makes it again at each wait.
            let _ = watch.ask(wanted);
        }
    }

    pub fn note_event(&self, readiness: Readiness) {
        if let Some(Watch { is_awaited, .. }) = &mut *lock(&self.watch) {
            is_awaited[Direction::Read as usize] &= !readiness.readable;
            is_awaited[Direction::Write as usize] &= !readiness.writable;
        }
    }

    /// Whether closing it waits for what has not been sent.
    pub(super) fn lingers(&self) -> bool {
        self.socket.linger().is_ok_and(|time| time.is_some_and(|time| !time.is_zero()))
    }
}

impl Watch {
    fn ask(&mut self, wanted: [bool; 2]) -> io::Result<()> {
        self.is_awaited = wanted;
        let interest = match wanted {
            [true, true] => Interest::READABLE | Interest::WRITABLE,
            [true, false] => Interest::READABLE,
            [false, _] => Interest::WRITABLE,
        };
        let Subscription { poller, token } = &self.subscription;
        poller.registry.reregister(&mut *self.source, Token(*token), interest)
    }
}

impl Drop for Watch {
    /// This cancels the poller's request, and leaves the socket open.
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let _ = unsafe { ManuallyDrop::take(&mut self.source) }.into_raw_socket();
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        self.unsubscribe();
        if self.is_stream {
            lock(&STREAMS).remove(&self.socket.as_raw_socket());
            // A socket that must wait refuses to close while it is non-blocking.
            if self.lingers() {
                let _ = self.socket.set_nonblocking(false);
            }
        }
    }
}

/// For the end of the program. Windows resets the connections that a program leaves open, and so
/// loses what they have not yet sent.
pub fn close_all_streams() {
    const ATTEMPTS: usize = 100;
    // This thread may hold the lock, if it has run out of memory there.
    let attempt = |_| STREAMS.try_lock().inspect_err(|_| std::thread::yield_now()).ok();
    let Some(streams) = (0..ATTEMPTS).find_map(attempt) else { return };
    for socket in streams.iter() {
        // SAFETY: the lock is never released, so no owner closes the socket again.
        unsafe { closesocket(*socket as usize) };
    }
    std::mem::forget(streams);
}
