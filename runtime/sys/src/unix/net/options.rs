//! Sets and gets socket options. A value is the bytes that the kernel takes: a number or a boolean
//! is an `i32` in native byte order.

use std::io;
use std::os::fd::AsRawFd;

use libc::{IPPROTO_IP, IPPROTO_IPV6, IPPROTO_TCP, SOL_SOCKET, c_int};

use super::{Control, Socket};
use crate::Errno;
use crate::os::kernel::net as kernel;

#[derive(Clone, Copy)]
pub enum SocketOption {
    ReuseAddress,
    ReusePort,
    KeepAlive,
    DontRoute,
    Broadcast,
    Linger,
    SendBuffer,
    ReceiveBuffer,
    Priority,
    BindToDevice,
    TypeOfService,
    TimeToLive,
    ReceiveTypeOfService,
    ReceiveTimeToLive,
    MulticastTimeToLive,
    MulticastLoop,
    MulticastInterface,
    AddMembership,
    DropMembership,
    TrafficClass,
    ReceiveTrafficClass,
    Ipv6Only,
    NoDelay,
    KeepCount,
    KeepInterval,
    KeepIdle,
    UserTimeout,
    NoPush,
    /// The ancillary data of what a stream has last received.
    PacketOptions,
}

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

/// The level and the number by which the kernel knows an option.
#[derive(Clone, Copy)]
pub struct OptionKey {
    level: c_int,
    number: c_int,
}

impl OptionKey {
    /// For an option that the Erlang program names by its numbers.
    #[inline]
    pub fn raw(level: i32, number: i32) -> Self {
        Self { level, number }
    }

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

    /// The item of ancillary data that gives one datagram this value of the option.
    pub fn control(self, value: i32) -> Control {
        Control { level: self.level, kind: self.number, data: value.to_ne_bytes().into() }
    }

    /// The value, if the item is about this option. Some come as one byte.
    pub fn value_in(self, control: &Control) -> Option<i32> {
        let value = match control.data[..] {
            [byte] => byte.into(),
            _ => i32::from_ne_bytes(*control.data.first_chunk()?),
        };
        ((control.level, control.kind) == (self.level, self.number)).then_some(value)
    }
}

/// The value of [`SocketOption::Linger`].
pub fn encode_linger(is_on: bool, seconds: i32) -> Vec<u8> {
    [c_int::from(is_on), seconds].map(c_int::to_ne_bytes).as_flattened().into()
}

pub fn decode_linger(value: &[u8]) -> Option<(bool, i32)> {
    let (is_on, rest) = value.split_first_chunk()?;
    Some((c_int::from_ne_bytes(*is_on) != 0, c_int::from_ne_bytes(*rest.first_chunk()?)))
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
