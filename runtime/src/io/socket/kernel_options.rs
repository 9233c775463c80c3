//! The socket options that the host keeps.

use std::io;
use std::net::{IpAddr, Ipv4Addr};
use std::os::fd::AsRawFd;

use libc::{IPPROTO_IP, IPPROTO_IPV6, IPPROTO_TCP, SOL_SOCKET, c_int};
use rustix::io::Errno;
use socket2::{Domain, Socket};

use super::address::{ip_term, parse_ip};
use crate::prelude::*;

const INT: usize = size_of::<c_int>();

/// Room for any value that is read, unless the program says how much it wants.
const VALUE_ROOM: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Boolean,
    Integer,
    Linger,
    Interface,
    Membership,
    Name,
}

#[derive(Clone, Copy)]
struct Place {
    level: c_int,
    number: c_int,
}

fn describe(name: Term<'_>) -> Option<(Place, Form)> {
    let (level, number, form) = match name {
        atom!("reuseaddr") => (SOL_SOCKET, libc::SO_REUSEADDR, Form::Boolean),
        atom!("reuseport") | atom!("reuseport_lb") => {
            (SOL_SOCKET, libc::SO_REUSEPORT, Form::Boolean)
        }
        atom!("keepalive") => (SOL_SOCKET, libc::SO_KEEPALIVE, Form::Boolean),
        atom!("dontroute") => (SOL_SOCKET, libc::SO_DONTROUTE, Form::Boolean),
        atom!("broadcast") => (SOL_SOCKET, libc::SO_BROADCAST, Form::Boolean),
        atom!("linger") => (SOL_SOCKET, libc::SO_LINGER, Form::Linger),
        atom!("sndbuf") => (SOL_SOCKET, libc::SO_SNDBUF, Form::Integer),
        atom!("recbuf") => (SOL_SOCKET, libc::SO_RCVBUF, Form::Integer),
        atom!("tos") => (IPPROTO_IP, libc::IP_TOS, Form::Integer),
        atom!("ttl") => (IPPROTO_IP, libc::IP_TTL, Form::Integer),
        atom!("recvtos") => (IPPROTO_IP, libc::IP_RECVTOS, Form::Boolean),
        atom!("recvttl") => (IPPROTO_IP, libc::IP_RECVTTL, Form::Boolean),
        atom!("multicast_ttl") => (IPPROTO_IP, libc::IP_MULTICAST_TTL, Form::Integer),
        atom!("multicast_loop") => (IPPROTO_IP, libc::IP_MULTICAST_LOOP, Form::Boolean),
        atom!("multicast_if") => (IPPROTO_IP, libc::IP_MULTICAST_IF, Form::Interface),
        atom!("add_membership") => (IPPROTO_IP, libc::IP_ADD_MEMBERSHIP, Form::Membership),
        atom!("drop_membership") => (IPPROTO_IP, libc::IP_DROP_MEMBERSHIP, Form::Membership),
        atom!("tclass") => (IPPROTO_IPV6, libc::IPV6_TCLASS, Form::Integer),
        atom!("recvtclass") => (IPPROTO_IPV6, libc::IPV6_RECVTCLASS, Form::Boolean),
        atom!("ipv6_v6only") => (IPPROTO_IPV6, libc::IPV6_V6ONLY, Form::Boolean),
        atom!("nodelay") => (IPPROTO_TCP, libc::TCP_NODELAY, Form::Boolean),
        atom!("keepcnt") => (IPPROTO_TCP, libc::TCP_KEEPCNT, Form::Integer),
        atom!("keepintvl") => (IPPROTO_TCP, libc::TCP_KEEPINTVL, Form::Integer),
        #[cfg(target_os = "linux")]
        atom!("keepidle") => (IPPROTO_TCP, libc::TCP_KEEPIDLE, Form::Integer),
        #[cfg(target_os = "linux")]
        atom!("user_timeout") => (IPPROTO_TCP, libc::TCP_USER_TIMEOUT, Form::Integer),
        #[cfg(target_os = "linux")]
        atom!("nopush") => (IPPROTO_TCP, libc::TCP_CORK, Form::Boolean),
        #[cfg(target_os = "linux")]
        atom!("priority") => (SOL_SOCKET, libc::SO_PRIORITY, Form::Integer),
        #[cfg(target_os = "linux")]
        atom!("bind_to_device") => (SOL_SOCKET, libc::SO_BINDTODEVICE, Form::Name),
        _ => return None,
    };
    Some((Place { level, number }, form))
}

/// An option and its value, as the host takes them.
pub struct Setting {
    place: Place,
    value: Vec<u8>,
}

impl Setting {
    pub fn parse(name: Term<'_>, value: Term<'_>) -> Option<Self> {
        if name == atom!("raw") {
            let [level, number, value] = value.as_array()?;
            let place = Place { level: level.as_integer()?, number: number.as_integer()? };
            return Some(Self { place, value: value.as_binary()?.into_owned() });
        }
        let (place, form) = describe(name)?;
        Some(Self { place, value: encode(form, value)? })
    }

