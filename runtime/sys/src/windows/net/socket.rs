//! Stream and datagram sockets: opening, connecting and waiting.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr};
use std::os::windows::io::{AsRawSocket, BorrowedSocket};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::Duration;

use socket2::{Domain, Type};
use windows_sys::Win32::Networking::WinSock::{
    FD_SET, POLLERR, POLLRDNORM, POLLWRNORM, SOCKET, TIMEVAL, WSAPOLLFD, WSAPoll, select,
};

use super::{Address, Family, Watched, start_winsock};
use crate::Errno;
use crate::os::descriptor::{AsDescriptor, BorrowedDescriptor, Descriptor, Direction, Object};

pub struct Socket(pub(super) Arc<Watched>);

impl AsDescriptor for Socket {
    fn as_descriptor(&self) -> BorrowedDescriptor<'_> {
        BorrowedDescriptor(Object::Socket(self))
    }
}

impl From<Socket> for Descriptor {
    fn from(socket: Socket) -> Self {
        Self(Object::Socket(socket))
    }
}

impl Descriptor {
    pub fn into_socket(self) -> io::Result<Socket> {
        if let Object::Socket(socket) = self.0 { Ok(socket) } else { Err(Errno::ENOTSOCK.into()) }
    }
}

impl Socket {
    pub fn new(family: Family, is_stream: bool) -> io::Result<Self> {
        let kind = if is_stream { Type::STREAM } else { Type::DGRAM };
        Self::of_kind(family.domain().into(), kind.into(), 0)
    }

    /// Takes the numbers that [`constants`](super::constants) lists.
    pub fn of_kind(family: i32, kind: i32, protocol: i32) -> io::Result<Self> {
        if Domain::from(family) == Domain::UNIX {
            return Err(Errno::EAFNOSUPPORT.into());
        }
        let socket = socket2::Socket::new(family.into(), kind.into(), Some(protocol.into()))?;
        Ok(Self::adopt(socket, Type::from(kind) == Type::STREAM))
    }

    fn adopt(socket: socket2::Socket, is_stream: bool) -> Self {
        Self(Arc::new(Watched::new(socket, is_stream)))
    }

    pub(crate) fn duplicate(number: SOCKET) -> io::Result<Self> {
        start_winsock();
        // SAFETY: the number goes only to a call that checks it.
        let copy = unsafe { BorrowedSocket::borrow_raw(number as _) }.try_clone_to_owned()?;
        let socket = socket2::Socket::from(copy);
        let is_stream = socket.r#type()? == Type::STREAM;
        Ok(Self::adopt(socket, is_stream))
    }

    pub(crate) fn raw(&self) -> SOCKET {
        self.0.socket.as_raw_socket() as SOCKET
    }

    pub(crate) fn watched(&self) -> Weak<Watched> {
        Arc::downgrade(&self.0)
    }

    pub(crate) fn set_nonblocking(&self) -> io::Result<()> {
        self.0.socket.set_nonblocking(true)
    }

    pub fn is_stream(&self) -> io::Result<bool> {
        Ok(self.0.is_stream)
    }

    /// Whether closing it waits for what has not been sent.
    pub fn lingers(&self) -> bool {
        self.0.lingers()
    }

    pub fn bind(&self, address: &Address) -> io::Result<()> {
        self.0.socket.bind(&address.0)
    }

    pub fn listen(&self, backlog: i32) -> io::Result<()> {
        self.0.socket.listen(backlog)
    }

    pub fn accept(&self) -> io::Result<Self> {
        let (socket, _) = self.0.socket.accept().map_err(|error| match Errno::of(&error) {
            Some(Errno::ECONNRESET) => Errno::ECONNABORTED.into(),
            _ => self.note_failure(Direction::Read, error),
        })?;
        let accepted = Self::adopt(socket, true);
        accepted.0.reuse.store(self.0.reuse.load(Relaxed), Relaxed);
        Ok(accepted)
    }

    /// On a non-blocking socket, the error `EINPROGRESS` means that the attempt goes on.
    pub fn connect(&self, address: &Address) -> io::Result<()> {
        match self.0.socket.connect(&address.0) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                self.0.is_connecting.store(true, Relaxed);
                self.0.await_event(Direction::Write);
                Err(Errno::EINPROGRESS.into())
            }
            outcome => outcome,
        }
    }

    /// One that is not bound has the address of no host and the port 0, as on Unix.
    pub fn local_address(&self) -> io::Result<Address> {
        let unbound = |error| match self.domain() {
            Ok(Domain::IPV4) => Ok(SocketAddr::from((Ipv4Addr::UNSPECIFIED, 0)).into()),
            Ok(Domain::IPV6) => Ok(SocketAddr::from((Ipv6Addr::UNSPECIFIED, 0)).into()),
            _ => Err(error),
        };
        match self.0.socket.local_addr() {
            Err(error) if Errno::of(&error) == Some(Errno::EINVAL) => unbound(error),
            outcome => outcome.map(Address),
        }
    }

    /// The system also names the peer of an attempt that goes on, or has failed.
    pub fn peer_address(&self) -> io::Result<Address> {
        if self.0.is_connecting.load(Relaxed) {
            if !self.has_connected() {
                return Err(Errno::ENOTCONN.into());
            }
            self.0.is_connecting.store(false, Relaxed);
        }
        self.0.socket.peer_addr().map(Address)
    }

    /// Unlike `WSAPoll`, `select` never calls a socket writable whose attempt has failed.
    fn has_connected(&self) -> bool {
        let mut set = FD_SET { fd_count: 1, fd_array: [self.raw(); _] };
        let none = std::ptr::null_mut();
        // SAFETY: the set and the time are live.
        unsafe { select(0, none, &mut set, none, &TIMEVAL::default()) == 1 }
    }

    /// Returns and clears the pending error, such as that of a failed `connect`.
    pub fn take_error(&self) -> io::Result<Option<io::Error>> {
        self.0.socket.take_error()
    }

    pub fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.0.socket.shutdown(how)
    }

    pub fn disable_linger(&self) -> io::Result<()> {
        self.0.socket.set_linger(None)
    }

    pub(crate) fn wait_until_ready(&self, to: Direction, timeout: Option<Duration>) -> bool {
        self.poll([POLLRDNORM, POLLWRNORM][to as usize], timeout) != 0
    }

    pub(crate) fn has_error(&self) -> bool {
        self.poll(POLLRDNORM, Some(Duration::ZERO)) & POLLERR != 0
    }

    fn poll(&self, events: i16, timeout: Option<Duration>) -> i16 {
        let mut wanted = WSAPOLLFD { fd: self.raw(), events, revents: 0 };
        let milliseconds = timeout.map_or(-1, |it| it.as_millis().try_into().unwrap_or(i32::MAX));
        // SAFETY: there is one record.
        unsafe { WSAPoll(&mut wanted, 1, milliseconds) };
        wanted.revents
    }
}
