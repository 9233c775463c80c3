//! Stream and datagram sockets. A stream is read and written through its descriptor.

use std::io;
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::AsFd;

use socket2::Type;

use super::{Address, Family};
use crate::descriptor::{AsDescriptor, BorrowedDescriptor, Descriptor};

pub struct Socket(pub(super) socket2::Socket);

impl AsDescriptor for Socket {
    #[inline]
    fn as_descriptor(&self) -> BorrowedDescriptor<'_> {
        BorrowedDescriptor(self.0.as_fd())
    }
}

impl Descriptor {
    #[inline]
    pub fn into_socket(self) -> io::Result<Socket> {
        Ok(Socket(self.0.into()))
    }
}

impl From<Socket> for Descriptor {
    #[inline]
    fn from(socket: Socket) -> Self {
        Self(socket.0.into())
    }
}

impl Socket {
    #[inline]
    pub fn new(family: Family, is_stream: bool) -> io::Result<Self> {
        let kind = if is_stream { Type::STREAM } else { Type::DGRAM };
        socket2::Socket::new(family.domain(), kind, None).map(Self)
    }

    /// Takes the numbers that [`constants`](super::constants) lists.
    pub fn of_kind(family: i32, kind: i32, protocol: i32) -> io::Result<Self> {
        socket2::Socket::new(family.into(), kind.into(), Some(protocol.into())).map(Self)
    }

    pub fn is_stream(&self) -> io::Result<bool> {
        Ok(self.0.r#type()? == Type::STREAM)
    }

    /// Whether closing it waits for what has not been sent.
    pub fn lingers(&self) -> bool {
        self.0.linger().is_ok_and(|time| time.is_some_and(|time| !time.is_zero()))
    }

    #[inline]
    pub fn bind(&self, address: &Address) -> io::Result<()> {
        self.0.bind(&address.0)
    }

    #[inline]
    pub fn listen(&self, backlog: i32) -> io::Result<()> {
        self.0.listen(backlog)
    }

    #[inline]
    pub fn accept(&self) -> io::Result<Self> {
        self.0.accept().map(|(socket, _)| Self(socket))
    }

    /// On a non-blocking socket, the error `EINPROGRESS` means that the attempt goes on.
    #[inline]
    pub fn connect(&self, address: &Address) -> io::Result<()> {
        self.0.connect(&address.0)
    }

    #[inline]
    pub fn local_address(&self) -> io::Result<Address> {
        self.0.local_addr().map(Address)
    }

    #[inline]
    pub fn peer_address(&self) -> io::Result<Address> {
        self.0.peer_addr().map(Address)
    }

    /// Returns and clears the pending error, such as that of a failed `connect`.
    #[inline]
    pub fn take_error(&self) -> io::Result<Option<io::Error>> {
        self.0.take_error()
    }

    #[inline]
    pub fn send(&self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(bytes)
    }

    #[inline]
    pub fn send_to(&self, bytes: &[u8], address: &Address) -> io::Result<usize> {
        self.0.send_to(bytes, &address.0)
    }

    /// Returns the part of the buffer that a datagram filled, and its sender.
    #[inline]
    pub fn receive_from<'b>(
        &self,
        buffer: &'b mut [MaybeUninit<u8>],
    ) -> io::Result<(&'b [u8], Address)> {
        let (count, sender) = self.0.recv_from(buffer)?;
        // SAFETY: the call has written that many bytes.
        Ok((unsafe { buffer[..count].assume_init_ref() }, Address(sender)))
    }

    #[inline]
    pub fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.0.shutdown(how)
    }

    #[inline]
    pub fn disable_linger(&self) -> io::Result<()> {
        self.0.set_linger(None)
    }
}