    pub fn apply(&self, socket: &Socket, domain: Domain) -> io::Result<()> {
        let Place { level, number } = self.place.in_domain(domain);
        let (address, length) = (self.value.as_ptr().cast(), self.value.len() as libc::socklen_t);
        // SAFETY: the host reads no more than that length.
        if unsafe { libc::setsockopt(socket.as_raw_fd(), level, number, address, length) } == 0 {
            return Ok(());
        }
        // As on OTP, an option that means nothing to this kind of socket is passed over.
        match io::Error::last_os_error().raw_os_error() {
            Some(libc::ENOPROTOOPT | libc::EOPNOTSUPP) => Ok(()),
            _ => Err(Errno::INVAL.into()),
        }
    }
}

impl Place {
    /// The multicast options have other numbers under IPv6.
    fn in_domain(self, domain: Domain) -> Self {
        let number = match (domain, self.level, self.number) {
            (Domain::IPV6, IPPROTO_IP, libc::IP_MULTICAST_TTL) => libc::IPV6_MULTICAST_HOPS,
            (Domain::IPV6, IPPROTO_IP, libc::IP_MULTICAST_LOOP) => libc::IPV6_MULTICAST_LOOP,
            (Domain::IPV6, IPPROTO_IP, libc::IP_MULTICAST_IF) => libc::IPV6_MULTICAST_IF,
            #[cfg(target_os = "linux")]
            (Domain::IPV6, IPPROTO_IP, libc::IP_ADD_MEMBERSHIP) => libc::IPV6_ADD_MEMBERSHIP,
            #[cfg(target_os = "linux")]
            (Domain::IPV6, IPPROTO_IP, libc::IP_DROP_MEMBERSHIP) => libc::IPV6_DROP_MEMBERSHIP,
            _ => return self,
        };
        Self { level: IPPROTO_IPV6, number }
    }

    fn read(self, socket: &Socket, mut value: Vec<u8>) -> Option<Vec<u8>> {
        let (Self { level, number }, address) = (self, value.as_mut_ptr().cast());
        let mut length = value.len().try_into().ok()?;
        // SAFETY: the host writes no more than that length.
        let status =
            unsafe { libc::getsockopt(socket.as_raw_fd(), level, number, address, &mut length) };
        value.truncate(length as usize);
        (status == 0).then_some(value)
    }
}

fn encode(form: Form, value: Term<'_>) -> Option<Vec<u8>> {
    match form {
        Form::Boolean => Some(c_int::from(value.as_boolean()?).to_ne_bytes().into()),
        Form::Integer => Some(value.as_integer::<c_int>()?.to_ne_bytes().into()),
        Form::Linger => {
            let [is_on, seconds] = value.as_array()?;
            Some([encode(Form::Boolean, is_on)?, encode(Form::Integer, seconds)?].concat())
        }
        Form::Interface => match (value, parse_ip(value)) {
            (atom!("any"), _) => Some(Ipv4Addr::UNSPECIFIED.octets().into()),
            (atom!("loopback"), _) => Some(Ipv4Addr::LOCALHOST.octets().into()),
            (_, Some(IpAddr::V4(ip))) => Some(ip.octets().into()),
            (_, Some(IpAddr::V6(ip))) => Some(ip.octets().into()),
            (_, None) => encode(Form::Integer, value),
        },
        // A group, and then an interface by address, by index or by both.
        Form::Membership => {
            let parts = value.as_tuple().filter(|parts| matches!(parts.len(), 2 | 3))?;
            let parts = parts.iter().map(|&part| encode(Form::Interface, part));
            Some(parts.collect::<Option<Vec<_>>>()?.concat())
        }
        Form::Name => Some(value.as_binary()?.into_owned()),
    }
}

fn decode<'p>(heap: &'p Heap, form: Form, bytes: &[u8]) -> Option<Term<'p>> {
    let integer = || Some(c_int::from_ne_bytes(*bytes.first_chunk()?));
    match form {
        Form::Boolean => Some((integer()? != 0).into()),
        Form::Integer => Some(heap.integer(integer()?)),
        Form::Linger => {
            let is_on = decode(heap, Form::Boolean, bytes)?;
            Some(heap.tuple(&[is_on, decode(heap, Form::Integer, &bytes[INT..])?]))
        }
        Form::Interface => Some(ip_term(heap, IpAddr::from(*bytes.first_chunk::<4>()?))),
        Form::Membership => None,
        Form::Name => Some(heap.binary(bytes.strip_suffix(&[0]).unwrap_or(bytes))),
    }
}

/// An option with its value, if the socket has it. It fails if there is no such option at all.
pub fn get<'p>(
    heap: &'p Heap,
    socket: Option<&Socket>,
    name: Term<'p>,
) -> Result<Option<Term<'p>>, Errno> {
    if let Some([atom!("raw"), level, number, room]) = name.as_array() {
        let place = level.as_integer().zip(number.as_integer()).ok_or(Errno::INVAL)?;
        let size = room.as_integer::<u16>().map(|size| vec![0; size.into()]);
        let room = size.or_else(|| Some(room.as_binary()?.into_owned())).ok_or(Errno::INVAL)?;
        let place = Place { level: place.0, number: place.1 };
        let value = socket.and_then(|socket| place.read(socket, room));
        return Ok(
            value.map(|value| heap.tuple(&[atom!("raw"), level, number, heap.binary(&value)]))
        );
    }
    let (place, form) = describe(name).ok_or(Errno::INVAL)?;
    let value = socket.and_then(|socket| {
        place.in_domain(socket.local_addr().ok()?.domain()).read(socket, vec![0; VALUE_ROOM])
    });
    Ok(value.and_then(|value| Some(heap.tuple(&[name, decode(heap, form, &value)?]))))
}
