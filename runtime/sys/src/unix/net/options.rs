//! Sets and gets socket options. A value is the bytes that the kernel takes: a number or a boolean
//! is an `i32` in native byte order.

use std::io;
use std::os::fd::AsRawFd;

use libc::{IPPROTO_IP, IPPROTO_IPV6, IPPROTO_TCP, SOL_SOCKET};

use super::{OptionKey, Socket, SocketOption};
use crate::Errno;
use crate::os::kernel::net as kernel;

impl SocketOption {
    /// `None` if this system lacks the option.
    #[inline]
    pub fn key(self) -> Option<OptionKey> {
        let (level, number) = match self {
            Self::ReuseAddress => (SOL_SOCKET, libc::SO_REUSEADDR),
            Self::ReusePort => (SOL_SOCKET, libc::SO_REUSEPORT),
            Self::KeepAlive => (SOL_SOCKET, libc::SO_KEEPALIVE),
            Self::DontRoute => (SOL_SOCKET, libc::SO_DONTROUTE),
            Self::Broadcast => (SOL_SOCKET, libc::SO_BROADCAST),
            Self::Linger => (SOL_SOCKET, libc::SO_LINGER),
            Self::SendBuffer => (SOL_SOCKET, libc::SO_SNDBUF),
            Self::ReceiveBuffer => (SOL_SOCKET, libc::SO_RCVBUF),
            Self::TypeOfService => (IPPROTO_IP, libc::IP_TOS),
            Self::TimeToLive => (IPPROTO_IP, libc::IP_TTL),
            Self::ReceiveTypeOfService => (IPPROTO_IP, libc::IP_RECVTOS),
            Self::ReceiveTimeToLive => (IPPROTO_IP, libc::IP_RECVTTL),
            Self::MulticastTimeToLive => (IPPROTO_IP, libc::IP_MULTICAST_TTL),
            Self::MulticastLoop => (IPPROTO_IP, libc::IP_MULTICAST_LOOP),
            Self::MulticastInterface => (IPPROTO_IP, libc::IP_MULTICAST_IF),
            Self::AddMembership => (IPPROTO_IP, libc::IP_ADD_MEMBERSHIP),
            Self::DropMembership => (IPPROTO_IP, libc::IP_DROP_MEMBERSHIP),
            Self::TrafficClass => (IPPROTO_IPV6, libc::IPV6_TCLASS),
            Self::ReceiveTrafficClass => (IPPROTO_IPV6, libc::IPV6_RECVTCLASS),
            Self::Ipv6Only => (IPPROTO_IPV6, libc::IPV6_V6ONLY),
            Self::NoDelay => (IPPROTO_TCP, libc::TCP_NODELAY),
            Self::KeepCount => (IPPROTO_TCP, libc::TCP_KEEPCNT),
            Self::KeepInterval => (IPPROTO_TCP, libc::TCP_KEEPINTVL),
            _ => kernel::option(self)?,
        };
        Some(OptionKey { level, number })
    }
}

impl OptionKey {
    /// The key on an IPv6 socket, where the multicast options have other numbers.
    pub fn for_ipv6(self) -> Self {
        let number = match (self.level, self.number) {
            (IPPROTO_IP, libc::IP_MULTICAST_TTL) => libc::IPV6_MULTICAST_HOPS,
            (IPPROTO_IP, libc::IP_MULTICAST_LOOP) => libc::IPV6_MULTICAST_LOOP,
            (IPPROTO_IP, libc::IP_MULTICAST_IF) => libc::IPV6_MULTICAST_IF,
            (IPPROTO_IP, own) => match kernel::IPV6_OPTIONS.iter().find(|it| it.0 == own) {
                Some(&(_, number)) => number,
                None => return self,
            },
            _ => return self,
        };
        Self { level: IPPROTO_IPV6, number }
    }
}

impl Socket {
    pub fn set_option(&self, key: OptionKey, value: &[u8]) -> io::Result<()> {
        let (address, length) = (value.as_ptr().cast(), value.len() as libc::socklen_t);
        // SAFETY: the call writes nothing. An address within the value is the kernel's to check.
        match unsafe {
            libc::setsockopt(self.0.as_raw_fd(), key.level, key.number, address, length)
        } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }

    /// Returns the buffer, cut to the length of the value.
    pub fn option(&self, key: OptionKey, mut buffer: Vec<u8>) -> io::Result<Vec<u8>> {
        let (OptionKey { level, number }, address) = (key, buffer.as_mut_ptr().cast());
        if kernel::WRITE_PAST_THE_BUFFER.contains(&(level, number)) {
            return Err(Errno::ENOTSUP.into());
        }
        let mut length = buffer.len().try_into().map_err(|_| Errno::EINVAL)?;
        // SAFETY: for any other option, the kernel writes no more than that length.
        let status =
            unsafe { libc::getsockopt(self.0.as_raw_fd(), level, number, address, &mut length) };
        buffer.truncate(length as usize);
        if status == 0 { Ok(buffer) } else { Err(io::Error::last_os_error()) }
    }
}
