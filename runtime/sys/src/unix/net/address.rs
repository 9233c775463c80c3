//! Socket addresses: an IP address with a port, or the name of a local (Unix domain) socket.

use std::ffi::{OsStr, c_int};
use std::net::{IpAddr, SocketAddr};
use std::os::unix::ffi::OsStrExt;

use socket2::{Domain, SockAddr};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Ipv4,
    Ipv6,
    Local,
}

impl Family {
    #[inline]
    pub(super) fn domain(self) -> Domain {
        match self {
            Self::Ipv4 => Domain::IPV4,
            Self::Ipv6 => Domain::IPV6,
            Self::Local => Domain::UNIX,
        }
    }
}

pub struct Address(pub(super) SockAddr);

impl From<SocketAddr> for Address {
    #[inline]
    fn from(address: SocketAddr) -> Self {
        Self(address.into())
    }
}

impl Address {
    /// A path, or an abstract name if it starts with a zero. `None` if it is too long.
    pub fn local(name: &[u8]) -> Option<Self> {
        SockAddr::unix(OsStr::from_bytes(name)).ok().map(Self)
    }

    /// `None` for any other family.
    #[inline]
    pub fn family(&self) -> Option<Family> {
        match self.0.domain() {
            Domain::IPV4 => Some(Family::Ipv4),
            Domain::IPV6 => Some(Family::Ipv6),
            Domain::UNIX => Some(Family::Local),
            _ => None,
        }
    }

    #[inline]
    pub fn as_internet(&self) -> Option<SocketAddr> {
        self.0.as_socket()
    }

    /// The name as [`Self::local`] takes it. It is empty for an unnamed socket.
    pub fn local_name(&self) -> Vec<u8> {
        match (self.0.as_pathname(), self.0.as_abstract_namespace()) {
            (Some(path), _) => path.as_os_str().as_bytes().to_vec(),
            (None, Some(name)) => [&[0], name].concat(),
            (None, None) => Vec::new(),
        }
    }
}

/// # Safety
/// The address is null, or as long as its family needs.
pub(super) unsafe fn read_ip(address: *const libc::sockaddr) -> Option<IpAddr> {
    // SAFETY: the caller's promise.
    unsafe {
        match c_int::from(address.as_ref()?.sa_family) {
            libc::AF_INET => {
                let address = address.cast::<libc::sockaddr_in>().read_unaligned();
                Some(address.sin_addr.s_addr.to_ne_bytes().into())
            }
            libc::AF_INET6 => {
                Some(address.cast::<libc::sockaddr_in6>().read_unaligned().sin6_addr.s6_addr.into())
            }
            _ => None,
        }
    }
}
