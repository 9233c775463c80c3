//! Socket addresses: an IP address with a port, or the name of a local (Unix domain) socket.

use std::net::SocketAddr;

use socket2::{Domain, SockAddr};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Ipv4,
    Ipv6,
    Local,
}

impl Family {
    #[inline]
    pub(crate) fn domain(self) -> Domain {
        match self {
            Self::Ipv4 => Domain::IPV4,
            Self::Ipv6 => Domain::IPV6,
            Self::Local => Domain::UNIX,
        }
    }
}

pub struct Address(pub(crate) SockAddr);

impl From<SocketAddr> for Address {
    #[inline]
    fn from(address: SocketAddr) -> Self {
        Self(address.into())
    }
}

impl Address {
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
}
