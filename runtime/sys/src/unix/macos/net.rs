//! The numbers and records of sockets that are macOS's own.

use libc::{IPPROTO_TCP, c_int};

use crate::net::SocketOption;
use crate::net::constants::numbers;

pub const CONSTANTS: &[(&str, i32)] =
    numbers! { AF_LINK IP_RECVDSTADDR IP_RECVIF TCP_NOOPT TCP_NOPUSH };

/// The requests of `ioctl` that take an integer.
pub const REQUESTS: &[(&str, i32)] = numbers! { FIONREAD };

/// Options of IPv4, each with its number for IPv6.
pub const IPV6_OPTIONS: &[(c_int, c_int)] = &[
    (libc::IP_ADD_MEMBERSHIP, libc::IPV6_JOIN_GROUP),
    (libc::IP_DROP_MEMBERSHIP, libc::IPV6_LEAVE_GROUP),
];

/// Options that cannot be read safely.
pub const WRITE_PAST_THE_BUFFER: &[(c_int, c_int)] = &[];

/// The level and the number of an option that not every Unix has.
pub fn option(option: SocketOption) -> Option<(c_int, c_int)> {
    match option {
        SocketOption::KeepIdle => Some((IPPROTO_TCP, libc::TCP_KEEPALIVE)),
        _ => None,
    }
}

/// # Safety
/// The address is null, or one that `getifaddrs` returned.
pub unsafe fn hardware_address(address: *const libc::sockaddr) -> Option<Vec<u8>> {
    // SAFETY: the caller's promise. An address of this family is a `sockaddr_dl`, whose data is
    // the interface's name and then its address, and may be longer than the record's field.
    unsafe {
        (c_int::from(address.as_ref()?.sa_family) == libc::AF_LINK).then_some(())?;
        let link = address.cast::<libc::sockaddr_dl>();
        let start = (&raw const (*link).sdl_data).cast::<u8>().add((*link).sdl_nlen.into());
        Some(std::slice::from_raw_parts(start, (*link).sdl_alen.into()).into())
    }
}

/// An interface's broadcast address, or that of its peer.
pub fn other_end(entry: &libc::ifaddrs) -> *const libc::sockaddr {
    entry.ifa_dstaddr
}
