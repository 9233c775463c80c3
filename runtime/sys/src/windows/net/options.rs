//! Sets and gets socket options. A value has the form that it has on Unix: a number or a boolean is
//! an `i32` in native byte order, and `linger` is two of them.

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use socket2::Domain;
use windows_sys::Win32::Networking::WinSock::*;

use super::{OptionKey, Socket, SocketOption, decode_linger, encode_linger};
use crate::Errno;
use crate::os::errno::check_socket;

/// `SO_REUSEADDR` lets a socket take a port that another is using, and a port that was closed can
/// be bound again without it. So, as on OTP, it is set only if both `reuseaddr` and `reuseport`
/// are. They have a level that the system lacks, and their numbers are bits that the socket keeps.
const REUSE: i32 = i32::MIN;
const REUSE_ADDRESS: i32 = 1;
const REUSE_PORT: i32 = 2;

const LINGER_KEY: (i32, i32) = (SOL_SOCKET, SO_LINGER);

impl SocketOption {
    /// `None` if this system lacks the option.
    pub fn key(self) -> Option<OptionKey> {
        let (level, number) = match self {
            Self::ReuseAddress => (REUSE, REUSE_ADDRESS),
            Self::ReusePort => (REUSE, REUSE_PORT),
            Self::ExclusiveAddress => (SOL_SOCKET, SO_EXCLUSIVEADDRUSE),
            Self::KeepAlive => (SOL_SOCKET, SO_KEEPALIVE),
            Self::DontRoute => (SOL_SOCKET, SO_DONTROUTE),
            Self::Broadcast => (SOL_SOCKET, SO_BROADCAST),
            Self::Linger => LINGER_KEY,
            Self::SendBuffer => (SOL_SOCKET, SO_SNDBUF),
            Self::ReceiveBuffer => (SOL_SOCKET, SO_RCVBUF),
            Self::TypeOfService => (IPPROTO_IP, IP_TOS),
            Self::TimeToLive => (IPPROTO_IP, IP_TTL),
            Self::MulticastTimeToLive => (IPPROTO_IP, IP_MULTICAST_TTL),
            Self::MulticastLoop => (IPPROTO_IP, IP_MULTICAST_LOOP),
            Self::MulticastInterface => (IPPROTO_IP, IP_MULTICAST_IF),
            Self::AddMembership => (IPPROTO_IP, IP_ADD_MEMBERSHIP),
            Self::DropMembership => (IPPROTO_IP, IP_DROP_MEMBERSHIP),
            Self::Ipv6Only => (IPPROTO_IPV6, IPV6_V6ONLY),
            Self::NoDelay => (IPPROTO_TCP, TCP_NODELAY),
            Self::KeepCount => (IPPROTO_TCP, TCP_KEEPCNT),
            Self::KeepInterval => (IPPROTO_TCP, TCP_KEEPINTVL),
            Self::KeepIdle => (IPPROTO_TCP, TCP_KEEPIDLE),
            _ => return None,
        };
        Some(OptionKey { level, number })
    }
}

impl OptionKey {
    /// The key on an IPv6 socket, where the multicast options have other numbers.
    pub fn for_ipv6(self) -> Self {
        let number = match (self.level, self.number) {
            (IPPROTO_IP, IP_MULTICAST_TTL) => IPV6_MULTICAST_HOPS,
            (IPPROTO_IP, IP_MULTICAST_LOOP) => IPV6_MULTICAST_LOOP,
            (IPPROTO_IP, IP_MULTICAST_IF) => IPV6_MULTICAST_IF,
            (IPPROTO_IP, IP_ADD_MEMBERSHIP) => IPV6_ADD_MEMBERSHIP,
            (IPPROTO_IP, IP_DROP_MEMBERSHIP) => IPV6_DROP_MEMBERSHIP,
            _ => return self,
        };
        Self { level: IPPROTO_IPV6, number }
    }
}

impl Socket {
    pub fn set_option(&self, key: OptionKey, value: &[u8]) -> io::Result<()> {
        match ((key.level, key.number), decode_linger(value)) {
            ((REUSE, bit), _) => self.set_reuse(bit, value.iter().any(|byte| *byte != 0)),
            (LINGER_KEY, Some((is_on, seconds))) => {
                let seconds = u16::try_from(seconds).map_err(|_| Errno::EINVAL)?;
                self.set(key, [is_on.into(), seconds].map(u16::to_ne_bytes).as_flattened())
            }
            _ => self.set(key, value),
        }
    }

    pub(super) fn domain(&self) -> io::Result<Domain> {
        let mut info = WSAPROTOCOL_INFOW::default();
        let (start, mut length) = ((&raw mut info).cast(), size_of_val(&info) as i32);
        // SAFETY: the record has that length.
        check_socket(unsafe {
            getsockopt(self.raw(), SOL_SOCKET, SO_PROTOCOL_INFOW, start, &mut length)
        })?;
        Ok(info.iAddressFamily.into())
    }

    fn set_reuse(&self, bit: i32, is_on: bool) -> io::Result<()> {
        let before = self.0.reuse.load(Relaxed);
        let after = if is_on { before | bit } else { before & !bit };
        let is_shared = |bits| bits == REUSE_ADDRESS | REUSE_PORT;
        if is_shared(before) != is_shared(after) {
            self.0.socket.set_reuse_address(is_shared(after))?;
        }
        self.0.reuse.store(after, Relaxed);
        Ok(())
    }

    fn set(&self, OptionKey { level, number }: OptionKey, value: &[u8]) -> io::Result<()> {
        let length = value.len().try_into().map_err(|_| Errno::EINVAL)?;
        // SAFETY: the call reads no more than that length.
        check_socket(unsafe { setsockopt(self.raw(), level, number, value.as_ptr(), length) })?;
        Ok(())
    }

    /// Returns the buffer, cut to the length of the value.
    pub fn option(&self, key: OptionKey, mut buffer: Vec<u8>) -> io::Result<Vec<u8>> {
        let OptionKey { level, number } = key;
        if level == REUSE {
            return Ok(i32::from(self.0.reuse.load(Relaxed) & number != 0).to_ne_bytes().into());
        }
        let (start, room) = (buffer.as_mut_ptr(), buffer.len());
        let mut length = room.try_into().map_err(|_| Errno::EINVAL)?;
        // SAFETY: the call writes no more than that length.
        check_socket(unsafe { getsockopt(self.raw(), level, number, start, &mut length) })?;
        buffer.truncate(length as usize);
        Ok(match buffer[..] {
            [on_low, on_high, low, high] if (level, number) == LINGER_KEY && room >= 8 => {
                encode_linger(on_low | on_high != 0, u16::from_ne_bytes([low, high]).into())
            }
            // Some booleans come as one byte.
            [flag] if room >= 4 => i32::from(flag).to_ne_bytes().into(),
            _ => buffer,
        })
    }
}
