//! The numbers and records of sockets that are Linux's own.

use libc::{IPPROTO_IP, IPPROTO_TCP, SOL_SOCKET, c_int};

use crate::net::SocketOption;
use crate::net::constants::numbers;

pub const CONSTANTS: &[(&str, i32)] = numbers! {
    AF_PACKET MSG_CMSG_CLOEXEC MSG_CONFIRM MSG_ERRQUEUE MSG_MORE MSG_NOSIGNAL SCM_CREDENTIALS
    SCM_TIMESTAMPNS SO_BINDTODEVICE SO_DOMAIN SO_PASSCRED SO_PEEK_OFF SO_PRIORITY SO_PROTOCOL
    SO_TIMESTAMPNS IP_FREEBIND IP_MINTTL IP_MSFILTER IP_MTU IP_MTU_DISCOVER IP_MULTICAST_ALL
    IP_NODEFRAG IP_ORIGDSTADDR IP_PKTOPTIONS IP_RECVERR IP_RECVOPTS IP_RECVORIGDSTADDR IP_RETOPTS
    IP_ROUTER_ALERT IP_TRANSPARENT IPV6_ADD_MEMBERSHIP IPV6_ADDRFORM IPV6_AUTHHDR
    IPV6_DROP_MEMBERSHIP IPV6_DSTOPTS IPV6_HOPOPTS IPV6_MTU IPV6_MTU_DISCOVER IPV6_RECVERR
    IPV6_ROUTER_ALERT IPV6_RTHDR TCP_CONGESTION TCP_CORK TCP_KEEPIDLE TCP_USER_TIMEOUT UDP_CORK
    IFF_MASTER IFF_SLAVE IFF_PORTSEL IFF_AUTOMEDIA IFF_DYNAMIC
};

/// The requests of `ioctl` that take an integer, or an `ifreq` that holds no address in memory.
pub const REQUESTS: &[(&str, i32)] = numbers! {
    FIONREAD SIOCGIFADDR SIOCGIFBRDADDR SIOCGIFDSTADDR SIOCGIFFLAGS SIOCGIFHWADDR SIOCGIFINDEX
    SIOCGIFMAP SIOCGIFMTU SIOCGIFNAME SIOCGIFNETMASK SIOCGIFTXQLEN SIOCSIFADDR SIOCSIFBRDADDR
    SIOCSIFDSTADDR SIOCSIFFLAGS SIOCSIFMTU SIOCSIFNETMASK SIOCSIFTXQLEN
};

/// Options of IPv4, each with its number for IPv6.
pub const IPV6_OPTIONS: &[(c_int, c_int)] = &[
    (libc::IP_ADD_MEMBERSHIP, libc::IPV6_ADD_MEMBERSHIP),
    (libc::IP_DROP_MEMBERSHIP, libc::IPV6_DROP_MEMBERSHIP),
    (libc::IP_PKTOPTIONS, libc::IPV6_2292PKTOPTIONS),
];

/// Options that cannot be read safely. One counts its length in instructions of eight bytes, and
/// the other writes to addresses that the buffer holds.
pub const WRITE_PAST_THE_BUFFER: &[(c_int, c_int)] =
    &[(SOL_SOCKET, libc::SO_GET_FILTER), (IPPROTO_TCP, libc::TCP_ZEROCOPY_RECEIVE)];

/// The level and the number of an option that not every Unix has.
pub fn option(option: SocketOption) -> Option<(c_int, c_int)> {
    Some(match option {
        SocketOption::KeepIdle => (IPPROTO_TCP, libc::TCP_KEEPIDLE),
        SocketOption::UserTimeout => (IPPROTO_TCP, libc::TCP_USER_TIMEOUT),
        SocketOption::NoPush => (IPPROTO_TCP, libc::TCP_CORK),
        SocketOption::Priority => (SOL_SOCKET, libc::SO_PRIORITY),
        SocketOption::BindToDevice => (SOL_SOCKET, libc::SO_BINDTODEVICE),
        SocketOption::PacketOptions => (IPPROTO_IP, libc::IP_PKTOPTIONS),
        _ => return None,
    })
}

/// # Safety
/// The address is null, or one that `getifaddrs` returned.
pub unsafe fn hardware_address(address: *const libc::sockaddr) -> Option<Vec<u8>> {
    // SAFETY: the caller's promise; an address of this family is a `sockaddr_ll`.
    let link = unsafe {
        (c_int::from(address.as_ref()?.sa_family) == libc::AF_PACKET).then_some(())?;
        &*address.cast::<libc::sockaddr_ll>()
    };
    Some(link.sll_addr[..link.sll_addr.len().min(link.sll_halen.into())].into())
}

/// An interface's broadcast address, or that of its peer.
pub fn other_end(entry: &libc::ifaddrs) -> *const libc::sockaddr {
    entry.ifa_ifu
}
