//! Socket addresses to and from terms.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6};

use joist_sys::Errno;
use joist_sys::net::{Address, Family};

use crate::prelude::*;
use crate::support::locale;

pub fn parse_ip(ip: Term<'_>) -> Option<IpAddr> {
    fn parts<T: TryFrom<i128>, const N: usize>(ip: Term<'_>) -> Option<[T; N]> {
        let parts = ip.as_array::<N>()?.into_iter().map(Term::as_integer);
        parts.collect::<Option<Vec<T>>>()?.try_into().ok()
    }
    parts::<u8, 4>(ip).map(IpAddr::from).or_else(|| parts::<u16, 8>(ip).map(IpAddr::from))
}

pub fn ip_term(heap: Heap<'_>, ip: IpAddr) -> Term<'_> {
    match ip {
        IpAddr::V4(ip) => heap.tuple(&ip.octets().map(|part| heap.integer(part))),
        IpAddr::V6(ip) => heap.tuple(&ip.segments().map(|part| heap.integer(part))),
    }
}

/// `{local, Path}`, `{Ip, Port}` or `{Ip, Port, FlowInfo, ScopeId}`, where `Ip` may be `any` or
/// `loopback`.
pub fn parse(address: Term<'_>, family: Family) -> Result<Address, Errno> {
    let parsed = match address.as_tuple() {
        Some(&[atom!("local"), path]) => parse_path(path),
        Some(&[ip, port]) => parse_internet(ip, port, [Term::small(0); 2], family),
        Some(&[ip, port, flow, scope]) => parse_internet(ip, port, [flow, scope], family),
        _ => None,
    };
    let parsed = parsed.ok_or(Errno::EINVAL)?;
    if parsed.family() == Some(family) { Ok(parsed) } else { Err(Errno::EAFNOSUPPORT) }
}

/// A binary may start with a zero, which makes it an abstract name.
pub fn parse_path(path: Term<'_>) -> Option<Address> {
    let path = path.as_binary().or_else(|| locale::encode_string(path).map(Into::into))?;
    Address::local(&path)
}

pub fn parse_internet(
    ip: Term<'_>,
    port: Term<'_>,
    [flow, scope]: [Term<'_>; 2],
    family: Family,
) -> Option<Address> {
    let ip = match (ip, family) {
        (atom!("any"), Family::Ipv6) => Ipv6Addr::UNSPECIFIED.into(),
        (atom!("any"), _) => Ipv4Addr::UNSPECIFIED.into(),
        (atom!("loopback"), Family::Ipv6) => Ipv6Addr::LOCALHOST.into(),
        (atom!("loopback"), _) => Ipv4Addr::LOCALHOST.into(),
        _ => parse_ip(ip)?,
    };
    let port = port.as_integer()?;
    Some(Address::from(match ip {
        IpAddr::V4(_) => SocketAddr::new(ip, port),
        IpAddr::V6(ip) => {
            SocketAddrV6::new(ip, port, flow.as_integer()?, scope.as_integer()?).into()
        }
    }))
}

/// An address and a port, as a datagram's sender is given. A local address has the port 0.
pub fn parts<'p>(heap: Heap<'p>, address: &Address) -> [Term<'p>; 2] {
    if let Some(address) = address.as_internet() {
        return [ip_term(heap, address.ip()), heap.integer(address.port())];
    }
    [heap.tuple(&[atom!("local"), heap.binary(&address.local_name())]), Term::small(0)]
}

pub fn term<'p>(heap: Heap<'p>, address: &Address) -> Term<'p> {
    let [host, port] = parts(heap, address);
    if address.as_internet().is_some() { heap.tuple(&[host, port]) } else { host }
}
